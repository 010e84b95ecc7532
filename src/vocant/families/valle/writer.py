"""Write the codes that a cue asks for: the AR network's as a grammar, then the NAR network's."""

from collections.abc import Generator
from dataclasses import replace

import numpy as np

from vocant.audio.spectra import Floats
from vocant.backends import Engine
from vocant.codecs import Codes
from vocant.codecs.encoders import quantise
from vocant.codecs.stored import codebooks_of
from vocant.decoding.grammar import Ask, Choices, Grammar
from vocant.decoding.scheduler import Scheduler
from vocant.families import Take
from vocant.families.valle.cues import Cue
from vocant.families.valle.layout import LONGEST_ENTRY, STEP, Layout, Tokens
from vocant.networks.stored import transformer_shape
from vocant.networks.transformer import Transformer
from vocant.weights.gguf import ModelFile

# Seconds for each phoneme. Outside these a plain model has stopped too early, or never will.
FASTEST, SLOWEST, SPARE_PHONEMES = 0.025, 0.3, 6


class Writer:
    def __init__(self, file: ModelFile, engine: Engine, layout: Layout, frame_rate: float) -> None:
        self._engine, self.layout, self._frame_rate = engine, layout, frame_rate

        def network(prefix: str, tokens: int, outputs: int, causal: bool) -> Transformer:
            shape = transformer_shape(file, prefix)
            fits = (shape.tokens, shape.outputs) == (tokens, outputs)
            if not fits or shape.adaptive_levels not in (0, 0 if causal else layout.levels):
                raise file.fault("has networks that do not fit its phonemes and codec")
            return Transformer(engine, shape.seeing(causal), prefix)

        ar = network("ar.", layout.ar_tokens, layout.ar_outputs, causal=True)
        self.scheduler = Scheduler(engine, ar)
        self._codes = [Choices(ar, layout.outputs(level)) for level in range(layout.stride)]
        if layout.plain:
            (stop,) = layout.endings.tolist()
            self._ending = Choices(ar, np.append(layout.outputs(0), stop), stop=stop)
        else:
            self._ending = Choices(ar, layout.endings, lengths=range(1, LONGEST_ENTRY + 1))
        if layout.has_nar:
            prefix = "ar." if layout.design.networks == "unified" else "nar."
            self._nar = network(prefix, layout.nar_tokens, layout.nar_outputs, causal=False)
        if layout.one_pass:
            self._codebooks, rows = codebooks_of(file), [np.arange(layout.nar_outputs)]
        else:
            rows = [layout.outputs(level) for level in range(layout.stride, layout.levels)]
        self._heads = [self._nar.head(each) for each in rows]

    def write(self, take: Take, cue: Cue) -> Grammar:
        pen = _Pen(take, self.layout, cue, self._codes)
        if cue.source is not None:
            for bag in self.layout.run(cue, len(cue.source)):
                yield from pen.frame(bag)
            take.lengths.append(pen.frames)
        else:
            yield from (self._until_stop if self.layout.plain else self._by_words)(take, cue, pen)

    def complete(self, take: Take, cue: Cue) -> Codes:
        """Return every level of a finished take's codes."""
        codes = np.reshape(take.codes, (-1, self.layout.stride))
        if self.layout.one_pass:
            rest = self._nar_pass(take, cue, codes)
            return np.column_stack([codes, quantise(rest, self._codebooks[1:])])
        for _ in self._heads:
            logits = self._nar_pass(take, cue, codes)
            codes = np.column_stack([codes, take.sampling.pick_each(logits, take.rng)])
        return codes

    def vectors(self, take: Take, cue: Cue) -> Floats:
        """What a one-pass model's codes would add up to, without the noise of quantising it."""
        first = np.array(take.codes)
        return self._codebooks[0, first] + self._nar_pass(take, cue, first[:, None])  # type: ignore[no-any-return]

    def _nar_pass(self, take: Take, cue: Cue, known: Codes) -> Floats:
        """Return the network's outputs for each frame, given its first levels."""
        engine, layout, level = self._engine, self.layout, known.shape[1]
        reached = replace(cue, entries=cue.entries[: len(take.lengths)])
        bags, frames = layout.nar_input(reached if layout.is_timed(cue) else cue, take.lengths)
        states = self._nar(engine.array(layout.with_levels(bags, frames, known)), None, level)
        return engine.numpy(self._heads[level - 1](states[frames]))

    def _by_words(self, take: Take, cue: Cue, pen: _Pen) -> Grammar:
        for spelling in map(self.layout.spell, cue.entries):
            if take.most_tokens and len(take.codes) >= take.most_tokens:
                take.cut_short = True
                return
            length = (yield pen.ask(spelling, self._ending, [])) - self.layout.codebook + 1
            for bag in self.layout.places(spelling, length):
                yield from pen.frame(bag)
            take.lengths.append(length)

    def _until_stop(self, take: Take, cue: Cue, pen: _Pen) -> Grammar:
        phonemes, (bag,) = sum(map(len, cue.entries)), self.layout.run(cue, 1)
        fewest = max(1, round(phonemes * FASTEST * self._frame_rate))
        most = round((phonemes + SPARE_PHONEMES) * SLOWEST * self._frame_rate)
        if take.most_tokens:
            most = min(most, max(1, take.most_tokens // self.layout.stride))
        while (yield from pen.frame(bag, self._ending if pen.frames >= fewest else None)):
            if pen.frames >= most:
                take.cut_short = True
                break
        take.lengths.append(pen.frames)


class _Pen:
    """Feeds the opening with the first ask, and each code with the next."""

    def __init__(self, take: Take, layout: Layout, cue: Cue, levels: list[Choices]) -> None:
        self._take, self._layout, self._levels = take, layout, levels
        self._unfed: Tokens | None = layout.opening(cue, causal=True)
        voice, *others = cue.prompt  # alone and in front, it is the same in every take
        self._shared = 0 if layout.plain or others else np.size(voice) // layout.levels
        self._previous, self._history, self.frames = layout.start, list[int](), 0

    def ask(self, feed: Tokens, among: Choices, history: list[int]) -> Ask:
        if self._unfed is None:
            return Ask(feed, among, history, 0, self.frames)
        feed, self._unfed = np.concatenate([self._unfed, feed]), None
        return Ask(feed, among, history, self._shared)

    def frame(self, bag: Tokens, or_stop: Choices | None = None) -> Generator[Ask, int, bool]:
        """Return whether a frame was written, and not the stop token."""
        layout = self._layout
        for level, among in enumerate(self._levels):
            bag[STEP] = self._previous
            picked = yield self.ask(bag[None], among if level else or_stop or among, self._history)
            if (code := picked - int(layout.scored[level])) == layout.codebook:
                return False
            self._history.append(picked)
            self._take.codes.append(code)
            self._previous = layout.written[level] + code
        self.frames += 1
        if self.frames % layout.design.hears_every:
            self._previous = 0
        return True
