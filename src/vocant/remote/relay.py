"""Hold a language model that runs elsewhere to a grammar.

The server writes on freely, and its tokens are taken for as long as the grammar agrees with them.
Where it does not, the server starts again from the corrected sequence, most of which it has cached.
A well-behaved model therefore writes a whole segment in one request.
"""

import threading
from collections.abc import Generator
from contextlib import closing, suppress

import numpy as np

from vocant.decoding.grammar import Ask, Grammar
from vocant.decoding.sampling import Sampling
from vocant.decoding.scheduler import Work
from vocant.errors import VocantError
from vocant.remote.client import LlamaServer

MOST_TOKENS = 2_048  # in one request, in case our hanging up goes unnoticed
FAVOUR = 1_000.0  # added to the logits of the allowed tokens
UNAVAILABLE = ("beams", "length_penalty", "loop_window", "repetition_decay")  # they need logits
SAMPLERS = ["penalties", "temperature", "top_k", "top_p", "min_p"]


class Relay:
    """It stands in for a `Scheduler`. Each job has a thread, and the server batches them."""

    def __init__(self, server: LlamaServer, width: int) -> None:
        self._server, self.width, self._news = server, width, threading.Condition()

    def start(self, grammar: Grammar, sampling: Sampling, rng: np.random.Generator) -> Work:
        for name in UNAVAILABLE:
            if getattr(sampling, name) != getattr(Sampling, name):
                raise VocantError(f"{name} cannot be set for a model that runs in llama-server")
        work, ask = Work(), next(grammar)

        def run() -> None:
            try:
                with suppress(StopIteration):
                    self._follow(work, grammar, ask, _Writer(self._server, sampling, rng))
                work.stop()
            except Exception as error:
                work.stop(error)
            self._announce()

        threading.Thread(target=run, name="vocant relay", daemon=True).start()
        return work

    def step(self) -> None:
        """Wait for a token of any job's, but not for long: the last may have just gone by."""
        with self._news:
            self._news.wait(0.02)

    def _follow(self, work: Work, grammar: Grammar, ask: Ask, writer: _Writer) -> None:
        while not work.over:
            with closing(writer.freely(ask)) as tokens:
                while allowed := (token := next(tokens, -1)) in ask.among.outputs:
                    ask = grammar.send(token)
                    self._announce()
                    if work.over or any(next(tokens, -1) != fixed for fixed in ask.feed[1:, 0]):
                        break
            if not allowed:
                ask = grammar.send(writer.forced(ask))

    def _announce(self) -> None:
        with self._news:
            self._news.notify_all()


class _Writer:
    def __init__(self, server: LlamaServer, sampling: Sampling, rng: np.random.Generator) -> None:
        self._server, self._rng = server, rng
        self._settings = {
            "temperature": sampling.temperature,
            "top_k": sampling.top_k,
            "top_p": sampling.top_p,
            "min_p": sampling.min_p,
            "repeat_penalty": sampling.repetition_penalty,
            "repeat_last_n": sampling.repetition_window,
        }

    def freely(self, ask: Ask) -> Generator[int]:
        """The server fails on half a letter. Any other fault will come again in `forced`."""
        with suppress(VocantError):
            yield from self._write(ask, n_predict=MOST_TOKENS, samplers=SAMPLERS)

    def forced(self, ask: Ask) -> int:
        """Without the penalty, which would act on the favour too."""
        biases = [[token, FAVOUR] for token in ask.among.outputs.tolist()]
        tokens = list(self._write(ask, n_predict=1, samplers=SAMPLERS[1:], logit_bias=biases))
        if not tokens or tokens[0] not in ask.among.outputs:
            raise self._server.fault("wrote no token that the grammar allows")
        return tokens[0]

    def _write(self, ask: Ask, **settings: object) -> Generator[int]:
        seed = int(self._rng.integers(2**31))
        return self._server.completion(list(ask.history), seed=seed, **self._settings, **settings)
