"""Make pauses by topping up the quiet that a model leaves. Sound is never cut into."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vocant.audio.spectra import Floats
from vocant.errors import VocantError

QUIET = 0.015  # the highest sample in a pause; speech is levelled to peak some 30 dB above it
# All in seconds.
SHORTEST_QUIET = 0.02  # longer than the lull between two pulses of a low voice
BEFORE, AFTER = 0.02, 0.12  # around a word's stated end, past which its sound often trails
FADE = 0.004


@dataclass(frozen=True)
class Pause:
    start: int  # samples into the segment; a model without pause marks gives them no length
    end: int
    seconds: float


class Pacer:
    """For one segment, which may come in pieces."""

    def __init__(self, sample_rate: int, opening: int, closing: int) -> None:
        """`opening` and `closing` are the least quiet at its two ends, in samples."""
        self._rate, self._opening, self._closing = sample_rate, opening, closing
        self._samples = np.empty(0, np.float32)
        self.passed = 0  # of the segment's own samples
        self.added: list[int] = []  # samples of silence: at the opening, then for each pause
        self.quiet = 0  # samples at its end, once it is finished

    def __call__(self, samples: Floats, pauses: Sequence[Pause], finished: bool) -> Floats:
        """Given the segment's `pauses` so far, return the samples that are now settled."""
        self._samples = np.concatenate([self._samples, samples])
        parts, settled = [], len(self._samples)
        if not self.added:
            parts.append(self._silence(self._opening - _quiet_run(self._samples)))
        for pause in pauses[len(self.added) - 1 :]:
            start = max(self.passed, pause.start - round(BEFORE * self._rate))
            end = max(pause.end, pause.start + round(AFTER * self._rate))
            if end > settled and not finished:
                settled = min(settled, start)
                break
            parts += self._lengthen(start, end, round(pause.seconds * self._rate))
        parts.append(self._pass(settled))
        if finished:
            own = _quiet_run(self._samples[::-1])
            self.quiet = max(own, self._closing)
            parts.append(np.zeros(self.quiet - own, np.float32))
        return np.concatenate(parts)

    def _lengthen(self, start: int, end: int, wanted: int) -> list[Floats]:
        """At the quietest place from `start` to `end`, if that is quiet."""
        samples, half = self._samples, round(SHORTEST_QUIET * self._rate / 2)
        energy = np.cumsum(np.square(samples[start:end], dtype=np.float64))
        if len(energy) <= 2 * half:
            return [self._silence(0)]
        place = start + half + 1 + int((energy[2 * half :] - energy[: -2 * half]).argmin())
        left, right = _quiet_run(samples[:place][::-1]), _quiet_run(samples[place:])
        if min(left, right) < half or left + right >= wanted:
            return [self._silence(0)]
        fade = round(FADE * self._rate)
        samples[place - fade : place + fade] *= np.abs(np.linspace(-1, 1, 2 * fade))
        return [self._pass(place), self._silence(wanted - left - right)]

    def _pass(self, end: int) -> Floats:
        start, self.passed = self.passed, end
        return self._samples[start:end]

    def _silence(self, length: int) -> Floats:
        self.added.append(max(0, length))
        return np.zeros(self.added[-1], np.float32)


def faded(samples: Floats, sample_rate: int, opening: bool, closing: bool) -> Floats:
    """So that an edge meets silence, or another recording, without a click."""
    samples = np.clip(samples, -1, 1)
    if not np.isfinite(samples).all():
        raise VocantError("the codec's weights are damaged: its output is not a number")
    ramp = np.linspace(0, 1, min(round(FADE * sample_rate), len(samples)), dtype=np.float32)
    if opening:
        samples[: len(ramp)] *= ramp
    if closing:
        samples[len(samples) - len(ramp) :] *= ramp[::-1]
    return samples


def _quiet_run(samples: Floats) -> int:
    """How many samples come before the first sound."""
    loud = np.abs(samples) > QUIET
    return int(loud.argmax()) if loud.any() else len(samples)
