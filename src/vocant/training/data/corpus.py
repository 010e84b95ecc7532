"""Find a corpus's clips, and account for every recording and every row that makes none."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vocant import tables
from vocant.audio import input as audio
from vocant.errors import VocantError
from vocant.files import files_under, read_text
from vocant.training.data import manifests

TRANSCRIPTS = (".normalized.txt", ".txt", ".lab")  # beside a recording, the most wanted first
NOT_A_SPEAKER = re.compile(r"(?i)wavs?|audio|clips|data|recordings|\.\.|(train|dev|test|valid)\b.*")


@dataclass(frozen=True)
class Clip:
    path: Path
    speaker: str
    text: str
    times: Any = None  # if known: when each spoken word or pause starts, and when the last ends


@dataclass(frozen=True)
class LeftOut:
    what: str
    reason: str


def find_clips(source: Path) -> Iterator[Clip | LeftOut]:
    """`source` is a manifest, or a folder with manifests or with a transcript beside each clip."""
    if not source.exists():
        raise VocantError(f"there is no folder or file {source}")
    if source.is_file() and source.suffix.lower() not in tables.SUFFIXES:
        raise VocantError(f"{source} is neither a folder nor a .csv, .tsv or .jsonl file")
    corpus = _Corpus(source if source.is_dir() else source.parent)
    if source.is_file():
        yield from corpus.listed_in(source)
        return
    for path in corpus.manifests:
        try:
            yield from corpus.listed_in(path)
        except VocantError as error:
            yield LeftOut(str(path), str(error))
    yield from corpus.unlisted()


class _Corpus:
    def __init__(self, root: Path) -> None:
        self._root, files = root, files_under(root)
        self._files = {str(path).lower(): path for path in files}
        self._recordings = [
            path for path in files if path.suffix.lower() in audio.SUFFIXES and path.is_file()
        ]
        self.manifests = [
            path for path in files
            if path.suffix.lower() in tables.SUFFIXES
            and (path.parent == root or path.stem.lower() in ("metadata", "manifest"))
        ]  # fmt: skip
        # Common Voice's other tables are parts of this one, or clips that its listeners rejected.
        self.manifests = [p for p in self.manifests if p.name == "validated.tsv"] or self.manifests
        self._shared = os.path.commonprefix(list(map(self._folders, self._recordings)))  # noqa: RUF071
        self._named = defaultdict(list)
        for path in self._recordings:
            for name in (path.name, path.stem):
                self._named[name.lower()].append(path)
        self._listed: set[str] = set()

    def listed_in(self, manifest: Path) -> Iterator[Clip | LeftOut]:
        rows = manifests.read_manifest(manifest, lambda name: bool(self._meant(name, manifest)))
        for number, row in rows:
            try:
                yield self._clip(row, manifest)
            except VocantError as error:
                yield LeftOut(f"{manifest}, line {number}", str(error))

    def unlisted(self) -> Iterator[Clip | LeftOut]:
        for path in self._recordings:
            if os.path.realpath(path) in self._listed:
                continue
            stem = str(path.with_suffix("")).lower()
            beside = [self._files[stem + end] for end in TRANSCRIPTS if stem + end in self._files]
            try:
                if not beside:
                    raise VocantError("it has no transcript")
                yield Clip(path, self._speaker_of(path), read_text(beside[0]))
            except VocantError as error:
                yield LeftOut(str(path), str(error))
        known = {str(path.with_suffix("")).lower() for path in self._recordings}
        for name, path in self._files.items():
            stem = os.path.splitext(name)[0]  # noqa: PTH122
            if stem not in known and f"{stem}.txt" in self._files and not name.endswith(".txt"):
                yield LeftOut(
                    str(path), "it has a transcript, but its format is not one that is read"
                )

    def _clip(self, row: tables.Row, manifest: Path) -> Clip:
        name, text = str(row.get("audio") or "").strip(), row.get("text")
        if "fault" in row or not name:
            raise VocantError(row.get("fault", "the row names no recording"))
        if len(found := self._meant(name, manifest)) != 1:
            raise VocantError(f"{len(found) or 'no'} recordings are called {name}")
        if (real := os.path.realpath(found[0])) in self._listed:
            raise VocantError(f"{name} is listed more than once")
        self._listed.add(real)
        if str(row.get("offset") or 0).strip("0., "):
            raise VocantError("the row has an offset, and only whole recordings are read")
        speaker = "" if row.get("speaker") is None else str(row["speaker"]).strip().lower()
        text = "" if text is None else str(text)
        return Clip(found[0], speaker or self._speaker_of(found[0]), text, row.get("times") or None)

    def _meant(self, name: str, manifest: Path) -> list[Path]:
        """By its path or, since corpora get moved and tables leave folders out, by its name."""
        path = manifest.parent / name.replace("\\", "/")
        if path.is_file():
            return [path]
        named = self._named.get(path.name.lower(), [])
        near = [each for each in named if each.is_relative_to(manifest.parent)]
        within = [each for each in near if each.parent.name.lower() == path.parent.name.lower()]
        return within or near

    def _speaker_of(self, path: Path) -> str:
        """The topmost folder that tells recordings apart, or else the last that they all share."""
        folders = self._folders(path)
        names = folders[len(self._shared) :] or folders[::-1]
        return names[0] if names else self._root.resolve().name.lower() or "voice"

    def _folders(self, path: Path) -> list[str]:
        parts = path.parent.relative_to(self._root).parts if self._root in path.parents else ()
        return [name.lower() for name in parts if not NOT_A_SPEAKER.fullmatch(name)]
