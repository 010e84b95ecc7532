"""Subtitles in the written words, as SubRip (.srt) or WebVTT (.vtt)."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from vocant.errors import VocantError
from vocant.speech import TimedWord
from vocant.text.scripts import join_words

LINE = 42  # characters in each of two lines, as broadcasters allow
LONGEST, SHORTEST = 7.0, 1.0  # seconds on the screen
LONGEST_PAUSE = 0.55  # seconds within a cue
SENTENCE_END = re.compile(r"[.?!…。！？]\W*$")
CLAUSE_END = re.compile(r"[,;:—，、；]\W*$")
SENTENCE_PAUSE = 0.1  # seconds; "Mr." and "K." have less after them
CONTROL = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
# SubRip has no escapes. An invisible word joiner stops players from seeing a tag or a cue's times.
SUBRIP_MARKUP = re.compile(r"[<{\\]|&(?=#?\w+;)|--(?=>)")
KINDS = ("srt", "vtt")

Cue = Sequence[TimedWord]


def subtitle_kind(path: Path) -> str:
    if (kind := path.suffix.lower()[1:]) not in KINDS:
        raise VocantError(f"cannot write {path}: the name of subtitles must end in .srt or .vtt")
    return kind


def subtitles(words: Iterable[TimedWord], kind: str) -> Iterator[str]:
    """Yield a file's text a cue at a time."""
    vtt = kind == "vtt"
    if vtt:
        yield "WEBVTT\n\n"
    cues = _cues(words)
    cue, number = next(cues, None), 1
    while cue:
        following = next(cues, None)
        start, end = cue[0].start, cue[-1].end
        if following:
            end = max(end, min(start + SHORTEST, following[0].start))
        times = " --> ".join(_stamp(time, "." if vtt else ",") for time in (start, end))
        text = "\n".join(filter(None, (CONTROL.sub("", line).strip() for line in _lines(cue))))
        text = html.escape(text, quote=False) if vtt else SUBRIP_MARKUP.sub("\\g<0>\u2060", text)
        yield f"{number}\n{times}\n{text}\n\n"
        cue, number = following, number + 1


def _cues(words: Iterable[TimedWord]) -> Iterator[Cue]:
    cue: list[TimedWord] = []
    for word in words:
        # A word with nothing to speak takes no time, and so could not fill a cue of its own.
        if word.end > word.start and cue and _is_break(cue[-1], word) and _sounds(cue):
            yield cue
            cue = []
        cue.append(word)
        while len(cue) > 1 and not _fits(cue):
            cut = _cut(cue)
            if _sounds(cue[:cut]):
                yield cue[:cut]
            cue = cue[cut:]
    if _sounds(cue):
        yield cue


def _sounds(cue: Cue) -> bool:
    return any(word.end > word.start for word in cue)


def _is_break(word: TimedWord, following: TimedWord) -> bool:
    most = SENTENCE_PAUSE if SENTENCE_END.search(word.text) else LONGEST_PAUSE
    return following.start - word.end > most


def _fits(cue: Cue) -> bool:
    return cue[-1].end - cue[0].start <= LONGEST and max(map(len, _lines(cue))) <= LINE


def _cut(cue: Cue) -> int:
    """After the last clause that fills a third of the cue, or else so as to leave no lone word."""
    clauses = [at for at in range(1, len(cue)) if CLAUSE_END.search(cue[at - 1].text)]
    return clauses[-1] if clauses and clauses[-1] >= len(cue) / 3 else max(1, len(cue) * 3 // 4)


def _lines(cue: Cue) -> list[str]:
    """One line, or the two that are most alike in length."""
    texts = [word.text for word in cue]
    if len(line := join_words(texts)) <= LINE or len(texts) == 1:
        return [line]
    pairs = ([join_words(texts[:at]), join_words(texts[at:])] for at in range(1, len(texts)))
    return min(pairs, key=lambda lines: max(map(len, lines)))


def _stamp(seconds: float, point: str) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{milliseconds:03}"
