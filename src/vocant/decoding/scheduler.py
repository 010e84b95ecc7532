"""Run many grammars through one network. A step reads the weights once, for all of them."""

import threading
from abc import ABC, abstractmethod
from collections import defaultdict, deque
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from vocant.backends import Engine, Layer
from vocant.decoding.grammar import Ask, Grammar
from vocant.decoding.sampling import Sampling
from vocant.errors import VocantError
from vocant.networks.transformer import Transformer

PROMPT_ROWS = 384  # in a step, so that a new prompt does not hold running streams up for long
FEW_ROWS = 32  # a job with no more to feed than this never waits
ROOMY_CACHE = 2**26  # keys and values of a sequence; with more, the batch is narrower
MOST_OPENINGS = 4  # one for each voice in use


class Work:
    """What a caller waits for, by taking steps until it is over."""

    def __init__(self) -> None:
        self.over = False
        self.error: Exception | None = None

    def stop(self, error: Exception | None = None) -> None:
        """Give up its place in the batch. Safe from any thread, at any time."""
        if not self.over:
            self.error, self.over = error, True


class Job(Work, ABC):
    """One grammar on its way through the scheduler."""

    def __init__(self, grammar: Grammar) -> None:
        super().__init__()
        self._grammar = grammar
        self.ask: Ask = next(grammar)
        self.fed = 0  # rows of the ask
        self.length = 0  # rows of all its asks
        self.caller = threading.get_ident()

    @property
    def opening(self) -> bytes:
        return self.ask.feed[: self.ask.opening].tobytes()

    @abstractmethod
    def answer(self, logits: NDArray[np.float32]) -> None:
        """Send a pick, now or later. Until then the job takes no part in any step."""

    def send(self, pick: int) -> None:
        try:
            self.ask, self.fed = self._grammar.send(pick), 0
        except StopIteration:
            self.stop()


class Sampled(Job):
    """A job with random numbers of its own."""

    def __init__(self, grammar: Grammar, sampling: Sampling, rng: np.random.Generator) -> None:
        super().__init__(grammar)
        self._sampling, self._rng = sampling, rng

    def answer(self, logits: NDArray[np.float32]) -> None:
        self.send(self._sampling.pick(logits, self.ask, self._rng))


class Scheduler:
    """Has no thread: whoever waits for a job calls `step`, which advances everyone's."""

    def __init__(self, engine: Engine, network: Transformer, usual_length: int = 1) -> None:
        self._engine, self._sequences = engine, engine.sequences(network)
        shape = network.shape
        cache = 2 * shape.layers * shape.heads.keys * shape.heads.size * usual_length
        self.width = max(2, round(engine.widest_batch * min(1, ROOMY_CACHE / cache)))
        self._jobs: list[Job] = []
        self._openings: deque[bytes] = deque()  # sequences that are kept only to be copied
        self._rewinds = network.shape.backbone != "retnet"  # a state does not hold its past
        self._stepping, self._stepped = False, threading.Condition()

    def submit(self, job: Job) -> Job:
        self._jobs.append(job)
        return job

    def branch(self, parent: Job, child: Job) -> None:
        """Submit a job that has been fed what `parent` has. Only from within a job's `answer`."""
        self._sequences.copy(parent, self.submit(child), parent.length)
        child.fed, child.length, child.caller = parent.fed, parent.length, parent.caller

    def step(self) -> None:
        """Take a step or, if another thread is taking one, wait for that."""
        rows: dict[Job, int] = {}
        with self._stepped:
            if self._stepping:
                self._stepped.wait()
                return
            self._stepping = True
        try:
            if rows := self._plan():
                self._advance(rows)
        except BaseException:
            for job in rows:  # their caches are half written
                job.stop(VocantError("a step that this text shared was interrupted"))
            raise
        finally:
            with self._stepped:
                self._stepping = False
                self._stepped.notify_all()

    def _plan(self) -> dict[Job, int]:
        rows, spare = {}, PROMPT_ROWS
        for job in self._in_turn():
            if not job.fed and job.opening in self._openings:
                self._sequences.copy(job.opening, job, job.ask.opening)
                job.fed = job.length = job.ask.opening
            if 0 < (left := len(job.ask.feed) - job.fed) <= FEW_ROWS:
                rows[job] = left
            elif left and spare:
                rows[job] = min(left, spare)
                spare -= rows[job]
        return rows

    def _in_turn(self) -> list[Job]:
        """Every caller's first job, then every second one, and so on until the batch is full.

        So a long text, whose segments are voiced ahead, does not keep a short one waiting.
        """
        queues: dict[int, list[Job]] = defaultdict(list)
        for job in list(self._jobs):
            if job.over:
                self._jobs.remove(job)
                self._sequences.release(job)
            elif job.fed < len(job.ask.feed):
                queues[job.caller].append(job)
        jobs = [job for turn in zip_longest(*queues.values()) for job in turn if job]
        return jobs if len(queues) == 1 else jobs[: max(self.width, len(queues))]

    def _advance(self, rows: dict[Job, int]) -> None:
        tokens = np.concatenate([job.ask.feed[job.fed : job.fed + n] for job, n in rows.items()])
        states = self._sequences.extend(tokens, rows)
        asking: dict[Layer, dict[Job, int]] = defaultdict(dict)
        for number, (job, count) in enumerate(rows.items()):
            job.fed, job.length = job.fed + count, job.length + count
            opened = self._rewinds and 0 < job.ask.opening <= job.fed
            if opened and job.opening not in self._openings:
                self._keep_opening(job)
            if job.fed == len(job.ask.feed):
                asking[job.ask.among.head][job] = number
        for head, jobs in asking.items():
            logits = self._engine.numpy(head(states[list(jobs.values())]))
            for job, row in zip(jobs, logits, strict=True):
                try:
                    job.answer(row)
                except Exception as error:
                    job.stop(error)

    def _keep_opening(self, job: Job) -> None:
        if len(self._openings) == MOST_OPENINGS:
            self._sequences.release(self._openings.popleft())
        self._sequences.release(job.opening)  # in case an earlier copy was interrupted
        self._sequences.copy(job, job.opening, job.ask.opening)
        self._openings.append(job.opening)
