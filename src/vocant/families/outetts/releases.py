"""Tell which OuteTTS a file is, by its own vocabulary, and which codec goes with it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from vocant.codecs.stored import CodecShape
from vocant.errors import VocantError
from vocant.families.outetts.dialects import FRAME_RATE, Bare, Dialect, Featured, Punctuated
from vocant.weights.catalogue import CATALOGUE
from vocant.weights.gguf import ModelFile
from vocant.weights.vocabulary import KEY, Vocabulary

OWN_CODEC = "codec.gguf"
CODEC_NAMES = {"wavtokenizer": "WavTokenizer", "dac": "DAC", "encodec": "EnCodec"}


@dataclass(frozen=True)
class Release:
    name: str  # in the catalogue
    dialect: type[Dialect]
    codec: str = "wavtokenizer"

    def __str__(self) -> str:
        return f"OuteTTS {self.name.split('-')[1]}"

    @property
    def languages(self) -> tuple[str, ...]:
        return CATALOGUE[self.name].languages

    def fits(self, codec: CodecShape) -> bool:
        """Its own codec, or one of the same shape that a user has trained."""
        shape = codec.levels, codec.frame_rate
        return shape == (len(self.dialect.levels), FRAME_RATE) and (
            codec.kind == self.codec or (codec.kind, self.codec) == ("spectral", "wavtokenizer")
        )

    def require_fit(self, model: object, vocoder: object, codec: CodecShape) -> None:
        if not self.fits(codec):
            raise VocantError(
                f"{model} is {self}, which needs {CODEC_NAMES[self.codec]} with "
                f"{len(self.dialect.levels)} level(s), but {vocoder} is "
                f"{CODEC_NAMES.get(codec.kind, 'another codec')} with {codec.levels}"
            )

    def dialect_in(self, model: object, vocabulary: Vocabulary, codebook: int) -> Dialect:
        try:
            return self.dialect(vocabulary, codebook)
        except KeyError as error:
            token = f"<|{error.args[0]}|>"
            raise VocantError(f"{model} is not {self}: it has no token {token}") from error


def release_with(model: object, has: Callable[[str], bool], qwen: bool) -> Release:
    """Its marks tell a dialect. Each has two releases, of which one is made from a Qwen."""
    if has("word_end"):
        return Release("outetts-1.0" if qwen else "outetts-1.0-1b", Featured, "dac")
    if has("space"):
        return Release("outetts-0.3" if qwen else "outetts-0.3-1b", Punctuated)
    if has("code_end"):
        return Release("outetts-0.2" if qwen else "outetts-0.1", Bare)
    raise VocantError(f"{model} is a language model, but not an OuteTTS")


def release_of(file: ModelFile) -> Release:
    tokens, qwen = file.strings(f"{KEY}tokens"), file.architecture.startswith("qwen")
    return release_with(file.path, lambda mark: f"<|{mark}|>".encode() in tokens, qwen)


def own_vocoder(file: ModelFile) -> Path | None:
    """One that is packed into the model, or that it was trained on and so has beside it."""
    if file.part("vocoder"):
        return file.path
    return file.path.with_name(OWN_CODEC) if file.setting("vocant.own_codec", bool, False) else None


def default_vocoder(file: ModelFile) -> Path | str:
    return own_vocoder(file) or release_of(file).codec
