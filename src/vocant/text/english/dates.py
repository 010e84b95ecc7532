"""Dates, years, decades and times of day."""

import re
from collections.abc import Sequence

from vocant.text.english.vocabulary import MONTHS, WEEKDAYS, bare, ends_in_number, is_name, words
from vocant.text.numbers import cardinal, ordinal, year
from vocant.text.rules import Match, Place, rule

MONTH_NAMES = {short.lower(): name for name in MONTHS for short in (name, name[:3])}
MONTH_NAMES["sept"] = "September"
WEEKDAY_NAMES = {day[:3]: day for day in WEEKDAYS}
WEEKDAY_NAMES |= {"Tues": "Tuesday", "Thur": "Thursday", "Thurs": "Thursday"}
ALSO_WORDS = words("jan mar may march sun sat wed mon")
MERIDIEM = r"(?i:[ap]\.?m)(?![A-Za-z])"
DAY = r"(?:[12]\d|3[01]|0?[1-9])"
BEFORE_DATE = words(f"on due until since before after dated {' '.join(WEEKDAYS).lower()}")
BEFORE_DECADE = words("the early mid late his her my your our their roaring and or to")
BEFORE_DURATION = words("in for after every within about under over took takes wait timeout of")


def month_of(word: str) -> str | None:
    return MONTH_NAMES.get(word.strip(".-/").lower())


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
    return in_pair(digits) if len(digits) == 2 else year(digits)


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
    if at.before.lower().rstrip(".,") not in BEFORE_DATE or at.after == "of":
        return None  # a fraction
    return spell_date("dm" if int(match[1]) > 12 else "md", match.groups())


@rule(rf"(?<![\w.,:])({DAY})(?i:st|nd|rd|th)?(?![.,:]?\d|%)(?:-(?=[A-Za-z])|(?=(-{DAY})(?!\d)))?")
def day(match: Match, at: Place) -> str | None:
    digits, until = match.groups()  # "3-5 May"
    before = at.earlier if at.head[:1].isdecimal() and at.head[-1] == "-" else at.before
    # A full stop after a month's whole name ends a sentence.
    if (name := month_of(before)) and before.title() != f"{name}.":
        return None if at.tail[:1].isalpha() else ordinal(digits)
    month = at.ahead(1) if until else at.after
    if not (month[:1].isalpha() and month_of(bare(month))):
        return None
    if bare(month) in ALSO_WORDS and not re.match(r"\d{4}", at.ahead(1 if at.tail else 2)):
        return None  # "5 may go"
    return _without_second_article(f"the {ordinal(digits)}{'' if until else ' of'}", at)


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
    sure = after_day or (short.lower() not in ALSO_WORDS and not short.islower())
    if stop and not (sure or short.istitle()):
        is_word = short in ("mar", "sun", "sat", "wed")  # which may end a sentence
        return name if not is_word and at.after[:1].isdecimal() else None
    following = at.after.lstrip("-/") if at.tail != "," else at.ahead(1)
    dated = following[:1].isdecimal() or month_of(following) or bare(following) in WEEKDAY_NAMES
    if not (sure or dated or (stop and following[:1].islower())):  # "Sat. morning"
        return None
    return f"{name} ." if stop and not dated and not following[:1].islower() else name


@rule(r"(?<![\w.,])(')?((?:1\d|20)?[1-9]0|[12]\d00|00)'?s\b")
def decade(match: Match, at: Place) -> str | None:
    elided, digits = match.groups()
    if len(digits) == 2 and not elided and "'" not in match[0]:
        cue = at.before.lower().rstrip("-")
        paired = cue.endswith("0s") and len(cue) > 3
        if not (paired or cue in BEFORE_DECADE or (digits >= "70" and cue not in BEFORE_DURATION)):
            return None  # seconds
    spoken = "two thousand" if digits == "00" else year(digits)
    return spoken[:-1] + "ies" if spoken.endswith("y") else spoken + "s"


@rule(r"(?<![\d:])(\d\d?):([0-5]\d):([0-5]\d)(?!:?\d)")
def duration(match: Match, at: Place) -> str:
    hours, minutes, seconds = (
        f"{cardinal(count)} {unit}{'' if int(count) == 1 else 's'}"
        for count, unit in zip(match.groups(), ["hour", "minute", "second"], strict=True)
    )
    return f"{hours} {minutes} and {seconds}"


@rule(r"(?<![\d:.])([01]?\d|2[0-4])([:.])([0-5]\d)(?!:?\d)")
def time_of_day(match: Match, at: Place) -> str | None:
    hour, mark, minute = match.groups()
    if (mark == "." or minute == "00") and re.match(MERIDIEM, at.after):
        return cardinal(hour) + ("" if minute == "00" else f" {in_pair(minute)}")
    if mark == ".":
        return None
    if minute == "00":
        on_dial = 0 < int(hour) <= 12 and bare(at.after) not in ("hrs", "hours")
        return cardinal(hour) + (" o'clock" if on_dial else " hundred")
    return f"{cardinal(hour)} {in_pair(minute)}"


@rule(r"(?i)([ap])(\.?)m(?![A-Za-z'])(\.(?!\.))?")
def meridiem(match: Match, at: Place) -> str | None:
    letter, dotted, stop = match.groups()
    if not (dotted or ends_in_number(at.before)):
        return None
    if stop and dotted:
        following = at.after.strip("\"')") or at.ahead(1)
        dated = bare(following) in (*WEEKDAYS, *MONTHS, "Eastern", "Central", "Pacific")
        zone = is_name(following) and bare(following).isupper()
        stop = not following or (bare(following)[:1].isupper() and not (dated or zone))
    return f"{letter.upper()} M{' .' if stop else ''}"


@rule(r"(?:[ecmp][sd]t|gmt|utc|cet)\b")
def time_zone(match: Match, at: Place) -> str | None:
    timed = ends_in_number(at.before) or re.search(rf"{MERIDIEM}\.?$", at.before)
    return " ".join(match[0].upper()) if timed else None
