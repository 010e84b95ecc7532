"""Pauses, speed and loudness, heard through a vocoder whose every word is a burst of one tone."""

from functools import partial

import numpy as np
import pytest

from vocant import Speech, VocantError

RATE, HOP = 24_000, 320
ONSET = 3  # frames of quiet before each word, as OuteTTS leaves


@pytest.fixture(params=["segments", "stream"])
def speak(request, oute_tts, oute, monkeypatch):
    """A model without pause marks. Each take is three times as loud as the one before it."""
    family, state = oute_tts.family, {"sent": 0, "level": 0.03}

    def render(live, take, finished):
        frames = len(take.codes) - (0 if finished else 12)
        if not finished and (not live or frames < state["sent"] + 5):
            return np.empty(0, np.float32), False
        gate = np.ones(len(take.codes))
        for start in [0, *(end for _, end in take.spans)]:
            gate[start : start + ONSET] = 0
        tone = state["level"] * np.repeat(gate, HOP) * np.resize([1, 1, -1, -1], len(gate) * HOP)
        samples = tone[state["sent"] * HOP : frames * HOP].astype(np.float32)
        state.update(sent=0, level=state["level"] * 3) if finished else state.update(sent=frames)
        return samples, finished

    def speak(text, **options):
        state["level"] = 0.03
        options |= {"voice": oute / "speaker.json", "seed": 0, "length_penalty": 50}
        chunks = list(getattr(oute_tts, request.param)(text, **options))
        heard = np.cumsum([chunk.duration for chunk in chunks])
        for chunk, end in zip(chunks, heard, strict=True):
            assert all(word.end <= end + 0.001 for word in chunk.words)
        words = [word for chunk in chunks for word in chunk.words]
        return Speech(np.concatenate([chunk.samples for chunk in chunks]), RATE, words)

    monkeypatch.setattr(family, "renderer", lambda voice, live: partial(render, live))
    speak.live = request.param == "stream"
    return speak


def bursts(speech):
    """The start and end of each, in seconds."""
    loud = np.flatnonzero(np.abs(speech.samples) > 0.02)
    # Stretching can echo an edge this abrupt for a few milliseconds.
    parts = np.split(loud, np.flatnonzero(np.diff(loud) > RATE // 100) + 1)
    return np.array([(part[0], part[-1]) for part in parts]) / RATE


def quiets(speech):
    return np.diff([0, *bursts(speech).flat, speech.duration])[::2]


@pytest.mark.parametrize("speed", [0.5, 1, 2])
def test_pauses_and_word_times_at_any_speed(speak, speed):
    speech = speak("One two, three. Four five.\n\nSix", speed=speed)
    expected = np.divide([0.05, 0.04, 0.2, 0.45, 0.04, 0.9, 0.1], speed)
    slack = 0.01 if speed == 1 else 0.045
    assert quiets(speech) == pytest.approx(expected, abs=slack)
    times = np.array([(word.start + ONSET / 75 / speed, word.end) for word in speech.words])
    assert times == pytest.approx(bursts(speech), abs=slack)


def test_breaks_are_as_long_as_they_say(speak):
    text = '<break time="0.5s"/>One <break time="1200ms"/> two. <break time="0s"/> Three'
    speech = speak(f'<speak>{text}<break time="2s"/></speak>')
    assert [word.text for word in speech.words] == ["One", "two.", "Three"]
    assert quiets(speech) == pytest.approx([0.5, 1.2, 0.14, 2], abs=0.01)


def test_segments_come_out_equally_loud(speak):
    speech = speak("\n\n".join(["one two three four five six seven eight nine ten " * 2] * 3))
    words = speech.words[19::20] if speak.live else speech.words
    levels = [np.abs(speech.samples[round(word.end * RATE) - 200]) for word in words]
    assert levels == pytest.approx([0.085] * len(words), rel=0.15)


def test_a_text_may_change_to_a_model_s_voice_but_open_no_file(builtin, monkeypatch, tmp_path):
    family, voices = builtin.family, []
    own, write = family.voice(None), family.write
    monkeypatch.setattr(type(family), "voices", ["female", "other"])
    monkeypatch.setattr(family, "voice", lambda name: own[::-1] if name == "other" else own)
    monkeypatch.setattr(family, "write", lambda t, voice: voices.append(voice) or write(t, voice))
    builtin.say('<speak>One <voice name="Other">two</voice> three.</speak>')
    assert [voice is own for voice in voices] == [True, False, True]
    with pytest.raises(VocantError, match="has only female, other"):
        builtin.say(f'<speak><voice name="{tmp_path}/a.wav">Hi</voice></speak>')


def test_a_lexicon_changes_the_sound_and_not_the_written_words(builtin, tmp_path):
    (tmp_path / "lexicon.txt").write_text("Vcnt = hello there\n")
    speech = builtin.say("Vcnt.", lexicon=tmp_path / "lexicon.txt", seed=0)
    np.testing.assert_array_equal(speech.samples, builtin.say("hello there.", seed=0).samples)
    assert [word.text for word in speech.words] == ["Vcnt."]


def test_a_sentence_without_end_is_spoken_whole(builtin):
    text = "the cat sat on a mat and then it ran " * 10
    words = builtin.say(text, seed=0).words
    assert [word.text for word in words if word.end > word.start] == text.split()
