"""A user's own readings of words and phrases."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from vocant.errors import VocantError
from vocant.files import read_text
from vocant.text.scripts import join_words
from vocant.text.tokens import Token

SEPARATORS = "\t=|;,"  # the likeliest to be meant come first
WRITTEN_HEADS = {"word", "words", "written", "text", "term", "grapheme", "from", "original"}
SPOKEN_HEADS = {"spoken", "pronunciation", "reading", "alias", "say", "to", "replacement"}
LONGEST_ENTRY = 200  # characters, on either side
OPENERS = "\"'“‘«([{¿¡「『（《"
CLOSERS = "\"'”’»)]}.,;:?!…。、，；：？！」』）》"

Row = tuple[int, list[str]]  # a line's number, and its cells


def read_lexicon(path: Path | str) -> dict[str, str]:
    """Read lines of "written = spoken", or a table of those two columns."""
    lines = [
        (number, line)
        for number, line in enumerate(read_text(Path(path)).splitlines(), 1)
        if not re.fullmatch(r'#(?: .*)?|sep=.|[\s,;"\x1a]*', line.strip())
    ]
    try:
        tables = [_table(lines, separator) for separator in SEPARATORS]
    except csv.Error as error:
        raise VocantError(f"{path} is not a lexicon: {error}") from error
    entries: dict[str, str] = {}
    for number, cells in max(tables, key=lambda rows: sum(len(cells) == 2 for _, cells in rows)):
        if len(cells) != 2:
            raise VocantError(f"line {number} of {path} is not of the form: written = spoken")
        if entries.setdefault(cells[0], cells[1]) != cells[1]:
            raise VocantError(f"line {number} of {path} gives {cells[0]!r} a second reading")
    return entries


def _table(lines: list[tuple[int, str]], separator: str) -> list[Row]:
    """Without empty cells. A header, if there is one, picks the columns; above it is a title."""
    rows = [(number, _cells(line, separator)) for number, line in lines]
    for index, (_, header) in enumerate(rows):
        heads = [cell.lower() for cell in header]
        written = [column for column, head in enumerate(heads) if head in WRITTEN_HEADS]
        spoken = [column for column, head in enumerate(heads) if head in SPOKEN_HEADS]
        if written and spoken:
            rows = [
                (number, [*cells[written[0] :][:1], *cells[spoken[0] :][:1]])
                for number, cells in rows[index + 1 :]
                if cells != header
            ]
            break
        if sum(map(bool, header)) > 1:
            break
    return [(number, list(filter(None, cells))) for number, cells in rows]


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [" ".join(cell.split()) for cell in cells]


class Lexicon:
    """An entry in lower case matches any case. The longest entry that matches is taken."""

    def __init__(self, entries: Mapping[str, str]) -> None:
        for written, spoken in entries.items():
            if not all(isinstance(side, str) and side.strip() for side in (written, spoken)):
                raise VocantError(f"the lexicon's entry for {written!r} needs text on both sides")
            if max(len(written), len(spoken)) > LONGEST_ENTRY:
                raise VocantError(f"the lexicon has an entry of over {LONGEST_ENTRY} characters")
        self._entries = {_key(written.split()): spoken for written, spoken in entries.items()}
        self._beginnings = {
            key[:end].lower()
            for key in self._entries
            for end in range(1, len(key))
            if key[end] == " " or not key[end - 1 : end + 1].isascii()
        }

    def apply(self, tokens: Iterable[Token]) -> Iterator[Token]:
        held: list[Token] = []  # may be the beginning of a phrase
        for token in tokens:
            if token.instead is not None or (held and held[0].voice != token.voice):
                while held:
                    yield from self._take(held)
            if token.instead is not None:
                yield token
                continue
            held.append(token)
            while held and _phrase(held).lstrip(OPENERS).lower() not in self._beginnings:
                yield from self._take(held)
        while held:
            yield from self._take(held)

    def _take(self, held: list[Token]) -> list[Token]:
        """Remove the longest entry from the front of `held`, or else one token."""
        for count in range(len(held), 0, -1):
            phrase = _phrase(held[:count])
            if reading := self._find(phrase) if phrase.isalnum() else self._rewritten(phrase):
                for token in held[:count]:
                    token.instead, reading = reading, ""
                break
            if count == 1 and not phrase.isalnum():
                held[0].instead = self._in_parts(phrase)
        taken, held[:count] = held[:count], []
        return taken

    def _rewritten(self, phrase: str) -> str | None:
        start = len(phrase) - len(phrase.lstrip(OPENERS))
        bare = len(phrase.rstrip(CLOSERS))
        owner = len(phrase[:bare].removesuffix("'s"))
        for end in (bare + 1, bare, owner):  # an entry may end in a full stop of its own
            if spoken := self._find(phrase[start:end]):
                return phrase[:start] + spoken + phrase[end:]
        return None

    def _in_parts(self, word: str) -> str | None:
        """As in "SQL-based" and "l'Élysée"."""
        changed = re.sub(r"\w+(?:'t)?", lambda part: self._find(part[0]) or part[0], word)
        return None if changed == word else changed

    def _find(self, written: str) -> str | None:
        return self._entries.get(written) or self._entries.get(written.lower())


def _phrase(tokens: list[Token]) -> str:
    if len(tokens) == 1 and tokens[0].text.isascii():
        return tokens[0].text
    return _key([token.text for token in tokens])


def _key(words: list[str]) -> str:
    return unicodedata.normalize("NFC", join_words(words)).replace("’", "'")
