"""What VALL-E is told before it writes, for each of its tasks. Training and speaking share this."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import Literal

from vocant.codecs import Codes
from vocant.text.phonemes import phonemize

Task = Literal["speak", "continue", "denoise", "remove-speech", "extract", "edit", "edit-noisy"]
type Entry = Sequence[str]  # a word's phonemes, or a pause mark

OPENING, CLOSING = ["^"], ["$"]  # entries for the silence around the words


class Mark(IntEnum):
    SEPARATOR, CONTINUE, DENOISE, REMOVE_SPEECH, EXTRACT, EDIT_START, MASK, EDIT_END = range(8)


@dataclass(frozen=True)
class Cue:
    prompt: Sequence[Mark | Codes]
    entries: Sequence[Entry] = ()  # to be voiced
    said: Sequence[Entry] = ()  # in the prompt or the source
    # A recording to rewrite frame for frame. Each of its frames is summed into the one that it
    # becomes, so that a small network need not learn to line the two up.
    source: Codes | None = None


def speaking(voice: Codes, entries: Sequence[Entry]) -> Cue:
    return Cue([voice], entries)


def continuing(before: Codes, said: Sequence[Entry], entries: Sequence[Entry]) -> Cue:
    return Cue([Mark.CONTINUE, before], entries, said)


def editing(before: Codes, replaced: Codes | None, after: Codes, entries: Sequence[Entry]) -> Cue:
    """A noisy edit hears what it replaces, so as to go on with its noise."""
    gap = Mark.MASK if replaced is None else replaced
    return Cue([before, Mark.EDIT_START, gap, Mark.EDIT_END, after], entries)


def separating(task: Task, mixture: Codes, said: Sequence[Entry], voice: Codes | None) -> Cue:
    """Only extraction takes a voice."""
    mark = Mark[task.upper().replace("-", "_")]
    return Cue([mark] if voice is None else [voice, mark], said=said, source=mixture)


@lru_cache(maxsize=64)  # a beam search asks again at each branch
def entries_of(spoken: tuple[str, ...], accent: str) -> list[Entry]:
    return [OPENING, *phonemize(spoken, accent), CLOSING]
