"""Find the paragraphs and headings of HTML, and of Markdown by way of HTML."""

import re
import warnings
from collections.abc import Iterator

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from bs4.element import PageElement, PreformattedString
from markdown_it import MarkdownIt

from vocant.narration.book import Block, Book, by_headings, one_line

HEADINGS = {f"h{level}": level for level in range(1, 7)}
BLOCKS = re.compile(
    "p|div|h[1-6r]|li|[uod]l|d[dt]|blockquote|pre|table|tr|caption|section|article|aside|main|"
    "header|footer|fig(ure|caption)|address|details|summary|center|body"
)
UNREAD = re.compile("title|script|style|noscript|template|nav|svg|rt|rp|button|select|annotation")
UNREAD_ROLES = re.compile(r"\b(pagebreak|pagenum|noteref|backlink|headerlink)\b")
UNSEEN = re.compile(r"display\s*:\s*none")
FRONT_MATTER = re.compile(r"---[ \t]*\n(\w+:.*\n(?:.*\n)*?)(?:---|\.\.\.)[ \t]*\n")


def read_html(text: str) -> Book:
    page = parse(text)
    title = next((tag for tag in page.find_all("title") if not tag.find_parent("svg")), None)
    author = page.find("meta", {"name": "author"})
    return _book(page, title.get_text() if title else "", attribute(author, "content"))


def read_markdown(text: str) -> Book:
    fields = {}
    if front := FRONT_MATTER.match(text := re.sub(r"\r\n?", "\n", text)):
        fields = dict(re.findall(r"(?m)^(title|author):[ \t]*[\"']?(.*?)[\"']?[ \t]*$", front[1]))
        text = text[front.end() :]
    page = parse(MarkdownIt().enable(["table", "strikethrough"]).render(text))
    return _book(page, fields.get("title", ""), fields.get("author", ""))


def parse(markup: str) -> BeautifulSoup:
    """XML too: this parser forgives the slips of real books, and expands no entities of theirs."""
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        return BeautifulSoup(markup, "html.parser", multi_valued_attributes=None)


def attribute(tag: Tag | None, name: str) -> str:
    return str(tag.get(name, "")) if tag else ""


def blocks_of(page: Tag) -> Iterator[Block]:
    """In reading order. The last may be empty, and only hold anchors."""
    parts: list[str] = []
    anchors: list[str] = []
    level = 0
    for node, opening in _walk(page):
        if not isinstance(node, Tag):
            parts.append(str(node))
            continue
        if BLOCKS.fullmatch(node.name) and (text := one_line("".join(parts))):
            yield Block(text, level, anchors)
            parts, anchors = [], []
        if node.name in HEADINGS:
            level = HEADINGS[node.name] if opening else 0
        if opening:
            anchors += filter(None, [attribute(node, "id"), attribute(node, "name")])
            _add_stand_in(node, parts)
    yield Block(one_line("".join(parts)), 0, anchors)


def _book(page: Tag, title: str, author: str) -> Book:
    blocks = [block for block in blocks_of(page) if block.text]
    tops = [block for block in blocks if block.level == 1]
    if not title.strip() and tops and tops == blocks[:1]:
        title = tops[0].text
    return Book(by_headings(blocks), one_line(title), one_line(author))


def _walk(page: Tag) -> Iterator[tuple[PageElement, bool]]:
    """Each node, and each tag again as it closes. Unclosed tags nest too deep for recursion."""
    ahead: list[tuple[PageElement, bool]] = [(page, True)]
    while ahead:
        node, opening = ahead.pop()
        if not isinstance(node, PreformattedString):  # comments and declarations
            yield node, opening
        if opening and isinstance(node, Tag):
            ahead.append((node, False))
            if _is_read(node):
                ahead += [(child, True) for child in reversed(node.contents)]


def _is_read(tag: Tag) -> bool:
    roles = " ".join(attribute(tag, name) for name in ("epub:type", "role", "class"))
    hidden = tag.has_attr("hidden") or UNSEEN.search(attribute(tag, "style"))
    name = "nav" if attribute(tag, "role") == "navigation" else tag.name
    return not (hidden or UNREAD.fullmatch(name) or UNREAD_ROLES.search(roles))


def _add_stand_in(tag: Tag, parts: list[str]) -> None:
    """Add the text that a tag stands for."""
    if tag.name == "br":
        parts.append(" ")
    elif tag.name == "img" and len(letter := attribute(tag, "alt").strip("“\"' ")) == 1:
        parts.append(letter)  # an ornamented initial
    elif tag.name in ("td", "th") and (row := "".join(parts).rstrip()):
        parts[:] = [row, ", " if row[-1].isalnum() else " "]
