"""The product of float strips and their inputs, with the totals in registers."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from vocant.backends.cpu.processors import LANES, from_half, processor
from vocant.backends.cpu.tiles import STRIP
from vocant.backends.cpu.tracing import (
    F32,
    I32,
    Index,
    Value,
    Variable,
    View,
    constant,
    loop,
    multiply_add,
    when,
)

VECTORS = range(0, STRIP, LANES)  # the first output of each
PREFETCH = 2048  # bytes ahead


@dataclass(frozen=True)
class Strip:
    """A strip's tiles, the rows that its totals start from (or None for zeros), and their place."""

    tiles: View
    start: View | None
    out: View

    def skip(self, rows: Index) -> Strip:
        return Strip(self.tiles, self.start and self.start.skip(rows), self.out.skip(rows))

    def initial(self, row: Index, lane: int, lanes: int = LANES) -> Value:
        return self.start[row].skip(lane).load(lanes) if self.start else constant(0.0, F32, lanes)


def multiply_floats(strips: list[Strip], length: Index, x: View, rows: Index) -> None:
    """out[:rows, :32] = x[:rows, :length] @ tiles[:length] + start[:rows, :32], for each strip."""
    if isinstance(rows, int):
        _sweep(strips, length, x, rows, VECTORS, prefetch=False)
        return
    most = processor().float_rows
    for first, count in _row_groups(rows, most):
        # Few rows leave registers free for the whole strip, which is then read only once.
        width = STRIP if count <= max(1, most // 3) else LANES * processor().vectors
        for left in range(0, STRIP, width):
            lanes = range(left, left + width, LANES)
            _sweep([strip.skip(first) for strip in strips], length, x.skip(first), count, lanes)


def _row_groups(rows: Value, most: int) -> Iterator[tuple[Value, int]]:
    for first in loop(0, rows - rows % most, most):
        yield first, most
    yield from leftover_rows(rows, most)


def leftover_rows(rows: Value, most: int) -> Iterator[tuple[Value, int]]:
    """The first and the count of those after the last full group. Each count gets its own code."""
    for count in range(1, most):
        with when((rows % most).equals(count)):
            yield rows - count, count


def _sweep(
    strips: list[Strip], length: Index, x: View, rows: int, lanes: range, prefetch: bool = True
) -> None:
    """Go once along each strip's tiles, with the totals of these rows and lanes in registers."""
    places = list(product(range(rows), lanes))
    totals = [{place: Variable(strip.initial(*place)) for place in places} for strip in strips]
    for index in loop(0, length):
        for strip, own in zip(strips, totals, strict=True):
            if prefetch:
                strip.tiles[index].prefetch(PREFETCH)
            weights = {lane: _floats(strip.tiles[index], lane) for lane in lanes}
            for (row, lane), total in own.items():
                total.value = multiply_add(weights[lane], x[row][index].load(), total.value)
    for strip, own in zip(strips, totals, strict=True):
        for (row, lane), total in own.items():
            strip.out[row].skip(lane).store(total.value)


def _floats(tile: View, lane: int) -> Value:
    (name,) = tile.dtype.names or ()
    bits = tile[name].skip(lane).load(LANES)
    if name == "half":
        return from_half(bits)
    return (bits.convert("zext", I32) << 16 if name == "brain" else bits).reinterpret(F32)
