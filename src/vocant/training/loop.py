"""The one training loop. A run that is stopped and resumed ends with the same weights.

A model's networks advance together, each at its own pace, so every checkpoint is a whole model.
"""

import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from accelerate import Accelerator

from vocant.errors import VocantError
from vocant.progress import progress_bar
from vocant.training.checkpoints import load_checkpoint, save_checkpoint
from vocant.training.learner import Learner
from vocant.training.monitor import Monitor
from vocant.training.recipe import Settings

log = logging.getLogger(__name__)


def train(
    learners: dict[str, Learner],
    accelerator: Accelerator,
    checkpoint: Path,
    identity: Settings,
    checkpoint_seconds: float,
    monitor: Callable[[int], Monitor],
) -> None:
    """`identity` is what a checkpoint must agree with. `monitor` is made from the first tick."""
    ticks = max(learner.steps for learner in learners.values())
    first = (
        load_checkpoint(checkpoint, learners, accelerator, identity) if checkpoint.exists() else 0
    )
    if first:
        log.info("going on from step %d of %d", first, ticks)
    saved = time.monotonic()
    with (
        monitor(first) as watcher,
        progress_bar("training", ticks, first) as advance,
        _deferring_interrupts() as interrupted,
    ):
        for tick in range(first + 1, ticks + 1):
            for name, learner in learners.items():
                if (step := (tick - 1) * learner.steps // ticks) < tick * learner.steps // ticks:
                    watcher.note(name, tick, learner.step(step))
            advance()
            wishes = [interrupted.is_set(), time.monotonic() > saved + checkpoint_seconds]
            stop, due = accelerator.reduce(
                torch.tensor(wishes, device=accelerator.device).int()
            ).tolist()
            if (stop or due or tick == ticks) and accelerator.is_main_process:
                _require_numbers(learners, tick)
                save_checkpoint(checkpoint, learners, accelerator, identity, tick)
                if due and not stop and tick < ticks:
                    watcher.review(tick, learners)
            if stop:
                log.info("saved step %d of %d: run it again to go on", tick, ticks)
                raise KeyboardInterrupt
            if due:
                saved = time.monotonic()
        watcher.review(ticks, learners)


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
