"""Narrate a book into one file, with its chapters, title and cover."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import accumulate, groupby, pairwise
from pathlib import Path

import numpy as np

from vocant.audio.formats import Chapter, Tags
from vocant.delivery import Delivery
from vocant.errors import VocantError
from vocant.files import read_text
from vocant.narration.book import Book, one_line
from vocant.narration.epub import read_epub
from vocant.narration.pages import read_html, read_markdown
from vocant.narration.plain import read_plain
from vocant.narration.store import Store, open_store
from vocant.narration.studio import Narration, Narrator, Passage, model_identity, record
from vocant.progress import progress_bar
from vocant.request import Options
from vocant.speech import Speech
from vocant.synthesizer import Synthesizer
from vocant.text.words import SENTENCE_ENDS, Word, read_words, require_speech
from vocant.track import LEAD, PARAGRAPH, SENTENCE, TAIL

READERS = dict.fromkeys([".md", ".markdown"], read_markdown)
READERS |= dict.fromkeys([".html", ".htm", ".xhtml"], read_html)
READERS |= dict.fromkeys([".txt", ".text", ""], read_plain)
CHAPTER = 2.0  # seconds of quiet at a chapter's end
LONG_PARAGRAPH = 200  # words
SENTENCES_A_PASSAGE = 6  # on average, in a long paragraph
PICTURES = (b"\xff\xd8\xff", b"\x89PNG")
LARGEST_COVER = 20_000_000  # bytes


@dataclass(frozen=True)
class Step:
    section: int
    passage: Passage
    pause: float  # seconds after it


class Audiobook:
    """Reads its book and checks its targets at once, before a model is loaded for it."""

    def __init__(
        self, source: Path, delivery: Delivery, output: Path,
        title: str | None, author: str | None, cover: Path | None,
    ) -> None:  # fmt: skip
        book = read_book(source)
        if not book.sections:
            raise VocantError(f"{source} has no text")
        self._book, self._delivery, self._output = book, delivery, output
        self._tags = Tags(
            one_line(title or book.title or source.stem),
            one_line(author or book.author),
            _read_cover(cover) if cover else book.cover,
        )

    def narrate(self, tts: Synthesizer, options: Options, work: Path) -> Narration:
        narrator = Narrator(tts, model_identity(tts), options | {"markup": False})
        text = "\n\n".join(line for section in self._book.sections for line in section.paragraphs)
        require_speech(text, narrator.request.reading)
        steps, rate = self._steps(narrator), tts.sample_rate
        # Each passage has its own quiet at both ends.
        gaps = [round((step.pause - LEAD - TAIL) * rate / narrator.request.speed) for step in steps]
        with open_store(work, rate) as store:
            stored, made = record(tts, [step.passage for step in steps], store)
            lengths = (
                stored[s.passage.key].length + gap for s, gap in zip(steps, gaps, strict=True)
            )
            times = [samples / rate for samples in accumulate(lengths, initial=0)]
            tags = replace(self._tags, chapters=list(self._chapters(steps, times)))
            self._delivery.send(_joined(store, steps, gaps, times, rate), tags)
            store.keep_only(stored.keys())
        silent = [
            f"{opening!r}, in the passage at {timedelta(seconds=int(time))}"
            for step, time in zip(steps, times, strict=False)
            for opening in stored[step.passage.key].silent
        ]
        return Narration([self._output], times[-1], made, len(stored) - made, silent)

    def _steps(self, narrator: Narrator) -> list[Step]:
        steps: list[Step] = []
        for number, section in enumerate(self._book.sections):
            for paragraph in section.paragraphs:
                if passages := list(_passages(paragraph, narrator)):
                    steps += [Step(number, passage, SENTENCE) for passage in passages]
                    steps[-1] = replace(steps[-1], pause=PARAGRAPH)
            if steps:
                steps[-1] = replace(steps[-1], pause=CHAPTER)
        return steps

    def _chapters(self, steps: list[Step], times: list[float]) -> Iterator[Chapter]:
        for number, group in groupby(range(len(steps)), lambda at: steps[at].section):
            places, title = list(group), self._book.sections[number].title or self._tags.title
            yield Chapter(title, times[places[0]], times[places[-1] + 1])


def read_book(path: Path) -> Book:
    if (suffix := path.suffix.lower()) == ".epub":
        return read_epub(path)
    if suffix not in READERS:
        raise VocantError(
            f"cannot narrate {path}: give an .epub, .md, .html or .txt book, "
            "or a .csv, .tsv or .jsonl table"
        )
    return READERS[suffix](read_text(path))


def _passages(paragraph: str, narrator: Narrator) -> Iterator[Passage]:
    """A long paragraph is cut after sentences that their own words choose.

    An edit then moves no other cut, as it would if they were counted out.
    """
    words = list(read_words([paragraph], narrator.request.reading))
    ends = (at + 1 for at, word in enumerate(words[:-1]) if _is_cut(words[max(0, at - 2) : at + 1]))
    cuts = [0, *(ends if len(words) > LONG_PARAGRAPH else ()), len(words)]
    offsets = [0, *(word.offset for word in words[1:]), len(paragraph)]
    for start, end in pairwise(cuts):
        passage = narrator.passage(paragraph[offsets[start] : offsets[end]], words[start:end])
        if passage.words:
            yield passage


def _is_cut(last: list[Word]) -> bool:
    if not set(last[-1].spoken[-1:]).intersection(SENTENCE_ENDS):
        return False
    return not zlib.crc32(ascii([word.text for word in last]).encode()) % SENTENCES_A_PASSAGE


def _joined(
    store: Store, steps: list[Step], gaps: list[int], times: list[float], rate: int
) -> Iterator[Speech]:
    with progress_bar("Joining passages", len(steps)) as advance:
        for step, gap, time in zip(steps, gaps, times, strict=False):
            yield from store.chunks(step.passage.key, time)
            yield Speech(np.zeros(gap, np.float32), rate, [])
            advance()


def _read_cover(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            picture = file.read(LARGEST_COVER + 1)
    except OSError as error:
        raise VocantError(f"cannot read {path}: {error.strerror}") from error
    if not picture.startswith(PICTURES) or len(picture) > LARGEST_COVER:
        raise VocantError(f"{path} must be a JPEG or a PNG of up to {LARGEST_COVER // 10**6} MB")
    return picture
