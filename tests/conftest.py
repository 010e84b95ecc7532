import json
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import settings

import vocant
from support import codecs, outetts, releases, tones
from support.outetts import CODEBOOK
from vocant.conversion import convert

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def oute(tmp_path_factory):
    """A folder with llm.gguf, vocoder.gguf and speaker.json."""
    folder = tmp_path_factory.mktemp("outetts")
    outetts.write_model(folder / "llm.gguf")
    outetts.write_vocoder(folder / "vocoder.gguf")
    (folder / "speaker.json").write_text(json.dumps(outetts.SPEAKER))
    return folder


@pytest.fixture(scope="session")
def oute_tts(oute):
    return vocant.load(oute / "llm.gguf", oute / "vocoder.gguf")


@pytest.fixture(scope="session", autouse=True)
def no_voices(tmp_path_factory):
    """The developer's own are left alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VOCANT_VOICES", str(tmp_path_factory.mktemp("voices")))
        yield


@pytest.fixture(scope="session")
def wavtokenizer(tmp_path_factory):
    """transformers' model, saved in its `folder` and converted to `file`."""
    model = codecs.write_wavtokenizer(folder := tmp_path_factory.mktemp("wavtokenizer"), CODEBOOK)
    model.folder, model.file = folder, folder / "wavtokenizer.gguf"
    convert(folder / "model.ckpt", model.file, "F16")
    return model


@pytest.fixture(scope="session")
def dac(tmp_path_factory):
    """transformers' model, saved as its `checkpoint` and converted to `file`."""
    model = codecs.write_dac(path := tmp_path_factory.mktemp("dac") / "dac.pth", CODEBOOK)
    model.checkpoint, model.file = path, path.with_suffix(".gguf")
    convert(path, model.file, "F16")
    return model


@pytest.fixture(scope="session")
def released(tmp_path_factory, wavtokenizer, dac):
    """Gives a release by name, converted to its `file` and loaded as its `tts`."""

    @cache
    def make(name):
        release = releases.Release(name, tmp_path_factory.mktemp("release"))
        release.file = release.folder / "model.gguf"
        release.vocoder = (dac if name.startswith("1.0") else wavtokenizer).file
        convert(release.folder, release.file, "F16")
        release.tts = vocant.load(release.file, release.vocoder)
        return release

    return make


@pytest.fixture(params=releases.NETWORKS)
def release(released, request):
    return released(request.param)


@pytest.fixture(scope="session")
def builtin():
    return vocant.load()


@pytest.fixture(scope="session")
def encodec(tmp_path_factory):
    """transformers' model, saved in its `folder`."""
    model = codecs.write_encodec(folder := tmp_path_factory.mktemp("encodec"))
    model.folder = folder
    return model


@pytest.fixture(scope="session")
def tone_corpus(tmp_path_factory):
    return tones.write_corpus(tmp_path_factory.mktemp("tones"))


@pytest.fixture(scope="session")
def tone_data(tone_corpus, tmp_path_factory):
    """Prepared with a codec of its own, whose decoder has been trained."""
    return tones.prepare(tone_corpus, tmp_path_factory.mktemp("prepared"))


class Files(BaseHTTPRequestHandler):
    """Serves `server.files`, with the headers that the Hugging Face hub adds."""

    def do_HEAD(self):
        self.server.asked.append(self.path)
        body = self.server.files.get(self.path.partition("?")[0])
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Length", str(len(body or b"")))
        self.send_header("ETag", f'"{hash(body):x}"')
        self.send_header("X-Repo-Commit", self.path.split("/")[-2].replace("main", "0" * 40))
        self.end_headers()
        return body or b""

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *details):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Files) as server:
        server.files, server.asked = {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()
