"""Units of measure, which are known by the number in front of them."""

import re

from vocant.text.english.vocabulary import (
    bare,
    describes_noun,
    ends_in_number,
    is_name,
    is_plural,
    table,
    words,
)
from vocant.text.numbers import cardinal
from vocant.text.rules import Match, Place, rule

PREFIXES = table("p pico, n nano, μ|u micro, m milli, c centi, k kilo, M mega, G giga, T tera")
# Each symbol, with the prefixes that it is seen with.
METRIC = {
    ("m", "meter"): "nμumck",
    ("g", "gram"): "nμumk",
    ("s", "second"): "pnμm",
    ("l", "liter"): "μmc",
    ("L", "liter"): "μm",
    ("Hz", "hertz"): "kMGT",
    ("W", "watt"): "mkMGT",
    ("Wh", "watt hour"): "kMGT",
    ("V", "volt"): "μmk",
    ("A", "amp"): "μm",
    ("Ah", "amp hour"): "m",
    ("J", "joule"): "kM",
    ("N", "newton"): "k",
    ("Pa", "pascal"): "kMG",
    ("F", "farad"): "pnμu",
    ("Ω", "ohm"): "kM",
    ("mol", "mole"): "μm",
    ("eV", "electron volt"): "kMGT",
    ("B", "byte"): "kMGT",
    ("bit", "bit"): "kMG",
    ("bps", "bit per second"): "kMG",
}
UNITS = {
    prefix + symbol: PREFIXES.get(prefix, "") + name
    for (symbol, name), prefixes in METRIC.items()
    for prefix in ["", *prefixes]
} | table("""
    in inch, ft foot, yd|yds yard, mi mile, nmi nautical mile, ha hectare, ac acre,
    sqft square foot, oz ounce, lb|lbs pound, Kg|KG|kgs kilogram, Km|KM|kms kilometer, t ton,
    mcg microgram, gal gallon, qt quart, pt point, tsp teaspoon, tbsp|Tbsp|tbs|Tbs tablespoon,
    cc C C, sec|secs second, min|mins minute, h|hr|hrs hour, d day, wk|wks week, mo|mos month,
    y|yr|yrs year, mph|MPH mile per hour, kph|kmh kilometer per hour, kn|kt|kts knot,
    mpg mile per gallon, rpm|RPM revolution per minute, bpm|BPM beat per minute,
    fps|FPS frame per second, psi pound per square inch, ppm part per million, dpi dot per inch,
    KB|kb|Kb kilobyte, mb megabyte, Mb megabit, gb gigabyte, Gb gigabit, tb terabyte, PB petabyte,
    KiB kibibyte, MiB mebibyte, GiB gibibyte, TiB tebibyte, Kbps kilobit per second,
    mbps megabit per second, hz hertz, khz|KHz kilohertz, mhz megahertz, ghz gigahertz,
    kw kilowatt, kwh kilowatt hour, hp horsepower, cal calorie, kcal kilocalorie, dB decibel,
    Nm newton meter, hPa hectopascal, atm atmosphere, mmHg millimeter of mercury, px pixel,
    ppb part per billion, bhp brake horsepower, kVA kilovolt amp, mbar millibar, lm lumen,
    kDa kilodalton, mSv millisievert, Mt megaton, ly light year, ct carat, pts point, pcs piece,
    pkg package, doz dozen, sqm square meter, MP megapixel, dL|dl deciliter,
    deg|° degree, °C degree Celsius, °F degree Fahrenheit,
    °K|K kelvin, °N degree north, °S degree south, °E degree east, °W degree west
""")
del UNITS["F"], UNITS["B"]  # "98F" is no capacitance, and "7B" is billions
PLURALS = table("foot feet, inch inches, horsepower horsepower, kelvin kelvin, C C")
NEED_NO_NUMBER = words("kg km cm mg ml mL lb lbs oz mph kph kWh kHz MHz GHz Mbps °C °F °")
ONLY_ATTACHED = words("in d y t ac mo pt ly ct")  # with a space they are other things
SELDOM_UNITS = words("A K N J Ah Pa MP")  # "4A", "4K", "Chapter 2 Ah"
WITH_FULL_STOP = words(
    "in ft yd mi oz lb lbs gal qt tsp tbsp tbs pkg doz sec min mins hr hrs yr yrs"
)
PERIODS = words("second minute hour day night week month year person head share unit user gallon")
POWERS = table("²|2 square, ³|3 cubic")
LENGTHS = words("m mm cm km ft in mi yd s")
BEFORE_TEMPERATURE = words("to at of about around above below reach reached hit")
IN_MILLIONS = words("people users viewers copies units shares tons tonnes visitors years dollars")
SHAPES = table("sq square, cu cubic, fl fluid")
UNIT = r"°[CFKNSEW](?![A-Za-z])|°|[A-Za-zμΩ]{1,5}(?![A-Za-z]|'[a-z]|\.[a-z]\.)"


def opens_with_unit(text: str) -> bool:
    symbol = "°" if text.startswith("°") else bare(text)
    return symbol in UNITS and symbol not in ONLY_ATTACHED and symbol not in SELDOM_UNITS


def is_counted(word: str) -> bool:
    """Whether a number in front of it is a quantity."""
    return is_plural(word) or opens_with_unit(word)


def plural(name: str) -> str:
    noun, rest = re.findall(r"(.*?)((?: (?:per|of) .*)|(?<=degree) .*)?$", name)[0]
    front, _, last = noun.rpartition(" ")
    return f"{front} {PLURALS.get(last, last if last.endswith('hertz') else last + 's')}{rest}"


@rule(rf"({UNIT})([²³]|[23](?!\.\d|\w))?(\.(?![.\w]))?")
def unit(match: Match, at: Place) -> str | None:
    symbol, power, stop = match.groups()
    if symbol not in UNITS or (power and symbol not in LENGTHS):
        return None
    if (singular := _is_singular(symbol, at)) is None:
        return None
    if symbol == "m" and not (at.tail or power or stop) and bare(at.ahead(1)) in IN_MILLIONS:
        return "million"
    timed = symbol == "m" and re.search(r"\dh ?\d+m|m ?\d+s", f"{at.earlier} {at.head}m{at.tail}")
    name = UNITS["min" if timed else symbol]  # "1h 30m"
    name = name if singular else plural(name)
    if power:
        name = f"{name} squared" if symbol == "s" else f"{POWERS[power]} {name}"
    goes_on = symbol in WITH_FULL_STOP and stop and re.match(r"[a-z\d,;(]", at.after)
    return f"{name} ." if stop and not goes_on else name


def _is_singular(symbol: str, at: Place) -> bool | None:
    """None if it is no unit here."""
    amount, earlier, attached = at.before, at.earlier, bool(at.head)
    if at.tail[:1].isdecimal() and symbol not in ("h", "m", "min", "ft", "°"):
        return None  # a serial number, and not "1h30m"
    if amount == "per" or (amount.endswith("/") and _is_rate(amount[:-1], earlier, symbol)):
        return True if symbol not in SELDOM_UNITS else None
    if amount.rstrip(".") in SHAPES:
        amount, earlier, attached = earlier, "", True
    hyphenated = attached and amount.endswith("-") and len(symbol) > 1 and symbol != "in"
    number = re.search(r"(?<![A-Za-z\d])(?:\d+(?:h|m|min|°|x))*([\d.,/]*\d)-?$", amount)
    if not (number or ends_in_number(amount)) or (amount.endswith("-") and not hyphenated):
        return False if symbol in NEED_NO_NUMBER else None
    if not number and amount[-1].isdecimal():
        return None  # "W2s"
    if symbol in SELDOM_UNITS and not (number and "." in number[1] and len(symbol) == 1):
        return None
    if symbol in ONLY_ATTACHED and not attached and not _is_inches(symbol, at):
        return None
    if not number:
        return False
    part = re.fullmatch(r"\d/\d+", number[1]) and not earlier.isdecimal()
    describes = hyphenated or describes_noun(earlier, at)
    return bool(describes or part or (number[1] == "1" and not re.search(r"\d-1$", amount)))


def _is_inches(symbol: str, at: Place) -> bool:
    return symbol == "in" and (at.word[at.end - 1] in ".²³" or at.earlier in ("ft", "ft."))


def _is_rate(above: str, earlier: str, below: str) -> bool:
    symbol = re.sub(r"^[^A-Za-zμ°]*|[²³23]$", "", above)
    if not symbol or any(sign in above for sign in "$£€¥"):
        return bool(above) and any(map(str.isdecimal, above))
    counted = above[0].isdecimal() or ends_in_number(earlier)
    return counted or symbol in NEED_NO_NUMBER or (symbol + below) in ("ms", "MBs", "GBs")


@rule(r"/(?=([A-Za-zμ]+))")
def per(match: Match, at: Place) -> str | None:
    measure = match[1] in PERIODS or (match[1] in UNITS and match[1] not in SELDOM_UNITS)
    return "per" if measure and _is_rate(at.head, at.earlier, match[1]) else None


@rule(r"(sq|cu|fl)\b\.?")
def shape(match: Match, at: Place) -> str | None:
    return SHAPES[match[1]] if bare(at.after) in UNITS else None


@rule(r"[CF](?![A-Za-z\d])")
def temperature_scale(match: Match, at: Place) -> str | None:
    scale = {"C": "Celsius", "F": "Fahrenheit"}[match[0]]
    if at.before.endswith("°") or at.before in ("degrees", "degree", "deg"):
        return scale
    # Unlike a seat's number, a temperature is negative, decimal or an oven's, or has a cue.
    telling = re.fullmatch(r"-\d+|-?\d+\.\d|[1-4]\d[05]", at.head)
    cued = at.head.isdecimal() and at.earlier in BEFORE_TEMPERATURE
    return f"degrees {scale}" if telling or cued else None


@rule(r"""(?<![\w.])(\d\d?)(?:'(\d\d?)(?:"|'')?(?!\w)|("|''|')(?!\w))""")
def feet_and_inches(match: Match, at: Place) -> str | None:
    number, inches, mark = match.groups()
    if at.head.endswith("°"):
        names = ["minute", "second"]
    elif mark and _closes_quotation(mark[0], at):
        return None
    else:
        names = ["foot", "inch"]
    counts = [number, inches] if inches else [number] if mark == "'" else [None, number]
    singular = describes_noun(at.before, at)
    return " ".join(
        f"{cardinal(count)} {name if singular or count == '1' else plural(name)}"
        for count, name in zip(counts, names, strict=False)
        if count
    )


@rule(r'(?<=\d)"(?!\w)')
def inch_mark(match: Match, at: Place) -> str | None:
    """After a fraction, a decimal or a pair of sides."""
    if not re.search(r"\d[/.x]\d+$", at.head) or at.in_quotation:
        return None
    return "inch" if re.fullmatch(r"\d/\d+", at.head) and not at.earlier.isdecimal() else "inches"


def _closes_quotation(mark: str, at: Place) -> bool:
    """As it does if one is open, or if the number is part of a name: Apollo 13, UTF-8."""
    if re.search("[A-Za-z]-$", at.head):
        return True
    near = [*at.recent, at.word[: at.start][-20:]]
    opened = any(word.lstrip("([").startswith(mark) for word in near)
    return (at.in_quotation if mark == '"' else opened) or is_name(at.before)
