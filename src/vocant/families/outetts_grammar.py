"""OuteTTS-0.2's prompt, and the grammar of what follows it.

    <|im_start|>⏎<|text_start|>word<|text_sep|>word<|text_end|>⏎<|audio_start|>⏎
    word<|t_0.08|><|code_start|><|257|><|740|><|code_end|>⏎word...

The text is the speaker's words and then the new ones. The speaker's entries end the prompt.
"""

import re
from collections.abc import Generator
from functools import cached_property
from itertools import product

import numpy as np

from vocant.decoding.grammar import Ask, Choices, Grammar
from vocant.errors import VocantError
from vocant.families import Take
from vocant.networks.transformer import Transformer
from vocant.voices.speakers import Speaker, spelling
from vocant.weights.vocabulary import Vocabulary

FRAME_RATE = 75
CONTEXT = 4096  # tokens that the model was trained on
MARKS = ["text_sep", *map("_".join, product(["im", "text", "audio", "code"], ["start", "end"]))]
DURATION = re.compile(r"<\|t_(\d+\.\d\d)\|>")


def allowed_frames(seconds: float) -> range:
    """The lengths at which the model may end a word that it has said would last so long."""
    stated = round(seconds * FRAME_RATE)
    slack = max(3, stated // 4)
    return range(max(1, stated - slack), stated + slack + 1)


class OutePrompts:
    def __init__(self, vocabulary: Vocabulary, codebook: int) -> None:
        """Raises KeyError if the vocabulary is not OuteTTS-0.2's."""
        self._vocabulary, marks = vocabulary, vocabulary.marks
        self._mark = {name: marks[f"<|{name}|>"] for name in MARKS}
        self.code_tokens = [marks[f"<|{code}|>"] for code in range(codebook)]

    def prompt(self, words: list[str], speaker: Speaker) -> list[int]:
        mark, spell, newline = self._mark, self._vocabulary.spell, self._vocabulary.newline
        text = [spell(word) for word in [entry.word for entry in speaker] + words]
        entries = [
            [*spell(entry.word), self._duration(entry.seconds), mark["code_start"],
             *(self.code_tokens[code] for code in entry.codes), mark["code_end"]]
            for entry in speaker
        ]  # fmt: skip
        return [
            mark["im_start"], newline, mark["text_start"], *_joined(text, mark["text_sep"]),
            mark["text_end"], newline, mark["audio_start"], newline, *_joined(entries, newline),
        ]  # fmt: skip

    def example(self, speaker: Speaker) -> tuple[list[int], int]:
        """Return a whole sequence to train on, and the length of what the model is given."""
        mark, newline, tokens = self._mark, self._vocabulary.newline, self.prompt([], speaker)
        closing = [newline, mark["audio_end"], newline, mark["im_end"]]
        return tokens + closing, tokens.index(mark["audio_start"]) + 2

    def _duration(self, seconds: float) -> int:
        if (token := self._vocabulary.marks.get(f"<|t_{seconds:.2f}|>")) is None:
            raise VocantError(
                f"the voice has a word of {seconds} s, longer than the model can state"
            )
        return token


class OuteGrammar(OutePrompts):
    def __init__(self, vocabulary: Vocabulary, network: Transformer, codebook: int) -> None:
        super().__init__(vocabulary, codebook)
        self._network, marks = network, vocabulary.marks
        self._codes = {token: code for code, token in enumerate(self.code_tokens)}
        self._seconds = {
            marks[name]: float(found[1]) for name in marks if (found := DURATION.fullmatch(name))
        }
        frames = [round(seconds * FRAME_RATE) for seconds in self._seconds.values()]
        self._durations = Choices(network, list(self._seconds) or [marks["<|t_0.00|>"]], frames)
        self._code_or_end = Choices(network, [*self.code_tokens, self._mark["code_end"]])
        self._code = self._code_or_end.first(codebook)

    def write(self, take: Take, speaker: Speaker) -> Grammar:
        words = [spelling(spoken) for spoken in take.spoken]  # a pause has no letters
        opening = self.prompt([], speaker).index(self._mark["text_end"])
        script = _Script(self.prompt([word for word in words if word], speaker), opening)
        most = take.most_tokens or (
            None if take.guided else max(CONTEXT - len(script.tokens), CONTEXT // 4)
        )
        script.limit = most and len(script.tokens) + most
        try:
            yield from (self._guided if take.guided else self._unguided)(take, words, script)
        except _OutOfTokensError:
            take.cut_short = True

    def nearest_duration(self, seconds: float) -> float:
        return min(self._seconds.values(), key=lambda stated: abs(stated - seconds))

    def _guided(self, take: Take, words: list[str], script: "_Script") -> Grammar:
        end = self._mark["code_end"]
        for word in words:
            start = len(take.codes)
            if word:
                script.tokens += [self._vocabulary.newline] * (script.tokens[-1] == end)
                script.tokens += self._vocabulary.spell(word)
                allowed = allowed_frames(self._seconds[(yield from script.pick(self._durations))])
                script.tokens.append(self._mark["code_start"])
                for length in range(allowed[-1]):
                    among = self._code_or_end if length in allowed else self._code
                    if (token := (yield from script.pick(among))) == end:
                        break
                    take.codes.append(self._codes[token])
                else:
                    script.tokens.append(end)
            take.spans.append((start, len(take.codes)))

    def _unguided(self, take: Take, words: list[str], script: "_Script") -> Grammar:
        """The model writes what it likes, and its nth entry is taken to be the nth word."""
        start, ends = 0, (self._mark["audio_end"], self._mark["im_end"])
        while (token := (yield from script.pick(self._anything, len(take.codes)))) not in ends:
            if token in self._codes:
                take.codes.append(self._codes[token])
            elif token == self._mark["code_end"] and len(take.spans) < len(words):
                take.spans.append((start, start := len(take.codes)))
                while len(take.spans) < len(words) and not words[len(take.spans)]:
                    take.spans.append((start, start))

    @cached_property
    def _anything(self) -> Choices:
        return Choices(
            self._network, np.arange(self._vocabulary.size), stop=self._mark["audio_end"]
        )


class _OutOfTokensError(Exception):
    pass


class _Script:
    """A sequence's tokens so far. Those that the grammar adds are fed with the next pick."""

    def __init__(self, tokens: list[int], opening: int) -> None:
        self.tokens, self._opening = tokens, opening
        self.limit: int | None = None
        self._fed = 0

    def pick(self, among: Choices, frames: int = 0) -> Generator[Ask, int, int]:
        if self.limit and self._fed and len(self.tokens) >= self.limit:
            raise _OutOfTokensError
        feed = np.array(self.tokens[self._fed :])[:, None]
        ask = Ask(feed, among, self.tokens, self._opening, frames)
        self._fed, self._opening = len(self.tokens), 0
        self.tokens.append((yield ask))
        return self.tokens[-1]


def _joined(parts: list[list[int]], separator: int) -> list[int]:
    return [token for part in parts for token in (separator, *part)][1:]
