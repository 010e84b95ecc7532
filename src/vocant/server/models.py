"""The models that are served, and the only voices that a request can reach."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, cast
from urllib.parse import urlsplit

from vocant.errors import VocantError
from vocant.families import Family
from vocant.families.outetts.model import OuteTts
from vocant.families.valle.model import Valle
from vocant.server.errors import RefusalError
from vocant.synthesizer import Synthesizer
from vocant.voices import library
from vocant.voices.listing import known_voices
from vocant.voices.published import PUBLISHED

STOCK_MODEL = re.compile(r"(tts-1(-hd)?|gpt-4o-mini-tts)(-[\d-]+)?")
STOCK_VOICES = dict.fromkeys(["alloy", "coral", "marin", "nova", "sage", "shimmer"], "female")
STOCK_VOICES |= dict.fromkeys(["ash", "ballad", "cedar", "echo", "fable", "onyx", "verse"], "male")
MOST_KEPT_VOICES = 32


class Fenced:
    """A family that takes only the names of voices that are on this machine.

    The fence is here, below the synthesizer, since SSML can name a voice in the middle of a text.
    """

    def __init__(self, family: Family[Any], given: Sequence[str]) -> None:
        """The `given` voices are the operator's, and so may be files or need downloading."""
        self._family = family
        self._given = {Path(name).stem.lower(): family.voice(name) for name in given}
        if not given:
            default = family.voice(None)
            self._given[family.voices[0] if len(default) else "default"] = default
        self._published = (
            [] if isinstance(family, Valle) else PUBLISHED[cast(OuteTts, family).dialect.name]
        )
        self._kept = lru_cache(MOST_KEPT_VOICES)(lambda name, version: family.voice(name))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._family, name)

    @property
    def voices(self) -> list[str]:
        absent = {voice.name for voice in self._published if not voice.place.exists()}
        present = (name for name in self._family.voices if name not in absent)
        return list(dict.fromkeys([*self._given, *present]))

    def voice(self, name: str) -> Any:
        if name not in self.voices:
            raise VocantError(f"there is no voice {name!r}")
        if name in self._given:
            return self._given[name]
        cloned = library.file_of(name) if name in library.names() else None
        return self._kept(name, cloned and cloned.stat().st_mtime_ns)

    def languages_of_voices(self) -> dict[str, str]:
        """Without loading them, which for a cloned voice takes an encoder."""
        spoken = self._family.languages
        known = {voice.name: voice.language for voice in known_voices()}
        known |= {name: self._family.language_of(voice) for name, voice in self._given.items()}
        return {name: known[name] if known.get(name) in spoken else "en" for name in self.voices}


class Model:
    def __init__(self, name: str, tts: Synthesizer, voices: Sequence[str] = ()) -> None:
        self.name, self.family = name, Fenced(tts.family, voices)
        self.tts = Synthesizer(cast(Family[Any], self.family))
        self.default_voice = self.tts.voices[0]

    def warm_up(self) -> None:
        """So that no client waits for kernels, and a model that cannot speak fails at once."""
        list(self.tts.stream("1", voice=self.default_voice, seed=0))

    def voice_for(self, wanted: str) -> str:
        """The name of one of its voices, given that or one of OpenAI's."""
        key, names = wanted.strip().lower(), self.tts.voices  # SillyTavern leaves spaces in
        if key in names:
            return key
        if kind := STOCK_VOICES.get(key):
            cloned, alike = library.names(), re.compile(rf"(en[-_])?{kind}([-_].*)?")
            return next((x for x in names if alike.fullmatch(x) and x not in cloned), names[0])
        message = f"{self.name} has no voice {wanted!r}: give {', '.join(names)}"
        raise RefusalError(400, message, "voice", "voice_not_found")


def model_for(models: Sequence[Model], wanted: str) -> Model:
    """OpenAI's names stand for the first."""
    if model := next((model for model in models if model.name == wanted), None):
        return model
    if STOCK_MODEL.fullmatch(wanted):
        return models[0]
    message = f"there is no model {wanted!r}: give {', '.join(model.name for model in models)}"
    raise RefusalError(404, message, "model", "model_not_found")


def public_name(source: str) -> str:
    """What clients call a model, which gives away no folder and no password."""
    if "://" in source:
        return urlsplit(source).netloc.rpartition("@")[2]
    return Path(source).name.removesuffix(".gguf")
