"""Find a signal that has given magnitudes: fast Griffin-Lim (Perraudin and others, 2013)."""

import numpy as np

from vocant.audio.spectra import Floats, Framing, rotations

ROUNDS = 32
MOMENTUM = 0.99


def griffin_lim(magnitudes: Floats, framing: Framing) -> Floats:
    """magnitudes: (frames, bins)."""
    phases = np.random.default_rng(0).random(magnitudes.shape, np.float32) * (2 * np.pi)
    spectra = previous = magnitudes * rotations(phases)
    for _ in range(ROUNDS):
        consistent = framing.analyse(framing.synthesise(spectra))
        spectra = consistent - MOMENTUM / (1 + MOMENTUM) * previous
        spectra *= magnitudes / (np.abs(spectra) + 1e-12)
        previous = consistent
    return framing.synthesise(spectra)
