"""Find a model's files, and build the family that runs them."""

import os
from functools import cache, partial

from vocant.backends.devices import open_engine
from vocant.codecs import Decoder, stored
from vocant.codecs.catalogue import codec_file, encoder_beside, own_encoder, vocoder_file
from vocant.codecs.decoders import WAVTOKENIZER, open_decoder
from vocant.codecs.encoders import Encoder
from vocant.errors import VocantError
from vocant.families.outetts.model import OuteTts
from vocant.families.outetts.parts import LanguageModel, Vocoder
from vocant.families.outetts.releases import default_vocoder, release_of
from vocant.families.valle import design
from vocant.families.valle.model import Valle
from vocant.networks.stored import LANGUAGE_MODELS
from vocant.remote import is_address
from vocant.synthesizer import Synthesizer
from vocant.weights.catalogue import BUILTIN, locate
from vocant.weights.gguf import ModelFile

type Source = str | os.PathLike[str]


def load(
    model: Source | None = None,
    vocoder: Source | None = None,
    *,
    threads: int | None = None,
    device: str | None = None,
) -> Synthesizer:
    """Load a model by catalogue name, hub repository or path; by default, the built-in one.

    OuteTTS needs a `vocoder`, by default its release's published one. Either may be the
    address of a llama-server that runs it. The `device` is "cpu", or with PyTorch installed
    "cuda", "cuda:N" or "mps".
    """
    if is_address(model):
        from vocant.remote.parts import remote_model

        remote = remote_model(str(model))
        return _outetts(remote, _vocoder(vocoder or remote.release.codec, threads, device))
    file = model_file(model)
    if file.architecture == design.ARCHITECTURE:
        if vocoder is not None:
            name = "the built-in model" if model is None else file.path
            raise VocantError(f"{name} has its own codec: a vocoder (-mv) goes with OuteTTS (-m)")
        with open_engine(file, threads, device) as engine:
            valle = Valle(file, engine, partial(encoder_in, file, threads, device))
            return Synthesizer(valle, [file.path])
    with open_engine(file, threads, device) as engine:
        local = LanguageModel.in_file(file, engine)  # which is packed while the vocoder loads
        return _outetts(local, _vocoder(vocoder or default_vocoder(file), threads, device))


def _outetts(model: LanguageModel, vocoder: Vocoder) -> Synthesizer:
    return Synthesizer(OuteTts(model, vocoder), [model.source, vocoder.source])


def _vocoder(source: Source, threads: int | None, device: str | None) -> Vocoder:
    file = None if is_address(source) else vocoder_file(source)

    @cache
    def encoder() -> Encoder:
        return encoder_in(
            (file and own_encoder(file)) or codec_file("wavtokenizer"), threads, device
        )

    if file:
        return Vocoder(file.path, decoder_in(file, threads, device), encoder, encoder_beside(file))
    from vocant.remote.parts import RemoteDecoder

    return Vocoder(str(source), RemoteDecoder(str(source)), encoder)


def model_file(model: Source | None) -> ModelFile:
    """Of a VALL-E or an OuteTTS."""
    file = ModelFile(locate(BUILTIN if model is None else model))
    if file.architecture in (WAVTOKENIZER, stored.ARCHITECTURE):
        raise file.fault("is a vocoder, not a language model: it belongs after -mv, not -m")
    if file.architecture in LANGUAGE_MODELS:
        release_of(file)  # another kind is refused before a vocoder is downloaded for it
    elif file.architecture != design.ARCHITECTURE:
        raise file.fault(f"holds a {file.architecture!r} network, which Vocant cannot run")
    if "vocant.format" in file.metadata:
        file.require_format()
    return file


def decoder_in(file: ModelFile, threads: int | None = None, device: str | None = None) -> Decoder:
    with open_engine(file, threads, device) as engine:
        return open_decoder(file, engine)


def encoder_in(file: ModelFile, threads: int | None = None, device: str | None = None) -> Encoder:
    with open_engine(file, threads, device) as engine:
        return Encoder(file, engine)
