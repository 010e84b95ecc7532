"""Beam search. Each hypothesis is a job with a cache of its own, in the scheduler's batch."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from vocant.decoding.grammar import Ask, Grammar
from vocant.decoding.sampling import Sampling, Scores, likeliest
from vocant.decoding.scheduler import Job, Scheduler, Work


class Search(Work):
    """Finds the picks of the highest mean log-probability, and then plays them to `grammar`.

    A generator cannot be copied, so a hypothesis branches by replaying its picks to a `rehearsal`:
    the same grammar, with no effect on anything else.
    """

    def __init__(
        self,
        scheduler: Scheduler,
        grammar: Grammar,
        rehearsal: Callable[[], Grammar],
        sampling: Sampling,
    ) -> None:
        super().__init__()
        self._scheduler, self._grammar, self._rehearsal = scheduler, grammar, rehearsal
        self.sampling = sampling
        self._finished: list[tuple[float, list[int]]] = []
        self._beams = [_Beam(self, rehearsal(), [])]
        scheduler.submit(self._beams[0])

    def stop(self, error: Exception | None = None) -> None:
        super().stop(error)
        for beam in self._beams:
            beam.stop()

    def advance(self) -> None:
        """Keep the best continuations, once every beam has its scores."""
        totals = [beam.totals for beam in self._beams if beam.totals is not None]
        if len(totals) < len(self._beams):
            return
        pooled, starts = np.concatenate(totals), np.cumsum([0, *map(len, totals)])
        children: dict[_Beam, list[tuple[int, float]]] = {beam: [] for beam in self._beams}
        for place in likeliest(pooled, self.sampling.beams - len(self._finished)):
            parent = self._beams[number := starts.searchsorted(place, "right") - 1]
            pick = int(parent.ask.among.outputs[place - starts[number]])
            children[parent].append((pick, float(pooled[place])))

        for parent, continuations in children.items():
            # The best continuation takes its parent's cache over, and the others copy it.
            heirs = [parent, *(self._branch(parent) for _ in continuations[1:])]
            for heir, (pick, total) in zip(heirs, continuations, strict=False):
                if not heir.take(pick, total):
                    self._finished.append((total / len(heir.picks), heir.picks))
            if not continuations:
                parent.stop()
        self._beams = [beam for beam in self._beams if not beam.over]
        if not self._beams and not self.over:
            _play(self._grammar, next(self._grammar), max(self._finished)[1])
            self.stop()

    def _branch(self, parent: _Beam) -> _Beam:
        self._beams.append(beam := _Beam(self, self._rehearsal(), list(parent.picks)))
        self._scheduler.branch(parent, beam)
        return beam


class _Beam(Job):
    def __init__(self, search: Search, grammar: Grammar, picks: list[int]) -> None:
        super().__init__(grammar)
        self.ask = _play(grammar, self.ask, picks)
        self._search, self.picks, self._total = search, picks, 0.0
        self.totals: Scores | None = None  # of log-probabilities, with each possible next pick

    def answer(self, logits: NDArray[np.float32]) -> None:
        if self._search.over:
            return self.stop()
        scores = self._search.sampling.scores(logits, self.ask)
        self.totals = self._total + scores - np.logaddexp.reduce(scores)
        return self._search.advance()

    def take(self, pick: int, total: float) -> bool:
        """Return whether the grammar goes on."""
        self.picks.append(pick)
        self._total, self.totals = total, None
        self.send(pick)
        return not self.over

    def stop(self, error: Exception | None = None) -> None:
        super().stop(error)
        if error:
            self._search.stop(error)


def _play(grammar: Grammar, ask: Ask, picks: list[int]) -> Ask:
    with suppress(StopIteration):
        for pick in picks:
            ask = grammar.send(pick)
    return ask
