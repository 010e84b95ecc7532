"""OuteTTS's speaker files: the words of a recording, each with its length and its codes."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vocant.errors import VocantError
from vocant.files import cache_folder, downloaded, read_json

DEFAULT = "en_male_1"
ADDRESS = (
    "https://raw.githubusercontent.com/edwko/OuteTTS/8eb0fa369df6f3c062f7084ddc33d10bc28992be"
    f"/outetts/version/v1/default_speakers/{DEFAULT}.json"
)
CHECKSUM = "a93862737121fb9a00cab28e23cd7a52cc879bc6fd32ac90946127774e3e58a4"
MOST_CODES = 3_000  # 40 s; OuteTTS was trained on 4,096 tokens in all
LONGEST_WORD = 100


@dataclass(frozen=True)
class Entry:
    word: str
    seconds: float
    codes: list[int]


Speaker = list[Entry]


def spelling(word: str) -> str:
    """OuteTTS-0.2 knows only the letters a to z."""
    return re.sub("[^a-z]", "", word.lower())


def read_speaker(path: Path, codebook: int) -> Speaker:
    return parse_speaker(read_json(path), codebook, path)


def speaker_json(speaker: Speaker) -> str:
    """As OuteTTS's library and llama-tts read it."""
    words = [{"word": e.word, "duration": e.seconds, "codes": e.codes} for e in speaker]
    return json.dumps({"text": " ".join(e.word for e in speaker), "words": words, "language": "en"})


def parse_speaker(contents: Any, codebook: int, path: Path) -> Speaker:
    """The file's `text` is not needed: its `words` are that text, as upstream spelled it."""
    words = contents.get("words") if isinstance(contents, dict) else None
    if not words or not isinstance(words, list):
        raise VocantError(f'{path} is not a speaker file: it has no list of "words"')
    speaker = [_entry(word, codebook, f"{path}, word {n}") for n, word in enumerate(words, 1)]
    if sum(len(entry.codes) for entry in speaker) > MOST_CODES:
        raise VocantError(f"{path} is too long for a voice: it has over {MOST_CODES:,} codes")
    return speaker


def _entry(fields: Any, codebook: int, place: str) -> Entry:
    match fields:
        case {
            "word": str(word),
            "duration": int(seconds) | float(seconds),
            "codes": [_, *_] as codes,
        }:
            if not all(type(code) is int and 0 <= code < codebook for code in codes):
                raise VocantError(f"{place}: codes must be whole numbers from 0 to {codebook - 1}")
            if not 0 < len(spelling(word)) <= LONGEST_WORD:
                raise VocantError(
                    f"{place}: a word must have 1 to {LONGEST_WORD} letters from a to z"
                )
            if not 0 <= seconds <= MOST_CODES:
                raise VocantError(f"{place}: the duration must be the word's length in seconds")
            return Entry(spelling(word), seconds, list(codes))
        case {"c1": _}:
            raise VocantError(f"{place}: this is a speaker for OuteTTS 1.0, not for 0.2")
    raise VocantError(f'{place}: a "word", a "duration" and some "codes" are needed')


def default_speaker_file() -> Path:
    path = cache_folder() / "speakers" / f"{DEFAULT}.json"
    return downloaded(f"the voice {DEFAULT}", ADDRESS, CHECKSUM, path)
