"""Retention in PyTorch: parallel within a chunk, and recurrent from chunk to chunk.

The paper also rescales each row, which the norm after it cancels, so that is left out.
"""

import torch
from torch import Tensor
from torch.nn.functional import layer_norm, silu

from vocant.backends import RETENTION_EPSILON, Heads, retention_decays
from vocant.backends.torch.attention import Step, positions_of, rotated


class Retention:
    def __init__(self, heads: Heads, chunk: int, device: torch.device) -> None:
        self.heads, self.chunk = heads, chunk
        self.frequencies = torch.tensor(heads.frequencies, device=device)
        self.decays = torch.tensor(retention_decays(heads.queries), device=device).view(-1, 1, 1)

    def __call__(self, x: Tensor, context: Step | Tensor | None) -> Tensor:
        """x: (sequences, time, queries + keys + values + gates)."""
        if x.ndim == 2:
            return self(x[None], context)[0]
        count, size, positions = self.heads.queries, self.heads.size, positions_of(x, context)
        turned, values, gates = x.chunk(3, -1)
        turned = rotated(turned.view(*x.shape[:2], -1, size), positions, self.frequencies, True)
        queries, keys = turned.chunk(2, 2)
        queries, values = queries * size**-0.5, values.view(*x.shape[:2], count, -1)
        if isinstance(context, Step):
            retained = self._cached(queries, keys, values, context)
        else:
            if context is not None:
                keys = keys * (positions < context[:, None])[..., None, None]
            retained = self._whole(*(part.transpose(1, 2) for part in (queries, keys, values)))
        retained = layer_norm(retained.float(), (2 * size,), eps=RETENTION_EPSILON)
        return retained.transpose(1, 2).flatten(2) * silu(gates)

    def _whole(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """Each is (sequences, heads, time, size)."""
        chunks = list(zip(*(x.split(self.chunk, 2) for x in (queries, keys, values)), strict=True))  # type: ignore[no-untyped-call]
        times = torch.arange(chunks[0][0].shape[2], device=queries.device)
        fading = self.decays ** (times[:, None] - times).abs()
        fading = fading.tril() if self.heads.causal else fading
        results = [(q @ k.mT * fading[:, : q.shape[2], : q.shape[2]]) @ v for q, k, v in chunks]

        for backwards in [False] if self.heads.causal else [False, True]:
            state = None
            for number in sorted(range(len(chunks)), reverse=backwards) if chunks[1:] else ():
                q, k, v = chunks[number]
                length = q.shape[2]
                entered = length - times[:length, None] if backwards else times[:length, None] + 1
                fresh = (k * self.decays ** (length - entered)).mT @ v
                if state is not None:
                    results[number] = results[number] + q * self.decays**entered @ state
                    fresh = fresh + state * self.decays**length
                state = fresh
        return torch.cat(results, 2)

    def _cached(self, queries: Tensor, keys: Tensor, values: Tensor, step: Step) -> Tensor:
        """In parallel over stored keys: unlike a state's update, a recorded step may run twice."""
        store = step.store(self, self.heads.queries, 3 * self.heads.size // 2)
        halves = torch.cat([keys, values], -1).chunk(2, -1)
        store[:, step.slots, step.positions] = torch.stack(halves)
        stored = torch.cat(store[:, step.slots[:, 0], : step.reach].unbind(), -1).transpose(1, 2)
        keys, values = stored.tensor_split([self.heads.size], -1)
        ages = step.positions[:, None, :, None] - torch.arange(step.reach, device=keys.device)
        fading = self.decays ** ages.clamp(min=0) * (ages >= 0)
        return (queries.transpose(1, 2) @ keys.mT * fading) @ values
