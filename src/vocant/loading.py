"""Find a model's files, and build the family that runs them."""

import os
from functools import partial
from typing import TypeAlias

from vocant.backends.devices import open_engine
from vocant.codecs import Decoder, stored
from vocant.codecs.decoders import WAVTOKENIZER, open_decoder
from vocant.codecs.encoders import Encoder
from vocant.errors import VocantError
from vocant.families import outetts
from vocant.families.valle import design
from vocant.families.valle.model import Valle
from vocant.networks.stored import LANGUAGE_MODELS
from vocant.synthesizer import Synthesizer
from vocant.weights.catalogue import BUILTIN, locate
from vocant.weights.gguf import ModelFile

Source: TypeAlias = str | os.PathLike[str]


def load(
    model: Source | None = None,
    vocoder: Source | None = None,
    *,
    threads: int | None = None,
    device: str | None = None,
) -> Synthesizer:
    """Load a model by catalogue name, hub repository or path; by default, the built-in one.

    OuteTTS needs a `vocoder`, by default the published WavTokenizer. The `device` is "cpu", or
    with PyTorch installed "cuda", "cuda:N" or "mps".
    """
    file = model_file(model)
    if file.architecture == design.ARCHITECTURE:
        if vocoder is not None:
            name = "the built-in model" if model is None else file.path
            raise VocantError(f"{name} has its own codec: a vocoder (-mv) goes with OuteTTS (-m)")
        with open_engine(file, threads, device) as engine:
            return Synthesizer(Valle(file, engine, partial(encoder_in, file, threads, device)))
    codec_file = vocoder_file(vocoder or outetts.own_vocoder(file))
    with (
        open_engine(file, threads, device) as engine,
        open_engine(codec_file, threads, device) as codec_engine,
    ):
        return Synthesizer(outetts.OuteTts(file, engine, open_decoder(codec_file, codec_engine)))


def model_file(model: Source | None) -> ModelFile:
    """Of a VALL-E or an OuteTTS."""
    file = ModelFile(locate(BUILTIN if model is None else model))
    if file.architecture in (WAVTOKENIZER, stored.ARCHITECTURE):
        raise file.fault("is a vocoder, not a language model: it belongs after -mv, not -m")
    if file.architecture in LANGUAGE_MODELS:
        outetts.check_release(file)
    elif file.architecture != design.ARCHITECTURE:
        raise file.fault(f"holds a {file.architecture!r} network, which Vocant cannot run")
    return file


def vocoder_file(vocoder: Source | None) -> ModelFile:
    file = ModelFile(locate("wavtokenizer" if vocoder is None else vocoder))
    if stored.CODEBOOKS in file.tensors:
        file.require_format()
    elif file.architecture != WAVTOKENIZER:
        raise file.fault(f"holds a {file.architecture!r} network, not a WavTokenizer vocoder (-mv)")
    return file


def decoder_in(file: ModelFile, threads: int | None = None, device: str | None = None) -> Decoder:
    with open_engine(file, threads, device) as engine:
        return open_decoder(file, engine)


def encoder_in(file: ModelFile, threads: int | None = None, device: str | None = None) -> Encoder:
    with open_engine(file, threads, device) as engine:
        return Encoder(file, engine)
