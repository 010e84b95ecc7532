"""Each design learns the language of tones, and speaks it from its GGUF file."""

from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

import vocant
from support import tones
from vocant import VocantError
from vocant.codecs.stored import codebooks_of
from vocant.families import Take
from vocant.families.valle.cues import entries_of, speaking
from vocant.families.valle.layout import STEP
from vocant.loading import model_file
from vocant.track import LEAD, TAIL
from vocant.training.data.preparation import Preparation
from vocant.training.presets import recipe_for
from vocant.training.run import Run
from vocant.weights.writing import settings_of, write_model

WORDS = ["blue", "red", "green", "red"]


def lasting(seconds):
    """With any quiet that is added at both ends."""
    return pytest.approx(seconds + (LEAD + TAIL) / 2, abs=(LEAD + TAIL) / 2 + 0.02)


@pytest.fixture(scope="module")
def model(tone_data, tmp_path_factory):
    return tones.train(tone_data, tmp_path_factory.mktemp("run"), 200)


def test_word_entries_say_each_word_at_its_time(model):
    speech = vocant.load(model).say(" ".join(WORDS), voice="Flute", temperature=0)
    for word in speech.words:
        samples = speech.samples[int(word.start * tones.RATE) : int(word.end * tones.RATE)]
        assert tones.words_in(samples) == [word.text]
        assert word.end - word.start == pytest.approx(tones.SECONDS, abs=0.04)


@pytest.mark.parametrize("speaker", tones.PITCHES)
def test_a_recording_gives_the_voice(model, speaker, tmp_path):
    soundfile.write(tmp_path / "me.flac", tones.sound(["green", "blue"], speaker), tones.RATE)
    speech = vocant.load(model).say(" ".join(WORDS), voice=tmp_path / "me.flac", temperature=0)
    assert tones.words_in(speech.samples, speaker) == WORDS


@pytest.mark.parametrize(
    ("layout", "backbone", "networks"),
    [
        ("plain", "transformer", "separate"),
        ("plain", "llama", "interleaved"),
        ("words", "retnet", "unified"),
        ("words", "transformer", "interleaved"),
    ],
)
def test_other_designs(tone_data, tmp_path, layout, backbone, networks):
    steps = 500 if layout == "plain" else 350
    model = tones.train(
        tone_data, tmp_path, steps, layout=layout, backbone=backbone, networks=networks
    )
    tts = vocant.load(model)
    for options in ({"temperature": 0}, {"beams": 2}):
        assert tones.words_in(tts.say("blue red green", **options).samples) == WORDS[:3]


def test_the_built_in_design_speaks_and_its_codes_come_near_its_vectors(tone_data, tmp_path):
    model = tones.train(tone_data, tmp_path, 250, networks="one-pass", hears_every=2)
    tts = vocant.load(model)
    assert tones.words_in(tts.say(" ".join(WORDS), temperature=0).samples) == WORDS

    writer, take = tts.family.writer, Take(["red"])
    cue = speaking(tts.family.voice(None), entries_of(("red",), "en-us"))
    grammar, heard = writer.write(take, cue), []
    ask = next(grammar)
    with suppress(StopIteration):
        while True:
            heard += [bool(ask.feed[-1, STEP])] * ask.among.of_codes
            ask = grammar.send(int(ask.among.outputs[4]))
    assert heard == [frame > 0 and frame % 2 == 0 for frame in range(len(take.codes))]
    first, second = codebooks_of(model_file(model))[range(2), writer.complete(take, cue)].swapaxes(
        0, 1
    )
    vectors = writer.vectors(take, cue)
    assert np.linalg.norm(first + second - vectors) < np.linalg.norm(first - vectors)


def test_a_plain_model_neither_stops_at_once_nor_runs_for_ever(tone_data, tmp_path, caplog):
    tts = vocant.load(tones.train(tone_data, tmp_path, 4, layout="plain"))
    hasty, endless = (tts.say("red", seed=0, length_penalty=p).duration for p in (-100, 100))
    assert (hasty, endless) == (lasting(5 * 0.025), lasting((5 + 6) * 0.3))
    assert "cut short" in caplog.text


def test_a_file_of_the_first_format_speaks_the_same(model, tmp_path):
    file = model_file(model)
    later = ("valle.tasks", "valle.hears_every", "valle.codec.kind", "valle.codec.stack")
    assert file.metadata.keys() >= set(later)
    settings = {key: value for key, value in settings_of(file).items() if key not in later}
    write_model(tmp_path / "old.gguf", "valle", settings, file.tensors)
    old, new = (vocant.load(each).say("red", seed=0) for each in (tmp_path / "old.gguf", model))
    assert np.array_equal(old.samples, new.samples)


def test_adapting_starts_from_the_model_and_may_add_tasks(model, tone_data, tmp_path):
    stage = {"steps": 1, "learning_rate": 1e-6}
    settings = {
        "from": str(model),
        "tasks": ["denoise"],
        "ar": stage,
        "nar": stage,
        "decoder": stage,
    }
    Run(tone_data, tmp_path, settings).train()
    adapted = vocant.load(tmp_path / "model.gguf")
    assert adapted.family.design.tasks == ("speak", "denoise")
    assert tones.words_in(adapted.say(" ".join(WORDS), temperature=0).samples) == WORDS


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"ar": {"step": 3}}, "unknown key, ar.step"),
        ({"chunk_size": 3}, "unknown key, chunk_size"),
        ({"ar": {"heads": 5}}, "even multiple of heads"),
        ({"ar": 3}, "wrong at ar"),
        ({"tasks": ["sing"]}, "wrong at tasks"),
        ({"preset": "huge"}, "one of tiny"),
        ({"hears_every": 2, "layout": "plain"}, "hears_every must be 1"),
        ({"lora": 4}, "LoRA is for"),
        ({"from": "builtin"}, "another codec"),
        ({"from": "builtin", "ar": {"width": 64}}, "ar.width cannot be set"),
        ({"layout": "outetts"}, "--codec wavtokenizer"),
    ],
)
def test_bad_settings_leave_nothing(tone_data, tmp_path, settings, cause):
    with pytest.raises(VocantError, match=cause):
        Run(tone_data, tmp_path / "run", settings).train()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("minutes", "settings", "adapts"),
    [
        (22, {}, False),
        (45, {}, True),
        (22, {"tasks": ["edit"]}, True),
        (22, {"ar": {"steps": 9}}, True),
    ],
)
def test_little_data_leaves_the_ar_network_alone(model, minutes, settings, adapts):
    data = SimpleNamespace(minutes=minutes)
    recipe = recipe_for(settings, data, model_file(model))
    assert (recipe.ar.steps > 0, recipe.nar.steps > 0) == (adapts, True)
    assert recipe_for(settings, data, model_file("builtin")).ar.steps > 0  # which is one-pass


def test_encodec_goes_into_the_model_and_one_clip_is_enough(encodec, tmp_path):
    (corpus := tmp_path / "corpus").mkdir()
    soundfile.write(corpus / "a.wav", tones.sound(WORDS), tones.RATE)
    (corpus / "a.txt").write_text(" ".join(WORDS))
    Preparation(corpus, tmp_path / "data", str(encodec.folder), levels=4, align=False).run()
    with pytest.raises(VocantError, match="need aligned words"):
        tones.train(tmp_path / "data", tmp_path / "run", 4)
    tts = vocant.load(tones.train(tmp_path / "data", tmp_path / "run", 4, layout="plain"))
    speech = tts.say("red", voice=corpus / "a.wav", max_tokens=30, length_penalty=100)
    assert (speech.sample_rate, speech.duration) == (24_000, lasting(30 / 75))
    assert np.ptp(speech.samples) > 0


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"tasks": ["speak", "extract"]}, "extract mixes sounds.*--codec new"),
        ({"from": "builtin", "tasks": ["denoise"]}, "denoise mixes sounds"),
        ({"preset": "codec"}, "needs no network"),
    ],
)
def test_what_a_harmonic_codec_cannot_learn_is_refused(tmp_path, settings, cause):
    soundfile.write(tmp_path / "a.wav", tones.sound(WORDS), tones.RATE)
    (tmp_path / "a.jsonl").write_text('{"audio": "a.wav", "text": "red", "times": [0, 0.5]}')
    Preparation(tmp_path / "a.jsonl", tmp_path / "data").run()
    with pytest.raises(VocantError, match=cause):
        Run(tmp_path / "data", tmp_path / "run", settings).train()
    assert not (tmp_path / "run").exists()
