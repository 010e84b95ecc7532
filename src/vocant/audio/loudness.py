"""Bring a voice to one level, whatever the model made of each segment."""

import numpy as np

from vocant.audio.levels import HIGHEST_PEAK, levels, speech_gain
from vocant.audio.spectra import Floats

FAINT = 0.003  # -50 dBFS: audio with no louder frame holds no speech, only a codec's hiss
MOST_GAIN = 8.0
MEMORY = 6  # seconds of a stream by which its level is judged
SLEW = 4.0  # the factor by which a stream's gain may change in a second


def is_faint(samples: Floats) -> bool:
    return bool(levels(samples).max(initial=0) < FAINT)


class Leveller:
    """A whole segment gets one gain. The pieces of a stream get one that follows slowly."""

    def __init__(self, sample_rate: int) -> None:
        self._rate, self._gain = sample_rate, 1.0
        self._recent = np.empty(0, np.float32)

    def __call__(self, samples: Floats, whole: bool) -> Floats:
        if whole:
            self._gain = self._wanted(samples)
            return samples * np.float32(self._gain)
        self._recent = np.concatenate([self._recent[-MEMORY * self._rate :], samples])
        before, reach = self._gain, SLEW ** (len(samples) / self._rate)
        self._gain = min(max(self._wanted(self._recent), before / reach), before * reach)
        gains: Floats = np.linspace(before, self._gain, len(samples), dtype=np.float32)
        np.minimum(gains, HIGHEST_PEAK / np.abs(samples).max(initial=FAINT), out=gains)
        return samples * gains

    def _wanted(self, samples: Floats) -> float:
        return self._gain if is_faint(samples) else min(speech_gain(samples), MOST_GAIN)
