"""Refuse, by name, a text in a script or a language that the model cannot speak."""

import re
from collections import Counter
from collections.abc import Collection

from vocant.errors import VocantError
from vocant.text.languages import LANGUAGES, language_name
from vocant.text.scripts import count_scripts

SAMPLE = 20_000  # characters, in which the commonest words are counted
FEWEST_TELLING = 6  # different ones of them
# The commonest words of the languages in Latin letters, without those that English has too.
COMMONEST = {
    "en": "the of and to in is that it for was with he she you this not are be have on as at a i",
    "de": "der das und ist nicht ein eine ich zu den mit von sich auf für auch dem wir sie im es",
    "es": "el la los las de que y en un una es por con para del se su al lo como más pero está",
    "fr": "le la les de des et est un une que qui dans pas pour je il du au ce sur nous vous avec",
    "hu": "az és hogy nem egy meg van de csak volt ez már még vagy mint ha el ki azt nagyon",
    "it": "il la di che e è un una non con del della sono le gli si lo ma anche più questo nel",
    "lt": "ir kad yra su į iš tai kaip jis ji buvo aš ne apie savo bet ar nuo labai prie",
    "lv": "un ir ka ar uz par kas tas bet arī es viņš nav bija lai vai kā pie ļoti tā",
    "nl": "de het een en van ik dat niet zijn op te voor maar er ook je aan naar hij dit wij",
    "pl": "w z nie się na że jest jak ale po co tak od za przez czy tego już był bardzo",
    "pt": "o os de que e um uma não para com da em é por se na mais dos foi ele você está",
    "sw": "na ya wa kwa ni za katika la kuwa cha hii kama lakini yake sana huo hiyo watu",
}


def require_language(language: str, known: Collection[str]) -> None:
    if language not in known:
        raise VocantError(f"this model speaks {_only(known)}, not {language_name(language)}")
    if language not in LANGUAGES:
        raise VocantError(f"Vocant cannot read the language {language!r}")


def objection(text: str, language: str, known: Collection[str]) -> VocantError | None:
    """Why `text` cannot be read as `language`, if it is mainly something else."""
    counts = count_scripts(text)
    own = sum(counts.pop(script, 0) for script in ("Latin", *LANGUAGES[language].scripts))
    if counts.total() > own:
        name = counts.most_common(1)[0][0]
        if name in ("Han", "Kana"):
            name = "Japanese" if counts["Kana"] else "Chinese"
            fitting = ["ja"] if counts["Kana"] else ["zh", "ja"]
        else:
            fitting = [code for code, each in LANGUAGES.items() if name in each.scripts]
    elif language == "en" and (other := _other_than_english(text)):
        name, fitting = language_name(other), [other]
    else:
        return None
    if choices := " or ".join(code for code in fitting if code in known):
        return VocantError(
            f"the text is in {name}, not {language_name(language)}: give --language {choices}"
        )
    return VocantError(f"the text is in {name}, and this model speaks {_only(known)}")


def _other_than_english(text: str) -> str | None:
    """Only where there is no doubt, since a list of names has no English words in it either."""
    middle = max(0, (len(text) - SAMPLE) // 2)  # clear of a book's licence and epigraphs
    words = Counter(re.findall(r"\w+", text[middle : middle + SAMPLE].lower()))
    found = {code: words.keys() & common.split() for code, common in COMMONEST.items()}
    uses = {code: sum(words[word] for word in found[code]) for code in found}
    best = max(uses, key=uses.__getitem__)
    telling = len(found[best]) >= FEWEST_TELLING and uses[best] > words.total() / 6
    return best if telling and uses[best] > 3 * uses["en"] else None


def _only(known: Collection[str]) -> str:
    *others, last = sorted(map(language_name, known))
    return f"only {', '.join(others)} and {last}" if others else f"only {last}"
