"""The two things that an OuteTTS is made of, wherever each of them runs."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from vocant.backends import Engine
from vocant.codecs import Decoder
from vocant.codecs.encoders import Encoder
from vocant.decoding.grammar import Scorer
from vocant.decoding.scheduler import Scheduler
from vocant.families.outetts.releases import Release, release_of
from vocant.networks.stored import transformer_shape
from vocant.networks.transformer import Transformer
from vocant.weights.gguf import ModelFile
from vocant.weights.vocabulary import Vocabulary, read_vocabulary

if TYPE_CHECKING:
    from vocant.remote.relay import Relay


@dataclass(frozen=True)
class LanguageModel:
    source: Path | str
    release: Release
    vocabulary: Vocabulary
    network: Scorer
    scheduler: Scheduler | Relay
    speakers: dict[str, object] = field(default_factory=dict)  # the contents of speaker files

    @classmethod
    def in_file(cls, file: ModelFile, engine: Engine) -> LanguageModel:
        release, network = release_of(file), Transformer(engine, transformer_shape(file))
        vocabulary = read_vocabulary(file)
        if vocabulary.size > min(network.shape.tokens, network.shape.outputs):
            raise file.fault("has more tokens than embeddings")
        names, texts = (file.setting(f"vocant.{key}", list, []) for key in ("voices", "speakers"))
        try:
            speakers = {n.decode(): json.loads(text) for n, text in zip(names, texts, strict=True)}
        except (ValueError, RecursionError) as error:
            raise file.fault("has damaged voices") from error
        # A segment with its voice fills about half of the context.
        scheduler = Scheduler(engine, network, usual_length=release.dialect.context // 2)
        return cls(file.path, release, vocabulary, network, scheduler, speakers)


@dataclass(frozen=True)
class Vocoder:
    source: Path | str
    decoder: Decoder
    encoder: Callable[[], Encoder]  # which only cloned voices need
    encoder_source: Path | None = None  # if it has a file of its own beside the decoder's
