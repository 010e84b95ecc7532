"""The layers of a network in PyTorch, with gradients. Training gives them an axis of clips."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from vocant.backends import SNAKE_EPSILON, Heads, Layer, Network, sinusoid_frequencies
from vocant.backends.torch.attention import Attention, Step, positions_of
from vocant.backends.torch.retention import Retention

CPU = torch.device("cpu")


@dataclass(eq=False)
class TorchBackend:
    """Layers that look their weights up when called, and add fresh ones where they are missing."""

    weights: dict[str, Tensor]
    device: torch.device = CPU
    dropout: float = 0.0  # which, like `recompute`, applies only while gradients are taken
    recompute: bool = False
    chunk: int = 512  # positions that retention takes in parallel

    def embedding(self, name: str, rows: int, width: int) -> Layer:
        table = self._weight(f"{name}.weight", (rows, width), spread=0.3)

        def embed(ids: Tensor) -> Tensor:
            summed = functional.embedding_bag(ids.flatten(0, -2), table(), mode="sum")
            return summed.unflatten(0, ids.shape[:-1])  # type: ignore[no-any-return,no-untyped-call]

        return embed

    def linear(self, outputs: Mapping[str, int], inputs: int, bias: bool = False) -> Layer:
        matrices = [self._matrix(name, rows, inputs) for name, rows in outputs.items()]
        biases = [self._bias(name, rows) for name, rows in outputs.items() if bias]
        return lambda x: functional.linear(x, _joined(matrices), _joined(biases) if bias else None)

    def selection(self, name: str, rows: int, inputs: int, chosen: NDArray[np.int64]) -> Layer:
        matrix, index = self._matrix(name, rows, inputs), torch.tensor(chosen, device=self.device)
        return lambda x: functional.linear(x, matrix().index_select(0, index))

    def convolution(self, name: str, outputs: int, inputs: int, kernel: int) -> Layer:
        return self._convolution(name, outputs, inputs, kernel, groups=1)

    def dilated(self, name: str, outputs: int, inputs: int, kernel: int, step: int = 1) -> Layer:
        matrix, edge = self._matrix(name, outputs, kernel * inputs), kernel // 2 * step
        bias = self._bias(name, outputs)

        def convolve(x: Tensor) -> Tensor:
            filters = matrix().view(outputs, kernel, inputs).mT
            return functional.conv1d(x.mT, filters, bias(), padding=edge, dilation=step).mT

        return convolve

    def depthwise(self, name: str, width: int, kernel: int) -> Layer:
        return self._convolution(name, width, 1, kernel, groups=width)

    def gain(self, name: str, width: int) -> Layer:
        gain = self._weight(f"{name}.weight", (width,), centre=0.3)
        return lambda x: x * gain()

    def rms_norm(self, name: str, width: int, epsilon: float) -> Layer:
        gain = self._weight(f"{name}.weight", (width,), centre=1)
        return lambda x: functional.rms_norm(x, (width,), gain(), epsilon)

    def layer_norm(self, name: str, width: int, epsilon: float) -> Layer:
        gain, bias = self._weight(f"{name}.weight", (width,), centre=1), self._bias(name, width)
        return lambda x: functional.layer_norm(x.float(), (width,), gain(), bias(), epsilon)

    def bare_norm(self, width: int, epsilon: float) -> Layer:
        return lambda x: functional.layer_norm(x.float(), (width,), eps=epsilon)

    def head_norm(self, name: str, heads: Heads, epsilon: float) -> Layer:
        norms = [self.rms_norm(f"{name}.attn_{part}_norm", heads.size, epsilon) for part in "qk"]

        def normalise(x: Tensor) -> Tensor:
            by_head = x.float().reshape(*x.shape[:-1], -1, heads.size)
            queries, keys, values = torch.split(
                by_head, [heads.queries, heads.keys, heads.keys], -2
            )
            return torch.cat([norms[0](queries), norms[1](keys), values], -2).flatten(-2)

        return normalise

    def group_norm(self, name: str, width: int, groups: int, epsilon: float) -> Layer:
        gain, bias = self._weight(f"{name}.weight", (width,), centre=1), self._bias(name, width)

        def normalise(x: Tensor) -> Tensor:
            clips = x.reshape(-1, *x.shape[-2:]).mT
            return functional.group_norm(clips, groups, gain(), bias(), epsilon).mT.reshape(x.shape)

        return normalise

    def adaptive_norm(
        self, name: str, width: int, levels: int, epsilon: float
    ) -> Callable[[Tensor, Tensor | int], Tensor]:
        table = self._weight(f"{name}.weight", (levels, 2, width))
        standardise = self.bare_norm(width, epsilon)

        def normalise(x: Tensor, level: Tensor | int) -> Tensor:
            """level: one for all rows, or (sequences, 1)."""
            x = standardise(x)
            log_gain, bias = table()[level].unbind(-2)
            return torch.addcmul(bias, (2 - 0.2 * x.detach()) * x, log_gain.exp())

        return normalise

    def sinusoids(self, width: int) -> Network:
        frequencies = torch.tensor(sinusoid_frequencies(width), device=self.device)

        def place(x: Tensor, context: Step | Tensor | None) -> Tensor:
            angles = positions_of(x, context)[..., None] * frequencies
            return x + torch.cat([angles.sin(), angles.cos()], -1)

        return place

    def retention(self, heads: Heads) -> Retention:
        return Retention(heads, self.chunk, self.device)

    def lstm(self, name: str, width: int) -> Layer:
        terms = [f"{name}.input", f"{name}.hidden"]
        parts = [self._matrix(term, 4 * width, width) for term in terms]
        parts += [self._bias(term, 4 * width) for term in terms]

        def remember(x: Tensor) -> Tensor:
            start, weights = [x.new_zeros(1, 1, width)] * 2, [part() for part in parts]
            return torch.lstm(x[None], start, weights, True, 1, 0.0, False, False, True)[0][0]

        return remember

    def attention(self, name: str, heads: Heads) -> Attention:
        return Attention(heads, self.device)

    def snake(self, name: str, width: int) -> Layer:
        pace = self._weight(f"{name}.weight", (width,), centre=1)
        return lambda x: x + (pace() * x).sin().square() / (pace() + SNAKE_EPSILON)

    def elu(self, x: Tensor) -> Tensor:
        return functional.elu(x)

    def gelu(self, x: Tensor) -> Tensor:
        return functional.gelu(x)

    def silu(self, x: Tensor) -> Tensor:
        return functional.silu(x)

    def swiglu(self, x: Tensor) -> Tensor:
        gate, value = x.chunk(2, -1)
        return functional.silu(gate) * value

    def add(self, stream: Tensor, branch: Tensor) -> Tensor:
        return stream + functional.dropout(branch, self.dropout, torch.is_grad_enabled())

    def joined(self, *parts: Tensor) -> Tensor:
        return torch.cat(parts, -2)

    def recomputed(self, function: Callable[..., Tensor], *arguments: Any) -> Tensor:
        if self.recompute and torch.is_grad_enabled():
            return checkpoint(function, *arguments, use_reentrant=False)  # type: ignore[no-any-return]
        return function(*arguments)

    def newest(self, x: Tensor, context: object) -> Tensor:
        return x[:, -1:] if isinstance(context, Step) else x

    def _convolution(self, name: str, outputs: int, inputs: int, kernel: int, groups: int) -> Layer:
        filters, bias = self._matrix(name, outputs, inputs, kernel), self._bias(name, outputs)

        def convolve(x: Tensor) -> Tensor:
            # As an image one pixel high, the input is "channels last" and needs no copy.
            image, stencil = x.mT.unsqueeze(-2), filters().unsqueeze(2)
            result = functional.conv2d(image, stencil, bias(), 1, (0, kernel // 2), 1, groups)
            return result.squeeze(-2).mT

        return convolve

    def _matrix(self, name: str, *shape: int) -> Callable[[], Tensor]:
        return self._weight(f"{name}.weight", shape, spread=0.5 / float(np.prod(shape[1:])) ** 0.5)

    def _bias(self, name: str, width: int) -> Callable[[], Tensor]:
        return self._weight(f"{name}.bias", (width,))

    def _weight(
        self, name: str, shape: tuple[int, ...], centre: float = 0, spread: float = 0
    ) -> Callable[[], Tensor]:
        if name not in self.weights:
            self.weights[name] = (centre + spread * torch.randn(shape)).to(self.device)
        return lambda: self.weights[name].view(shape)


def _joined(parts: list[Callable[[], Tensor]]) -> Tensor:
    return torch.cat([part() for part in parts]) if parts[1:] else parts[0]()
