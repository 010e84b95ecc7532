"""OuteTTS-0.2: a language model that writes WavTokenizer's codes, word by word."""

import json
import logging
from pathlib import Path

import numpy as np

from vocant.audio.spectra import Floats
from vocant.backends import Engine
from vocant.codecs import Decoder
from vocant.codecs.windows import Windows
from vocant.decoding.grammar import Grammar
from vocant.decoding.sampling import Sampling
from vocant.decoding.scheduler import Scheduler
from vocant.errors import VocantError
from vocant.families import Renderer, Take, VoiceName
from vocant.families.outetts_grammar import FRAME_RATE, OuteGrammar
from vocant.networks.stored import transformer_shape
from vocant.networks.transformer import Transformer
from vocant.voices.speakers import (
    DEFAULT,
    Entry,
    Speaker,
    default_speaker_file,
    parse_speaker,
    read_speaker,
    spelling,
)
from vocant.weights.gguf import ModelFile
from vocant.weights.vocabulary import Vocabulary

log = logging.getLogger(__name__)

OWN_CODEC = "codec.gguf"


def check_release(file: ModelFile) -> None:
    """Refuse a language model of another kind before its vocoder is downloaded."""
    tokens = file.strings("tokenizer.ggml.tokens")[::-1]  # added tokens come last
    if b"<|code_end|>" not in tokens:
        raise file.fault("is a language model, but not OuteTTS-0.2")
    if b"<|space|>" in tokens:
        raise file.fault("is OuteTTS-0.3, and Vocant speaks only 0.2")


def own_vocoder(file: ModelFile) -> Path | None:
    """A model that was trained on another codec than WavTokenizer has that codec beside it."""
    return file.path.with_name(OWN_CODEC) if file.setting("vocant.own_codec", bool, False) else None


class OuteTts:
    sampling = Sampling(temperature=0.4, top_k=40, top_p=0.9, min_p=0.05, repetition_penalty=1.1)
    languages = ("en",)
    punctuates = False
    packs = True  # every segment pays for the whole voice prompt
    gap = 0.3  # the model leaves silence before words, and none after the last

    def __init__(self, file: ModelFile, engine: Engine, codec: Decoder) -> None:
        shape = codec.shape
        if (shape.levels, shape.frame_rate) != (1, FRAME_RATE):
            raise VocantError(
                f"OuteTTS needs a vocoder of one level, at {FRAME_RATE} codes a second"
            )
        self.codec, self.sample_rate, self.hop = codec, shape.sample_rate, shape.frame
        self._size, self._speakers = shape.size, _own_speakers(file, shape.size)
        self.voices = [*self._speakers, *[DEFAULT] * (shape.kind == "wavtokenizer")]
        network, vocabulary = Transformer(engine, transformer_shape(file)), Vocabulary(file)
        if vocabulary.size > min(network.shape.tokens, network.shape.outputs):
            raise file.fault("has more tokens than embeddings")
        try:
            self.grammar = OuteGrammar(vocabulary, network, shape.size)
        except KeyError as error:
            raise file.fault(f"is not OuteTTS-0.2: it has no token {error.args[0]}") from error
        self.scheduler = Scheduler(engine, network)

    def voice(self, name: VoiceName) -> Speaker:
        if self._speakers and (key := str(name or self.voices[0]).lower()) in self._speakers:
            return self._speakers[key]
        if name is not None and (name != DEFAULT or DEFAULT not in self.voices):
            if Path(name).suffix.lower() != ".json" and not Path(name).exists():
                known = ", ".join(self.voices)
                raise VocantError(
                    f"there is no voice {str(name)!r}: give {known} or a speaker's JSON file"
                )
            return read_speaker(Path(name), self._size)
        try:
            return read_speaker(default_speaker_file(), self._size)
        except VocantError as error:
            if name == DEFAULT:
                raise
            log.warning("%s: the first segment will set the voice for the rest", error)
            return []

    def language_of(self, voice: Speaker) -> str:
        return self.languages[0]

    def voice_after(self, take: Take, voice: Speaker) -> Speaker:
        return voice or [
            Entry(
                spelling(spoken),
                self.grammar.nearest_duration((end - start) / FRAME_RATE),
                take.codes[start:end],
            )
            for spoken, (start, end) in zip(take.spoken, take.spans, strict=False)
            if end > start
        ]

    def sound_of(self, voice: Speaker) -> Floats:
        codes = [code for entry in voice for code in entry.codes]
        return self.codec.decode(codes) if codes else np.empty(0, np.float32)

    def write(self, take: Take, voice: Speaker) -> Grammar:
        return self.grammar.write(take, voice)

    def renderer(self, voice: Speaker, live: bool) -> Renderer:
        if not live:
            return self._whole
        windows = Windows(self.codec, [code for entry in voice for code in entry.codes])
        return lambda take, finished: windows(take.codes, finished)

    def _whole(self, take: Take, finished: bool) -> Floats:
        return self.codec.decode(take.codes) if finished and take.codes else np.empty(0, np.float32)


def _own_speakers(file: ModelFile, codebook: int) -> dict[str, Speaker]:
    """Those that a model trained here carries, so that it speaks in its new voice by default."""
    names, texts = (file.setting(f"vocant.{key}", list, []) for key in ("voices", "speakers"))
    try:
        return {
            name.decode(): parse_speaker(json.loads(text), codebook, file.path)
            for name, text in zip(names, texts, strict=True)
        }
    except (ValueError, RecursionError) as error:
        raise file.fault("has damaged voices") from error
