"""Attention in PyTorch: over whole padded sequences, or over a cache."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from vocant.backends import Heads


@dataclass(frozen=True)
class Step:
    """The context of rows that continue cached sequences."""

    store: Callable[[object, int, int], Tensor]  # an owner's (2, slots, positions, heads, size)
    slots: Tensor  # (sequences, 1)
    positions: Tensor  # (sequences, time)
    reach: int  # no sequence is longer


def positions_of(x: Tensor, context: Step | Tensor | None) -> Tensor:
    if isinstance(context, Step):
        return context.positions
    return torch.arange(x.shape[-2], device=x.device)


def rotated(x: Tensor, positions: Tensor, frequencies: Tensor, adjacent_pairs: bool) -> Tensor:
    """x: (sequences, time, heads, size)."""
    angles = positions[..., None, None] * frequencies
    cos, sin = angles.cos().to(x.dtype), angles.sin().to(x.dtype)
    shape, axis = ((-1, 2), -1) if adjacent_pairs else ((2, -1), -2)
    a, b = torch.unflatten(x, -1, shape).unbind(axis)
    return torch.stack([a * cos - b * sin, a * sin + b * cos], axis).flatten(-2)


class Attention:
    def __init__(self, heads: Heads, device: torch.device) -> None:
        self.heads = heads
        self.frequencies = torch.tensor(heads.frequencies, dtype=torch.float32, device=device)

    def __call__(self, x: Tensor, context: Step | Tensor | None) -> Tensor:
        """x: (sequences, time, queries + keys + values). A tensor gives their unpadded lengths."""
        if x.ndim == 2:
            return self(x[None], context)[0]
        attended = (
            self._cached(x, context) if isinstance(context, Step) else self._whole(x, context)
        )
        return attended.permute(0, 3, 1, 2, 4).flatten(2)

    def _whole(self, x: Tensor, lengths: Tensor | None) -> Tensor:
        positions, causal = positions_of(x, None), self.heads.causal
        queries, keys, values = self._split(x, positions)
        # Being causal hides the padding too.
        visible = None if causal or lengths is None else positions < lengths.view(-1, 1, 1, 1)
        # A CPU's fused kernel is slow in bfloat16.
        with torch.autocast("cpu", enabled=False):
            dtype = torch.float32 if x.is_cpu else x.dtype
            keys, values = (part.transpose(1, 2).to(dtype) for part in (keys, values))
            attended = scaled_dot_product_attention(
                queries.flatten(1, 2).to(dtype), keys, values, visible,
                is_causal=causal, enable_gqa=self.heads.keys < self.heads.queries,
            )  # fmt: skip
        return attended.view(queries.shape)

    def _cached(self, x: Tensor, step: Step) -> Tensor:
        queries, *fresh = self._split(x, step.positions)
        store = step.store(self, self.heads.keys, self.heads.size)
        store[:, step.slots, step.positions] = torch.stack(fresh)
        keys, values = store[:, step.slots[:, 0], : step.reach].transpose(2, 3)
        group, places = queries.shape[2], torch.arange(step.reach, device=x.device)
        visible = places <= step.positions.repeat(1, group)[:, None, :, None]
        attended = scaled_dot_product_attention(queries.flatten(2, 3), keys, values, visible)
        return attended.reshape(queries.shape)

    def _split(self, x: Tensor, positions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return rotated queries, (sequences, key heads, group, time, size), keys and values."""
        heads, first_value = self.heads, self.heads.queries + self.heads.keys
        turned, values = x.view(*x.shape[:2], -1, heads.size).tensor_split([first_value], 2)
        if heads.frequencies:
            turned = rotated(turned, positions, self.frequencies, heads.adjacent_pairs)
        queries, keys = turned.tensor_split([heads.queries], 2)
        return torch.unflatten(queries.transpose(1, 2), 1, (heads.keys, -1)), keys, values
