"""An OuteTTS, with its vocoder, as a family that speaks."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from vocant.audio.spectra import Floats
from vocant.codecs import Codes
from vocant.codecs.windows import Windows
from vocant.decoding.grammar import Grammar
from vocant.decoding.sampling import Sampling
from vocant.families import Renderer, Take, VoiceName
from vocant.families.outetts.grammar import OuteGrammar
from vocant.families.outetts.parts import LanguageModel, Vocoder
from vocant.families.outetts.voices import Voices, speaker_from
from vocant.voices.speakers import Speaker


class OuteTts:
    sampling = Sampling(temperature=0.4, top_k=40, top_p=0.9, min_p=0.05, repetition_penalty=1.1)
    packs = True  # every segment pays for the whole voice prompt

    def __init__(self, model: LanguageModel, vocoder: Vocoder) -> None:
        release, shape = model.release, vocoder.decoder.shape
        release.require_fit(model.source, vocoder.source, shape)
        self.codec, self.sample_rate, self.hop = vocoder.decoder, shape.sample_rate, shape.frame
        self.dialect = dialect = release.dialect_in(model.source, model.vocabulary, shape.size)
        self.languages: Sequence[str] = release.languages
        self.scheduler = model.scheduler
        self._voices = Voices(model, dialect, vocoder)
        self._grammar = OuteGrammar(dialect, model.network)

    @property
    def voices(self) -> list[str]:
        return self._voices.names

    def voice(self, name: VoiceName) -> Speaker:
        return self._voices.find(name)

    def language_of(self, voice: Speaker) -> str:
        return voice.language

    def voice_after(self, take: Take, voice: Speaker) -> Speaker:
        if voice:
            return voice
        spelling = self.dialect.spell(take.spoken, take.written)
        codes, sound = self._frames(take.codes), partial(self._decoded, take.codes)
        speech = codes, sound, self.sample_rate, take.language
        speaker = speaker_from(self.dialect, spelling, take.spans, *speech)
        return self.dialect.adopt(speaker) if speaker else voice

    def sound_of(self, voice: Speaker) -> Floats:
        return self._decoded(voice.codes)

    def write(self, take: Take, voice: Speaker) -> Grammar:
        return self._grammar.write(take, voice)

    def renderer(self, voice: Speaker, live: bool) -> Renderer:
        if not live:
            return lambda take, finished: (self._decoded(take.codes if finished else []), finished)
        windows = Windows(self.codec, list(self._frames(voice.codes)))
        return lambda take, finished: windows(self._frames(take.codes), finished)

    def _frames(self, codes: list[int]) -> Codes:
        return np.array(codes, np.int64).reshape(-1, self.codec.shape.levels)

    def _decoded(self, codes: list[int]) -> Floats:
        return self.codec.decode(self._frames(codes)) if codes else np.empty(0, np.float32)
