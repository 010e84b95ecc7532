"""Converting, packing and keeping voices, none of which needs PyTorch."""

import json

import soundfile

from support import recordings
from vocant.weights.catalogue import CATALOGUE


def test_from_published_files_to_one_that_speaks(command, released, dac, tmp_path, monkeypatch):
    monkeypatch.setenv("VOCANT_VOICES", voices := str(tmp_path / "voices"))
    command.environment["VOCANT_VOICES"] = voices
    recordings.store("me")
    command("convert", released("1.0").folder, "-o", "llm.gguf", "--type", "q4_0")
    command("convert", dac.checkpoint, "-o", "dac.gguf")
    command("pack", "-m", "llm.gguf", "-mv", "dac.gguf", "--voice", "me", "-o", "all.gguf")

    assert "me  " in (listing := command("voices").stdout.decode())
    assert "jp_male_1" in listing
    assert b"text: Well-known, in 21." in command("voices", "show", "me").stdout
    command("voices", "export", "me", "-o", "me.flac")
    assert soundfile.info(tmp_path / "me.flac").duration == recordings.RECORDING.seconds
    command("voices", "remove", "me")
    assert "no cloned voice 'me'" in command.refuses("voices", "remove", "me")

    command("voices", "export", "me", "-m", "all.gguf", "-o", "me.json")
    assert json.loads((tmp_path / "me.json").read_text())["text"] == "Well-known, in twenty one."
    command("say", "-m", "all.gguf", "Hello.")
    assert soundfile.info(tmp_path / "output.wav").samplerate == 24_000


def test_the_list_of_models_says_what_is_downloaded(command, server, released, dac):
    model, release = CATALOGUE["outetts-1.0"], released("1.0")
    server.files[f"/{model.repository}/resolve/main/{model.file('Q4_0')}"] = (
        release.file.read_bytes()
    )
    path = "/ibm-research/DAC.speech.v1.0/resolve/main/weights_24khz_1.5kbps_v1.0.pth"
    server.files[path] = dac.checkpoint.read_bytes()
    offline, command.environment["HF_ENDPOINT"] = command.environment["HF_ENDPOINT"], server.url
    voices = command("voices", "list", "-m", "OuteTTS-1.0:q4_0").stdout

    command.environment["HF_ENDPOINT"] = offline
    assert command("voices", "list", "-m", "outetts-1.0:Q4_0").stdout == voices
    rows = {
        row.split()[0]: row.split()[3:5] for row in command("models").stdout.decode().splitlines()
    }
    assert rows["outetts-1.0"] == ["Q4_0", "Apache-2.0"]
    assert (rows["outetts-0.3"][0], rows["dac"][0]) == ("no", "yes")
