"""English as a person reads it aloud: which rules are tried at a character, and in what order."""

from collections.abc import Sequence
from functools import cache, partial

from vocant.text.english import (
    abbreviations,
    amounts,
    dates,
    identifiers,
    letters,
    money,
    roman,
    symbols,
    units,
    web,
)
from vocant.text.folding import folded
from vocant.text.punctuation import pause
from vocant.text.rules import Reader, Rule

AT_DIGIT = [
    web.address,
    dates.numeric_date,
    identifiers.telephone,
    identifiers.local_telephone,
    identifiers.ip_address,
    dates.duration,
    dates.time_of_day,
    money.sign_apart,
    identifiers.version,
    dates.month_and_year,
    dates.month_and_day,
    amounts.fraction,
    dates.day,
    amounts.ordinal_number,
    dates.decade,
    units.feet_and_inches,
    amounts.scientific,
    identifiers.tax_code,
    amounts.shortened,
    identifiers.dialled,
    identifiers.serial,
    identifiers.house_number,
    amounts.number,
]
AT_LETTER = [
    web.address,
    money.sign_first,
    money.lone_sign,
    money.scale_after_amount,
    dates.meridiem,
    dates.time_zone,
    dates.short_name,
    abbreviations.shorthand,
    identifiers.compass_point,
    units.shape,
    units.temperature_scale,
    units.unit,
    roman.numeral,
    roman.small_numeral,
    abbreviations.abbreviation,
    abbreviations.initials,
    identifiers.state,
    symbols.operator,
    letters.word,
]
AT_MARK = {
    ".": [web.address, money.sign_apart, amounts.number, symbols.dot, pause],
    "-": [symbols.named, symbols.hyphen, pause],
    "/": [units.per, web.address, symbols.slash],
    "~": [web.address, symbols.tilde],
    "(": [identifiers.telephone],
    "'": [dates.decade, amounts.short_year],
    "&": [abbreviations.shorthand, symbols.named],
    "#": [symbols.hash_sign],
}
AT_MARK |= {sign: [money.sign_first, money.lone_sign] for sign in money.SIGNS}
AT_MARK |= {sign: [units.unit, symbols.named] for sign in "°μΩ"}
ELSEWHERE = [symbols.named, symbols.operator, pause]


@cache
def _rules_at(character: str) -> Sequence[Rule]:
    if character.isascii() and character.isalnum():
        return AT_DIGIT if character.isdecimal() else AT_LETTER
    return AT_MARK.get(character, ELSEWHERE)


ENGLISH_READER = Reader(
    partial(folded, language="en", symbols=symbols.SYMBOLS + money.SIGNS), _rules_at
)
