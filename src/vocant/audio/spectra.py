"""Short-time Fourier transforms with a Hann window, framed so that T frames are T hops long."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Spectra = NDArray[np.complex64]


@dataclass(frozen=True)
class Framing:
    """The transforms are unnormalised, as torch.stft's are.

    NumPy's are ten times as fast when they normalise (else it works in double precision), so they
    do, and the windows undo it.
    """

    size: int
    hop: int

    @property
    def bins(self) -> int:
        return self.size // 2 + 1

    @property
    def margin(self) -> int:
        return (self.size - self.hop) // 2

    @cached_property
    def window(self) -> Floats:
        return np.array(np.hanning(self.size + 1)[:-1] * self.size**0.5, np.float32)

    def frames(self, samples: Floats) -> Floats:
        """Return a view of (frames, size), with a frame around each whole hop."""
        margin = np.zeros(self.margin, np.float32)
        padded = np.concatenate([margin, samples, margin])
        shape, step = (len(samples) // self.hop, self.size), padded.itemsize
        return as_strided(padded, shape, (self.hop * step, step))

    def analyse(self, samples: Floats, wanted: slice = slice(None)) -> Spectra:
        """Return (frames, bins)."""
        return spectra_of(self.frames(samples)[wanted] * self.window)

    def synthesise(self, spectra: Spectra) -> Floats:
        frames = np.fft.irfft(spectra, self.size, norm="ortho")
        frames *= self.window
        return self.overlap(frames) * _evenness(self, len(frames))

    def overlap(self, frames: NDArray[np.floating]) -> Floats:
        """Add frames up, each where `frames` would have taken it."""
        count, hop, parts = len(frames), self.hop, self.size // self.hop
        total = np.zeros((count + parts - 1, hop), np.float32)
        for part in range(parts):
            total[part : part + count] += frames[:, part * hop : (part + 1) * hop]
        return total.ravel()[self.margin : self.margin + count * hop]


def spectra_of(frames: Floats) -> Spectra:
    """Divided by the root of a frame's size."""
    return np.fft.rfft(frames, norm="ortho")


def rotations(angles: Floats) -> Spectra:
    """exp(i x angles), several times as fast."""
    result = np.empty(angles.shape, np.complex64)
    result.real, result.imag = np.cos(angles), np.sin(angles)
    return result


def power(spectra: Spectra) -> Floats:
    return spectra.real**2 + spectra.imag**2


@lru_cache(maxsize=4)
def _evenness(framing: Framing, frames: int) -> Floats:
    squares = np.broadcast_to(framing.window**2, (frames, framing.size))
    return np.reciprocal(framing.overlap(squares))
