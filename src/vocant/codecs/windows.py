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

# All in frames, of which there are 75 in a second.
CONTEXT = 225
OVERLAP = 2
FIRST_WINDOW, LONGEST_WINDOW = 20, 225
FIRST_LOOKAHEAD, LONGEST_LOOKAHEAD = 12, 47  # the convolutions reach no further
MOST_WHOLE = 4_500  # a minute: attention takes time with the square of the length


def decode_long(codec: Decoder, codes: Sequence[Any]) -> Iterator[Floats]:
    windows = Windows(codec, [])
    for known in range(MOST_WHOLE, len(codes) + MOST_WHOLE, MOST_WHOLE):
        yield windows(codes[:known], finished=known >= len(codes))


class Windows:
    def __init__(self, codec: Decoder, earlier: Sequence[Any]) -> None:
        self._codec = codec
        self._context = [] if codec.reach else list(earlier[-CONTEXT:])
        self._played = 0  # frames in all
        self._done = 0  # frames of this segment
        self._tail = np.empty(0, np.float32)

    def __call__(self, codes: Sequence[Any] | Codes, finished: bool) -> Floats:
        """Return the next samples of a segment whose codes so far are these, if enough are new."""
        # The more is already playing, the longer the next window can wait for.
        window = min(FIRST_WINDOW + self._played // 4, LONGEST_WINDOW)
        lookahead = self._codec.reach or min(FIRST_LOOKAHEAD + self._played // 6, LONGEST_LOOKAHEAD)
        count = len(codes) - self._done - (0 if finished else lookahead)
        if count < (1 if finished else window):
            return np.empty(0, np.float32)

        start, known = len(self._context), self._context + list(codes[self._done :])
        overlap = 0 if self._codec.reach else OVERLAP
        samples = self._codec.decode(known, slice(start, start + count + overlap))
        blended = samples[: len(self._tail)]
        blended += (self._tail - blended) * np.linspace(1, 0, len(blended), dtype=np.float32)
        samples, self._tail = np.split(samples, [count * self._codec.shape.frame])
        self._context = [] if finished and not overlap else known[: start + count][-CONTEXT:]
        self._played, self._done = self._played + count, 0 if finished else self._done + count
        return samples
