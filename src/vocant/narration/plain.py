"""Find the paragraphs and chapters of plain text, whose lines may be wrapped."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from vocant.narration.book import CHAPTER_HEADING, Block, Book, by_headings, one_line

NARROWEST, WIDEST = 40, 132  # characters, at which lines are wrapped
LONGEST_HEADING = 80
SHORT = 0.75  # of the width: a line that stops there, with room for the next word, was ended
CLOSED = re.compile(r"[.?!:…。！？][\"'”’)\]_*]*$")
EMPHASIS = re.compile(r"(?<!\w)_(?=\S)([^_]+)(?<=\S)_(?!\w)")
HYPHENATED = re.compile(r"\b([^\W\d]+)-\n\s*([a-zà-ÿ]+)")
FIELD = r"(?m)^{}:[ \t]+(\S.*)"  # as Project Gutenberg's books open


def read_plain(text: str) -> Book:
    lines = [line.rstrip() for line in text.splitlines()]
    lengths = sorted(len(line) for line in lines if line) or [0]
    width = max(NARROWEST, lengths[len(lengths) * 9 // 10])
    compounds = set(re.findall(r"\b[^\W\d]+-\w+", text.lower()))

    def mend(broken: re.Match[str]) -> str:
        compound = f"{broken[1]}-{broken[2]}"
        return compound if compound.lower() in compounds else broken[1] + broken[2]

    blocks = [
        Block(one_line(EMPHASIS.sub(r"\1", HYPHENATED.sub(mend, paragraph))), level)
        for stanza in re.split(r"\n{2,}", "\n".join(lines).strip("\n"))
        if stanza
        for paragraph, level in _paragraphs(stanza.split("\n"), width)
    ]
    fields = (re.search(FIELD.format(name), "\n".join(lines[:40])) for name in ("Title", "Author"))
    title, author = (one_line(field[1]) if field else "" for field in fields)
    return Book(by_headings(_without_contents(blocks)), title, author)


def _paragraphs(lines: list[str], width: int) -> Iterator[tuple[str, int]]:
    """Of lines with no blank one among them, each with its level as a heading."""
    if len(lines) == 2 and _is_heading(lines[0]) and _is_subtitle(lines[1]):
        yield "\n".join(lines), 1
        return
    start = 0
    for at, (line, following) in enumerate(pairwise([*lines, ""])):
        ended = not following or width > WIDEST
        short = ended or len(line) + len(following.split()[0]) < SHORT * width
        heading = at == start and short and _is_heading(line)
        indented = following[:1].isspace() and not line[:1].isspace()
        closed = CLOSED.search(line) and (short or indented or _is_heading(following))
        if ended or heading or closed or (_is_heading(line) and _is_heading(following)):
            yield "\n".join(lines[start : at + 1]), int(at == start and _is_heading(line))
            start = at + 1


def _is_heading(line: str) -> bool:
    return len(line := one_line(line)) <= LONGEST_HEADING and bool(CHAPTER_HEADING.match(line))


def _is_subtitle(line: str) -> bool:
    return len(line) <= LONGEST_HEADING and not CLOSED.search(line) and not _is_heading(line)


def _without_contents(blocks: list[Block]) -> list[Block]:
    """A heading that stands beside its like, and comes again later, is a line of the contents."""
    labels = {at: _label(block.text) for at, block in enumerate(blocks) if block.level}
    last = {label: at for at, label in labels.items()}
    listed = {
        at
        for at, label in labels.items()
        for beside in (at - 1, at + 1)
        if last[label] > at and beside in labels and labels[beside][0] == label[0]
    }
    return [replace(block, level=0) if at in listed else block for at, block in enumerate(blocks)]


def _label(heading: str) -> tuple[str, ...]:
    """Such as ("chapter", "iv")."""
    return tuple(re.findall(r"\w+", heading.lower())[:2])
