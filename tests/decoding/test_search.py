from itertools import product

import numpy as np
import pytest
import torch

from support.networks import convert, random_network
from support.running import Runner
from vocant.decoding.grammar import Ask, Choices
from vocant.decoding.sampling import Sampling
from vocant.decoding.scheduler import Scheduler
from vocant.decoding.search import Search

STOP, LONGEST = 0, 4


@pytest.fixture(scope="module")
def model():
    model = random_network("qwen2", vocabulary=32)
    model.model.embed_tokens.weight *= 30  # so that each pick changes the odds of the next
    return model


@pytest.fixture(scope="module")
def runner(model, tmp_path_factory):
    return Runner(convert(model, tmp_path_factory.mktemp("search") / "m.gguf"))


def search(runner, prompt, beams, choices, longest=LONGEST, stop=STOP):
    scheduler, among, found = (
        Scheduler(runner.engine, runner.network),
        Choices(runner.network, choices),
        [],
    )

    def grammar(picks):
        feed = prompt
        while len(picks) < longest and picks[-1:] != [stop]:
            feed = [(yield Ask(np.array(feed)[:, None], among, picks))]
            picks += feed

    job = Search(scheduler, grammar(found), lambda: grammar([]), Sampling(beams=beams))
    while not job.over:
        scheduler.step()
    assert job.error is None
    return found


def test_a_wide_search_equals_an_exhaustive_one(runner, model):
    bodies = [[*body] for n in range(LONGEST + 1) for body in product([1, 2], repeat=n)]
    candidates, greedy_misses = [[*body, STOP][:LONGEST] for body in bodies], 0
    for prompt in np.random.default_rng(0).integers(32, size=(8, 5)).tolist():

        def mean_log_probability(picks, prompt=prompt):
            logits = model(torch.tensor([prompt + picks])).logits[0, len(prompt) - 1 : -1, :3]
            return logits.log_softmax(1)[range(len(picks)), picks].mean()

        best = max(candidates, key=mean_log_probability)
        assert search(runner, prompt, len(candidates), range(3)) == best
        greedy_misses += search(runner, prompt, 1, range(3)) != best
    assert greedy_misses


@pytest.mark.parametrize("beams", [1, 2, 5])
def test_a_narrow_search_equals_transformers(runner, model, beams):
    prompt = np.random.default_rng(beams).integers(32, size=120).tolist()  # a page ends on the way
    wanted = model.generate(torch.tensor([prompt]), max_new_tokens=20, num_beams=beams)[0, 120:]
    assert search(runner, prompt, beams, range(32), 20, stop=None) == wanted.tolist()


@pytest.mark.parametrize("family", ["builtin", "oute_tts"])
def test_both_families_search(family, request, oute):
    tts = request.getfixturevalue(family)
    voice = oute / "speaker.json" if family == "oute_tts" else None
    first, second, greedy = (
        tts.say("The weather.", voice=voice, **options)
        for options in ({"beams": 3, "seed": 1}, {"beams": 3, "seed": 2}, {"temperature": 0})
    )
    assert np.array_equal(first.samples, second.samples)
    assert not np.array_equal(first.samples, greedy.samples)
    assert [word.text for word in first.words if word.end > word.start] == ["The", "weather."]
