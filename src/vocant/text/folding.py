"""Reduce a word to its language's letters, ASCII, and the symbols that have a reading."""

import re
import unicodedata
from collections.abc import Container
from functools import lru_cache
from itertools import groupby

from anyascii import anyascii

from vocant.text.languages import LANGUAGES
from vocant.text.scripts import GREEK_SYMBOL, script_of, transliterated

SPELLINGS = {"—": "--", "―": "--", "℃": "°C", "℉": "°F", "№": "No.", "µ": "μ", "\u2126": "Ω"}
SPELLINGS |= {
    "。": "。",
    "、": "，",
    "，": "，",
    "،": "，",
    "؟": "?",
    "؛": ";",
    "۔": "。",
    "।": "。",
}
SPELLINGS |= {"٪": "%", "٫": ".", "٬": ",", "℅": "c/o", "ʼ": "'", "ʻ": "'", "ʹ": "'", "º": "°"}
SPELLINGS |= dict.fromkeys("「」『』«»‹›《》〈〉„", '"') | dict.fromkeys("¡¿·•・\u200b", " ")
# Not a footnote's mark, nor the lone ² and ³ that have names of their own.
EXPONENT = re.compile("(?:⁻|(?<=[0-9])(?![²³](?![⁰¹²³⁴-⁹])))[⁰¹²³⁴-⁹]+")
JOINER = "\u200c"  # a part of Persian's spelling


def folded(word: str, language: str, symbols: Container[str]) -> str:
    word = unicodedata.normalize("NFC", word)
    if language == "en":
        word = re.sub(GREEK_SYMBOL, lambda letter: _greek(letter[0], symbols), word)
        word = EXPONENT.sub(lambda power: f"^{anyascii(power[0])}", word)
    parts = []
    for foreign, run in groupby(word, lambda c: c not in symbols and _is_foreign(c, language)):
        if foreign:
            parts.append(transliterated("".join(run)))
        else:
            parts += [c if c in symbols else _character(c, language) for c in run]
    return "".join(parts)


def _greek(letter: str, symbols: Container[str]) -> str:
    if (letter := SPELLINGS.get(letter, letter)) in symbols:
        return letter
    return f" {unicodedata.name(letter, '').rpartition(' ')[2].lower().replace('md', 'mbd')} "


@lru_cache(maxsize=50_000)
def _is_foreign(character: str, language: str) -> bool:
    """Whether it must be transliterated, as English's accented letters are too."""
    if character.isascii() or character in SPELLINGS:
        return False
    script = script_of(character)
    if unicodedata.category(character) in ("Mn", "Mc"):  # the vowels of India's scripts are such
        script = unicodedata.name(character, "?").split()[0].title()
    if language == "en":
        return script is not None
    return script not in (None, "Latin", "Combining", "Variation", *LANGUAGES[language].scripts)


@lru_cache(maxsize=50_000)
def _character(character: str, language: str) -> str:
    if character in SPELLINGS:
        return SPELLINGS[character]
    match unicodedata.category(character):
        case "Nd":
            return str(unicodedata.decimal(character))
        case "Nl" if character == "〇" and language in ("zh", "ja"):
            return "零"
        case "No" | "Nl":  # "2½" is not "21/2"
            if not any(map(str.isalnum, number := anyascii(character))):
                number = f"{unicodedata.numeric(character, 0):g}"
            return f" {number} "
        case "Lu" | "Ll" | "Lt" | "Lo" | "Lm" | "Mn" | "Mc" if language != "en":
            return unicodedata.normalize("NFKC", character)
        case "Cf":
            return character if character == JOINER and language == "fa" else ""
        case "So" if (letters := unicodedata.normalize("NFKC", character)) != character:
            return "" if character in "™℠" else anyascii(letters)  # such as ㎏
        case "So" | "Cc" | "Cs" | "Co" | "Cn":  # anyascii would name each emoji
            return " "
    return anyascii(character)
