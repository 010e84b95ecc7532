"""Abbreviations and initials, and whether their full stop also ends a sentence."""

import re

from vocant.text.english.places import STREETS
from vocant.text.english.vocabulary import (
    BEFORE_LETTER,
    bare,
    full_stop,
    is_name,
    next_word,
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
    adm admiral, supt superintendent, det detective, insp inspector, st saint, mt mount, ft fort,
    brig brigadier, cdr commander, pfc private first class, msgr|mgr monsignor, revd reverend,
    rt right, amb ambassador, sts saints, ste sainte, drs doctors, wm William, geo George,
    chas Charles, thos Thomas, jas James
""")
NEED_NO_STOP = words("Ms Dr Prof Capt Lt Sgt Cpl St Mt")
BEFORE_NUMBER = table("""
    no number, nos numbers, fig figure, figs figures, vol volume, vols volumes, p page, pp pages,
    pg page, ch|chap chapter, sec|sect section, eq equation, art article, para paragraph,
    pt part, op opus, ver|v version, ext extension, tel telephone, apt apartment, ste suite,
    rm room, ref reference, est established, c|ca circa, max maximum, min minimum, ex example,
    pop population, suppl supplement, ser series, rte route, chs chapters, eqs equations
""")
LABELS_WITHOUT_STOP = words("p pp pg vol Vol Fig Apt Rm Ste Tel ext")
BEFORE_YEAR = table("b born, d died, r reigned, fl flourished")
BEFORE_VERSE = table("""
    Gen Genesis, Ex|Exod Exodus, Lev Leviticus, Num Numbers, Deut Deuteronomy, Ps Psalm,
    Prov Proverbs, Isa Isaiah, Jer Jeremiah, Matt Matthew, Rom Romans, Cor Corinthians,
    Gal Galatians, Eph Ephesians, Heb Hebrews, Rev Revelation
""")
ALSO_WORDS = words("no fig art sect chap apt max min ex sec pop")
BEFORE_LABEL = words("""
    see in at under the room item order serial model part page phone flight case account invoice
    ticket track issue patent reference ranked
""")
# These may come last.
TRAILING = table("""
    etc et cetera, jr junior, sr senior, esq esquire, inc incorporated, ltd limited,
    corp corporation, co company, bros brothers, dept department, univ university,
    assn association, govt government, misc miscellaneous, avg average, ibid ibid, al al,
    snr senior, jnr junior, pty proprietary, pvt private, utd united, natl national,
    intl international, mfg manufacturing, bldg building, assoc association, inst institute,
    asst assistant, atty attorney, mts mountains, vol volume, eds editors,
    ph.d P H D, b.sc B S C, m.sc M S C
""")
TRAILING_WITHOUT_STOP = words("""
    etc Jr Sr Jnr Snr Inc Ltd Pty Pvt Corp Bros Utd Dept dept Govt govt Intl Bldg Ph.D
""")
SHORTHAND = table("""
    w/o without, w/ with, c/o care of, and/or and or, n/a N A, i/o I O, b/c because, &c et cetera
""")
# In another case, these are other things.
CLIPPED = table("""
    pls|Pls|plz please, thx|Thx thanks, ppl people, Mk mark, WWI World War one, WWII World War two
""")


@rule(r"(?<![\w'])([A-Za-z]{1,6}(?:\.[A-Za-z]{1,2}(?![A-Za-z])){0,2})(?![A-Za-z'])(\.(?!\.))?")
def abbreviation(match: Match, at: Place) -> str | None:
    written, stop = match.groups()
    if written in CLIPPED:
        return CLIPPED[written] + (full_stop(at) if stop else "")
    key = written.lower()
    if key in LEADING and (stop or written.istitle() or key in ("vs", "e.g", "i.e", "approx")):
        return LEADING[key]
    if written.title() in STREETS and _is_street(written, at):
        return STREETS[written.title()] + (full_stop(at) if stop else "")
    if key in BEFORE_NAME and (stop or written in NEED_NO_STOP) and _is_title(written, at):
        return BEFORE_NAME[key]
    if written == "v" and is_name(at.before) and (stop or is_name(at.after)):
        return "versus"
    if stop and (spoken := _in_citation(written, at)):
        return spoken
    if key in BEFORE_NUMBER and _is_label(written, bool(stop), at):
        return BEFORE_NUMBER[key]
    if key in TRAILING and (stop or written in TRAILING_WITHOUT_STOP) and _is_trailing(written, at):
        if key != "etc" or not stop:
            return TRAILING[key] + (full_stop(at) if stop else "")
        following = next_word(at)
        return f"et cetera {'.' if not following or bare(following)[:1].isupper() else ','}"
    return None


def _in_citation(written: str, at: Place) -> str | None:
    if written in BEFORE_YEAR and re.match(r"\d{3,4}\b|c\.", at.after):
        return BEFORE_YEAR[written]
    if written in BEFORE_VERSE and re.match(r"\d+:\d", at.after):
        return BEFORE_VERSE[written]
    if written in ("ed", "edn") and re.fullmatch(r"\d+(?:st|nd|rd|th)|rev\.|revised", at.before):
        return f"edition{full_stop(at)}"
    if written.lower() == "ed" and at.tail.startswith(")"):
        return "editor"
    return "edited by" if written == "ed" and is_name(at.after) else None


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


def _is_label(written: str, stop: bool, at: Place) -> bool:
    if not stop:
        if written == "v":
            return at.tail[:1].isdecimal() and not at.head
        sure = written in LABELS_WITHOUT_STOP and not (at.head or at.tail)
        return sure and at.ahead(1)[:1].isdecimal() and not at.before.isdecimal()
    if written.isupper() and len(written) == 1:
        return False  # an initial
    if written in ALSO_WORDS and not (at.tail or _expects_label(at)):
        return False
    return bool(re.match(r"#?\d|[IVX]{2,}\b|[A-Z]\d", at.after))


def _expects_label(at: Place) -> bool:
    bracketed = at.word[at.start - 1 : at.start] == "("
    return bracketed or not at.before or at.before.lower() in BEFORE_LABEL or is_name(at.before)


def _is_trailing(written: str, at: Place) -> bool:
    return (
        at.before == "et" if written.lower() == "al" else written not in ("CO", "SR", "SNR", "co")
    )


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
