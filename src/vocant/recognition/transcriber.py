"""Measure how intelligible speech is, by having Whisper write it down."""

from collections.abc import Sequence
from typing import Any

import jiwer
import transformers

from vocant.audio.input import resampled
from vocant.speech import Speech
from vocant.weights.catalogue import reaching_hub

WHISPER_RATE = 16_000
MOST_TOKENS = 128  # Whisper can repeat itself for ever on noise


class Transcriber:
    def __init__(self, name: str = "openai/whisper-base") -> None:
        with reaching_hub(name):
            self._processor: Any = transformers.WhisperProcessor.from_pretrained(name)
            self._model: Any = transformers.WhisperForConditionalGeneration.from_pretrained(name)
        self._multilingual = getattr(self._model.generation_config, "is_multilingual", True)

    def __call__(self, speech: Speech, language: str = "en") -> str:
        """Of at most 30 seconds."""
        options = {"language": language} if self._multilingual else {}
        most = MOST_TOKENS if language == "en" else 3 * MOST_TOKENS
        tokens = self._model.generate(**self._inputs(speech), **options, max_length=most)
        return str(self._processor.decode(tokens[0], skip_special_tokens=True)).strip()

    def language_of(self, speech: Speech) -> str:
        if not self._multilingual:
            return "en"
        token = self._model.detect_language(self._inputs(speech).input_features)
        return str(self._processor.decode(token)).strip("<|>")

    def word_error(self, texts: Sequence[str], transcripts: Sequence[str]) -> float:
        """Errors for each word of `texts`, once Whisper's rules have evened out the spelling."""
        normalise = self._processor.tokenizer.normalize
        return float(jiwer.wer(list(map(normalise, texts)), list(map(normalise, transcripts))))

    def _inputs(self, speech: Speech) -> Any:
        samples = resampled(speech.samples, speech.sample_rate, WHISPER_RATE)
        return self._processor(
            samples, sampling_rate=WHISPER_RATE, return_tensors="pt", return_attention_mask=True
        )
