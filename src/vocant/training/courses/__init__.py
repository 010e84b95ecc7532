"""For each kind of model: the lessons that it takes, and the files that it ends as."""

from pathlib import Path

import torch

from vocant.codecs import stored
from vocant.codecs.decoders import has_decoder
from vocant.errors import VocantError
from vocant.families.outetts.releases import OWN_CODEC
from vocant.loading import decoder_in
from vocant.speech import Speech
from vocant.training.data.dataset import Dataset
from vocant.training.lessons import Lesson
from vocant.training.lessons.decoder import DecoderLesson
from vocant.training.recipe import Recipe
from vocant.weights.gguf import ModelFile
from vocant.weights.writing import Stored, compact, write_model

MODEL, CODEC = "model.gguf", OWN_CODEC
MOST_VOICES = 100


class Course:
    """Trains only a codec's decoder. Subclasses add language models."""

    def __init__(
        self, data: Dataset, recipe: Recipe, device: torch.device, codec: ModelFile
    ) -> None:
        self.data, self._codec = data, codec
        self.lessons: dict[str, Lesson] = {}
        if data.shape.kind == "spectral" and recipe.decoder.steps:
            self.lessons["decoder"] = DecoderLesson(data, recipe.decoder, device, codec)
        elif data.shape.kind == "spectral" and not has_decoder(codec):
            raise VocantError("a new codec has no decoder yet: decoder.steps cannot be 0")

    def export(self, folder: Path) -> None:
        settings = self.data.shape.settings(stored.ARCHITECTURE)
        write_model(folder / CODEC, stored.ARCHITECTURE, settings, self.codec_tensors())

    def sample(self, folder: Path) -> Speech | None:
        """Of what `export` has just written."""
        decoder = decoder_in(ModelFile(folder / CODEC))
        codes = self.data.codes(self.data.frames(self.sampled))
        return Speech(decoder.decode(codes), decoder.shape.sample_rate, [])

    @property
    def sampled(self) -> int:
        """The utterance that is spoken at each checkpoint: a longish one, unseen if any is."""
        items = self.data.held_out if len(self.data.held_out) else self.data.training
        return int(items[self.data.index["frames"][items].argsort()[len(items) * 3 // 4]])

    def voices(self) -> dict[str, int]:
        """The speakers with the most recordings, in order, and an utterance to prompt with."""
        own = dict(zip(self.data.speakers, self.data.by_speaker, strict=True))
        kept = set(sorted(own, key=lambda name: -len(own[name]))[:MOST_VOICES])
        return {
            name: int(items[len(items) * 3 // 4])
            for name, items in own.items()
            if name in kept and len(items)
        }

    def codec_tensors(self) -> dict[str, Stored]:
        return {**stored.codec_tensors(self._codec), **self.trained("decoder", stored.PREFIX)}

    @torch.no_grad()
    def trained(self, name: str, prefix: str) -> dict[str, Stored]:
        weights = self.lessons[name].weights() if name in self.lessons else {}
        return {prefix + key: compact(each.detach().cpu().numpy()) for key, each in weights.items()}


def require_codes_of(codec: ModelFile, data: Dataset) -> None:
    levels = stored.CodecShape.of(codec).levels
    if (stored.fingerprint(codec), levels) != (stored.fingerprint(data.codec), data.shape.levels):
        raise VocantError(
            f"{data.folder} is in the codes of another codec: prepare it with --codec {codec.path}"
        )
