"""Counts, decimals, ordinals and fractions, and the years that look like counts."""

import re

from vocant.text.english.dates import YEAR, month_of, spell_year
from vocant.text.english.units import is_counted, opens_with_unit
from vocant.text.english.vocabulary import SCALES, bare, digit_groups, is_plural, table, words
from vocant.text.numbers import cardinal, digit_by_digit, ordinal, year
from vocant.text.rules import Match, Place, rule

GROUPED = r"[1-9]\d{0,2}(?:[,_]\d{3}){1,30}|[1-9]\d?(?:,\d\d){1,3},\d{3}"  # or as in India
INTEGER = rf"(?:(?:{GROUPED})(?!\d)|\d++)"
NUMBER = rf"(?:{INTEGER}(?:\.\d++)?|\.\d++)"
LONGEST_COUNT = 9  # digits without commas; a longer run is more often someone's number
SHORT_SCALES = table("k thousand, m|mn|mm million, b|bn billion, t|tn trillion")
BEFORE_YEAR = words(
    "in since until till during circa year early late mid the ad a.d. c. spring summer"
)
BEFORE_YEAR |= words("b. d. r. fl.")
BEFORE_COUNT = words("about around over nearly almost than approximately exactly only all page")
RATED = words("star stars rating rated points score scored scores it")
GROUP_OF_THREE = re.compile(r"\d{3}\W*")
OPERATORS = words("+ = * × ÷")
ERAS = words("AD BC CE BCE A B")
PARTS = {"2": ("half", "halves"), "4": ("quarter", "quarters")}


def spell_number(written: str) -> str:
    whole, point, decimals = _ungrouped(written).partition(".")
    spoken = digit_by_digit(whole) if whole[:1] in ("", "0") else cardinal(whole)
    return f"{spoken} point {digit_by_digit(decimals)}" if point else spoken


def _ungrouped(written: str) -> str:
    return written.replace(",", "").replace("_", "")


@rule(r"(?<![^ (])\d{1,3}(?=[.,;:!?)]*$)")
def spaced_thousands(match: Match, at: Place) -> str | None:
    """One group of "25 000 000". Without a group of zeros, they may as well be several numbers."""
    digits = match[0]
    if digits != "000" and (at.tail or not GROUP_OF_THREE.fullmatch(at.ahead(1))):
        return None
    earlier, later = digit_groups(at)
    if not re.fullmatch(
        r"(?=.* 000)[1-9]\d{0,2}(?: \d{3}){1,3}", " ".join([*earlier, digits, *later])
    ):
        return None
    return cardinal(digits + "000" * len(later)) if int(digits) else ""


@rule(rf"({INTEGER})(?i:st|nd|rd|th)(s)?(?![A-Za-z])")
def ordinal_number(match: Match, at: Place) -> str | None:
    return None if match[1].startswith("00") else ordinal(_ungrouped(match[1])) + (match[2] or "")


@rule(r"(?<![\d/.])(\d\d?(?:\.\d\d?)?)/(5|10|100)(?![\w/]|\.\d)")
def rating(match: Match, at: Place) -> str | None:
    score, best = match.groups()
    if "." not in score and not {bare(at.after).lower(), at.before.lower().rstrip(":")} & RATED:
        return None
    return f"{spell_number(score)} out of {cardinal(best)}"


@rule(
    r"(?<![\d/.])([1-9]\d{0,3})/([1-9]\d{0,3})((?i:st|nd|rd|th))?s?(?![\d/]|\.\d|,\d{3}|[A-Za-z])"
)
def fraction(match: Match, at: Place) -> str | None:
    above, below, suffix = match.groups()
    if match[0] in ("24/7", "9/11", "50/50", "20/20"):
        return f"{cardinal(above)} {cardinal(below)}"
    if not suffix and above != "1":
        if any(len(part) == 4 and not part.endswith("00") for part in (above, below)):
            return None  # a season or a law, as in 2019/20 and 2016/679
        if above == below:
            return f"{cardinal(above)} out of {cardinal(below)}"
        if int(above) > int(below) > 10:  # "120/80"
            return f"{cardinal(above)} over {cardinal(below)}"
    if match[0] == "1/2" and at.after in ("a", "an", "the") and not at.before.isdecimal():
        return "half"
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
    return spell_year(match[1])


@rule(rf"({INTEGER}(?:\.\d+)?|(?<![\w.])\.\d+)('s\b)?")
def number(match: Match, at: Place) -> str:
    return _spell(match[1], at) + (match[2] or "")


def _spell(written: str, at: Place) -> str:
    if len(written) == 2 and written[0] == "0" and re.search(rf"\b{YEAR}[-/]$", at.head):
        return spell_year(written)  # "2006-07"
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
    in_range = re.match(rf"-{YEAR}", at.tail) or re.fullmatch(f"{YEAR}-", at.head)
    likely = digits >= "1100" or bool(in_range)
    return likely and cue not in BEFORE_COUNT and not _is_counted(at)


def _following(at: Place) -> str:
    """The word after a number, or after the range that it opens."""
    return re.sub(r"^-\d+", "", at.tail) or at.ahead(1)


def _is_counted(at: Place) -> bool:
    following = _following(at)
    return following[:1].isalpha() and is_counted(following)
