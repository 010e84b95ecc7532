"""Numbers that name something and count nothing: codes, versions and serials."""

import re

from vocant.text.english.dates import in_pairs
from vocant.text.english.places import STATE_WORDS, ZIP
from vocant.text.english.telephones import in_groups
from vocant.text.english.units import is_counted, opens_with_unit
from vocant.text.english.vocabulary import words
from vocant.text.numbers import cardinal, digit_by_digit, year
from vocant.text.rules import Match, Place, rule

BEFORE_DIGITS = words("""
    call dial phone tel telephone fax mobile ext extension zip code pin otp passcode ending
    account id serial isbn issn postcode
""")
BEFORE_LONG_DIGITS = words("# no number order invoice ticket ref reference case box")
BEFORE_PAIRS = words("room suite apt apartment flight route highway interstate boeing model error")
BEFORE_VERSION = words("v version release python node java ruby go ios macos android ubuntu")
LINKS = words("is in with number at on")  # "the code is 1234"


@rule(r"(?<![\w.,])\d{3,15}(?:-\d{4,10})?(?![.,:]?\w|[%-])")
def labelled(match: Match, at: Place) -> str | None:
    """Digits that the word in front gives away."""
    digits, label = match[0], at.before.rstrip(".,:")
    if at.head not in ("", "#"):
        return None
    if label in STATE_WORDS and re.fullmatch(ZIP, digits):
        return in_groups(digits)
    follows_group = len(at.before) == 3 and at.before.isdecimal()  # "call 555 0123"
    cue = at.earlier if label in LINKS or follows_group else at.before
    is_long = len(digits) > 4 and digits.isdecimal() and not digits.endswith("000")
    is_register = len(label) > 1 and label.isupper()  # "PMID 31452104"
    if cue.lower().rstrip(".:") in BEFORE_DIGITS or (
        is_long and (is_register or label.lower() in BEFORE_LONG_DIGITS)
    ):
        spoken = in_groups(digits)
    elif at.before.lower() in BEFORE_PAIRS and len(digits) <= 4 and digits[0] != "0":
        spoken = in_pairs(digits)
    else:
        return None
    return None if is_counted(at.after) else spoken


@rule(r"(?<![\w.,-])(\d++)-(\d++)(?![.,:]?\d)")
def hyphenated(match: Match, at: Place) -> str | None:
    """Two numbers that are no range, by their zeros or their lengths."""
    first, second = match.groups()
    padded = any(part[0] == "0" and len(part) > 2 for part in (first, second))
    lopsided = len(second) > len(first) + 2 or len(first) > max(len(second), 4)
    if not (padded or (lopsided and not second.endswith("0"))) or re.search("hrs|hours", at.after):
        return None
    return None if is_counted(at.after) else in_groups(match[0])


@rule(r"(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d)(?::(\d{1,5}))?")
def ip_address(match: Match, at: Place) -> str:
    address = " dot ".join(map(digit_by_digit, match[0].partition(":")[0].split(".")))
    return f"{address} colon {digit_by_digit(match[1])}" if match[1] else address


@rule(r"\d{1,9}(?:\.(?:\d{1,9}|x\b)){1,9}(?!\d)")
def version(match: Match, at: Place) -> str | None:
    parts = match[0].split(".")
    if len(parts) == 2 and parts[1] != "x" and at.before.lower() not in BEFORE_VERSION:
        return None
    return " point ".join(
        "X" if part == "x" else digit_by_digit(part) if part[0] == "0" else cardinal(part)
        for part in parts
    )


@rule(r"(?<![\w.,])([45]0[1-9])(?=\([a-z]\)|[kK]\b)")
def tax_code(match: Match, at: Place) -> str | None:
    """As in "401(k)"."""
    return in_pairs(match[1]) if at.tail[0] == "(" or match[1] == "401" else None


@rule(r"(?<=[A-Za-z])\d{3,}+(?![.,]\d)|\d{3,}+(?=[A-Za-z])")
def serial(match: Match, at: Place) -> str | None:
    digits = match[0]
    if re.search(r"\dx$", at.head):  # "1920x1080"
        return None
    if not at.head[-1:].isalpha():
        if re.match(r"[pi]\b", at.tail) and len(digits) <= 4:  # "1080p"
            return in_pairs(digits)
        if len(digits) < 5 or opens_with_unit(at.tail):
            return None
    if re.fullmatch(r"(?:19|20)\d\d", digits):  # "FY2024"
        return year(digits)
    is_round = len(digits) <= 4 and digits.endswith("00") and digits[0] != "0"
    return cardinal(digits) if is_round else digit_by_digit(digits)
