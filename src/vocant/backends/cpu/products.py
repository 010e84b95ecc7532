"""Matrix products: one body for floats, and one for every quantised format on every processor.

Each output is summed over its inputs in the same order, whichever rows it is computed beside and
whichever thread computes it. Results therefore depend on neither the batch nor the thread count.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

from vocant.backends.cpu.compiling import Kernel
from vocant.backends.cpu.pointwise import share
from vocant.backends.cpu.processors import LANES, from_half, processor
from vocant.backends.cpu.tiles import CACHE_LINE, STRIP, Format, is_quantised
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
)  # fmt: skip
from vocant.weights.quants import BLOCK, EACH_BYTE

STREAMS = 4  # which the processor prefetches better than it can be told to
PREFETCH = 2048  # bytes ahead

Totals = dict[tuple[int, int], Variable]  # by row, and by first output within the strip


@dataclass(frozen=True)
class Strip:
    """A strip's tiles, the rows that its totals start from (or None for zeros), and their place."""

    tiles: View
    start: View | None
    out: View

    def skip(self, rows: Index) -> Strip:
        return Strip(self.tiles, self.start and self.start.skip(rows), self.out.skip(rows))

    def initial(self, row: int, lane: int) -> Value:
        return self.start[row].skip(lane).load(LANES) if self.start else constant(0.0, F32, LANES)


@Kernel
def multiply(
    part: Value, parts: Value, tiles: View, bias: View, x: View,
    chunk: Value, slices: Value, out: View,
) -> None:  # fmt: skip
    """out = x @ weights.T + bias, in tasks of `chunk` rows by one of `slices` of the strips."""
    (strips, length), rows = tiles.shape, x.shape[0]

    def strip(number: Value, first: Index = 0) -> Strip:
        start = replace(bias.skip(number * STRIP), strides=(0, *bias.strides))
        return Strip(tiles[number], start, out.skip(first).skip(number * STRIP, 1))

    for task in share(part, parts, (rows + chunk - 1) // chunk * slices):
        first, begin = task // slices * chunk, task % slices * strips // slices
        end = (task % slices + 1) * strips // slices
        # One row waits only for memory, which is fastest when read at several places at once.
        apart = where(rows.equals(1), (end - begin) // STREAMS, 0)
        for number in loop(begin, begin + apart):
            streams = [strip(number + n * apart) for n in range(STREAMS)]
            _sweep(streams, length, x, range(1), range(0, STRIP, LANES))
        for number in loop(begin + STREAMS * apart, end):
            multiply_strip(strip(number, first), length, x.skip(first), least(rows - first, chunk))


def multiply_strip(strip: Strip, length: Index, x: View, rows: Value) -> None:
    """out[:rows, :32] = x[:rows, :length] @ tiles[:length] + start[:rows, :32]."""
    cpu, quantised = processor(), is_quantised(strip.tiles.dtype)
    most = cpu.integer_rows if quantised else cpu.float_rows
    passes = greatest(rows // most, 1) * (STRIP // (LANES * cpu.vectors))
    stride = (passes + strip.tiles.dtype.itemsize - 1) // passes

    def fetch_next(turn: Value, tiles: View, index: Value) -> None:
        """Each pass over this strip fetches its share of the next."""
        for at in loop(0, stride, CACHE_LINE):
            tiles[length].prefetch((turn * length + index) * stride + at)

    for first, count in _row_groups(rows, most):
        # Few rows leave registers free for the whole strip, which is then read only once.
        few = count <= max(1, most // 3)
        width = STRIP if few else LANES * cpu.vectors
        for left in range(0, STRIP, width):
            turn = first // most * (STRIP // width) + left // width
            fetch = partial(fetch_next, turn) if quantised and not few else _fetch_ahead
            lanes = range(left, left + width, LANES)
            _sweep([strip.skip(first)], length, x.skip(first), range(count), lanes, fetch)


def _sweep(
    strips: list[Strip], length: Index, x: View, rows: range, lanes: range,
    fetch: Callable[[View, Value], None] = lambda tiles, index: None,
) -> None:  # fmt: skip
    """Go once along each strip's tiles, with the totals of these rows and lanes in registers."""
    advance = _add_block if is_quantised(strips[0].tiles.dtype) else _add_input
    totals = [
        {(row, lane): Variable(strip.initial(row, lane)) for row, lane in product(rows, lanes)}
        for strip in strips
    ]
    for index in loop(0, length):
        for strip, own in zip(strips, totals, strict=True):
            fetch(strip.tiles, index)
            advance(strip.tiles[index], [x[row][index] for row in rows], own)
    for strip, own in zip(strips, totals, strict=True):
        for (row, lane), total in own.items():
            strip.out[row].skip(lane).store(total.value)


def _fetch_ahead(tiles: View, index: Value) -> None:
    for line in range(0, tiles.dtype.itemsize, CACHE_LINE):
        tiles[index].prefetch(PREFETCH + line)


def _row_groups(rows: Value, most: int) -> Iterator[tuple[Value, int]]:
    """Loop over the rows, as many at a time as registers hold. Each count gets its own code."""
    for first in loop(0, rows, most):
        for count in range(1, most + 1):
            with when(least(rows - first, most).equals(count)):
                yield first, count


def _add_input(tile: View, inputs: list[View], totals: Totals) -> None:
    weights = {lane: _floats(tile, lane) for row, lane in totals if row == 0}
    for (row, lane), total in totals.items():
        total.value = multiply_add(weights[lane], inputs[row].load(), total.value)


def _floats(tile: View, lane: int) -> Value:
    (name,) = tile.dtype.names or ()
    bits = tile[name].skip(lane).load(LANES)
    if name == "half":
        return from_half(bits)
    return (bits.convert("zext", I32) << 16 if name == "brain" else bits).reinterpret(F32)


def _add_block(tile: View, inputs: list[View], totals: Totals) -> None:
    form = Format.of_tile(tile.dtype)
    dot, steps = processor().dot(form.bits), BLOCK // 4 // form.groups
    lanes = [lane for row, lane in totals if row == 0]
    for group in range(form.groups):
        sums = {
            (row, lane): inputs[row]["offsets"][group].load().spread(LANES) for row, lane in totals
        }
        for step in range(group * steps, (group + 1) * steps):
            flip = 0x80 * EACH_BYTE * dot.signed
            weights = {lane: _integers(tile, form, step, lane) ^ flip for lane in lanes}
            for row, lane in totals:
                four = inputs[row]["fours"][step].load()
                sums[row, lane] = dot.add(sums[row, lane], weights[lane], four)
        for (row, lane), total in totals.items():
            scales = from_half(tile["scales"][group].skip(lane).load(LANES))
            products = dot.total(sums[row, lane]).convert("sitofp", F32)
            total.value = multiply_add(products, scales * inputs[row]["scale"].load(), total.value)
            if form.minima:
                minima = from_half(tile["minima"][group].skip(lane).load(LANES))
                centres = multiply_add(scales, form.middle, minima)
                total.value = multiply_add(centres, inputs[row]["sums"][group].load(), total.value)


def _integers(tile: View, form: Format, step: int, lane: int) -> Value:
    """Put weights 4 x step to 4 x step + 3 together from their planes, one in each byte."""
    integers, low = constant(0, I32, LANES), 0
    for width in form.planes:
        words = tile[f"plane{width}"][step % width].skip(lane).load(LANES)
        shift, mask = step // width * width - low, (2**width - 1 << low) * EACH_BYTE
        integers |= (words >> shift if shift >= 0 else words << -shift) & mask
        low += width
    return integers
