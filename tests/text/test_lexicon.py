import pytest

from vocant import VocantError
from vocant.text.words import Reading, read_lexicon, require_speech

LEXICON = {"SQL": "sequel", "nguyen": "win", "New York": "the Big Apple", "New": "noo"}
LEXICON |= {"C#": "see sharp", "Sec.": "secretary", "R2": "artoo 2", "東京都": "とうきょうと"}


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("SQL, sql", "sequel, S Q L"),
        ("NGUYEN and Nguyen’s (SQL-based) C#.", "win and win's sequel based see sharp."),
        ("New York, New Jersey, New. York", "the Big Apple, noo Jersey, noo. York"),
        ("Sec. Lee has **R2**", "secretary Lee has artoo two"),
        ('<sub alias="SQL">New</sub> New', "S Q L noo"),
    ],
)
def test_entries_are_read_in_the_place_of_their_words(say, written, spoken):
    assert say(written, lexicon=LEXICON) == spoken


def test_an_entry_may_span_words_that_have_no_spaces(say):
    assert say("東京都に行く。", "ja", lexicon=LEXICON) == "とうきょうと に 行く."


def test_a_foreign_word_with_an_entry_is_no_longer_foreign(say, caplog):
    require_speech("Москва", Reading(lexicon={"москва": "Moscow"}))
    assert say("Москва", lexicon={"москва": "Moscow"}) == "Moscow"
    assert not caplog.messages


@pytest.mark.parametrize(
    "saved",
    [
        b"# mine\nSQL = sequel\n\nZo\xc3\xab=zo, ee\n",
        b'\xef\xbb\xbfword,pronunciation\r\nSQL,sequel\r\nZo\xc3\xab,"zo, ee"\r\n',
        b"sep=;\nMy words;;\n;;\nSpoken;Written;\nsequel;SQL;\nzo, ee;Zo\xeb;\n",
        b"id|term|alias|note\n1|SQL|sequel|\n2|Zo\xeb|zo, ee|a name",
        "SQL\tsequel\nZoë\tzo, ee".encode("utf-16"),
    ],
)
def test_files_as_people_save_them(tmp_path, saved):
    (path := tmp_path / "words.txt").write_bytes(saved)
    assert read_lexicon(path) == {"SQL": "sequel", "Zoë": "zo, ee"}


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("a = b\nc\n", "line 2 of .* written = spoken"),
        ("a = b\n\na = c", "line 3 .* second"),
    ],
)
def test_a_bad_line_is_named(tmp_path, saved, cause):
    (path := tmp_path / "words.txt").write_text(saved)
    with pytest.raises(VocantError, match=cause):
        read_lexicon(path)


@pytest.mark.parametrize("entries", [{"a": ""}, {"a": 1}, {"a": "b" * 201}])
def test_a_bad_mapping_is_refused(entries):
    with pytest.raises(VocantError, match="lexicon"):
        require_speech("Hi", Reading(lexicon=entries))
