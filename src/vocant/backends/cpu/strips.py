"""The product of float strips and their inputs, with the totals in registers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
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
    greatest,
    least,
    loop,
    multiply_add,
    when,
    where,
)

VECTORS = range(0, STRIP, LANES)  # the first output of each


@dataclass(frozen=True)
class Strip:
    """A strip's tiles, the rows that its totals start from (or None for zeros), and their place."""

    tiles: View
    start: View | None
    out: View
    following: View  # the tiles that will be wanted next

    def skip(self, rows: Index) -> Strip:
        return replace(self, start=self.start and self.start.skip(rows), out=self.out.skip(rows))

    def initial(self, row: Index, lane: int, lanes: int = LANES) -> Value:
        return self.start[row].skip(lane).load(lanes) if self.start else constant(0.0, F32, lanes)


def multiply_floats(strips: list[Strip], length: Index, x: View, rows: Index) -> None:
    """out[:rows, :32] = x[:rows, :length] @ tiles[:length] + start[:rows, :32], for each strip.

    Several strips take a fixed count of rows. A single one is swept once for each group of rows,
    and meanwhile the following one is fetched at an even pace.
    """
    if isinstance(rows, int):
        _sweep(strips, length, x, rows, VECTORS, fetch=lambda: None)
        return
    (strip,), most, fetched = strips, processor().float_rows, Variable(constant(0))

    def fetch(pace: Value) -> None:
        strip.following.prefetch(fetched.value, strip.tiles.dtype.itemsize)
        fetched.value += pace

    for first, count in _row_groups(rows, most):
        # Few rows leave registers free for the whole strip, which is then read only once.
        width = STRIP if count <= max(1, most // 3) else LANES * processor().vectors
        share = strip.tiles.dtype.itemsize * width // STRIP * count
        pace = (rows - 1 + share) // rows  # bytes for each tile: this sweep's part of the work
        for left in range(0, STRIP, width):
            lanes = range(left, left + width, LANES)
            _sweep([strip.skip(first)], length, x.skip(first), count, lanes, partial(fetch, pace))


def _row_groups(rows: Value, most: int) -> Iterator[tuple[Value, int]]:
    """Loop over (first, count). Each count gets its own code."""

    def edge(row: Value) -> Value:
        """A last row is not left alone: it has too few totals to keep the processor busy."""
        return where((rows - row).equals(1), greatest(row - 1, 0), least(row, rows))

    for row in loop(0, rows, most):
        for count in range(1, most + 1):
            with when((edge(row + most) - edge(row)).equals(count)):
                yield edge(row), count


def _sweep(
    strips: list[Strip], length: Index, x: View, rows: int, lanes: range, fetch: Callable[[], None]
) -> None:
    """Go once along each strip's tiles, with the totals of these rows and lanes in registers."""
    places = list(product(range(rows), lanes))
    totals = [{place: Variable(strip.initial(*place)) for place in places} for strip in strips]
    for index in loop(0, length):
        fetch()
        for strip, own in zip(strips, totals, strict=True):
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
