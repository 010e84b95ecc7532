"""Narrate a table of lines, each with its text, voice and file name, into a folder."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from vocant.audio.formats import format_of
from vocant.delivery import Delivery, require_targets
from vocant.errors import VocantError
from vocant.files import read_text
from vocant.narration.store import open_store
from vocant.narration.studio import Narration, Narrator, Passage, model_identity, record
from vocant.request import Options
from vocant.synthesizer import Synthesizer
from vocant.tables import Row, Rows, headed_rows, json_rows
from vocant.text.words import read_words

COLUMNS = {
    "text": "text sentence transcript line",
    "voice": "voice voicename speaker",
    "file": "file filename outputfile output filepath path audio name id",
}
DELIMITERS = ",;\t|"
EXTENSION = re.compile(r"\.([a-z]{3,4}|mp[34]|m4[ab])", re.IGNORECASE)  # unlike that of "intro.v2"
UNFIT = re.compile(r'[\x00-\x1f<>:"|?*\ud800-\udfff]')  # in a name, on one system or another
LONGEST_NAME = 255  # bytes


@dataclass(frozen=True)
class Line:
    number: int
    text: str
    voice: str
    path: Path


class Lines:
    """Reads and checks its whole table at once, before a model is loaded for it."""

    def __init__(
        self, source: Path, folder: Path, sample_rate: int | None, inputs: Sequence[object]
    ) -> None:
        self._source, self._folder, self._sample_rate = source, folder, sample_rate
        self._inputs = inputs
        if not (rows := list(_rows(source))):
            raise VocantError(f"{source} has no lines")
        named = any(row.get("file") not in (None, "") for _, row in rows)
        lines: dict[str, Line] = {}
        for count, (number, row) in enumerate(rows, 1):
            with self._at(number):
                text, voice, name = (_cell(row, column) for column in COLUMNS)
                if not text:
                    raise VocantError("the text is empty")
                line = Line(number, text, voice, self._path(name if named else f"{count:04}"))
                # Some file systems take "A.wav" and "a.wav" for one name.
                if (first := lines.setdefault(str(line.path).casefold(), line)) is not line:
                    raise VocantError(f"line {first.number} is also written to {line.path}")
        self._lines = list(lines.values())

    def narrate(self, tts: Synthesizer, options: Options, work: Path) -> Narration:
        passages, paths = list(self._passages(tts, options)), [line.path for line in self._lines]
        for folder in {path.parent for path in paths}:
            try:
                folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise VocantError(f"cannot make the folder {folder}: {error.strerror}") from error
        require_targets(paths, [*self._inputs, *(self._voice(line) for line in self._lines)])
        with open_store(work, tts.sample_rate) as store:
            stored, made = record(tts, passages, store)
            for passage, path in zip(passages, paths, strict=True):
                Delivery(path, self._sample_rate).send(store.chunks(passage.key))
            store.keep_only(stored.keys())
        silent = [
            f"{opening!r}, in {path}"
            for passage, path in zip(passages, paths, strict=True)
            for opening in stored[passage.key].silent
        ]
        duration = sum(stored[passage.key].length for passage in passages) / tts.sample_rate
        return Narration(paths, duration, made, len(stored) - made, silent)

    def _passages(self, tts: Synthesizer, options: Options) -> Iterator[Passage]:
        model, narrators = model_identity(tts), {}
        for line in self._lines:
            with self._at(line.number):
                if line.voice not in narrators:
                    voice = self._voice(line) or options.get("voice")
                    narrators[line.voice] = Narrator(tts, model, options | {"voice": voice})
                request = narrators[line.voice].request.with_text(line.text, tts.family)
                words = list(read_words(request.text, request.reading))
            yield narrators[line.voice].passage(line.text, words)

    def _voice(self, line: Line) -> str | Path:
        """A name, or a file as seen from the table."""
        return path if (path := self._source.parent / line.voice).is_file() else line.voice

    def _path(self, name: str) -> Path:
        if not name:
            raise VocantError("it has no file name")
        relative = Path(name.replace("\\", "/"))
        if not EXTENSION.fullmatch(relative.suffix):
            relative = Path(f"{relative}.wav")
        if UNFIT.search(name) or len(relative.name.encode()) > LONGEST_NAME:
            raise VocantError(f"{name!r} cannot be the name of a file")
        path = self._folder / relative
        inside = Path(os.path.realpath(path)).is_relative_to(os.path.realpath(self._folder))
        if not inside or ".." in relative.parts:
            raise VocantError(f"{name!r} would be outside the folder {self._folder}")
        format_of(path).check(self._sample_rate)
        return path

    @contextmanager
    def _at(self, number: int) -> Iterator[None]:
        try:
            yield
        except VocantError as error:
            raise VocantError(f"{self._source}, line {number}: {error}") from error


def _rows(path: Path) -> Rows:
    text = read_text(path)
    if path.suffix.lower() == ".jsonl":
        return json_rows(text, COLUMNS)
    if rows := headed_rows(text, COLUMNS, {"text"}, DELIMITERS):
        return rows
    raise VocantError(f'{path} needs a header with "text", and may have "voice" and "file"')


def _cell(row: Row, column: str) -> str:
    if "fault" in row:
        raise VocantError(row["fault"])
    if isinstance(value := row.get(column), list | dict | bool):
        raise VocantError(f"its {column} must be a string")
    return "" if value is None else str(value).strip()
