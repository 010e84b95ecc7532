"""A prepared data set: a folder whose codes and audio stay on disk, mapped into memory.

dataset.json   the format, how it was prepared and, once that is done, its speakers and phonemes
codec.gguf     what the codes mean
codes.bin      (frames, levels) of 16 bits
audio.bin      (frames, samples in a frame) of 16 bits; noise.bin likewise
clips.jsonl    a line for each clip, with the words and phonemes of its utterances
index.npy      a record for each utterance in use
"""

import hashlib
import json
import mmap
import zlib
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vocant.audio.levels import FULL_SCALE, pcm
from vocant.audio.spectra import Floats
from vocant.codecs import Codes
from vocant.codecs.stored import CodecShape, fingerprint
from vocant.errors import VocantError
from vocant.files import read_json, replacing, write_marker
from vocant.text.phonemes import STRESSES
from vocant.weights.gguf import ModelFile

FORMAT = 1
SUMMARY, CODEC = "dataset.json", "codec.gguf"
FIELDS = "line", "piece", "start", "frames", "phonemes", "speaker", "lot"
RECORD = np.dtype([(name, "<i8") for name in FIELDS])
HELD_OUT_SHARE, MOST_HELD_OUT = 0.05, 100

Numbers = NDArray[np.int64]  # of utterances, or of frames


@dataclass(frozen=True)
class Notes:
    speaker: str
    spoken: list[str]
    entries: Sequence[Sequence[str]]  # phonemes, of the silence at each end too
    lengths: list[int]  # frames in each entry or, if it is not aligned, in all of them


@dataclass(frozen=True)
class Utterance(Notes):
    frames: Numbers


def read_summary(folder: Path) -> dict[str, Any]:
    if not (folder / SUMMARY).exists():
        raise VocantError(f"{folder} is not prepared data: `vocant prepare` makes that")
    summary = read_json(folder / SUMMARY)
    if not isinstance(summary, dict) or not isinstance(summary.get("format"), int):
        raise VocantError(f"{folder / SUMMARY} is not Vocant's")
    if summary["format"] > FORMAT:
        raise VocantError(f"{folder} was prepared by a newer Vocant")
    return summary


class Dataset:
    def __init__(self, folder: Path) -> None:
        self.folder, summary = folder, read_summary(folder)
        if "speakers" not in summary:
            raise VocantError(f"{folder} is only half prepared: run `vocant prepare` again")
        self.speakers: list[str] = summary["speakers"]
        self.phonemes: list[str] = summary["phonemes"]
        self.accent: str = summary["settings"]["accent"]
        self.aligned: bool = summary["settings"]["alignment"]
        self.codec = ModelFile(folder / CODEC)
        self.shape = CodecShape.of(self.codec)
        try:
            self.index = np.load(folder / "index.npy", mmap_mode="r")
            frames = int((self.index["start"] + self.index["frames"]).max())
            self._codes = np.memmap(
                folder / "codes.bin", "<u2", "r", 0, (frames, self.shape.levels)
            )
            self._audio = np.memmap(folder / "audio.bin", "<i2", "r", 0, (frames, self.shape.frame))
            with (folder / "clips.jsonl").open("rb") as file:
                self._lines = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        except (OSError, ValueError, EOFError) as error:
            raise VocantError(
                f"{folder} is damaged ({error}): run `vocant prepare` again"
            ) from error

        # By a hash of the words, so that no sentence is on both sides.
        lots = self.index["lot"]
        held = lots < np.sort(lots)[min(int(len(lots) * HELD_OUT_SHARE), MOST_HELD_OUT)]
        self.training: Numbers = np.flatnonzero(~held)
        self.held_out: Numbers = np.flatnonzero(held)

    def __getitem__(self, number: int) -> Utterance:
        line, piece = self.index[number][["line", "piece"]].item()
        clip = json.loads(self._lines[line : self._lines.find(b"\n", line)])
        return Utterance(**clip["utterances"][piece], frames=self.frames(number))

    def frames(self, number: int) -> Numbers:
        start, count = self.index[number][["start", "frames"]].item()
        return np.arange(start, start + count)

    def codes(self, frames: Numbers) -> Codes:
        return np.array(self._codes[frames], np.int64)

    def samples(self, frames: Numbers) -> Floats:
        return np.array(self._audio[frames], np.float32).ravel() / np.float32(FULL_SCALE)

    @property
    def minutes(self) -> float:
        return float(self.index["frames"].sum()) / self.shape.frame_rate / 60

    @cached_property
    def by_speaker(self) -> list[Numbers]:
        """Each speaker's utterances to train on, shortest first."""
        speakers, frames = (self.index[field][self.training] for field in ("speaker", "frames"))
        bounds = np.bincount(speakers, minlength=len(self.speakers)).cumsum()[:-1]
        return np.split(self.training[np.lexsort([frames, speakers])], bounds)

    @cached_property
    def noise(self) -> NDArray[np.int16]:
        if not (self.folder / "noise.bin").exists():
            raise VocantError(f"{self.folder} has no noise to mix in: prepare it with --noise")
        return np.memmap(self.folder / "noise.bin", "<i2", "r")

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(self.index.tobytes() + fingerprint(self.codec).encode())
        return digest.hexdigest()[:16]


class DatasetWriter(ExitStack):
    """Appends clips. A clip counts once its line is whole, so a killed writer loses no other."""

    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        super().__init__()
        self._folder, self._settings = folder, settings
        shape = CodecShape.of(ModelFile(folder / CODEC))
        self._log, *self._data = (
            self.enter_context((folder / name).open("a+b"))
            for name in ("clips.jsonl", "codes.bin", "audio.bin")
        )
        frame_bytes = [2 * shape.levels, 2 * shape.frame]
        stored = min(file.tell() // n for file, n in zip(self._data, frame_bytes, strict=True))
        self.lines: dict[str, int] = {}  # where each clip's line starts, by its key
        self._frames = end = self._log.seek(0)
        for line in self._log:
            if not line.endswith(b"\n") or (clip := json.loads(line))["end"] > stored:
                break
            self.lines[clip["key"]], self._frames, end = end, clip["end"], end + len(line)
        self._log.truncate(end)
        for file, size in zip(self._data, frame_bytes, strict=True):
            file.truncate(self._frames * size)

    def add(self, key: str, utterances: list[Notes], codes: Codes, samples: Floats) -> None:
        for file, values in zip(self._data, [codes.astype("<u2"), pcm(samples)], strict=True):
            file.write(values.tobytes())
            file.flush()
        start, self._frames = self._frames, self._frames + len(codes)
        clip = {"key": key, "start": start, "end": self._frames, "utterances": utterances}
        self.lines[key] = self._log.seek(0, 2)
        self._log.write(json.dumps(clip, default=vars).encode() + b"\n")
        self._log.flush()

    def finish(self, keys: Iterable[str]) -> None:
        """Make a data set of these clips. Any others that were added earlier are not used."""
        speakers: dict[str, int] = {}
        phonemes: set[str] = set()

        def records(line: int) -> Iterable[tuple[int, ...]]:
            self._log.seek(line)
            clip = json.loads(self._log.readline())
            start = clip["start"]
            for piece, notes in enumerate(Notes(**each) for each in clip["utterances"]):
                sounds = [sound.lstrip(STRESSES) for entry in notes.entries for sound in entry]
                phonemes.update(sounds)
                speaker = speakers.setdefault(notes.speaker, len(speakers))
                lot = zlib.crc32(" ".join(filter(str.isalpha, notes.spoken)).lower().encode())
                yield line, piece, start, sum(notes.lengths), len(sounds), speaker, lot
                start += sum(notes.lengths)

        index = np.fromiter((each for key in keys for each in records(self.lines[key])), RECORD)
        write_summary(self._folder, self._settings)  # which says "half prepared" meanwhile
        with replacing(self._folder / "index.npy") as draft, draft.open("wb") as file:
            np.save(file, index)
        write_summary(self._folder, self._settings, speakers=[*speakers], phonemes=sorted(phonemes))


def write_summary(folder: Path, settings: dict[str, Any], **findings: object) -> None:
    write_marker(folder / SUMMARY, format=FORMAT, settings=settings, **findings)
