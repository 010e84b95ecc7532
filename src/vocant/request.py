"""What a caller asks for: its options, checked and filled in with the model's defaults."""

import os
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from vocant.audio.stretch import FASTEST, SLOWEST
from vocant.decoding.sampling import Sampling
from vocant.errors import VocantError
from vocant.families import Family, Take, VoiceName
from vocant.text.languages import language_code
from vocant.text.lexicon import read_lexicon
from vocant.text.suitability import require_language
from vocant.text.words import Reading, Word, checked, require_speech, voices_named


class Options(TypedDict, total=False):
    """Each may be left out, or be None, for the model's default."""

    voice: VoiceName
    speed: float | None
    language: str | None
    lexicon: Mapping[str, str] | str | os.PathLike[str] | None
    markup: bool | None
    seed: int | None
    guided: bool | None
    max_tokens: int | None  # for each segment
    temperature: float | None
    top_k: int | None
    top_p: float | None
    min_p: float | None
    repetition_penalty: float | None
    repetition_window: int | None
    repetition_decay: float | None
    length_penalty: float | None
    loop_window: int | None
    loop_threshold: float | None
    nar_temperature: float | None
    beams: int | None


@dataclass(frozen=True)
class Request[Voice: Sized]:
    voice: Voice
    reading: Reading
    sampling: Sampling
    seed: np.random.SeedSequence
    speed: float
    guided: bool
    most_tokens: int | None
    text: Iterable[str] = ()
    live: bool = False

    @staticmethod
    def of[Own: Sized](family: Family[Own], options: Options) -> Request[Own]:
        """As yet without a text."""
        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"unknown option {unknown.pop()!r}")
        given: dict[str, Any] = {
            name: value for name, value in options.items() if value is not None
        }
        for name, least in [("seed", 0), ("max_tokens", 1)]:
            if not isinstance(value := given.get(name, least), Integral) or int(value) < least:
                raise VocantError(f"{name} must be {least} or more, and whole, not {value!r}")
        speed = given.pop("speed", 1)
        if not isinstance(speed, Real) or not SLOWEST <= float(speed) <= FASTEST:
            raise VocantError(f"speed must be from {SLOWEST:g} to {FASTEST:g}, not {speed!r}")
        if language := given.pop("language", None):
            require_language(language := language_code(language), family.languages)
        if not isinstance(lexicon := given.pop("lexicon", {}), Mapping):
            lexicon = read_lexicon(Path(lexicon))
        voice = family.voice(given.pop("voice", None))
        language = language or family.language_of(voice)
        return Request(
            voice=voice,
            reading=Reading(language, family.languages, lexicon, given.pop("markup", True)),
            seed=np.random.SeedSequence(given.pop("seed", None)),
            speed=float(speed),
            guided=given.pop("guided", True),
            most_tokens=given.pop("max_tokens", None),
            sampling=replace(family.sampling, **given),
        )

    def with_text(self, text: str | Iterable[str], family: Family[Voice]) -> Request[Voice]:
        """A whole text is judged at once, and one in pieces as they are read."""
        if isinstance(text, Sized):
            text = "".join(text)
            require_speech(text, self.reading)
            for name in voices_named(text, self.reading):
                voice_named(family, name)
            return replace(self, text=[text])
        return replace(self, text=checked(text, self.reading))

    def take(self, spoken: list[str], written: Sequence[Word] = ()) -> Take:
        rng, language = np.random.default_rng(self.seed.spawn(1)[0]), self.reading.language
        return Take(spoken, self.guided, self.most_tokens, self.sampling, rng, written, language)


def voice_named[Voice: Sized](family: Family[Voice], name: str) -> Voice:
    """For a name inside a text, which must not be able to open a file."""
    if name.lower() not in map(str.lower, family.voices):
        known = ", ".join(family.voices)
        raise VocantError(f"the text asks for the voice {name!r}, and this model has only {known}")
    return family.voice(name.lower())
