"""The layers of a network, on weights from a GGUF file."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import groupby
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vocant.backends import SNAKE_EPSILON, Heads, Layer, Network, sinusoid_frequencies
from vocant.backends.cpu import pointwise
from vocant.backends.cpu.attention import Attention
from vocant.backends.cpu.cache import Batch, whole
from vocant.backends.cpu.compiling import Kernel
from vocant.backends.cpu.crew import Crew
from vocant.backends.cpu.matrix import Matrix, check, side_by_side
from vocant.backends.cpu.positions import add_sinusoids, turns_for
from vocant.backends.cpu.retention import Retention
from vocant.backends.cpu.sequences import PagedSequences
from vocant.backends.cpu.tiles import STRIP, Arena, Floats, fill, strips_for
from vocant.weights.gguf import ModelFile, Tensor
from vocant.weights.quants import NumberType, dequantise

LARGEST_FLOAT_TABLE = 2**22  # weights; a larger embedding table stays in its file
LARGEST_HALF_KEY_BIAS = 16


class CpuBackend:
    """An `Engine` whose matrices are packed in the background, while Numba loads its kernels."""

    widest_batch = 16

    def __init__(self, file: ModelFile, threads: int) -> None:
        self.file, self._crew = file, Crew(threads)
        self._arena = Arena()
        self._packers = ThreadPoolExecutor(threads)
        self._packing: list[Future[None]] = []
        self._examples: dict[NumberType, Tensor] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        try:
            if failure is None:
                for tensor in self._examples.values():
                    check(tensor, self._crew)
                for job in self._packing:
                    job.result()
        finally:
            self._packers.shutdown(cancel_futures=True)

    def sequences(self, network: Network) -> PagedSequences:
        return PagedSequences(network, self._crew)

    def array(self, values: NDArray[Any]) -> NDArray[Any]:
        return values

    def numpy(self, values: NDArray[Any]) -> NDArray[Any]:
        return values

    def embedding(self, name: str, rows: int, width: int) -> Layer:
        tensor = self.file.tensor(f"{name}.weight", rows, width)
        table = tensor.floats() if rows * width <= LARGEST_FLOAT_TABLE else None

        def embed(ids: NDArray[np.int64]) -> Floats:
            flat = ids.ravel()
            found = dequantise(tensor.mapped[flat], tensor.kind) if table is None else table[flat]
            return found.reshape(*ids.shape, width).sum(1)

        return partial(self._crew.prepare, embed)

    def linear(self, outputs: Mapping[str, int], inputs: int, bias: bool = False) -> Layer:
        tensors = {
            name: self.file.tensor(f"{name}.weight", rows, inputs) for name, rows in outputs.items()
        }

        def joinable(name: str) -> object:
            return name if outputs[name] % STRIP else tensors[name].kind

        matrices = []
        for _, run in groupby(outputs, joinable):
            rows = {name: outputs[name] for name in run}
            biases = [self._vector(f"{name}.bias", rows[name]) for name in rows if bias]
            parts = [tensors[name] for name in rows]
            matrices.append(self._matrix(parts[0], sum(rows.values()), inputs, *biases))
            self._pack_later(matrices[-1], parts)
        return matrices[0] if len(matrices) == 1 else partial(side_by_side, matrices)

    def selection(self, name: str, rows: int, inputs: int, chosen: NDArray[np.int64]) -> Layer:
        tensor = self.file.tensor(f"{name}.weight", rows, inputs)
        matrix = self._matrix(tensor, len(chosen), inputs)
        fill(matrix.tiles, tensor.mapped[chosen], tensor.kind)
        return matrix

    def convolution(self, name: str, outputs: int, inputs: int, kernel: int) -> Layer:
        tensor = self.file.tensor(f"{name}.weight", outputs, inputs, kernel)
        if tensor.kind.unpack:
            raise self.file.fault(f"has {name} quantised, which a convolution cannot be")
        bias = self._vector(f"{name}.bias", outputs)
        matrix = self._matrix(tensor, outputs, inputs * kernel, bias)

        def pack() -> None:
            by_tap = tensor.read().reshape(outputs, inputs, kernel).swapaxes(1, 2)
            fill(matrix.tiles, by_tap.reshape(outputs, -1), tensor.kind)

        self._packing.append(self._packers.submit(pack))
        return partial(matrix.convolve, kernel=kernel)

    def dilated(self, name: str, outputs: int, inputs: int, kernel: int, step: int = 1) -> Layer:
        tensor = self.file.tensor(f"{name}.weight", outputs, kernel * inputs)
        if inputs % tensor.kind.weights:
            raise self.file.fault(f"has {name} quantised in blocks that span two taps")
        bias = self._vector(f"{name}.bias", outputs)
        self._pack_later(matrix := self._matrix(tensor, outputs, kernel * inputs, bias), [tensor])
        return partial(matrix.convolve, kernel=kernel, step=step)

    def depthwise(self, name: str, width: int, kernel: int) -> Layer:
        filters = self.file.tensor(f"{name}.weight", width, kernel).floats()
        weights = filters.reshape(width, kernel).T.copy(), self._vector(f"{name}.bias", width)
        margins = [(kernel // 2,) * 2, (0, 0)]
        return lambda x: self._pointwise(pointwise.depthwise, x.shape, np.pad(x, margins), *weights)

    def gain(self, name: str, width: int) -> Layer:
        return partial(np.multiply, self._vector(f"{name}.weight", width))

    def rms_norm(self, name: str, width: int, epsilon: float) -> Layer:
        affine = np.stack([self._vector(f"{name}.weight", width), np.zeros(width, np.float32)])
        return self._norm(affine, epsilon, centred=False)

    def layer_norm(self, name: str, width: int, epsilon: float) -> Layer:
        return self._norm(self._affine(name, width), epsilon, centred=True)

    def bare_norm(self, width: int, epsilon: float) -> Layer:
        return self._norm(np.array([[1], [0]], np.float32).repeat(width, 1), epsilon, centred=True)

    def head_norm(self, name: str, heads: Heads, epsilon: float) -> Layer:
        pair = [self._vector(f"{name}.attn_{part}_norm.weight", heads.size) for part in "qk"]
        settings = np.repeat(pair, [heads.queries, heads.keys], 0), np.array([epsilon], np.float32)

        def normalise(x: Floats) -> Floats:
            by_head, work = x.reshape(len(x), -1, heads.size), x.size * pointwise.ELEMENT_WORK
            self._crew.run(pointwise.normalise_heads, work, by_head, *settings)
            return x

        return normalise

    def group_norm(self, name: str, width: int, groups: int, epsilon: float) -> Layer:
        gain, bias = self._affine(name, width)

        def mean(x: Floats) -> Floats:
            return x.mean(0).reshape(groups, -1).mean(1).repeat(width // groups)

        def normalise(x: Floats) -> Floats:
            x = x - mean(x)
            x *= gain / np.sqrt(mean(x * x) + epsilon)
            x += bias
            return x

        return normalise

    def adaptive_norm(
        self, name: str, width: int, levels: int, epsilon: float
    ) -> Callable[[Floats, int], Floats]:
        table = self.file.tensor(f"{name}.weight", levels, 2, width).floats()
        standardise = self.bare_norm(width, epsilon)

        def normalise(x: Floats, level: int) -> Floats:
            log_gain, bias = table[level]
            x = np.asarray(standardise(x))
            x *= 2 - 0.2 * x
            x *= np.exp(log_gain)
            x += bias
            return x

        return normalise

    def sinusoids(self, width: int) -> Network:
        frequencies = sinusoid_frequencies(width)

        def place(x: Floats, batch: Batch | None) -> Floats:
            batch = batch or whole(len(x))
            turns = turns_for(frequencies, batch.reach)
            return self._pointwise(add_sinusoids, x.shape, x, turns, batch.places)

        return place

    def retention(self, heads: Heads) -> Retention:
        return Retention(heads, self._crew)

    def lstm(self, name: str, width: int) -> Layer:
        given = self.linear({f"{name}.input": 4 * width}, width, bias=True)
        recall = self.linear({f"{name}.hidden": 4 * width}, width, bias=True)

        def remember(x: Floats) -> Floats:
            cell, states = np.zeros(width, np.float32), np.zeros((len(x) + 1, width), np.float32)
            for time, gates in enumerate(given(x)):
                pointwise.lstm_step(gates, recall(states[time, None])[0], cell, states[time + 1])
            return states[1:]

        return remember

    def attention(self, name: str, heads: Heads) -> Attention:
        # Some of Qwen2's key biases are in the hundreds, where half floats would drown the keys.
        bias = self.file.tensors.get(f"{name}.attn_k.bias")
        wide = bias is not None and np.abs(bias.floats()).max() > LARGEST_HALF_KEY_BIAS
        return Attention(heads, wide, self._crew)

    def snake(self, name: str, width: int) -> Layer:
        pace = self._vector(f"{name}.weight", width)
        terms = np.array([pace / np.pi, 1 / (pace + SNAKE_EPSILON)], np.float32)
        return lambda x: self._pointwise(pointwise.snake, x.shape, x, terms)

    def elu(self, x: Floats) -> Floats:
        return self._pointwise(pointwise.elu, x.shape, x)

    def gelu(self, x: Floats) -> Floats:
        return self._pointwise(pointwise.gelu, x.shape, x)

    def silu(self, x: Floats) -> Floats:
        return self._pointwise(pointwise.silu, x.shape, x)

    def swiglu(self, x: Floats) -> Floats:
        return self._pointwise(pointwise.swiglu, (len(x), x.shape[1] // 2), x)

    def add(self, stream: Floats, branch: Floats) -> Floats:
        return self._pointwise(pointwise.add, stream.shape, stream, branch)

    def joined(self, *parts: Floats) -> Floats:
        return np.concatenate(parts)

    def recomputed(self, function: Callable[..., Floats], *arguments: Any) -> Floats:
        return function(*arguments)

    def newest(self, x: Floats, batch: Batch | None) -> Floats:
        if batch is None:
            return x
        return self._pointwise(pointwise.newest, (len(batch.pages), x.shape[1]), x, batch.places)

    def _norm(self, affine: Floats, epsilon: float, centred: bool) -> Layer:
        settings = affine, np.array([epsilon], np.float32), centred
        return lambda x: self._pointwise(pointwise.normalise, x.shape, x, *settings)

    def _pointwise(self, kernel: Kernel, shape: tuple[int, ...], *arguments: Any) -> Floats:
        out = self._crew.empty(shape)
        self._crew.run(kernel, out.size * pointwise.ELEMENT_WORK, *arguments, out)
        return out

    def _vector(self, name: str, width: int) -> Floats:
        return self.file.tensor(name, width).floats().ravel()

    def _affine(self, name: str, width: int) -> Floats:
        return np.stack([self._vector(f"{name}.{part}", width) for part in ("weight", "bias")])

    def _matrix(self, like: Tensor, outputs: int, inputs: int, *biases: Floats) -> Matrix:
        bias = np.concatenate(biases) if biases else None
        self._examples.setdefault(like.kind, like)
        return Matrix(self._arena.tiles(outputs, inputs, like.kind), outputs, bias, self._crew)

    def _pack_later(self, matrix: Matrix, parts: list[Tensor]) -> None:
        def pack() -> None:
            rest = matrix.tiles
            for part in parts:
                strips = strips_for(len(part.mapped))
                fill(rest[:strips], part.read(), part.kind)
                rest = rest[strips:]

        self._packing.append(self._packers.submit(pack))
