"""Teach a language model to write OuteTTS's entries."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from vocant.codecs.stored import codebooks_of
from vocant.families.outetts.dialects import Dialect
from vocant.families.outetts.releases import release_of
from vocant.families.outetts.voices import speaker_from
from vocant.families.valle.layout import UNSCORED
from vocant.networks.stored import transformer_shape
from vocant.networks.transformer import Transformer
from vocant.text.words import is_pause
from vocant.training.data.dataset import Dataset, Numbers
from vocant.training.lessons import Lesson, Score, trainable_layers
from vocant.training.lessons.language import OUTPUT, TABLE, Example, Likeness, score
from vocant.training.lessons.lora import LowRank
from vocant.training.recipe import Stage
from vocant.voices.speakers import Speaker
from vocant.weights.gguf import ModelFile
from vocant.weights.vocabulary import read_vocabulary

LEAD = 4  # frames; a word's onset starts within the word before, but belongs in its own entry
NEIGHBOURS = 16  # in length, from which a prompt is drawn, so that batches need little padding


def speaker_of(data: Dataset, item: int, dialect: Dialect) -> Speaker:
    utterance = data[item]
    edges = np.cumsum(utterance.lengths)[:-1]
    said = [not is_pause(spoken) for spoken in utterance.spoken]
    ends = np.maximum.accumulate(edges[1:] * said)  # a pause belongs to the word after it
    ends[ends < ends[-1]] -= LEAD
    spans = list(zip(np.minimum(edges[:-1], ends).clip(0).tolist(), ends.tolist(), strict=True))
    spelling, sound = dialect.spell(utterance.spoken, ()), partial(data.samples, utterance.frames)
    codes = data.codes(utterance.frames)
    return speaker_from(dialect, spelling, spans, codes, sound, data.shape.sample_rate, "en")


class OuteLesson(Lesson):
    def __init__(
        self, data: Dataset, stage: Stage, start: ModelFile, rank: int, device: torch.device
    ) -> None:
        self._data, self.training, self.held_out = data, data.training, data.held_out
        self.dialect = release_of(start).dialect_in(
            start.path, read_vocabulary(start), data.shape.size
        )
        ops = trainable_layers(stage, device, start)
        ops.weights.pop("rope_freqs.weight", None)
        self._ops = LowRank(ops, rank) if rank else ops
        self._network = Transformer(self._ops, transformer_shape(start))
        self.parameters = self._ops.factors if isinstance(self._ops, LowRank) else ops.weights
        self._likeness = None
        if start.setting("vocant.untrained", bool, False):
            self._likeness = Likeness(ops.weights, codebooks_of(data.codec), fresh=True)
            for table in (TABLE, OUTPUT):
                self._likeness.add(table, {0: self.dialect.codes[0][0]})

    def positions(self, items: Numbers) -> Numbers:
        frames, phonemes = (self._data.index[field][items] for field in ("frames", "phonemes"))
        return 2 * (frames * self._data.shape.levels + 2 * phonemes)  # type: ignore[no-any-return]

    def example(self, item: int, rng: np.random.Generator) -> Example:
        """Two utterances of one speaker, since in use a voice's words come first."""
        data, record = self._data, self._data.index[item]
        own = data.by_speaker[record["speaker"]]
        at = bisect_left(own, record["frames"], key=data.index["frames"].__getitem__)
        near = [n for n in own[max(0, at - NEIGHBOURS) : at + NEIGHBOURS] if n != item]
        voice = speaker_of(data, rng.choice(near), self.dialect) if near else Speaker()
        new = speaker_of(data, item, self.dialect)
        text, entries = f"{voice.text} {new.text}".strip(), voice.entries + new.entries
        tokens, given = self.dialect.example(replace(new, text=text, entries=entries))
        targets = np.array([UNSCORED] * (given - 1) + tokens[given:])
        return Example(np.array(tokens[:-1])[:, None], targets)

    def scores(self, examples: Sequence[Example]) -> dict[str, Score]:
        if self._likeness:
            self._ops.weights = self._likeness.applied()
        output = self._ops.weights[TABLE if self._network.shape.tied else OUTPUT]
        # Every token competes, so that the model also stays fit to write unguided.
        return score(self._network, output, examples, {"tokens": range(len(output))})

    def weights(self) -> dict[str, Tensor]:
        if isinstance(self._ops, LowRank):
            return self._ops.merged()
        return self._likeness.applied() if self._likeness else self.parameters
