"""Triton's kernels against PyTorch's. Without a CUDA GPU, Triton's interpreter runs them."""

import numpy as np
import pytest
import torch

from support.running import error
from vocant.backends import Heads
from vocant.backends.torch.attention import Attention, Step
from vocant.backends.torch.engine import TorchEngine
from vocant.weights.gguf import ModelFile
from vocant.weights.writing import write_model

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
pytest.importorskip("triton")

from vocant.backends.torch import fused  # noqa: E402

TURNS = tuple(1e4 ** -np.linspace(0, 1, 10))
HEADS = {
    "grouped": Heads(14, 2, 20, True, TURNS),
    "adjacent pairs": Heads(2, 2, 20, True, TURNS, adjacent_pairs=True),
    "no rotation": Heads(18, 1, 32, True),
}


@pytest.mark.parametrize("parts", [1, 3])
@pytest.mark.parametrize("heads", HEADS.values(), ids=HEADS)
def test_a_step_of_attention(heads, parts, monkeypatch):
    monkeypatch.setattr(fused, "PROGRAMS", 5 * heads.keys * parts)
    torch.manual_seed(0)
    places = torch.tensor([[[2, 0]], [[1, 63]], [[1, 64]], [[3, 290]], [[4, 9]]], device=DEVICE)
    x = torch.randn(5, 1, (heads.queries + 2 * heads.keys) * heads.size, device=DEVICE)
    store = torch.randn(2, 5, 300, heads.keys, heads.size, device=DEVICE)

    def outcome(kind):
        own = store.clone()
        result = kind(heads, DEVICE)(x, Step(lambda *_: own, places, 300))
        return result.cpu().numpy(), own.cpu().numpy()

    for got, wanted in zip(outcome(fused.FusedAttention), outcome(Attention), strict=True):
        assert error(got, wanted) < 1e-5


@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize("rows", [(1,), (3, 1), (16,), (17,)])
def test_a_product_of_few_rows(rows, bias, tmp_path):
    rng = np.random.default_rng(0)
    shapes = {"a.weight": (37, 300), "a.bias": (37,)}
    tensors = {name: rng.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    write_model(path := tmp_path / "m.gguf", "valle", {}, tensors)
    x = torch.tensor(rng.standard_normal((*rows, 600), np.float32), device=DEVICE)[..., ::2]
    got, wanted = (
        kind(ModelFile(path), DEVICE, torch.float16).linear({"a": 37}, 300, bias)(x).cpu().numpy()
        for kind in (fused.FusedEngine, TorchEngine)
    )
    assert error(got, wanted) < 1e-3
