"""What a run shows of itself: curves, held-out scores, and the model so far with a sample of it."""

import logging
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter

from vocant.training.courses import Course
from vocant.training.learner import Learner, pooled
from vocant.training.lessons import Score

log = logging.getLogger(__name__)

STEPS_PER_POINT = 20


class Monitor(ExitStack):
    """With no folder it does nothing, as in all processes but the first."""

    def __init__(self, folder: Path | None, course: Course, tick: int) -> None:
        super().__init__()
        self._folder, self._course = folder, course
        self._recent: dict[str, list[dict[str, Score]]] = defaultdict(list)
        if folder:
            self._curves = SummaryWriter(folder / "curves", purge_step=tick + 1)
            self.callback(self._curves.close)

    def note(self, name: str, tick: int, scores: dict[str, Score]) -> None:
        if self._folder:
            self._recent[name].append(scores)
            if len(self._recent[name]) == STEPS_PER_POINT:
                self._plot(f"{name} training", tick, pooled(self._recent.pop(name)))

    def export(self) -> None:
        if self._folder:
            self._course.export(self._folder)

    def review(self, tick: int, learners: dict[str, Learner]) -> None:
        if not self._folder:
            return
        for name, learner in learners.items():
            self._plot(f"{name} training", tick, pooled(self._recent.pop(name, [])))
            if summary := self._plot(f"{name} held out", tick, learner.validate()):
                log.info("step %d, %s on held-out data: %s", tick, name, summary)
        self.export()
        if sample := self._course.sample(self._folder):
            (self._folder / "samples").mkdir(exist_ok=True)
            sample.save(self._folder / "samples" / f"{tick:07}.wav")
            self._curves.add_audio("sample", sample.samples, tick, sample.sample_rate)
        self._curves.flush()

    def _plot(self, title: str, tick: int, scores: dict[str, Score]) -> str:
        """Returns the same in words."""
        parts = []
        for name, (loss, positions, hits) in scores.items():
            figures = {"loss": loss} | ({} if hits is None else {"top-10": hits})
            means = {measure: float(total) / positions for measure, total in figures.items()}
            for measure, mean in means.items():
                self._curves.add_scalar(f"{title}/{measure}, {name}", mean, tick)
            parts.append(" ".join([name, *(f"{key} {mean:.2f}" for key, mean in means.items())]))
        return ", ".join(parts)
