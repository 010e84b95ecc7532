"""One network in training. A step depends only on its number, however its work is shared out."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor

from vocant.training.data.dataset import Numbers
from vocant.training.lessons import Lesson, Score
from vocant.training.optimiser import Optimiser
from vocant.training.recipe import Stage

EPOCH, EXAMPLE, DROPOUT, VALIDATION = range(4)  # what random numbers are drawn for


class Learner:
    def __init__(self, lesson: Lesson, stage: Stage, seed: int, accelerator: Accelerator) -> None:
        self.lesson, self._stage, self._seed, self._accelerator = lesson, stage, seed, accelerator
        self._parameters = [each.requires_grad_() for each in lesson.parameters.values()]
        muon, precision = stage.optimiser == "muon", accelerator.mixed_precision
        optimiser = Optimiser(lesson.parameters, stage.weight_decay, muon, precision)
        self._optimiser = accelerator.prepare(optimiser)
        self._passes = stage.accumulation * accelerator.num_processes
        self.positions = stage.batch * self._passes  # in a step
        self._epoch = lru_cache(maxsize=1)(self._plan_epoch)
        self._per_epoch = len(self._epoch(0))
        self.steps = (
            min(stage.steps, math.ceil(stage.epochs * self._per_epoch))
            if stage.epochs
            else stage.steps
        )

    def step(self, number: int) -> dict[str, Score]:
        """Returns the scores of this process's share."""
        accelerator, stage, lesson = self._accelerator, self._stage, self.lesson
        epoch, place = divmod(number, self._per_epoch)
        items, passes = self._epoch(epoch)[place], []
        for share in range(accelerator.process_index, self._passes, accelerator.num_processes):
            if examples := [
                lesson.example(items[at], self._rng(EXAMPLE, number, at))
                for at in range(share, len(items), self._passes)
            ]:
                torch.manual_seed(self._rng(DROPOUT, number, share).integers(2**63))
                with accelerator.autocast():
                    passes.append(scores := lesson.scores(examples))
                accelerator.backward(sum(each.loss for each in scores.values()) / self.positions)
        scores = pooled(passes)
        self._average_gradients(sum(each.positions for each in scores.values()))

        done = (number + 0.5) / self.steps
        rise, fall = done / max(stage.warm_up, 1e-9), (1 - done) / max(stage.cool_down, 1e-9)
        for group in self._optimiser.param_groups:
            group["lr"] = stage.learning_rate * min(rise, 1, fall)
        accelerator.unscale_gradients(self._optimiser)
        torch.nn.utils.clip_grad_norm_(self._parameters, stage.clip)
        self._optimiser.step()
        self._optimiser.zero_grad()
        return scores

    @torch.no_grad()
    def validate(self) -> dict[str, Score]:
        lesson, rng = self.lesson, self._rng(VALIDATION)
        with self._accelerator.autocast():
            return pooled(
                lesson.scores([lesson.example(item, rng) for item in items])
                for items in self._batches(lesson.held_out, self._stage.batch)
            )

    def state(self) -> dict[str, Tensor]:
        return self.lesson.parameters | {
            f"{name}/{key}": value
            for name, parameter in self.lesson.parameters.items()
            for key, value in self._optimiser.state.get(parameter, {}).items()
        }

    def restore(self, label: str, tensor: Tensor) -> None:
        name, _, key = label.partition("/")
        parameter = self.lesson.parameters[name]
        if not key:
            parameter.data.copy_(tensor)
        elif key == "step" and not self._optimiser.defaults["fused"]:  # then counted on the CPU
            self._optimiser.state[parameter][key] = tensor
        else:
            self._optimiser.state[parameter][key] = tensor.to(parameter.device)

    def _average_gradients(self, scored: int) -> None:
        """Over all the step's scored positions, of which each process has a different number."""
        gradients = [
            p.grad if p.grad is not None else torch.zeros_like(p) for p in self._parameters
        ]
        if self._accelerator.num_processes > 1:
            flat = torch.cat(
                [*(each.ravel() for each in gradients), gradients[0].new_tensor([scored])]
            )
            *sums, count = self._accelerator.reduce(flat, "sum").split(
                [*map(Tensor.numel, gradients), 1]
            )
            gradients, scored = sums, int(count)
        for parameter, gradient in zip(self._parameters, gradients, strict=True):
            parameter.grad = gradient.view_as(parameter).mul_(self.positions / scored)

    def _plan_epoch(self, epoch: int) -> list[Numbers]:
        # Equal lengths stay in shuffled order, so the batches change but their number does not.
        rng = self._rng(EPOCH, epoch)
        batches = self._batches(rng.permutation(self.lesson.training), self.positions)
        return [batches[n] for n in rng.permutation(len(batches))]

    def _batches(self, items: Numbers, positions: int) -> list[Numbers]:
        """Of items of like length, so that little is padding."""
        sizes = self.lesson.positions(items)
        order, starts = np.argsort(-sizes, kind="stable"), [0]
        while starts[-1] < len(items):
            starts.append(starts[-1] + max(1, positions // sizes[order[starts[-1]]]))
        return np.split(items[order], starts[1:-1]) if len(items) else []

    def _rng(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, *purpose])


def pooled(records: Iterable[dict[str, Score]]) -> dict[str, Score]:
    named = defaultdict(list)
    for record in records:
        for name, each in record.items():
            named[name].append(each)
    return {
        name: Score(
            torch.stack([each.loss.detach() for each in scores]).sum(),
            sum(each.positions for each in scores),
            torch.stack(hits).sum()
            if (hits := [s.hits for s in scores if s.hits is not None])
            else None,
        )
        for name, scores in sorted(named.items())
    }
