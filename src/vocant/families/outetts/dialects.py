"""The three forms that OuteTTS's prompts have taken. With [x] for the token <|x|>, all are

    [im_start]⏎[text_start]TEXT[text_end]⏎[audio_start]⏎ENTRY⏎ENTRY...⏎[audio_end]⏎[im_end]

The text is the speaker's words and then the new ones. The speaker's entries end the prompt.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from typing import ClassVar

from vocant.errors import VocantError
from vocant.families.outetts import spelling
from vocant.families.outetts.spelling import Spelling
from vocant.text.words import Word
from vocant.voices.speakers import FEATURES, Entry, Speaker, letters_of
from vocant.weights.vocabulary import Piece, Vocabulary

FRAME_RATE = 75
FRAMING = ("im_start", "im_end", "text_start", "text_end", "audio_start", "audio_end")


class Dialect(ABC):
    name: ClassVar[str]
    own_marks: ClassVar[tuple[str, ...]]  # the first closes an entry
    levels: ClassVar[tuple[str, ...]] = ("",)  # how the names of each one's codes start
    features: ClassVar[tuple[str, ...]] = ()
    code_opening: ClassVar[tuple[str, ...]] = ()
    context: ClassVar[int] = 4_096  # tokens that it was trained on

    def __init__(self, vocabulary: Vocabulary, codebook: int) -> None:
        """Raises KeyError for a token that the vocabulary lacks."""
        self.vocabulary, marks = vocabulary, vocabulary.marks
        self.mark = {name: marks[name] for name in (*FRAMING, *self.own_marks)}
        self.end, self.newline = self.mark[self.own_marks[0]], vocabulary.encode("\n")[-1]
        self.codes = [[marks[f"{level}{n}"] for n in range(codebook)] for level in self.levels]
        self.values = [_numbered(marks, f"{name}_") for name in self.features]
        self.seconds = _numbered(marks, "t_")

    @abstractmethod
    def spell(self, spoken: Sequence[str], written: Sequence[Word]) -> Spelling: ...

    @abstractmethod
    def text(self, speaker: Speaker, words: list[str], language: str) -> list[Piece]: ...

    @abstractmethod
    def heading(self, word: str) -> list[Piece]:
        """An entry, up to its duration."""

    def adopt(self, speaker: Speaker) -> Speaker:
        """Spell the words of a speaker file as the prompt needs them."""
        return speaker

    def cue(self, speaker: Speaker) -> list[Piece]:
        """What the official library adds to a prompt, when the model is to write the next word."""
        return ["\n"]

    def prompt(self, speaker: Speaker, words: list[str], language: str) -> list[int]:
        entries = [piece for entry in speaker.entries for piece in self._entry(entry)]
        return self.vocabulary.encode([*self.preamble(speaker, words, language), *entries])

    def preamble(self, speaker: Speaker, words: list[str], language: str) -> list[Piece]:
        mark, text = self.mark, self.text(speaker, words, language)
        return [
            mark["im_start"], "\n", mark["text_start"], *text, mark["text_end"],
            "\n", mark["audio_start"],
        ]  # fmt: skip

    def example(self, speaker: Speaker) -> tuple[list[int], int]:
        """Return a whole sequence to train on, and the length of what the model is given."""
        mark, tokens = self.mark, self.prompt(speaker, [], speaker.language)
        closing = self.vocabulary.encode(["\n", mark["audio_end"], "\n", mark["im_end"]])
        return tokens + closing, tokens.index(mark["audio_start"]) + 2

    def _entry(self, entry: Entry) -> list[Piece]:
        stated = self.vocabulary.marks.get(f"t_{entry.seconds:.2f}")
        if stated is None and entry.seconds > max(self.seconds.values()):
            raise VocantError(
                f"the voice has a word of {entry.seconds} s, longer than the model can state"
            )
        return [
            "\n", *self.heading(entry.word), stated or _nearest(self.seconds, entry.seconds),
            *map(_nearest, self.values, entry.features, strict=False),
            *(self.mark[name] for name in self.code_opening),
            *(tokens[code] for tokens, code in zip(cycle(self.codes), entry.codes)), self.end,
        ]  # fmt: skip


class Bare(Dialect):
    """0.1's and 0.2's. TEXT: word[text_sep]word ENTRY: word[t_0.08][code_start][257][code_end]"""

    name, own_marks = "0.2", ("code_end", "code_start", "text_sep")
    code_opening = ("code_start",)

    def spell(self, spoken: Sequence[str], written: Sequence[Word]) -> Spelling:
        return spelling.romanised(spoken)

    def text(self, speaker: Speaker, words: list[str], language: str) -> list[Piece]:
        return _separated(self, speaker, words, self.mark["text_sep"])

    def heading(self, word: str) -> list[Piece]:
        return [word]

    def cue(self, speaker: Speaker) -> list[Piece]:
        return [] if speaker else ["\n"]


class Punctuated(Dialect):
    """0.3's. TEXT: word[comma][space]word ENTRY: word[comma][t_0.08][257][space]"""

    NAMES: ClassVar = {".": "period", ",": "comma", "?": "question_mark"}
    NAMES |= {"!": "exclamation_mark", spelling.QUOTE: "double_quote"}
    name, own_marks = "0.3", ("space", *NAMES.values())

    def spell(self, spoken: Sequence[str], written: Sequence[Word]) -> Spelling:
        return spelling.punctuated(spoken, written)

    def text(self, speaker: Speaker, words: list[str], language: str) -> list[Piece]:
        return _separated(self, speaker, words, self.end)

    def heading(self, word: str) -> list[Piece]:
        return [self.mark[self.NAMES[each]] if each in self.NAMES else each for each in word]

    def adopt(self, speaker: Speaker) -> Speaker:
        words = spelling.with_marks([letters_of(x.word) for x in speaker.entries], speaker.text)
        pairs = zip(speaker.entries, words, strict=True)
        return replace(speaker, entries=[replace(entry, word=word) for entry, word in pairs])

    def example(self, speaker: Speaker) -> tuple[list[int], int]:
        tokens, given = super().example(speaker)
        del tokens[-1 - tokens[::-1].index(self.end)]  # no space follows the last word
        return tokens, given


class Featured(Dialect):
    """1.0's. TEXT is ordinary text. ENTRY, with a code of each of two levels for every frame:

    [word_start]Word,[features][t_0.08][energy_9][spectral_centroid_20][pitch_28]
    [code][c1_5][c2_7][word_end]
    """

    name, own_marks = "1.0", ("word_end", "word_start", "features", "code")
    levels, features, code_opening, context = ("c1_", "c2_"), FEATURES, ("code",), 8_192

    def spell(self, spoken: Sequence[str], written: Sequence[Word]) -> Spelling:
        return spelling.as_written(spoken, written)

    def text(self, speaker: Speaker, words: list[str], language: str) -> list[Piece]:
        space = " " * bool(speaker and words and not _is_unspaced(speaker.text))
        return [speaker.text, space, spelling.joined(words, language)]

    def heading(self, word: str) -> list[Piece]:
        return [self.mark["word_start"], word, self.mark["features"]]

    def adopt(self, speaker: Speaker) -> Speaker:
        """The speaker's text must end a sentence, or the new text would continue it."""
        text, (*entries, last) = speaker.text.strip(), speaker.entries
        ends = "。？！?!" if _is_unspaced(text) else ".?!"
        stop = "" if text.endswith(tuple(ends)) else ends[0]
        closed = replace(last, word=last.word + stop)
        return replace(speaker, text=text + stop, entries=[*entries, closed])

    def cue(self, speaker: Speaker) -> list[Piece]:
        return ["\n", self.mark["word_start"]] if speaker else ["\n"]

    def example(self, speaker: Speaker) -> tuple[list[int], int]:
        (tokens, given), marks = super().example(speaker), self.vocabulary.marks
        values = map(_nearest, self.values, speaker.features, strict=False)
        overall = marks["global_features_start"], *values, marks["global_features_end"]
        tokens[given:given] = *overall, self.newline
        return tokens, given


def _numbered(marks: dict[str, int], prefix: str) -> dict[int, float]:
    """Each token whose name is the prefix and a number, with that number."""
    name = re.compile(rf"{prefix}(\d{{1,3}}(\.\d\d)?)")
    if not (
        found := {n: float(match[1]) for x, n in marks.items() if (match := name.fullmatch(x))}
    ):
        raise KeyError(f"{prefix}...")
    return found


def _nearest(numbered: dict[int, float], value: float) -> int:
    return min(numbered, key=lambda token: abs(numbered[token] - value))


def _separated(dialect: Dialect, speaker: Speaker, words: list[str], mark: int) -> list[Piece]:
    every = [entry.word for entry in speaker.entries] + words
    return [piece for word in every for piece in (mark, *dialect.heading(word))][1:]


def _is_unspaced(text: str) -> bool:
    """Whether it has kana or Chinese characters."""
    return bool(re.search("[\u3040-\u30ff\u4e00-\u9fff]", text))
