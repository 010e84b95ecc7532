import json

import numpy as np
import pytest
import soundfile
import torch

from support.codecs import SOUND
from support.running import error, load_vocoder
from vocant.audio.spectra import Framing
from vocant.codecs.catalogue import ENCODEC

ARGUMENTS = "decode", "codes.json", "-mv", "vocoder.gguf"


def test_codes_are_decoded_whole(command, tmp_path):
    codes = [*range(64)] * 5
    (tmp_path / "codes.json").write_text(json.dumps(codes))
    command(*ARGUMENTS)
    wanted = load_vocoder(tmp_path / "vocoder.gguf").decode(codes)
    np.testing.assert_allclose(soundfile.read(tmp_path / "output.wav")[0], wanted, atol=1e-4)


def test_minutes_of_codes_lose_no_frame(command, tmp_path):
    (tmp_path / "codes.json").write_text(json.dumps([*range(50)] * 181))
    command(*ARGUMENTS)
    assert soundfile.info(tmp_path / "output.wav").frames == 50 * 181 * 320


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[]", "whole numbers"),
        ("[1.5]", "whole numbers"),
        ("[1, 64]", "0 to 63"),
        ("[" * 10**5, "not valid JSON"),
    ],
    ids=["empty", "fraction", "too large", "nested"],
)
def test_bad_codes(command, tmp_path, text, cause):
    (tmp_path / "codes.json").write_text(text)
    assert cause in command.refuses(*ARGUMENTS)


def test_the_built_in_codec_round_trips_speech(command, builtin, tmp_path):
    (speech := builtin.say("Hello, world.", seed=0)).save(tmp_path / "in.flac")
    command("encode", "in.flac")
    command("decode", "codes.json")
    sounds = soundfile.read(tmp_path / "output.wav", dtype="float32")[0], speech.samples
    assert (
        error(
            *(np.abs(Framing(1024, 256).analyse(x[: len(speech.samples)])) ** 0.5 for x in sounds)
        )
        < 0.3
    )
    assert "another codec: builtin" in command.refuses(*ARGUMENTS)


def test_encodec_by_name_from_a_hub(command, encodec, server, tmp_path):
    server.files["/{0}/resolve/{2}/{1}".format(*ENCODEC)] = (
        encodec.folder / ENCODEC[1]
    ).read_bytes()
    command.environment |= {"HF_ENDPOINT": server.url}
    soundfile.write(tmp_path / "in.wav", SOUND, 24_000, "FLOAT")
    command("encode", "in.wav", "--codec", "encodec", "--levels", 4)
    command("decode", "codes.json")
    wanted = encodec(torch.tensor(SOUND)[None, None], bandwidth=3.0).audio_values.ravel().numpy()
    assert error(soundfile.read(tmp_path / "output.wav")[0], wanted.clip(-1, 1)) < 1e-3
    assert "another codec: encodec" in command.refuses("decode", "codes.json", "--codec", "builtin")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("encode speaker.json", "as audio"),
        ("encode a.wav --codec opus", "no file or known codec"),
        ("encode a.wav --codec encodec --levels 3", "2, 4 or 8"),
        ("encode a.wav --codec vocoder.gguf", "no codec's encoder"),
        ("encode a.wav --levels 17", "16 level"),
        ("encode output.wav -o output.wav", "given twice"),
        ("process denoise output.wav -m builtin -o b.wav", "not trained to denoise"),
        ("say Hello --voice llm.gguf", "as audio"),
        ("say Hello --voice speaker.json", "speaker for OuteTTS"),
    ],
)
def test_bad_recordings_and_codecs(command, arguments, cause):
    assert cause in command.refuses(*arguments.split())
