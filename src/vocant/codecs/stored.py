"""How a GGUF file holds a codec: alone, or beside the networks of a VALL-E."""

import hashlib
from dataclasses import asdict, dataclass, replace
from typing import Literal, get_args

from vocant.audio.source_filter import SOURCE_COLUMNS
from vocant.audio.spectra import Floats, Framing
from vocant.errors import VocantError
from vocant.weights.gguf import ModelFile, Tensor

ARCHITECTURE = "vocant-codec"
PREFIX = "codec."
CODEBOOKS = "codec.token_embd.weight"  # (levels x size, vector)
MOST_BANDS = 512

# Their encoders have no network. The first is that of a file that names none.
OwnKind = Literal["spectral", "harmonic"]
# "vocos" is EnCodec's encoder with Vocos's decoder; "wavtokenizer" is that codec's encoder alone.
Kind = Literal[OwnKind, "encodec", "vocos", "wavtokenizer", "dac"]


@dataclass(frozen=True)
class CodecShape:
    kind: Kind
    sample_rate: int
    fft_size: int
    hop: int  # of the spectra
    stack: int  # spectra in a frame of codes
    levels: int
    size: int  # codes in a level

    @classmethod
    def of(cls, file: ModelFile) -> CodecShape:
        key = f"{file.architecture}.{PREFIX}"
        sizes = {
            n: file.size(key + n) for n in ("sample_rate", "fft_size", "hop", "levels", "size")
        }
        kind = file.choice(f"{key}kind", get_args(Kind))
        shape = cls(kind, stack=file.size(f"{key}stack", 2), **sizes)
        rows = file.tensor(CODEBOOKS).shape[0]
        if shape.fft_size % (2 * shape.hop) or rows != shape.levels * shape.size:
            raise file.fault("has a codec whose sizes contradict one another")
        return shape

    @property
    def framing(self) -> Framing:
        return Framing(self.fft_size, self.hop)

    @property
    def frame(self) -> int:
        """Samples in a frame of codes."""
        return self.hop * self.stack

    @property
    def frame_rate(self) -> float:
        return self.sample_rate / self.frame

    def misfit(self, bands: int) -> str | None:
        """Why one of Vocant's own codecs cannot have this shape, if it cannot."""
        if self.fft_size % (2 * self.hop):
            return "fft_size must be an even multiple of hop"
        if not 2 <= bands <= min(self.framing.bins, MOST_BANDS):
            return f"bands must be from 2 to half of fft_size, and at most {MOST_BANDS}"
        if self.kind == "harmonic" and not (
            8_000 <= self.sample_rate <= 96_000
            and 0.04 <= self.fft_size / self.sample_rate <= 0.2  # for a low voice's periods
            and self.fft_size <= 16 * self.hop
        ):
            return "fft_size must last from 40 to 200 ms, and at most 16 hops"
        return None

    def first(self, levels: int | None) -> CodecShape:
        """The same codec with only so many of its levels, or with all."""
        if levels is not None and not 0 < levels <= self.levels:
            raise VocantError(f"this codec has {self.levels} level(s), and cannot take {levels}")
        return replace(self, levels=levels or self.levels)

    def settings(self, architecture: str) -> dict[str, object]:
        return {f"{architecture}.{PREFIX}{name}": value for name, value in asdict(self).items()}


def codec_tensors(file: ModelFile) -> dict[str, Tensor]:
    return {name: tensor for name, tensor in file.tensors.items() if name.startswith(PREFIX)}


def codebooks_of(file: ModelFile) -> Floats:
    """Return (levels, size, vector)."""
    return file.tensor(CODEBOOKS).floats().reshape(codebook_sizes(file))


def codebook_sizes(file: ModelFile) -> tuple[int, int, int]:
    """The shape of `codebooks_of`."""
    shape = CodecShape.of(file)
    return shape.levels, shape.size, file.tensor(CODEBOOKS).shape[-1]


def bands_of(file: ModelFile) -> int:
    """Of one of Vocant's own codecs."""
    shape = CodecShape.of(file)
    row, spare = divmod(codebook_sizes(file)[-1], shape.stack)
    bands = row - SOURCE_COLUMNS * (shape.kind == "harmonic")
    if spare or shape.misfit(bands):
        raise file.fault("has a codec whose sizes contradict one another")
    return bands


def fingerprint(file: ModelFile) -> str:
    """Equal for codecs whose codes mean the same, whatever their decoders and their levels."""
    return hashlib.sha256(codebooks_of(file)[0].tobytes()).hexdigest()[:16]
