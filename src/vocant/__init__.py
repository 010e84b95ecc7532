"""Text to speech with codec language models.

tts = vocant.load()
tts.say("Hello, world.").save("hello.wav")
"""

from importlib import import_module
from typing import TYPE_CHECKING

from vocant.errors import VocantError

if TYPE_CHECKING:
    from vocant.conversion import convert
    from vocant.conversion.packing import pack
    from vocant.delivery import deliver
    from vocant.loading import load
    from vocant.narration.studio import Narration
    from vocant.speech import Speech, TimedWord
    from vocant.synthesizer import Synthesizer
    from vocant.voices.cloning import clone

__all__ = [
    "Narration",
    "Speech",
    "Synthesizer",
    "TimedWord",
    "VocantError",
    "clone",
    "convert",
    "deliver",
    "load",
    "pack",
]

_HOMES = {
    "clone": "voices.cloning",
    "convert": "conversion",
    "deliver": "delivery",
    "load": "loading",
    "pack": "conversion.packing",
    "Narration": "narration.studio",
    "Speech": "speech",
    "TimedWord": "speech",
    "Synthesizer": "synthesizer",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that `vocant --help` does not wait for NumPy."""
    if name not in _HOMES:
        raise AttributeError(f"module 'vocant' has no attribute {name!r}")
    return getattr(import_module(f"vocant.{_HOMES[name]}"), name)
