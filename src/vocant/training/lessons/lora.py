"""LoRA (Hu and others, 2021): matrices stay as they are, and learn a correction of low rank."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn.functional import linear

from vocant.backends import Layer
from vocant.backends.torch.layers import TorchBackend

SCALE = 2.0  # alpha over the rank


class LowRank(TorchBackend):
    def __init__(self, frozen: TorchBackend, rank: int) -> None:
        super().__init__(**vars(frozen))
        self._rank, self.factors = rank, dict[str, Tensor]()

    def linear(self, outputs: Mapping[str, int], inputs: int, bias: bool = False) -> Layer:
        parts = [self._corrected(name, rows, inputs, bias) for name, rows in outputs.items()]
        return lambda x: torch.cat([part(x) for part in parts], -1)

    def merged(self) -> dict[str, Tensor]:
        names = [name.removesuffix(".up") for name in self.factors if name.endswith(".up")]
        return self.weights | {
            name: self.weights[name].addmm(
                self.factors[f"{name}.up"], self.factors[f"{name}.down"], alpha=SCALE
            )
            for name in names
        }

    def _corrected(self, name: str, rows: int, inputs: int, bias: bool) -> Layer:
        frozen = super().linear({name: rows}, inputs, bias)
        down = (torch.randn(self._rank, inputs) / (3 * inputs) ** 0.5).to(self.device)
        up = torch.zeros(rows, self._rank, device=self.device)
        self.factors |= {f"{name}.weight.down": down, f"{name}.weight.up": up}
        return lambda x: frozen(x) + linear(SCALE * linear(x, down), up)
