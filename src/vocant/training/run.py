"""`vocant train`: a folder that holds a run's settings, its checkpoint and its model so far."""

import ctypes
import hashlib
import logging
import os
import platform
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import torch
import torch.distributed.nn  # if it came later, its defaults would keep the process group alive
from accelerate import Accelerator

from vocant.backends.devices import thread_count, torch_device
from vocant.errors import VocantError
from vocant.files import read_json, replacing, working_in, write_marker
from vocant.loading import model_file
from vocant.text.segments import written_form
from vocant.training import loop
from vocant.training.checkpoints import Checkpoint
from vocant.training.courses import Course
from vocant.training.courses.outetts import OuteCourse
from vocant.training.courses.valle import ValleCourse
from vocant.training.data.dataset import Dataset
from vocant.training.learner import Learner
from vocant.training.monitor import Monitor
from vocant.training.presets import recipe_for
from vocant.training.recipe import STAGES, Recipe, Settings
from vocant.weights.gguf import ModelFile

log = logging.getLogger(__name__)

SETTINGS, CHECKPOINT, HELD_OUT = "run.json", "checkpoint.safetensors", "held-out.txt"
# These change how a step is computed, but not what it computes.
MEANS = {"precision", "checkpoint_seconds", "batch", "accumulation", "recompute", "chunk"}
FEWEST_MINUTES = 60
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


@dataclass(frozen=True)
class Run:
    data: Path
    folder: Path
    settings: Settings = field(default_factory=dict)  # a recipe's keys, and "preset" or "from"
    vocoder: str | None = None  # for an OuteTTS's samples
    threads: int | None = None
    device: str | None = None

    def train(self) -> None:
        """With no settings, a run that was begun goes on with those that it had."""
        data, given = Dataset(self.data), self.settings or self._earlier_settings()
        base = model_file(str(given["from"])) if "from" in given else None
        recipe = recipe_for(given, data, base)
        device = torch_device(self.device)
        accelerator = accelerator_for(recipe, device, self.threads)
        leading = accelerator.is_main_process
        if accelerator.num_processes > 1:
            device = accelerator.device
            logging.getLogger("vocant").setLevel(logging.INFO if leading else logging.ERROR)
        try:
            torch.manual_seed(recipe.seed)
            course = self._course(data, recipe, device, base)
            learners = {
                name: Learner(lesson, getattr(recipe, name), recipe.seed, accelerator)
                for name, lesson in course.lessons.items()
            }
            if not any(learner.steps for learner in learners.values()):
                raise VocantError("these settings leave nothing to train")
            identity = _identity(recipe, learners, data, base)
            checkpoint = Checkpoint(self.folder / CHECKPOINT, learners, accelerator, identity)
            with working_in(self.folder, SETTINGS) if leading else nullcontext():
                first = self._resume(checkpoint)
                _announce(given, learners, data, fresh=not base and recipe.layout != "none")
                if leading:
                    self._note(given, data)
                with Monitor(self.folder if leading else None, course, first) as monitor:
                    loop.train(checkpoint, first, recipe.checkpoint_seconds, monitor)
        except torch.OutOfMemoryError as error:
            raise VocantError(
                "the GPU ran out of memory: lower batch and raise accumulation, or set recompute"
            ) from error
        accelerator.end_training()  # joins Gloo's threads, which would abort an exiting interpreter

    def _earlier_settings(self) -> Settings:
        match read_json(self.folder / SETTINGS) if (self.folder / SETTINGS).exists() else None:
            case {"settings": dict(settings)}:
                return settings
        return {}

    def _course(
        self, data: Dataset, recipe: Recipe, device: torch.device, base: ModelFile | None
    ) -> Course:
        if recipe.layout == "outetts":
            return OuteCourse(data, recipe, device, base, self.vocoder)
        if recipe.layout == "none":
            return Course(data, recipe, device, data.codec)
        return ValleCourse(data, recipe, device, base)

    def _resume(self, checkpoint: Checkpoint) -> int:
        """Return how many ticks are done."""
        first = checkpoint.load() if checkpoint.path.exists() else 0
        accelerator = checkpoint.accelerator
        if len(accelerator.gather(torch.tensor([first], device=accelerator.device)).unique()) > 1:
            raise VocantError(
                f"the machines see different checkpoints: they must share {self.folder}"
            )
        if not first and any(self.folder.glob("*.gguf")):
            raise VocantError(f"{self.folder} holds a model, but no checkpoint: give a new folder")
        return first

    def _note(self, given: Settings, data: Dataset) -> None:
        write_marker(self.folder / SETTINGS, format=1, settings=given)
        sentences = dict.fromkeys(written_form(data[n].spoken) + "\n" for n in data.held_out)
        with replacing(self.folder / HELD_OUT) as draft:
            draft.write_text("".join(sentences), encoding="utf-8")


def _announce(given: Settings, learners: dict[str, Learner], data: Dataset, fresh: bool) -> None:
    for name, learner in learners.items():
        size = sum(each.numel() for each in learner.lesson.parameters.values())
        log.info("%s: %.1f million weights to train, in %d steps", name, size / 1e6, learner.steps)
    for name in STAGES:
        if name not in learners and given.get(name, {}).keys() - {"steps", "epochs"}:
            log.warning("[%s] is not used: this run trains no such network", name)
    if fresh and data.minutes < FEWEST_MINUTES:
        log.warning("%.1f minutes will hardly teach a new model: try --from builtin", data.minutes)
    if not len(data.held_out):
        log.warning("there are too few utterances to hold any out, so nothing is validated")


def _identity(
    recipe: Recipe, learners: dict[str, Learner], data: Dataset, base: ModelFile | None
) -> Settings:
    identity = recipe.model_dump(exclude={*MEANS, *STAGES}) | {"data set": data.fingerprint}
    for name, learner in learners.items():
        stage = getattr(recipe, name).model_dump(exclude=MEANS)
        identity[name] = stage | {"batch x accumulation x processes": learner.positions}
    if base:
        with base.path.open("rb") as file:
            identity["model to start from"] = hashlib.file_digest(file, "sha256").hexdigest()
    return identity


def accelerator_for(recipe: Recipe, device: torch.device, threads: int | None) -> Accelerator:
    precision: str = recipe.precision
    if precision == "auto":  # bfloat16 is fast where the hardware has it, and far slower if not
        if device.type == "cuda":
            precision = (
                "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
            )
        else:
            native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
            precision = "bf16" if native else "no"
    if precision == "fp16" and device.type == "cpu":
        raise VocantError('precision "fp16" needs a GPU')
    accelerator = Accelerator(
        device_placement=False, mixed_precision=precision, cpu=device.type == "cpu"
    )
    if accelerator.scaler:  # it starts on its first use, which a process with no example would miss
        accelerator.scaler.scale(torch.zeros((), device=accelerator.device))
    if threads or accelerator.num_processes == 1:  # otherwise the launcher has shared the cores out
        torch.set_num_threads(thread_count(threads))
    if platform.libc_ver()[0] == "glibc":  # keeping freed memory spares thousands of page faults
        ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 2**25)
        ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 2**30)
    # oneDNN keeps a kernel for each shape, and batches seldom share one: its 1,024 take gigabytes.
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "64")
    return accelerator
