"""Symbols: those with one name, and those whose reading depends on the numbers beside them."""

import re

from vocant.text.english.dates import YEAR, is_calendar_name
from vocant.text.english.units import UNITS
from vocant.text.english.vocabulary import (
    SCALES,
    bare,
    ends_in_number,
    is_name,
    opens_with_number,
    table,
)
from vocant.text.rules import Match, Place, rule

NAMES = table("""
    % percent, ‰ per mille, & and, + plus, =|==|=== equals, @ at, × times, ÷ divided by,
    ± plus or minus, +/- plus or minus, ≈ approximately, ≠|!= is not equal to,
    ≤|<= is less than or equal to, ≥|>= is greater than or equal to, →|->|-->|=>|⇒ to,
    § section, §§ sections, ¶ paragraph, © copyright, √ the square root of, ∞ infinity,
    ∑ the sum of, ² squared, ³ cubed, μ mu, Ω omega, && and
""")
SYMBOLS = "".join(symbol for symbol in NAMES if not symbol.isascii()) + "°"
QUANTITY_END = r"(?i)\d(?:[%°+]|°[CF]|'?s|st|nd|rd|th|[ap]\.?m\.?|[kmb])?$|^[ap]\.?m\.?$"


@rule("|".join(map(re.escape, sorted(NAMES, key=len, reverse=True))))
def named(match: Match, at: Place) -> str | None:
    decorative = match[0][0] == "=" and (at.head.endswith("=") or at.tail.startswith("="))
    return "" if decorative else NAMES[match[0]]


@rule(r"(?<!-)-(?!-)")
def hyphen(match: Match, at: Place) -> str | None:
    if is_calendar_name(at.before) and _is_later_date(at):
        return "to"
    if not opens_with_number(at.after) or at.after.startswith("("):
        return None
    if not at.head[-1:].isalnum() and at.head[-1:] not in ("%", ".", "°", ")") and at.tail:
        return "minus"
    if at.head in ("GMT", "UTC"):
        return "minus"
    if at.before in SCALES:
        return "to"
    if at.head[-1:].isalpha() and at.head[0].isalpha() and len(at.head) > 4:
        return None  # "COVID-19"
    if _in_equation(at):
        return "minus"
    if at.tail.count("-") or at.head.count("-") > at.head.startswith("-"):
        return "," if re.search(r"(?<!\d)[2-9]0$", at.head) else None  # "30-4" is not 34
    if at.head.isdecimal() and at.head == at.tail.rstrip(".,;:)"):
        return None  # "50-50"
    if re.match(r"\d/\d", at.tail) and at.head.isdecimal():
        return None  # "2-1/2"
    measured = at.before in UNITS and ends_in_number(at.earlier)
    measured |= at.before[:1].isdecimal() and at.before.lstrip("0123456789.") in UNITS
    return "to" if measured or re.search(QUANTITY_END, at.before) else None


def _is_later_date(at: Place) -> bool:
    """As after the hyphens of "May-June" and "5 May-7 June"."""
    if at.after.isdecimal() and at.earlier.isdecimal():
        return is_calendar_name(bare(at.ahead(1 if at.tail else 2)))
    return is_calendar_name(bare(at.after))


def _in_equation(at: Place) -> bool:
    if "=" in at.head + at.tail or at.earlier == "=":
        return True
    return not at.tail and at.ahead(1).isdecimal() and at.ahead(2) == "="


@rule(r"(?:\*\*?|\^|[xX](?![A-Za-z])|[<>](?![<>])|:(?=\d))")
def operator(match: Match, at: Place) -> str | None:
    sign = match[0]
    if sign in "<>":
        spaced = not (at.head or at.tail)
        if not (spaced or opens_with_number(at.tail)) or "<" in at.head:
            return None
        return "less than" if sign == "<" else "greater than"
    if sign == "^" and at.head[-1:].isalnum() and re.match(r"[\w(-]", at.tail):
        return "to the power of"
    if sign == "x" and at.before in UNITS and ends_in_number(at.earlier):
        return "by" if opens_with_number(at.after) else None
    if sign == ":" and at.head[-1:].isdecimal():
        return "to" if _is_ratio(at) else ""
    if sign in "xX" and re.fullmatch(r"[\d.]+", at.head) and not at.tail.strip(".,;:!?)"):
        return "by" if not at.tail and opens_with_number(at.ahead(1)) else "times"
    if sign == "*" and len(at.before) == 1 and at.before.isalpha() and at.after[:1].isalnum():
        return "times"
    between_numbers = at.before[-1:].isdecimal() and opens_with_number(at.after)
    if not between_numbers or sign == ":":
        return None
    if sign in "xX":
        if at.head == "0":
            return None  # hexadecimal
        return "times" if _in_equation(at) else "by"
    return "times" if sign == "*" else "to the power of"


def _is_ratio(at: Place) -> bool:
    """And not minutes and seconds, chapter and verse, or volume and pages."""
    timed = len(at.head) == 2 and re.match(r"[0-5]\d\b(?!,\d)", at.tail)
    cited = is_name(at.earlier) and not re.match(r"[\d,]+000", at.tail)
    return not (timed or cited or re.match(r"\d+-\d", at.tail))


@rule("#+")
def hash_sign(match: Match, at: Place) -> str | None:
    if len(match[0]) > 1:
        return ""
    if at.head in ("C", "F", "G", "D", "A"):
        return "sharp"
    if re.match(r"\d+(?!\w)", at.after):
        return "number"
    return "hashtag" if not at.head and re.match("[A-Z][a-z]", at.tail) else "hash"


@rule("~")
def tilde(match: Match, at: Place) -> str | None:
    if not opens_with_number(at.after):
        return None
    return "to" if at.head[-1:].isdecimal() else "about"


@rule("/+")
def slash(match: Match, at: Place) -> str:
    if at.head.endswith("<") or at.tail.startswith(">") or len(match[0]) > 1:
        return ""
    if re.fullmatch(YEAR, at.head) and (later := re.match(r"\d{4}\b|\d\d\b(?!/)", at.tail)):
        return "to" if str(int(at.head) + 1).endswith(later[0]) else "slash"  # a season
    is_sum = not at.head and ends_in_number(at.before) and opens_with_number(at.after)
    return "divided by" if is_sum and not re.fullmatch(YEAR, at.before) else "slash"


@rule(r"(?<!\.)\.(?=[A-Za-z\d])")
def dot(match: Match, at: Place) -> str | None:
    """Unless it is a full stop that lacks its space."""
    run_on = at.head and (bare(at.tail).istitle() or (at.head[-1] == ")" and "(" not in at.tail))
    return None if run_on else "dot"
