"""Every voice that can be named without loading a model."""

from collections.abc import Callable
from dataclasses import dataclass

from vocant.errors import VocantError
from vocant.voices import library
from vocant.voices.published import PUBLISHED, PublishedVoice
from vocant.weights.catalogue import BUILTIN, BUILTIN_FILE
from vocant.weights.gguf import ModelFile

Facts = dict[str, object]


@dataclass(frozen=True)
class KnownVoice:
    name: str
    language: str
    kind: str
    models: str
    details: Callable[[], Facts] = dict

    def facts(self) -> Facts:
        """This downloads a published voice."""
        own = {"name": self.name, "language": self.language, "kind": self.kind}
        return {**own, "models": self.models, **self.details()}


def known_voices() -> list[KnownVoice]:
    own = ModelFile(BUILTIN_FILE).strings("valle.voices")
    return [
        *map(_cloned, library.names()),
        *(KnownVoice(name.decode(), "en", "built in", BUILTIN) for name in own),
        *(_published(voice, dialect) for dialect, each in PUBLISHED.items() for voice in each),
    ]


def _cloned(name: str) -> KnownVoice:
    path = library.file_of(name)
    try:
        language, kind = library.read_recording(path).language, "cloned"
    except VocantError:  # it is listed all the same, so that it can be removed
        language, kind = "?", "unreadable"

    def details() -> Facts:
        recording = library.read_recording(path)
        return {"seconds": round(recording.seconds, 1), "text": recording.text, "file": path}

    return KnownVoice(name, language, kind, "all", details)


def _published(voice: PublishedVoice, dialect: str) -> KnownVoice:
    def details() -> Facts:
        contents = voice.contents()
        seconds = round(sum(word["duration"] for word in contents["words"]), 1)
        return {"seconds": seconds, "text": contents["text"].strip(), "file": voice.place}

    kind = "downloaded" if voice.place.exists() else "published"
    older = "outetts-0.1 " * (dialect == "0.2" and voice.language == "en")
    return KnownVoice(voice.name, voice.language, kind, f"{older}outetts-{dialect}", details)
