"""Spell whole numbers, given as digits, in any of the languages."""

import unicodedata
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

WITHOUT_SPELLER = {"bn"}
LONGEST_CARDINAL = 15  # digits; the speller works in floats, which hold no more
LONGEST_NUMBER_WORD = 24  # letters; German would make one word of a six-digit number
SOFT_HYPHEN = "\xad"
# English goes further, three digits at a time.
ILLIONS = (
    "m b tr quadr quint sext sept oct non dec undec duodec tredec quattuordec quindec sexdec "
    "septendec octodec novemdec vigint"
)
SCALES = ["", "thousand", *(f"{stem}illion" for stem in ILLIONS.split())]


def digit_by_digit(digits: str, language: str = "en") -> str:
    return " ".join([_digit(digit, language) for digit in digits])


def cardinal(digits: str, language: str = "en") -> str:
    """A number that is too long to have a name is read digit by digit."""
    if language in WITHOUT_SPELLER:
        return digits
    if len(digits) > (3 * len(SCALES) if language == "en" else LONGEST_CARDINAL):
        return digit_by_digit(digits, language)
    number = int(digits)
    if language != "en":
        # The plain rules of Chinese and Japanese write zero as a circle.
        return _spell(number, language, "cardinal" if language in ("zh", "ja") else "numbering")
    if number < 1000:
        return _spell(number, "en", "numbering")
    groups = []
    for scale in SCALES:
        number, group = divmod(number, 1000)
        if group:
            groups.append(f"{_spell(group, 'en', 'numbering')} {scale}")
        if not number:
            break
    return " ".join(reversed(groups)).rstrip()


def ordinal(digits: str, language: str = "en") -> str:
    """In a language for which the speller has no such ordinal, the cardinal."""
    if language in WITHOUT_SPELLER or len(digits) > LONGEST_CARDINAL:
        return cardinal(digits, language)
    if language == "en" and (number := int(digits)) > 100:
        if not number % 100:
            return f"{cardinal(digits)}th"
        return f"{cardinal(str(number - number % 100))} {ordinal(digits[-2:])}"
    for rules in ("ordinal", "ordinal-masculine", "ordinal-sinokorean"):
        if f"spellout-{rules}" in _engine(language).rulesets:
            spelled = _spell(int(digits), language, rules)
            if not any(map(str.isdigit, spelled)):  # some rules give up, and write digits
                return spelled
    return cardinal(digits, language)


def year(digits: str, language: str = "en") -> str:
    """In a language that says years in a way of their own."""
    if language == "zh":
        return digit_by_digit(digits, language)
    return _spell(int(digits), language, "numbering-year")


@cache
def _digit(digit: str, language: str) -> str:
    return cardinal(str(unicodedata.decimal(digit)), language)


@lru_cache(maxsize=20_000)
def _spell(number: int, language: str, rules: str) -> str:
    from unicode_rbnf import FormatOptions

    spelled = _engine(language).format_number(
        number, ruleset_names=[f"spellout-{rules}"], options=FormatOptions.PRESERVE_SOFT_HYPENS
    )
    return " ".join(
        word.replace(SOFT_HYPHEN, " " if _letters(word) > LONGEST_NUMBER_WORD else "")
        for word in spelled.text.replace(",", "").replace("-", " ").split()
    )


def _letters(word: str) -> int:
    return len(word) - word.count(SOFT_HYPHEN)


@cache
def _engine(language: str) -> RbnfEngine:
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language(language)
