"""What an OuteTTS may write after its prompt: for each word a duration, features, and codes."""

from collections.abc import Generator
from functools import cached_property
from itertools import takewhile

import numpy as np

from vocant.decoding.grammar import Ask, Choices, Grammar, Scorer
from vocant.families import Take
from vocant.families.outetts.dialects import FRAME_RATE, Dialect, Punctuated
from vocant.families.outetts.spelling import Spelling
from vocant.voices.speakers import Speaker


def allowed_frames(seconds: float) -> range:
    """The lengths at which the model may end a word that it has said would last so long."""
    stated = round(seconds * FRAME_RATE)
    slack = max(3, stated // 4)
    return range(max(1, stated - slack), stated + slack + 1)


class OuteGrammar:
    def __init__(self, dialect: Dialect, network: Scorer) -> None:
        self._dialect, self._network, self._levels = dialect, network, len(dialect.levels)
        self._codes = [{token: n for n, token in enumerate(level)} for level in dialect.codes]
        frames = [round(seconds * FRAME_RATE) for seconds in dialect.seconds.values()]
        self._durations = Choices(network, list(dialect.seconds), frames)
        self._features = [Choices(network, list(tokens)) for tokens in dialect.values]
        first, *upper = dialect.codes
        self._upper = [Choices(network, tokens) for tokens in upper]
        # 0.3 writes no space after its last word, and goes straight on to a new line.
        self._ends = [dialect.end, *[dialect.newline] * isinstance(dialect, Punctuated)]
        self._code_or_last_end = Choices(network, [*first, *self._ends])
        self._code_or_end = self._code_or_last_end.first(len(first) + 1)
        self._code = self._code_or_last_end.first(len(first))

    def write(self, take: Take, speaker: Speaker) -> Grammar:
        dialect = self._dialect
        spelling = dialect.spell(take.spoken, take.written)
        tokens = dialect.prompt(
            speaker, [word for each in spelling for word in each], take.language
        )
        tokens += [] if take.guided else dialect.vocabulary.encode(dialect.cue(speaker))
        # Up to the new words, every prompt in this voice is the same.
        pairs = zip(
            dialect.vocabulary.encode(dialect.preamble(speaker, [], "")), tokens, strict=False
        )
        script = _Script(tokens, sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs)))
        most = take.most_tokens or (
            None if take.guided else max(dialect.context - len(tokens), dialect.context // 4)
        )
        script.limit = most and len(tokens) + most
        try:
            yield from (self._guided if take.guided else self._unguided)(take, spelling, script)
        except _OutOfTokensError:
            take.cut_short = True

    def _guided(self, take: Take, spelling: Spelling, script: _Script) -> Grammar:
        left = sum(map(len, spelling))
        for words in spelling:
            start = len(take.codes) // self._levels
            for word in words:
                left -= 1
                yield from self._entry(take, word, script, last=not left)
            take.spans.append((start, len(take.codes) // self._levels))

    def _entry(self, take: Take, word: str, script: _Script, last: bool) -> Grammar:
        dialect, ending = self._dialect, self._code_or_last_end if last else self._code_or_end
        script.tokens += dialect.vocabulary.encode(["\n", *dialect.heading(word)])
        allowed = allowed_frames(dialect.seconds[(yield from script.pick(self._durations))])
        for values in self._features:
            yield from script.pick(values)
        script.tokens += [dialect.mark[name] for name in dialect.code_opening]
        for length in range(allowed[-1]):
            frame = [(yield from script.pick(ending if length in allowed else self._code))]
            if frame[0] in self._ends:
                return
            for level in self._upper:
                frame.append((yield from script.pick(level)))
            take.codes += map(dict.__getitem__, self._codes, frame, strict=True)
        script.tokens.append(dialect.end)

    def _unguided(self, take: Take, spelling: Spelling, script: _Script) -> Grammar:
        """The model writes what it likes, and its nth entry is taken to be the nth word."""
        finishes = self._dialect.mark["audio_end"], self._dialect.mark["im_end"]
        edges: list[int] = [0]  # frames at which entries have ended, since the last span
        frame: list[int] = []
        frames = 0
        while (token := (yield from script.pick(self._anything, frames))) not in finishes:
            if token in (level := self._codes[len(frame)]):
                frame.append(level[token])
            elif token in self._ends and frames > edges[-1]:
                edges.append(frames)
            if len(frame) == self._levels:
                take.codes += frame
                frame, frames = [], frames + 1
            while len(take.spans) < len(spelling) and len(edges) > len(spelling[len(take.spans)]):
                take.spans.append((edges[0], edges[-1]))
                del edges[:-1]

    @cached_property
    def _anything(self) -> Choices:
        everything = np.arange(self._dialect.vocabulary.size)
        return Choices(self._network, everything, stop=self._dialect.mark["audio_end"])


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
