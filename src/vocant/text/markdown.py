"""Take Markdown's marks off tokens, and put pauses where its blocks end.

A parser would need a whole block before it gave a word, and gives no offsets for inline text.
"""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from vocant.text.tokens import ENTITY, Token, comma, full_stop

OPENER = (
    r"(?P<heading>#{1,6})|(?P<bullet>[-*+•‣◦])|(?P<number>\d{1,3}[.)])|(?P<quote>>+)"
    r"|(?P<fence>(?:`{3,}|~{3,})[^`]*)|(?P<underline>={3,}|-{3,})|(?P<rule>[*_]{3,})"
    r"|(?P<row>\|.*|:?-+:?\|[-:|]*)"
)
MARK = (
    r"(?P<ticks>`+)|\\(?P<escaped>[!-/:-@\[-`{-~])|\[\^\w{1,20}\]:?"
    rf"|(?P<entity>{ENTITY})"
    r'|(?P<close>\](?:\([^\s()]*(?:\([^\s()]*\)[^\s()]*)?(?: "[^"]*")?\))?)'
    r"|(?P<open>!?\[)(?![^\[\]]*\](?!\())"  # "[sic]" stays
    r"|(?P<emphasis>\*+|_+|~~+)"
)
MAY_HAVE_MARKS = re.compile(r"[`\\&\[\]*_~]")
CHECK_BOXES = {"[x]", "[X]", "[", "]"}


def without_markdown(tokens: Iterable[Token]) -> Iterator[Token]:
    page = _Page()
    end = 0
    for token in tokens:
        end = token.offset + len(token.text)
        if token.text == "\n":
            yield from page.end_line(token)
        elif page.opening or page.line or token.tag or MAY_HAVE_MARKS.search(token.text):
            yield from page.read(token)
        else:
            yield token
    if page.in_item or page.line:
        yield full_stop(end)


@dataclass
class _Page:
    line: Literal["heading", "row", "fence", "code"] | None = None
    opening: bool = True  # the line has had only markers so far
    fence: str = ""  # that opened the block of code which we are in
    in_paragraph: bool = False
    in_item: bool = False
    in_code: bool = False
    in_link: bool = False

    def end_line(self, end: Token) -> Iterator[Token]:
        if self.line:
            yield full_stop(end.offset, "heading" if self.line == "heading" else None)
        if self.line or self.opening:
            self.in_paragraph = self.in_item = self.in_link = False
        self.line, self.opening, self.in_code = None, True, False
        yield end

    def read(self, token: Token) -> Iterable[Token]:
        if self.opening and self.fence:
            self.opening, self.line = False, "code"
            if token.text.startswith(self.fence) and not token.text.strip("`~"):
                self.fence, self.line = "", "fence"
        elif self.opening and (markers := self._open(token)) is not None:
            return markers
        if self.line == "fence" or (self.line == "heading" and not token.text.strip("#")):
            return []
        if self.line == "code" or token.tag:
            token.tag &= self.line != "code" and not self.in_code
            return [token]
        return self._cells(token) if self.line == "row" else self._inline(token)

    def _open(self, token: Token) -> list[Token] | None:
        """Return what stands for a marker at the start of a line, or None if it is no marker."""
        marker = re.fullmatch(OPENER, token.text)
        match marker and marker.lastgroup:
            case "quote":
                return []
            case "heading":
                self.line, self.opening = "heading", False
                return [full_stop(token.offset, "paragraph")]
            case "underline" if self.in_paragraph and not self.in_item:
                return [full_stop(token.offset, "heading")]
            case "underline" | "rule":
                return [full_stop(token.offset, "paragraph")]
            case "fence":
                self.line, self.opening = "fence", False
                self.fence = token.text[: len(token.text) - len(token.text.lstrip("`~"))]
                return [full_stop(token.offset, "paragraph")]
            case "bullet":
                self.in_item = True
                return [full_stop(token.offset)]
            # In a paragraph it may be a sentence's last word, which wrapping put first on its line.
            case "number" if self.in_item or not self.in_paragraph or token.text[:-1] == "1":
                self.in_item, self.opening, token.instead = True, False, f"{token.text[:-1]},"
                return [full_stop(token.offset), token]
            case "row":
                self.line, self.opening = "row", False
                return [full_stop(token.offset), *self._cells(token)]
            case _ if self.in_item and token.text in CHECK_BOXES:
                return []
        self.opening, self.in_paragraph = False, True
        return None

    def _cells(self, token: Token) -> Iterator[Token]:
        for part in re.finditer(r"\||(?:\\\||[^|])+", token.text):
            offset = token.offset + part.start()
            if part[0] == "|":
                yield comma(offset)
            elif part[0].strip(":-"):
                joined = token.joined and part.end() == len(token.text)
                yield from self._inline(Token(part[0], offset, joined=joined))

    def _inline(self, token: Token) -> list[Token]:
        if not MAY_HAVE_MARKS.search(token.text) or token.text == "*":
            return [token]
        token.shorten(MARK, self._in_place_of)
        return [token] if token.text.strip() else []

    def _in_place_of(self, mark: re.Match[str]) -> str:
        if mark["ticks"]:
            self.in_code = not self.in_code
        elif self.in_code or (mark["close"] == "]" and not self.in_link):
            return mark[0]
        elif mark["open"] or mark["close"]:
            self.in_link = bool(mark["open"])
        elif mark["emphasis"]:
            sides = mark.string[max(0, mark.start() - 1) : mark.end() + 1].replace(mark[0], "")
            if re.fullmatch(
                r"\w\w" if len(mark[0]) == 1 or "_" in mark[0] else r"\d\d", sides, re.ASCII
            ):
                return mark[0]  # as in snake_case and 2**8
        return mark["escaped"] or html.unescape(mark["entity"] or "")
