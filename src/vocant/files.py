"""Where Vocant keeps files, how it reads a user's, and how it writes one without harm."""

import hashlib
import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import platformdirs

from vocant.errors import VocantError

LARGEST_INPUT = 50_000_000  # bytes of text or JSON; War and Peace has 3 million
STDIN = "standard input"
SIGNATURE = b'{\n "maker": "Vocant"'
ENCODINGS = ["utf-8", "cp1252"]  # tried in this order, unless a byte-order mark says otherwise


def cache_folder() -> Path:
    return Path(os.environ.get("VOCANT_CACHE") or platformdirs.user_cache_path("vocant", False))


def derived(folder: str, suffix: str, *inputs: object) -> Path:
    """Where the cache keeps what is made from these, until one of the files among them changes."""
    try:
        stamps = [(x.resolve(), x.stat().st_mtime_ns) if isinstance(x, Path) else x for x in inputs]
    except OSError as error:
        raise VocantError(f"cannot read {error.filename}: {error.strerror}") from error
    (place := cache_folder() / folder).mkdir(parents=True, exist_ok=True)
    return place / (hashlib.sha256(repr(stamps).encode()).hexdigest()[:16] + suffix)


def downloaded(what: str, address: str, checksum: str, path: Path) -> Path:
    if not path.exists():
        import pooch

        pooch.get_logger().setLevel("WARNING")
        downloader = pooch.HTTPDownloader(timeout=10)
        try:
            pooch.retrieve(address, checksum, path.name, path.parent, downloader=downloader)
        except OSError as error:
            raise VocantError(f"cannot download {what} ({type(error).__name__})") from error
        except ValueError as error:
            raise VocantError(f"the download of {what} has the wrong checksum") from error
    return path


def files_under(folder: Path) -> list[Path]:
    """Without hidden ones, such as the copies that macOS leaves in archives."""

    def refuse(error: OSError) -> None:
        raise VocantError(f"cannot read {error.filename}: {error.strerror}")

    found = []
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        real = Path(parent).resolve()
        folders[:] = [
            name for name in folders
            if not name.startswith(".") and not real.is_relative_to((real / name).resolve())
        ]  # fmt: skip
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(found)


def read_text(path: Path | None, largest: int | None = None) -> str:
    """Of a file, or with None of standard input."""
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(_read(path, largest), user_encodings=ENCODINGS).unicode_markup
    if text is None or "\0" in text:
        raise VocantError(f"{path or STDIN} is not text in UTF-8, UTF-16 or Windows-1252")
    return text


def read_json(path: Path) -> Any:
    try:
        return json.loads(_read(path))
    except (ValueError, RecursionError) as error:
        raise VocantError(f"{path} is not valid JSON: {error}") from error


def _read(path: Path | None, largest: int | None = None) -> bytes:
    largest = largest or LARGEST_INPUT
    try:
        with path.open("rb") if path else nullcontext(sys.stdin.buffer) as file:
            data = file.read(largest + 1)
    except OSError as error:
        raise VocantError(f"cannot read {path or STDIN}: {error.strerror}") from error
    if len(data) > largest:
        raise VocantError(f"{path or STDIN} is larger than {largest // 10**6} MB")
    return data


@contextmanager
def replacing(path: Path, durable: bool = False) -> Iterator[Path]:
    """Yield a draft to write to, which takes the place of `path` only if all goes well.

    A `durable` one is on the disk before it does, so that a power cut leaves one or the other.
    """
    if is_stream(path):
        yield path
        return
    target, draft = _start_draft(path)
    try:
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        if durable:
            with draft.open("ab") as file:
                os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def working_in(folder: Path, marker: str) -> Iterator[None]:
    """Have a folder to ourselves. It must be new or empty, or hold the `marker` of earlier work."""
    import filelock

    try:
        folder.mkdir(parents=True, exist_ok=True)
        names = [path.name for path in folder.iterdir() if not path.name.startswith(".")]
    except OSError as error:
        raise VocantError(f"cannot make the folder {folder}: {error.strerror}") from error
    if names and not (marker in names and _read(folder / marker).startswith(SIGNATURE)):
        raise VocantError(f"{folder} holds other files: give a new or an empty folder")
    try:
        lock = filelock.FileLock(folder / ".vocant.lock").acquire(blocking=False)
    except filelock.Timeout as error:
        raise VocantError(f"another Vocant is at work in {folder}") from error
    with lock:
        for draft in folder.glob(".vocant-*.partial"):  # of a process that was killed
            draft.unlink()
        yield


def write_marker(path: Path, **contents: object) -> None:
    """As JSON that opens with our signature, since a user may have a file of the same name."""
    with replacing(path) as draft:
        draft.write_bytes(json.dumps({"maker": "Vocant", **contents}, indent=1).encode())


def require_writable(path: Path) -> None:
    if not is_stream(path):
        _start_draft(path)[1].unlink()


def is_stream(path: Path) -> bool:
    """Such as /dev/stdout, which must be written to and not replaced."""
    return path.is_fifo() or path.is_char_device()


def _start_draft(path: Path) -> tuple[Path, Path]:
    target = Path(os.path.realpath(path))  # a link keeps pointing at the new contents
    draft = target.parent / f".vocant-{os.urandom(6).hex()}.partial"
    try:
        if os.path.lexists(target):
            target.open("ab").close()  # refuses a folder or a read-only file
        draft.touch()
    except OSError as error:
        raise VocantError(f"cannot write {path}: {error.strerror}") from error
    return target, draft
