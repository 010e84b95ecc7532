"""Against a real llama-server, which check.py installs where it finds micromamba."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, suppress
from functools import cache

import numpy as np
import pytest

import vocant
from support.prompts import speaker_file, take_of
from support.running import error, load_vocoder
from vocant import VocantError
from vocant.remote.client import LlamaServer
from vocant.remote.parts import RemoteDecoder

PROGRAM = os.environ.get("LLAMA_SERVER") or shutil.which("llama-server")
KEY = "open sesame"


@pytest.fixture(scope="module")
def serve():
    """Gives the address of a server of some file."""
    if not PROGRAM:
        pytest.skip("there is no llama-server")

    @cache
    def start(path, *flags):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        options = "-m", path, "--port", port, "-t", 1, "-np", 2, "--api-key", KEY, "--log-disable"
        process = subprocess.Popen([PROGRAM, *map(str, options), *flags])
        stack.callback(lambda: (process.kill(), process.wait()))
        while process.poll() is None:
            with (
                suppress(VocantError),
                LlamaServer(url := f"http://127.0.0.1:{port}").call("/health"),
            ):
                return url
            time.sleep(0.05)
        pytest.fail("llama-server did not start")

    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        patch.setenv("LLAMA_API_KEY", KEY)
        yield start


@pytest.fixture
def speaker(release, tmp_path):
    (path := tmp_path / "speaker.json").write_text(json.dumps(speaker_file(release.name)))
    return path


@pytest.mark.parametrize("release", ["0.1", "0.3", "1.0"], indirect=True)
def test_a_remote_model_writes_what_the_local_one_does(serve, release, speaker):
    """Random weights hardly ever keep to the grammar, so nearly every token is corrected."""
    remote, takes = vocant.load(serve(release.file) + "/v1/", release.vocoder), []
    for family in (remote.family, release.tts.family):
        take = take_of("Hi, you.", sampling=type(family.sampling)(temperature=0), most_tokens=30)
        job = take.start(family.scheduler, lambda take, f=family: f.write(take, f.voice(speaker)))
        while not job.over:
            family.scheduler.step()
        assert not job.error
        takes.append(take)
    assert len(takes[0].codes) > 3
    assert takes[0].codes == takes[1].codes


@pytest.mark.parametrize("release", ["0.2"], indirect=True)
def test_a_model_that_keeps_to_the_grammar_takes_one_request(serve, release, speaker, monkeypatch):
    tts, prompts = vocant.load(serve(release.file), release.vocoder), []
    written = "<|t_0.03|><|code_start|><|5|><|6|><|code_end|>"

    def completion(self, prompt, **settings):
        prompts.append(prompt)
        yield from release.encode(f"{written}\nthere{written}\nwrong{written}")

    monkeypatch.setattr(LlamaServer, "completion", completion)
    assert len(tts.say("Hi there", voice=speaker).words) == 2
    assert len(prompts) == 1
    tts.say("Hi there you", voice=speaker)
    assert release.tokenizer.decode(prompts[-1][-3:]).endswith("y o u")
    assert len(prompts) == 3


@pytest.mark.parametrize("release", ["0.2"], indirect=True)
def test_both_parts_remote(serve, release, speaker, monkeypatch):
    model, vocoder = (
        serve(release.file),
        serve(release.vocoder, "--embeddings", "--pooling", "none"),
    )
    codes, decoder = np.random.default_rng(0).integers(64, size=80), RemoteDecoder(vocoder)
    for part in (slice(None), slice(20, 50)):
        assert (
            error(decoder.decode(codes, part), load_vocoder(release.vocoder).decode(codes, part))
            < 0.02
        )
    tts = vocant.load(model, vocoder)
    chunks = list(tts.stream("Hi.", voice=speaker, seed=0, length_penalty=0))
    assert [word.text for chunk in chunks for word in chunk.words] == ["Hi."]

    with pytest.raises(VocantError, match="beams cannot be set"):
        tts.say("Hi.", voice=speaker, beams=2)
    with pytest.raises(VocantError, match="--embeddings"):
        vocant.load(model, model)
    with pytest.raises(VocantError, match="vocoder, not a language model"):
        vocant.load(vocoder, vocoder)
    monkeypatch.delenv("LLAMA_API_KEY")
    with pytest.raises(VocantError, match="401"):
        vocant.load(model, vocoder)


def test_what_is_no_llama_server(server):
    server.files["/v1/models"] = b"<html>"
    with pytest.raises(VocantError, match="did not answer /v1/models as llama-server does"):
        vocant.load(server.url)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(VocantError, match="cannot be reached"):
            vocant.load(f"http://127.0.0.1:{unheard.getsockname()[1]}")
