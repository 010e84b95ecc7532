"""Corpora as people really lay them out."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vocant import VocantError
from vocant.training.data.corpus import Clip, LeftOut, find_clips

WANTED = [("a.wav", "Café, please."), ("B.FLAC", "Two more")]
TABLES = {
    "ljspeech.csv": 'a|"Cafe, pls.|Café, please.\nB|Two more|\n',
    "two-columns.csv": "a.wav|Café, please.\nwavs/B.FLAC|Two more",
    "commas.csv": 'audio,text\nwavs/a.wav,"Café, please."\nwavs\\b.flac,Two more\n',
    "unquoted.csv": "file_name,transcription\na.wav,Café, please.\nB.FLAC,Two more\n",
    "no-header.csv": "a.wav,Café, please.\nB.FLAC,Two more\n",
    "excel.csv": "My clips;;\n\n Text ;Length;Audio File\nCafé, please.;1,5;a\n;;\nTwo more;2;B\n",
    "common-voice.tsv": "path\tsentence\tage\na.wav\tCafé, please.\t\nB.FLAC\tTwo more\t\n",
    "nemo.JSONL": '{"audio_filepath": "/moved/wavs/a.wav", "text": "Café, please.", "offset": 0.0}'
    '\n\n{"Audio": "B.FLAC", "Text": "Two more"}\n',
}


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "Me" / "wavs").mkdir(parents=True)
    for name in ("a.wav", "B.FLAC", "._a.wav"):
        (tmp_path / "Me" / "wavs" / name).touch()
    return tmp_path / "Me"


def found(source):
    return sorted(
        (
            (each.path.name, each.text.strip()) if isinstance(each, Clip) else each
            for each in find_clips(source)
        ),
        key=lambda each: str(each).lower(),
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("name", TABLES)
def test_tables(corpus, name, newline, encoding):
    (corpus / name).write_text(TABLES[name], encoding, newline=newline)
    assert found(corpus) == found(corpus / name) == WANTED
    assert {clip.speaker for clip in find_clips(corpus)} == {"me"}


def test_transcripts_beside_recordings_and_speakers_by_folder(corpus):
    (corpus / "wavs" / "a.txt").write_text("Café, please.\r\n", "utf-8-sig")
    (corpus / "wavs" / "b.TXT").write_text("Two more")
    assert found(corpus) == WANTED
    assert {clip.speaker for clip in find_clips(corpus.parent)} == {"me"}


@pytest.mark.parametrize(
    "table", ["a|Ann|Hello there\nB|7|Good day", "id,text,Speaker\na,Hi,Ann\nB,Ho,7"]
)
def test_speakers_in_a_column(corpus, table):
    (corpus / "metadata.csv").write_text(table)
    assert [clip.speaker for clip in find_clips(corpus)] == ["ann", "7"]


@pytest.mark.parametrize("name", ["clip_durations.tsv", "metadata.csv", "invalidated.tsv"])
def test_other_tables_are_not_taken_for_transcripts(corpus, name):
    others = {
        "clip_durations.tsv": "a.wav\t1347\nB.FLAC\t900",
        "metadata.csv": "file_name,speaker\na.wav,Ann\nB.FLAC,Bob",
        "invalidated.tsv": "path\tsentence\na.wav\tWrong",
    }
    (corpus / name).write_text(others[name])
    real = "validated.tsv" if name == "invalidated.tsv" else "train.tsv"
    (corpus / real).write_text(TABLES["common-voice.tsv"], "utf-8")
    assert [each for each in found(corpus) if not isinstance(each, LeftOut)] == WANTED


def test_speakers_lie_below_splits_and_shared_folders(tmp_path):
    for folder in ("train-clean-100/19/198", "train-clean-100/19/227", "dev-clean/26/495"):
        (folder := tmp_path / "LibriTTS" / folder).mkdir(parents=True)
        (folder / "a.wav").touch()
        (folder / "a.normalized.txt").write_text("Hello")
    assert [clip.speaker for clip in find_clips(tmp_path)] == ["26", "19", "19"]


def test_everything_that_makes_no_clip_is_accounted_for(corpus):
    rows = [
        '{"audio": "a", "text": "One"}',
        '{"audio": "a.wav"}',
        '{"audio": "c"}',
        "{",
        "[]",
        "{}",
    ]
    (corpus / "clips.jsonl").write_text("\n".join(rows))
    for name in ("z.sph", "z.txt"):
        (corpus / name).touch()
    (corpus / "budget.csv").write_text("rent,100")
    reasons = {
        each.what.removeprefix(f"{corpus}/"): each.reason
        for each in find_clips(corpus)
        if isinstance(each, LeftOut)
    }
    assert "its format" in reasons.pop("z.sph")
    assert "no header" in reasons.pop("budget.csv")
    assert reasons == {
        "clips.jsonl, line 2": "a.wav is listed more than once",
        "clips.jsonl, line 3": "no recordings are called c",
        "clips.jsonl, line 4": "the line is not valid JSON",
        "clips.jsonl, line 5": "the line is not a JSON object",
        "clips.jsonl, line 6": "the row names no recording",
        "wavs/B.FLAC": "it has no transcript",
    }


@given(
    st.lists(st.sampled_from([*'|,;\t"\n {}:/\\.é', "a", "audio", "text", '"audio":', "1"])),
    st.sampled_from(["t.csv", "t.jsonl"]),
)
def test_any_table_accounts_for_its_recording(tmp_path_factory, parts, name):
    (folder := tmp_path_factory.getbasetemp() / name).mkdir(exist_ok=True)
    (folder / "a.wav").touch()
    (folder / name).write_text("".join(parts), "utf-8")
    assert any("a.wav" in repr(each) for each in find_clips(folder))


def test_a_source_that_is_not_there(tmp_path):
    with pytest.raises(VocantError, match="no folder or file"):
        list(find_clips(tmp_path / "nowhere"))
