"""`vocant train`: a folder that holds a run's settings, its checkpoint and its model so far."""

import ctypes
import hashlib
import json
import logging
import platform
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import torch
from accelerate import Accelerator

from vocant.backends.devices import thread_count, torch_device
from vocant.codecs.decoders import has_decoder
from vocant.errors import VocantError
from vocant.families.valle import design
from vocant.files import read_json, replacing, working_in
from vocant.loading import model_file
from vocant.speech import Speech
from vocant.text.segments import written_form
from vocant.training import loop
from vocant.training import recipe as recipes
from vocant.training.courses import Course
from vocant.training.courses.outetts import OuteCourse
from vocant.training.courses.valle import ValleCourse
from vocant.training.data.dataset import Dataset
from vocant.training.learner import Learner
from vocant.training.monitor import Monitor
from vocant.training.recipe import Recipe, Settings, merged, validated
from vocant.weights.gguf import ModelFile

log = logging.getLogger(__name__)

SETTINGS, CHECKPOINT, HELD_OUT = "run.json", "checkpoint.safetensors", "held-out.txt"
# These change how a step is computed, but not what it computes.
MEANS = {"precision", "checkpoint_seconds", "batch", "accumulation", "recompute", "chunk"}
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
            if not learners:
                raise VocantError(
                    "there is nothing to train: only a spectral codec's decoder can be"
                )
            with working_in(self.folder, SETTINGS) if leading else nullcontext():
                begin = partial(self._begin, given, course, learners, leading)
                identity = _identity(recipe, learners, data, base)
                loop.train(
                    learners,
                    accelerator,
                    self.folder / CHECKPOINT,
                    identity,
                    recipe.checkpoint_seconds,
                    begin,
                )
        except torch.OutOfMemoryError as error:
            raise VocantError(
                "the GPU ran out of memory: lower batch and raise accumulation, or set recompute"
            ) from error
        accelerator.end_training()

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

    def _begin(
        self,
        given: Settings,
        course: Course,
        learners: dict[str, Learner],
        leading: bool,
        tick: int,
    ) -> Monitor:
        """Called once any checkpoint has been found to agree with the settings."""
        data = course.data

        def publish() -> Speech | None:
            course.export(self.folder)
            return course.sample(self.folder)

        if leading:
            sentences = dict.fromkeys(written_form(data[n].spoken) + "\n" for n in data.held_out)
            notes = json.dumps({"format": 1, "settings": given}, indent=1)
            for name, text in [(SETTINGS, notes), (HELD_OUT, "".join(sentences))]:
                with replacing(self.folder / name) as draft:
                    draft.write_text(text, encoding="utf-8")
        for name, learner in learners.items():
            size = sum(each.numel() for each in learner.lesson.parameters.values())
            log.info(
                "%s: %.1f million weights to train, in %d steps", name, size / 1e6, learner.steps
            )
        return Monitor(self.folder if leading else None, publish, tick)


def recipe_for(given: Settings, data: Dataset, base: ModelFile | None) -> Recipe:
    """Fill the user's settings in from a preset, or from what suits adapting this model."""
    settings = {key: value for key, value in given.items() if key not in ("preset", "from")}
    decoder = recipes.KNOWN_DECODER if base or has_decoder(data.codec) else recipes.NEW_DECODER
    if base is None:
        if (preset := str(given.get("preset", "tiny"))) not in recipes.PRESETS:
            raise VocantError(
                f"the preset must be one of {', '.join(recipes.PRESETS)}, not {preset!r}"
            )
        recipe = validated(Recipe, merged(decoder, recipes.PRESETS[preset], settings))
    else:
        if base.architecture == design.ARCHITECTURE:
            defaults = merged(decoder, recipes.ADAPTING_VALLE)
        else:
            lora = recipes.LORA if settings.get("lora") else {}
            defaults = merged(decoder, recipes.ADAPTING_OUTETTS, lora, {"layout": "outetts"})
        recipe = validated(Recipe, merged(defaults, settings))
        fixed = [key for key in ("preset", *recipes.ARCHITECTURE) if key in given]
        fixed += [
            f"{s}.{key}" for s in recipes.STAGES for key in recipes.SIZES if key in given.get(s, {})
        ]
        if fixed:
            raise VocantError(f"{fixed[0]} cannot be set: --from takes it from the model")
    if recipe.lora and not (base and recipe.layout == "outetts"):
        raise VocantError("LoRA is for fine-tuning an OuteTTS: name one with --from")
    if recipe.layout in ("outetts", "none") and (
        idle := {"backbone", "networks", "tasks"} & given.keys()
    ):
        raise VocantError(f"{min(idle)} can be set only for a VALL-E")
    return recipe


def _identity(
    recipe: Recipe, learners: dict[str, Learner], data: Dataset, base: ModelFile | None
) -> Settings:
    identity = recipe.model_dump(exclude={*MEANS, *recipes.STAGES}) | {"data set": data.fingerprint}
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
    if threads or accelerator.num_processes == 1:  # otherwise the launcher has shared the cores out
        torch.set_num_threads(thread_count(threads))
    if platform.libc_ver()[0] == "glibc":  # keeping freed memory spares thousands of page faults
        ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 2**25)
        ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 2**30)
    return accelerator
