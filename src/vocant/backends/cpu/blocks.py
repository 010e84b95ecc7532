"""The product of quantised strips and rounded inputs: one body for every format and processor.

A tile serves all the rows before the next is read, while their totals wait in the first-level
cache. So weights flow from memory at an even pace, and the registers are left to integer sums.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched, product

import numpy as np

from vocant.backends.cpu.processors import LANES, from_half, processor
from vocant.backends.cpu.strips import VECTORS, Strip
from vocant.backends.cpu.tiles import STRIP, Format
from vocant.backends.cpu.tracing import (
    F32,
    I32,
    Index,
    Value,
    View,
    constant,
    loop,
    multiply_add,
    scratch,
    when,
    where,
)
from vocant.weights.quants import BLOCK, EACH_BYTE

MOST_ROWS = 96  # that the totals have room for
PREFETCH = 4096  # bytes ahead
PREFETCH_PARTS = 4  # of a tile: asking for all of it at once holds the arithmetic up
STEPS = range(BLOCK // 4)  # each takes four inputs


@dataclass(frozen=True)
class Weights:
    """A tile's numbers, by step or by group, and then by lane."""

    form: Format
    integers: Callable[[int, int], Value]
    scales: Callable[[int, int], Value]
    minima: Callable[[int, int], Value]

    @classmethod
    def of(cls, tile: View) -> Weights:
        """Each is read where it is used."""

        def halves(field: str, group: int, lane: int) -> Value:
            return from_half(tile[field][group][lane].load(LANES))

        scales, minima = partial(halves, "scales"), partial(halves, "minima")
        return cls(Format.of_tile(tile.dtype), partial(_integers, tile), scales, minima)

    def unpacked(self) -> Weights:
        """What takes work to read is read now, once for all the rows. LLVM finds it room."""

        def now(read: Callable[[int, int], Value], count: int) -> Callable[[int, int], Value]:
            ready = {place: read(*place) for place in product(range(count), VECTORS)}
            return lambda *place: ready[place]

        integers = self.integers if self.form.bits == 8 else now(self.integers, len(STEPS))
        return replace(self, integers=integers, scales=now(self.scales, self.form.groups))


def multiply_blocks(strips: list[Strip], length: Value, x: View, rows: Index) -> None:
    """Go once along each strip. x: (rows, blocks) of ROUNDED. Several strips take a single row.

    A convolution's strips are longer than a row of x: each further tap reads the next row.
    """
    room, width = rows if isinstance(rows, int) else MOST_ROWS, x.shape[1]
    totals = [scratch((room, STRIP), np.dtype(np.float32)) for _ in strips]
    for tap in loop(0, length // width):
        for own in totals:
            for row in loop(0, rows):
                own[row].store(constant(0.0, F32, STRIP))
        for index in loop(tap * width, (tap + 1) * width):
            for strip, own in zip(strips, totals, strict=True):
                _add_tile(strip.tiles[index], x.skip(index, 1), rows, own)
        for strip, own in zip(strips, totals, strict=True):
            for row in loop(0, rows):
                before = where(tap > 0, strip.out[row].load(STRIP), strip.initial(row, 0, STRIP))
                # Split sums come with one scale for a whole row, so it is applied only now.
                scale = x[row + tap][0]["scale"].load() if processor().dot.split_sums else 1
                strip.out[row].store(multiply_add(own[row].load(STRIP), scale, before))


def _add_tile(tile: View, blocks: View, rows: Index, totals: View) -> None:
    weights, most = Weights.of(tile), processor().integer_rows
    if isinstance(rows, int):
        _add_rows(weights, blocks, rows, totals)
        return
    part = tile.dtype.itemsize // PREFETCH_PARTS
    with when(rows < most * PREFETCH_PARTS):
        tile.prefetch(PREFETCH, tile.dtype.itemsize)
    with when(rows > most - 1):
        ready = weights.unpacked()
        for group in loop(0, rows // most):
            with when(group < PREFETCH_PARTS):
                tile.prefetch(PREFETCH + group * part, part)
            _add_rows(ready, blocks.skip(group * most), most, totals.skip(group * most))
    for count in range(1, most):
        with when((rows % most).equals(count)):
            _add_rows(weights, blocks.skip(rows - count), count, totals.skip(rows - count))


def _add_rows(weights: Weights, blocks: View, rows: int, totals: View) -> None:
    """Add a tile's products with each of so many rows' blocks to that row's totals."""
    form, dot, own = weights.form, processor().dot, [blocks[row] for row in range(rows)]
    runs = list(enumerate(batched(STEPS, len(STEPS) // dot.runs(form), strict=True)))

    def sums_of(run: int, steps: tuple[int, ...]) -> dict[tuple[int, int], Value]:
        sums: dict[tuple[int, int], Value] = {}
        for step in steps:
            integers = {lane: weights.integers(step, lane) for lane in VECTORS}
            for row, block in enumerate(own):
                four, offset = block["fours"][step].load(), block["offsets"][run].load()
                for lane in VECTORS:
                    sums[row, lane] = dot.add(sums.get((row, lane), offset), integers[lane], four)
        factors = [block["factors"][run].load() for block in own]
        return {(row, lane): dot.total(sums[row, lane], factors[row]) for row, lane in sums}

    for group, its_runs in enumerate(batched(runs, len(runs) // form.groups, strict=True)):
        first, *others = (sums_of(*run) for run in its_runs)
        scales = {lane: weights.scales(group, lane) for lane in VECTORS}
        centres = {
            lane: multiply_add(scales[lane], form.middle, weights.minima(group, lane))
            for lane in VECTORS
            if form.minima
        }
        for row, block in enumerate(own):
            scale = 1 if dot.split_sums else block["scale"].load()
            inputs_sum = block["sums"][group].load()
            for lane in VECTORS:
                products = sum((other[row, lane] for other in others), first[row, lane])
                total = totals[row][lane].load(LANES)
                total = multiply_add(products.convert("sitofp", F32), scales[lane] * scale, total)
                if centres:
                    total = multiply_add(centres[lane], inputs_sum, total)
                totals[row][lane].store(total)


def _integers(tile: View, step: int, lane: int) -> Value:
    """Put weights 4 x step to 4 x step + 3 together from their planes, one in each byte."""
    form, integers, low = Format.of_tile(tile.dtype), constant(0, I32, LANES), 0
    for width in form.planes:
        words = tile[f"plane{width}"][step % width][lane].load(LANES)
        shift, mask = step // width * width - low, (2**width - 1 << low) * EACH_BYTE
        integers |= (words >> shift if shift >= 0 else words << -shift) & mask
        low += width
    return integers ^ 0x80 * EACH_BYTE * processor().dot.centres(form)
