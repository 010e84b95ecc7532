"""Addresses on the web, of e-mail and of files."""

import re

from vocant.text.english.letters import spell_letters
from vocant.text.english.vocabulary import table, words
from vocant.text.numbers import cardinal, digit_by_digit
from vocant.text.rules import Match, Place, rule

MARKS = table("""
    . dot, / slash, \\ backslash, : colon, - dash, _ underscore, @ at, ? question mark, = equals,
    & and, # hash, % percent, + plus, ~ tilde
""")
ENDINGS = words("""
    com org net edu gov mil int info biz io ai co dev app me tv uk de fr ca au jp cn ru ch nl eu
    nz za ie br kr es se pl dk fi xyz
    txt md pdf doc docx xls xlsx csv json xml html htm css js ts py rs c h cpp java sh yml yaml toml
    png jpg jpeg gif svg mp3 mp4 wav zip gz tar exe log
""")
SPELLED = words("edu io ai api uk us eu url ui exe usr")
WORDS_OF_TWO = words("of in on an at as is it or up")
# Two hyphens are what a dash is folded to.
HOST = r"(?![\w-]{0,63}--)[A-Za-z\d][\w-]{0,63}+(?:\.[\w-]{1,63}+){0,8}"
PATH = r"(?:[\w./\\:@?=&#%+~-]*[\w/])"


@rule(
    rf"(?a)(?<![\w./\\])(?<![^-]-)(?!(?:[a-z]\.){{1,3}}[a-z]\.(?!\w))"  # not "m.p.h."
    rf"(?:(?:[A-Za-z]{{2,9}}:)?//{PATH}|10\.\d{{4,5}}/{PATH}|(?i:www)\.{PATH}|[A-Z]:\\{PATH}?"
    rf"|[\w.+&%-]{{1,64}}+@[\w-]{{1,63}}+\.(?=[A-Za-z]){PATH}"
    rf"|{HOST}\.(?:{'|'.join(sorted(ENDINGS))}|COM|ORG)(?![\w-])(?:[./:?](?=[a-z\d/]){PATH}|/)?"
    rf"|(?:~|\.\.?)?/[A-Za-z.][\w.-]{{0,63}}+/{PATH}?|(?:~|\.\.?)/{PATH})('s\b)?"
)
def address(match: Match, at: Place) -> str:
    parts = re.findall(r"[A-Za-z]+|\d+|.", match[0].removesuffix("'s"))
    return " ".join(map(_part, parts, ["", *parts], strict=False)) + (match[1] or "")


def _part(part: str, previous: str) -> str:
    if part.isdecimal():
        is_round = part[0] != "0" and len(part.rstrip("0")) == 1
        return cardinal(part) if is_round else digit_by_digit(part)
    if not part.isalpha():
        return MARKS.get(part, "")
    country = len(part) == 2 and previous == "." and part not in ("co", "me")
    initials = len(part) == 2 and part[1] not in "aeoy" and part.lower() not in WORDS_OF_TWO
    if country or initials or part in SPELLED:
        return " ".join(part.upper())
    return spell_letters(part)
