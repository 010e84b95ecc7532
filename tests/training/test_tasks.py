"""Tiny models learn every task, and do better at each than by returning its input."""

import numpy as np
import pytest
import soundfile

import vocant
from support import tones
from support.tones import RATE, SECONDS, sound, words_in
from vocant import VocantError
from vocant.audio.spectra import Framing

TASKS = ["continue", "denoise", "remove-speech", "extract", "edit", "edit-noisy"]
WORDS = ["green", "blue", "red", "blue", "green"]
SPEECH = sound(WORDS)
NOISE = 0.4 * tones.hiss(len(SPEECH), seed=99)


@pytest.fixture(scope="module")
def tts(tone_data, tmp_path_factory):
    return vocant.load(tones.train(tone_data, tmp_path_factory.mktemp("run"), 700, tasks=TASKS))


@pytest.fixture
def process(tts, tmp_path):
    def run(task, samples, *text, **options):
        soundfile.write(tmp_path / "in.wav", samples, RATE, "FLOAT")
        return tts.process(task, tmp_path / "in.wav", *text, **{"temperature": 0} | options).samples

    return run


def distance(a, b):
    a, b = (np.sqrt(np.abs(Framing(256, 64).analyse(np.float32(x)))) for x in (a, b))
    return np.sqrt(np.mean((a - b) ** 2))


@pytest.mark.parametrize(
    ("task", "wanted", "share"),
    [("denoise", SPEECH, 0.8), ("remove-speech", NOISE, 0.95)],  # no codec holds a hiss's detail
)
@pytest.mark.parametrize("repeats", [1, 12], ids=["whole", "in windows"])
def test_separating_noise(process, task, wanted, share, repeats):
    mixture, wanted = np.tile(SPEECH + NOISE, repeats), np.tile(wanted, repeats)
    assert distance(process(task, mixture), wanted) < share * distance(mixture, wanted)


def test_extracting_either_speaker(tone_data, tmp_path):
    """It must learn to follow its prompt, which takes more than a sixth of the steps."""
    tts = vocant.load(tones.train(tone_data, tmp_path / "run", 400, tasks=["extract"]))
    parts = {"flute": SPEECH, "horn": sound(["red", "green", "blue", "green", "red"], "horn")}
    soundfile.write(tmp_path / "in.wav", mixture := sum(parts.values()), RATE)
    for speaker, wanted in parts.items():
        got = tts.process("extract", tmp_path / "in.wav", voice=speaker, temperature=0).samples
        assert distance(got, wanted) < 0.8 * distance(mixture, wanted)


@pytest.mark.parametrize("speaker", tones.PITCHES)
def test_continuing(process, speaker):
    start = sound(WORDS[:2], speaker)[: int(3 * SECONDS * RATE)]
    got = process("continue", start, " ".join(WORDS[2:4]), transcript=" ".join(WORDS[:2]))
    assert words_in(got, speaker) == WORDS[:4]


@pytest.mark.parametrize(("task", "noise"), [("edit", 0), ("edit-noisy", NOISE / 2)])
def test_editing_changes_only_its_part(process, task, noise):
    given = SPEECH + noise
    got = process(task, given, "green red", start=3 * SECONDS, end=4 * SECONDS)
    assert words_in(got) == ["green", "blue", "green", "red", "blue", "green"]
    kept = int(2.9 * SECONDS * RATE)
    np.testing.assert_allclose(got[:kept], given[:kept], atol=1e-6)
    np.testing.assert_allclose(got[-kept:], given[-kept:], atol=1e-6)


@pytest.mark.parametrize(
    ("task", "options", "cause"),
    [
        ("continue", {"text": "red"}, "needs transcript"),
        ("extract", {}, "needs voice"),
        ("denoise", {"text": "red"}, "takes no text"),
        ("edit", {"text": "red", "start": 0.5, "end": 0.2}, "in order"),
        ("edit", {"text": "red", "start": 0.5, "end": float("nan")}, "in order"),
        ("edit", {"text": "...", "start": 0, "end": 0}, "nothing to speak"),
        ("speak", {}, "one of continue"),
    ],
)
def test_bad_orders(process, task, options, cause):
    with pytest.raises(VocantError, match=cause):
        process(task, SPEECH, **options)


def test_a_model_does_only_what_it_learned(tts, builtin):
    with pytest.raises(VocantError, match="cannot speak"):
        tts.say("red")
    with pytest.raises(VocantError, match="not trained to denoise: it learned speak"):
        builtin.process("denoise", "any.wav")
