"""Words: which are said, and which are spelled out."""

import re

from vocant.text.english.vocabulary import BEFORE_LETTER, COMMON, bare, words
from vocant.text.rules import Match, Place, rule

ONSET = (
    "(?:[BCFGP][LR]|[DT][RW]|[CPSTW]H|S[CKLMNPTW]|S[CPT]R|SPL|[CST]HR|SCH|SPH|S?QU|KN|GN|WR|GH"
    "|[B-DF-HJ-NPR-TV-Z])"
)
CODA = (
    "(?:GHT?|[LNR]?T?CH|[FLMNPRX]?TH|NGTH|[MR]?PH|R?SH|CK|[CFPSX]T|[LR][BDFKLMNPT]|R[CG]|RLD|RST"
    "|MPT?|M[BN]|HN|N[CDGKTX]|S[CKMP]|W[DKLN]|GN|BT|FF|SS|TT|ZZ|GG|DD|NN|[B-DF-HK-NPR-TV-XZ])S?"
)
# Its ends are those of an English word, and between vowels are at most four consonants.
PRONOUNCEABLE = rf"{ONSET}?[AEIOUY]++(?:[^AEIOUY]{{1,4}}+[AEIOUY]++)*(?:{CODA})?"
SYLLABLE = re.compile("[^AEIOUa-z][AEIOU][^AEIOUHJQVa-z]")
LIKE_INITIALS = "[AEIOU][^AEIOUY]{2}[AIOU]|..AA"  # "UCLA" and "RIAA", which few words resemble
SHORT_WORDS = COMMON | words("""
    am go me up us ah ha hi ye ace act add age ago aid aim air ape arm art ash ask ate bee buy bye
    cry day die dry due ear eat egg end era eve eye fee few fly guy hey ice ill ink joy key lie off
    oil old out owl own pay pie say sea shy six sky spy tea ten tie toe too try two use way wow
    mac pro bad bag ban bar bat bed bet big bit box boy bug bus cap car cat cup cut dad dig dog dot
    fan far fat fax fit fix fog fox fun gap gas get god got gum gun gym hat him hit hot hub hug
    jam jet job kid kit lab law lay leg lid lot low mad man map max men met mid min mix mom mud
    net new nut pan pen pet pin pop pot put ran raw red run sad saw set sex sin sir sit son sum sun
    tab tag tap tax ten tip top toy van vet war web wet win won yet zen zip zoo bob sam tom san los
""")
ALSO_INITIALS = words("AM IT US WHO")
SPELLED = words("""
    ADHD ASAP AARP ICBM IEEE NAACP UEFI UNHCR USAF USPS UUID YMCA YWCA OECD ISBN IAEA NYSE
""")
ACRONYMS = words("""
    RAM ROM SIM GIF LAN WAN DOS PAC VAT PAL COM CAD NOAA OSHA JSON JPEG MPEG YAML TOML NASDAQ
    ALSO INTO ONTO UNDO ALTO ANTI INFO ECHO OSLO EXPO PEP XOR
""")
SPELLED_IN_ANY_CASE = words("aka asap fyi idk imo omg diy doi utf api url usb cpu gpu faq")
WITHOUT_VOWELS = words("hm hmm hmmm mm mmm sh shh shhh psst pst brr grr tsk zzz nth hmph pfft cwm")
PARTS = r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|(?:Ma?c(?=[A-Z][a-z]))?[A-Z]?[a-z]+"


def spell_letters(word: str) -> str:
    """A run of letters: in parts if it has capitals within, and spelled where it cannot be said."""
    if re.fullmatch("[A-Z][a-z][A-Z]", word):  # "YoY", "IoT"
        return " ".join(word.upper())
    if word.islower() or word.istitle():
        return _part(word)
    if (stressed := re.fullmatch("([A-Z]+)[a-z]{3,}", word)) and stressed[1].lower() in COMMON:
        return word.lower()  # "ANYbody"
    return " ".join(map(_part, re.findall(PARTS, word)))


def _part(part: str) -> str:
    if len(part) > 2 and part[-1] == "s" and part[:-1].isupper():  # "CPUs"
        spoken = _part(part[:-1])
        return f"{spoken}'s" if " " in spoken else f"{spoken}s"
    if len(part) == 1:
        return part
    if part.isupper():
        return part.lower() if _is_said(part) else " ".join(part)
    sayable = re.search("[aeiouyAEIOUY]", part) or part.lower() in WITHOUT_VOWELS or part == "Ng"
    return part if sayable and part not in SPELLED_IN_ANY_CASE else " ".join(part.upper())


def _is_said(capitals: str) -> bool:
    if capitals in SPELLED or capitals in ALSO_INITIALS:
        return False
    if capitals.lower() in SHORT_WORDS or capitals in ACRONYMS:
        return True
    if len(capitals) <= 3 or re.fullmatch(LIKE_INITIALS, capitals):
        return False
    if len(capitals) > 6:
        return bool(re.match("[^AEIOUY]{0,4}[AEIOUY]", capitals))
    return bool(re.fullmatch(PRONOUNCEABLE, capitals))


@rule(r"([A-Za-z]+)((?:'[A-Za-z]+)*)")
def word(match: Match, at: Place) -> str:
    stem, ending = match.groups()
    may_be_word = stem in ALSO_INITIALS or (len(stem) == 3 and SYLLABLE.fullmatch(stem))
    if may_be_word and _among_shouted_words(at):
        return match[0].lower()
    if stem.isupper() and len(stem) == 2 and "&" in (at.head[-1:], at.tail[:1]):  # "AT&T"
        return " ".join(stem) + ending
    if ending and (ending.lower() != "'s" or stem.upper() == "IT"):  # "DON'T", "McDonald'll"
        return match[0].lower() if stem.isupper() and ending.isupper() else match[0]
    if match[0] in ("a", "A"):
        return _article_or_letter(match[0], at)
    return spell_letters(stem) + ending.lower()


def _article_or_letter(written: str, at: Place) -> str:
    """Within a phrase, the phonemes of "a" are the article's, and those of "A" the letter's."""
    if at.head[-1:].isdecimal() or at.tail[:1].isdecimal():
        return "A"
    if written == "a" or at.head or at.tail:
        return written
    if at.before.lower() in BEFORE_LETTER or (at.before.islower() and at.before[-1].isalpha()):
        return "a" if at.start else "A"  # unless it opens a quotation
    in_title = len(at.before) > 1 and at.before[-1].isalpha() and len(bare(at.after)) > 1
    return "a" if in_title else "A"


def _among_shouted_words(at: Place) -> bool:
    def is_shouted(letters: str) -> bool:
        return len(letters) > 1 and letters.isupper() and _is_said(letters)

    return (at.before.isalpha() and is_shouted(at.before)) or (
        not at.tail and is_shouted(bare(at.ahead(1)))
    )
