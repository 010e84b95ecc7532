"""Roman numerals, which are told from words and initials by the word in front."""

from vocant.text.english.vocabulary import bare, is_name, opens_sentence, words
from vocant.text.numbers import cardinal, ordinal
from vocant.text.rules import Match, Place, rule

NUMERAL = "M{0,3}(?:C[MD]|D?C{0,3})(?:X[CL]|L?X{0,3})(?:I[XV]|V?I{0,3})"
VALUES = dict(zip("IVXLCDM", [1, 5, 10, 50, 100, 500, 1000], strict=True))
NUMBERED = words("""
    act appendix article book bowl canto chapter class figure grade level no number part phase
    psalm scene section series stage table tier title type vol volume war year episode mk
""")
IN_ORDER = words("century dynasty olympiad")
RULERS = words("king queen pope emperor empress tsar czar kaiser sultan pharaoh prince duke")
RULERS |= words("count earl baron lord shah caliph patriarch elector margrave archduke")
# These do not follow the pronoun "I".
AFTER_NUMERAL = words("of in at on to from with by for as is has")
REGNAL_NAMES = words("""
    Albert Alexander Alfonso Amenhotep Anne Benedict Boniface Carlos Catherine Charles Christian
    Clement Constantine Cyrus Darius David Edward Elizabeth Felipe Ferdinand Francis Frederick
    George Gregory Gustav Harald Henri Henry Innocent Isabella Ivan James John Joseph Julius Leo
    Leopold Louis Ludwig Mary Mehmed Napoleon Nicholas Otto Paul Peter Philip Pius Ptolemy
    Ramesses Ramses Richard Robert Sixtus Thutmose Urban Victor Wilhelm William Abdullah Adrian
    Afonso Ahmed Amadeus Andrew Antiochus Baldwin Basil Carl Casimir Conrad Edmund Eric Friedrich
    Gustaf Haakon Harold Hassan Heinrich Honorius Justinian Karl Magnus Manuel Margaret Maximilian
    Michael Mohammed Muhammad Murad Olaf Pedro Rama Rudolf Selim Sigismund Stephen Theodosius
""")


@rule(rf"(?<![\w.'])(?=[IVXLCDM]){NUMERAL}(?![\w]|'[^s]|\.\w)('s)?")
def numeral(match: Match, at: Place) -> str | None:
    letters, ending = match[0].removesuffix("'s"), match[1] or ""
    if not letters:
        return None
    value, name, small = str(_value(letters)), at.before, not letters.strip("IVX")
    if name.lower().rstrip(".") in NUMBERED and (name[-1] != "." or len(name) < 5):
        pronoun = letters == "I" and (name.islower() or name.lower() in ("no", "no."))
        letter = letters in ("C", "D", "L", "M", "CD", "DC", "MD", "CM", "MM")
        return None if pronoun or letter else cardinal(value) + ending
    if small and _is_heading(letters, at):
        return cardinal(value)
    if small and not at.tail and len(letters) > 1 and bare(at.ahead(1)).lower() in IN_ORDER:
        return ordinal(value)
    if small and _is_regnal(letters, at):
        return f"the {ordinal(value)}{ending}"
    named = name.isalpha() and is_name(name)
    if len(letters) > 1 and small and (named or letters not in ("IV", "XX", "XXX")):
        return cardinal(value) + ending
    return cardinal(value) + ending if len(letters) > 4 else None


def _is_heading(numeral: str, at: Place) -> bool:
    """A paragraph of its own. The pause at a paragraph's end is a word of one full stop."""
    return at.before in ("", ".") and at.word.rstrip(".") == numeral and at.ahead(1) == "."


def _is_regnal(numeral: str, at: Place) -> bool:
    if not (at.before.isalpha() and is_name(at.before)):
        return False
    titled = at.earlier.lower() in RULERS
    if len(numeral) > 1:  # or an heir, as in "John Smith III"
        known = at.before.title() in REGNAL_NAMES or at.earlier in REGNAL_NAMES
        return titled or known or _title_follows(at)
    if not (titled or at.before in REGNAL_NAMES):
        return False
    if at.tail == "." and not opens_sentence(at.ahead(1)):
        return titled  # or it is an initial
    if titled or numeral != "I" or at.tail or at.earlier in ("of", "under", "by"):
        return True
    return at.ahead(1) in AFTER_NUMERAL or at.ahead(1).startswith("(")


def _title_follows(at: Place) -> bool:
    """As in "Odo II, Count of Blois" and "Odo II of Blois"."""
    if at.tail:
        return at.tail == "," and bare(at.ahead(1)).lower() in RULERS
    return at.ahead(1) == "of" and is_name(at.ahead(2))


@rule(r"(?<![\w.'])(?:i{2,3}|iv|vi{2,3}|ix|xi{2,3}|(?<=\()(?:i|vi|xi)(?=\)))(?![\w'])")
def small_numeral(match: Match, at: Place) -> str:
    return cardinal(str(_value(match[0].upper())))


def _value(numeral: str) -> int:
    values = [VALUES[letter] for letter in numeral]
    return sum(-a if a < b else a for a, b in zip(values, [*values[1:], 0], strict=True))
