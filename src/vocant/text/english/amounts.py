"""Counts, decimals, ordinals and fractions, and the years that look like counts."""

import re

from vocant.text.english.dates import in_pair, month_of
from vocant.text.english.units import opens_with_unit
from vocant.text.english.vocabulary import SCALES, bare, is_plural, table, words
from vocant.text.numbers import cardinal, digit_by_digit, ordinal, year
from vocant.text.rules import Match, Place, rule

INTEGER = r"(?:[1-9]\d{0,2}(?:[,_]\d{3}){1,30}(?!\d)|\d++)"
NUMBER = rf"(?:{INTEGER}(?:\.\d++)?|\.\d++)"
LONGEST_COUNT = 9  # digits without commas; a longer run is more often someone's number
SHORT_SCALES = table("k thousand, m|mn|mm million, b|bn billion, t|tn trillion")
BEFORE_YEAR = words("in since until till during circa year early late mid the ad spring summer")
BEFORE_COUNT = words("about around over nearly almost than approximately exactly only all page")
OPERATORS = words("+ = * × ÷")
ERAS = words("AD BC CE BCE A B")
PARTS = {"2": ("half", "halves"), "4": ("quarter", "quarters")}


def spell_number(written: str) -> str:
    whole, point, decimals = re.sub("[,_]", "", written).partition(".")
    spoken = digit_by_digit(whole) if whole[:1] in ("", "0") else cardinal(whole)
    return f"{spoken} point {digit_by_digit(decimals)}" if point else spoken


@rule(rf"({INTEGER})(?i:st|nd|rd|th)(s)?(?![A-Za-z])")
def ordinal_number(match: Match, at: Place) -> str | None:
    return (
        None
        if match[1].startswith("00")
        else ordinal(re.sub("[,_]", "", match[1])) + (match[2] or "")
    )


@rule(r"(?<![\d/.])([1-9]\d{0,3})/([1-9]\d{0,3})((?i:st|nd|rd|th))?s?(?![\d/]|\.\d|[A-Za-z])")
def fraction(match: Match, at: Place) -> str | None:
    above, below, suffix = match.groups()
    if match[0] in ("24/7", "9/11", "50/50", "20/20"):
        return f"{cardinal(above)} {cardinal(below)}"
    if len(above) == 4 and len(below) != 3 and "1100" <= above < "2100":
        return None  # a season, as in 2019/20
    rated = below in ("5", "10") and bare(at.after) in ("stars", "rating", "points")
    if rated or (above == below and not suffix):
        return f"{cardinal(above)} out of {cardinal(below)}"
    one, many = PARTS.get(below) or (ordinal(below), f"{ordinal(below)}s")
    if below == "1":
        one = many = "over one"
    if re.fullmatch(r"\D?\d{1,3}-?", at.before):  # "2 1/2"
        article = "an" if one.startswith("e") else "a"
        return f"and {article} {one}" if above == "1" else f"and {cardinal(above)} {many}"
    return f"{cardinal(above)} {one if above == '1' else many}"


@rule(rf"({NUMBER})[eE]([-+]?)(\d{{1,3}})(?!\w)")
def scientific(match: Match, at: Place) -> str | None:
    if at.head[-1:].isalnum():
        return None
    minus = "minus" if match[2] == "-" else ""
    return f"{spell_number(match[1])} times ten to the power of {minus} {cardinal(match[3])}"


@rule(rf"(?<![\w.])({NUMBER})(k|K|M|B|bn|mn)(?![A-Za-z\d])")
def shortened(match: Match, at: Place) -> str | None:
    if re.fullmatch(r"[248]K|\d{1,3}B", match[0]) and not is_plural(at.after):
        return None  # a screen, or a seat
    return f"{spell_number(match[1])} {SHORT_SCALES[match[2].lower()]}"


@rule(r"(?<![\w.'])'(\d\d)(?![\w'])")
def short_year(match: Match, at: Place) -> str:
    return in_pair(match[1])


@rule(rf"({INTEGER}(?:\.\d+)?|(?<![\w.])\.\d+)('s\b)?")
def number(match: Match, at: Place) -> str:
    return _spell(match[1], at) + (match[2] or "")


def _spell(written: str, at: Place) -> str:
    if len(written) < 3 or not written.isdecimal() or written[0] == "0":
        return spell_number(written)
    if len(written) == 4 and _is_year(written, at):
        return year(written)
    if len(written) > LONGEST_COUNT and not (written.endswith("000") or _is_counted(at)):
        return digit_by_digit(written)
    return cardinal(written)


def _is_year(digits: str, at: Place) -> bool:
    if not "1001" <= digits < "2100" or at.head in ("-", "+", "#"):
        return False
    cue = (at.earlier if at.head[:1].isdecimal() else at.before).lower().rstrip("-")
    following = _following(at)
    if opens_with_unit(following) or bare(following) in SCALES or following.startswith("%"):
        return False
    if following[:1] in OPERATORS or cue[-1:] in OPERATORS:
        return False
    dated = month_of(cue) or (re.match(r"\d\d?\D*$", cue) and month_of(at.earlier))
    if dated or cue in BEFORE_YEAR or bare(following) in ERAS:
        return True
    return digits >= "1100" and cue not in BEFORE_COUNT and not _is_counted(at)


def _following(at: Place) -> str:
    """The word after a number, or after the range that it opens."""
    return re.sub(r"^-\d+", "", at.tail) or at.ahead(1)


def _is_counted(at: Place) -> bool:
    following = _following(at)
    return following[:1].isalpha() and (is_plural(following) or opens_with_unit(following))
