"""The user's cloned voices. Each is one file that keeps its recording, and so serves any model."""

import hashlib
import json
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import platformdirs
import safetensors.numpy

from vocant.audio.levels import FULL_SCALE, pcm
from vocant.audio.spectra import Floats
from vocant.errors import VocantError
from vocant.files import cache_folder, derived, replacing
from vocant.text.words import Word

FORMAT = 1
SUFFIX = ".voice"
RATE = 24_000
LONGEST = 20  # seconds
NAME = re.compile(r"\w[\w-]{0,63}")


@dataclass(frozen=True)
class Recording:
    samples: Floats
    text: str
    language: str
    words: list[Word]
    spans: list[tuple[float, float]]  # seconds, for each spoken word and pause mark

    @property
    def seconds(self) -> float:
        return len(self.samples) / RATE


def folder() -> Path:
    """Not in the cache, which may be cleared."""
    default = platformdirs.user_data_path("vocant", False) / "voices"
    return Path(os.environ.get("VOCANT_VOICES") or default)


def names() -> list[str]:
    return sorted(path.stem for path in folder().glob(f"*{SUFFIX}") if _is_name(path.stem))


def file_of(name: str) -> Path:
    if not _is_name(name.lower()):
        raise VocantError(f"a voice's name is up to 64 letters, digits, - and _, unlike {name!r}")
    return folder() / f"{name.lower()}{SUFFIX}"


def find(name: object) -> Path | None:
    """The file of a cloned voice, given its name or that file."""
    if (key := str(name).lower()).endswith(SUFFIX):
        return Path(str(name))
    return file_of(key) if key in names() else None


def existing(name: str) -> Path:
    if name.lower() not in (known := names()):
        others = f"give {', '.join(known)}" if known else "vocant clone makes one"
        raise VocantError(f"there is no cloned voice {name!r}: {others}")
    return file_of(name)


def encoding_of(voice: Path, *model: object) -> Path:
    """Where the cache keeps a voice's codes for some model."""
    return derived(_encodings(voice), ".json", FORMAT, voice, *model)


def remove(name: str) -> None:
    (path := existing(name)).unlink()
    shutil.rmtree(cache_folder() / _encodings(path), ignore_errors=True)


def write_recording(path: Path, recording: Recording) -> None:
    notes = {
        "format": FORMAT,
        "text": recording.text,
        "language": recording.language,
        "words": [[word.text, word.offset, word.spoken] for word in recording.words],
        "spans": recording.spans,
    }
    samples = pcm(recording.samples)
    with replacing(path, durable=True) as draft:
        draft.write_bytes(
            safetensors.numpy.save({"samples": samples}, {"vocant": json.dumps(notes)})
        )


def read_recording(path: Path) -> Recording:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            notes = json.loads(file.metadata()["vocant"])
            if notes["format"] > FORMAT:
                raise VocantError(f"{path} was written by a newer Vocant")
            (length,) = file.get_slice("samples").get_shape()
            words = [Word(str(a), int(b), tuple(map(str, c))) for a, b, c in notes["words"]]
            spans = [(float(start), float(end)) for start, end in notes["spans"]]
            rising = (np.diff([0, *np.ravel(spans), length / RATE + 0.1, LONGEST + 1]) >= 0).all()
            if not rising or not 0 < len(spans) == sum(len(word.spoken) for word in words):
                raise ValueError(path)
            samples = file.get_tensor("samples").astype(np.float32) / np.float32(FULL_SCALE)
            return Recording(samples, str(notes["text"]), str(notes["language"]), words, spans)
    except OSError as error:
        raise VocantError(f"cannot read the voice {path}") from error
    except (safetensors.SafetensorError, LookupError, TypeError, ValueError) as error:
        raise VocantError(f"{path} is damaged, or is no cloned voice") from error


def _encodings(voice: Path) -> str:
    return f"cloned/{hashlib.sha256(bytes(voice.resolve())).hexdigest()[:16]}"


def _is_name(name: str) -> bool:
    return bool(NAME.fullmatch(name)) and name == name.lower()
