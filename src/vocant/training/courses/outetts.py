"""Fine-tune an OuteTTS, or train a small one from nothing. llama.cpp loads the result too."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import gguf
import torch
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from vocant.backends.torch.layers import TorchBackend
from vocant.codecs import stored
from vocant.codecs.catalogue import vocoder_file
from vocant.errors import VocantError
from vocant.families.outetts.dialects import FRAMING, Bare
from vocant.families.outetts.releases import Release, own_vocoder, release_of
from vocant.files import replacing
from vocant.loading import load
from vocant.networks.blocks import TransformerShape, heads_of
from vocant.networks.stored import transformer_settings
from vocant.networks.transformer import Transformer
from vocant.speech import Speech
from vocant.text.segments import written_form
from vocant.training.courses import MODEL, Course, require_codes_of
from vocant.training.data.dataset import Dataset
from vocant.training.lessons.outetts import OuteLesson, speaker_of
from vocant.training.recipe import Recipe, Stage
from vocant.voices.speakers import letters_of, speaker_json
from vocant.weights.gguf import ModelFile
from vocant.weights.writing import settings_of, write_model

log = logging.getLogger(__name__)

SPEAKER = "speaker.json"
BLANK_ARCHITECTURE = "qwen2"
MOST_TEXT_TOKENS = 1_024
LONGEST_WORD = 350  # hundredths of a second: a pause and a word, each as long as an entry may be


class OuteCourse(Course):
    def __init__(
        self, data: Dataset, recipe: Recipe, device: torch.device,
        base: ModelFile | None, vocoder: str | None,
    ) -> None:  # fmt: skip
        release, codec = release_of(base) if base else Release("outetts-0.2", Bare), data.codec
        beside = own_vocoder(base) if base else None
        own = vocoder_file(beside) if beside else None
        self._own_codec, self._vocoder = (
            data.shape.kind != release.codec,
            vocoder or beside,
        )
        if own and stored.CODEBOOKS in own.tensors:
            require_codes_of(codec := own, data)
        elif not release.fits(data.shape) or (base and self._own_codec):
            raise VocantError(
                f"{release} needs other codes: prepare {data.folder} with --codec {release.codec}"
            )
        if not data.aligned:
            raise VocantError(
                f"OuteTTS needs aligned words: prepare {data.folder} without --no-align"
            )
        super().__init__(data, recipe, device, codec)

        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            start = base or _blank(data, recipe.ar, Path(folder, MODEL))
            start = start.part("") or start  # without what was packed into it
            lesson = self.lessons["ar"] = OuteLesson(data, recipe.ar, start, recipe.lora, device)
            self._architecture, self._settings = start.architecture, settings_of(start)
            self._settings.pop("vocant.untrained", None)
            self._dialect = lesson.dialect
            self._fixed = {
                n: t.floats() for n, t in start.tensors.items() if n == "rope_freqs.weight"
            }

    def export(self, folder: Path) -> None:
        if self._own_codec:
            super().export(folder)
        voices = {
            name: speaker_json(speaker_of(self.data, n, self._dialect))
            for name, n in self.voices().items()
        }
        settings = self._settings | {
            "general.file_type": int(gguf.LlamaFileType.MOSTLY_Q8_0),
            "vocant.own_codec": self._own_codec,
            "vocant.voices": list(voices),
            "vocant.speakers": list(voices.values()),
        }
        write_model(
            folder / MODEL, self._architecture, settings, self.trained("ar", "") | self._fixed
        )
        with replacing(folder / SPEAKER) as draft:
            draft.write_text(next(iter(voices.values())), encoding="ascii")

    def sample(self, folder: Path) -> Speech | None:
        try:
            tts = load(folder / MODEL, None if self._own_codec else self._vocoder)
        except VocantError as error:
            log.warning("no sample was made: %s", error)
            return None
        return tts.say(written_form(self.data[self.sampled].spoken), seed=0)


def _blank(data: Dataset, stage: Stage, path: Path) -> ModelFile:
    """Write an OuteTTS of random weights, with a vocabulary fitted to the data's words."""

    def words() -> Iterator[str]:
        return (letters_of(word) for item in data.training for word in data[item].spoken)

    tokenizer = Tokenizer(models.BPE())
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    fitting = trainers.BpeTrainer(
        vocab_size=MOST_TEXT_TOKENS, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(words(), fitting)
    fitted = json.loads(tokenizer.to_str())["model"]
    durations = [f"t_{hundredths / 100:.2f}" for hundredths in range(LONGEST_WORD + 1)]
    marks = [
        f"<|{name}|>" for name in (*FRAMING, *Bare.own_marks, *range(data.shape.size), *durations)
    ]
    tokens = [*sorted(fitted["vocab"], key=fitted["vocab"].get), *marks]

    heads = heads_of("llama", stage.heads, stage.width // stage.heads, causal=True)
    shape = TransformerShape(
        len(tokens), len(tokens), stage.layers, stage.width, stage.hidden or 4 * stage.width,
        heads, attention_bias=True,
    )  # fmt: skip
    Transformer(ops := TorchBackend({}), shape)
    ops.weights["output.weight"] = torch.zeros(len(tokens), stage.width)
    kinds = [gguf.TokenType.NORMAL] * len(fitted["vocab"]) + [gguf.TokenType.CONTROL] * len(marks)
    settings = transformer_settings(shape, f"{BLANK_ARCHITECTURE}.") | {
        f"{BLANK_ARCHITECTURE}.context_length": 4_096,
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "qwen2",
        "tokenizer.ggml.tokens": tokens,
        "tokenizer.ggml.token_type": list(map(int, kinds)),
        "tokenizer.ggml.merges": [" ".join(pair) for pair in fitted["merges"]] or ["a a"],
        "tokenizer.ggml.eos_token_id": tokens.index("<|im_end|>"),
        "vocant.untrained": True,
    }
    tensors = {name: weight.numpy() for name, weight in ops.weights.items()}
    write_model(path, BLANK_ARCHITECTURE, settings, tensors)
    return ModelFile(path)
