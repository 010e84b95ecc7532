import pytest
from hypothesis import given
from hypothesis import strategies as st

from vocant.text.phonemes import phonemize


@pytest.mark.parametrize(
    ("spoken", "wanted"),
    [
        ("A cat in the hat ,", "ɐ kˈæt ɪn ðə hˈæt ,"),  # eSpeak NG itself joins "in the"
        ("the apple", "ðɪ ˈæpəl"),
        ("plan A is", "plˈæn ˈeɪ ɪz"),
        ("U S A is", "jˈuː ˈɛs ˈeɪ ɪz"),
    ],
)
def test_words_are_read_in_their_phrase(spoken, wanted):
    assert " ".join(map("".join, phonemize(spoken.split(), "en-us"))) == wanted


@given(st.lists(st.from_regex(r"[A-Za-z]{1,9}('[a-z])?|[,.]", fullmatch=True), max_size=12))
def test_every_word_has_phonemes(spoken):
    result = phonemize(spoken, "en-us")
    assert len(result) == len(spoken)
    assert all(result)
