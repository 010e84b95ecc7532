"""Against voices whose pitch and formants are known, being made here by another method."""

import numpy as np
import pytest

from vocant.audio import pitch, source_filter
from vocant.audio.source_filter import PERIODIC, PITCH, PITCH_SCALE, SourceFilter
from vocant.audio.spectra import Framing, power

RATE, FRAMING = 22_050, Framing(1024, 256)
VOICE = SourceFilter(RATE, FRAMING, 57)
INNER = slice(4, -4)  # frames that do not overhang the ends


def vowel(first, last, formants=(700, 1200, 2600), rate=RATE):
    """A second of summed harmonics that glide between two pitches, and each hop's pitch."""
    hertz = np.geomspace(first, last, rate // 256 * 256)
    numbers = np.arange(1, int(0.4 * rate / max(first, last)))[:, None]
    gains = (
        sum(1 / (1 + ((numbers * hertz - each) / 120) ** 2) for each in formants) + 0.3 / numbers
    )
    samples = (gains * np.sin(numbers * np.cumsum(2 * np.pi * hertz / rate) + numbers**2)).sum(0)
    return np.float32(0.085 * samples / samples.std()), hertz[128::256]


def hiss(seconds=1.0):
    return np.float32(0.05 * np.random.default_rng(0).standard_normal(int(seconds * 86) * 256))


def octave_decibels(samples):
    hertz, powers = np.fft.rfftfreq(1024, 1 / RATE), power(FRAMING.analyse(samples)).mean(0)
    return 10 * np.log10([powers[(f <= hertz) & (hertz < 2 * f)].sum() for f in (450, 900, 1800)])


@pytest.mark.parametrize("seed", range(12))
def test_it_finds_a_gliding_pitch_and_sounds_it_again(seed):
    rng = np.random.default_rng(seed)
    first = np.exp(rng.uniform(np.log(85), np.log(380)))
    samples, hertz = vowel(first, first * rng.uniform(0.8, 1.4), rng.uniform(300, 3000, 3))
    rows = VOICE.describe(samples)
    found = pitch.USUAL * np.exp(rows[:, PITCH] / PITCH_SCALE)
    assert found[INNER] == pytest.approx(hertz[INNER], rel=0.01)
    again = VOICE.sound(rows)
    assert (again.shape, again.dtype) == (samples.shape, np.float32)
    assert pitch.track(again, FRAMING, RATE)[INNER] == pytest.approx(hertz[INNER], rel=0.02)


@pytest.mark.parametrize("samples", [vowel(100, 130)[0], vowel(230, 190)[0], hiss()])
def test_each_octave_keeps_its_loudness_and_emphasis_adds_none(samples, monkeypatch):
    emphatic = VOICE.sound(rows := VOICE.describe(samples))
    monkeypatch.setattr(source_filter, "EMPHASIS", 0)
    again = VOICE.sound(rows)
    assert emphatic.std() == pytest.approx(again.std(), rel=0.2)
    assert octave_decibels(again) == pytest.approx(octave_decibels(samples), abs=3)


def test_a_vowel_is_periodic_and_a_hiss_is_not():
    assert VOICE.describe(vowel(120, 125)[0])[INNER, PERIODIC][:, :4].mean() > 0.95
    assert VOICE.describe(hiss())[:, PERIODIC].mean() < 0.05


def test_pitch_glides_across_a_consonant():
    samples = np.concatenate([vowel(120, 120)[0], hiss(0.2), vowel(180, 180)[0]])
    found = pitch.track(samples, FRAMING, RATE)
    assert ((found > 115) & (found < 187)).all()


def test_a_sound_stays_where_it_was():
    samples = np.pad(vowel(150, 150)[0][: 20 * 256], 20 * 256)
    energy = VOICE.sound(VOICE.describe(samples)) ** 2
    assert np.average(np.arange(len(energy)), weights=energy) == pytest.approx(30 * 256, abs=128)
    assert energy[: 17 * 256].max() < 1e-7


def test_a_loud_voice_is_not_clipped():
    samples = vowel(100, 130)[0]
    again = VOICE.sound(VOICE.describe(0.95 * samples / np.abs(samples).max()))
    assert np.abs(again).max() == pytest.approx(1, abs=1e-6)
    assert np.diff(np.flatnonzero(np.abs(again) > 0.999)).min() > 1  # no peak has a flat top


@pytest.mark.parametrize("start", [7, 30, 61])
def test_windows_that_share_a_consonant_agree_on_the_pulses_after_it(start):
    rows = VOICE.describe(np.concatenate([vowel(110, 140)[0], hiss(0.2), vowel(150, 120)[0]]))
    whole, window = (VOICE.sound(each)[-40 * 256 :] for each in (rows, rows[start:]))
    assert np.corrcoef(whole, window)[0, 1] > 0.98


@pytest.mark.parametrize("samples", [np.zeros(256), np.zeros(2560), np.ones(2560), [1, -1] * 640])
def test_silence_and_odd_signals_give_numbers(samples):
    assert np.isfinite(VOICE.sound(VOICE.describe(np.float32(samples)))).all()


def test_any_rows_give_numbers():
    rows = np.random.default_rng(0).normal(0, 100, (20, 64)).astype(np.float32)
    assert np.isfinite(VOICE.sound(rows)).all()


@pytest.mark.parametrize(("rate", "size"), [(8_000, 512), (48_000, 2048)])
def test_other_rates(rate, size):
    framing, (samples, hertz) = Framing(size, 256), vowel(140, 160, rate=rate)
    voice = SourceFilter(rate, framing, 40)
    found = pitch.track(voice.sound(voice.describe(samples)), framing, rate)
    assert found[INNER] == pytest.approx(hertz[INNER], rel=0.03)
