"""Classes of words that tell how a neighbour is read."""

import re
from itertools import takewhile

from vocant.text.rules import Place


def words(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


def table(listing: str) -> dict[str, str]:
    """From "kg kilogram, mph|MPH miles per hour"."""
    entries = (entry.strip().partition(" ") for entry in listing.split(","))
    return {key: value for keys, _, value in entries for key in keys.split("|")}


def bare(word: str) -> str:
    """The letters that a word opens with."""
    return letters[1] if (letters := LETTERS.match(word)) else ""


def is_name(word: str) -> bool:
    """Whether it has a capital for some better reason than that it opens a sentence."""
    return (letters := bare(word))[:1].isupper() and letters.lower() not in COMMON


def opens_sentence(word: str) -> bool:
    """Or the text has ended."""
    letters = bare(word)
    initial = len(letters) == 1 and word.endswith(".")
    return not word or (letters[:1].isupper() and letters.lower() in COMMON and not initial)


def next_word(at: Place) -> str:
    return at.tail.strip("\"')]") or at.ahead(1)


def full_stop(at: Place) -> str:
    """What is heard of an abbreviation's full stop, where the next word may be a name."""
    return " ." if opens_sentence(next_word(at)) else ""


def describes_noun(article: str, at: Place) -> bool:
    """Whether a quantity is singular, as in "a five dollar bill" and "the five dollar bills"."""
    if at.tail:
        return False
    if article.lower() in ("a", "an"):
        return at.ahead(1) not in COMMON
    return not at.word.endswith(".") and bare(at.ahead(1)) in MEASURED


def digit_groups(at: Place) -> tuple[list[str], list[str]]:
    """The numbers that only spaces part from this one: those before it, and those after."""
    earlier = [] if at.head else [*takewhile(str.isdecimal, map(at.behind, range(1, 5)))]
    later: list[str] = []
    ended = bool(at.tail)
    while not ended and len(later) < 4 and (group := GROUP.match(at.ahead(len(later) + 1))):
        later.append(group[1])
        ended = bool(group[2])
    return earlier[::-1], later


def is_plural(word: str) -> bool:
    noun = bare(word)
    regular = noun.endswith("s") and not noun.endswith(("ss", "us", "is")) and len(noun) > 3
    return noun in IRREGULAR_PLURALS or (regular and noun.islower() and noun not in NO_PLURALS)


def ends_in_number(word: str) -> bool:
    return word[-1:].isdecimal() or word.lower() in SCALES


def opens_with_number(word: str) -> bool:
    return word.lstrip("-+$£€¥.(")[:1].isdecimal()


LETTERS = re.compile(r"[\"'(\[]*([A-Za-z]+)")
GROUP = re.compile(r"(\d+)([.,;:!?)]*)$")
SCALES = words("hundred thousand million billion trillion quadrillion lakh crore")
MONTHS = [
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
]  # fmt: skip
WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
# Words that are seldom names, so that a capital shows the start of a sentence.
COMMON = words("""
    a about after again all also although an and another any are as at be because before both but
    by can could did do does don during each even every everyone finally for from had has have he
    her here his how however i if in instead is it its just later let many maybe meanwhile more
    most my neither never next no nobody nor not nothing now of oh on once one only or other our
    perhaps please see she should since so some someone soon still such thank thanks that the their
    then there these they this those though thus to today tomorrow unless until was we well were
    what when where which while who why with without would yes yesterday yet you your
""")
# Nouns that a price or a size describes. Any other word after "the $20" might be a verb, as
# many of their plurals are: "$50 funds a class".
MEASURED = words("""
    acquisition bag barrel battery bid bill bond bonus bottle box budget cable card check cheque
    coin contract deal deficit deposit discount donation drive engine fare fee fine fund gift grant
    hike house investment journey limit loan mark note pack package payment penalty plan prize
    program project race radius refund reward sack salary screen settlement tank tax ticket tip
    trail trip voucher bags bills bottles boxes cards coins fees fines loans notes tickets vouchers
""")
BEFORE_LETTER = words("""
    appendix class exhibit figure grade group hepatitis option part plan point section series team
    type vitamin
""")
IRREGULAR_PLURALS = words(
    "people youth personnel men women children feet teeth mice sheep fish staff police"
)
NO_PLURALS = words("""
    does says seems marks brings comes begins ends looks makes shows remains sometimes perhaps
    always towards afterwards onwards whereas besides
""")
