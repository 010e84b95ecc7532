"""How a grammar talks to the scheduler: it yields an `Ask`, and is sent what was picked."""

from collections.abc import Generator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from vocant.backends import Layer


class Scorer(Protocol):
    """A network, as far as a grammar knows it."""

    @property
    def outputs(self) -> int: ...

    def head(self, outputs: NDArray[np.int64]) -> Layer: ...


class Choices:
    """A set of outputs to pick from. Only these rows of the output matrix are ever computed.

    Outputs that state how long something will last come with those `lengths`. `stop` is the output
    that ends the speech. The length penalty acts on both.
    """

    def __init__(
        self,
        network: Scorer,
        outputs: Sequence[int] | NDArray[np.int64],
        lengths: Sequence[int] | None = None,
        stop: int | None = None,
    ) -> None:
        self.outputs = np.asarray(outputs, np.int64)
        self.head = network.head(self.outputs)
        self._places = np.full(network.outputs, len(self.outputs))
        self._places[self.outputs] = np.arange(len(self.outputs))
        self._lengths, self._stop = lengths, stop
        self.of_codes = lengths is None

    def first(self, count: int) -> Choices:
        """A subset that shares this set's head, and so its place in a batch."""
        subset = copy(self)
        subset.outputs = self.outputs[:count]
        return subset

    def places(self, outputs: Sequence[int]) -> NDArray[np.int64]:
        """Where each of `outputs` stands in the set: past its end, if it is not in it."""
        places: NDArray[np.int64] = self._places.take(outputs)
        return places

    def lengthening(self, frames: int) -> NDArray[np.float64]:
        """What a length penalty of one adds to each logit, once so many frames are written."""
        if self._lengths is not None:
            return np.log(np.maximum(self._lengths, 1.0))
        return -np.log(frames + 1) * (self.outputs == self._stop)  # type: ignore[no-any-return]


@dataclass(frozen=True, slots=True)
class Ask:
    feed: NDArray[np.int64]  # (positions, ids summed at each)
    among: Choices
    history: list[int]  # the outputs so far, whose last ones the penalties see
    opening: int = 0  # positions of a first feed with which later sequences will start too
    frames: int = 0  # written so far, if the choices hold a stop


type Grammar = Generator[Ask, int]
