"""Write audio as it is made: to a file that appears only when whole, or as a stream of bytes."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile

from vocant.audio.encoders import Outbox, open_encoder
from vocant.audio.formats import FORMATS, Format, Tags, format_of
from vocant.audio.spectra import Floats
from vocant.errors import VocantError
from vocant.files import is_stream, replacing

type Write = Callable[[Floats], None]

NOTHING = np.empty(0, np.float32)
UNTAGGED = Tags()


class AudioStream:
    """Turns samples `made` at one rate into the bytes of a format, at its own or a `wanted` one."""

    def __init__(self, kind: Format, made: int, wanted: int | None = None) -> None:
        self.sample_rate = kind.rate_for(made, wanted)
        self._outbox, self._resample = Outbox(), resampler(made, self.sample_rate)
        self._encoder = open_encoder(self._outbox, kind, self.sample_rate, UNTAGGED)

    def encode(self, samples: Floats) -> bytes:
        """Return the bytes that are ready, which may be none."""
        self._encoder.write(self._resample(samples, False))
        return self._outbox.take()

    def finish(self) -> bytes:
        self._encoder.write(self._resample(NOTHING, True))
        self.close()
        return self._outbox.take()

    def close(self) -> None:
        """Free a stream that will not be finished."""
        self._encoder.close()


@contextmanager
def to_file(
    path: Path, made: int, wanted: int | None = None, tags: Tags = UNTAGGED
) -> Iterator[Write]:
    """In the format that its extension names."""
    kind = format_of(path)
    rate = kind.rate_for(made, wanted)
    if is_stream(path):
        with path.open("wb") as pipe, to_pipe(pipe, made, wanted, kind) as send:
            yield send
        return
    resample = resampler(made, rate)

    def write(samples: Floats, last: bool = False) -> None:
        with _writing(path):
            encoder.write(resample(samples, last))

    with replacing(path) as draft:
        with _writing(path):
            encoder = open_encoder(draft, kind, rate, tags)
        try:
            yield write
            write(NOTHING, last=True)
        finally:
            with _writing(path):
                encoder.close()


@contextmanager
def to_pipe(
    pipe: BinaryIO, made: int, wanted: int | None = None, kind: Format = FORMATS["wav"]
) -> Iterator[Write]:
    """Nothing is sent before the first samples."""

    def send(data: bytes) -> None:
        pipe.write(data)
        pipe.flush()

    with closing(AudioStream(kind, made, wanted)) as stream:
        yield lambda samples: send(stream.encode(samples))
        send(stream.finish())


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise VocantError(f"cannot write {path}: {error.strerror}") from error
    except soundfile.LibsndfileError as error:
        raise VocantError(f"cannot write {path}: {error.error_string}") from error


def resampler(made: int, wanted: int) -> Callable[[Floats, bool], Floats]:
    """Return what takes the next samples, and whether they are the last."""
    if made == wanted:
        return lambda samples, last: samples
    import soxr

    stream = soxr.ResampleStream(made, wanted, 1)
    return lambda samples, last: stream.resample_chunk(np.asarray(samples, np.float32), last)
