"""Tell which script a letter is in, and write foreign letters in Latin ones."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from anyascii import anyascii

from vocant.text.languages import LANGUAGES

# Han and kana, which are written without spaces.
UNSPACED = "々〆〇\u3041-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f"
UNSPACED += "\U00020000-\U000323af"
WIDE_PUNCTUATION = "\u3000-\u303f\u30fb\uff01-\uff65"
SCRIPTS = {"CJK": "Han", "IDEOGRAPHIC": "Han", "HIRAGANA": "Kana", "KATAKANA": "Kana"}
SYLLABIC = ("Han", "Kana", "Hangul")
_GREEK = "\u0370-\u03ff\u1f00-\u1fff"
GREEK_SYMBOL = f"(?<![{_GREEK}])[Α-Ωα-ωµ\u2126](?![{_GREEK}])"


@lru_cache(maxsize=50_000)
def script_of(character: str) -> str | None:
    """From the start of its Unicode name. None for what is no letter, or belongs to no script."""
    if not character.isalpha() or unicodedata.category(character) == "Lm":
        return None
    name = unicodedata.name(unicodedata.normalize("NFKC", character)[0], "an unnamed script")
    first = name.split()[0]
    return SCRIPTS.get(first, first.title()) if name.isupper() else name


def count_scripts(text: str) -> Counter[str]:
    """In letters, of which a syllable's sign counts as two."""
    counts: Counter[str] = Counter()
    for character, count in Counter(without_greek_symbols(text)).items():
        if script := script_of(character):
            counts[script] += count * (2 if script in SYLLABIC else 1)
    return counts


def without_greek_symbols(text: str) -> str:
    """A Greek letter on its own, as in "2π" or "5 µm", is a symbol and not Greek."""
    return text if text.isascii() else re.sub(GREEK_SYMBOL, "", text)


def foreign_script(word: str, language: str) -> str | None:
    own = ("Latin", None, *LANGUAGES[language].scripts)
    scripts = map(script_of, without_greek_symbols(word))
    return next((script for script in scripts if script not in own), None)


def transliterated(letters: str) -> str:
    """Letters that have no Latin spelling at all are given by their names."""
    if latin := re.sub(r"[^A-Za-z0-9]", "", anyascii(letters)):
        return latin
    names = (unicodedata.name(each, "unknown letter") for each in letters[:4] if script_of(each))
    return f" {' '.join(names).lower().replace('-', ' ')} "


def join_words(words: Iterable[str]) -> str:
    """Join written words by spaces, except within Chinese and Japanese."""
    tight = f"[{UNSPACED}{WIDE_PUNCTUATION}]"
    return "".join(
        word if not last or re.search(tight, last[-1] + word[:1]) else f" {word}"
        for last, word in pairwise(["", *words])
    )
