"""Times of day, and the durations that are written like them."""

import re

from vocant.text.english.dates import in_pair
from vocant.text.english.vocabulary import MONTHS, WEEKDAYS, bare, ends_in_number, is_name
from vocant.text.numbers import cardinal, digit_by_digit
from vocant.text.rules import Match, Place, rule

MERIDIEM = r"(?i:[ap]\.?m)(?![A-Za-z])"
ZONE = r"(?i:[ecmp][sd]t|gmt|utc|bst|ces?t)\b"


@rule(r"(?<![\d:])(\d\d?):([0-5]\d):([0-5]\d)(?:\.(\d+))?(?!:?\d)")
def with_seconds(match: Match, at: Place) -> str:
    hour, minute, second, decimals = match.groups()
    seconds = f"{cardinal(second)} {_point(decimals)} seconds" if decimals else ""
    seconds = seconds or _count(second, "second")
    on_clock = at.before == "at" and hour != "0"  # and not a place in a recording
    if on_clock or at.head.endswith("T") or re.match(rf"{MERIDIEM}|{ZONE}|Z\b", at.after):
        return _time(hour, minute, at) + (f" and {seconds}" if decimals or int(second) else "")
    return f"{_count(hour, 'hour')} {_count(minute, 'minute')} and {seconds}"


@rule(r"(?<![\d:.])([01]?\d|2[0-4])([:.])([0-5]\d)(?!:?\d|,\d{3})(?:\.(\d+))?")
def time_of_day(match: Match, at: Place) -> str | None:
    hour, mark, minute, decimals = match.groups()
    if mark == "." and (decimals or not re.match(MERIDIEM, at.after)):
        return None
    if decimals:  # a runner's minutes and seconds
        return f"{cardinal(hour)} {in_pair(minute)} {_point(decimals)}"
    return _time(hour, minute, at)


def _time(hour: str, minute: str, at: Place) -> str:
    if minute != "00":
        return f"{cardinal(hour)} {in_pair(minute)}"
    is_offset = re.search(rf"{ZONE}[-+]$", at.head)
    if is_offset or re.match(rf"{MERIDIEM}|noon|midnight", at.after):
        return cardinal(hour)
    on_dial = 0 < int(hour) <= 12 and bare(at.after) not in ("hrs", "hours")
    return cardinal(hour) + (" o'clock" if on_dial else " hundred")


def _count(digits: str, unit: str) -> str:
    return f"{cardinal(digits)} {unit}{'' if int(digits) == 1 else 's'}"


def _point(decimals: str) -> str:
    return f"point {digit_by_digit(decimals)}"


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


@rule(ZONE)
def time_zone(match: Match, at: Place) -> str | None:
    timed = ends_in_number(at.before) or re.search(rf"{MERIDIEM}\.?$", at.before)
    return " ".join(match[0].upper()) if timed else None
