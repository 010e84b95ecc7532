"""Tell rows their positions: by turning queries and keys, or by adding sinusoids."""

from functools import lru_cache

import numpy as np

from vocant.backends.cpu.cache import POSITION
from vocant.backends.cpu.compiling import Kernel
from vocant.backends.cpu.pointwise import channels, share
from vocant.backends.cpu.tiles import Floats
from vocant.backends.cpu.tracing import Value, View, loop, where

COSINES, SINES = range(2)


@lru_cache(maxsize=32)
def turns_for(frequencies: tuple[float, ...], positions: int) -> Floats:
    """Return (positions, 2, frequencies)."""
    angles = np.outer(np.arange(positions), frequencies)
    return np.stack([np.cos(angles), np.sin(angles)], 1, dtype=np.float32)


def rotate(head: View, turn: View, stride: Value) -> None:
    """In place. With a stride of 2 a pair is two neighbours, and with 1 it is half a head apart."""
    pairs = turn.shape[1]
    for pair in loop(0, pairs):
        first = head.skip(pair * stride)
        second = first.skip(where(stride.equals(1), pairs, 1))
        a, b = first.load(), second.load()
        cos, sin = turn[COSINES][pair].load(), turn[SINES][pair].load()
        first.store(a * cos - b * sin)
        second.store(a * sin + b * cos)


@Kernel
def add_sinusoids(part: Value, parts: Value, x: View, turns: View, places: View, out: View) -> None:
    pairs = turns.shape[2]
    for row in share(part, parts, x.shape[0]):
        turn = turns[places[row][POSITION].load()]
        for start, wave in [(0, turn[SINES]), (pairs, turn[COSINES])]:
            for at, lanes in channels(pairs):
                out[row][at + start].store(x[row][at + start].load(lanes) + wave[at].load(lanes))
