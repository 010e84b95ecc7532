"""Train a VALL-E, from nothing or from another."""

from dataclasses import replace
from pathlib import Path
from typing import cast, get_args

import numpy as np
import torch

from vocant.codecs.stored import codebook_sizes
from vocant.errors import VocantError
from vocant.families.valle.cues import Task
from vocant.families.valle.design import ARCHITECTURE, Design, LayoutName
from vocant.families.valle.layout import Layout
from vocant.families.valle.model import prompt_from
from vocant.loading import load
from vocant.networks.stored import transformer_settings
from vocant.speech import Speech
from vocant.text.segments import written_form
from vocant.training.courses import MODEL, Course, require_codes_of
from vocant.training.data.dataset import Dataset
from vocant.training.lessons.scenes import Scenes
from vocant.training.lessons.valle import CodesLesson, OnePassLesson
from vocant.training.recipe import Recipe
from vocant.weights.gguf import ModelFile
from vocant.weights.writing import write_model


class ValleCourse(Course):
    def __init__(
        self, data: Dataset, recipe: Recipe, device: torch.device, base: ModelFile | None
    ) -> None:
        if data.shape.kind == "wavtokenizer":
            raise VocantError("WavTokenizer's codes serve only OuteTTS: train --from one")
        if base:
            require_codes_of(base, data)
            if (known := Design.of(base)).accent != data.accent:
                raise VocantError(f"prepare the data with the model's --accent, {known.accent}")
            # A table keeps the rows of tasks that the model once learned, so it keeps the tasks.
            tasks = tuple(task for task in get_args(Task) if task in (*known.tasks, *recipe.tasks))
            self._design = replace(known, tasks=tasks)
            self._prompt_frames = base.tensor("voices").shape[1]
        else:
            self._design = Design(
                cast(LayoutName, recipe.layout), recipe.networks, recipe.tasks,
                data.accent, ("", *data.phonemes), recipe.hears_every,
            )  # fmt: skip
            self._prompt_frames = max(2, round(recipe.prompt_seconds * data.shape.frame_rate))
        if self._design.layout == "words" and not data.aligned:
            raise VocantError(
                f"word entries need aligned words: prepare {data.folder} without --no-align, "
                'or set layout = "plain"'
            )
        super().__init__(
            data, recipe, device, base if base and data.shape.kind == "spectral" else data.codec
        )

        layout = Layout(self._design, *codebook_sizes(data.codec))
        names = ["ar", "nar"] if layout.has_nar and self._design.networks != "unified" else ["ar"]
        scenes = Scenes(data, replace(self._design, tasks=recipe.tasks), self._prompt_frames)
        self._networks = {
            name: (OnePassLesson if name == "nar" and layout.one_pass else CodesLesson)(
                name, data, layout, scenes,
                getattr(recipe, name), base or recipe.backbone, device,
            )
            for name in names
        }  # fmt: skip
        self.lessons |= self._networks

    def export(self, folder: Path) -> None:
        data, voices = self.data, self.voices()
        settings = self._design.settings() | data.shape.settings(ARCHITECTURE)
        prompts = [
            prompt_from(data.samples(frames), data.codes(frames), self._prompt_frames)
            for frames in map(data.frames, voices.values())
        ]
        tensors = self.codec_tensors() | {"voices": np.array(prompts, np.float32)}
        for name, lesson in self._networks.items():
            settings |= transformer_settings(lesson.shape, f"{ARCHITECTURE}.{name}.")
            tensors |= self.trained(name, f"{name}.")
        write_model(folder / MODEL, ARCHITECTURE, settings | {"valle.voices": [*voices]}, tensors)

    def sample(self, folder: Path) -> Speech | None:
        if "speak" not in self._design.tasks:
            return None
        return load(folder / MODEL).say(written_form(self.data[self.sampled].spoken), seed=0)
