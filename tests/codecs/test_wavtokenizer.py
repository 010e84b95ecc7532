from functools import partial
from types import SimpleNamespace

import gguf
import numpy as np
import pytest
import torch
from gguf import GGMLQuantizationType as Type

from support.engines import torch_engines
from support.matrices import write
from support.outetts import CODEBOOK
from support.running import error, llama_cpp_outputs, load_vocoder
from vocant.backends.cpu.backend import CpuBackend
from vocant.codecs.decoders import open_decoder
from vocant.codecs.windows import Windows
from vocant.weights.gguf import ModelFile

CODES = np.random.default_rng(0).integers(CODEBOOK, size=900).tolist()
HOP = 320
ENGINES = {"numba": partial(CpuBackend, threads=2), **torch_engines()}


@pytest.fixture(scope="module")
def codec(oute):
    return load_vocoder(oute / "vocoder.gguf")


def test_audio_matches_llama_cpp_and_torch_istft(oute, codec):
    outputs = torch.tensor(llama_cpp_outputs(oute / "vocoder.gguf", CODES[:200], embeddings=1282))
    logs, phases = outputs.T.chunk(2)
    spectra = torch.polar(logs.exp().clamp(max=100), phases)
    wanted = torch.istft(spectra, 1280, HOP, window=torch.hann_window(1280)).numpy()
    # torch.istft drops half a window at each end, and WavTokenizer half a hop less.
    assert error(codec.decode(CODES[:200])[HOP // 2 : -HOP // 2], wanted) < 10 ** (-45 / 20)


@pytest.mark.parametrize(("start", "stop"), [(0, 1), (0, 30), (41, 42), (50, 90), (99, 100)])
def test_a_part_equals_that_part_of_the_whole(codec, start, stop):
    whole, part = codec.decode(CODES[:100]), codec.decode(CODES[:100], slice(start, stop))
    np.testing.assert_allclose(part, whole[start * HOP : stop * HOP], atol=1e-6)


def test_a_vocoder_with_quantised_matrices(oute, codec, tmp_path):
    """As in the published Q5_1 file, whose convolutions stay in floats."""
    tensors = {}
    for name, tensor in ModelFile(oute / "vocoder.gguf").tensors.items():
        values = tensors[name] = tensor.floats()
        if values.ndim == 2 and values.shape[1] % 32 == 0:
            tensors[name] = gguf.quantize(values, Type.Q5_1), Type.Q5_1
    rounded = {
        name: gguf.dequantize(*t) if isinstance(t, tuple) else t for name, t in tensors.items()
    }
    got, wanted = (
        load_vocoder(write(tmp_path / name, "wavtokenizer-dec", {}, each)).decode(CODES[:50])
        for name, each in [("quantised.gguf", tensors), ("floats.gguf", rounded)]
    )
    assert 0 < error(got, wanted) < 0.03


def test_one_code_is_enough(codec):
    assert codec.decode([3]).shape == (HOP,)


def test_windows_start_early_and_follow_the_whole_without_clicks(codec):
    voice, codes = CODES[:300], CODES[300:]
    windows = Windows(codec, voice)
    chunks = [windows(codes[:known], known == len(codes))[0] for known in range(1, len(codes) + 1)]
    assert len(np.concatenate(chunks[:40]))
    streamed, whole = np.concatenate(chunks), codec.decode(CODES, slice(300, None))
    assert error(streamed, whole) < 0.15

    # A click would be a jump in the difference at the joins.
    jumps = np.abs(np.diff(streamed - whole))
    joins = np.cumsum([len(chunk) for chunk in chunks if len(chunk)])[:-1]
    assert jumps[joins - 1].max() < np.quantile(jumps, 0.999)


def stream_of(codec, context, lengths):
    """The codes after the context, in segments of these lengths."""
    windows, chunks = Windows(codec, CODES[:context]), []
    for codes in np.split(CODES[context:], np.cumsum(lengths))[:-1]:
        last = False
        while not last:
            samples, last = windows(codes, finished=True)
            chunks.append(samples)
    return np.concatenate(chunks)


def forgetful(codec):
    def decode(codes, wanted, memory):
        return codec.decode(codes, wanted)

    return SimpleNamespace(shape=codec.shape, reach=codec.reach, decode=decode)


@pytest.mark.parametrize("context", [0, 300])
def test_remembering_takes_a_stream_little_further_from_the_whole(codec, context):
    whole = codec.decode(CODES[: context + 500], slice(context, None))
    ours, again = (stream_of(each, context, [500]) for each in (codec, forgetful(codec)))
    assert error(ours, again) > 0
    assert error(ours, whole) < 1.25 * error(again, whole)


def test_nothing_is_remembered_before_the_context_is_full(codec):
    np.testing.assert_array_equal(stream_of(codec, 0, [200]), stream_of(forgetful(codec), 0, [200]))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("context", "lengths"), [(300, [5, 1, 250, 13, 90]), (0, [3, 40, 500])])
def test_remembering_hardly_matters_where_no_layer_spans_all_time(oute, engine, context, lengths):
    with ENGINES[engine](file := ModelFile(oute / "vocoder.gguf")) as ops:
        ops.group_norm = lambda name, width, *_: ops.bare_norm(width, 1e-6)
        ops.attention = lambda name, heads: lambda x, _: x[:, : heads.size] * 1
        codec = open_decoder(file, ops)
    ours, again = (stream_of(each, context, lengths) for each in (codec, forgetful(codec)))
    np.testing.assert_allclose(ours, again, atol=1e-4 * np.abs(again).max())


def test_a_stream_does_not_go_over_its_context_again(oute):
    def counted(x):
        frames.append(len(x))
        return x

    frames = []
    with ENGINES["numba"](file := ModelFile(oute / "vocoder.gguf")) as ops:
        ops.gelu = counted
        windows = Windows(open_decoder(file, ops), CODES[:300])
    windows(CODES[300:], finished=True)
    frames.clear()
    samples, _ = windows(CODES[300:], finished=True)
    # Three blocks see 9, 6 and 3 frames ahead, and 3 back. Blending and spectra take 4 more.
    assert frames == [3 + len(samples) // HOP + 4 + ahead for ahead in (9, 6, 3)]
