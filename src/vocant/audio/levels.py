"""How loud a recording is, and where."""

import numpy as np
from numpy.typing import NDArray

from vocant.audio.spectra import Floats

SPEECH_LEVEL = 0.085  # root mean square, pauses left out; what models are trained on
HIGHEST_PEAK = 0.95
SILENCE = 3e-4  # a recording with no louder frame, at -70 dBFS, holds nothing
PAUSE = 0.02  # a frame's level, as a share of the loudest one's
FULL_SCALE = 32_767  # in 16 bits
HOP = 256  # samples over which a level is taken, unless a codec says otherwise


def pcm(samples: Floats) -> NDArray[np.int16]:
    return np.rint(np.clip(samples, -1, 1) * FULL_SCALE).astype("<i2")


def levels(samples: Floats, hop: int = HOP) -> Floats:
    """The root mean square of each whole hop, about its own mean."""
    return samples[: len(samples) // hop * hop].reshape(-1, hop).std(1)


def is_silent(samples: Floats) -> bool:
    return bool(levels(samples).max(initial=0) < SILENCE)


def speech_gain(samples: Floats) -> float:
    """What brings a recording to the level of speech, short of clipping."""
    if is_silent(samples):
        return 1.0
    each = levels(samples)
    level = np.sqrt(np.mean(each[each > PAUSE * each.max()] ** 2))
    return float(min(SPEECH_LEVEL / level, HIGHEST_PEAK / np.abs(samples).max()))


def limited(samples: Floats) -> Floats:
    """Turned down smoothly around any peak above full scale, and otherwise as they are."""
    if np.abs(samples).max(initial=0) <= 1:
        return samples
    starts = np.arange(0, len(samples), HOP)
    peaks = np.pad(np.maximum.reduceat(np.abs(samples), starts), (1, 0))
    gains = 1 / np.maximum(peaks[:-1], peaks[1:]).clip(1)  # where two hops meet
    smooth: Floats = np.interp(np.arange(len(samples)), starts, gains).astype(np.float32)
    return samples * smooth


def sounding(samples: Floats, hop: int, margin: int) -> slice:
    """The hops from the first sound to the last, and up to `margin` more on each side."""
    each = levels(samples, hop)
    loud = np.flatnonzero(each >= PAUSE * each.max())
    return slice(max(0, int(loud[0]) - margin), min(len(each), int(loud[-1]) + 1 + margin))


def fullest(samples: Floats, hop: int, count: int) -> slice:
    """The run of so many hops that has the least silence in it."""
    totals = np.cumsum([0, *np.sqrt(levels(samples, hop))])
    start = int((totals[count:] - totals[:-count]).argmax()) if len(totals) > count else 0
    return slice(start, start + count)
