"""Books and tables are spoken, stored, and taken up again."""

import json
from functools import partial

import mutagen
import numpy as np
import pysubs2
import pytest
import soundfile
from PIL import Image

import vocant
from support import outetts
from vocant import VocantError
from vocant.narration.audiobook import _passages
from vocant.narration.studio import Narrator

BOOK = "# Tea\n\nIt was hot.\n\n* * *\n\nZoë paid $5.\n\n# Milk\n\nIt was hot.\n"


@pytest.fixture(autouse=True)
def book(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "book.md").write_text(BOOK, "utf-8")
    return path


def test_a_book_has_chapters_where_their_headings_are_spoken(builtin):
    Image.new("RGB", (8, 8)).save("cover.jpg")
    done = builtin.narrate("book.md", author="Me", cover="cover.jpg", subtitles="a.srt", speed=1.5)
    file, cues = mutagen.File("book.m4b"), pysubs2.load("a.srt")
    assert (file["©nam"], file["©ART"], len(file["covr"])) == (["book"], ["Me"], 1)
    assert [cue.text for cue in cues] == [
        "Tea",
        "It was hot.",
        "Zoë paid $5.",
        "Milk",
        "It was hot.",
    ]
    assert [chapter.title for chapter in file.chapters] == ["Tea", "Milk"]
    assert 0 < cues[3].start / 1000 - file.chapters[1].start < 0.15
    assert file.info.length == pytest.approx(done.duration, abs=0.1)
    assert (done.made, done.reused, done.silent) == (4, 0, [])


def test_only_what_changed_is_made_again(builtin, book, tmp_path):
    narrate = partial(builtin.narrate, book)
    narrate("a.wav")
    assert narrate("a.wav").made == 0
    book.write_text("# New\n\n" + BOOK.replace("$5", "$6"), "utf-8")
    assert narrate("a.wav").made == 2
    assert narrate("fresh.wav").made == 5
    assert (tmp_path / "a.wav").read_bytes() == (tmp_path / "fresh.wav").read_bytes()
    assert len(list(tmp_path.glob("a.wav.work/*.flac"))) == 5

    min(tmp_path.glob("a.wav.work/*.flac")).write_bytes(b"")  # as a power cut may leave it
    assert narrate("a.wav").made == 1
    assert narrate("a.wav", lexicon={"Milk": "cream"}).made == 1
    assert narrate("a.wav", lexicon={"Milk": "cream"}, speed=2).made == 5


def test_another_voice_or_model_makes_all_again(oute, book, tmp_path):
    book.write_text("Hi.")
    (model := tmp_path / "llm.gguf").write_bytes((oute / "llm.gguf").read_bytes())
    (voice := tmp_path / "voice.json").write_text(json.dumps(outetts.SPEAKER))

    def made():
        return vocant.load(model, oute / "vocoder.gguf").narrate(book, "a.wav", voice=voice).made

    assert [made(), made()] == [1, 0]
    voice.write_text(json.dumps(outetts.SPEAKER | {"words": outetts.SPEAKER["words"][1:]}))
    assert made() == 1
    (draft := tmp_path / "draft").write_bytes(model.read_bytes() + bytes(32))
    draft.replace(model)
    assert made() == 1


def test_an_edit_to_a_long_paragraph_changes_little_of_it(builtin):
    narrator, text = Narrator(builtin, "", {}), " ".join(f"He saw {n} cats." for n in range(300))
    before, after = (list(_passages(t, narrator)) for t in (text, f"An opening. {text}"))
    assert "".join(passage.text for passage in before) == text
    assert len(before) > 20
    assert len({passage.key for passage in after} - {passage.key for passage in before}) == 1


@pytest.mark.parametrize(("failures", "reported"), [(2, False), (3, True)])
def test_a_silent_segment_is_made_again(builtin, book, monkeypatch, caplog, failures, reported):
    book.write_text("Hello there.")
    sound, gains = builtin.family.codec.sound, iter([1e-3] * failures)
    monkeypatch.setattr(builtin.family.codec, "sound", lambda rows: sound(rows) * next(gains, 1))
    for _ in range(2):  # a later run still tells of it
        caplog.clear()
        done = builtin.narrate(book, "a.wav", temperature=0)
        assert done.silent == ["'Hello there.', in the passage at 0:00:00"] * reported
        assert ("stays silent" in caplog.text) == reported
    assert (np.abs(soundfile.read("a.wav")[0]).max() < 0.01) == reported


def test_work_that_is_not_ours_is_left_alone(builtin, tmp_path):
    with pytest.raises(VocantError, match="holds other files"):
        builtin.narrate("book.md", "a.wav", work=".")
    (tmp_path / "later").mkdir()
    (tmp_path / "later/narration.json").write_text('{\n "maker": "Vocant", "format": 2}')
    with pytest.raises(VocantError, match="in format 2"):
        builtin.narrate("book.md", "a.wav", work="later")


TABLES = {
    "a.csv": 'Lines\n\nFile name;Text;Voice\nintro.v2;"Hi; ""Zoë"".";FEMALE\nsub\\b.flac;7;\n;;\n',
    "a.jsonl": '{"text": "Hi; \\"Zoë\\".", "file": "intro.v2"}\n{"file": "sub/b.flac", "text": 7}',
    "a.tsv": 'file\ttext\nintro.v2\t"Hi; ""Zoë""."\nsub/b.flac\t7',
}


def test_a_table_s_lines_share_a_batch(builtin, tmp_path, monkeypatch):
    scheduler, widths = builtin.family.scheduler, []
    advance = scheduler._advance
    monkeypatch.setattr(
        scheduler, "_advance", lambda rows: widths.append(len(rows)) or advance(rows)
    )
    for (name, text), made in zip(TABLES.items(), [2, 0, 0], strict=True):
        (tmp_path / name).write_text(text, "utf-8")
        done = builtin.narrate(name, sample_rate=8000)
        assert [path.as_posix() for path in done.files] == ["a/intro.v2.wav", "a/sub/b.flac"]
        assert done.made == made
    infos = list(map(soundfile.info, done.files))
    assert [(info.format, info.samplerate) for info in infos] == [("WAV", 8000), ("FLAC", 8000)]
    assert infos[0].duration > infos[1].duration > 0.3
    assert max(widths) == 2


def test_each_line_has_its_voice_as_seen_from_the_table(oute_tts, oute, tmp_path):
    (tmp_path / "cast").mkdir()
    other = outetts.SPEAKER | {"words": outetts.SPEAKER["words"][1:]}
    (tmp_path / "cast/other.json").write_text(json.dumps(other))
    (tmp_path / "cast/a.csv").write_text("text,voice\nHi,\nHi,other.json\nHi,\n")
    done = oute_tts.narrate("cast/a.csv", "out", voice=oute / "speaker.json")
    assert [path.name for path in done.files] == ["0001.wav", "0002.wav", "0003.wav"]
    first, second, third = (path.read_bytes() for path in done.files)
    assert first == third != second


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Hi,,../b", "outside the folder"),
        ("Hi,,..\\b", "outside the folder"),
        ("Hi,,{folder}/b", "outside the folder|cannot be the name"),
        ("Hi,,link/b", "outside the folder"),
        ("Hi,,C:b", "cannot be the name of a file"),
        ("Hi,,A.WAV", "line 2 is also written"),
        ("Hi,,b.ogg", "must end in one of"),
        ("Hi,,", "no file name"),
        ("Hi, you,,b", "more cells than the header"),
        (",,b", "the text is empty"),
        ("Hi,nobody,b", "no voice 'nobody'"),
    ],
)
def test_a_bad_line_is_refused_before_any_is_spoken(builtin, tmp_path, row, cause):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/link").symlink_to(tmp_path)
    (tmp_path / "a.csv").write_text(f"text,voice,file\nHi,,a\n{row.format(folder=tmp_path)}")
    with pytest.raises(VocantError, match=f"a.csv, line 3: .*({cause})"):
        builtin.narrate("a.csv", "out")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["link"]
