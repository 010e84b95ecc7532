"""The Descript Audio Codec (Kumar and others, 2023), which OuteTTS 1.0 writes.

As in SEANet, a strided convolution is stored as a plain one over rows of `stride` samples, and a
transposed one as a plain one that writes such rows. Layers are numbered as in its checkpoints.
"""

import math
from dataclasses import dataclass
from itertools import accumulate

from vocant.backends import Array, Backend, Layer, chain

KERNEL = 7
DILATIONS = (1, 3, 9)


@dataclass(frozen=True)
class DacShape:
    encoder_channels: int  # beside the samples; each stride doubles them
    decoder_channels: int
    strides: tuple[int, ...]  # the encoder's, in order
    vector: int

    @property
    def reaches(self) -> list[int]:
        """For each of the decoder's stages, the rows of its input that a sample depends on."""

        def before(after: int, stride: int) -> int:
            return math.ceil((after + KERNEL // 2 * sum(DILATIONS)) / stride) + 1

        closing, *blocks = accumulate(self.strides, before, initial=KERNEL // 2)
        return [blocks[-1] + KERNEL // 2, *reversed(blocks), closing]


def encoder(ops: Backend, shape: DacShape, prefix: str) -> Layer:
    """(frames x hop, 1) samples to (frames, vector)."""
    width, last = shape.encoder_channels, len(shape.strides) + 1
    layers = [ops.dilated(f"{prefix}0", width, 1, KERNEL)]
    for at, stride in enumerate(shape.strides, 1):
        layers.append(_down(ops, f"{prefix}{at}", width, stride))
        width *= 2
    closing = ops.dilated(f"{prefix}{last + 1}", shape.vector, width, 3)
    return chain(*layers, ops.snake(f"{prefix}{last}", width), closing)


class Decoder:
    def __init__(self, ops: Backend, shape: DacShape, prefix: str) -> None:
        width, last = shape.decoder_channels << len(shape.strides), len(shape.strides) + 1
        stages = [ops.dilated(f"{prefix}0", width, shape.vector, KERNEL)]
        for at, stride in enumerate(reversed(shape.strides), 1):
            width //= 2
            stages.append(_up(ops, f"{prefix}{at}", width, stride))
        closing = ops.dilated(f"{prefix}{last + 1}", 1, width, KERNEL)
        stages.append(chain(ops.snake(f"{prefix}{last}", width), closing))
        strides = [1, *reversed(shape.strides), 1]
        self._stages = list(zip(stages, strides, shape.reaches, strict=True))

    def __call__(self, x: Array, start: int, stop: int) -> Array:
        """x: (frames, vector). Returns (samples, 1) of these frames, short of the closing tanh.

        An odd stride loses a row at the very end, so the last frame is a few samples short.
        """
        for stage, stride, reach in self._stages:
            spare = max(0, start - reach)  # what is too far away to matter is not computed
            x = stage(x[spare : stop + reach])
            start, stop = (start - spare) * stride, (stop - spare) * stride
        return x[start:stop]


def _down(ops: Backend, name: str, width: int, stride: int) -> Layer:
    opening = chain(_units(ops, name, 0, width), ops.snake(f"{name}.3", width))
    convolve = ops.dilated(f"{name}.4", 2 * width, stride * width, 3)
    return lambda x: convolve(opening(x).reshape(-1, stride * width))


def _up(ops: Backend, name: str, width: int, stride: int) -> Layer:
    snake = ops.snake(f"{name}.0", 2 * width)
    convolve = ops.dilated(f"{name}.1", stride * width, 2 * width, 2)
    units, edge = _units(ops, name, 2, width), math.ceil(stride / 2)
    return lambda x: units(convolve(snake(x)).reshape(-1, width)[edge:-edge])


def _units(ops: Backend, block: str, first: int, width: int) -> Layer:
    def unit(name: str, dilation: int) -> Layer:
        branch = chain(
            ops.snake(f"{name}.0", width),
            ops.dilated(f"{name}.1", width, width, KERNEL, dilation),
            ops.snake(f"{name}.2", width),
            ops.linear({f"{name}.3": width}, width, bias=True),
        )
        return lambda x: ops.add(x, branch(x))

    return chain(*(unit(f"{block}.{at}", each) for at, each in enumerate(DILATIONS, first)))
