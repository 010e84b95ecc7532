"""Write vector code as ordinary Python, which runs once, when Numba compiles it.

Numba cannot be made to keep a block of accumulators in registers, or to use a given instruction.
A traced function can: its arguments are `Value`s and `View`s whose operators emit LLVM code. So
Python's own loops and conditions unroll and vanish, while `loop` and `when` remain at run time.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from vocant.backends.cpu.tiles import CACHE_LINE

I8, I16, I32, I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
F16, F32 = ir.HalfType(), ir.FloatType()

type Number = Value | int | float
type Index = Value | int
type Kinds = tuple[tuple[np.dtype[Any], int] | None, ...]  # an array's type and axes, or None

_builder: ContextVar[Any] = ContextVar("builder")


def builder() -> Any:
    """LLVM's, for the function that is being traced."""
    return _builder.get()


def _binary(for_integers: str, for_floats: str = "") -> Callable[[Value, Number], Value]:
    def emit(left: Value, right: Number) -> Value:
        left, right = _alike(left, right)
        instruction = getattr(builder(), for_floats if left.is_float else for_integers)
        return Value(instruction(left.code, right.code))

    return emit


def _comparison(sign: str) -> Callable[[Value, Number], Value]:
    def emit(left: Value, right: Number) -> Value:
        left, right = _alike(left, right)
        compare = builder().fcmp_ordered if left.is_float else builder().icmp_signed
        return Value(compare(sign, left.code, right.code))

    return emit


@dataclass(frozen=True, eq=False)
class Value:
    """A scalar or a vector. Integers are signed, except to `>>`; scalars spread over lanes."""

    code: Any

    __add__ = __radd__ = _binary("add", "fadd")
    __mul__ = __rmul__ = _binary("mul", "fmul")
    __sub__, __truediv__ = _binary("sub", "fsub"), _binary("", "fdiv")
    __floordiv__, __mod__ = _binary("sdiv"), _binary("srem")
    __and__, __or__, __xor__ = _binary("and_"), _binary("or_"), _binary("xor")
    __lshift__, __rshift__ = _binary("shl"), _binary("lshr")
    __lt__, __gt__, equals = _comparison("<"), _comparison(">"), _comparison("==")

    def __bool__(self) -> bool:
        raise TypeError("a traced value is not known until run time: use `when` or `where`")

    def __abs__(self) -> Value:
        return call("llvm.fabs", self) if self.is_float else where(self < 0, self * -1, self)

    @property
    def lanes(self) -> int:
        """0 for a scalar."""
        return getattr(self.code.type, "count", 0)

    @property
    def element(self) -> Any:
        return self.code.type.element if self.lanes else self.code.type

    @property
    def is_float(self) -> bool:
        return not isinstance(self.element, ir.IntType)

    def spread(self, lanes: int) -> Value:
        if self.lanes or not lanes:
            return self
        single = builder().insert_element(_shaped(self.element, 1)(None), self.code, I32(0))
        return Value(single).pick([0] * lanes)

    def pick(self, lanes: Sequence[int], following: Value | None = None) -> Value:
        order = _shaped(I32, len(lanes))(list(lanes))
        second = self if following is None else following
        return Value(builder().shuffle_vector(self.code, second.code, order))

    def convert(self, instruction: str, element: Any) -> Value:
        """Apply one of LLVM's casts, such as "sitofp", to each lane."""
        return Value(getattr(builder(), instruction)(self.code, _shaped(element, self.lanes)))

    def reinterpret(self, element: Any) -> Value:
        lanes = self.lanes * _bits(self.element) // _bits(element)
        return Value(builder().bitcast(self.code, _shaped(element, lanes)))

    def reduce(self, combine: Callable[[Value, Value], Value] = operator.add) -> Value:
        return Value(builder().extract_element(self.fold(self.lanes - 1, combine).code, I32(0)))

    def fold(self, bits: int, combine: Callable[[Value, Value], Value]) -> Value:
        """Combine lanes whose numbers differ only in these bits, always in the same order."""
        if not bits:
            return self
        top = 1 << bits.bit_length() - 1
        low = [lane for lane in range(self.lanes) if not lane & top]
        halved = combine(self.pick(low), self.pick([lane + top for lane in low]))
        return halved.fold(bits - top, combine)


@dataclass(frozen=True)
class View:
    """An array in memory, indexed as in NumPy, but one axis at a time and with no bounds checks."""

    address: Any
    dtype: np.dtype[Any]
    shape: tuple[Any, ...] = ()
    strides: tuple[Index, ...] = ()

    def __getitem__(self, key: Index | str) -> View:
        if isinstance(key, str):
            assert self.dtype.fields
            field, offset = self.dtype.fields[key][:2]
            example = np.empty((), field)
            return View(self._moved(offset), example.dtype, example.shape, example.strides)
        return View(
            self._moved(key * self.strides[0]), self.dtype, self.shape[1:], self.strides[1:]
        )

    def skip(self, items: Index, axis: int = 0) -> View:
        """Start so many items further along an axis. The shape is no longer meaningful."""
        return replace(self, address=self._moved(items * self.strides[axis]))

    def load(self, lanes: int = 0, element: Any = None) -> Value:
        element = element or (
            F32 if self.dtype.kind == "f" else ir.IntType(8 * self.dtype.itemsize)
        )
        kind = _shaped(element, lanes)
        return Value(builder().load(builder().bitcast(self.address, kind.as_pointer()), align=1))

    def store(self, value: Value) -> None:
        pointer = builder().bitcast(self.address, value.code.type.as_pointer())
        builder().store(value.code, pointer, align=1)

    def prefetch(self, ahead: Index, size: int) -> None:
        """Ask for so many bytes of memory, from so many ahead."""
        flags = [constant(flag, I32) for flag in (0, 2, 1)]  # to read, to keep near, data
        for line in range(0, size, CACHE_LINE):
            instruction("llvm.prefetch.p0", ir.VoidType(), Value(self._moved(ahead + line)), *flags)

    def _moved(self, offset: Index) -> Any:
        return builder().gep(
            self.address, [offset.code if isinstance(offset, Value) else I64(offset)]
        )


class Variable:
    """A value that a run-time loop updates. LLVM keeps it in a register."""

    def __init__(self, value: Value) -> None:
        self._slot = cgutils.alloca_once(builder(), value.code.type)
        self.value = value

    @property
    def value(self) -> Value:
        return Value(builder().load(self._slot))

    @value.setter
    def value(self, value: Value) -> None:
        builder().store(value.code, self._slot)


def scratch(shape: tuple[int, ...], dtype: np.dtype[Any]) -> View:
    """An array on the stack, which starts on a cache line and holds anything."""
    example = np.empty(shape, dtype)
    slot = cgutils.alloca_once(builder(), I8, example.nbytes)
    slot.align = CACHE_LINE
    return View(slot, dtype, shape, example.strides)


def constant(number: Any, element: Any = I64, lanes: int = 0) -> Value:
    """`number` may be a list with an item for each lane."""
    alike = lanes and not isinstance(number, list)
    return Value(_shaped(element, lanes)([number] * lanes if alike else number))


def loop(start: Index, stop: Index, step: Index = 1) -> Iterator[Value]:
    bounds = [(constant(0) + bound).code for bound in (start, stop, step)]
    with cgutils.for_range_slice(builder(), *bounds) as (index, _):
        yield Value(index)


def until(finished: Callable[[], Value]) -> Iterator[None]:
    test, body, end = (builder().append_basic_block() for _ in range(3))
    builder().branch(test)
    builder().position_at_end(test)
    builder().cbranch(finished().code, end, body)
    builder().position_at_end(body)
    yield
    builder().branch(test)
    builder().position_at_end(end)


def when(condition: Value) -> AbstractContextManager[None]:
    branch: AbstractContextManager[None] = builder().if_then(condition.code)
    return branch


def where(condition: Value, yes: Value, no: Number) -> Value:
    yes, no = _alike(yes, no)
    return Value(builder().select(condition.code, yes.code, no.code))


def least(a: Value, b: Number) -> Value:
    return where(a < b, a, b)


def greatest(a: Value, b: Number) -> Value:
    return where(a > b, a, b)


def multiply_add(a: Value, b: Number, c: Number) -> Value:
    return call("llvm.fmuladd", a, _alike(a, b)[1], _alike(a, c)[1])


def call(name: str, *floats: Value) -> Value:
    """Call one of LLVM's functions that take and return floats of any number of lanes."""
    lanes = floats[0].lanes
    return instruction(
        f"{name}.v{lanes}f32" if lanes else f"{name}.f32", floats[0].code.type, *floats
    )


def instruction(name: str, result: Any, *operands: Value) -> Value:
    codes = [operand.code for operand in operands]
    signature = ir.FunctionType(result, [code.type for code in codes])
    function = cgutils.get_or_insert_function(builder().module, signature, name)
    return Value(builder().call(function, codes))


def opaque(value: Value) -> Value:
    """Hold an x86 vector in a register. LLVM would regroup a long sum, and spill its terms."""
    signature = ir.FunctionType(value.code.type, [value.code.type])
    return Value(builder().asm(signature, "", "=x,0", [value.code], side_effect=True))


def flatten(arguments: Sequence[Any]) -> tuple[Kinds, list[int]]:
    """Return the kinds of arrays and integers, and the words that a traced function reads."""
    kinds: list[tuple[np.dtype[Any], int] | None] = []
    words = []
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            if not argument.flags.c_contiguous:
                raise TypeError("kernels take contiguous arrays")
            kinds.append((argument.dtype, argument.ndim))
            words += [argument.ctypes.data, *argument.shape]
        else:
            kinds.append(None)
            words.append(operator.index(argument))
    return tuple(kinds), words


def traced(function: Callable[..., None], kinds: Kinds) -> Any:
    """Return what compiled code can call with two integers and the address of the other words."""

    def generate(context: Any, emitter: Any, signature: Any, codes: Any) -> None:
        _builder.set(emitter)
        table = _view(Value(codes[2]), np.dtype(np.int64), [constant(0)])
        words = (table[n].load() for n in count())
        arguments = [
            _view(next(words), kind[0], list(islice(words, kind[1]))) if kind else next(words)
            for kind in kinds
        ]
        function(Value(codes[0]), Value(codes[1]), *arguments)

    return intrinsic(lambda typing, a, b, words: (types.void(a, b, words), generate))


def _view(address: Value, dtype: np.dtype[Any], shape: list[Value]) -> View:
    strides: list[Index] = [dtype.itemsize]
    for length in shape[:0:-1]:
        strides.insert(0, length * strides[0])
    pointer = builder().inttoptr(address.code, I8.as_pointer())
    return View(pointer, dtype, tuple(shape), tuple(strides))


def _alike(left: Value, right: Number) -> tuple[Value, Value]:
    if not isinstance(right, Value):
        return left, constant(float(right) if left.is_float else right, left.element, left.lanes)
    return left.spread(right.lanes), right.spread(left.lanes)


def _shaped(element: Any, lanes: int) -> Any:
    return ir.VectorType(element, lanes) if lanes else element


def _bits(element: Any) -> int:
    return {F16: 16, F32: 32}.get(element) or int(element.width)
