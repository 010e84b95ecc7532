"""Play audio through the default sound device as it is made."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import Any

from vocant.audio.output import NOTHING, Write, resampler
from vocant.audio.spectra import Floats
from vocant.errors import VocantError

BLOCKS_A_SECOND = 10  # an interruption waits for one block
MOST_AHEAD = 30  # seconds


def require_speaker() -> Any:
    """Return sounddevice, once it is known to have something to play through."""
    try:
        import sounddevice
    except ImportError as error:
        raise VocantError(
            "playing needs sounddevice: install Vocant with its [audio] extra"
        ) from error
    except OSError as error:
        raise VocantError("playing needs the PortAudio library (libportaudio2)") from error
    try:
        sounddevice.query_devices(kind="output")
    except sounddevice.PortAudioError as error:
        raise VocantError("there is no sound device to play through") from error
    return sounddevice


@contextmanager
def to_speaker(made: int) -> Iterator[Write]:
    """A thread feeds the device, so that the next chunk is made while this one plays."""
    sounddevice = require_speaker()
    rate = round(sounddevice.query_devices(kind="output")["default_samplerate"])
    resample, block = resampler(made, rate), rate // BLOCKS_A_SECOND
    feeder = ThreadPoolExecutor(1, "vocant speaker")
    queued: deque[Future[None]] = deque()

    def write(samples: Floats, last: bool = False) -> None:
        samples = resample(samples, last)
        for start in range(0, len(samples), block):
            queued.append(feeder.submit(device.write, samples[start : start + block]))
        while len(queued) > (0 if last else MOST_AHEAD * BLOCKS_A_SECOND):
            queued.popleft().result()

    try:
        with closing(sounddevice.OutputStream(rate, channels=1, dtype="float32")) as device:
            device.start()
            try:
                yield write
                write(NOTHING, last=True)
            finally:
                feeder.shutdown(cancel_futures=True)
            device.stop()  # which lets the device's own buffer play out
    except sounddevice.PortAudioError as error:
        raise VocantError(f"cannot play: {error}") from error
