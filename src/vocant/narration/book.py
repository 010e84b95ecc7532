"""A book as it will be read, whatever file it came from."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

NUMBER = r"\d+|[ivxlc]+|(?:the )?(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twel|"
NUMBER += r"thir|forty|fif|twent|first|second|last)[\w-]*"
DIVISION = "chapter|book|part|volume|act|canto|stave|letter|kapitel|chapitre|cap[ií]t[uo]lo|глава"
MATTER = "prologue|epilogue|preface|foreword|afterword|introduction|conclusion|appendix"
# "Chapter 3", "CHAPTER III. The Pool" and "Preface", but not "Chapter 3 was dull."
CHAPTER_HEADING = re.compile(
    rf"(?i:(?P<division>{DIVISION}) (?P<number>{NUMBER}))(?:\.?$|\s*[.:—–-]|\s+[A-Z])"
    rf"|(?i:{MATTER})(?:\.?$|\s*[:—–])|[IVXLC]+\.?$|\d{{1,3}}\.?$|第\w{{1,6}}[章回]"
)


@dataclass(frozen=True)
class Block:
    """A paragraph or a heading, on one line."""

    text: str
    level: int = 0  # of a heading, from 1
    anchors: Sequence[str] = ()  # the ids by which a table of contents may point at it


@dataclass
class Section:
    """What becomes a chapter. Its heading, if it has one, is among its paragraphs."""

    title: str
    paragraphs: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Book:
    sections: list[Section]
    title: str = ""
    author: str = ""
    cover: bytes = b""


def by_headings(blocks: Sequence[Block]) -> list[Section]:
    """Divide at headings down to the highest level that recurs, and at any that names a chapter."""
    counts = Counter(block.level for block in blocks if block.level)
    lowest = min((level for level in counts if counts[level] > 1), default=max(counts, default=0))
    sections = [Section("")]
    for block in blocks:
        if block.level and (block.level <= lowest or CHAPTER_HEADING.match(block.text)):
            sections.append(Section(block.text))
        sections[-1].paragraphs.append(block.text)
    return [section for section in sections if section.paragraphs]


def one_line(text: str) -> str:
    """Without soft hyphens, which would part a word, or characters that no tag can hold."""
    return " ".join(re.sub(r"[\xad\0\ud800-\udfff]", "", text).split())
