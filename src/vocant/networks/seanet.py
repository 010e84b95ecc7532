"""SEANet: EnCodec's encoder and decoder, and WavTokenizer's encoder.

A convolution of stride s and kernel 2s is stored as one of kernel 2 over rows of s samples, and a
transposed one as one of kernel 2 that writes such rows. So every convolution here has stride one.
Layers are numbered as in the published checkpoints, which count their activations too.
"""

from dataclasses import dataclass

import numpy as np

from vocant.backends import Array, Backend, Layer, chain

KERNEL = 7


@dataclass(frozen=True)
class SeanetShape:
    channels: int  # beside the samples; each stride doubles them
    strides: tuple[int, ...]  # the encoder's, in order
    vector: int
    causal: bool


def encoder(ops: Backend, shape: SeanetShape, prefix: str) -> Layer:
    """(frames x hop, 1) samples to (frames, vector)."""
    parts, width = _Parts(ops, shape.causal, prefix), shape.channels
    layers = [parts.convolution("0", width, 1, KERNEL)]
    for stride in shape.strides:
        at = len(layers)
        layers += [parts.unit(at, width), ops.elu, parts.down(at + 2, width, stride)]
        width *= 2
    at = len(layers)
    closing = parts.convolution(f"{at + 2}", shape.vector, width, KERNEL)
    return chain(*layers, parts.memory(at, width), ops.elu, closing)


def decoder(ops: Backend, shape: SeanetShape, prefix: str) -> Layer:
    """(frames, vector) to (frames x hop, 1) samples. Only a causal one is published."""
    parts, width = _Parts(ops, shape.causal, prefix), shape.channels << len(shape.strides)
    layers = [parts.convolution("0", width, shape.vector, KERNEL), parts.memory(1, width)]
    for stride in reversed(shape.strides):
        at, width = len(layers), width // 2
        layers += [ops.elu, parts.up(at + 1, width, stride), parts.unit(at + 2, width)]
    return chain(*layers, ops.elu, parts.convolution(f"{len(layers) + 1}", 1, width, KERNEL))


@dataclass(frozen=True)
class _Parts:
    ops: Backend
    causal: bool
    prefix: str

    def convolution(self, name: str, outputs: int, inputs: int, kernel: int) -> Layer:
        convolve, edge = self._centred(name, outputs, inputs, kernel), kernel // 2
        if kernel == 1:
            return convolve
        return lambda x: convolve(self._reflected(x, kernel - 1))[edge:-edge]

    def down(self, at: int, width: int, stride: int) -> Layer:
        convolve = self._centred(f"{at}", 2 * width, stride * width, 2)
        return lambda x: convolve(self._reflected(x, stride).reshape(-1, stride * width))[1:-1]

    def up(self, at: int, width: int, stride: int) -> Layer:
        convolve = self._centred(f"{at}", stride * width, 2 * width, 2)
        return lambda x: convolve(x)[:-1].reshape(-1, width)

    def unit(self, at: int, width: int) -> Layer:
        narrow = self.convolution(f"{at}.block.1", width // 2, width, 3)
        widen = self.convolution(f"{at}.block.3", width, width // 2, 1)
        shortcut = self.convolution(f"{at}.shortcut", width, width, 1)
        branch = chain(self.ops.elu, narrow, self.ops.elu, widen)
        return lambda x: shortcut(x) + branch(x)

    def memory(self, at: int, width: int) -> Layer:
        lstm = chain(*(self.ops.lstm(f"{self.prefix}{at}.lstm.{n}", width) for n in range(2)))
        return lambda x: x + lstm(x)

    def _centred(self, name: str, outputs: int, inputs: int, kernel: int) -> Layer:
        return self.ops.convolution(self.prefix + name, outputs, inputs, kernel)

    def _reflected(self, x: Array, padding: int) -> Array:
        right = 0 if self.causal else padding // 2
        return x[np.pad(np.arange(len(x)), (padding - right, right), "reflect")]
