"""Round a quantised matrix's inputs to bytes, so that its product can be taken in integers."""

from collections.abc import Iterator
from operator import add

import numpy as np

from vocant.backends.cpu.compiling import Kernel
from vocant.backends.cpu.pointwise import share
from vocant.backends.cpu.processors import processor
from vocant.backends.cpu.tiles import Format
from vocant.backends.cpu.tracing import (
    F32,
    I8,
    I16,
    I32,
    Value,
    Variable,
    View,
    call,
    constant,
    greatest,
    loop,
)
from vocant.weights.quants import BLOCK

# A block of inputs. Each run of them has an offset, which centres the weights' integers on zero.
# Split sums each have a factor of the scale, which is then the whole row's and is applied last.
# Weights with a minimum need each group's sum too.
ROUNDED = np.dtype([
    ("fours", "i4", BLOCK // 4), ("scale", "f4"),
    ("offsets", "i4", 2), ("factors", "i4", 2), ("sums", "f4", 2),
])  # fmt: skip
LARGEST_BYTE, LARGEST_WORD = 127, 32767
LARGEST_FACTOR = 2**14  # four words times this fit in a lane


@Kernel
def round_inputs(part: Value, parts: Value, tiles: View, x: View, out: View) -> None:
    """out: (rows, blocks) of ROUNDED, for weights in such `tiles`."""
    round_row = _round_by_sums if processor().dot.split_sums else _round_by_blocks
    for row in share(part, parts, out.shape[0]):
        round_row(x[row], out[row], Format.of_tile(tiles.dtype))


def _round_by_blocks(x: View, blocks: View, form: Format) -> None:
    runs = processor().dot.runs(form)
    for values, block in _blocks(x, blocks):
        block["scale"].store(scale := _byte_step(abs(values).reduce(greatest)))
        _round(values, scale.spread(runs), [0] * BLOCK, BLOCK // runs - 1, block, form)


def _round_by_sums(x: View, blocks: View, form: Format) -> None:
    """Each sum's step is a whole multiple of a scale that all of the row's blocks share."""
    run = BLOCK // processor().dot.runs(form)
    apart, sums = run - 1 & ~2, 2 * BLOCK // run  # the bits in which one sum's inputs differ
    coarsest = Variable(constant(0.0, F32, sums))
    for values, block in _blocks(x, blocks):
        finest = _finest_steps(values, apart, form)
        block["fours"].store(finest)  # they wait here for the second pass
        coarsest.value = greatest(coarsest.value, finest)
    scale = coarsest.value.reduce(greatest) * (1 / LARGEST_FACTOR)
    owners = [n // run * 2 + n // 2 % 2 for n in range(BLOCK)]
    for values, block in _blocks(x, blocks):
        factors = call("llvm.ceil", block["fours"].load(sums, F32) / scale)
        block["scale"].store(scale)
        block["factors"].store(factors.convert("fptosi", I32).convert("trunc", I16))
        _round(values, factors * scale, owners, apart, block, form)


def _blocks(x: View, blocks: View) -> Iterator[tuple[Value, View]]:
    for number in loop(0, blocks.shape[0]):
        yield x[number * BLOCK].load(BLOCK), blocks[number]


def _round(
    values: Value, steps: Value, owners: list[int], apart: int, block: View, form: Format
) -> None:
    """Each input takes its owner's step. Places that differ only in `apart`'s bits share a sum."""
    dot = processor().dot
    integers = call("llvm.rint", values * (constant(1.0, F32) / steps).pick(owners))
    block["fours"].store(integers.convert("fptosi", I32).convert("trunc", I8))
    sums = integers.fold(apart, add)
    offsets = sums.convert("fptosi", I32) * (0 if dot.centres(form) else -form.middle)
    block["offsets"].store(offsets.convert("trunc", I16) if dot.split_sums else offsets)
    if form.minima:
        units = steps / block["scale"].load() if dot.split_sums else steps
        block["sums"].store((sums * units).fold(sums.lanes // form.groups - 1, add))


def _finest_steps(values: Value, apart: int, form: Format) -> Value:
    """For each sum of 16 bits, a step for its inputs with which no weights can overflow it."""
    sizes, count = abs(values), 2 ** apart.bit_count()
    if form.bits == 8:  # two products are added first, and would saturate
        sizes = greatest(sizes, abs(values + values.pick([n ^ 1 for n in range(BLOCK)])))
    steps = _byte_step(sizes.fold(apart, greatest))
    mean = int(LARGEST_WORD / form.middle / count - 0.5)  # that they may have before rounding
    if mean >= LARGEST_BYTE:
        return steps
    return greatest(steps, abs(values).fold(apart, add) * (1 / (mean * count)))


def _byte_step(largest: Value) -> Value:
    return greatest(largest, 1e-24) * (1 / LARGEST_BYTE)  # so that no scale is subnormal
