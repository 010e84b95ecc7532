"""What each kind of network is taught, behind the one interface that the training loop calls."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from vocant.backends.torch.layers import TorchBackend
from vocant.training.data.dataset import Numbers
from vocant.training.recipe import Stage
from vocant.weights.gguf import ModelFile


class Score(NamedTuple):
    loss: Tensor  # summed
    positions: int
    hits: Tensor | None = None  # positions whose target is among the ten likeliest


class Lesson(ABC):
    """Its items are utterances' numbers. Making an example of one takes only its own `rng`."""

    parameters: dict[str, Tensor]  # those that are trained
    training: Numbers
    held_out: Numbers

    @abstractmethod
    def positions(self, items: Numbers) -> Numbers:
        """About how long each one's example is."""

    @abstractmethod
    def example(self, item: int, rng: np.random.Generator) -> Any: ...

    @abstractmethod
    def scores(self, examples: Sequence[Any]) -> dict[str, Score]: ...

    def weights(self) -> dict[str, Tensor]:
        """The network's tensors as a model file holds them."""
        return self.parameters


def trainable_layers(
    stage: Stage, device: torch.device, start: ModelFile | None = None, prefix: str = ""
) -> TorchBackend:
    """With the weights that a file has under `prefix`, or else with fresh ones."""
    weights = {
        name.removeprefix(prefix): torch.tensor(tensor.floats(), device=device)
        for name, tensor in (start.tensors if start else {}).items()
        if name.startswith(prefix)
    }
    return TorchBackend(weights, device, stage.dropout, stage.recompute, stage.chunk)
