"""Turn spoken words into phonemes with eSpeak NG, which makes no sound here."""

import atexit
import ctypes
import os
import re
import threading
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import espeakng_loader

from vocant.errors import VocantError
from vocant.text.words import is_pause

# From eSpeak NG's speak_lib.h.
AUDIO_OUTPUT_SYNCHRONOUS, INITIALIZE_DONT_EXIT, CHARS_UTF8, PHONEMES_IPA = 2, 0x8000, 1, 2
LONGEST_PATH = 140  # bytes; it keeps its data folder's path in 160
SEPARATOR = "_"
STRESSES = "ˈˌ"
# Within a phrase or before an initial, "A" is a letter, which eSpeak NG is told by a hyphen.
LETTER_A = re.compile(r"(?<= )A(?!\S)|^A(?= [A-Z]\b)")

_lock = threading.Lock()  # eSpeak NG keeps its state in globals


def phonemize(spoken: Sequence[str], accent: str) -> list[list[str]]:
    """Return each word's IPA phonemes, stress marks in front. A pause stands for itself."""
    result: list[list[str]] = []
    for pause, run in groupby(spoken, is_pause):
        items = list(run)
        result += [[mark] for mark in items] if pause else _phonemize_phrase(items, accent)
    return result


def _phonemize_phrase(words: list[str], accent: str) -> list[list[str]]:
    """Read a phrase as a whole, for its weak forms and homographs, and share it among its words.

    eSpeak NG joins some words ("in the") and splits others, so its own gaps cannot be trusted.
    Each phoneme goes to the word whose reading in isolation it lines up with.
    """
    phrase = LETTER_A.sub("A-", " ".join(words))
    together, words = _read(phrase, accent), phrase.split()
    alone = [_read_word(word, accent) for word in words]
    guide = [phoneme for reading in alone for phoneme in reading]
    owners = [index for index, reading in enumerate(alone) for _ in reading]
    shares: list[list[str]] = [[] for _ in words]
    matcher = SequenceMatcher(None, _unstressed(guide), _unstressed(together), autojunk=False)
    for _, first, last, start, stop in matcher.get_opcodes() if guide else ():
        for place in range(start, stop):
            counterpart = first + (place - start) * (last - first) // (stop - start)
            if together[place] != " ":
                owner = owners[counterpart if last > first else max(first - 1, 0)]
                shares[owner].append(together[place])
    return [share or list(reading[:-1]) for share, reading in zip(shares, alone, strict=True)]


def _unstressed(phonemes: Sequence[str]) -> list[str]:
    return [phoneme.lstrip(STRESSES) for phoneme in phonemes]


def _read(text: str, accent: str) -> tuple[str, ...]:
    """Return eSpeak NG's phonemes, with a space after each of its words."""
    cursor, clauses = ctypes.c_char_p(text.encode()), []
    with _lock:
        espeak = _espeak_in(accent)
        while cursor.value:
            mode = PHONEMES_IPA | ord(SEPARATOR) << 8
            clauses.append(espeak.espeak_TextToPhonemes(ctypes.byref(cursor), CHARS_UTF8, mode))
    ipa = re.sub(r"\(.*?\)", "", b" ".join(clauses).decode())  # "(fr)" marks a borrowed word
    return tuple(unit for word in ipa.split() for unit in (*word.split(SEPARATOR), " ") if unit)


_read_word = lru_cache(maxsize=20_000)(_read)


@lru_cache(maxsize=1)
def _espeak_in(accent: str) -> ctypes.CDLL:
    if _espeak().espeak_SetVoiceByName(accent.encode()):
        raise VocantError(f"eSpeak NG has no accent {accent!r}")
    return _espeak()


@cache
def _espeak() -> ctypes.CDLL:
    espeak = ctypes.CDLL(espeakng_loader.get_library_path())
    espeak.espeak_TextToPhonemes.restype = ctypes.c_char_p
    data = espeakng_loader.get_data_path()
    path = data.encode("mbcs") if os.name == "nt" else os.fsencode(data)
    if len(path) > LONGEST_PATH and os.name != "nt":
        atexit.register((shortcuts := TemporaryDirectory()).cleanup)
        (link := Path(shortcuts.name, "espeak-ng-data")).symlink_to(data)
        path = bytes(link)
    if espeak.espeak_Initialize(AUDIO_OUTPUT_SYNCHRONOUS, 0, path, INITIALIZE_DONT_EXIT) <= 0:
        raise VocantError(f"eSpeak NG cannot read its data in {data}")
    return espeak
