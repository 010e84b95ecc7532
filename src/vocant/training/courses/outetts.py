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
from vocant.errors import VocantError
from vocant.families.outetts import own_vocoder
from vocant.families.outetts_grammar import FRAME_RATE, MARKS
from vocant.files import replacing
from vocant.loading import load, vocoder_file
from vocant.networks.blocks import TransformerShape, heads_of
from vocant.networks.stored import transformer_settings
from vocant.networks.transformer import Transformer
from vocant.speech import Speech
from vocant.text.segments import written_form
from vocant.training.courses import MODEL, Course, require_codes_of
from vocant.training.data.dataset import Dataset
from vocant.training.lessons.outetts import OuteLesson, speaker_of
from vocant.training.recipe import Recipe, Stage
from vocant.voices.speakers import speaker_json, spelling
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
        self._own_codec, self._vocoder = data.shape.kind != "wavtokenizer", vocoder
        codec, fits = data.codec, (data.shape.levels, data.shape.frame_rate) == (1, FRAME_RATE)
        if base and (beside := own_vocoder(base)):
            require_codes_of(codec := vocoder_file(beside), data)
        elif not fits or (base and self._own_codec):
            raise VocantError(
                f"OuteTTS needs other codes: prepare {data.folder} with --codec wavtokenizer"
            )
        if not data.aligned:
            raise VocantError(
                f"OuteTTS needs aligned words: prepare {data.folder} without --no-align"
            )
        super().__init__(data, recipe, device, codec)

        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            start = base or _blank(data, recipe.ar, Path(folder, MODEL))
            try:
                self.lessons["ar"] = OuteLesson(data, recipe.ar, start, recipe.lora, device)
            except KeyError as error:
                raise start.fault(f"has no token {error.args[0]}, which the data needs") from error
            self._architecture, self._settings = start.architecture, settings_of(start.path)
            self._settings.pop("vocant.untrained", None)
            self._fixed = {
                n: t.floats() for n, t in start.tensors.items() if n == "rope_freqs.weight"
            }

    def export(self, folder: Path) -> None:
        if self._own_codec:
            super().export(folder)
        voices = {name: speaker_json(speaker_of(self.data, n)) for name, n in self.voices().items()}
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
            tts = load(folder / MODEL, self._vocoder)
        except VocantError as error:
            log.warning("no sample was made: %s", error)
            return None
        return tts.say(written_form(self.data[self.sampled].spoken), seed=0)


def _blank(data: Dataset, stage: Stage, path: Path) -> ModelFile:
    """Write an OuteTTS of random weights, with a vocabulary fitted to the data's words."""

    def words() -> Iterator[str]:
        return (spelling(word) for item in data.training for word in data[item].spoken)

    tokenizer = Tokenizer(models.BPE())
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    fitting = trainers.BpeTrainer(
        vocab_size=MOST_TEXT_TOKENS, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(words(), fitting)
    fitted = json.loads(tokenizer.to_str())["model"]
    durations = [f"t_{hundredths / 100:.2f}" for hundredths in range(LONGEST_WORD + 1)]
    marks = [f"<|{name}|>" for name in (*MARKS, *range(data.shape.size), *durations)]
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
