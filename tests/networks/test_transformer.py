"""Logits against transformers and llama.cpp, through both engines."""

from functools import partial

import numpy as np
import pytest
import torch
import transformers

import vocant
from support.engines import torch_engines
from support.networks import convert, random_network
from support.releases import LLAMA_3
from support.running import Runner, error, llama_cpp_outputs, requantise
from vocant.backends.cpu.backend import CpuBackend
from vocant.backends.devices import open_engine
from vocant.weights.catalogue import CATALOGUE

TOKENS = np.random.default_rng(0).integers(96, size=300)
ENGINES = {"numba": open_engine} | torch_engines() | torch_engines(torch.float16)
PROSE = """The harbour was quiet when the first boats came back. Their crews had been out since
midnight, and the catch was smaller than anyone had hoped. On the quay a woman sold coffee from a
cart, as her mother had done for thirty years before her. She knew every captain by name, and she
could tell from the way a boat sat in the water whether its owner would be paying that morning or
asking for credit. By eight o'clock the market had opened, the gulls had found it, and the price of
cod had already gone up twice. Nobody was surprised. The sea had been getting warmer for a decade,
and the fish had simply moved north, a few miles further every year."""


def with_outliers():
    """A Qwen2 as real ones are: key biases in the hundreds, and activations in the thousands."""
    model = random_network("qwen2", rope_parameters={"rope_type": "default", "rope_theta": 1e6})
    first, last = model.model.layers
    for layer in (first, last):  # on the channels that turn slowest, as in the real ones
        layer.self_attn.k_proj.bias[[14, 15, 31, 47, 62]] = torch.tensor(
            [300.0, -170, 120, 420, -250]
        )
    first.mlp.gate_proj.weight[5] *= 30
    first.mlp.up_proj.weight[5] *= 30
    first.mlp.down_proj.weight[:, 5] = 0
    first.mlp.down_proj.weight[7, 5] = 1.5
    peak = model(torch.tensor(TOKENS[None]), output_hidden_states=True).hidden_states[1].abs().max()
    assert peak > 2000
    return model


NETWORKS = {
    "qwen2": lambda: random_network("qwen2", tie_word_embeddings=True),
    "qwen2 with outliers": with_outliers,
    "llama": lambda: random_network("llama", hidden_size=224),  # heads of 56, as OuteTTS-0.1 has
    "llama 3": lambda: random_network("llama", rope_parameters=LLAMA_3),
}


def transformers_logits(model, tokens):
    with torch.no_grad():
        return model(torch.tensor(tokens[None])).logits[0].numpy()


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", NETWORKS)
def test_logits_match_transformers_and_llama_cpp(tmp_path, name, engine):
    model = NETWORKS[name]()
    path = convert(model, tmp_path / "m.gguf")
    got = Runner(path, ENGINES[engine]).logits(TOKENS)
    tolerance = 6e-3 if "half" in engine else 3e-3
    assert error(got, transformers_logits(model, TOKENS)) < tolerance
    assert error(got, llama_cpp_outputs(path, TOKENS)) < tolerance


def test_quantised_outliers_cost_no_more_than_in_llama_cpp(tmp_path):
    model = with_outliers()
    path, exact = convert(model, tmp_path / "m.gguf", "Q8_0"), transformers_logits(model, TOKENS)
    theirs = error(llama_cpp_outputs(path, TOKENS), exact)
    assert error(Runner(path).logits(TOKENS), exact) < 1.1 * theirs


@pytest.mark.parametrize("kind", ["BF16", *CATALOGUE["outetts-0.2"].quantisations])
def test_files_quantised_by_llama_cpp_give_its_logits(tmp_path, kind):
    # As in OuteTTS, only one width is a multiple of 256, so K files mix several types.
    source = convert(NETWORKS["qwen2"](), tmp_path / "source.gguf")
    path = requantise(source, tmp_path / "m.gguf", kind.replace("FP16", "F16"))
    got = Runner(path).logits(TOKENS)
    assert error(got, llama_cpp_outputs(path, TOKENS)) < 0.03
    assert error(got, Runner(path, ENGINES["torch on cpu"]).logits(TOKENS)) < 0.03


def test_logits_depend_on_neither_batch_nor_threads(tmp_path):
    path = convert(NETWORKS["qwen2"](), tmp_path / "m.gguf", "Q8_0")
    alone = Runner(path, partial(CpuBackend, threads=1)).logits(TOKENS)
    crowd = Runner(path, partial(CpuBackend, threads=3)).step(
        {1: TOKENS[:77], 2: TOKENS, 3: TOKENS[:1]}
    )
    np.testing.assert_array_equal(crowd, alone[[76, -1, 0]])


def test_the_real_weights_of_smollm2(tmp_path):
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    tokens = np.array(transformers.AutoTokenizer.from_pretrained(name).encode(PROSE))

    def perplexity(logits):
        return (
            torch.nn.functional.cross_entropy(torch.tensor(logits[:-1]), torch.tensor(tokens[1:]))
            .exp()
            .item()
        )

    wanted = transformers_logits(model, tokens)
    assert error(Runner(convert(model, tmp_path / "a.gguf", "BF16")).logits(tokens), wanted) < 2e-3
    quantised = Runner(convert(model, tmp_path / "b.gguf", "Q8_0")).logits(tokens)
    assert perplexity(quantised) == pytest.approx(perplexity(wanted), rel=0.01)


@pytest.mark.parametrize("engine", ["numba", *torch_engines()])
def test_each_release_s_network_as_we_convert_it(release, engine):
    got = Runner(release.file, ENGINES[engine]).logits(TOKENS)
    assert error(got, transformers_logits(release.network, TOKENS)) < 3e-3
    assert error(got, llama_cpp_outputs(release.file, TOKENS)) < 3e-3


def test_each_release_s_network_as_llama_cpp_converts_and_quantises_it(release, tmp_path):
    path = release.converted_by_llama_cpp(tmp_path / "f16.gguf")
    assert error(Runner(path).logits(TOKENS), transformers_logits(release.network, TOKENS)) < 3e-3
    path = requantise(path, tmp_path / "q4_k_m.gguf", "Q4_K_M")
    assert error(Runner(path).logits(TOKENS), llama_cpp_outputs(path, TOKENS)) < 0.04
    assert vocant.load(path, release.vocoder).family.languages == release.tts.family.languages
