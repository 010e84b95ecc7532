"""Codecs: samples to codes, and codes to samples."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from vocant.audio.spectra import Floats
from vocant.codecs.stored import CodecShape
from vocant.networks.memory import Memory

type Codes = NDArray[np.int64]  # (frames, levels)
type Frames = Codes | Sequence[int] | Sequence[Sequence[int]]  # one level may come flat


class Decoder(Protocol):
    shape: CodecShape
    reach: int | None  # frames each way that a sample depends on, if not on all

    def decode(self, codes: Frames, wanted: slice = ..., memory: Memory | None = ...) -> Floats:
        """Return the samples of the `wanted` frames. The others are heard only as their context.

        A stream gives each of its windows the same `memory`, which a decoder may use to save work.
        """
