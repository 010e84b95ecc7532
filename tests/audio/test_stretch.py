import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vocant.audio.stretch import Stretcher

RATE = 16_000


def voiced(pitch):
    phase = 2 * np.pi * pitch * np.arange(RATE) / RATE
    return (0.1 * sum(np.sin(n * phase) / n for n in range(1, 9))).astype(np.float32)


@pytest.mark.parametrize("pitch", [73, 227])
@pytest.mark.parametrize("speed", [0.25, 0.8, 1.5, 4])
def test_pitch_and_level_are_kept(speed, pitch):
    samples = Stretcher(RATE, speed)(voiced(pitch), last=True)
    assert len(samples) == round(RATE / speed)
    power = np.abs(np.fft.rfft(samples * np.hanning(len(samples)), 4 * RATE)) ** 2
    off_harmonic = np.abs((np.arange(len(power)) / 4 + pitch / 2) % pitch - pitch / 2) > 12
    assert power[off_harmonic].sum() < 0.01 * power.sum()
    assert samples.std() == pytest.approx(voiced(pitch).std(), rel=0.05)


@pytest.mark.parametrize("speed", [0.25, 0.5, 2, 4])
def test_a_sound_stays_in_its_place(speed):
    samples = np.pad(voiced(150)[: RATE // 4], RATE // 2)
    heard = np.flatnonzero(np.abs(Stretcher(RATE, speed)(samples, last=True)) > 0.05)
    assert heard[[0, -1]] / RATE == pytest.approx(
        [0.5 / speed, 0.75 / speed], abs=0.02 + 0.02 / speed
    )


@given(st.floats(0.25, 4), st.lists(st.integers(0, 1500), min_size=1, max_size=8))
def test_pieces_give_what_the_whole_gives(speed, lengths):
    samples = np.random.default_rng(0).normal(0, 0.1, sum(lengths)).astype(np.float32)
    *pieces, last = np.split(samples, np.cumsum(lengths[:-1], dtype=int))
    stretch = Stretcher(RATE, speed)
    streamed = np.concatenate([*(stretch(piece, False) for piece in pieces), stretch(last, True)])
    np.testing.assert_array_equal(streamed, Stretcher(RATE, speed)(samples, True))
    assert len(streamed) == round(len(samples) / speed)
