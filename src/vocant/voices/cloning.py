"""Make a voice from a recording: find its words and their times, and keep a good stretch."""

import os
import re
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from anyascii import anyascii
from numpy.typing import NDArray

from vocant.audio.input import read_audio
from vocant.audio.levels import HOP, is_silent, levels, sounding, speech_gain
from vocant.audio.spectra import Floats
from vocant.errors import VocantError, require_torch
from vocant.speech import Speech
from vocant.text.languages import LANGUAGES, language_code
from vocant.text.words import SENTENCE_ENDS, Reading, Word, is_pause, read_words, require_speech
from vocant.voices import library
from vocant.voices.library import RATE, Recording
from vocant.voices.published import PUBLISHED
from vocant.voices.speakers import letters_of
from vocant.weights.catalogue import BUILTIN_FILE
from vocant.weights.gguf import ModelFile

if TYPE_CHECKING:
    from vocant.recognition.aligner import Aligner
    from vocant.recognition.transcriber import Transcriber

WHISPER = "openai/whisper-small"
# All in seconds.
LONGEST_INPUT, LONGEST_ALIGNED = 3_600, 300
LONGEST, LONG_ENOUGH, SHORTEST = 15, 7, 1  # OuteTTS 1.0 advises no more than the first
TRANSCRIBED = 16, 22  # a recording without a transcript ends at its quietest between these
LONGEST_PAUSE, MARGIN = 0.8, 0.12
MOST_CHARACTERS = 10_000
LEAST_LIKENESS = 0.6  # of a transcript's letters to those that Whisper hears

Spans = NDArray[np.float64]  # (spoken items, 2)


def clone(
    recording: str | os.PathLike[str],
    name: str,
    text: str | None = None,
    *,
    language: str | None = None,
    transcriber: str = WHISPER,
    replace: bool = False,
) -> Recording:
    """Store a voice that every model then takes by this name. Without `text`, Whisper writes it."""
    path = new_voice_file(name, replace)
    voice = Cloner(transcriber)(Path(recording), text, language)
    path.parent.mkdir(parents=True, exist_ok=True)
    library.write_recording(path, voice)
    return voice


def new_voice_file(name: str, replace: bool) -> Path:
    path, taken = library.file_of(name), ModelFile(BUILTIN_FILE).strings("valle.voices")
    if path.stem.encode() in taken or any(
        v.name == path.stem for x in PUBLISHED.values() for v in x
    ):
        raise VocantError(f"{name} is the name of a model's own voice: choose another")
    if path.exists() and not replace:
        raise VocantError(f"there is already a voice {path.stem}: remove it, or ask to replace it")
    return path


class Cloner:
    def __init__(self, transcriber: str = WHISPER) -> None:
        require_torch("cloning")
        self._whisper = transcriber

    def __call__(self, path: Path, text: str | None, language: str | None) -> Recording:
        language = language and language_code(language)
        if text is not None and len(text) > MOST_CHARACTERS:
            raise VocantError(f"the transcript has over {MOST_CHARACTERS:,} characters")
        samples = read_audio(path, RATE, LONGEST_INPUT if text is None else LONGEST_ALIGNED)
        if is_silent(samples):
            raise VocantError(f"{path} is silent, and so cannot give a voice")
        if text is None:
            samples = _opening(samples)
        verbatim = 0 if text is None else LONGEST  # Whisper leaves out a stumble, which is let pass
        speech = Speech(samples * speech_gain(samples), RATE, [])
        if text is None:
            language = language or language_code(self._transcriber.language_of(speech))
            if not re.search(r"\w", text := self._transcriber(speech, language)):
                raise VocantError(f"no words were heard in {path}")
        reading = Reading(language or "en", LANGUAGES, markup=False)
        require_speech(text, reading)
        words = [word for word in read_words([text], reading) if word.spoken]
        samples, spans = _tightened(
            speech.samples, self._spans(speech, words, reading.language, verbatim)
        )
        voice = _cut(Recording(samples, text, reading.language, words, spans.tolist()))
        if voice.seconds < SHORTEST:
            raise VocantError(f"{path} has under {SHORTEST} s of speech; ten would be best")
        if voice.language != "en":
            self._require_heard(voice)
        return voice

    def _spans(self, speech: Speech, words: list[Word], language: str, verbatim: float) -> Spans:
        """The aligner knows only English, and takes other languages in Latin letters."""
        items = [item for word in words for item in word.spoken]
        said = np.array([not is_pause(item) for item in items])
        letters = [re.sub("[^A-Z']", "", anyascii(x).upper()) or "A" for x in np.array(items)[said]]
        spans = np.zeros((len(items), 2))
        spans[said] = self._aligner(speech.samples, RATE, letters, language == "en", verbatim)
        return np.maximum.accumulate(spans.ravel()).reshape(-1, 2)  # a mark is at its word's end

    def _require_heard(self, voice: Recording) -> None:
        heard = self._transcriber(Speech(voice.samples, RATE, []), voice.language)
        ours, theirs = (letters_of(anyascii(each)) for each in (voice.text, heard))
        if SequenceMatcher(None, ours, theirs, autojunk=False).ratio() < LEAST_LIKENESS:
            raise VocantError(
                f"the transcript does not match the audio, which sounds like {heard!r}"
            )

    @cached_property
    def _aligner(self) -> Aligner:
        from vocant.backends.devices import torch_device
        from vocant.recognition.aligner import Aligner

        return Aligner(torch_device("cpu"))

    @cached_property
    def _transcriber(self) -> Transcriber:
        from vocant.recognition.transcriber import Transcriber

        return Transcriber(self._whisper)


def _opening(samples: Floats) -> Floats:
    """From the first sound on, as much as Whisper should take, ending between words."""
    samples = samples[sounding(samples, HOP, round(MARGIN * RATE / HOP)).start * HOP :]
    first, last = (seconds * RATE // HOP for seconds in TRANSCRIBED)
    if len(samples) <= last * HOP:
        return samples
    loudness = np.convolve(levels(samples[: last * HOP]), np.ones(15), "same")
    return samples[: (first + int(loudness[first:].argmin())) * HOP]


def _tightened(samples: Floats, spans: Spans) -> tuple[Floats, Spans]:
    """Without the silence before the first word, or the middle of any long pause."""
    ends = np.append(0, spans[:-1, 1])
    kept = np.where(ends > 0, LONGEST_PAUSE, MARGIN)
    spare = np.maximum(0, spans[:, 0] - ends - kept)
    wanted = np.ones(len(samples), bool)
    for start, seconds in zip(ends + (ends > 0) * LONGEST_PAUSE / 2, spare, strict=True):
        wanted[round(start * RATE) : round((start + seconds) * RATE)] = False
    return samples[wanted], np.maximum.accumulate(
        (spans - spare.cumsum()[:, None]).ravel().round(3)
    ).reshape(-1, 2)


def _cut(whole: Recording) -> Recording:
    """After the last word that fits: by preference at a sentence's end, or else in a pause."""
    counts = list(accumulate(len(word.spoken) for word in whole.words))
    ends = [whole.spans[count - 1][1] for count in counts]
    starts = [min((a for a, b in whole.spans[n:] if b > a), default=whole.seconds) for n in counts]

    def merit(at: int) -> tuple[object, ...]:
        closes, pauses = whole.words[at].spoken[-1] in SENTENCE_ENDS, starts[at] > ends[at]
        fits, is_all = ends[at] <= LONGEST - MARGIN, at == len(ends) - 1
        return fits, is_all, ends[at] >= LONG_ENOUGH, closes, pauses, at

    if ends[last := max(range(len(ends)), key=merit)] > LONGEST:
        raise VocantError(f"the recording's first word does not end within {LONGEST} seconds")
    words, end = whole.words[: last + 1], min(ends[last] + MARGIN, starts[last])
    text = " ".join(whole.text[: words[-1].offset + len(words[-1].text)].split())
    spans = whole.spans[: counts[last]]
    return Recording(whole.samples[: round(end * RATE)], text, whole.language, words, spans)
