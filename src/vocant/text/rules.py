"""Read tokens by rules, each of which says how a stretch of one word is spoken.

A rule may look at the neighbouring words, but speaks only for its own, so that every spoken word
has one written word. The next word is fetched only when a rule asks for it, and none asks across
punctuation that surely ends a sentence, so a live stream does not wait.
"""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from vocant.text.tokens import Token

LONGEST_SPOKEN = 24  # letters; a longer run is voiced in parts, as a word's length is bounded
REACH = 40  # characters of its own word that a rule sees on either side
REMEMBERED = 6  # words
MOST_KEPT = 50_000  # readings that needed no neighbour
OPENERS = "\"'([{"

Spoken = tuple[str, ...]
Match = re.Match[str]
Read = Callable[[Match, "Place"], str | None]  # None leaves it to the next rule


@dataclass
class Rule:
    source: str
    read: Read

    @cached_property
    def match(self) -> Callable[[str, int], Match | None]:
        return re.compile(self.source).match


def rule(pattern: str) -> Callable[[Read], Rule]:
    return lambda read: Rule(pattern, read)


@dataclass(frozen=True)
class Reader:
    fold: Callable[[str], str]  # to the characters that the rules know
    rules: Callable[[str, int], Sequence[Rule]]  # those worth trying at a place in a word, in order

    def read(self, tokens: Iterable[Token]) -> Iterator[tuple[Token, Spoken]]:
        place = Place(iter(tokens), self.fold)
        kept: dict[str, Spoken] = {}
        while token := place.advance():
            if (spoken := kept.get(place.word)) is None:
                spoken = self._speak(place)
                if not place.looked_around and len(kept) < MOST_KEPT:
                    kept[place.word] = spoken
            yield token, spoken

    def _speak(self, place: Place) -> Spoken:
        word, spoken = place.word, []
        start, place.looked_around = 0, False
        while start < len(word):
            end = start + 1  # what no rule reads is silent
            for each in self.rules(word, start):
                if match := each.match(word, start):
                    place.move(start, match.end())
                    if (reading := each.read(match, place)) is not None:
                        spoken += reading.split()
                        end = max(end, place.end)
                        break
            start = end
        if spoken and max(map(len, spoken)) > LONGEST_SPOKEN:
            return tuple(re.findall(rf"[^ '][^ ]{{0,{LONGEST_SPOKEN - 1}}}", " ".join(spoken)))
        return tuple(spoken)


class Place:
    """The stretch of a word that is being read, and what stands around it."""

    def __init__(self, tokens: Iterator[Token], fold: Callable[[str], str]) -> None:
        self.word, self.start, self.end = "", 0, 0
        self.head = self.tail = ""  # what its word has in front of it, and behind it
        self.looked_around = False
        self._tokens, self._fold = tokens, fold
        self._previous = ""
        self._quoting = False
        self._behind = deque([""] * REMEMBERED, REMEMBERED)
        self._ahead: deque[tuple[Token, str]] = deque()

    def advance(self) -> Token | None:
        if not self._ahead and not self._fetch():
            return None
        if '"' in self.word or self.word == ".":  # which is how a paragraph ends
            self._quoting = _leaves_quotation_open(self.word)
        self._behind += self.word[-REACH:].split(" ")
        self._previous = self._behind[-1].lstrip(OPENERS)
        token, self.word = self._ahead.popleft()
        return token

    def move(self, start: int, end: int) -> None:
        word, self.start, self.end = self.word, start, end
        self.head = self._front()[-1].lstrip(OPENERS) if start else ""
        self.tail = word[end : end + REACH].partition(" ")[0]

    @property
    def before(self) -> str:
        """The head, or without one the previous word: "5" for the "kg" of "5kg" and of "5 kg"."""
        if self.start:
            return self.head or self.behind(1)
        self.looked_around = True
        return self._previous

    @property
    def earlier(self) -> str:
        """The word in front of that."""
        return self.behind(1 if self.head else 2)

    @property
    def after(self) -> str:
        """The tail, or without one the next word."""
        return self.tail or self.ahead(1)

    @property
    def in_quotation(self) -> bool:
        """Whether a double quotation mark has been opened, and not closed."""
        self.looked_around = True
        front = self.word[max(0, self.start - REACH) : self.start]
        return _leaves_quotation_open(front) if '"' in front else self._quoting

    def behind(self, count: int) -> str:
        return self.recent[-count].lstrip(OPENERS)

    @property
    def recent(self) -> Sequence[str]:
        """The last few words, the nearest last. What a lexicon puts in has spaces of its own."""
        self.looked_around = True
        return [*self._behind, *self._front()[:-1]] if self.start else self._behind

    def ahead(self, count: int) -> str:
        """A later word, or "" past the end of the text."""
        if self.end < len(self.word):
            within = self.word[self.end : self.end + REACH].split(" ")[1:]
            if count <= len(within):
                return within[count - 1]
            count -= len(within)
        self.looked_around = True
        while len(self._ahead) < count:
            if not self._fetch():
                return ""
        return self._ahead[count - 1][1][:REACH].partition(" ")[0]

    def _front(self) -> list[str]:
        return self.word[max(0, self.start - REACH) : self.start].split(" ")

    def _fetch(self) -> bool:
        if token := next(self._tokens, None):
            source = token.source
            plain = source.isascii() and source.isprintable()
            self._ahead.append((token, source if plain else " ".join(self._fold(source).split())))
        return token is not None


def _leaves_quotation_open(word: str) -> bool:
    front, mark, _ = word.rpartition('"')
    return bool(mark) and front[-1:] in ("", "(", "[", " ")
