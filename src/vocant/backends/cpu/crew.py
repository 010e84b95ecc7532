"""Run kernels on several threads: at once, or from a recording of many calls."""

import math
import os
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property, partial
from queue import SimpleQueue
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from vocant.backends.cpu.compiling import Kernel
from vocant.backends.cpu.tasks import GIVE_WAY, TASK, work_through
from vocant.backends.cpu.tiles import CACHE_LINE
from vocant.backends.cpu.tracing import flatten

# Work is counted in multiplications.
LEAST_SPLIT_WORK = 200_000  # less is not worth handing to a thread that is already running
LEAST_WAKING_WORK = 10_000_000  # less is over before another has woken


class Scratch:
    """Memory for a recording's arrays. Kernels run in order, so what Python drops can be reused."""

    def __init__(self) -> None:
        self._free: dict[int, list[bytearray]] = defaultdict(list)

    def empty(self, shape: tuple[int, ...], item: np.dtype[Any]) -> NDArray[Any]:
        size = 1 << (math.prod(shape) * item.itemsize).bit_length()
        block = self._free[size].pop() if self._free[size] else bytearray(size + CACHE_LINE)
        start = -np.frombuffer(block, np.uint8).ctypes.data % CACHE_LINE
        array = np.ndarray(shape, item, block, start)
        weakref.finalize(array, self._free[size].append, block)
        return array


class Program:
    """Kernel calls, which can be run again on whatever their arrays then hold."""

    def __init__(self, threads: int) -> None:
        self.preparations: list[Callable[[], None]] = []  # Python that runs first
        self._threads, self._work = threads, 0
        self._tasks: list[tuple[int, ...]] = []
        self._words: list[int] = []
        self._memory: list[object] = []

    def add(self, kernel: Kernel, work: int, parts: int, arguments: tuple[Any, ...]) -> None:
        kinds, words = flatten(arguments)
        after, address, at = len(self._tasks), kernel.address(kinds), 8 * len(self._words)
        self._tasks += [(after, address, part, parts, at) for part in range(parts)]
        self._words += words
        self._memory += map(_owner, arguments)
        self._work += work

    def __call__(self) -> None:
        for prepare in self.preparations:
            prepare()
        join_in = partial(work_through, self._table, np.zeros(2, np.int64), GIVE_WAY)
        try:
            for _ in range(self._threads - 1 if self._work >= LEAST_WAKING_WORK else 0):
                _helpers(self._threads - 1, os.getpid()).put(join_in)
        finally:  # even if interrupted: the helpers may have begun
            join_in()

    @cached_property
    def _table(self) -> NDArray[np.void]:
        table, words = np.array(self._tasks, TASK), np.array(self._words, np.int64)
        table["words"] += words.ctypes.data
        self._memory.append(words)
        return table


class Crew(threading.local):
    """What layers call kernels through. Each calling thread has its own recording."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._recording: tuple[Program, Scratch] | None = None

    def empty(self, shape: tuple[int, ...], item: DTypeLike = np.float32) -> NDArray[Any]:
        if self._recording:
            return self._recording[1].empty(shape, np.dtype(item))
        return np.empty(shape, item)

    def run(self, kernel: Kernel, work: int, *arguments: Any, parts: int | None = None) -> None:
        """By default the work is cut into no more parts than there are threads."""
        parts = 1 if work < LEAST_SPLIT_WORK else parts or self.threads
        if self._recording:
            self._recording[0].add(kernel, work, parts, arguments)
        elif work < LEAST_WAKING_WORK or self.threads == 1:
            kernel(*arguments)
        else:
            program = Program(self.threads)
            program.add(kernel, work, parts, arguments)
            program()

    def prepare(self, function: Callable[[NDArray[Any]], Any], values: NDArray[Any]) -> Any:
        """Apply NumPy code to a network's input, which a replay must do afresh."""
        result = function(values)
        if self._recording:
            self._recording[0].preparations.append(lambda: np.copyto(result, function(values)))
        return result

    @contextmanager
    def recording(self, scratch: Scratch) -> Iterator[Program]:
        """Within this, kernels do not run, and the arrays that layers return are still empty."""
        self._recording = Program(self.threads), scratch
        try:
            yield self._recording[0]
        finally:
            self._recording = None


@cache
def _helpers(count: int, process: int) -> SimpleQueue[Callable[[], None]]:
    """Threads for each process, since they do not survive a fork.

    An executor would refuse work once the main thread has returned, while others still speak.
    """
    calls: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            calls.get()()

    for _ in range(count):
        threading.Thread(target=serve, name="vocant kernels", daemon=True).start()
    return calls


def _owner(argument: object) -> object:
    while isinstance(argument, np.ndarray) and argument.base is not None:
        argument = argument.base
    return argument
