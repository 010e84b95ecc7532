"""Teach a spectral codec's decoder to turn codes back into magnitudes."""

from collections.abc import Sequence

import numpy as np
import torch

from vocant.audio.spectra import Floats
from vocant.codecs.decoders import QUIETEST_BIN, has_decoder
from vocant.codecs.stored import PREFIX, codebooks_of
from vocant.networks.stored import vocos_shape
from vocant.networks.vocos import Vocos, VocosShape
from vocant.training.data.dataset import Dataset, Numbers
from vocant.training.lessons import Lesson, Score, trainable_layers
from vocant.training.recipe import Stage
from vocant.weights.gguf import ModelFile

CROP = 64  # frames


class DecoderLesson(Lesson):
    def __init__(self, data: Dataset, stage: Stage, device: torch.device, codec: ModelFile) -> None:
        self._data, self._device, self._codebooks = data, device, codebooks_of(codec)
        self._framing = data.shape.framing
        self.training, self.held_out = (
            items.repeat(-(-data.index["frames"][items] // CROP))
            for items in (data.training, data.held_out)
        )
        inputs, outputs = self._codebooks.shape[-1], data.shape.stack * self._framing.bins
        shape = VocosShape(
            inputs, outputs, stage.layers, stage.width, stage.hidden or 4 * stage.width
        )
        ops = trainable_layers(stage, device, codec, PREFIX)
        del ops.weights["token_embd.weight"]  # the codes must keep their meaning
        self._network = Vocos(ops, vocos_shape(codec, PREFIX) if has_decoder(codec) else shape)
        self.parameters = ops.weights

    def positions(self, items: Numbers) -> Numbers:
        return np.full(len(items), CROP)

    def example(self, item: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        data, stack = self._data, self._data.shape.stack
        frames = data.frames(item)
        # The frames beside the crop are in its outer spectra.
        margin = -(-self._framing.margin // data.shape.frame)
        start = rng.integers(max(1, len(frames) - CROP + 1))
        frames = frames.take(np.arange(start - margin, start + CROP + margin), mode="wrap")
        codes = data.codes(frames[margin:-margin])
        wanted = slice(margin * stack, (margin + CROP) * stack)
        magnitudes = np.abs(self._framing.analyse(data.samples(frames), wanted))
        return self._codebooks[np.arange(codes.shape[1]), codes].sum(1), magnitudes.reshape(
            CROP, -1
        )

    def scores(self, examples: Sequence[tuple[Floats, Floats]]) -> dict[str, Score]:
        vectors, magnitudes = (
            torch.from_numpy(np.stack(part)).to(self._device)
            for part in zip(*examples, strict=True)
        )
        predicted, wanted = self._network(vectors).float(), (magnitudes + QUIETEST_BIN).log()
        # The log weighs all bins alike; the root gives the loud ones, which are heard, their due.
        errors = (predicted - wanted).abs() + 2 * ((predicted / 2).exp() - (wanted / 2).exp()).abs()
        return {"magnitudes": Score(errors.mean(-1).sum(), len(examples) * CROP)}
