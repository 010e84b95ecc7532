"""Telephone numbers, and others that are written in groups and read digit by digit."""

import re

from vocant.text.english.units import is_counted
from vocant.text.english.vocabulary import digit_groups
from vocant.text.numbers import digit_by_digit
from vocant.text.rules import Match, Place, rule

# A country's code or an area's, and the groups so far.
DIALLING = r" (?:\+\d{1,3}(?: \(?\d{1,5}\)?){0,4}|(?:\(\d{3}\)|\(?0\d{2,4}\)?)(?: \d{3,4})?)$"
TELEPHONE_OR_CARD = r"(?:1 )?\d{3} \d{3} \d{4}|(?!\d000)[3-6]\d{3}(?: \d{4}){3}"


def in_groups(number: str) -> str:
    return " , ".join(
        "eight hundred" if group == "800" else digit_by_digit(group)
        for group in re.findall(r"\d+", number)
    )


@rule(
    r"(?<![\w.-])(?:(?:\d{1,3}[-.]?(?=\()|\d{1,3}[-.])?(?:\(\d{3}\)-?|\d{3}[-.])\d{3}[-.]\d{4}"
    r"(?:-\d{1,6})?|1-8\d\d(?=-\w)|\d{1,6}(?:-\d{1,9}){2,7}|(?<=\+)\d+(?:[-.]\d+)+|(?<=\+)\d{8,15})"
    r"(?!\d)"
)
def telephone(match: Match, at: Place) -> str | None:
    """And what is written like one, such as an ISBN. Not "1-2-3"."""
    if not re.search(r"\d{3}", match[0]):
        return None
    return in_groups(match[0]) + (" ," if at.tail.startswith("-") else "")


@rule(r"(?<![\w.-])(\d{3})-(\d{4})(?![\d-])")
def local_telephone(match: Match, at: Place) -> str | None:
    is_range = match[1].endswith("0") and match[2].endswith("0") and match[2][0] != "0"
    if not _follows_code(at) and (is_range or is_counted(at.after)):
        return None
    return in_groups(match[0])


@rule(r"(?<![\w.,])\d{2,9}(?:-\d{4})?(?![.,:]?\w|[%-])|(?<=[+(])\d(?![\w.,:%-])")
def spaced_group(match: Match, at: Place) -> str | None:
    """One group of a number that is written with spaces."""
    digits = match[0]
    if not (_is_code(digits, at) or _follows_code(at) or _has_telltale_groups(digits, at)):
        return None
    goes_on = at.tail in ("", ")") and at.ahead(1).lstrip("(")[:1].isdecimal()
    return in_groups(digits) + (" ," if goes_on else "")


@rule(r"(?<![^ ])x(\d{2,5})\b")
def extension(match: Match, at: Place) -> str | None:
    return f", extension {in_groups(match[1])}" if re.search(r"\d-\d{4},?$", at.before) else None


def _is_code(digits: str, at: Place) -> bool:
    """Of a country or an area."""
    if len(digits) > 5 or at.tail not in ("", ")"):
        return False
    if at.head == "+":
        return len(digits) <= 3 and not at.tail and bool(re.match(r"\(?\d", at.ahead(1)))
    if digits[0] == "0" and (at.tail or len(digits) > 2):  # a trunk prefix
        return bool(re.match(r"\d{3}", at.ahead(1)))
    return bool(at.tail or len(digits) == 3) and bool(re.match(r"\d{3,4}-\d{4}", at.ahead(1)))


def _follows_code(at: Place) -> bool:
    if not at.before.rstrip(")")[-1:].isdecimal():
        return False
    recent = " ".join(at.recent)
    return ("+" in recent or "(" in recent or " 0" in recent) and bool(re.search(DIALLING, recent))


def _has_telltale_groups(digits: str, at: Place) -> bool:
    if len(digits) not in (3, 4) or not (len(at.before) in (3, 4) or len(at.after) in (3, 4)):
        return False
    earlier, later = digit_groups(at)
    return bool(re.fullmatch(TELEPHONE_OR_CARD, " ".join([*earlier, digits, *later])))
