"""A VALL-E model file as a family that speaks."""

import logging
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from vocant.audio.levels import fullest, is_silent, speech_gain
from vocant.audio.spectra import Floats
from vocant.backends import Engine
from vocant.codecs import Codes
from vocant.codecs.decoders import open_decoder
from vocant.codecs.encoders import Encoder
from vocant.codecs.stored import codebook_sizes
from vocant.decoding.grammar import Grammar
from vocant.decoding.sampling import Sampling
from vocant.errors import VocantError
from vocant.families import Renderer, Take, VoiceName
from vocant.families.valle.cues import Cue, entries_of, speaking
from vocant.families.valle.design import Design
from vocant.families.valle.layout import Layout
from vocant.families.valle.writer import Writer
from vocant.voices import library
from vocant.weights.gguf import ModelFile

log = logging.getLogger(__name__)

LONGEST_REFERENCE = 600  # seconds
FEWEST_TO_CLONE = 10  # voices; the papers' models learned thousands


def prompt_from(samples: Floats, codes: Codes, frames: int) -> Codes:
    """The fullest so many frames of a recording, which is repeated if it has fewer."""
    chosen = codes[fullest(samples, -(-len(samples) // len(codes)), frames)]
    return np.resize(chosen, (frames, codes.shape[1]))


class Valle:
    languages: Sequence[str] = ("en",)
    packs = False

    def __init__(self, file: ModelFile, engine: Engine, encoder: Callable[[], Encoder]) -> None:
        file.require_format()
        self.design, self.codec, self._encoder = (
            Design.of(file),
            open_decoder(file, engine),
            encoder,
        )
        shape = self.codec.shape
        self.sample_rate, self.hop = shape.sample_rate, shape.frame
        layout = Layout(self.design, *codebook_sizes(file))
        self.writer = Writer(file, engine, layout, shape.frame_rate)
        self.scheduler = self.writer.scheduler
        # A plain model has no lengths to hold it, and sticks on one code unless that is broken up.
        # One that does not hear every code that it picks cannot smooth an unlikely one over.
        temperature = 0.5 if self.design.hears_every == 1 else 0.2
        self.sampling = Sampling(temperature, top_k=40, loop_window=10 * layout.plain)

        names = [name.decode(errors="replace") for name in file.strings("valle.voices")]
        prompts = file.tensor("voices").floats()
        fits = prompts.shape[::2] == (len(names), shape.levels)
        if not fits or not prompts.size or not np.isin(prompts, range(shape.size)).all():
            raise file.fault("has voices that do not fit its codec")
        self.prompt_frames: int = prompts.shape[1]
        self._prompts = dict(zip(names, prompts.astype(np.int64), strict=True))

    @cached_property
    def encoder(self) -> Encoder:
        return self._encoder()

    @property
    def voices(self) -> list[str]:
        return list(dict.fromkeys([*self._prompts, *library.names()]))

    def voice(self, name: VoiceName) -> Codes:
        key = next(iter(self._prompts)) if name is None else str(name).lower()
        if key in self._prompts:
            return self._prompts[key]  # type: ignore[no-any-return]
        from vocant.audio.input import read_audio, resampled

        if cloned := library.find(name):
            recording = library.read_recording(cloned)
            samples = resampled(recording.samples, library.RATE, self.sample_rate)
        elif str(name).lower().endswith(".json"):
            raise VocantError(f"{name} would be a speaker for OuteTTS, and this model is a VALL-E")
        elif (path := Path(name or "")).is_file():
            samples = read_audio(path, self.sample_rate, LONGEST_REFERENCE)
        else:
            known = ", ".join(self.voices)
            raise VocantError(f"this model has no voice '{name}': give {known} or a recording")
        if is_silent(samples):
            raise VocantError(f"{name} is silent, and so cannot give a voice")
        if (count := len(self._prompts)) < FEWEST_TO_CLONE:
            log.warning("this model learned only %d voice(s), and will keep close to one", count)
        samples = samples * speech_gain(samples)
        part = fullest(samples, self.hop, 2 * self.prompt_frames)  # so that little is encoded
        samples = samples[part.start * self.hop : part.stop * self.hop]
        return prompt_from(samples, self.encoder.encode(samples), self.prompt_frames)

    def language_of(self, voice: Codes) -> str:
        return self.languages[0]

    def voice_after(self, take: Take, voice: Codes) -> Codes:
        return voice

    def sound_of(self, voice: Codes) -> Floats:
        return self.codec.decode(voice)

    def write(self, take: Take, voice: Codes) -> Grammar:
        if not take.guided:
            raise VocantError(
                "only OuteTTS can write unguided: this model never writes its own words"
            )
        if "speak" not in self.design.tasks:
            raise VocantError(f"this model cannot speak: it learned {', '.join(self.design.tasks)}")
        cue = self._cue(take, voice)
        yield from self.writer.write(take, cue)
        ends = np.cumsum(take.lengths)
        if not self.writer.layout.is_timed(cue):  # so each phoneme is taken to last as long
            phonemes = np.cumsum([len(entry) for entry in cue.entries])
            ends = phonemes * ends[-1] // phonemes[-1]
        take.spans += list(pairwise(ends.tolist()))[: len(take.spoken)]

    def renderer(self, voice: Codes, live: bool) -> Renderer:
        return partial(self._render, voice)

    def _render(self, voice: Codes, take: Take, finished: bool) -> tuple[Floats, bool]:
        if not finished:
            return np.empty(0, np.float32), False
        cue = self._cue(take, voice)
        if self.writer.layout.one_pass:
            return self.codec.sound(self.writer.vectors(take, cue)), True
        return self.codec.decode(self.writer.complete(take, cue)), True

    def _cue(self, take: Take, voice: Codes) -> Cue:
        return speaking(voice, entries_of(tuple(take.spoken), self.design.accent))
