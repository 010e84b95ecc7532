"""The languages that text can be read in, and the names that people give them."""

import re
from dataclasses import dataclass

from vocant.errors import VocantError


@dataclass(frozen=True)
class Language:
    name: str
    aliases: str  # its own name, its three-letter codes, and the country codes that stand for it
    scripts: tuple[str, ...] = ()  # besides Latin, which turns up in every language


LANGUAGES = {
    "ar": Language("Arabic", "ara العربية", ("Arabic",)),
    "be": Language("Belarusian", "bel by беларуская", ("Cyrillic",)),
    "bn": Language("Bengali", "ben bangla বাংলা", ("Bengali",)),
    "de": Language("German", "deu ger deutsch"),
    "en": Language("English", "eng"),
    "es": Language("Spanish", "spa español"),
    "fa": Language("Persian", "fas per farsi فارسی", ("Arabic",)),
    "fr": Language("French", "fra fre français"),
    "hu": Language("Hungarian", "hun magyar"),
    "it": Language("Italian", "ita italiano"),
    "ja": Language("Japanese", "jpn jp 日本語", ("Han", "Kana")),
    "ka": Language("Georgian", "kat geo ქართული", ("Georgian",)),
    "ko": Language("Korean", "kor kr 한국어", ("Hangul",)),
    "lt": Language("Lithuanian", "lit lietuvių"),
    "lv": Language("Latvian", "lav latviešu"),
    "nl": Language("Dutch", "nld dut nederlands"),
    "pl": Language("Polish", "pol polski"),
    "pt": Language("Portuguese", "por português"),
    "ru": Language("Russian", "rus русский", ("Cyrillic",)),
    "sw": Language("Swahili", "swa kiswahili"),
    "ta": Language("Tamil", "tam தமிழ்", ("Tamil",)),
    "uk": Language("Ukrainian", "ukr ua українська", ("Cyrillic",)),
    "zh": Language("Chinese", "zho chi cmn cn mandarin 中文", ("Han",)),
}


def language_code(name: str) -> str:
    """The ISO 639-1 code for a code, a name or a locale: "de", "German", "de-DE"."""
    wanted = re.split(r"[-_.]", name.strip().lower())[0]
    for code, language in LANGUAGES.items():
        if wanted in (code, language.name.lower(), *language.aliases.split()):
            return code
    raise VocantError(f"Vocant cannot read the language {name!r}; it reads {', '.join(LANGUAGES)}")


def language_name(code: str) -> str:
    return LANGUAGES[code].name if code in LANGUAGES else code
