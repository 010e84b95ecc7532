"""What the synthesizer returns."""

import os
from dataclasses import dataclass

from vocant.audio.spectra import Floats


@dataclass(frozen=True, slots=True)
class TimedWord:
    text: str  # as written
    start: float  # seconds from the start of the whole speech
    end: float


@dataclass(frozen=True, eq=False)
class Speech:
    """All of a text's speech, or one chunk of a stream."""

    samples: Floats  # mono, from -1 to 1
    sample_rate: int
    words: list[TimedWord]  # in a chunk, those that end in it

    @property
    def duration(self) -> float:
        return len(self.samples) / self.sample_rate

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        sample_rate: int | None = None,
        subtitles: str | os.PathLike[str] | None = None,
    ) -> None:
        """Write the audio, and SRT or VTT `subtitles`, in the formats that the extensions name."""
        from vocant.delivery import deliver

        deliver([self], path, sample_rate=sample_rate, subtitles=subtitles)

    def play(self) -> None:
        from vocant.delivery import deliver

        deliver([self], play=True)
