"""Make a cue, and the codes that should answer it, from an utterance, for each task."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from vocant.audio.levels import FULL_SCALE
from vocant.audio.spectra import Floats
from vocant.codecs import Codes
from vocant.codecs.encoders import Encoder
from vocant.errors import VocantError
from vocant.families.valle import cues
from vocant.families.valle.cues import Cue, Task
from vocant.families.valle.design import Design
from vocant.loading import encoder_in
from vocant.training.data.dataset import Dataset, Numbers, Utterance

NOISY = {"denoise", "remove-speech", "edit-noisy"}
MIXED = {*NOISY, "extract"}
NOISE_LEVELS = (0.1, 0.7)  # against the speech
RIVAL_LEVELS = (0.5, 1.4)  # at times above it, or loudness alone would tell whom to keep
CANDIDATES = 8  # utterances from which a prompt is joined
BARE_EDGE = 1 / 8  # how often an edit has nothing before it, or nothing after


class Scene(NamedTuple):
    cue: Cue
    lengths: list[int]
    codes: Codes


class Scenes:
    def __init__(self, data: Dataset, design: Design, prompt_frames: int) -> None:
        self.prompt_frames = prompt_frames
        self._data, self._tasks = data, design.tasks
        self._timed = design.layout == "words"
        if data.shape.kind == "harmonic" and (mixed := MIXED.intersection(design.tasks)):
            raise VocantError(
                f"{min(mixed)} mixes sounds, and a harmonic codec holds only one voice: "
                "prepare the data with --codec new or encodec"
            )
        self._noise = data.noise if NOISY.intersection(design.tasks) else np.zeros(1)
        self._speakers = np.flatnonzero(list(map(len, data.by_speaker)))
        if "extract" in design.tasks and len(self._speakers) < 2:
            raise VocantError("learning to extract a speaker takes recordings of at least two")

    def __call__(self, item: int, rng: Generator) -> Scene:
        data, utterance = self._data, self._data[item]
        match task := self._tasks[rng.integers(len(self._tasks))]:
            case "speak":
                cue = cues.speaking(data.codes(self._other(item, rng)), utterance.entries)
                return Scene(cue, utterance.lengths, data.codes(utterance.frames))
            case "continue":
                return self._continuing(utterance, rng)
            case "edit" | "edit-noisy":
                return self._editing(item, utterance, task in NOISY, rng)
        return self._separating(task, item, utterance, rng)

    def _continuing(self, utterance: Utterance, rng: Generator) -> Scene:
        entries, frames = utterance.entries, utterance.frames
        if self._timed:
            first = int(rng.integers(1, len(entries) - 1))
            lengths = utterance.lengths[first:]
        else:  # where the text is cut makes no difference to the plain layout
            first, lengths = 1, [int(rng.integers(len(frames) // 3, len(frames))) or 1]
        before, rest = np.split(self._data.codes(frames), [len(frames) - sum(lengths)])
        return Scene(cues.continuing(before, entries[:first], entries[first:]), lengths, rest)

    def _editing(self, item: int, utterance: Utterance, noisy: bool, rng: Generator) -> Scene:
        """Words from within an utterance if they are timed, and otherwise a whole one."""
        data, entries, lengths, context = (
            self._data,
            utterance.entries,
            utterance.lengths,
            self.prompt_frames,
        )
        if self._timed:
            first, last = np.sort(rng.choice(np.arange(1, len(entries)), 2, replace=False))
            before, new, after = np.split(
                utterance.frames, np.cumsum(lengths)[[first - 1, last - 1]]
            )
            entries, lengths = entries[first:last], lengths[first:last]
        else:
            before, new, after = self._other(item, rng), utterance.frames, self._other(item, rng)
        before = before[-context:] if rng.random() > BARE_EDGE else before[:0]
        after = after[:context] if rng.random() > BARE_EDGE else after[:0]
        parts = [before, new, after, self._other(item, rng)[: rng.integers(context + 1)]]
        frames = np.concatenate(parts)
        codes = data.codes(frames)
        if noisy:
            speech = data.samples(frames)
            codes = self._encoder.encode(speech + self._noise_like(speech, rng))
        before, new, after, old = np.split(codes, np.cumsum([len(part) for part in parts[:-1]]))
        return Scene(cues.editing(before, old if noisy else None, after, entries), lengths, new)

    def _separating(self, task: Task, item: int, utterance: Utterance, rng: Generator) -> Scene:
        data, frames, voice = self._data, utterance.frames, None
        speech = data.samples(frames)
        if task == "extract":
            rival = rng.choice(self._speakers[self._speakers != data.index["speaker"][item]])
            rest = data.samples(self._some(data.by_speaker[rival], len(frames), rng))
            rest *= rng.uniform(*RIVAL_LEVELS)
            voice = data.codes(self._other(item, rng))
        else:
            rest = self._noise_like(speech, rng)
        said = utterance.entries if rng.random() < 0.5 else ()
        cue = cues.separating(task, self._encoder.encode(speech + rest), said, voice)
        wanted = self._encoder.encode(rest) if task == "remove-speech" else data.codes(frames)
        return Scene(cue, [len(frames)], wanted)

    def _other(self, item: int, rng: Generator) -> Numbers:
        """A prompt's worth of the speaker's other utterances. A lone one prompts itself."""
        own = self._data.by_speaker[self._data.index["speaker"][item]]
        few = rng.choice(own, min(len(own), CANDIDATES), replace=False)
        others = few[few != item]
        return self._some(others if len(others) else np.array([item]), self.prompt_frames, rng)

    def _some(self, items: Numbers, count: int, rng: Generator) -> Numbers:
        frames = self._data.frames(int(rng.choice(items)))
        while len(frames) < count:
            frames = np.append(frames, self._data.frames(int(rng.choice(items))))
        return frames[rng.integers(len(frames) - count + 1) :][:count]

    def _noise_like(self, speech: Floats, rng: Generator) -> Floats:
        places = (rng.integers(len(self._noise)) + np.arange(len(speech))) % len(self._noise)
        return np.array(self._noise[places], np.float32) * (rng.uniform(*NOISE_LEVELS) / FULL_SCALE)

    @cached_property
    def _encoder(self) -> Encoder:
        return encoder_in(self._data.codec, threads=1)
