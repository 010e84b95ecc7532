"""Speech as pulses and noise through a filter, after WORLD (Morise and others, 2016).

A row describes one hop: its pitch, how periodic it is in a few wide bands, and its power in many
narrow ones. The mean of several rows still sounds like a voice, which the mean of spectra with
their harmonics does not, so a small network can predict them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from vocant.audio import pitch
from vocant.audio.levels import limited
from vocant.audio.spectra import Floats, Framing, Spectra, power, rotations, spectra_of

PERIODS = 3  # in a window, whose power then does not depend on where the pulses fall
WIDE_EDGES = np.array([0, 0.07, 0.16, 0.29, 0.47, 0.72, 1])  # as shares of the highest frequency
NOISY, PURE = 0.45, 0.85  # coherences of one period with the next
UNVOICED = 0.1  # periodicity at which pulses are too faint to hear
MOST_DRIFT = 0.06  # of a period, when the tracker's is corrected
FLOOR = 1e-8  # of power, so that silence takes up few codes
SHARPENING = 0.7  # gives back what the window blurs, in time and in frequency
EMPHASIS = 0.7  # gives back what quantising or predicting blurs
LOUDEST = 10  # a log power, far above full scale

# A row's parts, and scales at which like errors in them are about as bad.
SOURCE_COLUMNS = len(WIDE_EDGES)
PITCH, PERIODIC, ENVELOPE = 0, slice(1, SOURCE_COLUMNS), slice(SOURCE_COLUMNS, None)
PITCH_SCALE, PERIODIC_SCALE, ENVELOPE_SCALE = 15, 1.0, 0.25
ENVELOPE_CENTRE = -10


@dataclass(frozen=True)
class SourceFilter:
    rate: int
    framing: Framing
    bands: int

    def describe(self, samples: Floats) -> Floats:
        """Return a row for each whole hop."""
        pitches = pitch.track(samples, self.framing, self.rate)[:, None]
        periods = np.float32(self.rate) / pitches
        frames = self.framing.frames(samples)
        earlier, middle, later = (_around(frames, periods, shift) for shift in (-0.5, 0, 0.5))
        # Real and positive wherever the sound repeats after exactly that period.
        echoes = later * earlier.conj() * rotations(periods * self._angles)
        powers = (power(earlier) @ self._wide) * (power(later) @ self._wide)
        coherence = np.abs(echoes @ self._wide) / np.sqrt(powers + FLOOR**2)
        periodic = np.clip((coherence - NOISY) / (PURE - NOISY), 0, 1)
        drift = np.clip(self._lateness(echoes) / periods, -MOST_DRIFT, MOST_DRIFT) * periodic[:, :1]
        logs = np.log(self._envelope(middle, pitches) + FLOOR)
        logs += SHARPENING * (logs - _blurred(logs, 1))
        logs += SHARPENING * (logs - _blurred(logs.T, 3).T)
        parts = (
            PITCH_SCALE * np.log(pitches / (1 + drift) / pitch.USUAL),
            PERIODIC_SCALE * periodic,
            ENVELOPE_SCALE * (np.maximum(logs, np.log(FLOOR)) - ENVELOPE_CENTRE),
        )
        return np.concatenate(parts, 1, dtype=np.float32)

    def sound(self, rows: Floats) -> Floats:
        framing = self.framing
        noise = np.random.default_rng(0).standard_normal(len(rows) * framing.hop, np.float32)
        pulses, hiss = (
            spectra_of(framing.frames(source) * self._fade)
            for source in (self._pulses(rows), noise)
        )
        share = np.clip(rows[:, PERIODIC] / PERIODIC_SCALE @ self._from_wide, 0, 1)
        hissing = (1 - share) ** 2 * (1 + 2 * share)  # an S-curve: near either end means all of it
        spectra = pulses * np.sqrt(np.abs(1 - hissing)) + hiss * np.sqrt(hissing)
        logs, (to_gains, to_phases) = self._log_gains(rows[:, ENVELOPE]), self._filter
        spectra *= np.exp(logs @ to_gains) * rotations(np.matmul(logs, to_phases))
        # Pulses are peakier than a voice, so a loud recording would come back clipped.
        return limited(framing.overlap(np.fft.irfft(spectra, framing.size, norm="ortho")))

    def _log_gains(self, envelope: Floats) -> Floats:
        """With formants made more distinct, as speech codecs make them, but no louder."""
        logs = np.clip(envelope / ENVELOPE_SCALE + ENVELOPE_CENTRE, np.log(FLOOR), LOUDEST)
        plain, powers = np.exp(logs), np.exp(logs + EMPHASIS * (logs - _blurred(logs.T, 3).T))
        widths = np.gradient(self._centres)[:, None]
        powers *= (plain @ widths) / (powers @ widths)
        return np.log(np.maximum(powers - FLOOR, FLOOR / 100), dtype=np.float32) / 2  # type: ignore[no-any-return]

    def _pulses(self, rows: Floats) -> Floats:
        """Every harmonic that the rate allows, of power one. They point down, as a larynx's do."""
        hop, column = self.framing.hop, rows[:, PITCH]
        times = (np.arange(len(column) * hop) + 0.5) / hop - 0.5
        hertz = np.clip(pitch.USUAL * np.exp(column / PITCH_SCALE), pitch.LOWEST, pitch.HIGHEST)
        steps = np.interp(times, np.arange(len(column)), hertz / self.rate)
        cycles, count = steps.cumsum(), np.floor(0.5 / steps, dtype=np.float32)
        # Each stretch of voice counts its own cycles, so that windows agree where they overlap.
        voiced = rows[:, PERIODIC].max(1) > UNVOICED * PERIODIC_SCALE
        starts = hop * np.flatnonzero(voiced[:-1] > voiced[1:]) + 3 * hop // 2
        cycles -= np.append(0, cycles[starts]).repeat(np.diff([0, *starts, len(cycles)]))
        angles = np.array(np.pi * np.abs(cycles - np.rint(cycles)) + 1e-12, np.float32)
        return (1 - np.sin((2 * count + 1) * angles) / np.sin(angles)) / np.sqrt(2 * count)  # type: ignore[no-any-return]

    def _lateness(self, echoes: Spectra) -> Floats:
        """By how many samples each echo comes late: the slope of its low harmonics' phases."""
        low = self._hertz < pitch.TELLING
        weights, angles = np.abs(echoes[:, low]), self._angles[low, None]
        return -(weights * np.angle(echoes[:, low])) @ angles / (weights @ angles**2 + FLOOR**2)

    def _envelope(self, spectra: Spectra, pitches: Floats) -> Floats:
        """The mean power around each band's centre, over at least the gap between harmonics."""
        centres = np.maximum(self._centres, pitches)
        reach = np.maximum(np.gradient(self._centres), pitches) / 2
        edges = np.stack([centres - reach, centres + reach]) / self._hertz[1] - 0.5
        edges = np.clip(edges, 0, self.framing.bins - 1.001)
        sums = power(spectra).cumsum(1, np.float64)
        rows, bins = np.arange(len(sums))[:, None], edges.astype(int)
        low, high = sums[rows, bins] + (edges - bins) * (sums[rows, bins + 1] - sums[rows, bins])
        return (high - low) / (edges[1] - edges[0])  # type: ignore[no-any-return]

    @cached_property
    def _hertz(self) -> Floats:
        return np.linspace(0, self.rate / 2, self.framing.bins, dtype=np.float32)

    @cached_property
    def _angles(self) -> Floats:
        return self._hertz * np.float32(2 * np.pi / self.rate)

    @cached_property
    def _centres(self) -> Floats:
        """Evenly spaced on the mel scale."""
        step = np.log1p(self.rate / 2 / 700) / (self.bands + 1)
        return np.array(700 * np.expm1(step * (1.5 + np.arange(self.bands))), np.float32)

    @cached_property
    def _fade(self) -> Floats:
        """Two hops long: each filter fades into the next, and has room to ring."""
        hop = self.framing.hop
        return np.pad(np.hanning(2 * hop + 1)[:-1].astype(np.float32), self.framing.size // 2 - hop)

    @cached_property
    def _wide(self) -> Floats:
        """(bins, wide bands): which bins each has."""
        owners = np.searchsorted(WIDE_EDGES[1:-1] * self.rate / 2, self._hertz)
        return np.eye(SOURCE_COLUMNS - 1, dtype=np.float32)[owners]

    @cached_property
    def _from_wide(self) -> Floats:
        return self._between((WIDE_EDGES[:-1] + WIDE_EDGES[1:]) * self.rate / 4)

    @cached_property
    def _filter(self) -> tuple[Floats, Floats]:
        """(bands, bins): from the bands' log gains to the bins', and to their minimum phases."""
        gains = self._between(self._centres)
        cepstra = np.fft.irfft(gains)
        cepstra[:, self.framing.size // 2 :] = 0
        return gains, np.array(2 * np.fft.rfft(cepstra).imag, np.float32)

    def _between(self, centres: NDArray[np.floating]) -> Floats:
        """(centres, bins): straight lines between values at these frequencies."""
        lines = [np.interp(self._hertz, centres, one) for one in np.eye(len(centres))]
        return np.array(lines, np.float32)


def _around(frames: Floats, periods: Floats, shift: float) -> Spectra:
    """Through a window of a few periods, so many periods from the middle of each frame."""
    size = frames.shape[1]
    offsets = np.arange(size, dtype=np.float32) - size / 2
    angles = np.clip((offsets / periods - shift) * (2 * np.pi / PERIODS), -np.pi, np.pi)
    return spectra_of(frames * (1 + np.cos(angles)) * np.sqrt(size / (1.5 * PERIODS * periods)))


def _blurred(rows: Floats, times: int) -> Floats:
    for _ in range(times):
        padded = np.concatenate([rows[:1], rows, rows[-1:]])
        rows = (padded[:-2] + 2 * rows + padded[2:]) / 4
    return rows
