import csv
import os
import shutil

import numpy as np
import pytest
import soundfile
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import ctc_loss

from support import tones
from vocant import VocantError
from vocant.recognition.aligner import forced_path
from vocant.training.data import pieces, reading
from vocant.training.data.dataset import Dataset
from vocant.training.data.preparation import Preparation

SENTENCE = "Please turn off the light, and then open the window."


def contents(data):
    return [
        (u.spoken, u.lengths, data.codes(u.frames).tolist())
        for u in map(data.__getitem__, range(len(data.index)))
    ]


@pytest.fixture
def corpus(tmp_path):
    (folder := tmp_path / "corpus").mkdir()
    for number, words in enumerate([["red"], ["green", "red"], ["blue"] * 3]):
        soundfile.write(folder / f"{number}.wav", tones.sound(words), tones.RATE)
        (folder / f"{number}.txt").write_text(" ".join(words))
    return folder


def test_real_alignment_finds_words_splits_at_silence_and_refuses_wrong_text(builtin, tmp_path):
    speech = builtin.say(SENTENCE, seed=0)
    rate, silence = speech.sample_rate, np.zeros(2 * speech.sample_rate)
    clips = {
        "right": (speech.samples, SENTENCE),
        "twice": (np.concatenate([silence, speech.samples] * 2), f"{SENTENCE} {SENTENCE}"),
        "wrong": (speech.samples, "The train to London leaves at noon."),
        "half": (speech.samples, "Please turn off the light."),
    }
    for name, (samples, text) in clips.items():
        soundfile.write(tmp_path / f"{name}.wav", samples, rate)
        (tmp_path / f"{name}.txt").write_text(text)
    data = Preparation(tmp_path, tmp_path / "data").run()

    assert [len(data[n].spoken) for n in range(len(data.index))] == [12] * 3
    for utterance in map(data.__getitem__, range(3)):
        starts = np.cumsum(utterance.lengths[:-2]) / data.shape.frame_rate
        errors = starts[list(map(str.isalpha, utterance.spoken))] - [w.start for w in speech.words]
        assert np.abs(errors - np.median(errors)).mean() < 0.04
    report = (tmp_path / "data" / "left-out.csv").read_text()
    assert report.count("does not match the audio near") == 2
    assert "the window" in report  # which is in neither transcript


@given(st.lists(st.integers(1, 3), min_size=1, max_size=5), st.integers(0, 99))
def test_the_forced_path_is_the_likeliest(labels, seed):
    scores = np.random.default_rng(seed).standard_normal((11, 4), np.float32)
    states = forced_path(scores, np.array(labels))
    emitted = np.where(states % 2, np.array(labels)[(states - 1) // 2], 0)
    # So sharpened, CTC's sum over all paths is its best one.
    sharp = 1e4 * torch.tensor(scores)[:, None].double()
    loss = ctc_loss(sharp, torch.tensor([labels]), [11], [len(labels)], reduction="sum").item()
    assert scores[range(11), emitted].sum() == pytest.approx(-loss / 1e4, abs=1e-3)


@given(
    st.lists(
        st.tuples(st.floats(0.05, 1), st.floats(0, 2), st.sampled_from(["", ",", "."])),
        min_size=1,
        max_size=80,
    )
)
def test_pieces_keep_every_word_in_order_and_short(words):
    ends = np.cumsum([(gap, length) for length, gap, _ in words]).reshape(-1, 2)
    spoken = [item for n, (*_, mark) in enumerate(words) for item in (f"w{n}", mark) if item]
    cut = list(pieces.cut(spoken, ends.tolist(), ends[-1, -1] + 1))
    assert [w for piece in cut for w in piece.spoken if w[0] == "w"] == [
        f"w{n}" for n in range(len(words))
    ]
    assert (np.diff([time for p in cut for time in (p.start, *p.times, p.end)]) >= -1e-9).all()
    assert max(piece.end - piece.start for piece in cut) <= pieces.LONGEST_PIECE + 0.25


def test_every_clip_left_out_is_reported(corpus, tmp_path, caplog):
    for name, samples, text in [
        ("silent", np.zeros(8000), "red"),
        ("long", np.tile(tones.sound(["red"]), 70), "red"),
        ("hurried", tones.sound(["red"]), "green " * 30),
        ("mute", tones.sound(["red"]), "..."),
    ]:
        soundfile.write(corpus / f"{name}.wav", samples, tones.RATE)
        (corpus / f"{name}.txt").write_text(text)
    (corpus / "broken.mp3").write_text("no audio")
    (corpus / "broken.txt").write_text("red")
    assert len(Preparation(corpus, tmp_path / "data", align=False).run().index) == 3
    with (tmp_path / "data" / "left-out.csv").open() as report:
        reasons = [row["reason"] for row in csv.DictReader(report)]
    causes = ["as audio", "does not fit", "longer than 30", "nothing to speak", "silent"]
    assert all(
        cause in reason and reason in caplog.text
        for cause, reason in zip(causes, reasons, strict=True)
    )


@pytest.mark.parametrize("torn", ["clips.jsonl", "codes.bin", "audio.bin"])
def test_it_redoes_only_what_was_lost_or_has_changed(corpus, tmp_path, monkeypatch, torn):
    prepare = Preparation(corpus, tmp_path / "data", align=False)
    wanted, read, levelled = contents(prepare.run()), [], reading.levelled
    monkeypatch.setattr(
        reading,
        "levelled",
        lambda path, *rest: read.append(path.name) or levelled(path, *rest),
    )
    os.truncate(tmp_path / "data" / torn, (tmp_path / "data" / torn).stat().st_size - 3)
    assert (contents(prepare.run()), read) == (wanted, ["2.wav"])

    (corpus / "0.wav").unlink()
    (corpus / "1.txt").write_text("green blue")
    assert [spoken for spoken, *_ in contents(prepare.run())] == [["green", "blue"], ["blue"] * 3]
    assert read == ["2.wav", "1.wav"]


def test_folders_that_it_must_not_write_to(corpus, tmp_path):
    (corpus / "dataset.json").write_text('{"mine": true}')
    with pytest.raises(VocantError, match="holds other files"):
        Preparation(corpus, corpus, align=False).run()
    Preparation(corpus, tmp_path / "data", align=False).run()
    with pytest.raises(VocantError, match="prepared with another codec"):
        Preparation(corpus, tmp_path / "data", levels=2, align=False).run()
    (other := tmp_path / "other").mkdir()
    for name in ("0.wav", "0.txt"):
        shutil.copy(corpus / name, other)
    with pytest.raises(VocantError, match="made of other recordings"):
        Preparation(other, tmp_path / "data", align=False).run()
    data = Dataset(tmp_path / "data")
    assert (data.shape.levels, len(data.index)) == (16, 3)

    (tmp_path / "moved").mkdir()
    moved = corpus.rename(tmp_path / "moved" / corpus.name)
    assert Preparation(moved, data.folder, align=False).run().fingerprint == data.fingerprint


def test_no_sentence_is_both_trained_on_and_held_out(tone_data):
    data = Dataset(tone_data)
    training, held_out = (
        {(*data[n].spoken,) for n in items} for items in (data.training, data.held_out)
    )
    assert held_out
    assert not training & held_out
