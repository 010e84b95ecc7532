"""Keep each passage's speech in a folder, under a name that says all that it was made from.

narration.json   {"format": 1}
KEY.flac         a passage
KEY.json         its length, its words' times, its silent segments, and the audio's checksum
"""

import json
import re
import zlib
from collections.abc import Iterator, Set
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import soundfile

from vocant.audio.output import NOTHING, to_file
from vocant.errors import VocantError
from vocant.files import read_json, replacing, working_in, write_marker
from vocant.performance import Performance
from vocant.speech import Speech, TimedWord

FORMAT, MARKER = 1, "narration.json"
KEY_LENGTH = 32
BLOCK = 2**18  # samples


@dataclass(frozen=True)
class Stored:
    length: int  # samples
    silent: list[str]


class Store:
    def __init__(self, folder: Path, sample_rate: int) -> None:
        self._folder, self._rate = folder, sample_rate

    def find(self, key: str) -> Stored | None:
        """What a power cut has damaged counts as missing."""
        try:
            note = self._note(key)
            whole = note["checksum"] == self._checksum(key)
            return Stored(note["length"], note["silent"]) if whole else None
        except OSError, ValueError, KeyError, TypeError:
            return None

    def add(self, key: str, performance: Performance[Any]) -> Stored:
        length = 0
        words: list[tuple[object, ...]] = []
        with to_file(self._folder / f"{key}.flac", self._rate) as write:
            for chunk in performance.chunks():
                write(chunk.samples)
                length += len(chunk.samples)
                words += map(astuple, chunk.words)
        stored = Stored(length, performance.silent)
        with replacing(self._folder / f"{key}.json") as draft:
            note = {**vars(stored), "checksum": self._checksum(key), "words": words}
            draft.write_text(json.dumps(note), "ascii")
        return stored

    def chunks(self, key: str, start: float = 0.0) -> Iterator[Speech]:
        """With its words' times counted as if it began `start` seconds in."""
        for block in soundfile.blocks(self._folder / f"{key}.flac", BLOCK, dtype="float32"):
            yield Speech(block, self._rate, [])
        words = [
            TimedWord(text, *(round(start + time, 3) for time in times))
            for text, *times in self._note(key)["words"]
        ]
        yield Speech(NOTHING, self._rate, words)

    def keep_only(self, keys: Set[str]) -> None:
        for path in self._folder.iterdir():
            ours = re.fullmatch(rf"[0-9a-f]{{{KEY_LENGTH}}}\.(flac|json)", path.name)
            if ours and path.stem not in keys:
                path.unlink()

    def _note(self, key: str) -> Any:
        return json.loads((self._folder / f"{key}.json").read_bytes())

    def _checksum(self, key: str) -> int:
        return zlib.crc32((self._folder / f"{key}.flac").read_bytes())


@contextmanager
def open_store(folder: Path, sample_rate: int) -> Iterator[Store]:
    with working_in(folder, MARKER):
        if not (marker := folder / MARKER).exists():
            write_marker(marker, format=FORMAT)
        if (found := read_json(marker).get("format")) != FORMAT:
            raise VocantError(
                f"{folder} holds work in format {found}, and this Vocant knows only {FORMAT}"
            )
        yield Store(folder, sample_rate)
