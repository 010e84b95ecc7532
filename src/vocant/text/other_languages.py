"""Read a language other than English: its letters as they are, and its numbers in its words."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

from vocant.text import unspaced
from vocant.text.folding import folded
from vocant.text.numbers import WITHOUT_SPELLER, cardinal, digit_by_digit, ordinal, year
from vocant.text.punctuation import pause
from vocant.text.rules import Match, Place, Reader, Rule
from vocant.text.tokens import Token


class Names(NamedTuple):
    """Each in the one form that follows most numbers."""

    point: str
    minus: str
    plus: str
    conjunction: str
    percent: str
    degrees: str
    dollars: str
    euros: str
    pounds: str
    yen: str


NAMES = {
    "ar": "فاصلة ناقص زائد و بالمئة درجة دولار يورو جنيه ين",
    "be": "коска мінус плюс і працэнтаў градусаў долараў еўра фунтаў ен",
    "bn": "দশমিক ঋণাত্মক যোগ এবং শতাংশ ডিগ্রি ডলার ইউরো পাউন্ড ইয়েন",
    "de": "Komma minus plus und Prozent Grad Dollar Euro Pfund Yen",
    "es": "coma menos más y por_ciento grados dólares euros libras yenes",
    "fa": "ممیز منفی به_علاوه و درصد درجه دلار یورو پوند ین",
    "fr": "virgule moins plus et pour_cent degrés dollars euros livres yens",
    "hu": "egész mínusz plusz és százalék fok dollár euró font jen",
    "it": "virgola meno più e per_cento gradi dollari euro sterline yen",
    "ja": "点 マイナス プラス と パーセント 度 ドル ユーロ ポンド 円",
    "ka": "მძიმე მინუს პლუს და პროცენტი გრადუსი დოლარი ევრო ფუნტი იენი",
    "ko": "점 마이너스 플러스 그리고 퍼센트 도 달러 유로 파운드 엔",
    "lt": "kablelis minus plius ir procentų laipsnių dolerių eurų svarų jenų",
    "lv": "komats mīnus plus un procenti grādi dolāri eiro mārciņas jenas",
    "nl": "komma min plus en procent graden dollar euro pond yen",
    "pl": "przecinek minus plus i procent stopni dolarów euro funtów jenów",
    "pt": "vírgula menos mais e por_cento graus dólares euros libras ienes",
    "ru": "запятая минус плюс и процентов градусов долларов евро фунтов иен",
    "sw": "nukta kasoro jumlisha na asilimia digrii dola yuro pauni yeni",
    "ta": "புள்ளி கழித்தல் கூட்டல் மற்றும் சதவீதம் டிகிரி டாலர் யூரோ பவுண்டு யென்",
    "uk": "кома мінус плюс і відсотків градусів доларів євро фунтів єн",
    "zh": "点 负 加 和 百分之 度 美元 欧元 英镑 元",
}
SIGNS = {"+": "plus", "&": "conjunction", "%": "percent", "°": "degrees"}
SIGNS |= {"$": "dollars", "€": "euros", "£": "pounds", "¥": "yen"}
DECIMAL_POINT = {"ar", "bn", "fa", "ja", "ko", "sw", "ta", "zh"}  # the others have a comma
PERCENT_FIRST = {"sw", "zh"}
DOTTED_ORDINALS = {"de", "hu", "lt", "lv", "pl"}
GERMAN_DATIVES = {"am", "im", "vom", "zum", "beim", "dem", "den", "zur"}
TITLES = "Dr|Dra|Prof|Sr|Sra|Srta|Sig|Mme|Mlle|Mr|Mrs|St|Nr|Hr|Fr|bzw|ca|vgl|dhr|mevr|np|ул|им|проф"
UNFINISHED_NUMBER = r"\W?[1-9]\d{0,2}(?:\s\d{3}){0,3}"
LETTER = r"[^\W\d_]"
WORD = rf"{LETTER}(?:[^\x00-@\[-`{{-\x7f€£¥°。，]|'(?={LETTER}))*"  # \w would leave out vowel signs


@cache
def reader_of(language: str) -> Reader:
    speller = _Speller(language)
    group, point = (",", r"\.") if language in DECIMAL_POINT else ("[. ]", "[,.]")
    number = rf"(\d{{1,3}}(?:{group}\d{{3}})+(?!\d)|\d+)(?:{point}(\d+))?"
    rules = [
        Rule(rf"(?:{TITLES}|(?:{LETTER}\.){{1,5}}{LETTER}|{LETTER})\.(?![.\w])", speller.initials),
        Rule(WORD, lambda match, at: speller.words(match[0])),
        Rule(r"(\d\d?)\.(?![.\d])", speller.dotted),
        Rule(r"(\d\d?):(\d\d)(?!\d)", speller.time),
        Rule(r"(?<![\d/])([1-9])/([2-9]|10{1,3})(?![\d/])", speller.fraction),
        Rule(rf"([$€£¥])?{number}(%)?", speller.number),
        Rule(r"(?<![\w%])-(?=\d)", lambda match, at: speller.names.minus),
        Rule(f"[{''.join(SIGNS)}]", lambda match, at: speller.sign(match[0])),
        Rule(r"\.(?=[a-z])", lambda match, at: ""),  # as in an address
        pause,
    ]
    return Reader(partial(folded, language=language, symbols="€£¥°"), lambda word, start: rules)


def grouped_numbers(tokens: Iterable[Token]) -> Iterator[Token]:
    """Make one word of "1 000 000", as the languages with a decimal comma write it."""
    held = None
    for token in tokens:
        if held and token.instead is None and re.match(r"\d{3}(?!\d)", token.text):
            held.text += f" {token.text}"
            token = held
        elif held:
            yield held
        may_go_on = token.text[-1:].isdecimal() and re.fullmatch(UNFINISHED_NUMBER, token.text)
        if not (held := token if may_go_on and token.instead is None else None):
            yield token
    if held:
        yield held


class _Speller:
    def __init__(self, language: str) -> None:
        self.language = language
        self.names = Names(*(name.replace("_", " ") for name in NAMES[language].split()))

    def words(self, text: str) -> str:
        """Spelled numbers and a lexicon's readings have not been through MeCab."""
        if self.language in unspaced.LANGUAGES and len(text) > 6:
            return " ".join(unspaced.words_of(text))
        return text

    def sign(self, sign: str | None) -> str:
        return getattr(self.names, SIGNS[sign]) if sign else ""

    def initials(self, match: Match, at: Place) -> str | None:
        """Their full stops end no sentence."""
        letters = match[0][:-1]
        if len(letters) == 1 and not letters.isupper() and letters not in "zuds":
            return None  # a word of one letter, unless it opens German's "z. B." or "d. h."
        return letters.replace(".", " ") if not at.tail and at.ahead(1) else None

    def dotted(self, match: Match, at: Place) -> str | None:
        if self.language not in DOTTED_ORDINALS or at.tail:
            return None
        if self.language != "de":
            return ordinal(match[1], self.language) if at.ahead(1).islower() else None
        article = at.before.lower()
        if article in GERMAN_DATIVES or article in ("der", "die", "das"):
            return ordinal(match[1], "de") + ("n" if article in GERMAN_DATIVES else "")
        return None

    def time(self, match: Match, at: Place) -> str:
        return " ".join(cardinal(part, self.language) for part in match.groups() if part != "00")

    def fraction(self, match: Match, at: Place) -> str | None:
        """In the other languages that is as often a date."""
        if self.language != "zh" or int(match[1]) >= int(match[2]):
            return None
        return f"{cardinal(match[2], 'zh')} 分之 {cardinal(match[1], 'zh')}"

    def number(self, match: Match, at: Place) -> str:
        currency, whole, decimals, percent = match.groups()
        digits = re.sub(r"\D", "", whole)
        if digits[0] == "0" and self.language not in WITHOUT_SPELLER:
            spoken = digit_by_digit(digits, self.language)
        elif len(digits) == 4 and match[0] == digits and self._is_year(digits, at):
            spoken = year(digits, self.language)
        else:
            spoken = cardinal(digits, self.language)
        if decimals:
            spoken += f" {self.names.point} {digit_by_digit(decimals, self.language)}"
        parts = [self.words(spoken), self.sign(percent)]
        return " ".join(
            [*parts[:: -1 if self.language in PERCENT_FIRST else 1], self.sign(currency)]
        )

    def _is_year(self, digits: str, at: Place) -> bool:
        if self.language == "zh":
            return at.after.startswith("年")
        return self.language in ("de", "nl") and "1100" <= digits < "2000"
