# mypy: ignore-errors
"""Triton kernels for a decoding step, whose few rows leave a GPU waiting on launches.

Triton reads annotations itself, so only the sizes that a kernel is compiled for have any.
"""

import triton
import triton.language as tl

ROWS = tl.constexpr(16)  # the fewest that a matrix unit takes
KEYS = tl.constexpr(64)  # attended to at a time


@triton.jit(do_not_specialize=["count"])
def product(
    x, matrix, bias, result, count,
    inputs: tl.constexpr, outputs: tl.constexpr, tile: tl.constexpr, depth: tl.constexpr,
):  # fmt: skip
    """Of `count` rows of float32, at most ROWS. Each program makes a `tile` of the outputs."""
    rows, columns = tl.arange(0, ROWS)[:, None], tl.program_id(0) * tile + tl.arange(0, tile)
    wanted = (columns < outputs)[None, :]
    total = tl.zeros((ROWS, tile), tl.float32)
    for first in range(0, inputs, depth):
        along = first + tl.arange(0, depth)
        inside = along < inputs
        values = tl.load(x + rows * inputs + along[None, :], (rows < count) & inside[None, :], 0)
        weights = tl.load(
            matrix + columns[None, :] * inputs + along[:, None], wanted & inside[:, None], 0
        )
        total = tl.dot(values.to(weights.dtype), weights, total, input_precision="tf32x3")
    if bias is not None:
        total += tl.load(bias + columns[None, :], wanted)
    tl.store(result + rows * outputs + columns[None, :], total, (rows < count) & wanted)


@triton.jit
def _rotated(heads, channels, mask, position, frequencies, size, adjacent: tl.constexpr):
    """Load the heads that start at these addresses, turned to their position."""
    values = tl.load(heads + channels, mask, 0)
    if frequencies is not None:
        apart = 1 if adjacent else size // 2
        sign = channels // apart % 2 * 2 - 1
        pairs = channels // 2 if adjacent else channels % apart
        angles = position * tl.load(frequencies + pairs, channels < size, 0)
        partners = tl.load(heads + channels - sign * apart, mask, 0)
        values = values * tl.cos(angles) + sign * partners * tl.sin(angles)
    return values


@triton.jit
def remember(
    x, places, frequencies, cached_keys, cached_values, room,
    queries: tl.constexpr, keys: tl.constexpr, size: tl.constexpr, padded: tl.constexpr,
    adjacent: tl.constexpr,
):  # fmt: skip
    """Cache one row's key and value of one head. places: each row's slot and position."""
    row, head, channels = tl.program_id(0), tl.program_id(1), tl.arange(0, padded)
    slot, position = tl.load(places + 2 * row), tl.load(places + 2 * row + 1)
    source, real = x + (row * (queries + 2 * keys) + queries + head) * size, channels < size
    target = ((slot * room + position) * keys + head) * size + channels
    key = _rotated(source, channels, real, position, frequencies, size, adjacent)
    tl.store(cached_keys + target, key, real)
    tl.store(cached_values + target, tl.load(source + keys * size + channels, real), real)


@triton.jit
def attend(
    x, places, frequencies, cached_keys, cached_values, room, means, masses,
    queries: tl.constexpr, keys: tl.constexpr, size: tl.constexpr, padded: tl.constexpr,
    adjacent: tl.constexpr, group: tl.constexpr,
):  # fmt: skip
    """One row's queries that share a key head attend to one part of its cache (flash-decoding).

    Each gives the mean of that part's values, and the log of the weight that the part deserves.
    """
    row, head, part = tl.program_id(0), tl.program_id(1), tl.program_id(2)
    slot, position = tl.load(places + 2 * row), tl.load(places + 2 * row + 1)
    members, channels = tl.arange(0, group), tl.arange(0, padded)[None, :]
    asking, present = head * (queries // keys) + members, members < queries // keys
    real = present[:, None] & (channels < size)
    sources = x + (row * (queries + 2 * keys) + asking[:, None]) * size
    query = _rotated(sources, channels, real, position, frequencies, size, adjacent) * size**-0.5

    # These finite values stand for nothing at all, in a part that gets no keys.
    peak, total = tl.full((group,), -1e30, tl.float32), tl.full((group,), 1e-30, tl.float32)
    summed = tl.zeros((group, padded), tl.float32)
    for first in range(part * KEYS, position.to(tl.int32) + 1, tl.num_programs(2) * KEYS):
        times = first + tl.arange(0, KEYS)
        at = ((slot * room + times[:, None]) * keys + head) * size + channels
        known = (times[:, None] <= position) & (channels < size)
        scores = tl.dot(query, tl.load(cached_keys + at, known, 0).T, input_precision="tf32x3")
        scores = tl.where(times[None, :] <= position, scores, -float("inf"))
        higher = tl.maximum(peak, tl.max(scores, 1))
        weights, fading = tl.exp(scores - higher[:, None]), tl.exp(peak - higher)
        values = tl.load(cached_values + at, known, 0)
        summed = tl.dot(weights, values, summed * fading[:, None], input_precision="tf32x3")
        peak, total = higher, total * fading + tl.sum(weights, 1)
    own = (row * queries + asking) * tl.num_programs(2) + part
    tl.store(means + own[:, None] * size + channels, summed / total[:, None], real)
    tl.store(masses + own, peak + tl.log(total), present)


@triton.jit
def merge(
    means, masses, result, parts, size: tl.constexpr, padded: tl.constexpr, most: tl.constexpr
):
    """Join what `attend` gave for one query."""
    query, numbers, channels = tl.program_id(0), tl.arange(0, most), tl.arange(0, padded)
    own, present, real = query * parts + numbers, numbers < parts, channels < size
    logs = tl.load(masses + own, present, -float("inf"))
    weights = tl.exp(logs - tl.max(logs))
    values = tl.load(
        means + own[:, None] * size + channels[None, :], present[:, None] & real[None, :], 0
    )
    mean = tl.sum(weights[:, None] * values, 0) / tl.sum(weights)
    tl.store(result + query * size + channels, mean, real)
