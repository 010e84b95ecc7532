"""Change the speed of speech and keep its pitch, by waveform-similarity overlap-add (WSOLA).

Output is laid down in hops. Each fades from what would naturally follow the last hop into the
input near its due time, shifted to where the two are most alike, so that pitch periods stay whole.
"""

import numpy as np

from vocant.audio.spectra import Floats

SLOWEST, FASTEST = 0.25, 4.0
HOP = 0.012  # seconds
REACH = 0.008  # seconds to each side: both together span a period of the lowest voices


class Stretcher:
    """Gives the same samples however its input is cut, and `1 / speed` times as many."""

    def __init__(self, sample_rate: int, speed: float) -> None:
        self._speed = speed
        self._hop, self._reach = round(HOP * sample_rate), round(REACH * sample_rate)
        self._rise: Floats = np.sin(np.linspace(0, np.pi / 2, self._hop, dtype=np.float32)) ** 2
        self._input = np.empty(0, np.float32)
        self._origin = 0  # where in the whole input `_input` starts
        self._follower = 0  # where the input goes on from the last hop
        self._made = 0  # samples

    def __call__(self, samples: Floats, last: bool) -> Floats:
        if self._speed == 1:
            return samples
        hop, before = self._hop, self._made
        self._input = np.concatenate([self._input, samples])
        known = self._origin + len(self._input)
        total = round(known / self._speed)
        if last:
            self._input = np.pad(self._input, (0, self._reach + 3 * hop))
        hops = [np.empty(0, np.float32)]
        while self._made < total and (last or self._needed() <= known):
            hops.append(self._next_hop())
        spent = min(known, self._follower, self._earliest()) - self._origin
        self._input, self._origin = self._input[spent:], self._origin + spent
        return np.concatenate(hops)[: total - before]

    def _earliest(self) -> int:
        return max(0, round(self._made * self._speed) - self._reach)

    def _needed(self) -> int:
        """How much input the next hop may read, or stands for."""
        read = max(self._earliest() + 2 * self._reach, self._follower) + 2 * self._hop
        return max(read, round((self._made + self._hop) * self._speed) + 1)

    def _next_hop(self) -> Floats:
        hop, earliest = self._hop, self._earliest()
        natural = self._input[self._follower - self._origin :][: 2 * hop]
        near = self._input[earliest - self._origin :][: 2 * self._reach + 2 * hop]
        energy = np.cumsum(np.square(near, dtype=np.float64))
        energy = energy[len(natural) - 1 :] - np.append(0, energy[: -len(natural)])
        shift = int((energy - 2 * np.correlate(near, natural)).argmin())  # least squares
        self._follower, self._made = earliest + shift + hop, self._made + hop
        return natural[:hop] * (1 - self._rise) + near[shift : shift + hop] * self._rise
