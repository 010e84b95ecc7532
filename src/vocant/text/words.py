"""Split text into written words, and say how each is spoken.

pieces ─▶ tokens ─▶ Markdown ─▶ SSML ─▶ paragraphs ─▶ MeCab ─▶ lexicon ─▶ rules ─▶ words
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain

from vocant.errors import VocantError
from vocant.text import unspaced
from vocant.text.english import ENGLISH_READER
from vocant.text.languages import language_code as language_code
from vocant.text.lexicon import Lexicon
from vocant.text.lexicon import read_lexicon as read_lexicon
from vocant.text.markdown import without_markdown
from vocant.text.notices import Notices
from vocant.text.other_languages import DECIMAL_POINT, grouped_numbers, reader_of
from vocant.text.scripts import foreign_script
from vocant.text.ssml import LONGEST_BREAK, Ssml, opens_document
from vocant.text.suitability import objection, require_language
from vocant.text.tokens import LONGEST_WRITTEN, Block, Token, paragraphs, split

SENTENCE_ENDS = (".", "?", "!")
PAUSES = (",", *SENTENCE_ENDS)
JUDGED_AFTER = 200  # characters of a text that is still arriving


@dataclass(frozen=True, slots=True)
class Word:
    """A written word with its punctuation. One without text is a pause that the layout calls for.

    Silence is noted on the next word that is spoken, and not on the last: a stream must pass on a
    sentence before it can know what follows.
    """

    text: str  # without markup
    offset: int  # characters into the whole text
    spoken: tuple[str, ...]  # words and pause marks; empty if there is nothing to say
    voice: str | None = None  # that SSML names
    pause_before: float | None = None  # seconds that SSML asks for
    follows: Block | None = None


@dataclass(frozen=True)
class Reading:
    """How a text is to be read."""

    language: str = "en"
    known: Collection[str] = ("en",)  # the model's languages
    lexicon: Mapping[str, str] = field(default_factory=dict)
    markup: bool = True  # whether Markdown and SSML are obeyed


ENGLISH = Reading()


def is_pause(spoken: str) -> bool:
    return spoken in PAUSES


def read_words(pieces: Iterable[str], reading: Reading = ENGLISH) -> Iterator[Word]:
    """Yield each word as soon as its reading is sure, however the text is cut into pieces.

    A break at the end of the text comes as a last word, with no text and nothing to speak.
    """
    return _words(pieces, reading, Notices())


def require_speech(text: str, reading: Reading = ENGLISH) -> None:
    """Refuse now whatever reading `text` would refuse later, and text that the model cannot say."""
    words = _words([text], reading, Notices(quiet=True))
    if all(is_pause(spoken) for word in words for spoken in word.spoken):
        raise VocantError("the text has nothing to speak" if text.strip() else "the text is empty")
    # Most books need no second, slower look at what is left of them without markup.
    doubtful = re.search(rf"<[a-z/!?]|(?<!\S)\S{{{LONGEST_WRITTEN + 1}}}", text)
    if doubtful or objection(text, reading.language, reading.known):
        _require_suitable(text, reading)


def checked(pieces: Iterable[str], reading: Reading = ENGLISH) -> Iterator[str]:
    """Pass on a text that is still arriving, until its opening proves to be in another language."""
    pieces, opening = iter(pieces), ""
    while (piece := next(pieces, None)) is not None and len(opening + piece) < JUDGED_AFTER:
        opening += piece
        yield piece
    without_tags = re.sub(r"<[^<>]*>?", " ", opening + (piece or ""))
    _require_suitable(without_tags, replace(reading, markup=False))
    yield from chain([piece or ""], pieces)


def voices_named(text: str, reading: Reading = ENGLISH) -> list[str]:
    """The voices that the text's SSML asks for, each once."""
    tokens = _tokens([text], reading, Notices(quiet=True)) if "<voice" in text else ()
    return list(dict.fromkeys(token.voice for token in tokens if token.voice))


def _require_suitable(text: str, reading: Reading) -> None:
    said = " ".join(token.source for token in _tokens([text], reading, Notices(quiet=True)))
    if error := objection(said, reading.language, reading.known):
        raise error


def _tokens(pieces: Iterable[str], reading: Reading, notices: Notices) -> Iterator[Token]:
    require_language(reading.language, reading.known)
    tokens = split(pieces, reading.markup)
    if reading.markup and (first := next((t for t in tokens if t.text != "\n"), None)):
        document, tokens = opens_document(first), chain([first], tokens)
        tokens = tokens if document else without_markdown(tokens)
        tokens = Ssml(document, reading.language, notices).obey(tokens)
    tokens = paragraphs(tokens)
    if reading.language in unspaced.LANGUAGES:
        unspaced.require_splitter()
        tokens = unspaced.split_unspaced(tokens)
    elif reading.language not in ("en", *DECIMAL_POINT):
        tokens = grouped_numbers(tokens)
    return Lexicon(reading.lexicon).apply(tokens) if reading.lexicon else tokens


def _words(pieces: Iterable[str], reading: Reading, notices: Notices) -> Iterator[Word]:
    tokens = _tokens(pieces, reading, notices)
    reader = ENGLISH_READER if reading.language == "en" else reader_of(reading.language)
    pause: float | None = None
    follows: Block | None = None
    begun, offset = False, 0
    for token, spoken in reader.read(tokens):
        text, offset = token.text, token.offset
        if not text.isascii() and notices.wanted:
            _report_foreign(token, spoken, reading.language, notices)
        if token.pause is not None:
            pause = min((pause or 0) + token.pause, LONGEST_BREAK)
        if token.ends and begun and follows != "heading":
            follows = token.ends
        if (begun and pause is None and follows is None) or all(map(is_pause, spoken)):
            if text or (begun and spoken):
                yield Word(text, offset, spoken, token.voice)
        else:
            yield Word(text, offset, spoken, token.voice, pause, follows)
            pause, follows, begun = None, None, True
    if pause is not None:
        yield Word("", offset, (), pause_before=pause)


def _report_foreign(token: Token, spoken: Iterable[str], language: str, notices: Notices) -> None:
    if re.search("[\ud800-\udfff\ufffd]", token.source):
        notices.warn(f"{token.text[:40]!r} has characters that were lost in decoding it")
    elif script := foreign_script(token.source, language):
        said = " ".join(word for word in spoken if not is_pause(word))
        notices.warn(f"{token.text[:40]!r} is in {script}, and is read as {said[:80]!r}")
