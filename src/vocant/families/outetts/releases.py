"""Tell which OuteTTS a file is, by its own vocabulary, and which codec goes with it."""

from dataclasses import dataclass
from pathlib import Path

from vocant.codecs.stored import CodecShape
from vocant.errors import VocantError
from vocant.families.outetts.dialects import FRAME_RATE, Bare, Dialect, Featured, Punctuated
from vocant.weights.catalogue import CATALOGUE
from vocant.weights.gguf import ModelFile
from vocant.weights.vocabulary import read_vocabulary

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

    def require_fit(self, model: Path, vocoder: Path, codec: CodecShape) -> None:
        if not self.fits(codec):
            raise VocantError(
                f"{model} is {self}, which needs {CODEC_NAMES[self.codec]} with "
                f"{len(self.dialect.levels)} level(s), but {vocoder} is "
                f"{CODEC_NAMES.get(codec.kind, 'another codec')} with {codec.levels}"
            )

    def dialect_in(self, file: ModelFile, codebook: int) -> Dialect:
        try:
            return self.dialect(read_vocabulary(file), codebook)
        except KeyError as error:
            raise file.fault(f"is not {self}: it has no token <|{error.args[0]}|>") from error


def release_of(file: ModelFile) -> Release:
    """The vocabulary tells the dialect, and the architecture which of its two models this is."""
    tokens, kind = file.strings("tokenizer.ggml.tokens")[::-1], file.architecture
    if b"<|word_end|>" in tokens:
        return Release("outetts-1.0" + "-1b" * (kind == "llama"), Featured, "dac")
    if b"<|space|>" in tokens:
        return Release("outetts-0.3" + "-1b" * (kind == "olmo"), Punctuated)
    if b"<|code_end|>" in tokens:
        return Release("outetts-0.1" if kind == "llama" else "outetts-0.2", Bare)
    raise file.fault("is a language model, but not an OuteTTS")


def own_vocoder(file: ModelFile) -> Path | None:
    """One that is packed into the model, or that it was trained on and so has beside it."""
    if file.part("vocoder"):
        return file.path
    return file.path.with_name(OWN_CODEC) if file.setting("vocant.own_codec", bool, False) else None
