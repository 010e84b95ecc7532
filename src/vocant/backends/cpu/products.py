"""Share a matrix product out among threads.

Each output is summed over its inputs in the same order, whichever rows it is computed beside and
whichever thread computes it. Results therefore depend on neither the batch nor the thread count.
"""

from dataclasses import replace

from vocant.backends.cpu.blocks import multiply_blocks
from vocant.backends.cpu.compiling import Kernel
from vocant.backends.cpu.pointwise import share
from vocant.backends.cpu.strips import Strip, multiply_floats
from vocant.backends.cpu.tiles import STRIP, is_quantised
from vocant.backends.cpu.tracing import Index, Value, View, least, loop, where

STREAMS = 4  # which the processor prefetches better than it can be told to


@Kernel
def multiply(
    part: Value, parts: Value, tiles: View, bias: View, x: View,
    chunk: Value, slices: Value, out: View,
) -> None:  # fmt: skip
    """out = x @ weights.T + bias, in tasks of `chunk` rows by one of `slices` of the strips."""
    (strips, length), rows = tiles.shape, x.shape[0]
    apply = multiply_blocks if is_quantised(tiles.dtype) else multiply_floats

    def strip(number: Value, first: Index = 0) -> Strip:
        start = replace(bias.skip(number * STRIP), strides=(0, *bias.strides))
        return Strip(
            tiles[number], start, out.skip(first).skip(number * STRIP, 1), tiles[number + 1]
        )

    for task in share(part, parts, (rows + chunk - 1) // chunk * slices):
        first, begin = task // slices * chunk, task % slices * strips // slices
        end = (task % slices + 1) * strips // slices
        # One row waits only for memory, which is fastest when read at several places at once.
        apart = where(rows.equals(1), (end - begin) // STREAMS, 0)
        for number in loop(begin, begin + apart):
            apply([strip(number + n * apart) for n in range(STREAMS)], length, x, 1)
        for number in loop(begin + STREAMS * apart, end):
            apply([strip(number, first)], length, x.skip(first), least(rows - first, chunk))
