"""Keep the scheduler's batch full, with the segments of one text or of many in a row."""

from collections import deque
from collections.abc import Iterable, Iterator, Sized
from typing import Self

from vocant.families import Family
from vocant.performance import Performance
from vocant.request import Request


class Batch[Voice: Sized]:
    """Yields a performance for each request. While one is heard, those after it are under way."""

    def __init__(self, family: Family[Voice], requests: Iterable[Request[Voice]]) -> None:
        self._waiting = (Performance(family, request, self._fill) for request in requests)
        self._started: deque[Performance[Voice]] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for performance in self._started:
            performance.close()

    def __iter__(self) -> Iterator[Performance[Voice]]:
        while self._started or self._admit():
            yield self._started[0]
            self._started.popleft().close()

    def _admit(self) -> bool:
        if performance := next(self._waiting, None):
            self._started.append(performance)
        return performance is not None

    def _fill(self) -> None:
        width = self._started[0].width
        jobs = [each.job for performance in self._started for each in performance.underway]
        # Finished takes wait their turn to be heard, and must not pile up behind a long one.
        room = min(width - sum(not job.over for job in jobs), 2 * width - 1 - len(jobs))
        while room > 0:
            if self._started[-1].start_take():
                room -= 1
            elif not self._admit():
                break
