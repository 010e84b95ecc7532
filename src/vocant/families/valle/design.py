"""The choices that make one VALL-E differ from another, and how its file states them."""

from dataclasses import dataclass
from typing import Literal, get_args

from vocant.families.valle.cues import Task
from vocant.weights.gguf import ModelFile

ARCHITECTURE = "valle"

LayoutName = Literal["words", "plain"]
# "unified" is one network for both jobs; "interleaved" is an AR network that writes every level.
# In "one-pass" the NAR network predicts what the later levels add up to, and not their codes.
Networks = Literal["separate", "one-pass", "unified", "interleaved"]


@dataclass(frozen=True)
class Design:
    layout: LayoutName
    networks: Networks
    tasks: tuple[Task, ...]
    accent: str
    phonemes: tuple[str, ...]  # the first stands for a word that has no known phoneme
    # The AR network is fed back only every so many frames' codes. A small one that hears them all
    # follows its own slips instead of the phonemes.
    hears_every: int = 1

    @classmethod
    def of(cls, file: ModelFile) -> Design:
        tasks = file.text("valle.tasks", b"speak").split()
        return cls(
            file.choice("valle.layout", get_args(LayoutName)),
            file.choice("valle.networks", get_args(Networks)),
            tuple(task for task in get_args(Task) if task in tasks),
            file.text("valle.accent"),
            tuple(name.decode(errors="replace") for name in file.strings("valle.phonemes")),
            file.size("valle.hears_every", 1),
        )

    def settings(self) -> dict[str, object]:
        return {
            "valle.layout": self.layout,
            "valle.networks": self.networks,
            "valle.tasks": " ".join(self.tasks),
            "valle.accent": self.accent,
            "valle.phonemes": list(self.phonemes),
            "valle.hears_every": self.hears_every,
        }
