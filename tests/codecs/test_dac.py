"""DAC against transformers, on random weights in the layout of its own library."""

import numpy as np
import pytest
import torch

from support import codecs
from support.codecs import SOUND
from support.engines import torch_engines
from support.outetts import CODEBOOK
from support.running import error
from vocant import loading
from vocant.codecs import encoders
from vocant.codecs.catalogue import codec_file
from vocant.codecs.windows import Windows
from vocant.conversion import convert
from vocant.loading import decoder_in, encoder_in
from vocant.weights.gguf import ModelFile

CODES = np.random.default_rng(0).integers(CODEBOOK, size=(130, 2))


def their_sound(model, codes):
    sound = model.decode(audio_codes=torch.tensor(codes.T)[None]).audio_values.ravel().numpy()
    return np.pad(sound, (0, 320 * len(codes) - len(sound)))


@pytest.mark.parametrize("engine", ["numba", *torch_engines()])
def test_codes_and_sound(dac, engine, monkeypatch):
    if engine != "numba":
        monkeypatch.setattr(loading, "open_engine", lambda file, *_: torch_engines()[engine](file))
    monkeypatch.setattr(encoders, "DAC_WINDOW", (30, encoders.DAC_WINDOW[1]))
    file, wanted = codec_file(str(dac.checkpoint)), dac.encode(torch.tensor(SOUND)[None, None])
    codes = encoder_in(file).encode(SOUND)
    assert min(len(np.unique(level)) for level in codes.T) > 15
    assert np.array_equal(codes, wanted.audio_codes[0].T)
    for length in (1, 2, len(CODES)):
        assert (
            error(decoder_in(file).decode(CODES[:length]), their_sound(dac, CODES[:length])) < 1e-4
        )


@pytest.mark.parametrize(("kind", "bound"), [("F16", 2e-3), ("Q8_0", 0.04), ("Q4_0", 0.4)])
def test_a_stream_is_exactly_the_whole(tmp_path, kind, bound):
    model = codecs.write_dac(tmp_path / "dac.pth", CODEBOOK, channels=32 if kind != "F16" else 3)
    convert(tmp_path / "dac.pth", tmp_path / "dac.gguf", kind)
    decoder = decoder_in(file := ModelFile(tmp_path / "dac.gguf"))
    assert file.tensor("codec.decoder.4.2.1.weight").kind.name == kind
    whole, windows = decoder.decode(CODES[:90]), Windows(decoder, list(CODES[90:]))
    assert error(whole, their_sound(model, CODES[:90])) < bound
    for _ in range(2):  # nor does one segment leave a trace in the next
        parts = [windows(CODES[:known], known == 90)[0] for known in range(91)]
        assert np.array_equal(np.concatenate(parts), whole)
    assert sum(map(np.any, parts)) > 1
