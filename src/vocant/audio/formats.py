"""The formats that audio is written in, and the sample rates that each can hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from numbers import Integral
from pathlib import Path

from vocant.errors import VocantError

ANY_RATE = range(8_000, 192_001)
OPUS_RATES = (8_000, 12_000, 16_000, 24_000, 48_000)
MP3_RATES = (8_000, 11_025, 12_000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000)
AAC_RATES = (*MP3_RATES, 64_000, 88_200, 96_000)


@dataclass(frozen=True)
class Format:
    name: str
    media_type: str
    rates: Sequence[int]
    muxer: str | None = None  # FFmpeg's, for AAC, which libsndfile cannot write

    def check(self, sample_rate: int | None = None) -> None:
        """Refuse what could not be written."""
        if self.muxer and not find_spec("av"):
            raise VocantError(
                f"writing {self.name.upper()} needs PyAV: install Vocant with its [audio] extra"
            )
        if sample_rate is None or (isinstance(sample_rate, Integral) and sample_rate in self.rates):
            return
        rates = self.rates
        listed = f"{rates[0]} to {rates[-1]}" if rates is ANY_RATE else ", ".join(map(str, rates))
        raise VocantError(
            f"the sample rate of {self.name.upper()} must be {listed}, not {sample_rate!r}"
        )

    def rate_for(self, made: int, wanted: int | None = None) -> int:
        """Unless another is `wanted`, the lowest that loses nothing of what was `made`."""
        self.check(wanted)
        if made in self.rates:
            return wanted or made
        return wanted or next((rate for rate in self.rates if rate > made), self.rates[-1])


FORMATS = {
    kind.name: kind
    for kind in [
        Format("wav", "audio/wav", ANY_RATE),
        Format("flac", "audio/flac", ANY_RATE),
        Format("mp3", "audio/mpeg", MP3_RATES),
        Format("opus", "audio/ogg", OPUS_RATES),
        Format("m4a", "audio/mp4", AAC_RATES, "mp4"),
        Format("m4b", "audio/mp4", AAC_RATES, "mp4"),
        Format("aac", "audio/aac", AAC_RATES, "adts"),
        Format("pcm", "audio/pcm", ANY_RATE),
    ]
}


def format_of(path: Path) -> Format:
    """By its extension, of which a name such as /dev/stdout has none."""
    if (kind := FORMATS.get(path.suffix.lower()[1:] or "wav")) is None:
        known = ", ".join(f".{name}" for name in FORMATS)
        raise VocantError(f"cannot write {path}: the name must end in one of {known}")
    kind.check()
    return kind


@dataclass(frozen=True)
class Chapter:
    title: str
    start: float  # seconds
    end: float


@dataclass(frozen=True)
class Tags:
    """What a file says about itself. Only M4A and M4B hold a cover and chapters."""

    title: str = ""
    author: str = ""
    cover: bytes = b""  # JPEG or PNG
    chapters: Sequence[Chapter] = ()
