"""Run a model file through PyTorch, which is how it gets onto a GPU."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from vocant.backends import Layer, Network
from vocant.backends.torch.layers import TorchBackend
from vocant.backends.torch.sequences import StaticSequences
from vocant.weights.gguf import ModelFile
from vocant.weights.quants import dequantise


class TorchEngine(TorchBackend):
    """Matrices are held as `dtype`. All else is float32, which Qwen2's large biases need."""

    widest_batch = 60  # which leaves room for the openings in 64 slots

    def __init__(self, file: ModelFile, device: torch.device, dtype: torch.dtype) -> None:
        super().__init__({}, device)
        self.file, self.dtype = file, dtype

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        pass

    def sequences(self, network: Network) -> StaticSequences:
        return StaticSequences(network, self.device)

    def array(self, values: NDArray[Any]) -> Tensor:
        return torch.tensor(values, device=self.device)

    def numpy(self, values: Tensor) -> NDArray[Any]:
        return values.cpu().numpy()

    def embedding(self, name: str, rows: int, width: int) -> Layer:
        table = self._read(f"{name}.weight", rows, width).to(self.dtype)
        return lambda ids: functional.embedding(ids, table).sum(-2, dtype=torch.float32)

    def linear(self, outputs: Mapping[str, int], inputs: int, bias: bool = False) -> Layer:
        parts = [self._read(f"{name}.weight", rows, inputs) for name, rows in outputs.items()]
        product = self._product(torch.cat(parts))
        if not bias:
            return product
        biases = torch.cat([self._read(f"{name}.bias", rows) for name, rows in outputs.items()])
        return lambda x: product(x) + biases

    def selection(self, name: str, rows: int, inputs: int, chosen: NDArray[Any]) -> Layer:
        tensor = self.file.tensor(f"{name}.weight", rows, inputs)
        return self._product(self.array(dequantise(tensor.mapped[chosen], tensor.kind)))

    def _product(self, matrix: Tensor) -> Layer:
        matrix = matrix.to(self.dtype)
        return lambda x: functional.linear(x.to(self.dtype), matrix).float()

    def _weight(
        self, name: str, shape: tuple[int, ...], centre: float = 0, spread: float = 0
    ) -> Callable[[], Tensor]:
        weight = self._read(name, *shape)
        return lambda: weight

    def _read(self, name: str, *shape: int) -> Tensor:
        return self.array(self.file.tensor(name, *shape).floats().reshape(shape))
