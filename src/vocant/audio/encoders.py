"""Encode samples a piece at a time, into a file or into bytes that can be sent at once."""

import io
import struct
from pathlib import Path
from typing import Any, Protocol

import soundfile
from anyascii import anyascii

from vocant.audio.formats import Format, Tags
from vocant.audio.levels import pcm
from vocant.audio.spectra import Floats
from vocant.errors import VocantError

UNKNOWN_LENGTH = 2**32 - 1
MOST_WAV_SAMPLES = 2**31 - 64
BLOCK = 2**16  # samples; libsndfile's encoders keep what they are given on the stack
SET_OGG_PAGE_LATENCY, PAGE_MILLISECONDS = 0x1302, 60.0
LIBSNDFILE: dict[str, dict[str, Any]] = {
    "wav": {"format": "WAV", "subtype": "PCM_16"},
    "pcm": {"format": "RAW", "subtype": "PCM_16", "endian": "LITTLE"},
    "flac": {"format": "FLAC", "subtype": "PCM_16"},
    # 64 kbit/s. Much lower, Opus changes to a coder that takes three times as long.
    "opus": {"format": "OGG", "subtype": "OPUS", "compression_level": 0.768},
    # At a constant rate, players know a stream's length and can seek in it without an index.
    "mp3": {"format": "MP3", "bitrate_mode": "CONSTANT", "compression_level": 0.6},
}


class Encoder(Protocol):
    def write(self, samples: Floats) -> None: ...

    def close(self) -> None: ...


class Outbox(io.RawIOBase):
    """A file whose bytes are taken away as they come. What goes back to amend them is dropped."""

    def __init__(self) -> None:
        self._waiting = bytearray()
        self._position = self._end = 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        if self._position == self._end:
            self._waiting += data
            self._end += len(data)
        self._position += len(data)
        return len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = (0, self._position, self._end)[whence] + offset
        return self._position

    def take(self) -> bytes:
        data, self._waiting = bytes(self._waiting), bytearray()
        return data


def open_encoder(target: Path | Outbox, kind: Format, sample_rate: int, tags: Tags) -> Encoder:
    if kind.muxer:
        from vocant.audio.aac import Aac

        return Aac(target, kind.muxer, sample_rate, tags)
    if kind.name == "wav" and isinstance(target, Outbox):
        target.write(_endless_wav_header(sample_rate))
        return _Libsndfile(target, "pcm", sample_rate, tags)
    return _Libsndfile(target, kind.name, sample_rate, tags)


class _Libsndfile:
    def __init__(self, target: Path | Outbox, name: str, sample_rate: int, tags: Tags) -> None:
        self._target, self._name = target, name
        self._file = file = soundfile.SoundFile(target, "w", sample_rate, 1, **LIBSNDFILE[name])
        for field, text in [("title", tags.title), ("artist", tags.author)]:
            if text and name != "pcm":
                # LAME would take its UTF-8 for Latin-1.
                setattr(file, field, anyascii(text) if name == "mp3" else text)
        if name == "opus" and isinstance(target, Outbox):
            # A page would wait for a second of audio, and soundfile has no word for this setting.
            latency = soundfile._ffi.new("double *", PAGE_MILLISECONDS)
            soundfile._snd.sf_command(file._file, SET_OGG_PAGE_LATENCY, latency, 8)

    def write(self, samples: Floats) -> None:
        if self._name == "wav" and self._file.frames + len(samples) > MOST_WAV_SAMPLES:
            raise VocantError("a WAV file holds only 4 GB: use .flac")
        for start in range(0, len(samples), BLOCK):
            self._file.write(pcm(samples[start : start + BLOCK]))

    def close(self) -> None:
        self._file.close()
        if isinstance(self._target, Path):
            _require_room(self._target)


def _require_room(path: Path) -> None:
    """libsndfile overlooks a write that fails as it closes, but then the disk is still full."""
    size = path.stat().st_size
    with path.open("ab") as file:
        file.write(bytes(io.DEFAULT_BUFFER_SIZE))
        file.truncate(size)


def _endless_wav_header(sample_rate: int) -> bytes:
    layout = struct.pack("<IHHIIHH", 16, 1, 1, sample_rate, 2 * sample_rate, 2, 16)
    return struct.pack(
        "<4sI8s20s4sI", b"RIFF", UNKNOWN_LENGTH, b"WAVEfmt ", layout, b"data", UNKNOWN_LENGTH
    )
