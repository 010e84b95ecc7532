"""With the real recognisers, on the built-in model's speech, whose word times are known."""

import av
import jiwer
import numpy as np
import pytest
import soundfile
import soxr

from vocant import VocantError
from vocant.voices import cloning, library

TEXT = "The small boat drifted past the harbor, and nobody saw it go."


@pytest.fixture(scope="module")
def clone():
    return cloning.Cloner("openai/whisper-base")


@pytest.fixture(scope="module")
def speech(builtin):
    return builtin.say(TEXT, seed=1)


def saved(samples, rate, path):
    soundfile.write(path, samples, rate)
    return path


def test_words_are_heard_and_timed_in_a_stereo_m4a(clone, speech, tmp_path):
    stereo = np.tile(soxr.resample(speech.samples, speech.sample_rate, 48_000), (2, 1))
    with av.open(path := tmp_path / "me.M4A", "w", "mp4") as file:
        stream, frame = file.add_stream("aac", 48_000), av.AudioFrame.from_ndarray(stereo, "fltp")
        frame.rate = 48_000
        file.mux([*stream.encode(frame), *stream.encode(None)])
    heard, voice = clone(path, None, None), clone(path, TEXT, None)
    assert heard.language == "en"
    assert jiwer.cer(TEXT, heard.text) < 0.15
    starts = np.array([start for start, end in voice.spans if end > start])
    errors = starts - [word.start for word in speech.words]
    assert np.abs(errors - np.median(errors)).mean() < 0.05


def test_a_long_recording_is_cut_with_its_text_and_loses_its_silences(
    clone, speech, tmp_path, monkeypatch
):
    silence = np.zeros(3 * speech.sample_rate, np.float32)
    path = saved(
        np.tile(np.append(silence, speech.samples), 3), speech.sample_rate, tmp_path / "a.wav"
    )
    monkeypatch.setattr(cloning, "LONGEST", longest := 2.7 * speech.duration)
    monkeypatch.setattr(cloning, "LONG_ENOUGH", longest / 2)
    voice = clone(path, f"{TEXT}\r\n" * 3, None)
    assert voice.text == f"{TEXT} {TEXT}"
    assert voice.seconds == pytest.approx(2 * speech.duration + 0.6, abs=0.6)
    assert voice.spans[0][0] == pytest.approx(cloning.MARGIN, abs=0.01)
    assert voice.spans[-1][1] == pytest.approx(voice.seconds - cloning.MARGIN, abs=0.01)
    library.write_recording(tmp_path / "a.voice", voice)
    assert library.read_recording(tmp_path / "a.voice").words == voice.words


@pytest.mark.parametrize(
    ("sound", "text", "language", "cause"),
    [
        ("silence", None, None, "is silent"),
        ("noise", "Hello there, how are you today?", None, "does not match"),
        (
            "speech",
            "A quite different sentence was written down for this one.",
            None,
            "does not match",
        ),
        ("speech", "Ein ganz anderer Satz wurde hier aufgeschrieben.", "German", "does not match"),
        ("speech", TEXT.replace("small ", ""), None, "lacks a word near . s, .* 'smal"),
        ("speech", "...", None, "nothing to speak"),
    ],
)
def test_refusals(clone, speech, tmp_path, sound, text, language, cause):
    noise = np.random.default_rng(0).normal(0, 0.1, 60_000)
    samples = {"silence": 0 * noise, "noise": noise, "speech": speech.samples}[sound]
    with pytest.raises(VocantError, match=cause):
        clone(saved(samples, speech.sample_rate, tmp_path / "a.wav"), text, language)


def test_a_voice_is_replaced_only_on_request(speech, builtin, tmp_path, monkeypatch):
    monkeypatch.setenv("VOCANT_VOICES", str(tmp_path / "new" / "voices"))
    path = saved(speech.samples, speech.sample_rate, tmp_path / "a.flac")
    cloning.clone(path, "Me", TEXT)
    for name, cause in [
        ("ME", "already a voice"),
        ("en_male_1", "own"),
        (builtin.voices[0], "own"),
    ]:
        with pytest.raises(VocantError, match=cause):
            cloning.clone(path, name, TEXT)
    assert cloning.new_voice_file("me", replace=True) == library.existing("me")
