"""The Python API, on both families."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, pairwise, repeat
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

import vocant
from vocant import VocantError
from vocant.track import LEAD
from vocant.voices import published

TEXT = "Pay $18.05 — today! " + "The weather is fine in the morning, they say. " * 4 + "🙂"


@pytest.fixture(params=["builtin", "outetts"])
def tts(request, oute):
    """A model, with a voice that needs no download."""
    if request.param == "builtin":
        return request.getfixturevalue("builtin")
    model, voice = request.getfixturevalue("oute_tts"), oute / "speaker.json"
    say, stream = (partial(method, voice=voice) for method in (model.say, model.stream))
    return SimpleNamespace(say=say, stream=stream, family=model.family)


def check_times(words, text, duration):
    assert [word.text for word in words] == text.split()
    assert all((word.end > word.start) == any(map(str.isalnum, word.text)) for word in words)
    assert all(a.end <= b.start for a, b in pairwise(words))
    assert duration - 1 < words[-1].end <= duration + 0.001


def test_say_times_every_written_word_and_saves(tts, tmp_path):
    speech = tts.say(TEXT, seed=1)
    check_times(speech.words, TEXT, speech.duration)
    for name in ("a.wav", "a.FLAC"):
        speech.save(tmp_path / name)
        samples, rate = soundfile.read(tmp_path / name)
        assert rate == speech.sample_rate
        np.testing.assert_allclose(samples, speech.samples, atol=1e-4)


def test_a_stream_times_every_word_however_its_text_arrives(tts):
    chunks = list(tts.stream(iter(TEXT), seed=1))
    words = [word for chunk in chunks for word in chunk.words]
    check_times(words, TEXT, sum(chunk.duration for chunk in chunks))


def test_a_seed_decides_the_speech_whoever_shares_the_model(tts):
    alone = [tts.say(TEXT, seed=seed).samples for seed in (0, 1)]
    assert not np.array_equal(*alone)
    with ThreadPoolExecutor(4) as pool:
        for n, speech in enumerate(pool.map(lambda n: tts.say(TEXT, seed=n % 2), range(4))):
            np.testing.assert_array_equal(speech.samples, alone[n % 2])


def test_the_thread_count_changes_nothing(builtin):
    one = vocant.load(threads=1).say(TEXT, seed=3)
    np.testing.assert_array_equal(one.samples, builtin.say(TEXT, seed=3).samples)


def test_speaks_in_a_thread_that_outlives_the_main_one():
    program = """if True:
        import threading, vocant
        tts = vocant.load()
        def speak():
            threading.main_thread().join()
            print(len(tts.say("One two three, said the thread.").words))
        threading.Thread(target=speak).start()"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "6\n"


def test_a_sentence_is_heard_before_the_next_is_written(tts):
    heard = threading.Event()

    def writer():
        yield from ["First sen", "tence. "]
        assert heard.wait(120)
        yield "Second."

    words = []
    for chunk in tts.stream(writer()):
        words += [word.text for word in chunk.words]
        if "sentence." in words:
            heard.set()
    assert words == ["First", "sentence.", "Second."]


def test_a_stream_that_is_left_stops_its_work(tts):
    stream = tts.stream(repeat("This never ends. "))
    for _ in range(4):
        next(stream)
    stream.close()
    assert all(job.over for job in tts.family.scheduler._jobs)
    for thread in threading.enumerate():
        if thread.name == "vocant text":
            thread.join(60)
            assert not thread.is_alive()


def test_a_writer_s_error_reaches_the_reader(tts):
    with pytest.raises(ZeroDivisionError):
        list(tts.stream(chain(["Fine. "], (1 / n for n in [0]))))


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("", {}, "is empty"),
        (["?", "!"], {}, "nothing to speak"),
        ("Hi", {"voice": "nobody"}, "no voice 'nobody'"),
        ("Hi", {"seed": -2}, "seed must be"),
        ("Hi", {"speed": 4.1}, "speed must be from 0.25 to 4"),
        ("Hi", {"speed": float("nan")}, "speed must be"),
        (["Hallo"], {"language": "de-DE"}, "speaks only .*, not German"),
        ("Hi", {"top_p": 2}, "top_p must be"),
    ],
)
def test_bad_requests(tts, text, options, cause):
    with pytest.raises(VocantError, match=cause):
        tts.say(text, **options)


def test_a_token_limit_is_kept_and_reported(tts, caplog):
    speech = tts.say("The weather is fine in the morning, they say.", seed=0, max_tokens=20)
    assert speech.words[-1].start == speech.words[-1].end
    assert "cut short" in caplog.text


def test_outetts_streams_within_its_first_sentence(oute_tts, oute):
    first = next(oute_tts.stream("the weather " * 6, voice=oute / "speaker.json", seed=0))
    assert len(first.words) < 6
    lead = round(LEAD * first.sample_rate)
    assert np.abs(first.samples[lead + 200 : 6000]).min() > 0  # llama-tts blanks these


def test_a_control_token_in_the_text_is_only_text(oute_tts, oute):
    say = partial(oute_tts.say, voice=oute / "speaker.json", seed=0)
    np.testing.assert_array_equal(say("a <|audio_end|> b").samples, say("a audio end b").samples)


def test_without_its_default_voice_the_first_segment_sets_one(
    oute_tts, server, tmp_path, monkeypatch, caplog
):
    monkeypatch.setenv("VOCANT_CACHE", str(tmp_path))
    monkeypatch.setattr(published, "ADDRESS", server.url)
    write, voices = oute_tts.family.write, []
    monkeypatch.setattr(
        oute_tts.family, "write", lambda t, voice: voices.append(voice) or write(t, voice)
    )
    oute_tts.say("one " * 29 + "two. " + ("three " * 20 + ". ") * 2, seed=0)
    assert "the first segment will set the voice" in caplog.text
    first = ["one"] * 29 + ["two"]
    assert [[entry.word for entry in voice.entries] for voice in voices] == [[], first, first]


def test_a_seeded_stream_is_the_same_whoever_takes_steps_between_its_own(tts, monkeypatch):
    def heard():
        return np.concatenate([chunk.samples for chunk in tts.stream(TEXT[:66], seed=1)])

    alone, step = heard(), tts.family.scheduler.step
    monkeypatch.setattr(tts.family.scheduler, "step", lambda: [step() for _ in range(45)])
    np.testing.assert_array_equal(heard(), alone)
