"""The GPU's engine against the Numba one: on the CPU, and on a GPU where there is one."""

from functools import partial

import numpy as np
import pytest
import torch

import vocant
from support.engines import torch_engines
from support.running import Runner, error, load_vocoder
from vocant import VocantError, loading
from vocant.backends.torch.engine import TorchEngine

ENGINES = torch_engines()


@pytest.mark.parametrize("engine", ENGINES)
def test_sequences_join_grow_and_leave(oute, engine):
    ours, reference = Runner(oute / "llm.gguf", ENGINES[engine]), Runner(oute / "llm.gguf")
    rng = np.random.default_rng(0)
    for step in range(40):
        names = rng.permutation(2 + step // 5)[: rng.integers(1, 8)]
        feeds = {name: rng.integers(300, size=rng.choice([1, 1, 1, 4, 17, 200])) for name in names}
        assert error(ours.step(feeds), reference.step(feeds)) < 0.03
        for runner in (ours, reference) if step % 7 == 6 else ():
            runner.sequences.release(names[0])
    for runner in (ours, reference):
        runner.step({"source": np.arange(300)})
        runner.sequences.copy("source", "copy", 140)
    assert error(ours.step({"copy": [7]}), reference.step({"copy": [7]})) < 0.03


def test_a_step_never_reads_values_back_as_a_cuda_graph_requires(oute):
    valueless = partial(TorchEngine, device=torch.device("meta"), dtype=torch.float32)
    runner = Runner(oute / "llm.gguf", valueless)
    states = runner.sequences.extend(np.ones((43, 1), int), {"a": 1, "b": 2, "c": 40})
    assert (states.shape, states.device.type) == ((3, 128), "meta")


@pytest.mark.parametrize("engine", ENGINES)
def test_the_vocoder(oute, engine, monkeypatch):
    codes = list(range(60))
    wanted = load_vocoder(oute / "vocoder.gguf").decode(codes)
    monkeypatch.setattr(loading, "open_engine", lambda file, *choices: ENGINES[engine](file))
    assert error(load_vocoder(oute / "vocoder.gguf").decode(codes), wanted) < 2e-3


@pytest.mark.parametrize(
    ("device", "cause"), [("tpu", "must be cpu, cuda"), ("cuda:99", "finds no cuda:99 device")]
)
def test_a_device_that_is_not_there(device, cause):
    with pytest.raises(VocantError, match=cause):
        vocant.load(device=device)
