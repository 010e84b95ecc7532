"""Retention in its recurrent form. A head's state lies in its sequence's first page of the cache.

Rows go through in order within one call, so a prompt takes one pass through the network.
"""

import numpy as np

from vocant.backends import RETENTION_EPSILON, Heads, retention_decays
from vocant.backends.cpu import pointwise
from vocant.backends.cpu.cache import POSITION, SEQUENCE, Batch, whole
from vocant.backends.cpu.compiling import Kernel
from vocant.backends.cpu.crew import Crew
from vocant.backends.cpu.pointwise import ELEMENT_WORK, channels, share, silu_of
from vocant.backends.cpu.positions import rotate, turns_for
from vocant.backends.cpu.tiles import Floats
from vocant.backends.cpu.tracing import (
    F32,
    Value,
    Variable,
    View,
    call,
    constant,
    loop,
    multiply_add,
    when,
)

KEYS, VALUES, GATES = 1, 2, 4  # where each starts in a row, counted in widths of the queries


class Retention:
    def __init__(self, heads: Heads, crew: Crew) -> None:
        self.heads, self.crew = heads, crew
        self.decays = np.array(retention_decays(heads.queries), np.float32)
        self.affine = np.array([[1], [0]], np.float32).repeat(2 * heads.size, 1)
        self.epsilon = np.array([RETENTION_EPSILON], np.float32)

    def __call__(self, x: Floats, batch: Batch | None) -> Floats:
        """x: (rows, queries + keys + values + gates), which is overwritten."""
        heads, crew, rows, batch = self.heads, self.crew, len(x), batch or whole(len(x))
        shape = heads.size, 2 * heads.size
        states = batch.cache.store(self, heads.queries, shape, np.dtype(np.float32))
        retained = crew.empty((rows, heads.queries, 2 * heads.size))
        crew.run(
            retain, 4 * retained.size * heads.size,
            x.reshape(rows, -1, heads.size), turns_for(heads.frequencies, batch.reach), self.decays,
            heads.causal, states, batch.pages, batch.places, retained,
        )  # fmt: skip
        by_head, work = retained.reshape(-1, 2 * heads.size), retained.size * ELEMENT_WORK
        crew.run(pointwise.normalise, work, by_head, self.affine, self.epsilon, True, by_head)
        out = retained.reshape(rows, -1)
        crew.run(gate, work, x, out)
        return out


@Kernel
def retain(
    part: Value, parts: Value, x: View, turns: View, decays: View, causal: Value,
    states: View, pages: View, places: View, out: View,
) -> None:  # fmt: skip
    (rows, heads, width), size = out.shape, x.shape[2]
    scale = constant(1.0, F32) / call("llvm.sqrt", size.convert("sitofp", F32))

    def advance(head: Value, row: Value, fresh: Value, backwards: bool) -> None:
        state = states[head][pages[places[row][SEQUENCE].load()][0].load()]
        query, key = x[row][head], x[row][KEYS * heads + head]
        value, decay = x[row][VALUES * heads + 2 * head], decays[head].load()
        with when(fresh):
            for channel in loop(0, size):
                for at, lanes in channels(width):
                    state[channel][at].store(constant(0.0, F32, lanes))
        for at, lanes in channels(width):
            total, values = Variable(constant(0.0, F32, lanes)), value[at].load(lanes) * scale
            for channel in loop(0, size):
                faded = state[channel][at].load(lanes) * decay
                state[channel][at].store(new := multiply_add(values, key[channel].load(), faded))
                # The way back leaves a row's own term out, which the way there has counted.
                seen = faded if backwards else new
                total.value = multiply_add(seen, query[channel].load(), total.value)
            result = out[row][head][at]
            result.store(total.value + result.load(lanes) if backwards else total.value)

    for head in share(part, parts, heads):
        for row in loop(0, rows):
            position = places[row][POSITION].load()
            for start in (0, KEYS):
                rotate(x[row][start * heads + head], turns[position], constant(2))
            advance(head, row, position.equals(0), backwards=False)
        with when(causal.equals(0)):
            for done in loop(0, rows):
                advance(head, rows - 1 - done, done.equals(0), backwards=True)


@Kernel
def gate(part: Value, parts: Value, x: View, out: View) -> None:
    for row in share(part, parts, out.shape[0]):
        gates = x[row].skip(GATES * out.shape[1] // 2)
        for at, lanes in channels(out.shape[1]):
            out[row][at].store(out[row][at].load(lanes) * silu_of(gates[at].load(lanes)))
