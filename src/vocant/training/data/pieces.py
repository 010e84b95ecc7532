"""Cut a clip into pieces short enough to train on, and give each entry its frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from vocant.text.words import SENTENCE_ENDS, is_pause

# All in seconds.
LONGEST_PIECE = 12.0
LONGEST_PAUSE = 1.0
UNWRITTEN_PAUSE = 0.25  # this much silence counts as a comma
MARGIN = 0.12


@dataclass(frozen=True)
class Piece:
    start: float
    end: float
    spoken: list[str]
    times: list[float]  # when each of `spoken` starts, and then when the last one ends

    def lengths(self, frame_rate: float, first: int, frames: int) -> list[int]:
        """Of the opening silence, each of `spoken` and the closing silence: a frame at least."""
        ends = np.rint(np.array(self.times) * frame_rate).astype(int) - first
        least = np.arange(1, len(ends) + 1)
        slack = np.maximum.accumulate(np.maximum(ends - least, 0))
        ends = least + np.minimum(slack, frames - len(ends) - 1)
        return [int(length) for length in np.diff([0, *ends, frames])]


@dataclass
class _Word:
    text: str
    start: float
    end: float
    mark: str = ""  # the pause that follows it


def cut(spoken: Sequence[str], spans: Sequence[tuple[float, float]], end: float) -> Iterator[Piece]:
    """`spans` are those of the words of `spoken`, in a clip that lasts until `end`."""
    words: list[_Word] = []
    for item in spoken:
        if is_pause(item):
            words[-1].mark = item
        else:
            words.append(_Word(item, *spans[len(words)]))
    return _pieces(words, 0, end)


def _pieces(words: list[_Word], earliest: float, latest: float) -> Iterator[Piece]:
    gaps = np.array([b.start - a.end for a, b in zip(words, words[1:], strict=False)])  # noqa: RUF007
    if len(gaps) and (words[-1].end - words[0].start > LONGEST_PIECE or gaps.max() > LONGEST_PAUSE):
        stops = np.array([word.mark in SENTENCE_ENDS for word in words[:-1]])
        central = np.hanning(len(gaps) + 2)[1:-1]
        at = 1 + int((gaps + 0.3 * stops + 0.2 * central).argmax())
        middle = (words[at - 1].end + words[at].start) / 2
        yield from _pieces(words[:at], earliest, middle)
        yield from _pieces(words[at:], middle, latest)
        return
    end = min(latest, words[-1].end + MARGIN)
    spoken, times = [], []
    for word, gap in zip(words, [*gaps, 0], strict=True):
        spoken.append(word.text)
        times.append(word.start)
        if word.mark or gap >= UNWRITTEN_PAUSE:
            spoken.append(word.mark or ",")
            times.append(word.end)
    last = (words[-1].end + end) / 2 if words[-1].mark else words[-1].end
    yield Piece(max(earliest, words[0].start - MARGIN), end, spoken, [*times, last])
