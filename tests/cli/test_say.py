import io
import json
import shlex
import signal
import sys
import time
from dataclasses import asdict
from pathlib import Path

import espeakng_loader
import numpy as np
import pytest
import soundfile

from support import outetts
from support.networks import convert, random_network
from vocant.weights.catalogue import CATALOGUE

OUTE = "-m llm.gguf -mv vocoder.gguf --voice speaker.json"
TEXT = "Zoë’s café is open.\n\nCome in."


def assert_holds(file, speech):
    np.testing.assert_allclose(soundfile.read(file)[0], speech.samples, atol=1e-4)


def test_says_what_the_api_says_without_pytorch(command, builtin, tmp_path):
    arguments = "say", TEXT, "--seed", 1, "--timings", "words.json"
    imports = command(*arguments, flags=["-X", "importtime"]).stderr
    assert " numba\n" in imports
    assert " torch\n" not in imports
    speech = builtin.say(TEXT, seed=1)
    assert_holds(tmp_path / "output.wav", speech)
    assert json.loads((tmp_path / "words.json").read_text()) == list(map(asdict, speech.words))


@pytest.mark.skipif(sys.platform == "win32", reason="its own paths are hardly longer")
def test_speaks_when_installed_deep_down(command, tmp_path):
    (deep := tmp_path / ("x" * 200)).mkdir()
    (deep / "espeakng_loader").symlink_to(Path(espeakng_loader.__file__).parent)
    command.environment["PYTHONPATH"] = str(deep)
    command("say", "Hello")
    assert soundfile.info(tmp_path / "output.wav").duration > 0.3


def test_kernels_are_compiled_once_and_it_says_so(command, tmp_path):
    command.environment["VOCANT_CACHE"] = str(tmp_path / "cache")
    assert "compiling kernels" in command("say", "Hello").stderr
    assert command("say", "Something else, and a good deal longer.").stderr == ""
    assert list((tmp_path / "cache").rglob("*.nbc"))


def test_speaks_with_nowhere_to_keep_kernels(command, tmp_path):
    command.environment["VOCANT_CACHE"] = str(tmp_path / "speaker.json" / "no folder")
    assert "compiling kernels" in command("say", "Hello").stderr


def test_help_imports_nothing_heavy(command):
    result = command("say", "--help", flags=["-X", "importtime"])
    assert b"--timings" in result.stdout
    assert "numpy" not in result.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_text_files_as_windows_saves_them(command, builtin, tmp_path, encoding):
    (tmp_path / "text.txt").write_text(TEXT, encoding, newline="\r\n")
    command("say", "-f", "text.txt", "-s", 1, "-o", "out.flac")
    assert_holds(tmp_path / "out.flac", builtin.say(TEXT, seed=1))


def test_compressed_audio_and_subtitles_need_no_extra(command, builtin, tmp_path):
    flags = "-o out.opus --sample-rate 16000 --speed 2 --subtitles out.vtt -s 1"
    command("say", TEXT, *flags.split())
    info, normal = soundfile.info(tmp_path / "out.opus"), builtin.say(TEXT, seed=1)
    assert (info.subtype, info.samplerate) == ("OPUS", 16_000)
    assert info.duration == pytest.approx(normal.duration / 2, abs=0.01)
    assert "\nZoë’s café is open.\n" in (tmp_path / "out.vtt").read_text("utf-8")


def test_a_pipe_is_heard_while_its_text_is_still_coming(command, builtin):
    with command.start("say", "-s", 1, "-o", "-") as process:
        process.stdin.write(b"Hello there. And")
        process.stdin.flush()
        first = process.stdout.read(10_000)
        process.stdin.write(b" goodbye.")
        process.stdin.close()
        whole = io.BytesIO(first + process.stdout.read())
    assert process.returncode == 0
    assert_holds(whole, builtin.say("Hello there. And goodbye.", seed=1))


def test_a_command_line_of_llama_tts(command, oute_tts, tmp_path):
    flags = "-m llm.gguf -mv vocoder.gguf --tts-speaker-file speaker.json --tts-use-guide-tokens"
    command("say", *flags.split(), "-n", 4096, "-t", -1, "-s", 7, "--top-k", 4, "-p", TEXT)
    speech = oute_tts.say(TEXT, voice=tmp_path / "speaker.json", seed=7, top_k=4)
    assert_holds(tmp_path / "output.wav", speech)


@pytest.mark.parametrize(
    "flags",
    [
        "-m outetts-0.2",
        "--tts-oute-default",
        "--hf-repo OuteAI/OuteTTS-0.2-500M-GGUF --hf-file OuteTTS-0.2-500M-Q8_0.gguf"
        " --hf-repo-v ggml-org/WavTokenizer --hf-file-v WavTokenizer-Large-75-F16.gguf",
    ],
)
def test_published_models_are_downloaded_once(command, server, tmp_path, flags):
    for entry, local in [
        (CATALOGUE["outetts-0.2"], "llm.gguf"),
        (CATALOGUE["wavtokenizer"], "vocoder.gguf"),
    ]:
        name = f"{entry.stem}-{entry.quantisations[0]}.gguf"
        server.files[f"/{entry.repository}/resolve/{entry.revision}/{name}"] = (
            tmp_path / local
        ).read_bytes()
    command.environment["HF_ENDPOINT"] = server.url
    for name in ("first.wav", "second.wav"):
        server.asked.clear()
        command("say", "Hi", *flags.split(), "--voice", "speaker.json", "-o", name)
        assert bool(server.asked) == (name == "first.wav")


def test_a_hub_repository_s_file_is_chosen_by_quantisation(command, server, tmp_path):
    listing = {
        "id": "some/model",
        "siblings": [{"rfilename": f"m.{q}.gguf"} for q in ("q8_0", "Q2_K")],
    }
    server.files["/api/models/some/model"] = json.dumps(listing).encode()
    server.files["/some/model/resolve/main/m.q8_0.gguf"] = (tmp_path / "llm.gguf").read_bytes()
    command.environment["HF_ENDPOINT"] = server.url
    command("say", "Hi", *OUTE.replace("llm.gguf", "some/model").split())
    assert "has 0 Q4_0 files" in command.refuses("say", "Hi", "-m", "some/model:Q4_0")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("''", "the text is empty"),
        ("", "the text is empty"),
        ("'?!' -m outetts-0.2", "nothing to speak"),
        ("-f missing.txt", "cannot read missing.txt"),
        ("-f llm.gguf", "llm.gguf is not text"),
        ("Hi -p Ho", "give the text once"),
        ("Hi -m missing.gguf", "cannot read missing.gguf"),
        ("Hi -m speaker.json", "is not a GGUF file"),
        ("Hi -m nonesuch", "no file, hub repository or known model"),
        ("Hi -m outetts-0.2:Q9", "not in Q9"),
        ("Hi -m vocoder.gguf -mv llm.gguf", "belongs after -mv"),
        ("Hi -m llm.gguf -mv llm.gguf", "not a vocoder"),
        ("Hi -mv vocoder.gguf", "has its own codec"),
        ("Hi -m llm.gguf -mv vocoder.gguf --voice missing.json", "cannot read missing.json"),
        ("Hi -m outetts-0.2", "cannot download OuteAI/OuteTTS-0.2-500M-GGUF"),
        ("Hi -m some/repository", "cannot download some/repository"),
        ("Hi -o missing/out.wav", "cannot write missing/out.wav"),
        ("Hi -m outetts-0.2 -o missing/out.wav", "cannot write missing/out.wav"),
        ("Hi --timings -", "only audio can go"),
        ("Hi -o .", "cannot write ."),
        ("Hi -o out.wma", "must end in one of .wav, .flac, .mp3"),
        ("Hi --timings missing/words.json", "cannot write missing/words.json"),
        (f"Hi {OUTE} --timings speaker.json", "would destroy it"),
        ("Hi -m outetts-0.2 --subtitles words.txt", "must end in .srt or .vtt"),
        ("Hi -m outetts-0.2 -o out.mp3 --sample-rate 96000", "sample rate of MP3 must be"),
        ("Hi --threads 0", "threads must be"),
        ("Hi --seed soon", "not a valid integer"),
    ],
)
def test_bad_input(command, arguments, cause):
    assert cause in command.refuses("say", *shlex.split(arguments))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("llm.gguf", "is truncated"),
        ("vocoder.gguf", "is truncated"),
        ("speaker.json", "is not valid JSON"),
    ],
)
def test_files_cut_short(command, tmp_path, name, cause):
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-100])
    assert f"{name} {cause}" in command.refuses("say", "Hi", *OUTE.split())


def test_language_models_of_other_kinds(command, tmp_path):
    tokens = {"tokenizer.ggml.model": "gpt2", "tokenizer.ggml.tokens": ["a"]}
    convert(random_network("llama"), tmp_path / "chat.gguf", tokenizer=tokens)
    assert "not an OuteTTS" in command.refuses("say", "Hi", "-m", "chat.gguf")
    outetts.write_model(tmp_path / "next.gguf", f"{outetts.MARKS} space")
    assert "no token <|period|>" in command.refuses(
        "say", "Hi", "-m", "next.gguf", "-mv", "vocoder.gguf"
    )


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_an_interrupted_run_leaves_the_old_file(command, tmp_path, name):
    (tmp_path / "output.wav").write_text("precious")
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
    with command.start("say", "This goes on and on. " * 3000) as process:
        while not any(path.stat().st_size > 1000 for path in tmp_path.glob(".*.partial")):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(getattr(signal, name))
        complaint = process.stderr.read()
    assert process.returncode != 0
    assert (tmp_path / "output.wav").read_text() == "precious"
    if name != "SIGKILL":
        assert complaint.splitlines()[-1] == b"vocant: interrupted"
        assert not list(tmp_path.glob(".*.partial"))
