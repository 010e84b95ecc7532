"""Codes in a JSON file. They carry their codec's fingerprint, since another would make noise."""

import json
from dataclasses import dataclass
from pathlib import Path

from vocant.errors import VocantError
from vocant.files import read_json, replacing

FORMAT = 1


@dataclass(frozen=True)
class StoredCodes:
    frames: list[list[int]]
    codec: str | None = None  # as it was named; WavTokenizer's codes are a bare array, with neither
    fingerprint: str | None = None

    def save(self, path: Path) -> None:
        notes = {"format": FORMAT, "codec": self.codec, "fingerprint": self.fingerprint}
        contents = notes | {"codes": self.frames} if self.codec else [c for (c,) in self.frames]
        with replacing(path) as draft:
            draft.write_text(json.dumps(contents, separators=(",", ":")) + "\n", encoding="ascii")


def read_codes(path: Path) -> StoredCodes:
    codes, codec, fingerprint = read_json(path), None, None
    if isinstance(codes, dict):
        if codes.get("format", FORMAT) != FORMAT:
            raise VocantError(f"{path} was written by a newer Vocant")
        codes, codec, fingerprint = map(codes.get, ["codes", "codec", "fingerprint"])
    frames = [x if isinstance(x, list) else [x] for x in codes] if isinstance(codes, list) else []
    whole = all(type(code) is int for frame in frames for code in frame)
    if not whole or len({*map(len, frames)}) != 1 or not frames[0]:
        raise VocantError(f"{path} must hold a JSON array of whole numbers, or of frames of them")
    return StoredCodes(frames, codec and str(codec), fingerprint)
