"""Show how far a long job has come: as a bar on a terminal, and otherwise as occasional lines."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 60


@contextmanager
def progress_bar(title: str, total: int, done: int = 0) -> Iterator[Callable[..., None]]:
    """Yield what to call after each unit of work, or with how many were done."""
    console = Console(stderr=True)
    shown = console.is_terminal and log.isEnabledFor(logging.INFO)
    bar = Progress(
        *Progress.get_default_columns(), MofNCompleteColumn(),
        console=console, transient=True, disable=not shown, speed_estimate_period=300,
    )  # fmt: skip
    number, reported = bar.add_task(title, total=total, completed=done), time.monotonic()

    def advance(units: int = 1) -> None:
        nonlocal reported
        bar.advance(number, units)
        if not shown and time.monotonic() > reported + SECONDS_BETWEEN_LINES:
            (task,), reported = bar.tasks, time.monotonic()
            left = timedelta(seconds=task.time_remaining or 0)
            log.info("%s: %d of %d, %s left", title, task.completed, total, left)

    if shown:
        bar.start()
    try:
        yield advance
    finally:
        if shown:
            bar.stop()
