"""How a cue and its codes become VALL-E's input. Training and speaking share this.

    plain, AR and NAR:  all the phonemes, separator, prompt, separator, frames
    words, AR:          prompt, all the phonemes, then for each word: its phonemes, its frames
    words, NAR:         prompt,                   then for each word: its phonemes, its frames

Each position is a bag of tokens whose embeddings are summed. In the AR network a frame's bag holds
the previous code, and in the NAR network the level to predict and this frame's lower levels. With
word entries it also says where the frame lies in its word: the AR network picks a word's length
first, and cannot lose its place. In the plain layout it picks a stop token when it is done.
"""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from vocant.codecs import Codes
from vocant.families.valle.cues import Cue, Entry, Mark
from vocant.families.valle.design import Design
from vocant.text.phonemes import STRESSES

Tokens = NDArray[np.int64]  # (positions, bag); token 0 pads a bag, and its embedding is zero

LONGEST_ENTRY = 128  # frames
PROGRESS_STEPS = 16
UNSCORED = -1
PROMPT, TEXT, TEXT_END, ENTRY, ENTRY_END = range(1, 6)  # roles
SYMBOL, DETAIL, ROLE, STEP, HEARD = 0, 1, 2, 3, slice(4, None)  # a bag's places


class Layout:
    def __init__(self, design: Design, levels: int, codebook: int, vector: int) -> None:
        """The codec has so many levels, rows in a level's codebook, and numbers in a row."""
        self.design, self.levels, self.codebook = design, levels, codebook
        self.plain = design.layout == "plain"
        self.stride = levels if design.networks == "interleaved" else 1  # AR steps in a frame
        self.has_nar = self.stride < levels
        self.one_pass = self.has_nar and design.networks == "one-pass"
        self._numbers = {phoneme: number for number, phoneme in enumerate(design.phonemes)}

        # Codes that are written and codes that are only heard each have a table for every level.
        phonemes, tables = len(design.phonemes), levels * codebook
        sizes = [phonemes, phonemes, len(STRESSES), LONGEST_ENTRY, PROGRESS_STEPS, levels, tables]
        (self._phoneme, self._hint, self._stress, self._left, self._progress, self._level,
         written, self._mark) = accumulate(sizes, initial=ENTRY_END + 1)  # fmt: skip
        self.written = written + codebook * np.arange(levels)
        self.heard = self._mark + len(Mark) + codebook * np.arange(levels)
        self.start = self._mark + Mark.SEPARATOR if self.plain else 0  # before the first code
        # A network has no rows for tokens that its design never feeds it.
        extended = self.plain or design.tasks != ("speak",)
        separate = design.networks in ("separate", "one-pass")
        every = self._mark + (len(Mark) + tables) * extended
        self.ar_tokens = written + codebook if separate and not extended else every
        self.nar_tokens = self.ar_tokens if self.one_pass else every

        # Outputs are first-level codes, then the stop or the lengths, then the other levels' codes.
        self.endings = codebook + np.arange(1 if self.plain else LONGEST_ENTRY)
        upper = 0 if separate else codebook + len(self.endings)
        self.scored = np.array([0, *range(upper, upper + tables - codebook, codebook)])
        self.nar_outputs = vector if self.one_pass else upper + tables - codebook
        self.ar_outputs = self.nar_outputs if upper else codebook + len(self.endings)

    def outputs(self, level: int) -> Tokens:
        return int(self.scored[level]) + np.arange(self.codebook)

    def is_timed(self, cue: Cue) -> bool:
        """Whether its frames come as word entries, rather than in one run."""
        return not self.plain and cue.source is None

    def spell(self, entry: Entry) -> Tokens:
        """An unknown phoneme is spelled by its parts."""
        pairs = []
        for marked in entry:
            phoneme = marked.lstrip(STRESSES)
            stress = self._stress + STRESSES.index(marked[0]) if phoneme != marked else 0
            for part in [phoneme] if phoneme in self._numbers else phoneme:
                if part in self._numbers:
                    pairs.append([self._phoneme + self._numbers[part], stress])
        bags = self._bags(len(pairs) or 1)
        bags[:, :ROLE], bags[:, ROLE] = pairs or [[self._phoneme, 0]], ENTRY
        bags[-1, ROLE] = ENTRY_END
        return bags

    def places(self, spelling: Tokens, length: int) -> Tokens:
        """Return an entry's frames: each has its likely phoneme, the frames left, its progress."""
        frames, bags = np.arange(length), self._bags(length)
        likely = spelling[(2 * frames + 1) * len(spelling) // (2 * length), SYMBOL]
        bags[:, SYMBOL] = likely - self._phoneme + self._hint
        bags[:, DETAIL] = self._left + length - 1 - frames
        bags[:, ROLE] = self._progress + frames * PROGRESS_STEPS // length
        return bags

    def run(self, cue: Cue, length: int) -> Tokens:
        """Return frames that belong to no entry."""
        bags = self._bags(length)
        if cue.source is not None:
            bags[:, ROLE], bags[:, HEARD] = self._mark + cue.prompt[-1], cue.source + self.heard
        return bags

    def opening(self, cue: Cue, causal: bool) -> Tokens:
        """Return what comes before the frames."""
        text = np.concatenate([self._bags(0), *map(self.spell, [*cue.said, *cue.entries])])
        text[:, ROLE] += TEXT - ENTRY
        prompt = [self._prompt(part, causal) for part in cue.prompt]
        if not self.plain:
            return np.concatenate([*prompt, text] if causal else prompt)
        # In the AR network the second separator is the first frame's position, and predicts it.
        separator = self._prompt(Mark.SEPARATOR, causal)
        return np.concatenate([text, separator, *prompt, separator[: not causal]])

    def ar_example(self, cue: Cue, lengths: Sequence[int], codes: Codes) -> tuple[Tokens, Tokens]:
        """Return the whole sequence, and the output that each of its positions should pick."""
        body, frames = self._body(cue, lengths)
        steps = np.where(frames, self.stride, 1)
        body, frames = body.repeat(steps, 0), frames.repeat(steps)
        *previous, last = self.start, *(codes + self.written)[:, : self.stride].ravel()
        body[frames, STEP] = previous
        targets = np.full(len(body), UNSCORED)
        targets[frames] = (codes + self.scored)[:, : self.stride].ravel()
        if self.is_timed(cue):
            targets[body[:, ROLE] == ENTRY_END] = self.endings[np.array(lengths) - 1]
        elif cue.source is None:
            body, targets = np.concatenate([body, self._bags(1)]), np.append(targets, self.endings)
            body[-1, STEP] = last
        opening = self.opening(cue, causal=True)
        unscored = np.full(len(opening), UNSCORED)
        return np.concatenate([opening, body]), np.concatenate([unscored, targets])

    def nar_input(self, cue: Cue, lengths: Sequence[int]) -> tuple[Tokens, Tokens]:
        """Return the sequence without any of its codes, and the positions of its frames."""
        opening, (body, frames) = self.opening(cue, causal=False), self._body(cue, lengths)
        return np.concatenate([opening, body]), len(opening) + np.flatnonzero(frames)

    def with_levels(self, bags: Tokens, frames: Tokens, known: Codes) -> Tokens:
        """known: (frames, levels so far). Returns the sequence that asks for the next level."""
        level = known.shape[1]
        asking = np.pad(bags, [(0, 0), (0, self.levels - 1)])
        asking[:, STEP] = self._level + level
        asking[frames, bags.shape[1] : bags.shape[1] + level] = known + self.written[:level]
        return asking

    def _body(self, cue: Cue, lengths: Sequence[int]) -> tuple[Tokens, NDArray[np.bool_]]:
        """Return what follows the opening, and which of its positions are frames."""
        if not self.is_timed(cue):
            return self.run(cue, sum(lengths)), np.ones(sum(lengths), bool)
        pairs = zip(map(self.spell, cue.entries), lengths, strict=True)
        bags = np.concatenate([part for s, n in pairs for part in (s, self.places(s, n))])
        return bags, bags[:, SYMBOL] >= self._hint

    def _prompt(self, part: Mark | Codes, causal: bool) -> Tokens:
        if isinstance(part, Mark):
            bags = self._bags(1)
            bags[:, ROLE] = self._mark + part
            return bags
        bags = self._bags(len(part))
        if self.plain:
            bags[:, HEARD] = part + self.heard
        else:  # in the tables of written codes, of which some networks have only the first
            levels = 1 if causal or self.one_pass else self.levels
            bags[:, ROLE], bags[:, HEARD][:, :levels] = PROMPT, (part + self.written)[:, :levels]
        return bags

    def _bags(self, count: int) -> Tokens:
        return np.zeros((count, HEARD.start + self.levels), np.int64)
