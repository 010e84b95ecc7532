"""Read a recording in any common format, as mono at the rate that is wanted."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import soundfile
import soxr

from vocant.audio.spectra import Floats
from vocant.errors import VocantError

PLAIN = {".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".au", ".w64"}
# FFmpeg is told the container, since some that it would guess at name other files to open.
CONTAINERS = dict.fromkeys([".m4a", ".m4b", ".mp4", ".mov", ".3gp"], "mov")
CONTAINERS |= dict.fromkeys([".webm", ".mka", ".mkv"], "matroska")
CONTAINERS |= {".aac": "aac", ".wma": "asf", ".amr": "amr", ".caf": "caf", ".g722": "g722"}
SUFFIXES = PLAIN | CONTAINERS.keys()
LOWEST_RATE = 4_000
BLOCK = 2**16  # frames


def read_audio(path: Path, sample_rate: int, most_seconds: float) -> Floats:
    if not path.is_file():
        raise VocantError(f"there is no file {path}")
    parts, seconds, resampler = [], 0.0, None
    for block, rate in _ffmpeg(path) if path.suffix.lower() in CONTAINERS else _libsndfile(path):
        if (seconds := seconds + len(block) / rate) > most_seconds:
            raise VocantError(f"{path} is longer than {most_seconds:,.0f} seconds")
        if rate < LOWEST_RATE or not np.isfinite(block).all():
            raise VocantError(f"{path} is damaged: its rate or its samples are impossible")
        resampler = resampler or soxr.ResampleStream(rate, sample_rate, 1)
        parts.append(resampler.resample_chunk(block))
    if not resampler:
        raise VocantError(f"{path} holds no audio")
    return np.concatenate([*parts, resampler.resample_chunk(np.empty(0, np.float32), last=True)])


def resampled(samples: Floats, rate: int, wanted: int) -> Floats:
    return soxr.resample(samples, rate, wanted)  # type: ignore[no-any-return]


class _Onward(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """Else each block ends in a seek, of which the MP3 decoder complains on standard error."""
        return False


def _libsndfile(path: Path) -> Iterator[tuple[Floats, int]]:
    try:
        with path.open("rb") as stream, _Onward(stream) as file:
            while len(block := file.read(BLOCK, "float32", always_2d=True)):
                yield block.mean(1), file.samplerate
    except (soundfile.LibsndfileError, TypeError) as error:
        cause = getattr(error, "error_string", "it has no header")
        raise VocantError(f"cannot read {path} as audio: {cause}") from error
    except OSError as error:
        raise VocantError(f"cannot read {path}: {error.strerror}") from error


def _ffmpeg(path: Path) -> Iterator[tuple[Floats, int]]:
    if not find_spec("av"):
        raise VocantError(f"reading {path} needs PyAV: install Vocant with its [audio] extra")
    import av

    try:
        with (
            path.open("rb") as stream,
            av.open(stream, "r", CONTAINERS[path.suffix.lower()]) as file,
        ):
            planar = av.AudioResampler("fltp")
            for packed in file.decode(audio=0) if file.streams.audio else ():
                for frame in planar.resample(packed):
                    yield frame.to_ndarray().mean(0, np.float32), frame.sample_rate
    except (av.FFmpegError, OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise VocantError(f"cannot read {path} as audio: {cause}") from error
