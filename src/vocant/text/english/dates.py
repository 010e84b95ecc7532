"""Dates, years and decades."""

import re
from collections.abc import Sequence

from vocant.text.english.vocabulary import MONTHS, WEEKDAYS, bare, is_plural, words
from vocant.text.numbers import cardinal, ordinal, year
from vocant.text.rules import Match, Place, rule

MONTH_NAMES = {short.lower(): name for name in MONTHS for short in (name, name[:3])}
MONTH_NAMES["sept"] = "September"
WEEKDAY_NAMES = {day[:3]: day for day in WEEKDAYS}
WEEKDAY_NAMES |= {"Tues": "Tuesday", "Thur": "Thursday", "Thurs": "Thursday"}
ALSO_WORDS = words("jan mar may march sun sat wed mon")
YEAR = r"(?:1\d|20)\d\d"
DAY = r"(?:[12]\d|3[01]|0?[1-9])"
ANY_DAY = rf"{DAY}(?:st|nd|rd|th)?"
BEFORE_DATE = words("on due until since before after dated")
BETWEEN_DAYS = words("and or to through until & -")
BEFORE_DECADE = words("the early mid late his her my your our their roaring and or to")
BEFORE_DURATION = words("in for after every within about under over took takes wait timeout of")


def month_of(word: str) -> str | None:
    return MONTH_NAMES.get(word.strip(".-/").lower())


def is_calendar_name(word: str) -> bool:
    return word[:1].isupper() and bool(month_of(word) or _is_weekday(word))


def _is_weekday(word: str) -> bool:
    return (name := word.rstrip(".,")) in WEEKDAY_NAMES or name.title() in WEEKDAYS


def spell_date(order: str, fields: Sequence[str]) -> str | None:
    """`order` is such as "dmy". None if there is no such date."""
    given = dict(zip(order, fields, strict=True))
    if not (1 <= int(given.get("m", 1)) <= 12 and 1 <= int(given.get("d", 1)) <= 31):
        return None
    month = MONTHS[int(given["m"]) - 1] if "m" in given else ""
    day = ordinal(given["d"]) if "d" in given else ""
    spoken = f"the {day} {month and 'of'} {month}" if order[0] == "d" else f"{month} {day}"
    return f"{spoken} {spell_year(given['y'])}" if "y" in given else spoken


def spell_year(digits: str) -> str:
    if digits == "00":
        return year("2000")
    return in_pair(digits) if len(digits) == 2 else year(digits)


def in_pairs(digits: str) -> str:
    """Three or four digits, as of a house: "nine oh five"."""
    if digits.endswith("000"):
        return cardinal(digits)
    return f"{cardinal(digits[:-2])} {'hundred' if digits[-2:] == '00' else in_pair(digits[-2:])}"


def in_pair(digits: str) -> str:
    """Two digits, as of minutes: "oh five"."""
    return f"oh {cardinal(digits[1])}" if digits[0] == "0" else cardinal(digits)


@rule(r"(?<![\d./-])(\d{4}|\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d?)(?!\d|\2\d)(T(?=\d))?")
def numeric_date(match: Match, at: Place) -> str | None:
    first, mark, second, third, time = match.groups()
    if len(first) == 4 and len(third) <= 2:
        spoken = spell_date("ymd", [first, second, third])
    elif len(third) == 4 or (len(third) == 2 and (mark == "/" or len(first + second) == 4)):
        if mark == "." and len(third) == 2:
            return None  # a version
        order = "dmy" if int(first) > 12 else "mdy"  # as in America, where it can be
        spoken = spell_date(order, [first, second, third])
    else:
        return None
    return spoken and _without_second_article(spoken, at) + (" at" if time else "")


@rule(r"(?<![\d/-])(?:(0[1-9])/(\d{4})|(20[1-9]\d)-(0[1-9]))(?![\d/-])")
def month_and_year(match: Match, at: Place) -> str | None:
    return spell_date("my", [match[1] or match[4], match[2] or match[3]])


@rule(r"(?<![\d/])(\d\d?)/(\d\d?)(?![\d/])")
def month_and_day(match: Match, at: Place) -> str | None:
    if not (at.before.lower() in BEFORE_DATE or _is_weekday(at.before)) or at.after == "of":
        return None  # a fraction
    return spell_date("dm" if int(match[1]) > 12 else "md", match.groups())


@rule(rf"(?<![\w.,:])({DAY})(?i:st|nd|rd|th)?(?![.,:]?\d|%)(?:-(?=[A-Za-z])|(?=(-{DAY})(?!\d)))?")
def day(match: Match, at: Place) -> str | None:
    digits, until = match.groups()  # "3-5 May"
    if _follows_month(at):
        return None if at.tail[:1].isalpha() else ordinal(digits)
    if at.tail and at.tail != until:
        distance = 0
    elif not at.tail and at.ahead(1) in BETWEEN_DAYS and re.fullmatch(ANY_DAY, at.ahead(2)):
        distance = 3
    else:
        distance = 1
    month = at.ahead(distance) if distance else at.tail
    if not (month[:1].isalpha() and month_of(name := bare(month))):
        return None
    if name in ALSO_WORDS and not re.match(r"\d{4}", at.ahead(distance + 1)):
        return None  # "5 may go"
    last = not until and distance < 3
    return _without_second_article(f"the {ordinal(digits)}{' of' if last else ''}", at)


def _follows_month(at: Place) -> bool:
    before = at.before
    if at.head.endswith("-") and at.head[0].isdecimal():  # "May 3-5"
        before = at.earlier
    elif at.head.endswith("-") and re.fullmatch(ANY_DAY, at.earlier) and not at.tail:
        return False  # "5 June-7 July"
    elif before in BETWEEN_DAYS and re.fullmatch(ANY_DAY, at.earlier):  # "May 3 and 5"
        before = "" if is_plural(at.after) or month_of(bare(at.after)) else at.behind(3)
    # A full stop after a month's whole name ends a sentence.
    return bool(name := month_of(before)) and before.title() != f"{name}."


def _without_second_article(spoken: str, at: Place) -> str:
    return spoken.removeprefix("the ") if at.before.lower() == "the" else spoken


@rule(r"([A-Za-z]{3,5})(?![A-Za-z'])(\.)?")
def short_name(match: Match, at: Place) -> str | None:
    """Of a month or a weekday."""
    short, stop = match.groups()
    name = MONTH_NAMES.get(short.lower()) or WEEKDAY_NAMES.get(short)
    if not name or len(name) == len(short):
        return None
    after_day = re.fullmatch(r"\d\d?(?:st|nd|rd|th)?[-/]?", at.before)
    sure = after_day or (short.lower() not in ALSO_WORDS and short.istitle())
    if stop and not (sure or short.istitle()):
        is_word = short in ("mar", "sun", "sat", "wed")  # which may end a sentence
        return name if not is_word and at.after[:1].isdecimal() else None
    following = at.after.lstrip("-/'") if at.tail != "," else at.ahead(1)
    dated = following[:1].isdecimal() or is_calendar_name(bare(following))
    if not (
        sure or dated or is_calendar_name(at.head.rstrip("-")) or (stop and following[:1].islower())
    ):  # "Sat. morning"
        return None
    return f"{name} ." if stop and not dated and not following[:1].islower() else name


@rule(r"(?<![\w.,])(')?(\d{2,4})'?s\b")
def decade(match: Match, at: Place) -> str | None:
    """Or any other number in the plural, as in "100s of B-52s"."""
    elided, digits = match.groups()
    if re.fullmatch(r"[A-Z]+-", at.head):
        return _plural(in_pairs(digits) if len(digits) > 2 else cardinal(digits))
    if digits in ("10", "100", "1000") and at.after == "of":
        return _plural(cardinal(digits).removeprefix("one "))
    if not re.fullmatch(r"(?:1\d|20)?[1-9]0|[12]\d00|00|[1-9]\d0", digits):
        return None
    if len(digits) < 4 and not elided and "'" not in match[0]:
        cue = at.before.lower().rstrip("-")
        paired = cue.endswith("0s") and len(cue) > 3
        late = len(digits) == 2 and digits >= "70" and cue not in BEFORE_DURATION
        if not (paired or late or cue in BEFORE_DECADE):
            return None  # seconds
    return _plural(year("2000" if digits == "00" else digits))


def _plural(spoken: str) -> str:
    if spoken.endswith("y"):
        return f"{spoken[:-1]}ies"
    return spoken + ("es" if spoken.endswith("x") else "s")
