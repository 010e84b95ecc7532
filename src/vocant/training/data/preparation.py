"""`vocant prepare`: read, align and encode clips on every core, going on where it stopped."""

import csv
import hashlib
import logging
import random
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch

from vocant.audio import input as audio
from vocant.audio.levels import is_silent, sounding, speech_gain
from vocant.audio.spectra import Floats
from vocant.backends.devices import thread_count, torch_device
from vocant.codecs import Codes, stored
from vocant.codecs.catalogue import codec_file
from vocant.codecs.encoders import Encoder
from vocant.errors import VocantError
from vocant.families.valle.cues import entries_of
from vocant.families.valle.layout import LONGEST_ENTRY
from vocant.files import files_under, replacing, working_in
from vocant.loading import encoder_in
from vocant.progress import progress_bar
from vocant.text.segments import spoken_form
from vocant.text.words import is_pause, read_words, require_speech
from vocant.training.data import dataset
from vocant.training.data.aligner import Aligner
from vocant.training.data.codebooks import fit_codec
from vocant.training.data.corpus import Clip, LeftOut, find_clips
from vocant.training.data.dataset import Dataset, DatasetWriter, Notes
from vocant.training.data.pieces import MARGIN, Piece, cut
from vocant.training.recipe import CodecRecipe
from vocant.weights.gguf import ModelFile
from vocant.weights.writing import write_model

log = logging.getLogger(__name__)
T = TypeVar("T")

REPORT = "left-out.csv"
LONGEST_ALIGNED, LONGEST_WHOLE, LONGEST_NOISE = 300, 30, 3_600  # seconds
MOST_CHARACTERS = 10_000  # of a transcript
PACE = (1.0, 40.0)  # phonemes a second; people say 10 to 20
MOST_SHOWN = 10  # clips that were left out

Encoded = tuple[list[Notes], Codes, Floats]


@dataclass(frozen=True)
class Preparation:
    source: Path
    folder: Path
    codec: str | CodecRecipe = "builtin"  # a recipe is for a new one
    levels: int | None = None
    align: bool = True
    accent: str = "en-us"
    noise: Path | None = None
    threads: int | None = None
    device: str | None = None

    def run(self) -> Dataset:
        found = list(find_clips(self.source))
        left_out = [each for each in found if isinstance(each, LeftOut)]
        if not (clips := {_key(each): each for each in found if isinstance(each, Clip)}):
            raise _nothing_usable(self.source, left_out)
        entries_of(("test",), self.accent)  # a bad accent is no clip's fault
        noises = self._noises()
        aligning = self.align and any(clip.times is None for clip in clips.values())
        device, threads = torch_device(self.device), thread_count(self.threads)
        settings, write_codec = self._codec(list(clips.values()))

        with working_in(self.folder, dataset.SUMMARY), ThreadPoolExecutor(threads) as pool:
            self._begin(settings)
            if not (self.folder / dataset.CODEC).exists():
                write_codec(pool)
            with DatasetWriter(self.folder, settings) as writer:
                encoder = encoder_in(ModelFile(self.folder / dataset.CODEC), threads=1)
                keys = [key for key in clips if key not in writer.lines]
                aligner = Aligner(device) if aligning and keys else None
                read = _Reader(encoder, aligner, self.align, self.accent)
                results = _in_order(pool, read, [clips[key] for key in keys], 2 * threads)
                with progress_bar("preparing", len(clips), len(clips) - len(keys)) as advance:
                    for key, result in zip(keys, results, strict=True):
                        if isinstance(result, LeftOut):
                            left_out.append(result)
                        else:
                            writer.add(key, *result)
                        advance()
                if noises:
                    left_out += self._store_noise(noises, encoder.shape.sample_rate)
                self._report(left_out)
                if not (kept := [key for key in clips if key in writer.lines]):
                    raise _nothing_usable(self.source, left_out)
                writer.finish(kept)
        data = Dataset(self.folder)
        log.info(
            "prepared %d clips: %.1f minutes, in %d utterances of %d speaker(s); left out %d",
            len(kept), data.index["frames"].sum() / data.shape.frame_rate / 60,
            len(data.index), len(data.speakers), len(left_out),
        )  # fmt: skip
        return data

    def _codec(self, clips: list[Clip]) -> tuple[dict[str, Any], Callable[[Executor], None]]:
        """Return what decides the data set's contents, and what writes its codec."""
        path, settings = (
            self.folder / dataset.CODEC,
            {"alignment": self.align, "accent": self.accent},
        )
        if isinstance(recipe := self.codec, CodecRecipe):
            sounds = _sounds(random.Random(0).sample(clips, len(clips)), recipe.sample_rate)
            return settings | {"codec": dict(recipe)}, lambda pool: fit_codec(
                sounds, recipe, pool, path
            )
        file = codec_file(recipe, self.levels)
        shape = stored.CodecShape.of(file).first(self.levels)
        rows = file.tensor(stored.CODEBOOKS).read()[: shape.levels * shape.size]
        tensors = stored.codec_tensors(file) | {stored.CODEBOOKS: rows}
        contents = stored.ARCHITECTURE, shape.settings(stored.ARCHITECTURE), tensors
        identity = [shape.kind, shape.levels, stored.fingerprint(file)]
        return settings | {"codec": identity}, lambda pool: write_model(path, *contents)

    def _begin(self, settings: dict[str, Any]) -> None:
        log_file = self.folder / "clips.jsonl"
        if not (log_file.exists() and log_file.stat().st_size):  # so there is nothing to lose
            (self.folder / dataset.CODEC).unlink(missing_ok=True)
            dataset.write_summary(self.folder, settings)
        for name, value in dataset.read_summary(self.folder)["settings"].items():
            if settings[name] != value:
                raise VocantError(
                    f"{self.folder} was prepared with another {name}: give a new folder"
                )

    def _noises(self) -> list[Path]:
        if self.noise is None:
            return []
        files = [self.noise] if self.noise.is_file() else files_under(self.noise)
        if not (files := [path for path in files if path.suffix.lower() in audio.SUFFIXES]):
            raise VocantError(f"there are no recordings of noise in {self.noise}")
        return files

    def _store_noise(self, files: list[Path], rate: int) -> list[LeftOut]:
        left_out = []
        with replacing(self.folder / "noise.bin") as draft, draft.open("wb") as file:
            for path in files:
                try:
                    file.write(dataset.pcm(_levelled(path, rate, LONGEST_NOISE)).tobytes())
                except VocantError as error:
                    left_out.append(LeftOut(str(path), str(error)))
            if not file.tell():
                raise _nothing_usable(self.noise, left_out)
        return left_out

    def _report(self, left_out: list[LeftOut]) -> None:
        with (
            replacing(self.folder / REPORT) as draft,
            draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
        ):
            csv.writer(file).writerows([("clip", "reason"), *(vars(x).values() for x in left_out)])
        for each in left_out[:MOST_SHOWN]:
            log.warning("left out %s: %s", each.what, each.reason)
        if left_out[MOST_SHOWN:]:
            log.warning("%s lists all %d that were left out", self.folder / REPORT, len(left_out))


@dataclass(frozen=True)
class _Reader:
    """Turns one clip into utterances. Threads share it."""

    encoder: Encoder
    aligner: Aligner | None
    align: bool
    accent: str

    def __call__(self, clip: Clip) -> Encoded | LeftOut:
        torch.set_num_threads(1)  # each thread has a clip of its own
        try:
            return self._encoded(clip)
        except VocantError as error:
            return LeftOut(str(clip.path), str(error))

    def _encoded(self, clip: Clip) -> Encoded:
        shape = self.encoder.shape
        if len(clip.text) > MOST_CHARACTERS:
            raise VocantError(f"its transcript has over {MOST_CHARACTERS:,} characters")
        require_speech(clip.text)
        spoken = spoken_form(read_words([clip.text]))
        longest = LONGEST_ALIGNED if self.align and clip.times is None else LONGEST_WHOLE
        samples = _levelled(clip.path, shape.sample_rate, longest)
        notes, parts = [], []
        for piece in self._pieces(clip, spoken, samples):
            first, last = (int(time * shape.frame_rate + 1e-6) for time in (piece.start, piece.end))
            entries, frames = entries_of(tuple(piece.spoken), self.accent), last - first
            pace = sum(map(len, entries)) * shape.frame_rate / max(frames, 1)
            lengths = piece.lengths(shape.frame_rate, first, frames) if self.align else [frames]
            if min(lengths) < 1 or not (self.align or PACE[0] <= pace <= PACE[1]):
                raise VocantError(
                    f"its transcript does not fit its length: {pace:.1f} phonemes a second"
                )
            if self.align and max(lengths) > LONGEST_ENTRY:
                seconds = LONGEST_ENTRY / shape.frame_rate
                raise VocantError(f"one of its words or pauses lasts over {seconds:.1f} seconds")
            notes.append(Notes(clip.speaker, piece.spoken, entries, lengths))
            parts.append(samples[first * shape.frame : last * shape.frame])
        return notes, np.concatenate(list(map(self.encoder.encode, parts))), np.concatenate(parts)

    def _pieces(self, clip: Clip, spoken: list[str], samples: Floats) -> Iterable[Piece]:
        shape = self.encoder.shape
        duration = len(samples) // shape.frame / shape.frame_rate
        if not self.align:
            kept = sounding(samples, shape.frame, round(MARGIN * shape.frame_rate))
            return [Piece(kept.start / shape.frame_rate, kept.stop / shape.frame_rate, spoken, [])]
        if self.aligner and clip.times is None:
            words = [item for item in spoken if not is_pause(item)]
            return cut(spoken, self.aligner(samples, shape.sample_rate, words), duration)
        with suppress(TypeError, ValueError):
            times = [float(time) for time in clip.times]
            if len(times) == len(spoken) + 1 and (np.diff([0, *times, duration + 0.1]) >= 0).all():
                return [Piece(0, duration, spoken, times)]
        raise VocantError(f'its "times" must be {len(spoken) + 1} rising numbers within the audio')


def _key(clip: Clip) -> str:
    """Changes with anything that the clip's utterances depend on."""
    stamp = clip.path.stat() if clip.path.exists() else None
    facts = clip.path.resolve(), stamp and (stamp.st_size, stamp.st_mtime_ns)
    return hashlib.sha256(ascii([facts, clip.speaker, clip.text, clip.times]).encode()).hexdigest()[
        :24
    ]


def _levelled(path: Path, rate: int, most_seconds: float) -> Floats:
    samples = audio.read_audio(path, rate, most_seconds)
    if len(samples) < rate * MARGIN or is_silent(samples):
        raise VocantError("it is silent, or too short to hold a word")
    return samples * speech_gain(samples)


def _sounds(clips: list[Clip], rate: int) -> Iterator[Floats]:
    for clip in clips:
        with suppress(VocantError):  # it is reported when its turn comes
            yield _levelled(clip.path, rate, LONGEST_ALIGNED)


def _in_order(
    pool: Executor, work: Callable[[Clip], T], clips: list[Clip], ahead: int
) -> Iterator[T]:
    """Unlike `pool.map`, this holds only a few results at a time."""
    waiting: deque[Future[T]] = deque()
    for clip in clips:
        waiting.append(pool.submit(work, clip))
        if len(waiting) > ahead:
            yield waiting.popleft().result()
    yield from (future.result() for future in waiting)


def _nothing_usable(source: Path | None, left_out: list[LeftOut]) -> VocantError:
    first = f"; {left_out[0].what}: {left_out[0].reason}" if left_out else ""
    return VocantError(f"{source} has no usable recordings{first}")
