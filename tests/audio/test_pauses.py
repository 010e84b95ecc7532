import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vocant.audio.loudness import Leveller
from vocant.audio.pauses import Pacer, Pause

RATE = 1000  # so that samples are milliseconds


def sound(length, level=0.2):
    return np.resize(np.float32([level, -level]), length)


def runs(samples):
    """The lengths of quiet and sound in turn, from quiet."""
    edges = np.flatnonzero(np.diff(np.abs(samples) > 0.1, prepend=False))
    return np.diff([0, *edges, len(samples)]).tolist()


@pytest.mark.parametrize(
    ("quiet", "stated", "expected"),
    [
        (40, 300, [50, 300, 200, 300, 100]),
        (40, 220, [50, 300, 200, 300, 100]),  # the word trails on past its stated end
        (250, 300, [50, 300, 250, 300, 100]),  # long enough as it is
        (10, 300, [50, 300, 10, 300, 100]),  # a lull, not a boundary
        (40, 100, [50, 300, 40, 300, 100]),  # quiet, but between other words
        (0, 300, [50, 600, 100]),
    ],
)
def test_only_a_quiet_boundary_is_lengthened(quiet, stated, expected):
    samples = np.concatenate([sound(20, 0.003), sound(300), sound(quiet, 0.003), sound(300)])
    pause = Pause(20 + stated, 20 + stated, 0.2)
    assert runs(Pacer(RATE, 50, 100)(samples, [pause], finished=True)) == expected


@given(st.lists(st.integers(1, 1100), max_size=6, unique=True))
def test_a_stream_gets_the_same_pauses(cuts):
    samples = np.tile(np.concatenate([sound(300), sound(60, 0.003)]), 3)
    pauses, pacer = [Pause(300, 300, 0.2), Pause(660, 660, 0.45)], Pacer(RATE, 50, 100)
    *pieces, last = np.split(samples, sorted(cuts))
    heard = [*(pacer(piece, pauses, False) for piece in pieces), pacer(last, pauses, True)]
    assert runs(np.concatenate(heard)) == [50, 300, 200, 300, 450, 300, 100]


@pytest.mark.parametrize("level", [0.02, 0.6])
def test_a_stream_s_level_settles_without_a_jump(level):
    leveller = Leveller(RATE)
    heard = np.abs(np.concatenate([leveller(sound(300, level), whole=False) for _ in range(8)]))
    assert heard[-600:] == pytest.approx(0.085, rel=0.01)
    assert np.abs(np.diff(np.log(heard))).max() < 0.01


def test_a_shout_after_a_whisper_is_not_clipped_and_hiss_is_not_raised():
    leveller = Leveller(RATE)
    assert leveller(sound(3000, 0.001), whole=False).max() == pytest.approx(0.001)
    leveller(sound(3000, 0.01), whole=False)
    assert leveller(sound(300, 0.9), whole=False).max() < 1
