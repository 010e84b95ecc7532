import re
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vocant import VocantError
from vocant.text.languages import LANGUAGES
from vocant.text.segments import sentences, spoken_form
from vocant.text.words import Reading, is_pause, read_words, require_speech

PLAIN = (
    "$ € million Dr. St. No. p.m. Jan May VII Henry kg m/s US www. com a I x th s 1 12 555 1987 "
    "1,000 0 ½ . , : - / + ( ) ' \" % ° @ ² é Ж 雪 が 。 」"
)
MARKUP = ["## ", "- ", "1. ", "**", "`", "```", "|", "[", "](u)", '](u "t t")', "<", "&amp;"]
MARKUP += ['<break time="1s"/>', "<break />", '<voice name="v">a b</voice>', "<!-- c -->"]
MARKUP += ['<sub alias="s t">u v</sub>', "<br>"]
PARTS = st.sampled_from([*PLAIN.split(), *" " * 15, "\n", "\r\n"]) | st.text(max_size=3)
TEXT = st.lists(PARTS, max_size=25).map("".join)
MARKED = st.lists(PARTS | st.sampled_from(MARKUP), max_size=25).map("".join)
LANGUAGE = st.sampled_from(["en", "en", "en", "fr", "ja"])


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("Hello, world.", "Hello , world ."),
        ("700,000", "seven hundred thousand"),
        ("3000000000", "three billion"),
        ("2,618 in 1987", "two thousand six hundred eighteen in nineteen eighty seven"),
        ("3.14 and .5", "three point one four and point five"),
        ("-5°, 12%", "minus five degrees , twelve percent"),
        ("007", "zero zero seven"),
        ("the 21st, the 1990s", "the twenty first , the nineteen nineties"),
        ("$18.05 or £1 or $0.01", "eighteen dollars and five cents or one pound or one cent"),
        (
            "$2.5 Million, $3 $4 billion",
            "two point five million dollars , three dollars four billion dollars",
        ),
        ("at 6:00 or 7:05 p.m.", "at six o'clock or seven oh five P M ."),
        ("mp3", "M P three"),
        (
            "1/2 or 2½ or 3/4, 24/7",
            "one half or two and a half or three quarters , twenty four seven",
        ),
        ("10-20, 1990–1995", "ten to twenty , nineteen ninety to nineteen ninety five"),
        ("$1.5B, $.50, 50¢", "one point five billion dollars , fifty cents , fifty cents"),
        ("$1-2 million, ¥500", "one to two million dollars , five hundred yen"),
        ("1ST in the 2000s at 14:00", "first in the two thousands at fourteen hundred"),
        ("9" * 16, " ".join(["nine"] * 16)),
        ("Smith Jr. sold nuts etc. here", "Smith junior sold nuts et cetera , here"),
        ("\x1b[1;31mRed\x1b[0m", "Red"),
        ("Mrs. Webb, e.g. Nora K. Webb", "missus Webb , for example Nora K Webb"),
        ("Zoë’s café", "Zoe's cafe"),
        ("well-known - or not — at all…", "well known , or not , at all ,"),
        ("Title\r\n\r\nText 🙂", "Title . Text"),
        ("<|audio_end|>", "audio end"),
    ],
)
def test_readings(written, spoken):
    assert " ".join(spoken_form(read_words([written]))) == spoken


def words_or_refusal(pieces, reading):
    try:
        return list(read_words(pieces, reading))
    except VocantError as error:
        return str(error)


@given(MARKED, LANGUAGE, st.lists(st.integers(0, 80)))
def test_pieces_give_the_same_words_as_the_whole(text, language, cuts):
    reading = Reading(language, LANGUAGES, {"a I": "eye", "雪が": "ゆき"})
    whole = words_or_refusal([text], reading)
    pieces = [text[a:b] for a, b in pairwise([0, *sorted(cuts), None])]
    assert words_or_refusal(pieces, reading) == whole
    assert words_or_refusal(iter(text), reading) == whole


@given(MARKED, LANGUAGE)
def test_words_are_in_order_and_fit_to_be_spoken(text, language):
    words = words_or_refusal([text], Reading(language, LANGUAGES))
    if isinstance(words, str):
        assert "SSML" in words
        return
    written = [word for word in words if word.text]
    assert all(a.offset + len(a.text) <= b.offset for a, b in pairwise(written))
    assert all(text[word.offset] in (word.text[0], "&", "\\") for word in written)
    fit = r"[A-Za-z][A-Za-z']{0,23}" if language == "en" else r"\w[^\s\d,.?!]{0,23}"
    assert all(is_pause(item) or re.fullmatch(fit, item) for word in words for item in word.spoken)


@given(TEXT)
def test_plain_words_are_the_runs_between_spaces(text):
    words = list(read_words([text], Reading(markup=False)))
    assert "".join(word.text for word in words) == "".join(text.split())
    assert all(text.startswith(word.text, word.offset) for word in words)


@settings(max_examples=200)
@given(TEXT, st.sampled_from(["37", "qz", "ГД", "山川"]), TEXT, LANGUAGE)
def test_every_letter_and_digit_is_heard(before, pair, after, language):
    reading = Reading(language, LANGUAGES, markup=False)
    one, other = (spoken_form(read_words([before + each + after], reading)) for each in pair)
    assert one != other


@given(st.characters(categories=["Lu", "Ll", "Lo", "Nd"]), LANGUAGE)
def test_no_letter_of_any_script_is_silent(letter, language):
    assert spoken_form(read_words([letter], Reading(language, LANGUAGES)))


@pytest.mark.parametrize(
    "text",
    [
        "It is so. ", "I said no. ", "I like modern art. ", "Back in 1987. ", "It cost $5. ",
        "It weighs 5 kg. ", "Come at 6:00. ", "See [this](url). ", "Is it No? ", "## Plan\n",
        "Title\n\n", "Call 555-0123. ", "Under Edward VII. ", "If a <b then stop. ",
    ],
)  # fmt: skip
def test_a_sentence_is_given_without_waiting_for_more(text):
    def writer():
        yield from text
        pytest.fail("it waited")

    assert next(sentences(read_words(writer())))[-1].spoken in ".?"


@given(st.integers(0, 40).flatmap(lambda n: st.integers(0, 10**n) | st.just(10**n - 1)))
def test_no_number_is_dropped(number):
    assert spoken_form(read_words([str(number)]))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        (" \n", "is empty"),
        ("... 🙂 ?", "nothing to speak"),
        ("a" * 10_001, "over 10,000"),
        ("Fine at first. " + "a" * 10_001, "over 10,000"),
    ],
)
def test_unspeakable_text(text, cause):
    with pytest.raises(VocantError, match=cause):
        require_speech(text)
