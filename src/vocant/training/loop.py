"""The one training loop. A run that is stopped and resumed ends with the same weights.

A model's networks advance together, each at its own pace, so every checkpoint is a whole model.
"""

import logging
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from vocant.errors import VocantError
from vocant.progress import progress_bar
from vocant.training.checkpoints import Checkpoint
from vocant.training.learner import Learner
from vocant.training.monitor import Monitor

log = logging.getLogger(__name__)


def train(checkpoint: Checkpoint, done: int, checkpoint_seconds: float, monitor: Monitor) -> None:
    """A tick is a step of the network that takes the most."""
    learners, accelerator = checkpoint.learners, checkpoint.accelerator
    ticks, saved = max(learner.steps for learner in learners.values()), time.monotonic()
    if done:
        log.info("going on from step %d of %d", done, ticks)
    with progress_bar("training", ticks, done) as advance, _deferring_interrupts() as interrupted:
        for tick in range(done + 1, ticks + 1):
            for name, learner in learners.items():
                if (step := (tick - 1) * learner.steps // ticks) < tick * learner.steps // ticks:
                    monitor.note(name, tick, learner.step(step))
            advance()

            # If one process wishes it, all do.
            wishes = [interrupted.is_set(), time.monotonic() > saved + checkpoint_seconds]
            votes = torch.tensor(wishes, dtype=torch.int32, device=accelerator.device)
            stop, due = accelerator.reduce(votes).tolist()
            if (stop or due or tick == ticks) and accelerator.is_main_process:
                _require_numbers(learners, tick)
                checkpoint.save(tick)
            if stop:
                monitor.export()
                log.info("saved step %d of %d: run it again to go on", tick, ticks)
                raise KeyboardInterrupt
            if due and tick < ticks:
                monitor.review(tick, learners)
                saved = time.monotonic()
        monitor.review(ticks, learners)


def _require_numbers(learners: dict[str, Learner], tick: int) -> None:
    for name, learner in learners.items():
        if not all(each.isfinite().all() for each in learner.lesson.parameters.values()):
            raise VocantError(f"training diverged by step {tick}: lower {name}.learning_rate")


@contextmanager
def _deferring_interrupts() -> Iterator[threading.Event]:
    """The first Ctrl-C lets the step finish, so that it can be saved. A second does not wait."""
    interrupted = threading.Event()

    def note(number: int, frame: object) -> None:
        if interrupted.is_set() and number == signal.SIGINT and time.monotonic() > noted[0] + 1:
            raise KeyboardInterrupt  # sooner, it would be a launcher passing the first one on
        noted[:] = [time.monotonic()]
        interrupted.set()

    noted: list[float] = []
    numbers = [signal.SIGINT, signal.SIGTERM] * (
        threading.current_thread() is threading.main_thread()
    )
    handlers = {number: signal.signal(number, note) for number in numbers}
    try:
        yield interrupted
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
