"""English as a person reads it aloud: which rules are tried at a character, and in what order."""

import re
from collections.abc import Sequence
from functools import partial

from vocant.text.english import (
    abbreviations,
    amounts,
    clock,
    dates,
    identifiers,
    letters,
    money,
    places,
    roman,
    symbols,
    telephones,
    units,
    web,
)
from vocant.text.folding import folded
from vocant.text.punctuation import pause
from vocant.text.rules import Reader, Rule

# Most numbers are a word of digits alone, at which few rules need be tried.
PLAIN_NUMBER = re.compile(r"\d+[.,;:!?)]*")
AT_PLAIN_NUMBER = [
    amounts.spaced_thousands,
    money.sign_apart,
    dates.day,
    telephones.spaced_group,
    identifiers.labelled,
    places.house_number,
    amounts.number,
]
AT_DIGIT = [
    web.address,
    dates.numeric_date,
    telephones.telephone,
    telephones.local_telephone,
    identifiers.ip_address,
    clock.with_seconds,
    clock.time_of_day,
    amounts.spaced_thousands,
    money.sign_apart,
    money.continental,
    money.small_change,
    identifiers.version,
    dates.month_and_year,
    dates.month_and_day,
    amounts.rating,
    amounts.fraction,
    dates.day,
    amounts.ordinal_number,
    dates.decade,
    units.feet_and_inches,
    amounts.scientific,
    identifiers.tax_code,
    amounts.shortened,
    telephones.spaced_group,
    identifiers.labelled,
    identifiers.hyphenated,
    places.house_number,
    identifiers.serial,
    amounts.number,
]
AT_LETTER = [
    web.address,
    money.sign_first,
    money.lone_sign,
    money.scale_after_amount,
    clock.meridiem,
    clock.time_zone,
    dates.short_name,
    abbreviations.shorthand,
    places.compass_point,
    telephones.extension,
    units.shape,
    units.temperature_scale,
    units.unit,
    roman.numeral,
    roman.small_numeral,
    places.state,
    abbreviations.abbreviation,
    abbreviations.initials,
    symbols.operator,
    letters.word,
]
AT_MARK = {
    ".": [web.address, money.sign_apart, amounts.number, symbols.dot, pause],
    "-": [symbols.named, symbols.hyphen, pause],
    "/": [units.per, web.address, symbols.slash],
    "~": [web.address, symbols.tilde],
    "(": [telephones.telephone],
    '"': [units.inch_mark],
    "'": [dates.decade, amounts.short_year],
    "&": [abbreviations.shorthand, symbols.named],
    "#": [symbols.hash_sign],
}
AT_MARK |= {sign: [money.sign_first, money.lone_sign] for sign in money.SIGNS}
AT_MARK |= {sign: [units.unit, symbols.named] for sign in "°μΩ"}
ELSEWHERE = [symbols.named, symbols.operator, pause]


def _rules_at(word: str, start: int) -> Sequence[Rule]:
    character = word[start]
    if not (character.isascii() and character.isalnum()):
        return AT_MARK.get(character, ELSEWHERE)
    if character.isalpha():
        return AT_LETTER
    return AT_PLAIN_NUMBER if not start and PLAIN_NUMBER.fullmatch(word) else AT_DIGIT


ENGLISH_READER = Reader(
    partial(folded, language="en", symbols=symbols.SYMBOLS + money.SIGNS), _rules_at
)
