"""Numbers that name something and count nothing: telephones, versions, serials and addresses."""

import re

from vocant.text.english.dates import in_pair
from vocant.text.english.units import opens_with_unit
from vocant.text.english.vocabulary import bare, is_name, is_plural, table, words
from vocant.text.numbers import cardinal, digit_by_digit
from vocant.text.rules import Match, Place, rule

BEFORE_DIGITS = words("""
    call dial phone tel telephone fax mobile ext extension zip code pin otp passcode ending
    account id serial
""")
BEFORE_VERSION = words("v version release python node java ruby go ios macos android ubuntu")
STREETS = table("""
    St Street, Ave|Av Avenue, Blvd Boulevard, Rd Road, Dr Drive, Ln Lane, Ct Court, Pl Place,
    Sq Square, Hwy|hwy Highway, Pkwy Parkway, Expy Expressway, Fwy Freeway, Ter Terrace, Cir Circle
""")
STREET_WORDS = {*STREETS, *STREETS.values(), "Way", "st", "ave"}
COMPASS = table("""
    N North, S South, E East, W West, NE Northeast, NW Northwest, SE Southeast, SW Southwest
""")
STATES = table("""
    AL Alabama, AK Alaska, AZ Arizona, AR Arkansas, CA California, CO Colorado, CT Connecticut,
    DE Delaware, FL Florida, GA Georgia, HI Hawaii, ID Idaho, IL Illinois, IN Indiana, IA Iowa,
    KS Kansas, KY Kentucky, LA Louisiana, ME Maine, MD Maryland, MA Massachusetts, MI Michigan,
    MN Minnesota, MS Mississippi, MO Missouri, MT Montana, NE Nebraska, NV Nevada,
    NH New Hampshire, NJ New Jersey, NM New Mexico, NY New York, NC North Carolina,
    ND North Dakota, OH Ohio, OK Oklahoma, OR Oregon, PA Pennsylvania, RI Rhode Island,
    SC South Carolina, SD South Dakota, TN Tennessee, TX Texas, UT Utah, VT Vermont, VA Virginia,
    WA Washington, WV West Virginia, WI Wisconsin, WY Wyoming
""")
STATE_WORDS = {*STATES, *(name.split()[-1] for name in STATES.values())}
STATES_ONLY_WITH_ZIP = words("AL AR CO CT DE HI ID IN LA MA MD ME MS OH OK OR PA VA")
SPACED_TELEPHONE = r"\d{3} \d{3} \d{4}(?![.,]?\d)"
DIALLING = r" (?:\+\d{1,3}(?: \(?\d{1,5}\)?){0,4}|(?:\(\d{3}\)|\(?0\d{2,4}\)?)(?: \d{3,4})?)$"
ZIP = r"\d{5}(?:-\d{4})?(?!\d)"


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
    if not _is_dialled(at) and (is_range or opens_with_unit(at.after) or is_plural(at.after)):
        return None
    return in_groups(match[0])


@rule(r"(?<![\w.,])\d{1,15}(?:-\d{4})?(?![.,:]?\w|[%-])")
def dialled(match: Match, at: Place) -> str | None:
    """One group of a number that is written with spaces, or digits that their label gives away."""
    digits = match[0]
    closed = at.tail == ")" and len(digits) in (2, 3, 4)
    is_prefix = digits[0] == "0" and len(digits) in (4, 5)
    may_open = at.head == "+" or closed or (not at.tail and (len(digits) == 3 or is_prefix))
    if may_open and _opens_telephone(digits, at):
        return f"{in_groups(digits)} ,"
    if _is_dialled(at):
        goes_on = at.tail in ("", ")") and at.ahead(1).lstrip("(")[:1].isdecimal()
        return in_groups(digits) + (" ," if goes_on else "")
    if len(digits) < 3 or at.head not in ("", "#"):
        return None
    cue = at.earlier if at.before in ("is", "in", "with", "number", "at", "on") else at.before
    if cue.lower().rstrip(".:") in BEFORE_DIGITS and not is_plural(at.after):
        return in_groups(digits)
    state = at.before.rstrip(",")
    if state in STATE_WORDS and re.fullmatch(ZIP, digits):
        return in_groups(digits)
    return None


def _opens_telephone(digits: str, at: Place) -> bool:
    if at.head == "+":
        return len(digits) <= 3 and not at.tail and bool(re.match(r"\(?\d", at.ahead(1)))
    if re.match(r"\d{3,4}-\d{4}", at.ahead(1)):
        return True
    middle = at.ahead(1)
    if digits[0] == "0":  # a trunk prefix
        return bool(re.match(r"\d{3,}", middle))
    return middle.isdecimal() and bool(
        re.match(SPACED_TELEPHONE, f"{digits} {middle} {at.ahead(2)}")
    )


def _is_dialled(at: Place) -> bool:
    """Whether the words before are the start of a telephone number."""
    before = at.before
    if not before.rstrip(")")[-1:].isdecimal():
        return False
    recent = " ".join(at.recent)
    if ("+" in recent or "(" in recent or " 0" in recent) and re.search(DIALLING, recent):
        return True
    if len(before) != 3:
        return False
    own = at.word[at.start : at.end]
    return any(
        re.match(SPACED_TELEPHONE, groups)
        for groups in (f"{at.earlier} {before} {own}", f"{before} {own} {at.after}")
    )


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
    return _in_pairs(match[1]) if at.tail[0] == "(" or match[1] == "401" else None


@rule(r"(?<=[A-Za-z])\d{3,}+(?![.,]\d)|\d{3,}+(?=[A-Za-z])")
def serial(match: Match, at: Place) -> str | None:
    digits = match[0]
    if re.search(r"\dx$", at.head):  # "1920x1080"
        return None
    if not at.head[-1:].isalpha():
        if re.match(r"[pi]\b", at.tail) and len(digits) <= 4:  # "1080p"
            return _in_pairs(digits)
        if len(digits) < 5 or opens_with_unit(at.tail):
            return None
    is_round = len(digits) <= 4 and digits.endswith("00") and digits[0] != "0"
    return cardinal(digits) if is_round else digit_by_digit(digits)


@rule(r"(?<![\w.,-])[1-9]\d{2,3}(?!\S)")
def house_number(match: Match, at: Place) -> str | None:
    return _in_pairs(match[0]) if _street_follows(at) else None


@rule(r"(?<![\w.'])([NS][EW]?|[EW])\.?(?!\S)")
def compass_point(match: Match, at: Place) -> str | None:
    return COMPASS[match[1]] if at.before.isdecimal() and _street_follows(at) else None


def _street_follows(at: Place) -> bool:
    for count in range(1, 5):
        word = at.ahead(count)
        if count > 1 and bare(word) in STREET_WORDS:
            return True
        if not re.fullmatch(r"[A-Z][a-z]*|[NSEW]\.|[NS][EW]|\d+(?:st|nd|rd|th)", word):
            break
    return False


def _in_pairs(digits: str) -> str:
    if digits.endswith("000"):
        return cardinal(digits)
    return f"{cardinal(digits[:-2])} {'hundred' if digits[-2:] == '00' else in_pair(digits[-2:])}"


@rule(r"[A-Z]{2}(?![\w'])")
def state(match: Match, at: Place) -> str | None:
    if match[0] not in STATES or at.head or not is_name(at.before):
        return None
    after_town = at.before.endswith(",") and not at.before.isupper()
    if after_town and match[0] not in STATES_ONLY_WITH_ZIP:
        return STATES[match[0]]
    return STATES[match[0]] if at.tail in ("", ",") and re.match(ZIP, at.ahead(1)) else None
