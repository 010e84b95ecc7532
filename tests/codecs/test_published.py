"""EnCodec, Vocos and WavTokenizer's encoder against transformers, on random weights."""

import numpy as np
import pytest
import torch

from support import codecs
from support.codecs import SOUND
from support.engines import torch_engines
from support.running import error
from vocant import loading
from vocant.codecs import encoders
from vocant.codecs.catalogue import codec_file
from vocant.codecs.published import encodec as published
from vocant.loading import decoder_in, encoder_in
from vocant.weights.gguf import ModelFile

BANDWIDTHS = {2: 1.5, 4: 3.0, 8: 6.0}


def their_codes(model, levels):
    return model.encode(torch.tensor(SOUND)[None, None], bandwidth=BANDWIDTHS[levels]).audio_codes


@pytest.mark.parametrize(
    ("levels", "engine"),
    [(2, "numba"), (4, "numba"), *((8, e) for e in ("numba", *torch_engines()))],
)
def test_encodec(encodec, levels, engine, monkeypatch):
    if engine != "numba":
        monkeypatch.setattr(loading, "open_engine", lambda file, *_: torch_engines()[engine](file))
    file, wanted = codec_file(str(encodec.folder), levels), their_codes(encodec, levels)
    codes = encoder_in(file).encode(SOUND)
    assert len(np.unique(codes[:, 0])) > 30
    assert np.array_equal(codes, wanted[0, 0].T)
    sound = encodec.decode(wanted, [None]).audio_values.ravel().numpy()
    assert error(decoder_in(file).decode(codes), sound) < 1e-4


@pytest.mark.parametrize("levels", BANDWIDTHS)
def test_vocos(encodec, levels, tmp_path):
    theirs = codecs.write_vocos(tmp_path / "vocos.bin")
    both = encodec.folder / "model.safetensors", tmp_path / "vocos.bin"
    published.encodec(*both, levels).write(tmp_path / "c.gguf")
    codes = their_codes(encodec, levels)[0]
    wanted = theirs(encodec.quantizer.decode(codes.transpose(0, 1)), list(BANDWIDTHS).index(levels))
    got = decoder_in(ModelFile(tmp_path / "c.gguf")).decode(codes[0].T.numpy())
    assert error(got, wanted.ravel().numpy()) < 1e-3


def test_wavtokenizer_s_encoder(tmp_path):
    model, path = codecs.write_wavtokenizer(tmp_path, 512), tmp_path / "encoder/encoder_model.pt"
    wanted = model.encode(torch.tensor(SOUND)[None, None]).audio_codes.ravel()
    assert len(wanted.unique()) > 30
    assert np.array_equal(encoder_in(codec_file(str(path))).encode(SOUND)[:, 0], wanted)


def test_windows_change_no_code_of_a_spectral_codec(tone_data, monkeypatch):
    encoder = encoder_in(ModelFile(tone_data / "codec.gguf"))
    whole = encoder.encode(SOUND[:-7])
    monkeypatch.setattr(encoders, "WINDOW", 20)
    monkeypatch.setattr(encoders, "CONTEXT", 2)
    assert np.array_equal(encoder.encode(SOUND[:-7]), whole)
