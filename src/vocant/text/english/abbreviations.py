"""Abbreviations and initials, and whether their full stop also ends a sentence."""

import re

from vocant.text.english.identifiers import STREETS
from vocant.text.english.vocabulary import (
    BEFORE_LETTER,
    bare,
    is_name,
    opens_sentence,
    table,
    words,
)
from vocant.text.rules import Match, Place, rule

# These lead on to something, so they never end a sentence.
LEADING = table("""
    mr mister, mrs missus, mx mix, messrs messers, mme madame, mlle mademoiselle, vs versus,
    e.g for example, i.e that is, cf compare, viz namely, approx approximately, a.k.a A K A,
    incl including, esp especially, attn attention, w.r.t with respect to
""")
BEFORE_NAME = table("""
    ms miz, dr doctor, prof professor, rev reverend, fr father, hon honorable, pres president,
    gov governor, sen senator, rep representative, gen general, col colonel, maj major,
    capt captain, cmdr commander, lt|lieut lieutenant, sgt sergeant, cpl corporal, pvt private,
    adm admiral, supt superintendent, det detective, insp inspector, st saint, mt mount, ft fort
""")
NEED_NO_STOP = words("Ms Dr Prof Capt Lt Sgt St Mt")
BEFORE_NUMBER = table("""
    no number, nos numbers, fig figure, figs figures, vol volume, vols volumes, p page, pp pages,
    pg page, ch|chap chapter, sec|sect section, eq equation, art article, para paragraph,
    pt part, op opus, ver|v version, ext extension, tel telephone, apt apartment, ste suite,
    rm room, ref reference, est established, c|ca circa, max maximum, min minimum, ex example
""")
ALSO_WORDS = words("no fig art sect chap apt max min ex sec")
BEFORE_LABEL = words("""
    see in at under the room item order serial model part page phone flight case account invoice
    ticket track issue patent reference ranked
""")
# These may come last.
TRAILING = table("""
    etc et cetera, jr junior, sr senior, esq esquire, inc incorporated, ltd limited,
    corp corporation, co company, bros brothers, dept department, univ university,
    assn association, govt government, misc miscellaneous, avg average, ibid ibid, al al,
    ph.d P H D, b.sc B S C, m.sc M S C
""")
SHORTHAND = table("""
    w/o without, w/ with, c/o care of, and/or and or, n/a N A, i/o I O, b/c because, &c et cetera
""")


def full_stop(at: Place) -> str:
    """What is heard of an abbreviation's full stop, where the next word may be a name."""
    return " ." if opens_sentence(_next_word(at)) else ""


def _next_word(at: Place) -> str:
    return at.tail.strip("\"')]") or at.ahead(1)


@rule(r"(?<![\w'])([A-Za-z]{1,6}(?:\.[A-Za-z]{1,2}(?![A-Za-z])){0,2})(?![A-Za-z'])(\.(?!\.))?")
def abbreviation(match: Match, at: Place) -> str | None:
    written, stop = match.groups()
    key = written.lower()
    if key in LEADING and (stop or written.istitle() or key in ("vs", "e.g", "i.e", "approx")):
        return LEADING[key]
    if written.title() in STREETS and _is_street(written, at):
        return STREETS[written.title()] + (full_stop(at) if stop else "")
    if key in BEFORE_NAME and (stop or written in NEED_NO_STOP) and _is_title(written, at):
        return BEFORE_NAME[key]
    if key == "v" and stop and written == "v" and is_name(at.before):
        return "versus"
    if key in BEFORE_NUMBER and (stop or written == "v") and _is_label(written, at):
        return BEFORE_NUMBER[key]
    if key in TRAILING and (stop or _needs_no_stop(written)) and _is_trailing(written, at):
        if key != "etc" or not stop:
            return TRAILING[key] + (full_stop(at) if stop else "")
        following = _next_word(at)
        return f"et cetera {'.' if not following or bare(following)[:1].isupper() else ','}"
    return None


def _is_street(written: str, at: Place) -> bool:
    if re.fullmatch(r"\d+(?:st|nd|rd|th)", at.before):
        return True
    if written not in STREETS:
        return False
    if not (is_name(at.before) and at.before[-1].isalpha()):
        return written in ("Ave", "Blvd", "Rd", "Hwy", "Pkwy") and at.word[at.end - 1] == "."
    return written not in ("St", "Dr") or at.earlier.isdecimal() or not is_name(at.after)


def _is_title(written: str, at: Place) -> bool:
    if written in NEED_NO_STOP:
        return True
    is_unit = at.before[-1:].isdecimal()  # "5 ms. Then"
    in_any_case = written.title() in NEED_NO_STOP and not is_unit
    return (written.istitle() or in_any_case) and is_name(at.after)


def _is_label(written: str, at: Place) -> bool:
    if at.word[at.end - 1] != ".":
        return at.tail[:1].isdecimal() and not at.head
    if written.isupper() and len(written) == 1:
        return False  # an initial
    if written in ALSO_WORDS and not (at.tail or _expects_label(at)):
        return False
    return bool(re.match(r"#?\d|[IVX]{2,}\b|[A-Z]\d", at.after))


def _expects_label(at: Place) -> bool:
    bracketed = at.word[at.start - 1 : at.start] == "("
    return bracketed or not at.before or at.before.lower() in BEFORE_LABEL or is_name(at.before)


def _needs_no_stop(written: str) -> bool:
    return written in ("etc", "Jr", "Sr", "Inc", "Ltd", "Corp", "Bros", "Dept", "govt", "Ph.D")


def _is_trailing(written: str, at: Place) -> bool:
    return at.before == "et" if written.lower() == "al" else written not in ("CO", "SR", "co")


@rule(r"(?<![\w'])(?:(?:[A-Za-z]\.)+[A-Za-z](?!\w)(?:\.?('s)\b|(\.(?!\.)))?|[A-Z](\.)(?![.\da-z]))")
def initials(match: Match, at: Place) -> str | None:
    letters = match[0].removesuffix("'s").replace(".", "").upper()
    if len(letters) == 1:
        if at.before.lower() in BEFORE_LETTER:
            return None
        if letters == "I" and not (is_name(at.before) or re.fullmatch(r"[A-Z]\.", at.before)):
            return None  # "So do I."
    return " ".join(letters) + (match[1] or "") + (full_stop(at) if match[2] or match[3] else "")


@rule(rf"(?i)(?<![\w/°])(?:{'|'.join(SHORTHAND)})(?![\w/])")
def shorthand(match: Match, at: Place) -> str:
    return SHORTHAND[match[0].lower()]
