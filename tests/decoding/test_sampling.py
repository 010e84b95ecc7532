from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers as hf
from hypothesis import given
from hypothesis import strategies as st

from vocant import VocantError
from vocant.decoding.grammar import Ask, Choices
from vocant.decoding.sampling import Sampling

NETWORK = SimpleNamespace(head=lambda outputs: None, outputs=200)


def ask(count, history=(), frames=0, **meanings):
    return Ask(None, Choices(NETWORK, range(count), **meanings), list(history), frames=frames)


def shares(sampling, odds, history=()):
    rng, asked = np.random.default_rng(0), ask(len(odds), history)
    picks = [sampling.pick(np.log(np.float32(odds)), asked, rng) for _ in range(4000)]
    return np.bincount(picks, minlength=len(odds)) / 4000


@given(
    seed=st.integers(0, 1000),
    temperature=st.floats(0.1, 2),
    top_k=st.integers(0, 120),
    top_p=st.floats(0.05, 1),
    min_p=st.floats(0, 0.5),
    penalty=st.floats(0.5, 2),
)
def test_odds_match_transformers(seed, temperature, top_k, top_p, min_p, penalty):
    rng = np.random.default_rng(seed)
    logits, repeated = 3 * rng.standard_normal(100, np.float32), rng.integers(100, size=64)
    filters = hf.LogitsProcessorList([
        hf.RepetitionPenaltyLogitsProcessor(penalty), hf.TemperatureLogitsWarper(temperature),
        hf.TopKLogitsWarper(top_k or 100), hf.TopPLogitsWarper(top_p), hf.MinPLogitsWarper(min_p),
    ])  # fmt: skip
    (wanted,) = filters(torch.tensor(repeated[None]), torch.tensor(logits[None]).double())
    sampling = Sampling(temperature, top_k, top_p, min_p, penalty)
    candidates, weights = sampling.odds(sampling.scores(logits, ask(100, repeated)))
    got = np.bincount(candidates, weights, 100) / weights.sum()
    np.testing.assert_allclose(got, wanted.softmax(0).numpy(), atol=1e-9)


def test_picks_follow_the_odds():
    np.testing.assert_allclose(shares(Sampling(), [0.1, 0.6, 0.3]), [0.1, 0.6, 0.3], atol=0.03)


def test_temperature_zero_is_greedy():
    assert shares(Sampling(0), [0.4, 0.401, 0.199]).tolist() == [0, 1, 0]


def test_the_penalty_fades_with_the_distance_to_the_latest_occurrence():
    sampling = Sampling(repetition_penalty=3, repetition_decay=1)
    scores = sampling.scores(np.float32([6, -6, 6, 6]), ask(4, [0, 2, 199, 1, 0]))
    np.testing.assert_allclose(scores, [6 / 3, -6 * 2, 6 / 1.5, 6])


@pytest.mark.parametrize("logit", [-2, 2])
def test_a_length_penalty_holds_the_stop_back_whatever_its_sign(logit):
    scores = Sampling(length_penalty=0.5).scores(np.float32([1, logit]), ask(2, frames=15, stop=1))
    np.testing.assert_allclose(scores, [1, logit - np.log(4)])


@pytest.mark.parametrize("family", ["builtin", "oute_tts"])
def test_a_length_penalty_lengthens_stated_words(family, request, oute):
    tts = request.getfixturevalue(family)
    voice = oute / "speaker.json" if family == "oute_tts" else None
    short, long = (
        tts.say("The weather is there.", voice=voice, seed=0, length_penalty=p) for p in (-8, 8)
    )
    assert long.duration > 1.1 * short.duration


def test_repetition_aware_sampling_redraws_only_a_recurring_code():
    sampling, odds = Sampling(top_p=0, loop_window=10), [0.1, 0.6, 0.3]
    assert shares(sampling, odds, [1, *[0] * 10]).tolist() == [0, 1, 0]
    assert shares(Sampling(top_p=0, loop_window=1), odds, [0]).tolist() == [0, 1, 0]
    assert shares(Sampling(0, loop_window=10), odds, [1] * 10).tolist() == [0, 1, 0]
    np.testing.assert_allclose(shares(sampling, odds, [1, *[0] * 9]), odds, atol=0.03)


@pytest.mark.parametrize(
    ("temperature", "wanted"), [(0, [0, 1]), (1, [0.25, 0.75]), (0.5, [0.1, 0.9])]
)
def test_the_nar_temperature(temperature, wanted):
    logits = np.log(np.float32([[0.25, 0.75]] * 4000))
    picks = Sampling(nar_temperature=temperature).pick_each(logits, np.random.default_rng(0))
    np.testing.assert_allclose(np.bincount(picks) / 4000, wanted, atol=0.03)


@pytest.mark.parametrize(
    "bad",
    [{"temperature": -1}, {"top_p": 1.5}, {"min_p": float("nan")}, {"beams": 0}, {"top_k": 2.5}],
)
def test_settings_out_of_range(bad):
    with pytest.raises(VocantError, match=f"{next(iter(bad))} must be (from|a whole)"):
        Sampling(**bad)
