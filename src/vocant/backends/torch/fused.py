"""The engine for CUDA: PyTorch's, with a decoding step's many small kernels fused into few."""

import torch
from torch import Tensor
from triton import cdiv, next_power_of_2

from vocant.backends import Heads, Layer
from vocant.backends.torch import kernels
from vocant.backends.torch.attention import Attention, Step
from vocant.backends.torch.engine import TorchEngine

TILE, DEPTH, STAGES = 16, 256, 4  # a program's outputs, its inputs at a time, and loads in flight
PROGRAMS, MOST_PARTS = 512, 32  # a cache is split until a step has enough to fill a large GPU


class FusedEngine(TorchEngine):
    def attention(self, name: str, heads: Heads) -> Attention:
        return FusedAttention(heads, self.device)

    def _product(self, matrix: Tensor, bias: Tensor | None = None) -> Layer:
        outputs, inputs = (matrix := matrix.to(self.dtype)).shape
        of_many = super()._product(matrix, bias)

        def multiply(x: Tensor) -> Tensor:
            if (count := x.numel() // inputs) > kernels.ROWS.value:
                return of_many(x)  # type: ignore[no-any-return]
            result = x.new_empty(*x.shape[:-1], outputs)
            with torch.cuda.device_of(x):  # type: ignore[no-untyped-call]
                kernels.product[(cdiv(outputs, TILE),)](
                    x.contiguous(), matrix, bias, result, count,
                    inputs, outputs, TILE, DEPTH, num_stages=STAGES,
                )  # fmt: skip
            return result

        return multiply


class FusedAttention(Attention):
    def _cached(self, x: Tensor, step: Step) -> Tensor:
        heads, (rows, time, _) = self.heads, x.shape
        if time > 1:  # a prompt, whose rows share their keys
            return super()._cached(x, step)
        store = step.store(self, heads.keys, heads.size)
        frequencies = self.frequencies if heads.frequencies else None
        given = x.contiguous(), step.places, frequencies, *store, store.shape[2]
        padded, group = (_tile(n) for n in (heads.size, heads.queries // heads.keys))
        sizes = heads.queries, heads.keys, heads.size, padded, heads.adjacent_pairs
        parts = min(cdiv(PROGRAMS, rows * heads.keys), MOST_PARTS)
        means = x.new_empty(rows, heads.queries, parts, heads.size)
        masses = x.new_empty(rows, heads.queries, parts)
        result = x.new_empty(rows, 1, heads.queries * heads.size)
        with torch.cuda.device_of(x):  # type: ignore[no-untyped-call]
            kernels.remember[rows, heads.keys](*given, *sizes)
            kernels.attend[rows, heads.keys, parts](
                *given, means, masses, *sizes, group, num_stages=1
            )
            kernels.merge[(rows * heads.queries,)](
                means, masses, result, parts, heads.size, padded, MOST_PARTS
            )
        return result


def _tile(least: int) -> int:
    return int(max(kernels.ROWS.value, next_power_of_2(least)))
