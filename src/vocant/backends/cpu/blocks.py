"""The product of quantised strips and rounded inputs: one body for every format and processor.

A tile serves all the rows before the next is read, while their totals wait in the first-level
cache. So weights flow from memory at an even pace, and the registers are left to integer sums.
"""

from collections.abc import Callable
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
)
from vocant.weights.quants import BLOCK, EACH_BYTE

MOST_ROWS = 96  # that the totals have room for
PREFETCH = 2048  # bytes ahead
STEPS = range(BLOCK // 4)  # each takes four inputs

type Integers = Callable[[int, int], Value]  # of a step and a lane


def multiply_blocks(strips: list[Strip], length: Index, x: View, rows: Index) -> None:
    """Go once along each strip. x: (rows, length) of ROUNDED. Several strips take a single row."""
    room = rows if isinstance(rows, int) else MOST_ROWS
    totals = [scratch((room, STRIP), np.dtype(np.float32)) for _ in strips]
    for strip, own in zip(strips, totals, strict=True):
        for row in loop(0, rows):
            own[row].store(strip.initial(row, 0, STRIP))
    for index in loop(0, length):
        for strip, own in zip(strips, totals, strict=True):
            tile, blocks = strip.tiles[index], x.skip(index, 1)
            if isinstance(rows, int):
                _add_rows(tile, partial(_integers, tile), blocks, rows, own)
            else:
                tile.prefetch(PREFETCH)
                _add_tile(tile, blocks, rows, own)
    for strip, own in zip(strips, totals, strict=True):
        for row in loop(0, rows):
            strip.out[row].store(own[row].load(STRIP))


def _add_tile(tile: View, blocks: View, rows: Value, totals: View) -> None:
    most = processor().integer_rows
    with when(rows > most - 1):
        integers = _unpacked(tile)
        for first in loop(0, rows - rows % most, most):
            _add_rows(tile, integers, blocks.skip(first), most, totals.skip(first))
    for count in range(1, most):
        with when((rows % most).equals(count)):
            first = rows - count
            _add_rows(tile, partial(_integers, tile), blocks.skip(first), count, totals.skip(first))


def _add_rows(tile: View, integers: Integers, blocks: View, rows: int, totals: View) -> None:
    """Add the tile's products with each of so many rows' blocks to that row's totals."""
    form, own = Format.of_tile(tile.dtype), [blocks[row] for row in range(rows)]
    dot = processor().dot
    runs = list(enumerate(batched(STEPS, len(STEPS) // dot.runs(form), strict=True)))

    def sums_of(run: int, steps: tuple[int, ...]) -> dict[tuple[int, int], Value]:
        sums: dict[tuple[int, int], Value] = {}
        for step in steps:
            weights = {lane: integers(step, lane) for lane in VECTORS}
            for row, block in enumerate(own):
                four, offset = block["fours"][step].load(), block["offsets"][run].load()
                for lane in VECTORS:
                    sums[row, lane] = dot.add(sums.get((row, lane), offset), weights[lane], four)
        factors = [block["factors"][run].load() for block in own]
        return {(row, lane): dot.total(sums[row, lane], factors[row]) for row, lane in sums}

    for group, its_runs in enumerate(batched(runs, len(runs) // form.groups, strict=True)):
        first, *others = (sums_of(*run) for run in its_runs)
        scales = {lane: _halves(tile["scales"][group], lane) for lane in VECTORS}
        centres = {
            lane: multiply_add(scales[lane], form.middle, _halves(tile["minima"][group], lane))
            for lane in VECTORS
            if form.minima
        }
        for row, block in enumerate(own):
            scale, inputs_sum = block["scale"].load(), block["sums"][group].load()
            for lane in VECTORS:
                products = sum((other[row, lane] for other in others), first[row, lane])
                total = totals[row][lane].load(LANES)
                total = multiply_add(products.convert("sitofp", F32), scales[lane] * scale, total)
                if centres:
                    total = multiply_add(centres[lane], inputs_sum, total)
                totals[row][lane].store(total)


def _halves(halves: View, lane: int) -> Value:
    return from_half(halves[lane].load(LANES))


def _unpacked(tile: View) -> Integers:
    """Narrow integers are put together once for all the rows. LLVM finds them room."""
    if Format.of_tile(tile.dtype).bits == 8:
        return partial(_integers, tile)
    ready = {place: _integers(tile, *place) for place in product(STEPS, VECTORS)}
    return lambda step, lane: ready[step, lane]


def _integers(tile: View, step: int, lane: int) -> Value:
    """Put weights 4 x step to 4 x step + 3 together from their planes, one in each byte."""
    form, integers, low = Format.of_tile(tile.dtype), constant(0, I32, LANES), 0
    for width in form.planes:
        words = tile[f"plane{width}"][step % width][lane].load(LANES)
        shift, mask = step // width * width - low, (2**width - 1 << low) * EACH_BYTE
        integers |= (words >> shift if shift >= 0 else words << -shift) & mask
        low += width
    return integers ^ 0x80 * EACH_BYTE * processor().dot.centres(form)
