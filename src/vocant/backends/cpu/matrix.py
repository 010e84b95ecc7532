"""A matrix that is packed for this processor, and applies itself."""

import math

import numpy as np

from vocant.backends.cpu import pointwise
from vocant.backends.cpu.blocks import MOST_ROWS
from vocant.backends.cpu.crew import Crew
from vocant.backends.cpu.processors import processor
from vocant.backends.cpu.products import multiply
from vocant.backends.cpu.rounding import ROUNDED, round_inputs
from vocant.backends.cpu.tiles import (
    STRIP,
    Floats,
    Tiles,
    fill,
    is_quantised,
    packed_shape,
    tile_of,
)
from vocant.errors import VocantError
from vocant.weights.gguf import Tensor
from vocant.weights.quants import BLOCK, dequantise

TASK_BYTES = 250_000  # of inputs, which stay in the second-level cache while all the weights pass
FEWEST_STREAMED_ROWS = 4  # reading a weight from memory takes as long as using it so many times
CHECKED_ROWS = 7
LARGEST_ERROR = 0.03  # rounding the inputs to bytes costs under 0.01


class Matrix:
    def __init__(self, tiles: Tiles, outputs: int, bias: Floats | None, crew: Crew) -> None:
        self.tiles, self.outputs, self.crew = tiles, outputs, crew
        self.bias = np.zeros(len(tiles) * STRIP, np.float32)
        if bias is not None:
            self.bias[:outputs] = bias

    def __call__(self, x: Floats) -> Floats:
        """x: (rows, inputs), contiguous."""
        return self.padded(x) if len(self.bias) == self.outputs else side_by_side([self], x)

    def convolve(self, x: Floats, kernel: int, step: int = 1) -> Floats:
        """Rows `step` apart are made neighbours, so that each window is one run of memory."""
        edge, length = kernel // 2, len(x) + (1 - kernel % 2) * step
        phases = np.zeros((step, math.ceil(len(x) / step) + 2 * edge, x.shape[1]), np.float32)
        for phase, rows in enumerate(phases):
            rows[edge:][: len(x[phase::step])] = x[phase::step]
        products = self.padded(phases.reshape(-1, x.shape[1]), kernel)[:, : self.outputs]
        if step == 1:
            return np.ascontiguousarray(products)
        places, phase_of = np.divmod(np.arange(length), step)
        return products[phase_of * phases.shape[1] + places]  # type: ignore[no-any-return]

    def padded(self, x: Floats, window: int = 1) -> Floats:
        """Return the product with each `window` of rows, and outputs to the last strip's end."""
        crew, rows, inputs, together = self.crew, len(x) - window + 1, x, processor().float_rows
        if is_quantised(self.tiles.dtype):
            inputs = crew.empty((len(x), x.shape[1] // BLOCK), ROUNDED)
            together = processor().integer_rows
            crew.run(round_inputs, x.size * pointwise.ELEMENT_WORK, self.tiles, x, inputs)
        most = max(1, min(MOST_ROWS, TASK_BYTES // inputs[0].nbytes) // together) * together
        chunk = math.ceil(rows / math.ceil(rows / most) / together) * together  # all about equal
        out = crew.empty((rows, len(self.bias)))
        work = max(rows, FEWEST_STREAMED_ROWS) * window * x.shape[1] * len(self.bias)
        arguments = self.tiles, self.bias, inputs[:rows], chunk, crew.threads, out
        crew.run(multiply, work, *arguments, parts=math.ceil(rows / chunk) * crew.threads)
        return out


def side_by_side(matrices: list[Matrix], x: Floats) -> Floats:
    crew, column = matrices[0].crew, 0
    out = crew.empty((len(x), sum(matrix.outputs for matrix in matrices)))
    for matrix in matrices:
        crew.run(pointwise.place, out.size, matrix.padded(x), column, matrix.outputs, out)
        column += matrix.outputs
    return out


def check(tensor: Tensor, crew: Crew) -> None:
    """Compare the kernel for this tensor's type with NumPy: no test has met every processor."""
    items = tensor.mapped[:STRIP]
    with np.errstate(all="ignore"):
        weights = dequantise(items, tensor.kind)
    if not np.isfinite(weights).all():
        raise VocantError(f"{tensor.path} is damaged: some of its weights are not numbers")
    tiles = np.empty(packed_shape(len(items), weights.shape[1], tensor.kind), tile_of(tensor.kind))
    fill(tiles, items, tensor.kind)
    x = np.random.default_rng(0).standard_normal((CHECKED_ROWS, weights.shape[1]), np.float32)
    wanted, got = np.einsum("ri,oi->ro", x, weights), Matrix(tiles, len(items), None, crew)(x)
    if not np.abs(got - wanted).sum() <= LARGEST_ERROR * np.abs(wanted).sum():
        raise VocantError(
            f"the {processor().name} kernel for {tensor.kind.name} gives wrong results on this "
            "processor: set NUMBA_CPU_NAME=generic to use the plain one"
        )
