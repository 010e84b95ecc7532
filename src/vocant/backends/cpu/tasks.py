"""The loop in which threads work through a list of tasks, with no Python between them.

A thread claims the next task only once it can start, so it never matters how many threads come,
or when: the caller's own can do everything alone.
"""

import ctypes
import platform
import sys

import numpy as np
from llvmlite import ir

from vocant.backends.cpu.compiling import Kernel
from vocant.backends.cpu.tracing import (
    I32,
    I64,
    Value,
    Variable,
    View,
    builder,
    constant,
    instruction,
    least,
    until,
    when,
)

# `after` is how many tasks must be done first. The rest is a kernel's address and its arguments.
TASK = np.dtype([(name, np.int64) for name in ("after", "address", "part", "parts", "words")])
CLAIMED, DONE = range(2)  # counters
PATIENCE = 512  # turns of waiting, after which a thread offers its core to any other

if sys.platform == "win32":
    _give_way = ctypes.windll.kernel32.SwitchToThread
else:
    _give_way = ctypes.CDLL(None).sched_yield
GIVE_WAY = ctypes.cast(_give_way, ctypes.c_void_p).value


@Kernel
def work_through(part: Value, parts: Value, tasks: View, counters: View, give_way: Value) -> None:
    """Any number of threads may call this with the same arrays. It ends when every task is done."""
    count, emit, waited = tasks.shape[0], builder(), Variable(constant(0))
    for _ in until(lambda: _read(counters[DONE]).equals(count)):
        number = _read(counters[CLAIMED])
        task = tasks[least(number, count - 1)]
        with when((number < count) & (task["after"].load() < _read(counters[DONE]) + 1)):
            claim = emit.cmpxchg(
                _counter(counters[CLAIMED]), number.code, (number + 1).code, "seq_cst"
            )
            with when(Value(emit.extract_value(claim, 1))):
                arguments = [task[name].load() for name in ("part", "parts", "words")]
                _call(task["address"].load(), ir.VoidType(), *arguments)
                emit.atomic_rmw("add", _counter(counters[DONE]), I64(1), "seq_cst")
                waited.value = constant(0)
        waited.value += 1
        with when((waited.value % PATIENCE).equals(0)):
            _call(give_way, I32)
        if platform.machine().lower() in ("x86_64", "amd64"):  # spare the core's other thread
            instruction("llvm.x86.sse2.pause", ir.VoidType())


def _call(address: Value, result: ir.Type, *arguments: Value) -> None:
    signature = ir.FunctionType(result, [I64] * len(arguments))
    function = builder().inttoptr(address.code, signature.as_pointer())
    builder().call(function, [argument.code for argument in arguments])


def _counter(view: View) -> ir.Value:
    return builder().bitcast(view.address, I64.as_pointer())


def _read(view: View) -> Value:
    return Value(builder().load_atomic(_counter(view), "acquire", 8))
