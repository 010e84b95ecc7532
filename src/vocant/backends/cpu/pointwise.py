"""Kernels that go over their input once: activations, norms and depthwise convolutions."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from vocant.backends.cpu.cache import LENGTH, POSITION, SEQUENCE
from vocant.backends.cpu.compiling import Kernel
from vocant.backends.cpu.processors import LANES
from vocant.backends.cpu.tracing import (
    F32,
    I32,
    Value,
    Variable,
    View,
    call,
    constant,
    greatest,
    least,
    loop,
    multiply_add,
    when,
    where,
)  # fmt: skip

ELEMENT_WORK = 32  # multiplications that take as long as one element of such a kernel

LOG2_E = math.log2(math.e)
ROUNDER = 1.5 * 2**23  # a float added to it becomes a whole number, held in the lowest bits
# With the least relative error from -1/2 to 1/2.
EXP2_TERMS = (1.0, 0.693146978, 0.240222421, 0.0555073374, 0.00967151281, 0.00132647272)
# Abramowitz and Stegun's 7.1.26, good to 1.5e-7.
ERFC_SCALE = 0.3275911
ERFC_TERMS = (0.0, 0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429)
SINE_TERMS = tuple((-1) ** n * math.pi ** (2 * n + 1) / math.factorial(2 * n + 1) for n in range(6))


def exp2(x: Value) -> Value:
    """To about 2e-7, relatively, but never under 2^-100: subnormal numbers are slow."""
    x = least(greatest(x, -100), 126)
    whole = x + ROUNDER
    power = _polynomial(x - (whole - ROUNDER), EXP2_TERMS)
    return (power.reinterpret(I32) + (whole.reinterpret(I32) << 23)).reinterpret(F32)


def _polynomial(x: Value, terms: tuple[float, ...]) -> Value:
    total = constant(terms[-1], F32, x.lanes)
    for term in terms[-2::-1]:
        total = multiply_add(total, x, term)
    return total


def silu_of(x: Value) -> Value:
    return x / (exp2(x * -LOG2_E) + 1)


def _gelu(x: Value) -> Value:
    z = abs(x) * math.sqrt(0.5)
    t = constant(1.0, F32) / multiply_add(z, ERFC_SCALE, 1)
    erfc = _polynomial(t, ERFC_TERMS) * exp2(z * z * -LOG2_E)
    return greatest(x, 0) - abs(x) * erfc * 0.5


def _sigmoid(x: Value) -> Value:
    return constant(1.0, F32) / (exp2(x * -LOG2_E) + 1)


def _tanh(x: Value) -> Value:
    return _sigmoid(x * 2) * 2 - 1


def _elu(x: Value) -> Value:
    return where(x > 0, x, exp2(x * LOG2_E) - 1)


def channels(count: Value) -> Iterator[tuple[Value, int]]:
    """Loop over (first channel, lanes): whole vectors, and then single channels."""
    whole = count - count % LANES
    for first in loop(0, whole, LANES):
        yield first, LANES
    for first in loop(whole, count):
        yield first, 1


def share(part: Value, parts: Value, count: Value) -> Iterator[Value]:
    """Loop over this part's run of so many items."""
    return loop(count * part // parts, count * (part + 1) // parts)


def _map(part: Value, parts: Value, out: View, value: Callable[[Value, Value, int], Value]) -> None:
    for row in share(part, parts, out.shape[0]):
        for at, lanes in channels(out.shape[1]):
            out[row][at].store(value(row, at, lanes))


def _mean(row: View, term: Callable[[Value], Value]) -> Value:
    totals = {lanes: Variable(constant(0.0, F32, lanes)) for lanes in (LANES, 1)}
    for at, lanes in channels(row.shape[0]):
        totals[lanes].value += term(row[at].load(lanes))
    count: Value = row.shape[0].convert("sitofp", F32)
    return (totals[LANES].value.reduce() + totals[1].value.reduce()) / count


def _evening(row: View, mean: Value | float, epsilon: View) -> Value:
    """What brings a row's spread about `mean` to one."""
    variance = _mean(row, lambda value: (value - mean) * (value - mean))
    return constant(1.0, F32) / call("llvm.sqrt", variance + epsilon.load())


@Kernel
def add(part: Value, parts: Value, a: View, b: View, out: View) -> None:
    _map(part, parts, out, lambda row, at, lanes: a[row][at].load(lanes) + b[row][at].load(lanes))


@Kernel
def place(part: Value, parts: Value, x: View, column: Value, count: Value, out: View) -> None:
    """out[:, column : column + count] = x[:, :count]."""
    target = replace(out.skip(column, 1), shape=(out.shape[0], count))
    _map(part, parts, target, lambda row, at, lanes: x[row][at].load(lanes))


@Kernel
def newest(part: Value, parts: Value, x: View, places: View, out: View) -> None:
    """Copy the last row of each sequence."""
    for row in share(part, parts, x.shape[0]):
        with when((places[row][POSITION].load() + 1).equals(places[row][LENGTH].load())):
            for at, lanes in channels(x.shape[1]):
                out[places[row][SEQUENCE].load()][at].store(x[row][at].load(lanes))


@Kernel
def silu(part: Value, parts: Value, x: View, out: View) -> None:
    _map(part, parts, out, lambda row, at, lanes: silu_of(x[row][at].load(lanes)))


@Kernel
def gelu(part: Value, parts: Value, x: View, out: View) -> None:
    _map(part, parts, out, lambda row, at, lanes: _gelu(x[row][at].load(lanes)))


@Kernel
def elu(part: Value, parts: Value, x: View, out: View) -> None:
    _map(part, parts, out, lambda row, at, lanes: _elu(x[row][at].load(lanes)))


@Kernel
def snake(part: Value, parts: Value, x: View, terms: View, out: View) -> None:
    """terms: (2, channels), half turns for each unit of x, and then heights."""

    def rippled(row: Value, at: Value, lanes: int) -> Value:
        value = x[row][at].load(lanes)
        turns = value * terms[0][at].load(lanes)
        turns -= call("llvm.rint", turns)  # which changes only the sine's sign
        sine = _polynomial(turns * turns, SINE_TERMS) * turns
        return multiply_add(sine * sine, terms[1][at].load(lanes), value)

    _map(part, parts, out, rippled)


@Kernel
def lstm_step(
    part: Value, parts: Value, given: View, recalled: View, cell: View, out: View
) -> None:
    """given, recalled: the two terms of (input, forget, cell, output) gates. Has only one part."""
    width = cell.shape[0]
    for at, lanes in channels(width):
        admit, keep, new, show = (
            given[at + n * width].load(lanes) + recalled[at + n * width].load(lanes)
            for n in range(4)
        )
        cell[at].store(held := _sigmoid(keep) * cell[at].load(lanes) + _sigmoid(admit) * _tanh(new))
        out[at].store(_sigmoid(show) * _tanh(held))


@Kernel
def swiglu(part: Value, parts: Value, x: View, out: View) -> None:
    def gated(row: Value, at: Value, lanes: int) -> Value:
        return silu_of(x[row][at].load(lanes)) * x[row][at + out.shape[1]].load(lanes)

    _map(part, parts, out, gated)


@Kernel
def depthwise(
    part: Value, parts: Value, padded: View, filters: View, bias: View, out: View
) -> None:
    """filters: (taps, channels)."""

    def convolved(row: Value, at: Value, lanes: int) -> Value:
        total = Variable(bias[at].load(lanes))
        for tap in loop(0, filters.shape[0]):
            total.value = multiply_add(
                padded[row + tap][at].load(lanes), filters[tap][at].load(lanes), total.value
            )
        return total.value

    _map(part, parts, out, convolved)


@Kernel
def normalise(
    part: Value, parts: Value, x: View, affine: View, epsilon: View, centred: Value, out: View
) -> None:
    """affine: (2, channels), gains and then biases. A layer norm is `centred`, an RMS norm not."""
    for row in share(part, parts, x.shape[0]):
        centre = Variable(constant(0.0, F32))
        with when(centred > 0):
            centre.value = _mean(x[row], lambda value: value)
        mean = centre.value
        scale = _evening(x[row], mean, epsilon)
        for at, lanes in channels(x.shape[1]):
            standard = (x[row][at].load(lanes) - mean) * scale
            out[row][at].store(
                multiply_add(standard, affine[0][at].load(lanes), affine[1][at].load(lanes))
            )


@Kernel
def normalise_heads(part: Value, parts: Value, x: View, gains: View, epsilon: View) -> None:
    """In place. x: (rows, heads, size); gains: (its first heads, size)."""
    for row in share(part, parts, x.shape[0]):
        for head in loop(0, gains.shape[0]):
            scale = _evening(own := x[row][head], 0.0, epsilon)
            for at, lanes in channels(x.shape[2]):
                own[at].store(own[at].load(lanes) * scale * gains[head][at].load(lanes))
