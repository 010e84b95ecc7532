"""Teach a language model to write OuteTTS's entries."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from vocant.codecs.stored import codebooks_of
from vocant.families.outetts_grammar import FRAME_RATE, OutePrompts
from vocant.families.valle.layout import UNSCORED
from vocant.networks.stored import transformer_shape
from vocant.networks.transformer import Transformer
from vocant.training.data.dataset import Dataset, Numbers
from vocant.training.lessons import Lesson, Score, trainable_layers
from vocant.training.lessons.language import OUTPUT, TABLE, Example, Likeness, score
from vocant.training.lessons.lora import LowRank
from vocant.training.recipe import Stage
from vocant.voices.speakers import Entry, Speaker, spelling
from vocant.weights.gguf import ModelFile
from vocant.weights.vocabulary import Vocabulary

LEAD = 4  # frames; a word's onset starts within the word before, but belongs in its own entry
NEIGHBOURS = 16  # in length, from which a prompt is drawn, so that batches need little padding


def speaker_of(data: Dataset, item: int) -> Speaker:
    """In OuteTTS's entries, silence belongs to the word that follows it."""
    utterance, entries, start = data[item], [], 0
    codes = data.codes(utterance.frames)[:, 0].tolist()
    ends = zip(utterance.spoken, np.cumsum(utterance.lengths)[1:-1].tolist(), strict=True)
    words = [(word, end) for spoken, end in ends if (word := spelling(spoken))]
    for number, (word, end) in enumerate(words, 1):
        if number < len(words):
            end = max(start + 1, end - LEAD)
        entries.append(Entry(word, round((end - start) / FRAME_RATE, 2), codes[start:end]))
        start = end
    return entries


class OuteLesson(Lesson):
    def __init__(
        self, data: Dataset, stage: Stage, start: ModelFile, rank: int, device: torch.device
    ) -> None:
        self._data, self.training, self.held_out = data, data.training, data.held_out
        self._prompts = OutePrompts(Vocabulary(start), data.shape.size)
        ops = trainable_layers(stage, device, start)
        ops.weights.pop("rope_freqs.weight", None)
        self._ops = LowRank(ops, rank) if rank else ops
        self._network = Transformer(self._ops, transformer_shape(start))
        self.parameters = self._ops.factors if isinstance(self._ops, LowRank) else ops.weights
        self._likeness = None
        if start.setting("vocant.untrained", bool, False):
            self._likeness = Likeness(ops.weights, codebooks_of(data.codec), fresh=True)
            for table in (TABLE, OUTPUT):
                self._likeness.add(table, {0: self._prompts.code_tokens[0]})

    def positions(self, items: Numbers) -> Numbers:
        frames, phonemes = (self._data.index[field][items] for field in ("frames", "phonemes"))
        return 2 * (frames + 2 * phonemes)  # type: ignore[no-any-return]

    def example(self, item: int, rng: np.random.Generator) -> Example:
        """Two utterances of one speaker, since in use a voice's words come first."""
        data, record = self._data, self._data.index[item]
        own = data.by_speaker[record["speaker"]]
        at = bisect_left(own, record["frames"], key=data.index["frames"].__getitem__)
        near = [n for n in own[max(0, at - NEIGHBOURS) : at + NEIGHBOURS] if n != item]
        voice = speaker_of(data, rng.choice(near)) if near else []
        tokens, given = self._prompts.example(voice + speaker_of(data, item))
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
