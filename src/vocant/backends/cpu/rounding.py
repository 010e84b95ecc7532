"""Round a quantised matrix's inputs to bytes, so that its product can be taken in integers."""

from operator import add

import numpy as np

from vocant.backends.cpu.compiling import Kernel
from vocant.backends.cpu.pointwise import share
from vocant.backends.cpu.processors import processor
from vocant.backends.cpu.tiles import Format
from vocant.backends.cpu.tracing import F32, I8, I16, I32, Value, View, call, constant, greatest
from vocant.weights.quants import BLOCK

# A block of inputs. Each run of them has an offset, which centres the weights' integers on zero,
# and with split sums a factor of the scale. Weights with a minimum need each group's sum too.
ROUNDED = np.dtype([
    ("fours", "i4", BLOCK // 4), ("scale", "f4"),
    ("offsets", "i4", 2), ("factors", "i4", 2), ("sums", "f4", 2),
])  # fmt: skip
LARGEST_BYTE, LARGEST_WORD = 127, 32767
LARGEST_FACTOR = 2**14  # four words times this fit in a lane


@Kernel
def round_inputs(part: Value, parts: Value, tiles: View, x: View, out: View) -> None:
    """out: (rows, blocks) of ROUNDED, for weights in such `tiles`."""
    for block in share(part, parts, out.shape[0] * out.shape[1]):
        _round(x.skip(block * BLOCK, 1), out.skip(block, 1), Format.of_tile(tiles.dtype))


def _round(x: View, block: View, form: Format) -> None:
    dot, values = processor().dot, x.load(BLOCK)
    run = BLOCK // dot.runs(form)
    if dot.split_sums:
        apart = run - 1 & ~2  # the bits in which inputs differ that go into one sum
        finest = _finest_steps(values, apart, form)
        scale = finest.reduce(greatest) * (1 / LARGEST_FACTOR)
        factors = call("llvm.ceil", finest / scale)
        block["factors"].store(factors.convert("fptosi", I32).convert("trunc", I16))
        steps, owners = factors * scale, [n // run * 2 + n // 2 % 2 for n in range(BLOCK)]
    else:
        apart, scale = run - 1, _byte_step(abs(values).reduce(greatest))
        steps, owners = scale.spread(BLOCK // run), [0] * BLOCK

    integers = call("llvm.rint", values * (constant(1.0, F32) / steps).pick(owners))
    block["scale"].store(scale)
    block["fours"].store(integers.convert("fptosi", I32).convert("trunc", I8))
    sums = integers.fold(apart, add)
    offsets = sums.convert("fptosi", I32) * (0 if dot.centres(form) else -form.middle)
    block["offsets"].store(offsets.convert("trunc", I16) if dot.split_sums else offsets)
    if form.minima:
        block["sums"].store((sums * steps).fold(sums.lanes // form.groups - 1, add))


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
