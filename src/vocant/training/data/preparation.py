"""`vocant prepare`: read, align and encode clips on every core, going on where it stopped."""

import csv
import hashlib
import logging
import random
from collections.abc import Iterator, Set
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vocant.audio import input as audio
from vocant.audio.levels import pcm
from vocant.audio.spectra import Floats
from vocant.backends.devices import thread_count, torch_device
from vocant.codecs import stored
from vocant.codecs.catalogue import codec_file
from vocant.errors import VocantError
from vocant.families.valle.cues import entries_of
from vocant.files import files_under, replacing, working_in
from vocant.loading import encoder_in
from vocant.progress import progress_bar
from vocant.recognition.aligner import Aligner
from vocant.training.data import dataset
from vocant.training.data.codebooks import fit_codec
from vocant.training.data.corpus import Clip, LeftOut, find_clips
from vocant.training.data.dataset import Dataset, DatasetWriter
from vocant.training.data.reading import LONGEST_ALIGNED, Reader, levelled
from vocant.training.recipe import CodecRecipe
from vocant.weights.gguf import ModelFile
from vocant.weights.writing import write_model

log = logging.getLogger(__name__)

REPORT = "left-out.csv"
LONGEST_NOISE = 3_600  # seconds
MOST_SHOWN = 10  # clips that were left out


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
        if not (clips := {_key(x, self.source): x for x in found if isinstance(x, Clip)}):
            raise _nothing_usable(self.source, left_out)
        entries_of(("test",), self.accent)  # a bad accent is no clip's fault
        noises = self._noises()
        aligning = self.align and any(clip.times is None for clip in clips.values())
        device, threads = torch_device(self.device), thread_count(self.threads)
        codec = codec_file(self.codec, self.levels) if isinstance(self.codec, str) else self.codec
        settings = self._settings(codec)

        with working_in(self.folder, dataset.SUMMARY), ThreadPoolExecutor(threads) as pool:
            self._begin(settings)
            if not (self.folder / dataset.CODEC).exists():
                self._write_codec(codec, list(clips.values()), pool)
            with DatasetWriter(self.folder, settings) as writer:
                self._account_for(writer.lines.keys(), clips.keys())
                encoder = encoder_in(ModelFile(self.folder / dataset.CODEC), threads=1)
                keys = [key for key in clips if key not in writer.lines]
                aligner = Aligner(device) if aligning and keys else None
                read = Reader(encoder, aligner, self.align, self.accent)
                results = pool.map(read, [clips[key] for key in keys], buffersize=2 * threads)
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
            len(kept), data.minutes, len(data.index), len(data.speakers), len(left_out),
        )  # fmt: skip
        return data

    def _settings(self, codec: ModelFile | CodecRecipe) -> dict[str, Any]:
        """What decides the data set's contents."""
        settings: dict[str, Any] = {"alignment": self.align, "accent": self.accent}
        if isinstance(codec, CodecRecipe):
            return settings | {"codec": dict(codec)}
        shape = stored.CodecShape.of(codec).first(self.levels)
        return settings | {"codec": [shape.kind, shape.levels, stored.fingerprint(codec)]}

    def _write_codec(
        self, codec: ModelFile | CodecRecipe, clips: list[Clip], pool: Executor
    ) -> None:
        path = self.folder / dataset.CODEC
        if isinstance(codec, CodecRecipe):
            fit_codec(_sounds(clips, codec.sample_rate), codec, pool, path)
        else:
            shape = stored.CodecShape.of(codec).first(self.levels)
            rows = codec.tensor(stored.CODEBOOKS).read()[: shape.levels * shape.size]
            tensors = stored.codec_tensors(codec) | {stored.CODEBOOKS: rows}
            write_model(path, stored.ARCHITECTURE, shape.settings(stored.ARCHITECTURE), tensors)

    def _account_for(self, earlier: Set[str], now: Set[str]) -> None:
        if earlier and not earlier & now:
            raise VocantError(
                f"{self.folder} was made of other recordings, which it would lose: "
                "give a new folder, or a source that holds them all"
            )
        if gone := len(earlier - now):
            log.warning("%d clip(s) prepared earlier have changed or gone, and are not used", gone)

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
                    file.write(pcm(levelled(path, rate, LONGEST_NOISE)).tobytes())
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


def _key(clip: Clip, source: Path) -> str:
    """Changes with all that the clip's utterances depend on, but not if its corpus moves."""
    stamp, place = clip.path.stat(), clip.path.parts[len(source.parts) - source.is_file() :]
    facts = place, stamp.st_size, stamp.st_mtime_ns, clip.speaker, clip.text, clip.times
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:24]


def _sounds(clips: list[Clip], rate: int) -> Iterator[Floats]:
    for clip in random.Random(0).sample(clips, len(clips)):
        with suppress(VocantError):  # it is reported when its turn comes
            yield levelled(clip.path, rate, LONGEST_ALIGNED)


def _nothing_usable(source: Path | None, left_out: list[LeftOut]) -> VocantError:
    first = f"; {left_out[0].what}: {left_out[0].reason}" if left_out else ""
    return VocantError(f"{source} has no usable recordings{first}")
