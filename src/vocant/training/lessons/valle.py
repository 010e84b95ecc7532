"""Teach one of VALL-E's networks: the AR one, the NAR one, or the one that does both jobs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import linear, pad

from vocant.audio.spectra import Floats
from vocant.codecs.encoders import nearest
from vocant.codecs.stored import codebooks_of
from vocant.families.valle.layout import STEP, UNSCORED, Layout, Tokens
from vocant.networks.blocks import Backbone, TransformerShape, heads_of
from vocant.networks.stored import transformer_shape
from vocant.networks.transformer import Transformer
from vocant.training.data.dataset import Dataset, Numbers
from vocant.training.lessons import Lesson, Score, trainable_layers
from vocant.training.lessons.language import OUTPUT, TABLE, Example, Likeness, score, states_of
from vocant.training.lessons.scenes import Scenes
from vocant.training.recipe import Stage
from vocant.weights.gguf import ModelFile

SLIP = 2  # frames for which one of an AR network's imitated mistakes lasts


class Blanks(NamedTuple):
    example: Example  # which scores no code
    frames: Tokens  # the positions to fill in
    rest: Floats


class ValleLesson(Lesson):
    def __init__(
        self, name: str, data: Dataset, layout: Layout, scenes: Scenes,
        stage: Stage, start: Backbone | ModelFile, device: torch.device,
    ) -> None:  # fmt: skip
        """`name` is "ar" or "nar", and `start` a model to adapt or the backbone of a new one."""
        self._data, self._layout, self._scenes = data, layout, scenes
        self.training, self.held_out = data.training, data.held_out
        self.shape = _shape(name, layout, stage, start)

        base = start if isinstance(start, ModelFile) else None
        self._ops = trainable_layers(stage, device, base, f"{name}.")
        if base:  # new tasks bring new tokens
            table = self._ops.weights[TABLE]
            self._ops.weights[TABLE] = pad(table, (0, 0, 0, self.shape.tokens - len(table)))
        self._networks = {c: Transformer(self._ops, self.shape.seeing(c)) for c in (True, False)}
        self.parameters = self._ops.weights
        self.parameters.setdefault(
            OUTPUT, torch.zeros(self.shape.outputs, self.shape.width, device=device)
        )

        self._codebooks = codebooks_of(data.codec)
        self._likeness = Likeness(self.parameters, self._codebooks, fresh=not base)
        self._plan_outputs(name)
        for firsts in (layout.written, layout.heard):  # apart, since a frame's bag may hold both
            if held := dict(enumerate(firsts[firsts < self.shape.tokens])):
                self._likeness.add(TABLE, held)

    def positions(self, items: Numbers) -> Numbers:
        frames, phonemes = (self._data.index[field][items] for field in ("frames", "phonemes"))
        return self._scenes.prompt_frames + frames * self._layout.stride + phonemes  # type: ignore[no-any-return]

    def weights(self) -> dict[str, Tensor]:
        weights = self._likeness.applied()
        return weights | {TABLE: pad(weights[TABLE][1:], (0, 0, 1, 0))}  # token 0 is padding

    def _plan_outputs(self, name: str) -> None:
        pass


class CodesLesson(ValleLesson):
    """To pick codes, and with word entries their lengths."""

    def _plan_outputs(self, name: str) -> None:
        # The odds of each level's being asked for. Low ones carry more of the sound.
        layout = self._layout
        unified = layout.design.networks == "unified"
        self._odds = np.zeros(layout.levels)
        self._odds[1:] = np.arange(1.0, layout.levels) ** -0.5 * (unified or name == "nar")
        self._odds[0] = (name == "ar") * (self._odds.sum() or 1)
        self._odds /= self._odds.sum()

        levels = [
            n for n in range(layout.levels) if self._odds[n] or (name == "ar" and n < layout.stride)
        ]
        self._contests = {}
        for level in levels:
            first, stops = layout.scored[level], layout.plain and level == 0
            self._contests[f"level {level}"] = range(first, first + layout.codebook + stops)
        if name == "ar" and not layout.plain:
            self._contests["lengths"] = range(layout.endings[0], layout.endings[-1] + 1)
        self._likeness.add(OUTPUT, {level: layout.scored[level] for level in levels})

    def example(self, item: int, rng: np.random.Generator) -> Example:
        layout, (cue, lengths, codes) = self._layout, self._scenes(item, rng)
        if not (level := rng.choice(layout.levels, p=self._odds)):
            bags, targets = layout.ar_example(cue, lengths, codes)
            if layout.design.hears_every > 1:
                # Whatever the number, any share is hidden: the phonemes must be enough.
                bags[:, STEP] *= rng.random(len(bags)) >= rng.random()
            return Example(bags, targets)
        bags, frames = layout.nar_input(cue, lengths)
        targets = np.full(len(bags), UNSCORED)
        targets[frames] = layout.scored[level] + codes[:, level]
        return Example(layout.with_levels(bags, frames, codes[:, :level]), targets, level)

    def scores(self, examples: Sequence[Example]) -> dict[str, Score]:
        self._ops.weights, scores = self.weights(), dict[str, Score]()
        for causal, network in self._networks.items():
            if own := [each for each in examples if (each.level == 0) == causal]:
                scores |= score(network, self._ops.weights[OUTPUT], own, self._contests)
        return scores


class OnePassLesson(ValleLesson):
    """To predict the sum of the later levels' codebook rows, from the first level.

    Picking those codes one level at a time spends most of a small network on what is only chance.
    """

    def example(self, item: int, rng: np.random.Generator) -> Blanks:
        layout, (cue, lengths, codes) = self._layout, self._scenes(item, rng)
        bags, frames = layout.nar_input(cue, lengths)
        vectors = self._codebooks[np.arange(layout.levels), codes].sum(1)
        # An AR network slips, so some frames' first codes are drawn towards other frames.
        others = np.roll(vectors, rng.integers(len(vectors)), 0)
        pulls = rng.random() * rng.random((len(vectors), 1), np.float32).repeat(SLIP, 0) ** 2
        first = nearest(vectors + pulls[: len(vectors)] * (others - vectors), self._codebooks[0])
        asking = Example(layout.with_levels(bags, frames, first[:, None]), frames[:0], 1)
        return Blanks(asking, frames, vectors - self._codebooks[0, first])

    def scores(self, examples: Sequence[Blanks]) -> dict[str, Score]:
        self._ops.weights = self.weights()
        output, (asked, places, rests) = self._ops.weights[OUTPUT], zip(*examples, strict=True)
        states = states_of(self._networks[False], asked, output.device)
        frames = np.concatenate([n * states.shape[1] + each for n, each in enumerate(places)])
        predicted = linear(states.flatten(0, 1)[frames], output).float()
        errors = predicted - torch.from_numpy(np.concatenate(rests)).to(output.device)
        return {"distance": Score(torch.linalg.vector_norm(errors, dim=1).sum(), len(errors))}


def _shape(
    name: str, layout: Layout, stage: Stage, start: Backbone | ModelFile
) -> TransformerShape:
    causal = name == "ar"
    tokens = layout.ar_tokens if causal else layout.nar_tokens
    if isinstance(start, ModelFile):
        return replace(transformer_shape(start, f"{name}."), tokens=tokens)
    return TransformerShape(
        tokens=tokens,
        outputs=layout.ar_outputs if causal else layout.nar_outputs,
        layers=stage.layers,
        width=stage.width,
        hidden=stage.hidden or 4 * stage.width,
        heads=heads_of(start, stage.heads, stage.width // stage.heads, causal),
        epsilon=1e-6 if start == "llama" else 1e-5,
        backbone=start,
        adaptive_levels=layout.levels if start == "transformer" and not causal else 0,
    )
