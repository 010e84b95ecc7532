"""Decode codes while they are still being written, or when there are too many to hold at once.

WavTokenizer's norms and attention span all time, so no window gives exactly what the whole would.
Each gets seconds of earlier codes to steady them, and overlaps the next, to blend without a click.
DAC sees only a few frames, so its windows wait for those, and together equal the whole.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from vocant.audio.spectra import Floats
from vocant.codecs import Codes, Decoder
from vocant.networks.memory import Memory

# All in frames, of which there are 75 in a second.
CONTEXT = 225
OVERLAP = 2
FIRST_WINDOW, LONGEST_WINDOW = 20, 225
FIRST_LOOKAHEAD, LONGEST_LOOKAHEAD = 12, 47  # the convolutions reach no further
UNSETTLED = 12  # at a window's end; what follows will hardly change those before them
MOST_WHOLE = 4_500  # a minute: attention takes time with the square of the length


def decode_long(codec: Decoder, codes: Sequence[Any]) -> Iterator[Floats]:
    windows, last = Windows(codec, [], MOST_WHOLE), False
    while not last:
        samples, last = windows(codes, finished=True)
        yield samples


class Windows:
    """Where they fall depends on the codes alone, and not on how many had come by each call."""

    def __init__(self, codec: Decoder, earlier: Sequence[Any], first: int = FIRST_WINDOW) -> None:
        self._codec, self._first = codec, first
        self._context = [] if codec.reach else list(earlier[-CONTEXT:])
        self._memory = Memory()
        self._played = 0  # frames in all
        self._done = 0  # frames of this segment
        self._tail = np.empty(0, np.float32)

    def __call__(self, codes: Sequence[Any] | Codes, finished: bool) -> tuple[Floats, bool]:
        """Return a segment's next window, if its codes have come, and whether that is its last."""
        # The more is already playing, the longer the next window can wait for.
        count = min(self._first + self._played // 4, max(self._first, LONGEST_WINDOW))
        reach, overlap = self._codec.reach, 0 if self._codec.reach else OVERLAP
        lookahead = reach or min(
            FIRST_LOOKAHEAD + 2 * (count - FIRST_WINDOW) // 3, LONGEST_LOOKAHEAD
        )
        new = list(codes[self._done : self._done + count + lookahead])
        last = len(new) < count + lookahead
        if last and not (finished and new):
            return np.empty(0, np.float32), finished

        start, known, count = len(self._context), self._context + new, len(new) if last else count
        first = max(0, start + count - CONTEXT)
        # Until the context is full the norms are unsteady, and what they give is not worth keeping.
        settled = min(start + count, len(known) - UNSETTLED) if start == CONTEXT else 0
        self._memory.handed_on = range(first, settled)
        samples = self._codec.decode(known, slice(start, start + count + overlap), self._memory)
        blended = samples[: len(self._tail)]
        blended += (self._tail - blended) * np.linspace(1, 0, len(blended), dtype=np.float32)
        samples, self._tail = np.split(samples, [count * self._codec.shape.frame])
        self._context = [] if last and reach else known[first : start + count]
        self._played, self._done = self._played + count, 0 if last else self._done + count
        return samples, last
