"""Cut text, which may arrive in pieces, into the tokens that every later stage works on."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from vocant.errors import VocantError
from vocant.text.scripts import UNSPACED

LONGEST_WRITTEN = 10_000  # characters without a space
LONGEST_MARKUP = 3_000  # characters; more than the patterns below can match

SSML_TAGS = {"speak", "break", "sub", "say-as", "voice", "p", "s"}
IGNORED_SSML_TAGS = {"prosody", "emphasis", "phoneme", "lang", "mark", "audio", "w", "token"}
HTML_TAGS = {"b", "i", "em", "strong", "br", "sub", "sup", "kbd"}

STOPS = "。！？，、；："  # no space follows these, so they end a token themselves
_NAME = f"</?(?:{'|'.join(sorted(SSML_TAGS | IGNORED_SSML_TAGS | HTML_TAGS))})"
_ADDRESS = rf"\]\([^\s(){STOPS}]{{0,2000}}"
# Tags and titled links have spaces in them, so a stream must wait for the end of an unfinished one.
TAG = (
    rf"{_NAME}(?:\s{{1,80}}(?:[\w:-]{{1,40}}\s?=[^<>]{{0,500}})?)?/?>"
    r"|<(?:!--|\?xml)[^<>]{0,500}>"
)
UNFINISHED = (
    rf"(?:{_NAME}\s{{1,80}}(?:[\w:-]{{1,40}}\s?(?:=[^<>]{{0,501}})?|/)?"
    rf'|<(?:!--|\?xml)[^<>]{{0,500}}|{_ADDRESS} (?:"[^"\n]{{0,200}}"?)?)\Z'
)
MARKUP = rf'{TAG}|{_ADDRESS} "[^"\n]{{0,200}}"\)|'
ENDING = rf"(?:[{STOPS}]{{1,9}}[」』”’）》*]{{0,9}})?"
SEPARATOR = re.compile(rf"[\s{STOPS}]")
TERMINAL_COLOUR = r"\x1b\[[\d;]*m"
ENTITY = r"&#?\w{1,8};"

Block = Literal["paragraph", "heading"]


@dataclass(slots=True)
class Token:
    """A written word, a tag or a line's end; or, without text, a pause that markup calls for."""

    text: str
    offset: int
    instead: str | None = None  # what is read in the place of `text`
    tag: bool = False
    joined: bool = False  # to the next token, with no space between
    voice: str | None = None
    pause: float | None = None  # seconds
    ends: Block | None = None
    scattered: list[int] | None = None  # each character's offset, once markup has been cut out

    @property
    def source(self) -> str:
        return self.text if self.instead is None else self.instead

    @property
    def offsets(self) -> Sequence[int]:
        return self.scattered or range(self.offset, self.offset + len(self.text))

    def shorten(self, pattern: str, replacement: Callable[[re.Match[str]], str]) -> None:
        """Replace each match by something no longer, keeping every character's place."""
        offsets, done = self.offsets, 0
        kept: list[int] = []

        def replace(match: re.Match[str]) -> str:
            nonlocal done
            new = replacement(match)
            kept.extend(offsets[done : match.start() + len(new)])
            done = match.end()
            return new

        self.text = re.sub(pattern, replace, self.text)
        if done and self.text:
            self.scattered = [*kept, *offsets[done:]]
            self.offset = self.scattered[0]


def comma(offset: int, pause: float | None = None) -> Token:
    return Token("", offset, ",", pause=pause)


def full_stop(offset: int, ends: Block | None = None) -> Token:
    return Token("", offset, ".", ends=ends)


def split(pieces: Iterable[str], markup: bool) -> Iterator[Token]:
    """Yield each token as soon as it is complete."""
    for run, offset in _runs(pieces, markup):
        if markup and "<" in run:
            yield from _around_tags(run, offset)
        else:
            yield _token(run, offset)


def paragraphs(tokens: Iterable[Token]) -> Iterator[Token]:
    """Drop the ends of lines, but for a blank line, which ends a paragraph."""
    line_ends = 0
    for token in tokens:
        if token.text != "\n":
            line_ends = 0
            yield token
        elif (line_ends := line_ends + 1) == 2:
            yield full_stop(token.offset + 1, "paragraph")


def _runs(pieces: Iterable[str], markup: bool) -> Iterator[tuple[str, int]]:
    body = rf"(?:{MARKUP if markup else ''}[^\s{STOPS}]){{0,{LONGEST_WRITTEN + 1}}}"
    runs = re.compile(rf"\n|(?=\S){body}{ENDING}")
    pending, origin = "", 0
    for piece in pieces:
        pending += piece
        recent = max(0, len(pending) - len(piece) - 20)  # as far back as an ENDING reaches
        if len(pending) <= LONGEST_WRITTEN and not SEPARATOR.search(pending, recent):
            continue
        unfinished = re.search(UNFINISHED, tail := pending[-LONGEST_MARKUP:]) if markup else None
        limit = done = len(pending) - (len(tail) - unfinished.start() if unfinished else 0)
        for run in runs.finditer(pending):
            start, end = run.span()
            if end > limit or (end == limit and run[0] != "\n"):
                done = start
                break
            yield run[0], origin + start
        pending, origin = pending[done:], origin + done
    for run in runs.finditer(pending):
        yield run[0], origin + run.start()


def _around_tags(run: str, offset: int) -> Iterator[Token]:
    end = offset + len(run)
    for index, part in enumerate(re.split(f"({TAG})", run)):
        if part:
            token = _token(part, offset)
            offset += len(part)
            token.tag, token.joined = index % 2 == 1, offset < end
            yield token


def _token(text: str, offset: int) -> Token:
    if len(text) > LONGEST_WRITTEN and not re.search(f"[{UNSPACED}]", text):
        raise VocantError(f"the text has a word of over {LONGEST_WRITTEN:,} characters")
    token = Token(text, offset)
    if "\x1b" in text:
        token.shorten(TERMINAL_COLOUR, lambda colour: "")
    return token
