"""Split text into written words, and say how each is spoken."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from textwrap import wrap
from typing import Literal

from anyascii import anyascii

from vocant.errors import VocantError
from vocant.text.languages import language_code as language_code
from vocant.text.languages import language_name
from vocant.text.lexicon import read_lexicon as read_lexicon
from vocant.text.numbers import CURRENCIES, SCALES, spell_numbers

SENTENCE_ENDS = (".", "?", "!")
PAUSES = (",", *SENTENCE_ENDS)
LONGEST_WRITTEN = 10_000  # characters without a space
LONGEST_SPOKEN = 24  # letters; a longer run is voiced in parts, as a word's length is bounded

SYMBOLS = {"%": "percent", "&": "and", "+": "plus", "=": "equals", "@": "at", "°": "degrees"}
SYMBOLS |= {"×": "times", "÷": "divided by", "¢": "cents"}
SYMBOLS |= {s: names[1] for s, names in CURRENCIES.items()}
ABBREVIATIONS = {
    "mr": "mister",
    "mrs": "missus",
    "ms": "miz",
    "dr": "doctor",
    "prof": "professor",
    "vs": "versus",
    "e.g": "for example",
    "i.e": "that is",
    "etc": "et cetera,",
    "jr": "junior",
    "sr": "senior",
    "inc": "incorporated",
    "ltd": "limited",
    "approx": "approximately",
}
ABBREVIATION = re.compile(rf"(?i)(?<![\w.])({'|'.join(map(re.escape, ABBREVIATIONS))})\.(?!\w)")
INITIALS = re.compile(r"(?<![\w.'])(?:(?:[A-Za-z]\.){2,}|(?:[A-HJ-Z]|St)\.)(?!\w)")
AMOUNT = re.compile(rf"\W*[{''.join(CURRENCIES)}][\d,.-]*\d")
TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")
SCALE = re.compile(rf"(?i)({SCALES})\b")
SPOKEN = re.compile(r"[A-Za-z]+(?:'[A-Za-z]+)*|\.{2,}|--|^-$|[.?!,;:](?![A-Za-z])|[,;?!]")


@dataclass(frozen=True, slots=True)
class Word:
    """A run of written characters between spaces."""

    text: str
    offset: int  # characters into the whole text
    spoken: tuple[str, ...]  # ASCII words and pause marks; empty if there is nothing to say
    voice: str | None = None
    pause_before: float | None = None  # seconds
    follows: Literal["paragraph", "heading"] | None = None


@dataclass(frozen=True)
class Reading:
    """How a text is to be read."""

    language: str = "en"
    known: Collection[str] = ("en",)  # the model's languages
    lexicon: Mapping[str, str] = field(default_factory=dict)
    markup: bool = True  # whether Markdown and SSML are obeyed


ENGLISH = Reading()


def is_pause(spoken: str) -> bool:
    return spoken in PAUSES


def read_words(pieces: Iterable[str], reading: Reading = ENGLISH) -> Iterator[Word]:
    """Yield each word as soon as it is complete, however the text is cut into pieces.

    A blank line comes as a word without text that is spoken as a full stop.
    """
    words = _split(pieces)
    for word in words:
        while AMOUNT.fullmatch(word.text) and (following := next(words, None)):
            if SCALE.match(following.text):  # in "$5 million", the unit is spoken last
                both = speak(f"{word.text} {following.text.lower()}")
                cut = len(both) - len(following.spoken) - 1
                word = replace(word, spoken=both[:cut])
                following = replace(following, spoken=both[cut:])
            yield word
            word = following
        yield word


def _split(pieces: Iterable[str]) -> Iterator[Word]:
    unfinished, offset, line_breaks = "", 0, 0
    follows: Literal["paragraph"] | None = None
    for piece in pieces:
        for run in re.finditer(r"\S+|\s", piece):
            if not run[0].isspace():
                unfinished, line_breaks = unfinished + run[0], 0
                if len(unfinished) > LONGEST_WRITTEN:
                    raise VocantError(f"the text has a word of over {LONGEST_WRITTEN:,} characters")
                continue
            if unfinished:
                yield Word(unfinished, offset, speak(unfinished), follows=follows)
                follows = None
            unfinished, offset = "", offset + len(unfinished) + 1
            if run[0] == "\n" and (line_breaks := line_breaks + 1) == 2:
                yield Word("", offset, (".",))
                follows = "paragraph"
    if unfinished:
        yield Word(unfinished, offset, speak(unfinished), follows=follows)


def require_speech(text: str, reading: Reading = ENGLISH) -> None:
    if reading.language not in reading.known:
        raise VocantError(f"this model does not speak {language_name(reading.language)}")
    if all(is_pause(spoken) for word in read_words([text]) for spoken in word.spoken):
        raise VocantError("the text has nothing to speak" if text.strip() else "the text is empty")


def speak(written: str) -> tuple[str, ...]:
    """Return the spoken words and pause marks for one written word."""
    text = "".join(map(_to_ascii, TERMINAL_COLOUR.sub("", written)))
    text = ABBREVIATION.sub(lambda match: ABBREVIATIONS[match[1].lower()], text)
    text = INITIALS.sub(lambda match: match[0].title().replace(".", " "), text)
    if re.search(r"\d", text):
        text = spell_numbers(text)
    text = "".join(f" {SYMBOLS[letter]} " if letter in SYMBOLS else letter for letter in text)
    spoken: list[str] = []
    for item in SPOKEN.findall(text):
        if item[0].isalpha():
            spoken += wrap(item, LONGEST_SPOKEN) if len(item) > LONGEST_SPOKEN else [item]
        else:
            spoken.append(item if is_pause(item) else ",")
    return tuple(spoken)


def _to_ascii(character: str) -> str:
    if character.isascii() or character in SYMBOLS:
        return character
    if character in "—―":
        return "--"
    if character in "¡¿·•":
        return " "
    category = unicodedata.category(character)
    if category == "No":  # "2½" is not "21/2"
        return f" {anyascii(character)} "
    return " " if category == "So" else anyascii(character)  # anyascii would name each emoji
