"""Store a run's state atomically, with a format version and without pickles."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from accelerate import Accelerator
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from vocant.errors import VocantError
from vocant.files import replacing
from vocant.training.learner import Learner
from vocant.training.recipe import Settings

FORMAT = 2


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    learners: dict[str, Learner]
    accelerator: Accelerator
    identity: Settings  # all that decides the run's result, and so may not change

    def save(self, tick: int) -> None:
        tensors = {
            f"{name}:{label}": tensor.detach().contiguous()
            for name, learner in self.learners.items()
            for label, tensor in learner.state().items()
        }
        scaler = self.accelerator.scaler and self.accelerator.scaler.state_dict()
        notes = {"format": FORMAT, "tick": tick, "identity": self.identity, "scaler": scaler}
        with replacing(self.path, durable=True) as draft:
            save_file(tensors, draft, {"vocant": json.dumps(notes)})

    def load(self) -> int:
        """Return the tick at which it was saved."""
        try:
            with safe_open(self.path, "pt") as file:
                notes = json.loads(file.metadata()["vocant"])
            if notes["format"] > FORMAT:
                raise VocantError(f"{self.path} was written by a newer Vocant")
            for key in _differences(notes["identity"], json.loads(json.dumps(self.identity))):
                raise VocantError(
                    f"{self.path.parent} was begun with another {key}: give a new folder, "
                    "and --from its model.gguf to build on it"
                )
            for label, tensor in load_file(self.path).items():
                name, _, key = label.partition(":")
                self.learners[name].restore(key, tensor.clone())
        except (SafetensorError, LookupError, TypeError, ValueError) as error:
            raise VocantError(f"{self.path} is damaged, or is not Vocant's checkpoint") from error
        if self.accelerator.scaler and notes["scaler"]:
            self.accelerator.scaler.load_state_dict(notes["scaler"])
        return int(notes["tick"])


def _differences(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    for key in {**old, **new}:
        if isinstance(old.get(key), dict) and isinstance(new.get(key), dict):
            yield from (f"{key}.{inner}" for inner in _differences(old[key], new[key]))
        elif old.get(key) != new.get(key):
            yield key
