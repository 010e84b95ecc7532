"""OuteTTS's speaker files: the words of a recording, each with its length and its codes."""

import json
import re
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from vocant.errors import VocantError
from vocant.text.languages import language_code

FEATURES = ("energy", "spectral_centroid", "pitch")  # which OuteTTS 1.0 states, from 0 to 100
GENERATIONS = {1: "OuteTTS 0.1 to 0.3", 2: "OuteTTS 1.0"}  # by the levels of their codes
MOST_FRAMES = 3_000  # 40 s; OuteTTS was trained on little more in all
MOST_WORDS, LONGEST_WORD, LONGEST_TEXT = 300, 100, 5_000


@dataclass(frozen=True)
class Entry:
    word: str
    seconds: float
    codes: list[int]  # frame by frame, and within a frame level by level
    features: tuple[int, ...] = ()


@dataclass(frozen=True)
class Speaker:
    entries: list[Entry] = field(default_factory=list)
    text: str = ""
    language: str = "en"
    features: tuple[int, ...] = ()  # of the whole recording

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def codes(self) -> list[int]:
        return [code for entry in self.entries for code in entry.codes]


def letters_of(word: str) -> str:
    """Before 1.0, OuteTTS knows only a to z."""
    return re.sub("[^a-z]", "", word.lower())


def speaker_json(speaker: Speaker) -> str:
    """As OuteTTS's library and llama-tts read it."""

    def named(features: tuple[int, ...]) -> dict[str, int]:
        return dict(zip(FEATURES, features, strict=True))

    def word(entry: Entry) -> dict[str, object]:
        if not entry.features:
            return {"word": letters_of(entry.word), "duration": entry.seconds, "codes": entry.codes}
        levels = {
            "c1": entry.codes[::2],
            "c2": entry.codes[1::2],
            "features": named(entry.features),
        }
        return {"word": entry.word, "duration": entry.seconds, **levels}

    contents: dict[str, object] = {"text": speaker.text, "language": speaker.language}
    if speaker.features:
        contents |= {"global_features": named(speaker.features), "interface_version": 3}
    return json.dumps(contents | {"words": list(map(word, speaker.entries))})


def parse_speaker(contents: Any, levels: int, codebook: int, source: object) -> Speaker:
    """For a model that writes so many levels. `source` names the contents in complaints."""
    words = contents.get("words") if isinstance(contents, dict) else None
    if not words or not isinstance(words, list):
        raise VocantError(f'{source} is not a speaker file: it has no list of "words"')
    if (own := 1 + (isinstance(words[0], dict) and "c1" in words[0])) != levels:
        raise VocantError(
            f"{source} is a speaker for {GENERATIONS[own]}, and the model is {GENERATIONS[levels]}"
        )
    entries = [
        _entry(word, levels, codebook, f"{source}, word {n}") for n, word in enumerate(words, 1)
    ]
    text = contents.get("text") or " ".join(entry.word for entry in entries)
    if not _is_text(text):
        raise VocantError(f'{source}: its "text" must be text')
    frames = sum(len(entry.codes) for entry in entries) // levels
    if frames > MOST_FRAMES or len(entries) > MOST_WORDS or len(text) > LONGEST_TEXT:
        raise VocantError(
            f"{source} is too long for a voice: it may have {MOST_FRAMES:,} frames, "
            f"{MOST_WORDS} words and {LONGEST_TEXT:,} characters"
        )
    # The speakers that came with 0.3 tell their language only by their names.
    named = re.match(r"([a-z]{2})_(fe)?male_", str(contents.get("speaker")))
    language = language_code(str(contents.get("language") or (named[1] if named else "en")))
    overall = _features(contents.get("global_features"), source) if levels > 1 else ()
    return Speaker(entries, text, language, overall)


def _entry(fields: Any, levels: int, codebook: int, place: str) -> Entry:
    match levels, fields:
        case 1, {"word": str(word), "duration": seconds, "codes": [_, *_] as codes}:
            word, features = letters_of(word), tuple[int, ...]()
        case 2, {"word": str(word), "duration": seconds, "c1": [*first], "c2": [*second]}:
            if len(first) != len(second):
                raise VocantError(f'{place}: "c1" and "c2" must be equally long')
            codes = [*chain(*zip(first, second, strict=True))]
            features = _features(fields.get("features"), place)
        case _:
            needed = 'some "codes"' if levels == 1 else '"c1" and "c2"'
            raise VocantError(f'{place}: a "word", a "duration" and {needed} are needed')
    if not all(type(code) is int and 0 <= code < codebook for code in codes):
        raise VocantError(f"{place}: codes must be whole numbers from 0 to {codebook - 1}")
    if not _is_text(word) or not 0 < len(word) <= LONGEST_WORD:
        letters = "letters from a to z" if levels == 1 else "characters"
        raise VocantError(f"{place}: a word must have 1 to {LONGEST_WORD} {letters}")
    if not isinstance(seconds, int | float) or not 0 <= seconds <= MOST_FRAMES:
        raise VocantError(f"{place}: the duration must be the word's length in seconds")
    return Entry(word, seconds, list(codes), features)


def _features(fields: Any, place: object) -> tuple[int, ...]:
    """One that is missing counts as 0, as it does upstream."""
    values = tuple(fields.get(name, 0) if isinstance(fields, dict) else 0 for name in FEATURES)
    if not all(type(value) is int and 0 <= value <= 100 for value in values):
        raise VocantError(f"{place}: features must be whole numbers from 0 to 100")
    return values


def _is_text(value: object) -> bool:
    """JSON can hold half of a character, which no tokenizer can."""
    return isinstance(value, str) and not re.search("[\ud800-\udfff]", value)
