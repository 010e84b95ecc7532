"""The energy, brightness and pitch that OuteTTS 1.0 states for a word, by its library's rules."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vocant.audio.spectra import Floats

FRAME, HOP = 400, 160
LOWEST, HIGHEST = 75, 600  # Hz; an unvoiced frame counts as the lowest
VOICED = 0.3  # of a frame's energy, that recurs a period later


def features_of(samples: Floats, rate: int) -> tuple[int, ...]:
    if not len(samples):
        return 0, 0, 0
    spectrum = np.abs(np.fft.rfft(samples))
    centroid = np.linspace(0, 1, len(spectrum)) @ spectrum / (spectrum.sum() + 1e-10)
    pitch = (_pitches(samples, rate).mean() - LOWEST) / (HIGHEST - LOWEST)
    return tuple(round(100 * min(1, x)) for x in (np.sqrt(np.mean(samples**2)), centroid, pitch))


def _pitches(samples: Floats, rate: int) -> Floats:
    padding = max((FRAME - len(samples)) % HOP, FRAME - len(samples))
    frames = sliding_window_view(np.pad(samples, (0, padding)), FRAME)[::HOP]
    spectra = np.fft.rfft(frames * np.hanning(FRAME + 1)[:-1], 2 * FRAME)
    echoes = np.fft.irfft(np.abs(spectra) ** 2)
    lags = rate // HIGHEST + echoes[:, rate // HIGHEST : rate // LOWEST].argmax(1)
    before, peak, after = (echoes[np.arange(len(lags)), lags + step] for step in (-1, 0, 1))
    periods = lags + (before - after) / 2 / (before - 2 * peak + after + 1e-8)  # a parabola's top
    voiced = (peak > VOICED * (echoes[:, 0] + 1e-8)) & (periods > 0)
    return np.where(voiced, rate / periods.clip(1), 0).clip(LOWEST, HIGHEST).astype(np.float32)
