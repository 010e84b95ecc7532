"""VALL-E's backbones: against outside definitions, and each form and backend against the others."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from support.engines import torch_engines
from support.running import Runner, error
from vocant.backends.devices import open_engine
from vocant.backends.torch.layers import TorchBackend
from vocant.networks.blocks import BLOCKS, TransformerShape, heads_of
from vocant.networks.stored import transformer_settings
from vocant.networks.transformer import Transformer
from vocant.weights.writing import write_model

WIDTH, HEADS, SIZE = 60, 3, 20  # no multiples of a vector's lanes
TOKENS = np.random.default_rng(0).integers(50, size=150)
ENGINES = {"numba": open_engine} | torch_engines()


def trainable(backbone, causal=True, levels=0, layers=2, **options):
    torch.manual_seed(0)
    heads = heads_of(backbone, HEADS, SIZE, causal)
    shape = TransformerShape(
        50, 50, layers, WIDTH, 96, heads, 1e-5, backbone=backbone, adaptive_levels=levels
    )
    network = Transformer(ops := TorchBackend({}, **options), shape)
    network.head(np.arange(50))
    for weight in ops.weights.values():
        weight += 0.1 * torch.randn_like(weight)
    return network, ops.weights


def stored(network, weights, path):
    tensors = {name: weight.numpy() for name, weight in weights.items()}
    write_model(path, "valle", transformer_settings(network.shape, "valle."), tensors)
    return path


def states(network, level=0):
    return network(torch.tensor(TOKENS[:, None]), None, level)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("backbone", BLOCKS)
def test_cached_steps_equal_the_whole_sequence_in_training(backbone, engine, tmp_path):
    """For RetNet on the CPU, that is the recurrent form against the parallel one."""
    network, weights = trainable(backbone)
    wanted = network.head(np.arange(50))(states(network)).numpy()
    runner = Runner(stored(network, weights, tmp_path / "m.gguf"), ENGINES[engine])
    runner.step({"gone": TOKENS[::-1]})
    runner.sequences.release("gone")  # what it leaves in the cache must not matter
    assert error(runner.logits(TOKENS), wanted) < 1e-3


@pytest.mark.parametrize(("backbone", "levels"), [*((b, 0) for b in BLOCKS), ("transformer", 4)])
def test_nar_passes_agree_between_backends_and_ignore_padding(backbone, levels, tmp_path):
    network, weights = trainable(backbone, causal=False, levels=levels)
    wanted = states(network, level=2).numpy()
    runner = Runner(stored(network, weights, tmp_path / "m.gguf"))
    assert error(runner.network(TOKENS[:, None], None, 2), wanted) < 1e-3

    padded = torch.tensor(np.pad(TOKENS, (0, 30)))[None, :, None]
    batched = network(padded, torch.tensor([len(TOKENS)]), torch.tensor([[2]]))
    assert error(batched[0, : len(TOKENS)].numpy(), wanted) < 1e-5
    assert error(network(padded[0, :100], None, 2).numpy(), wanted[:100]) > 0.01  # it sees ahead


@pytest.mark.parametrize("causal", [True, False])
@pytest.mark.parametrize("chunk", [1, 7, 64, 149])
def test_chunkwise_retention_equals_parallel(chunk, causal):
    chunkwise, parallel = (states(trainable("retnet", causal, chunk=n)[0]) for n in (chunk, 150))
    assert 0 < error(chunkwise.numpy(), parallel.numpy()) < 1e-5


def test_retention_follows_the_paper_with_its_row_scalings():
    torch.manual_seed(0)
    x, times = torch.randn(40, 6 * WIDTH), torch.arange(40.0)
    q, k, v, gate = x.split([WIDTH, WIDTH, 2 * WIDTH, 2 * WIDTH], 1)
    turns = torch.polar(torch.ones(1), times[:, None] * 1e4 ** -torch.linspace(0, 1, SIZE // 2))
    heads = []
    for n in range(HEADS):
        a, b = (torch.view_as_complex(m.reshape(40, HEADS, -1, 2)[:, n]) * turns for m in (q, k))
        decay = ((1 - 2 ** (-5 - n)) ** (times[:, None] - times)).tril()
        scores = (a @ b.conj().T).real / SIZE**0.5 * decay / decay.sum(1, keepdim=True).sqrt()
        scores /= scores.sum(1, keepdim=True).abs().clamp(min=1)
        heads.append(functional.layer_norm(scores @ v.chunk(HEADS, 1)[n], [2 * SIZE], eps=1e-6))
    got = TorchBackend({}).retention(heads_of("retnet", HEADS, SIZE, causal=True))(x, None)
    assert error(got.numpy(), (torch.cat(heads, 1) * functional.silu(gate)).numpy()) < 1e-3


def test_the_transformer_equals_pytorch_s_layer_on_sinusoidal_positions():
    network, ours = trainable("transformer", causal=False, layers=1)
    layer = torch.nn.TransformerEncoderLayer(WIDTH, HEADS, 96, 0, "gelu", norm_first=True)
    names = {"self_attn.out_proj": "attn_output", "linear1": "ffn_up", "linear2": "ffn_down"}
    names |= {"norm1": "attn_norm", "norm2": "ffn_norm"}
    theirs = {
        f"{a}.{p}": ours[f"blk.0.{b}.{p}"] for a, b in names.items() for p in ("weight", "bias")
    }
    theirs["self_attn.in_proj_weight"] = torch.cat([ours[f"blk.0.attn_{p}.weight"] for p in "qkv"])
    layer.load_state_dict(theirs | {"self_attn.in_proj_bias": torch.zeros(3 * WIDTH)})
    angles = torch.arange(150.0)[:, None] * 1e4 ** (-torch.arange(WIDTH // 2) / (WIDTH // 2))
    wanted = layer(ours["token_embd.weight"][TOKENS] + torch.cat([angles.sin(), angles.cos()], 1))
    assert error(states(network).numpy(), wanted.detach().numpy()) < 1e-5


def test_adaptive_norms_take_their_level_s_gain_and_bias():
    table, x = torch.randn(3, 2, 8), torch.randn(5, 8)
    h = functional.layer_norm(x, [8], eps=1e-5)
    got = TorchBackend({"norm.weight": table}).adaptive_norm("norm", 8, 3, 1e-5)(x, 1)
    torch.testing.assert_close(got, table[1, 0].exp() * 2 * (1 - 0.1 * h) * h + table[1, 1])


@pytest.mark.parametrize("backbone", BLOCKS)
def test_recomputing_keeps_less_and_changes_no_gradient(backbone):
    gradients, kept = [], []
    for recompute in (False, True):
        network, weights = trainable(backbone, recompute=recompute, dropout=0.2)
        table, sizes = weights["token_embd.weight"].requires_grad_(), []
        with torch.autograd.graph.saved_tensors_hooks(
            lambda x, sizes=sizes: sizes.append(x.numel()) or x, lambda x: x
        ):
            loss = states(network).sin().sum()
        gradients += torch.autograd.grad(loss, table)
        kept.append(sum(sizes))
    torch.testing.assert_close(*gradients)
    assert kept[1] < kept[0] / 3
