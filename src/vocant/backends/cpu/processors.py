"""All that differs between processors: a dot product of bytes, and how much fits in registers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from llvmlite import binding, ir
from numba.core import codegen, config
from numpy._core._multiarray_umath import __cpu_features__

from vocant.backends.cpu.tiles import Format
from vocant.backends.cpu.tracing import (
    F16,
    F32,
    I8,
    I16,
    I32,
    Value,
    builder,
    instruction,
    opaque,
)

LANES = 16  # of 32 bits in a traced vector, which LLVM splits over as many registers as it takes


@dataclass(frozen=True)
class Dot:
    """A way to add four products of bytes to each lane."""

    step: Callable[[Value, Value, Value], Value]  # of sums, weights and inputs
    lanes: int = LANES  # that `step` takes
    signed: bool = False  # whether it reads weights as signed bytes
    split_sums: bool = False  # a lane holds two sums of 16 bits: of inputs 0 and 1, and of 2 and 3

    def add(self, sums: Value, weights: Value, inputs: Value) -> Value:
        return _by_register(self.lanes, self.step, sums, weights, inputs)

    def total(self, sums: Value, factors: Value) -> Value:
        """Split sums are joined by a multiplication, so each has a factor at no cost."""
        return _by_register(self.lanes, _join_halves, sums, factors) if self.split_sums else sums

    def centres(self, form: Format) -> bool:
        """Whether weights must have their zero point taken off first, to fit a signed byte."""
        return self.signed and form.bits == 8

    def runs(self, form: Format) -> int:
        """How many times in a block the sums start afresh."""
        return 2 if self.split_sums and form.bits == 8 else form.groups


@dataclass(frozen=True)
class Processor:
    name: str
    needs: frozenset[str]  # LLVM's names for the features
    dot: Dot
    vectors: int  # of float outputs computed together
    integer_rows: int  # of inputs computed together
    float_rows: int
    halves: bool = True  # whether it converts 16-bit floats


def _by_register(lanes: int, step: Callable[..., Value], *vectors: Value) -> Value:
    """Apply `step` to each run of so many lanes: a processor's own instructions have one width."""
    runs = [range(first, first + lanes) for first in range(0, LANES, lanes)]
    parts = [step(*(vector.spread(LANES).pick(run) for vector in vectors)) for run in runs]
    while len(parts) > 1:
        pairs = zip(parts[::2], parts[1::2], strict=True)
        parts = [a.pick(range(2 * a.lanes), b) for a, b in pairs]
    return parts[0]


def _vnni(sums: Value, weights: Value, inputs: Value) -> Value:
    kind = I8 if binding.llvm_version_info[0] >= 22 else I32
    sides = weights.reinterpret(kind), inputs.reinterpret(kind)
    return instruction("llvm.x86.avx512.vpdpbusd.512", sums.code.type, sums, *sides)


def _pair_products(weights: Value, inputs: Value) -> Value:
    sides = weights.reinterpret(I8), inputs.reinterpret(I8)
    return instruction("llvm.x86.avx2.pmadd.ub.sw", ir.VectorType(I16, 16), *sides)


def _join_halves(sums: Value, factors: Value) -> Value:
    sides = sums.reinterpret(I16), factors.reinterpret(I16)
    return opaque(instruction("llvm.x86.avx2.pmadd.wd", ir.VectorType(I32, 8), *sides))


def _avx2(sums: Value, weights: Value, inputs: Value) -> Value:
    """The sums may wrap on the way, but with the zero point taken off they end within 16 bits."""
    return opaque((sums.reinterpret(I16) + _pair_products(weights, inputs)).reinterpret(I32))


def _arm(sums: Value, weights: Value, inputs: Value) -> Value:
    # LLVM does not know of the instruction on every processor that has it, nor llvmlite of this.
    set.add(builder().function.attributes, '"target-features"="+neon,+dotprod"')
    sides = weights.reinterpret(I8), inputs.reinterpret(I8)
    return instruction("llvm.aarch64.neon.sdot.v4i32.v16i8", sums.code.type, sums, *sides)


def _plain(sums: Value, weights: Value, inputs: Value) -> Value:
    a, b = (side.reinterpret(I8).convert("sext", I32) for side in (weights, inputs))
    return sum(((a * b).pick(range(byte, 4 * LANES, 4)) for byte in range(4)), sums)


PROCESSORS = (
    Processor(
        "AVX-512 VNNI", frozenset({"+avx512vnni", "+avx512bw"}), Dot(_vnni),
        vectors=2, integer_rows=6, float_rows=8,
    ),
    Processor(
        "AVX2", frozenset({"+avx2", "+fma", "+f16c"}), Dot(_avx2, 8, split_sums=True),
        vectors=1, integer_rows=2, float_rows=6,
    ),
    Processor(
        "Arm", frozenset({"+dotprod"}), Dot(_arm, 4, signed=True),
        vectors=1, integer_rows=2, float_rows=6,
    ),
    Processor(
        "plain", frozenset(), Dot(_plain, signed=True),
        vectors=1, integer_rows=1, float_rows=2, halves=False,
    ),
)  # fmt: skip


@cache
def processor() -> Processor:
    """The best variant for what Numba compiles for: this CPU, unless NUMBA_CPU_FEATURES is set."""
    if (features := config.CPU_FEATURES) is None:
        # On Arm, LLVM does not report the dot product under Linux, nor any feature under macOS.
        features = codegen.get_host_cpu_features() + ",+dotprod" * __cpu_features__.get(
            "ASIMDDP", 0
        )
    return next(each for each in PROCESSORS if each.needs.issubset(features.split(",")))


def from_half(bits: Value) -> Value:
    if processor().halves:
        return bits.reinterpret(F16).convert("fpext", F32)
    wide = bits.convert("zext", I32)
    return ((wide & 0x7FFF) << 13 | (wide >> 15) << 31).reinterpret(F32) * 2.0**112
