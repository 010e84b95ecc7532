"""Rewrite the content of SSML's <say-as> as text that can be read only in the way it asks."""

import re
from collections.abc import Mapping

from vocant.errors import VocantError
from vocant.text.english.dates import spell_date
from vocant.text.numbers import cardinal, ordinal

READ_AS_USUAL = ("time", "currency", "unit", "fraction", "address")
KINDS = ("characters", "digits", "cardinal", "ordinal", "telephone", "date", *READ_AS_USUAL)
SYNONYMS = {"spell-out": "characters", "verbatim": "characters", "number": "cardinal"}


def say_as(text: str, attributes: Mapping[str, str], language: str) -> str:
    kind = attributes["interpret-as"]
    match SYNONYMS.get(kind, kind):
        case "characters":
            return " ".join(re.sub(r"[\s.,-]", "", text).upper())
        case "digits":
            return _spaced(re.sub(r"(?<=\d),(?=\d)", "", text))
        case "telephone":
            return _spaced(re.sub(r"(?<=\d)[\s().-]+(?=\w)", ",", text))
        case "cardinal" if text.isdecimal():
            return cardinal(text, language)
        case "ordinal" if (digits := re.sub(r"[,.]|st|nd|rd|th", "", text)).isdecimal():
            return ordinal(digits, language)
        case "date" if language == "en" and "format" in attributes:
            return _date(text, attributes["format"])
        case known if known in KINDS:
            return text
    raise VocantError(f"<say-as> cannot interpret as {kind[:20]!r}, only as {', '.join(KINDS)}")


def _spaced(text: str) -> str:
    return re.sub(r"(?<=[\d,])(?=\d)", " ", text)


def _date(text: str, form: str) -> str:
    order = "".join(dict.fromkeys(re.findall("[dmy]", form.lower())))
    fields = re.split(r"[-/. ]", text)
    if len(fields) != len(order) or not all(re.fullmatch("[0-9]{1,4}", f) for f in fields):
        return text  # such as "May 5", which needs no format
    if not (spoken := spell_date(order, fields)):
        raise VocantError(f"<say-as> has {text!r}, which is no date of the format {form[:20]!r}")
    return spoken
