"""How each release was given words in training.

A spelling is a list of words for each spoken item. It is empty for a pause mark, which goes on the
word before it if the release knows punctuation, and for the rest of a word that is written whole.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache
from importlib.util import find_spec
from itertools import accumulate, groupby, zip_longest
from typing import Any

from anyascii import anyascii

from vocant.errors import VocantError
from vocant.text.notices import log
from vocant.text.segments import spoken_form
from vocant.text.words import PAUSES, Word, is_pause, read_words
from vocant.voices.speakers import letters_of

type Spelling = list[list[str]]

QUOTE = '"'
UNSPACED = ("ja", "zh")
PLAIN_MARKS = str.maketrans(
    dict.fromkeys("‘’‛‹›`´", "'") | dict.fromkeys("–—―−‐", "-") | dict.fromkeys('"“”„‟«»', "")
)


def romanised(spoken: Sequence[str]) -> Spelling:
    """0.1's and 0.2's: a to z, by uroman, whose digits for Chinese numerals became English."""
    return [_in_letters(item, _by_uroman) for item in spoken]


def punctuated(spoken: Sequence[str], written: Sequence[Word]) -> Spelling:
    """0.3's: a to z, by anyascii, and after each word its marks. A quote never opens a word."""
    spelling: Spelling = []
    for text, items in _by_written_word(spoken, written):
        plain = anyascii(text)
        opening, closing = re.findall(r"(?s)^(\W*).*?(\W*)$", plain)[0]
        _append(spelling, QUOTE * opening.count(QUOTE))
        last = max((at for at, item in enumerate(items, 1) if not is_pause(item)), default=0)
        for item in items[:last]:
            _append(spelling, item * is_pause(item))
            spelling.append(_in_letters(item, anyascii))
        # What is written tells an ellipsis from a comma, and what is spoken an initial from an end.
        marks = [mark for mark in closing if mark == QUOTE or (items[last:] and is_pause(mark))]
        _append(spelling, "".join(marks if set(marks) - {QUOTE} else items[last:] + marks))
        spelling += [[] for _ in items[last:]]
    return spelling


def as_written(spoken: Sequence[str], written: Sequence[Word]) -> Spelling:
    """1.0's: ordinary text. A word that is not read as it is written comes as it is read."""
    spelling: Spelling = []
    for text, items in _by_written_word(spoken, written):
        said = sum(not is_pause(item) for item in items)  # more than is written, if it is spelled
        if 0 < said <= len(re.findall(r"\w+", text)) and _bare(text) == _bare("".join(items)):
            spelling += [[_tidied(text)], *([] for _ in items[1:])]
            if is_pause(items[-1]) and spelling[-len(items)][0][-1].isalnum():  # as after a heading
                _append(spelling, items[-1])
            continue
        for item in items:
            _append(spelling, item * is_pause(item))
            spelling.append([] if is_pause(item) else [item])
    return spelling


def joined(words: Sequence[str], language: str) -> str:
    """Chinese and Japanese have spaces only after Western marks, and between Western words."""
    text = " ".join(words)
    if language in UNSPACED:
        return re.sub(r"(?<![!-~]) |(?<![,.?!:;]) (?![!-~])", "", text)
    return text


def with_marks(words: Sequence[str], text: str) -> list[str]:
    """A speaker's words, each with the marks that follow it in the text that they spell."""
    text = anyascii(text).lower()
    letters, ends = letters_of(text), list(accumulate(map(len, words)))
    places: dict[int, int] = {}  # so many letters of the text, in letters of the words
    for _, first, last, start, stop in SequenceMatcher(
        None, letters, "".join(words), autojunk=False
    ).get_opcodes():
        places |= {at: min(stop, start + at - first) for at in range(first, last)} | {last: stop}
    marks, seen = dict.fromkeys(ends, ""), 0
    for character in text:
        seen += "a" <= character <= "z"
        if character in (*PAUSES, QUOTE) and places.get(seen) in marks:
            marks[places[seen]] += character
    return [word + marks[end] for word, end in zip(words, ends, strict=True)]


def _by_written_word(
    spoken: Sequence[str], written: Sequence[Word]
) -> Iterator[tuple[str, list[str]]]:
    for word, run in groupby(zip_longest(spoken, written), lambda pair: pair[1]):
        yield word.text if word else "", [item for item, _ in run]


def _append(spelling: Spelling, marks: str) -> None:
    if marks and (words := next(filter(None, reversed(spelling)), None)):
        words[-1] += marks


def _in_letters(item: str, romanise: Callable[[str], str]) -> list[str]:
    """Digits become English with no space put around them, as upstream: 一直 is "onezhi"."""
    text = item if item.isascii() else romanise(item)
    text = re.sub(r"\d+", lambda digits: " ".join(spoken_form(read_words([digits[0]]))), text)
    words = [letters for part in re.split(r"[\s,./\\_-]", text) if (letters := letters_of(part))]
    if not words and not is_pause(item):
        log.warning("this model has no spelling for %r, which is left out", item)
    return words


def _by_uroman(text: str) -> str:
    """It fails on 分之 ("parts in") with no number after it, and leaves lone jamo as they are."""
    parts = re.split("(?<=分)(?=之)", text)
    return anyascii(" ".join(map(_uroman().romanize_string, parts)))


def _bare(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


def _tidied(text: str) -> str:
    text = unicodedata.normalize("NFKC", text.translate(PLAIN_MARKS))
    text = "".join(c for c in text if unicodedata.category(c)[0] in "LMNP")
    text = re.sub(r"([?!-])\1+", r"\1", re.sub(r"\.{2,}", "...", text))
    return re.sub(r"([,.?!:;])(?=\w)", r"\1 ", text)


@cache
def _uroman() -> Any:
    if not find_spec("uroman"):
        raise VocantError("this language needs uroman: install Vocant with its [languages] extra")
    from uroman import Uroman

    return Uroman()
