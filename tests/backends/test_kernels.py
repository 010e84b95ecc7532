"""The CPU kernels against NumPy. Without PyTorch, this file also runs in an emulator."""

import math

import numpy as np
import pytest

from support.matrices import KINDS, random_matrix, write
from support.running import error
from vocant import VocantError
from vocant.backends import Heads
from vocant.backends.cpu import matrix
from vocant.backends.cpu.attention import Attention
from vocant.backends.cpu.backend import CpuBackend
from vocant.backends.cpu.cache import PagedCache
from vocant.backends.cpu.crew import Crew
from vocant.backends.cpu.processors import processor
from vocant.weights.gguf import ModelFile

ROWS, INPUTS = 75, 512


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def backend(folder, **tensors):
    named = {name.replace("_", "."): values for name, values in tensors.items()}
    return CpuBackend(ModelFile(write(folder / "m.gguf", "test", {}, named)), threads=2)


@pytest.mark.parametrize("kind", KINDS)
def test_products(tmp_path, kind):
    (stored, weights), bias, x = (
        random_matrix(kind, ROWS, INPUTS),
        normal(ROWS),
        normal(211, INPUTS),
    )
    with backend(tmp_path, m_weight=stored, m_bias=bias) as ops:
        linear = ops.linear({"m": ROWS}, INPUTS, bias=True)
        bare = ops.linear({"m": ROWS}, INPUTS)

    # Unit vectors read the repacked weights back. K types' scales are rounded to float16.
    read, rounding = bare(np.eye(INPUTS, dtype="f4")).T, 2**-10 if "_K" in kind else 1e-6
    assert (np.abs(read - weights) <= rounding * np.abs(weights).max(1, keepdims=True)).all()

    whole = linear(x)
    assert error(whole, x @ weights.T + bias) < (0.01 if "Q" in kind else 1e-6)
    for rows in range(1, 10):
        np.testing.assert_array_equal(linear(x[-rows:]), whole[-rows:])


@pytest.mark.parametrize("kind", [kind for kind in KINDS if "Q" in kind])
def test_the_largest_integers_do_not_overflow(tmp_path, kind):
    stored, weights = random_matrix(kind, 40, 256, bytes_by_row=[0, 127, 128, 255] * 10)
    with backend(tmp_path, m_weight=stored) as ops:
        linear = ops.linear({"m": 40}, 256)
    equal = np.outer([1, -1], np.ones(256)).astype(np.float32)
    assert error(linear(equal), equal @ weights.T) < 1e-3

    # Of one sign and about one size, with zeros anywhere: some of these all round upwards.
    rng = np.random.default_rng(0)
    x = rng.uniform(0.9, 1, (4000, 256)) * (rng.random((4000, 256)) < rng.random((4000, 1)) * 2)
    x = np.concatenate([x, -x]).astype(np.float32)
    assert (np.abs(linear(x) - x @ weights.T) <= np.abs(weights).sum(1) / 200).all()


@pytest.mark.skipif(not processor().dot.split_sums, reason="a block has one scale")
def test_an_outlier_coarsens_only_the_inputs_that_share_its_sum(tmp_path):
    with backend(tmp_path, m_weight=random_matrix("Q8_0", ROWS, INPUTS)[0]) as ops:
        linear = ops.linear({"m": ROWS}, INPUTS)
    x, outliers = normal(20, INPUTS), np.zeros((20, INPUTS), np.float32)
    x[:, np.arange(INPUTS) & 18 == 0], outliers[:, ::32] = 0, 300
    assert error(linear(x + outliers) - linear(outliers), linear(x)) < 0.02


@pytest.mark.skipif(not processor().dot.split_sums, reason="a block has one scale")
def test_a_rows_scale_leaves_room_for_a_massive_activation(tmp_path):
    with backend(tmp_path, m_weight=random_matrix("Q8_0", ROWS, INPUTS)[0]) as ops:
        linear = ops.linear({"m": ROWS}, INPUTS)
    x, outliers = normal(20, INPUTS), np.zeros((20, INPUTS), np.float32)
    x[:, :32], outliers[:, 0] = 0, 10_000
    assert error(linear(x + outliers) - linear(outliers), linear(x)) < 0.02


@pytest.mark.parametrize("kind", ["Q8_0", "Q4_1", "F16"])
def test_a_convolutions_taps_may_differ_greatly_in_size(tmp_path, kind):
    (stored, weights), bias = random_matrix(kind, ROWS, 3 * 64), normal(ROWS)
    with backend(tmp_path, m_weight=stored, m_bias=bias) as ops:
        convolve = ops.dilated("m", ROWS, 64, 3)
    x = normal(105, 64) * np.resize(np.float32([1e4, 1, 0, 1e-3, 1e-3, 1e-3, 30]), (105, 1))
    padded = np.pad(x, [(1, 1), (0, 0)])
    wanted = np.hstack([padded[:-2], padded[1:-1], padded[2:]]) @ weights.T + bias
    for got, row in zip(convolve(x), wanted, strict=True):
        assert error(got - bias, row - bias) < 0.02
    assert error(convolve(x[:1]), x[:1] @ weights[:, 64:128].T + bias) < 0.02


def test_a_kernel_that_disagrees_with_numpy_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(matrix.Matrix, "padded", lambda self, x: np.ones((len(x), 32), "f4"))
    refusal = pytest.raises(VocantError, match="kernel for Q4_0 gives wrong results")
    with refusal, backend(tmp_path, m_weight=random_matrix("Q4_0", 8, 32)[0]) as ops:
        ops.linear({"m": 8}, 32)


def test_norms_and_activations(tmp_path):
    x, gain, bias = 4 * normal(900, 70) + 1, normal(70), normal(70)[::-1].copy()
    with backend(tmp_path, n_weight=gain, n_bias=bias) as ops:
        rms, layer = ops.rms_norm("n", 70, 0.1), ops.layer_norm("n", 70, 0.1)
    x[0, :2] = 1e4, -1e4
    silu, centred = x * (1 + np.tanh(x / 2)) / 2, x - x.mean(1, keepdims=True)
    for got, wanted in [
        (rms(x), x / np.sqrt((x**2).mean(1, keepdims=True) + 0.1) * gain),
        (layer(x), centred / np.sqrt(x.var(1, keepdims=True) + 0.1) * gain + bias),
        (ops.silu(x), silu),
        (ops.swiglu(x), silu[:, :35] * x[:, 35:]),
        (ops.gelu(x), x * (1 + np.vectorize(math.erf)(x / 2**0.5)) / 2),
    ]:
        np.testing.assert_allclose(got, wanted, rtol=2e-5, atol=2e-5)


def plain_attention(x, heads):
    x = x.reshape(len(x), -1, heads.size).swapaxes(0, 1).astype(float)
    queries, keys, values = np.split(x, [heads.queries, heads.queries + heads.keys])
    for rows in (queries, keys) if heads.frequencies else ():
        a, b = (rows[..., ::2], rows[..., 1::2]) if heads.adjacent_pairs else np.split(rows, 2, 2)
        turned = (a + 1j * b) * np.exp(1j * np.outer(range(x.shape[1]), heads.frequencies))
        a[:], b[:] = turned.real, turned.imag
    keys, values = (each.repeat(heads.queries // heads.keys, 0) for each in (keys, values))
    weights = np.exp(queries @ keys.mT / heads.size**0.5)
    weights = np.tril(weights) if heads.causal else weights
    return np.concatenate(weights / weights.sum(2, keepdims=True) @ values, 1)


@pytest.mark.parametrize("wide_keys", [False, True])
@pytest.mark.parametrize(
    "heads",
    [
        Heads(14, 2, 64, True, tuple(0.7 ** np.arange(32))),
        Heads(4, 2, 56, True, tuple(0.7 ** np.arange(28)), adjacent_pairs=True),
        Heads(3, 3, 10),
        Heads(1, 1, 96),
    ],
)
def test_attention(heads, wide_keys):
    x = normal(277, (heads.queries + 2 * heads.keys) * heads.size)
    attend = Attention(heads, wide_keys, Crew(threads=2))
    whole = attend(x.copy(), None)
    assert error(whole, plain_attention(x, heads)) < 1e-3
    if heads.causal:  # in pieces, beside another sequence, on pages that a third has used
        cache = PagedCache()
        attend(np.full_like(x, np.nan), cache.admit({"gone": len(x)}))
        cache.release("gone")
        for start, stop in [(0, 127), (127, 128), (128, 129), (129, 275), (275, 277)]:
            batch = cache.admit({"other": 3, "own": stop - start})
            got = attend(np.concatenate([x[:3], x[start:stop]]), batch)
            np.testing.assert_array_equal(got[3:], whole[start:stop])
