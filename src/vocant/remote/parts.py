"""A language model and a vocoder that each run in a llama-server."""

import json
import re

import numpy as np
from numpy.typing import NDArray

from vocant.audio.spectra import Floats
from vocant.backends import Layer, chain
from vocant.codecs import Frames
from vocant.codecs.decoders import polar_samples, wavtokenizer_shape
from vocant.families.outetts.parts import LanguageModel
from vocant.families.outetts.releases import release_with
from vocant.networks.memory import Memory
from vocant.remote.client import LlamaServer
from vocant.remote.relay import Relay
from vocant.weights.vocabulary import Vocabulary

NEEDED = "must run WavTokenizer, with --embeddings --pooling none"
QWEN_TOKENS = 151_643  # the other releases' vocabularies are smaller, marks and all


def remote_model(address: str) -> LanguageModel:
    server = LlamaServer(address)
    size, of_text = server.vocabulary()
    if not of_text:
        raise server.fault("runs a vocoder, not a language model: it belongs after -mv, not -m")
    vocabulary, (file, slots) = _RemoteVocabulary(server, size), server.identity()
    source = f"{file} at {server.address}"
    release = release_with(source, vocabulary.marks.__contains__, size > QWEN_TOKENS)
    return LanguageModel(source, release, vocabulary, vocabulary, Relay(server, slots))


class _RemoteVocabulary(Vocabulary):
    """It also serves as the network, of which a grammar needs to know only the outputs."""

    def __init__(self, server: LlamaServer, size: int) -> None:
        self._server, self.outputs = server, size
        names = re.findall(r"<\|[\w.]+\|>", server.text_of(range(size)))
        tokens = server.tokens_of("".join(names), special=True)
        marks = {piece[2:-2]: number for number, piece in tokens if piece.startswith("<|")}
        super().__init__(size, marks)

    def head(self, outputs: NDArray[np.int64]) -> Layer:
        return chain()

    def _spell(self, text: str) -> list[int]:
        # llama.cpp finds some added tokens in text even when it is told not to.
        return [number for number, _ in self._server.tokens_of(text.replace("<|", "<"), False)]


class RemoteDecoder:
    """WavTokenizer, up to its spectra."""

    reach: int | None = None

    def __init__(self, address: str) -> None:
        self._server = LlamaServer(address)
        size, of_text = self._server.vocabulary()
        if of_text:
            raise self._server.fault(NEEDED)
        self.shape = wavtokenizer_shape(size)
        self.decode([0, 0])

    def decode(
        self, codes: Frames, wanted: slice = slice(None), memory: Memory | None = None
    ) -> Floats:
        with self._server.call("/embeddings", input=np.ravel(codes).tolist()) as reply:
            frames = np.array(json.load(reply)[0]["embedding"], np.float32)
        if frames.shape != (len(codes), 2 * self.shape.framing.bins):
            raise self._server.fault(NEEDED)
        samples = polar_samples(frames, self.shape.framing)
        return samples.reshape(len(codes), -1)[wanted].ravel()
