"""Obey a small part of SSML. No XML parser sees the text, so nothing in it can be expanded."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from vocant.errors import VocantError
from vocant.text.notices import Notices
from vocant.text.say_as import say_as
from vocant.text.tokens import (
    ENTITY,
    HTML_TAGS,
    IGNORED_SSML_TAGS,
    SSML_TAGS,
    Token,
    comma,
    full_stop,
)

DEEPEST = 16  # elements
LONGEST_BREAK = 10.0  # seconds, also of breaks in a row
LONGEST_CONTENT = 100  # words in a <sub> or a <say-as>, which are held until it ends
LONGEST_JOINED = 200  # characters of a word that tags interrupt
STRENGTHS = {"none": 0, "x-weak": 0.1, "weak": 0.25, "medium": 0.5, "strong": 0.8, "x-strong": 1.2}
REQUIRED = {"sub": "alias", "say-as": "interpret-as", "voice": "name"}
ATTRIBUTE = r"""\s([\w:-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')"""


def opens_document(first: Token) -> bool:
    return re.match(r"<(?:speak(?![\w-])|\?xml|!DOCTYPE|!ENTITY)", first.text) is not None


@dataclass
class _Element:
    name: str
    attributes: dict[str, str]
    voice: str | None
    content: list[Token] | None  # of those that are read as something else


@dataclass
class Ssml:
    """In a `document` every tag must be SSML. Elsewhere, what is not SSML stays text."""

    document: bool
    language: str
    notices: Notices
    _open: list[_Element] = field(default_factory=list)

    def obey(self, tokens: Iterable[Token]) -> Iterator[Token]:
        held = None  # a word that may go on behind a tag
        for token in tokens:
            if not (token.tag or token.joined or held or self._open or self.document):
                yield token
                continue
            for part in self._tag(token) if token.tag else self._text(token):
                if held and _continues(held, part):
                    part = _join(held, part)
                elif held:
                    yield held
                if not (held := part if part.text and part.joined else None):
                    yield part
            if held and not token.joined:
                yield held
                held = None
        if held:
            yield held
        if self._open:
            raise VocantError(f"the SSML has no </{self._open[-1].name}>")

    def _text(self, token: Token) -> list[Token]:
        if self.document:
            if stray := re.search(r"<[/!?]?[A-Za-z][\w:-]{0,40}", token.text):
                raise VocantError(f"the SSML has an unknown or broken tag, {stray[0]}>")
            token.shorten(ENTITY, _character)
            if not token.text.strip():
                return []
        return self._inside([token])

    def _inside(self, tokens: list[Token]) -> list[Token]:
        if not self._open:
            return tokens
        element = self._open[-1]
        for token in tokens:
            token.voice = element.voice
        if element.content is None:
            return tokens
        element.content += [token for token in tokens if token.text.strip()]
        if len(element.content) > LONGEST_CONTENT:
            raise VocantError(f"the SSML has over {LONGEST_CONTENT} words in a <{element.name}>")
        return []

    def _tag(self, token: Token) -> list[Token]:
        if not (head := re.match(r"<(/?)([\w-]+)", token.text)):
            return []  # a comment, or XML's declaration
        closing, name = head.groups()
        if closing and self._open and self._open[-1].name == name:
            return self._close(token)
        attributes = {
            key: re.sub(ENTITY, _character, double or single)
            for key, double, single in re.findall(ATTRIBUTE, token.text)
        }
        if not (self.document or name == "break" or (name in REQUIRED and "=" in token.text)):
            if name in HTML_TAGS:
                return [comma(token.offset)] if name == "br" else []
            return self._text(token)
        if re.sub(ATTRIBUTE, "", token.text)[head.end() :].strip().strip("/>"):
            raise VocantError(f"the SSML's <{name}> needs quotes around each value")
        if name == "break":
            return [] if closing else [comma(token.offset, _seconds(attributes))]
        if closing:
            raise VocantError(f"the SSML has a </{name}> that closes nothing")
        self._start(name, attributes)
        opening = _boundary(name, token.offset)
        return opening + self._close(token) if token.text.endswith("/>") else opening

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        outer = self._open[-1] if self._open else None
        if name in IGNORED_SSML_TAGS:
            self.notices.warn(f"SSML's <{name}> is ignored")
        elif name not in SSML_TAGS:
            raise VocantError(f"the SSML has an unknown tag, <{name}>")
        if name in REQUIRED and not attributes.get(REQUIRED[name]):
            raise VocantError(f'the SSML\'s <{name}> needs {REQUIRED[name]}="..."')
        if outer and outer.content is not None:
            raise VocantError(f"the SSML has <{name}> in <{outer.name}>, which holds only text")
        if len(self._open) == DEEPEST:
            raise VocantError(f"the SSML is nested more than {DEEPEST} deep")
        voice = attributes["name"] if name == "voice" else outer.voice if outer else None
        content: list[Token] | None = [] if name in ("sub", "say-as") else None
        self._open.append(_Element(name, attributes, voice, content))

    def _close(self, tag: Token) -> list[Token]:
        element = self._open.pop()
        if element.content is None:
            return _boundary(element.name, tag.offset)
        written = " ".join(token.text for token in element.content)
        if element.name == "sub":
            reading = element.attributes["alias"]
        else:
            reading = say_as(written, element.attributes, self.language)
        offset = (element.content or [tag])[0].offset
        return self._inside([Token(written, offset, reading, joined=tag.joined)])


def _boundary(name: str, offset: int) -> list[Token]:
    return [full_stop(offset, "paragraph" if name == "p" else None)] if name in ("p", "s") else []


def _continues(word: Token, rest: Token) -> bool:
    """Punctuation stays with its word even where the voice changes between them."""
    alike = rest.voice == word.voice or not any(map(str.isalnum, rest.text))
    return bool(rest.text.strip()) and alike and len(word.text) < LONGEST_JOINED


def _join(word: Token, rest: Token) -> Token:
    if word.instead is not None or rest.instead is not None:
        gap = " " if rest.source[:1].isalnum() else ""
        word.instead = word.source + gap + rest.source
    word.scattered = [*word.offsets, *rest.offsets]
    word.text, word.joined = word.text + rest.text, rest.joined
    return word


def _character(entity: re.Match[str]) -> str:
    return html.unescape(entity[0])


def _seconds(attributes: dict[str, str]) -> float:
    if "time" not in attributes:
        if (strength := attributes.get("strength", "medium")) not in STRENGTHS:
            raise VocantError(f"a <break>'s strength is one of {', '.join(STRENGTHS)}")
        return float(STRENGTHS[strength])
    if not (time := re.fullmatch(r"(\d+(?:\.\d*)?|\.\d+) ?(m?s)", attributes["time"].strip())):
        raise VocantError(f"a <break>'s time is like 500ms or 2s, not {attributes['time'][:20]!r}")
    if (seconds := float(time[1]) / (1000 if time[2] == "ms" else 1)) > LONGEST_BREAK:
        raise VocantError(f"a <break> lasts at most {LONGEST_BREAK:g} seconds")
    return seconds
