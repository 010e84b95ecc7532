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
        multilingual = getattr(self._model.generation_config, "is_multilingual", True)
        self._options = {"language": "en"} if multilingual else {}

    def __call__(self, speech: Speech) -> str:
        """Of at most 30 seconds."""
        samples = resampled(speech.samples, speech.sample_rate, WHISPER_RATE)
        inputs = self._processor(
            samples, sampling_rate=WHISPER_RATE, return_tensors="pt", return_attention_mask=True
        )
        tokens = self._model.generate(**inputs, **self._options, max_length=MOST_TOKENS)
        return str(self._processor.decode(tokens[0], skip_special_tokens=True)).strip()

    def word_error(self, texts: Sequence[str], transcripts: Sequence[str]) -> float:
        """Errors for each word of `texts`, once Whisper's rules have evened out the spelling."""
        normalise = self._processor.tokenizer.normalize
        return float(jiwer.wer(list(map(normalise, texts)), list(map(normalise, transcripts))))
