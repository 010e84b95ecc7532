"""Run a VALL-E's other tasks on a recording: continue it, clean it, or replace words in it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np

from vocant.audio.input import read_audio
from vocant.audio.levels import is_silent, speech_gain
from vocant.audio.pauses import faded
from vocant.audio.spectra import Floats
from vocant.codecs import Codes
from vocant.codecs.windows import decode_long
from vocant.errors import VocantError
from vocant.families.valle import cues
from vocant.families.valle.cues import Cue, Entry, Task
from vocant.families.valle.model import Valle
from vocant.request import Request
from vocant.text.segments import spoken_form
from vocant.text.words import read_words, require_speech

log = logging.getLogger(__name__)

LONGEST_RECORDING, LONGEST_CONTINUED = 3_600, 20  # seconds
MOST_WORDS = 60  # and pauses, in a text or a transcript
WINDOW, OVERLAP = 4.0, 0.25  # seconds; a long mixture is separated in pieces like those trained on
# What each task must be given, and what it may be.
INPUTS = {
    "continue": ({"text", "transcript"}, set()),
    "denoise": (set(), {"transcript"}),
    "remove-speech": (set(), {"transcript"}),
    "extract": ({"voice"}, {"transcript"}),
    "edit": ({"text", "start", "end"}, set[str]()),
    "edit-noisy": ({"text", "start", "end"}, set()),
}


@dataclass(frozen=True)
class Order:
    task: Task
    recording: Path
    text: str | None
    transcript: str | None
    start: float | None
    end: float | None

    def check(self, model: Valle, voiced: bool) -> None:
        if self.task not in INPUTS:
            raise VocantError(f"the task must be one of {', '.join(get_args(Task)[1:])}")
        if self.task not in model.design.tasks:
            learned = ", ".join(model.design.tasks)
            raise VocantError(f"this model was not trained to {self.task}: it learned {learned}")
        given = {name for name, value in vars(self).items() if value is not None}
        given = (given | {"voice"} if voiced else given) - {"task", "recording"}
        needed, optional = INPUTS[self.task]
        if needed - given:
            raise VocantError(f"{self.task} needs {' and '.join(sorted(needed - given))}")
        if unused := given - needed - optional:
            raise VocantError(f"{self.task} takes no {' or '.join(sorted(unused))}")


class Processing:
    def __init__(self, model: Valle, order: Order, request: Request[Codes]) -> None:
        self._model, self._order, self._request = model, order, request
        if request.speed != 1:
            raise VocantError(f"{order.task} keeps a recording's own pace, and takes no speed")
        longest = LONGEST_CONTINUED if order.task == "continue" else LONGEST_RECORDING
        self._samples = read_audio(order.recording, model.sample_rate, longest)
        if is_silent(self._samples):
            raise VocantError(f"{order.recording} is silent")
        self._gain = speech_gain(self._samples)

    def result(self) -> Floats:
        match self._order.task:
            case "continue":
                return self._continued()
            case "edit" | "edit-noisy":
                return self._edited()
        return self._separated()

    def _continued(self) -> Floats:
        before, order = self._encode(self._samples), self._order
        cue = cues.continuing(
            before, self._entries(order.transcript)[:-1], self._entries(order.text)[1:]
        )
        return self._spliced(self._samples, self._voiced(before, cue, before[:0]))

    def _edited(self) -> Floats:
        model, order, duration = self._model, self._order, len(self._samples)
        times = np.array([order.start, order.end], float) * model.sample_rate
        if not 0 <= times[0] <= times[1] <= duration + model.hop:  # an end may be rounded up
            seconds = duration / model.sample_rate
            raise VocantError(f"start and end must be in order, from 0 to {seconds:.2f} seconds")
        head, middle, tail = np.split(self._samples, times.astype(int))
        context = model.prompt_frames * model.hop
        before, replaced, after = map(
            self._encode, (head[-context:], middle[:context], tail[:context])
        )
        entries = self._entries(order.text)
        cue = cues.editing(
            before,
            replaced if order.task == "edit-noisy" else None,
            after,
            entries if model.writer.layout.plain else entries[1:-1],  # as each was trained
        )
        return self._spliced(head, self._voiced(before, cue, after), tail)

    def _separated(self) -> Floats:
        model, order, mixture = self._model, self._order, self._encode(self._samples)
        voice = self._request.voice if order.task == "extract" else None
        window, overlap = (round(s * model.codec.shape.frame_rate) for s in (WINDOW, OVERLAP))
        said = self._entries(order.transcript) if order.transcript is not None else []
        if len(mixture) > 3 * window:  # no one piece holds the words of the transcript
            said = []
        else:
            window = len(mixture)
        starts = range(0, len(mixture), window)
        pieces = [mixture[max(0, at - overlap) : at + window + overlap] for at in starts]
        written = self._write([cues.separating(order.task, p, said, voice) for p in pieces])
        codes = [
            each[min(at, overlap) :][:window] for at, each in zip(starts, written, strict=True)
        ]
        samples = np.concatenate(list(decode_long(model.codec, list(np.concatenate(codes)))))
        return self._spliced(samples[: len(self._samples)] / self._gain)

    def _voiced(self, before: Codes, cue: Cue, after: Codes) -> Floats:
        """Return the cue's own samples, decoded among their neighbours and at their loudness."""
        (codes,) = self._write([cue])
        wanted = slice(len(before), len(before) + len(codes))
        return self._model.codec.decode(np.concatenate([before, codes, after]), wanted) / self._gain

    def _write(self, all_cues: Sequence[Cue]) -> list[Codes]:
        writer, results = self._model.writer, []
        width = max(1, writer.scheduler.width // self._request.sampling.beams)
        for first in range(0, len(all_cues), width):
            batch = [(self._request.take([]), cue) for cue in all_cues[first : first + width]]
            jobs = [take.start(writer.scheduler, partial(writer.write, cue=c)) for take, c in batch]
            try:
                for job, (take, cue) in zip(jobs, batch, strict=True):
                    while not job.over:
                        writer.scheduler.step()
                    if job.error:
                        raise job.error
                    if take.cut_short:
                        log.warning("the token limit cut the new words short")
                    results.append(writer.complete(take, cue))
            finally:
                for job in jobs:
                    job.stop()
        return results

    def _encode(self, samples: Floats) -> Codes:
        return self._model.encoder.encode(samples * self._gain)

    def _entries(self, text: str | None) -> list[Entry]:
        text, reading = text or "", self._request.reading
        require_speech(text, reading)
        if len(spoken := spoken_form(read_words([text], reading))) > MOST_WORDS:
            raise VocantError(f"{self._order.task} takes at most {MOST_WORDS} words")
        return cues.entries_of(tuple(spoken), self._model.design.accent)

    def _spliced(self, *parts: Floats) -> Floats:
        rate, last = self._model.sample_rate, len(parts) - 1
        return np.concatenate([faded(part, rate, n > 0, n < last) for n, part in enumerate(parts)])
