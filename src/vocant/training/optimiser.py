"""The Muon optimiser (Jordan and others, 2024), at AdamW's step size (Liu and others, 2025).

PyTorch's own always works in bfloat16, which is forty times as slow on a processor without it.
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
ROUNDS, QUINTIC = 5, (3.4445, -4.7750, 2.0315)


class Optimiser(torch.optim.AdamW):
    """AdamW, or with `muon` that for the matrices inside the network, which then learn sooner."""

    def __init__(
        self, parameters: Mapping[str, Tensor], weight_decay: float, muon: bool, precision: str
    ) -> None:
        inner, outer, vectors = (list[Tensor]() for _ in range(3))
        for name, tensor in parameters.items():
            within = muon and tensor.ndim == 2 and ("blk." in name or "convnext." in name)
            (inner if within else vectors if tensor.ndim == 1 else outer).append(tensor)
        groups: list[dict[str, Any]] = [{"params": each} for each in (inner, outer, vectors)]
        groups[-1]["weight_decay"] = 0.0
        # A fused optimiser is trusted to skip an overflowed float16 step itself, as Muon would not.
        super().__init__(
            groups, 0, (0.9, 0.98), weight_decay=weight_decay, fused=precision != "fp16"
        )
        self._dtype = torch.bfloat16 if precision == "bf16" else torch.float32

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        group = self.param_groups[0]
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            momentum.lerp_(matrix.grad, 1 - MOMENTUM)
            update = _orthogonalised(matrix.grad.lerp(momentum, MOMENTUM).to(self._dtype))
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.sub_(update, alpha=group["lr"] * 0.2 * max(matrix.shape) ** 0.5)
            matrix.grad = None  # so that AdamW passes it by
        super().step()


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Bring every singular value close to one, by Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    a, b, c = QUINTIC
    x: Tensor = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(ROUNDS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
