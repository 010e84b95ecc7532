"""Turn samples into codes: a vector for each frame, and then its residual quantisation."""

from collections.abc import Callable
from functools import cache, partial
from typing import get_args

import numpy as np

from vocant.audio.source_filter import SourceFilter
from vocant.audio.spectra import Floats
from vocant.backends import Engine
from vocant.codecs import Codes
from vocant.codecs.stored import PREFIX, CodecShape, OwnKind, bands_of, codebooks_of
from vocant.networks import dac, seanet
from vocant.networks.stored import dac_shape, seanet_shape
from vocant.weights.gguf import ModelFile

QUIETEST_BAND = 0.01  # about 70 dB below a vowel's peak, so that silence takes up few codes
WINDOW, CONTEXT = 2_250, 150  # frames; SEANet takes about 30 MB for each second that it holds
DAC_WINDOW = 300, 12  # it sees no further than that context
SEARCHED = 1_024  # vectors at a time, so that their scores stay in the cache

Keys = tuple[Floats, Floats]  # rows and biases


class Encoder:
    def __init__(self, file: ModelFile, engine: Engine) -> None:
        shape = self.shape = CodecShape.of(file)
        self.codebooks = codebooks_of(file)
        self._vectors: Callable[[Floats], Floats]
        self._keys, self._window, self._context = None, WINDOW, CONTEXT
        if shape.kind in get_args(OwnKind):
            self._vectors = describer(shape, bands_of(file))
            return
        if shape.kind == "dac":
            network = dac.encoder(engine, dac_shape(file, PREFIX, shape.frame), f"{PREFIX}encoder.")
            self._keys, (self._window, self._context) = _keys_of(file, self.codebooks), DAC_WINDOW
        else:
            sizes = seanet_shape(file, PREFIX, shape.frame, causal=shape.kind != "wavtokenizer")
            network = seanet.encoder(engine, sizes, f"{PREFIX}encoder.")
        self._vectors = lambda samples: engine.numpy(network(engine.array(samples[:, None])))

    def encode(self, samples: Floats) -> Codes:
        """A last frame that is not whole is filled with silence."""
        frame, parts = self.shape.frame, [np.empty((0, self.shape.levels), np.int64)]
        samples = np.pad(samples, (0, -len(samples) % frame))
        window, context = self._window, self._context
        for start in range(0, len(samples) // frame, window):
            first = max(0, start - context)
            vectors = self._vectors(samples[first * frame : (start + window + context) * frame])
            parts.append(quantise(vectors[start - first :][:window], self.codebooks, self._keys))
        return np.concatenate(parts)


def quantise(vectors: Floats, codebooks: Floats, keys: list[Keys] | None = None) -> Codes:
    """By distance, unless the codec has `keys` that score each level's codes."""
    codes = []
    for level, codebook in enumerate(codebooks):
        codes.append(_best(vectors, *keys[level]) if keys else nearest(vectors, codebook))
        vectors = vectors - codebook[codes[-1]]
    return np.stack(codes, 1)


def nearest(vectors: Floats, codebook: Floats) -> Codes:
    return _best(vectors, codebook, np.einsum("ij,ij->i", codebook, codebook) / -2)


def _best(vectors: Floats, rows: Floats, biases: Floats) -> Codes:
    parts = np.split(vectors, range(SEARCHED, len(vectors), SEARCHED))
    return np.concatenate([(part @ rows.T + biases).argmax(1) for part in parts])


def _keys_of(file: ModelFile, codebooks: Floats) -> list[Keys]:
    levels, size, vector = codebooks.shape
    rows = file.tensor(f"{PREFIX}keys.weight", levels * size, vector).floats()
    biases = file.tensor(f"{PREFIX}keys.bias", levels * size).floats()
    return list(zip(np.split(rows, levels), np.split(biases, levels), strict=True))


def describer(shape: CodecShape, bands: int) -> Callable[[Floats], Floats]:
    """From samples to what one of Vocant's own codecs quantises: a vector for each whole frame."""
    rows = (
        SourceFilter(shape.sample_rate, shape.framing, bands).describe
        if shape.kind == "harmonic"
        else partial(_log_mel, shape=shape, bands=bands)
    )

    def describe(samples: Floats) -> Floats:
        described = rows(samples[: len(samples) - len(samples) % shape.frame])
        return described.reshape(-1, shape.stack * described.shape[1])

    return describe


def _log_mel(samples: Floats, shape: CodecShape, bands: int) -> Floats:
    filters = _mel_filters(shape.sample_rate, shape.framing.bins, bands)
    logs: Floats = np.log(np.abs(shape.framing.analyse(samples)) @ filters + QUIETEST_BAND)
    return (logs + 1.5) / 2  # which brings speech to about zero mean and unit variance


@cache
def _mel_filters(rate: int, bins: int, bands: int) -> Floats:
    """Return (bins, bands): triangles evenly spaced on the mel scale, each summing to one."""
    mels = np.log1p(np.linspace(0, rate / 2, bins) / 700)
    centres = np.linspace(0, mels[-1], bands + 2)
    triangles = np.maximum(0, 1 - np.abs(mels[:, None] - centres[1:-1]) / centres[1])
    return np.array(triangles / np.maximum(triangles.sum(0), 1e-9), np.float32)
