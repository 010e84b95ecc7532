"""Find an OuteTTS's speakers, and make new ones from speech whose words are timed."""

import logging
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from vocant.audio.input import SUFFIXES, resampled
from vocant.audio.spectra import Floats
from vocant.codecs import Codes
from vocant.errors import VocantError
from vocant.families import VoiceName
from vocant.families.outetts.dialects import FRAME_RATE, Dialect, Featured
from vocant.families.outetts.parts import LanguageModel, Vocoder
from vocant.families.outetts.spelling import Spelling, joined
from vocant.files import read_json, replacing
from vocant.voices import library
from vocant.voices.features import features_of
from vocant.voices.published import PUBLISHED
from vocant.voices.speakers import Entry, Speaker, parse_speaker, speaker_json

log = logging.getLogger(__name__)

DAC_GAIN, DAC_PEAK = 1.5, 0.89  # 1.0 learned from speech at -18 LUFS, with peaks at -1 dBFS


class Voices:
    def __init__(self, model: LanguageModel, dialect: Dialect, vocoder: Vocoder) -> None:
        self._dialect, self._vocoder, self._codec = dialect, vocoder, vocoder.decoder.shape
        self._own = {name: self._parsed(x, model.source) for name, x in model.speakers.items()}
        self._published = {
            voice.name: voice
            for voice in PUBLISHED[dialect.name]
            if self._codec.kind == model.release.codec and voice.language in model.release.languages
        }

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self._own, *self._published, *library.names()]))

    def find(self, name: VoiceName) -> Speaker:
        if name is None:
            return self._default()
        if (key := str(name).lower()) in self._own:
            return self._own[key]
        if key in self._published:
            return self._parsed(self._published[key].contents(), f"the voice {key}")
        if cloned := library.find(name):
            return self._parsed(read_json(self._encoded(cloned)), f"the voice {key}")
        if (path := Path(name)).suffix.lower() == ".json" or _may_be_json(path):
            return self._parsed(read_json(path), path)
        raise VocantError(
            f"there is no voice {str(name)!r}: give {', '.join([*self.names, ''])}"
            "a speaker's JSON file, or the name that vocant clone gave a recording"
        )

    def _default(self) -> Speaker:
        try:
            return self.find(next(iter(self._own | self._published)))
        except (VocantError, StopIteration) as error:
            cause = str(error) or "this model has no voice"
            log.warning("%s: the first segment will set the voice for the rest", cause)
            return Speaker()

    def _parsed(self, contents: object, source: object) -> Speaker:
        codec = self._codec
        return self._dialect.adopt(parse_speaker(contents, codec.levels, codec.size, source))

    def _encoded(self, cloned: Path) -> Path:
        """A cloned voice as a speaker file for this model, which is made once."""
        dialect, rate = self._dialect, self._codec.sample_rate
        sources = self._vocoder.source, self._vocoder.encoder_source
        if (path := library.encoding_of(cloned, *sources, dialect.name)).exists():
            return path
        recording = library.read_recording(cloned)
        samples = louder = resampled(recording.samples, library.RATE, rate)
        if isinstance(dialect, Featured):
            louder = samples * min(DAC_GAIN, DAC_PEAK / max(float(np.abs(samples).max()), 1e-9))
        written = [word for word in recording.words for _ in word.spoken]
        spelling = dialect.spell([x for word in recording.words for x in word.spoken], written)
        spans = [(round(a * FRAME_RATE), round(b * FRAME_RATE)) for a, b in recording.spans]
        codes = self._vocoder.encoder().encode(louder)
        spans[-1] = spans[-1][0], len(codes)
        speaker = speaker_from(
            dialect, spelling, spans, codes, lambda: samples, rate, recording.language
        )
        with replacing(path) as draft:
            draft.write_text(speaker_json(speaker), encoding="ascii")
        return path


def speaker_from(
    dialect: Dialect, spelling: Spelling, spans: Sequence[tuple[int, int]],
    codes: Codes, sound: Callable[[], Floats], rate: int, language: str,
) -> Speaker:  # fmt: skip
    """`spans` are each spoken item's frames. Silence goes to the word after it, as upstream."""
    timed: list[tuple[str, int, int]] = []
    for words, (start, end) in zip(spelling, spans, strict=False):
        edges = np.linspace(start, end, len(words) + 1).astype(int).tolist()
        timed += [(word, *span) for word, span in zip(words, pairwise(edges), strict=True)]
        if timed:
            timed[-1] = *timed[-1][:2], end
    samples = sound() if dialect.features else None
    hop = rate // FRAME_RATE

    def features(start: int, end: int) -> tuple[int, ...]:
        return () if samples is None else features_of(samples[start * hop : end * hop], rate)

    entries, first, longest = [], 0, max(dialect.seconds.values())
    for word, start, end in timed:
        if len(own := codes[first : max(end, first + 1)]):
            seconds = min(round(len(own) / FRAME_RATE, 2), longest)
            entries.append(Entry(word, seconds, own.ravel().tolist(), features(start, end)))
        first += len(own)
    text = joined([entry.word for entry in entries], language if dialect.features else "")
    return Speaker(entries, text, language, features(0, first))


def _may_be_json(path: Path) -> bool:
    """A speaker file may have any name, or be a pipe, but a recording is not one."""
    return path.exists() and path.suffix.lower() not in SUFFIXES
