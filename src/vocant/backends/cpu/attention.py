"""Attention over a paged cache.

Keys are stored as a matrix whose outputs are positions, and values as one whose inputs are, so both
products run on the matrix kernel. All the query heads that share a key head go through together.
"""

from collections.abc import Iterator

import numpy as np

from vocant.backends import Heads
from vocant.backends.cpu.cache import LENGTH, PAGE, POSITION, SEQUENCE, Batch, whole
from vocant.backends.cpu.compiling import Kernel
from vocant.backends.cpu.crew import Crew
from vocant.backends.cpu.pointwise import ELEMENT_WORK, LOG2_E, channels, exp2, share
from vocant.backends.cpu.positions import rotate, turns_for
from vocant.backends.cpu.processors import LANES, processor
from vocant.backends.cpu.strips import Strip, multiply_floats
from vocant.backends.cpu.tiles import FLOAT_TILES, STRIP, Floats, strips_for
from vocant.backends.cpu.tracing import (
    F16,
    F32,
    Value,
    Variable,
    View,
    call,
    constant,
    greatest,
    least,
    loop,
    when,
    where,
)  # fmt: skip

TASK_QUERIES = 48  # whose scores stay in the second-level cache together
LARGEST_HALF = 65504


class Attention:
    def __init__(self, heads: Heads, wide_keys: bool, crew: Crew) -> None:
        self.heads, self.crew = heads, crew
        self.value_tile = FLOAT_TILES["F16" if processor().halves else "F32"]
        self.key_tile = FLOAT_TILES["F32"] if wide_keys else self.value_tile

    def __call__(self, x: Floats, batch: Batch | None) -> Floats:
        """x: (rows, queries + keys + values), which is overwritten."""
        heads, crew, rows = self.heads, self.crew, len(x)
        batch = batch or whole(rows)
        store, strips, reach = batch.cache.store, strips_for(heads.size), batch.reach
        keys = store((self, "keys"), heads.keys, (PAGE // STRIP, heads.size), self.key_tile)
        values = store((self, "values"), heads.keys, (strips, PAGE), self.value_tile)
        x, cached = x.reshape(rows, -1, heads.size), (keys, values, batch.pages, batch.places)
        turns, stride = turns_for(heads.frequencies, reach), 2 if heads.adjacent_pairs else 1
        crew.run(remember, x.size * ELEMENT_WORK, x, turns, stride, *cached)

        group = heads.queries // heads.keys
        queries = min(max(1, TASK_QUERIES // group), rows) * group
        gathered = crew.empty((crew.threads, queries, strips * STRIP))
        # `_weigh` needs the extra vector, which also keeps the rows out of each other's cache sets.
        scores = crew.empty((crew.threads, queries, reach + LANES))
        out = crew.empty((rows, heads.queries, heads.size))
        crew.run(attend, out.size * reach * 2, x, out, heads.causal, gathered, scores, *cached)
        return out.reshape(rows, -1)


@Kernel
def remember(
    part: Value, parts: Value, x: View, turns: View, stride: Value,
    keys: View, values: View, pages: View, places: View,
) -> None:  # fmt: skip
    """Rotate queries and keys in place, and put keys and values into their pages."""
    (rows, heads, size), key_heads = x.shape, keys.shape[0]
    for row in share(part, parts, rows):
        position = places[row][POSITION].load()
        for head in loop(0, heads - key_heads):
            rotate(x[row][head], turns[position], stride)
        page, slot = pages[places[row][SEQUENCE].load()][position // PAGE].load(), position % PAGE
        for head in loop(0, key_heads):
            key, value = x[row][heads - 2 * key_heads + head], x[row][heads - key_heads + head]
            for channel in loop(0, size):
                _put(keys[head][page][slot // STRIP][channel], slot % STRIP, key[channel])
                _put(values[head][page][channel // STRIP][slot], channel % STRIP, value[channel])


def _put(tile: View, lane: Value, source: View) -> None:
    (name,), value = tile.dtype.names or (), source.load()
    if name == "half":
        value = least(greatest(value, -LARGEST_HALF), LARGEST_HALF).convert("fptrunc", F16)
    tile[name][lane].store(value)


@Kernel
def attend(
    part: Value, parts: Value, x: View, out: View, causal: Value, gathered: View, scores: View,
    keys: View, values: View, pages: View, places: View,
) -> None:  # fmt: skip
    """gathered, scores: (parts, queries in a task, ...), for each part's own use."""
    (_, heads, size), key_heads = out.shape, keys.shape[0]
    group, gathered, scores = heads // key_heads, gathered[part], scores[part]
    scale = constant(LOG2_E, F32) / call("llvm.sqrt", size.convert("sitofp", F32))

    def visible(row: Value) -> Value:
        return where(causal > 0, places[row][POSITION].load() + 1, places[row][LENGTH].load())

    for head, first, rows in _tasks(part, parts, places, gathered.shape[0] // group, key_heads):
        queries, length = rows * group, visible(first + rows - 1)
        own = pages[places[first][SEQUENCE].load()]
        for n in loop(0, queries):
            query = x[first + n // group][head * group + n % group]
            for at, lanes in channels(size):
                gathered[n][at].store(query[at].load(lanes) * scale)
        for position in loop(0, length, STRIP):
            tiles, following = (
                _page(keys[head], own, at, length)[at % PAGE // STRIP]
                for at in (position, position + STRIP)
            )
            strip = Strip(tiles, None, scores.skip(position, 1), following)
            multiply_floats([strip], size, gathered, queries)

        for n in loop(0, queries):
            _weigh(scores[n], visible(first + n // group), length)
            for at in loop(0, gathered.shape[1], LANES):
                gathered[n][at].store(constant(0.0, F32, LANES))

        for position in loop(0, length, PAGE):
            weights, count = scores.skip(position, 1), least(length - position, PAGE)
            for number in loop(0, strips := values.shape[2]):
                tiles, following = (
                    _page(values[head], own, position + n // strips * PAGE, length)[n % strips]
                    for n in (number, number + 1)
                )
                totals = gathered.skip(number * STRIP, 1)
                multiply_floats([Strip(tiles, totals, totals, following)], count, weights, queries)
        for n in loop(0, queries):
            result = out[first + n // group][head * group + n % group]
            factor = scores[n][scores.shape[1] - 1].load()
            for at, lanes in channels(size):
                result[at].store(gathered[n][at].load(lanes) * factor)


def _page(store: View, pages: View, position: Value, length: Value) -> View:
    """The one that holds a position, or the last one if the position is past the end."""
    return store[pages[least(position, length - 1) // PAGE].load()]


def _tasks(
    part: Value, parts: Value, places: View, most: Value, heads: Value
) -> Iterator[tuple[Value, Value, Value]]:
    """Loop over this part's (key head, first row, rows): runs of rows within one sequence."""
    following, turn = Variable(constant(0)), Variable(constant(0))
    for row in loop(0, places.shape[0]):
        with when(row.equals(following.value)):
            rows = least(places[row][LENGTH].load() - places[row][POSITION].load(), most)
            following.value = row + rows
            for head in loop(0, heads):
                turn.value += 1
                with when((turn.value % parts).equals(part)):
                    yield head, row, rows


def _weigh(scores: View, visible: Value, length: Value) -> None:
    """Raise two to the first `visible` scores, and make the others up to `length` zeros.

    What these weights must be multiplied by, to sum to one, goes in the row's last place.
    """
    peaks, totals = Variable(constant(-np.inf, F32, LANES)), Variable(constant(0.0, F32, LANES))
    scores[visible].store(peaks.value)
    for at in loop(0, visible, LANES):
        peaks.value = greatest(scores[at].load(LANES), peaks.value)
    peak = peaks.value.reduce(greatest)
    for at in loop(0, visible, LANES):
        scores[at].store(weights := exp2(scores[at].load(LANES) - peak))
        totals.value += weights
    for at in loop(visible, length, LANES):
        scores[at].store(constant(0.0, F32, LANES))
    scores[scores.shape[0] - 1].store(constant(1.0, F32) / totals.value.reduce())
