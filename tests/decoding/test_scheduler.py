from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from support.networks import convert, random_network
from support.running import Runner
from vocant.decoding.grammar import Ask, Choices
from vocant.decoding.sampling import Sampling
from vocant.decoding.scheduler import Sampled, Scheduler

PROMPT = np.random.default_rng(0).integers(96, size=900).tolist()


@pytest.fixture(scope="module")
def model():
    return random_network("qwen2")


@pytest.fixture
def runner(model, tmp_path):
    runner = Runner(convert(model, tmp_path / "m.gguf"))
    runner.scheduler = Scheduler(runner.engine, runner.network)
    runner.anything = Choices(runner.network, range(96))
    return runner


def start(runner, prompt, sampling, among=None, count=25, then=None, opening=0):
    """Submit a job that appends `count` picks to a copy of the prompt. Returns both."""
    tokens = list(prompt)

    def grammar():
        feed = prompt
        for shared in [opening] + [0] * (count - 1):
            feed = [(yield Ask(np.array(feed)[:, None], among or runner.anything, tokens, shared))]
            tokens.extend(feed)
        if then:
            raise then

    return runner.scheduler.submit(Sampled(grammar(), sampling, np.random.default_rng(1))), tokens


def finish(runner, job, tokens):
    while not job.over:
        runner.scheduler.step()
    return tokens


def test_greedy_decoding_matches_transformers(runner, model):
    wanted = model.generate(torch.tensor([PROMPT[:20]]), max_new_tokens=25, repetition_penalty=1.3)
    got = finish(runner, *start(runner, PROMPT[:20], Sampling(0, repetition_penalty=1.3)))
    assert got == wanted[0].tolist()


def test_the_penalty_sees_exactly_its_window_of_forced_and_picked_tokens(runner):
    among, seen = Choices(runner.network, [3, 4, 5]), []
    among.places = lambda outputs: seen.append(list(outputs)) or np.empty(0, int)
    sampling = Sampling(repetition_penalty=1.1)
    tokens = finish(runner, *start(runner, PROMPT[:70], sampling, among, count=2))
    assert seen == [tokens[6:70], tokens[7:71]]
    assert set(tokens[70:]) <= {3, 4, 5}


def test_a_seed_gives_the_same_tokens_alone_or_in_a_crowd(runner):
    alone = finish(runner, *start(runner, PROMPT, Sampling()))
    for length in (5, 500, 130):
        start(runner, PROMPT[:length], Sampling(), count=length % 23)
    assert finish(runner, *start(runner, PROMPT, Sampling())) == alone


def test_a_kept_opening_is_not_fed_again_and_changes_nothing(runner):
    for first in [*range(6), 0]:  # more than are kept
        prompt = PROMPT[first : first + 500]
        wanted = finish(runner, *start(runner, prompt, Sampling()))
        finish(runner, *start(runner, [*prompt[:200], 1, 2], Sampling(), count=1, opening=200))
        job, tokens = start(runner, prompt, Sampling(), opening=200)
        runner.scheduler.step()
        assert len(tokens) == 501
        assert finish(runner, job, tokens) == wanted


def test_a_long_prompt_does_not_stall_a_running_job(runner):
    _, long = start(runner, PROMPT, Sampling())
    _, short = start(runner, [1], Sampling())
    runner.scheduler.step()
    runner.scheduler.step()
    assert (len(long), len(short)) == (900, 3)


def test_a_failing_job_leaves_the_others_alone(runner):
    failing, _ = start(runner, [1], Sampling(), count=2, then=ValueError("broken"))
    assert len(finish(runner, *start(runner, [1], Sampling()))) == 26
    assert str(failing.error) == "broken"


def test_a_caller_with_many_jobs_does_not_keep_another_waiting(runner):
    with ThreadPoolExecutor(1) as other:
        many = other.submit(lambda: [start(runner, PROMPT, Sampling()) for _ in range(20)]).result()
    _, own = start(runner, PROMPT[:200], Sampling())
    for _ in range(3):  # of 384 rows: enough for the first of the many, and then for ours
        runner.scheduler.step()
    assert len(own) == 201
    assert all(len(tokens) == 900 for _, tokens in many[1:])


def test_callers_together_take_no_more_than_the_batchs_width(runner):
    runner.scheduler.width = 4
    with ThreadPoolExecutor(1) as other:
        many = other.submit(lambda: [start(runner, [1], Sampling()) for _ in range(5)]).result()
    own = start(runner, [1], Sampling())
    runner.scheduler.step()
    assert [len(tokens) for _, tokens in [*many, own]] == [2, 2, 2, 1, 1, 2]
    assert finish(runner, *many[-1]) == finish(runner, *own)
