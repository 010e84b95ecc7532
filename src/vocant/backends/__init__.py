"""The seam between networks and arithmetic.

A network asks a backend for its layers by name and shape, and then calls them. The backend finds
the weights (in a model file, or among the parameters being trained) and checks their shapes.
Channels are an array's last axis, and time is the one before it.
"""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

type Array = Any  # a NumPy array or a PyTorch tensor
type Context = Any  # tells a backend's attention which rows form a sequence
type Layer = Callable[[Array], Array]
type Network = Callable[[Array, Context], Array]

RETENTION_EPSILON = 1e-6
SNAKE_EPSILON = 1e-9


@dataclass(frozen=True)
class Heads:
    """How an attention layer reads its input: each row is all queries, then keys, then values."""

    queries: int
    keys: int
    size: int
    causal: bool = False
    frequencies: tuple[float, ...] = ()  # of rotary positions, in radians a step; () for none
    adjacent_pairs: bool = False  # rotate channels (2i, 2i + 1) instead of (i, i + size / 2)


def chain(*layers: Layer) -> Layer:
    return lambda x: reduce(lambda value, layer: layer(value), layers, x)


def retention_decays(heads: int) -> list[float]:
    return [1 - 2.0 ** (-5 - head) for head in range(heads)]


def sinusoid_frequencies(width: int) -> tuple[float, ...]:
    return tuple(10_000.0 ** (-channel / width) for channel in range(0, width, 2))


class Backend(Protocol):
    def embedding(self, name: str, rows: int, width: int) -> Layer:
        """Sum the rows named along the input's last axis."""

    def linear(self, outputs: Mapping[str, int], inputs: int, bias: bool = False) -> Layer:
        """Apply the named matrices to one input, and put their outputs side by side."""

    def selection(self, name: str, rows: int, inputs: int, chosen: NDArray[np.int64]) -> Layer:
        """Apply only the chosen rows of a matrix."""

    def convolution(self, name: str, outputs: int, inputs: int, kernel: int) -> Layer:
        """Convolve over time, with kernel // 2 zeros at each end, and add a bias."""

    def dilated(self, name: str, outputs: int, inputs: int, kernel: int, step: int = 1) -> Layer:
        """As `convolution`, with taps `step` apart. Its matrix, tap by tap, may be quantised."""

    def depthwise(self, name: str, width: int, kernel: int) -> Layer:
        """As `convolution`, with each channel on its own."""

    def gain(self, name: str, width: int) -> Layer: ...

    def rms_norm(self, name: str, width: int, epsilon: float) -> Layer: ...

    def layer_norm(self, name: str, width: int, epsilon: float) -> Layer: ...

    def bare_norm(self, width: int, epsilon: float) -> Layer:
        """A layer norm without weights."""

    def head_norm(self, name: str, heads: Heads, epsilon: float) -> Layer:
        """An RMS norm of each query and each key, in rows that `attention` takes."""

    def group_norm(self, name: str, width: int, groups: int, epsilon: float) -> Layer: ...

    def adaptive_norm(
        self, name: str, width: int, levels: int, epsilon: float
    ) -> Callable[[Array, Array], Array]:
        """AdaNorm (Xu and others, 2019), then the log gains and the biases of the given level."""

    def sinusoids(self, width: int) -> Network:
        """Add the sines, and then the cosines, of each row's position."""

    def attention(self, name: str, heads: Heads) -> Network:
        """With a context of None, the input is one whole sequence."""

    def retention(self, heads: Heads) -> Network:
        """Of rows of queries, keys, and values and gates twice as wide. Normalised, then gated."""

    def lstm(self, name: str, width: int) -> Layer:
        """One layer, over a whole sequence, with its gates in PyTorch's order."""

    def snake(self, name: str, width: int) -> Layer:
        """x + sin(ax)^2 / a, with an a for each channel."""

    def elu(self, x: Array) -> Array: ...

    def gelu(self, x: Array) -> Array: ...

    def silu(self, x: Array) -> Array: ...

    def swiglu(self, x: Array) -> Array:
        """Multiply the SiLU of the first half of the channels by the second half."""

    def add(self, stream: Array, branch: Array) -> Array:
        """Training may drop some of the branch."""

    def joined(self, *parts: Array) -> Array:
        """Copy them, one after another in time."""

    def recomputed(self, function: Callable[..., Array], *arguments: Any) -> Array:
        """Call it. Training may call it again for its gradients, rather than keep what it made."""

    def newest(self, x: Array, context: Context) -> Array:
        """In a step of `Sequences`, keep only each sequence's last row. Otherwise keep all."""


class Sequences(Protocol):
    """A causal network, and the keys and values of its sequences, named by any hashable objects."""

    def extend(self, tokens: NDArray[np.int64], rows: Mapping[Any, int]) -> Array:
        """Give each sequence so many of the tokens, in this order, and return its last state."""

    def copy(self, source: Hashable, target: Hashable, length: int) -> None:
        """Start a new sequence with so many of another's first positions."""

    def release(self, sequence: Hashable) -> None: ...


class Engine(Backend, Protocol):
    """A backend that runs a model file. Layers are made in its `with` block, and used after it."""

    widest_batch: int  # sequences; beyond this a step's time grows as fast as its rows

    def __enter__(self) -> Self: ...

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None: ...

    def sequences(self, network: Network) -> Sequences:
        """Its steps are recorded and replayed, so it must leave all arithmetic to the engine."""

    def array(self, values: NDArray[Any]) -> Array: ...

    def numpy(self, values: Array) -> NDArray[Any]: ...
