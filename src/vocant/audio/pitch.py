"""Follow the pitch of a voice: autocorrelation (Boersma, 1993), and the likeliest smooth path."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from vocant.audio.spectra import Floats, Framing, power, spectra_of

LOWEST, HIGHEST = 55.0, 600.0  # hertz
STEPS = 96  # pitches tried in an octave
TELLING = 1_500  # hertz; above this, harmonics waver and hiss takes over
LEAP = 1.2  # the cost of an octave's jump between frames, against a correlation of at most 1
OCTAVE_BIAS = 0.03  # since what repeats after one period also does after two
STRAYING = 0.15  # the cost of a frame's being an octave from the speaker's usual pitch
VOICED, CLEAR = 0.35, 0.6  # the least correlations at which a frame has a pitch, and a sure one
FLATTENING = 0.75  # so that one strong harmonic does not pass for the pitch
HISS = 0.03  # how much the power of every band counts against a correlation
FAINT = 1e-3  # a frame with this share of the loudest one's power counts for half
USUAL = 150.0  # for a recording with no pitch at all


def track(samples: Floats, framing: Framing, rate: int) -> Floats:
    """Return each hop's pitch in hertz. Where there is none, it glides from one to the next."""
    octaves = np.arange(0, np.log2(HIGHEST / LOWEST), 1 / STEPS)
    strengths = _correlations(samples, framing, rate, rate / (LOWEST * 2**octaves))
    peaks = strengths.max(1, keepdims=True)
    if not (clear := peaks[:, 0] > CLEAR).any():
        return np.full(len(strengths), USUAL, np.float32)
    scores = strengths + np.float32(OCTAVE_BIAS * octaves) * peaks
    usual = np.median(octaves[scores[clear].argmax(1)])
    path = _best_path(scores - np.float32(STRAYING * (octaves - usual) ** 2))
    frames = np.arange(len(path))
    below, at, above = (
        strengths[frames, np.clip(path + n, 0, len(octaves) - 1)] for n in (-1, 0, 1)
    )
    vertices = (above - below) / np.maximum(2 * (2 * at - above - below), 1e-6)
    found = octaves[path] + np.clip(vertices, -1, 1) / STEPS
    if not (voiced := at > VOICED).any():
        return np.full(len(path), USUAL, np.float32)
    return np.array(LOWEST * 2 ** np.interp(frames, frames[voiced], found[voiced]), np.float32)


def _correlations(
    samples: Floats, framing: Framing, rate: int, lags: NDArray[np.floating]
) -> Floats:
    """Return (frames, lags): how alike each frame is to itself so many samples later."""
    hertz = np.fft.rfftfreq(framing.size, 1 / rate)
    band = slice(*np.searchsorted(hertz, [LOWEST / 2, 2 * TELLING]))
    whole = power(framing.analyse(samples)) ** np.float32(FLATTENING)
    powers = whole[:, band] / np.float32(1 + (hertz[band] / TELLING) ** 4)
    energies = powers.sum(1, keepdims=True) + HISS * whole.sum(1, keepdims=True)
    cosines = np.cos(2 * np.pi / rate * np.outer(hertz, lags), dtype=np.float32)
    window = power(spectra_of(framing.window))
    window[0] /= 2
    taper = window @ cosines / window.sum()  # how much the window alone lowers each correlation
    return powers @ cosines[band] / taper / (energies + FAINT * energies.max(initial=0) + 1e-12)  # type: ignore[no-any-return]


def _best_path(scores: Floats) -> NDArray[np.intp]:
    """Viterbi's. A jump costs by its length, so two running maxima find the best origins."""
    slope, totals = np.arange(scores.shape[1], dtype=np.float32) * (LEAP / STEPS), scores.copy()
    for before, now in pairwise(totals):
        from_below = np.maximum.accumulate(before + slope) - slope
        from_above = np.maximum.accumulate((before - slope)[::-1])[::-1] + slope
        now += np.maximum(from_below, from_above)
    path: NDArray[np.intp] = totals.argmax(1)
    for frame in reversed(range(len(path) - 1)):
        path[frame] = (totals[frame] - np.abs(slope - slope[path[frame + 1]])).argmax()
    return path
