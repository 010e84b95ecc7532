"""Turn one clip into utterances: read, level, align, cut and encode it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from vocant.audio import input as audio
from vocant.audio.levels import is_silent, sounding, speech_gain
from vocant.audio.spectra import Floats
from vocant.codecs import Codes
from vocant.codecs.encoders import Encoder
from vocant.errors import VocantError
from vocant.families.valle.cues import entries_of
from vocant.families.valle.layout import LONGEST_ENTRY
from vocant.recognition.aligner import Aligner
from vocant.text.segments import spoken_form
from vocant.text.words import is_pause, read_words, require_speech
from vocant.training.data.corpus import Clip, LeftOut
from vocant.training.data.dataset import Notes
from vocant.training.data.pieces import MARGIN, Piece, cut

LONGEST_ALIGNED, LONGEST_WHOLE = 300, 30  # seconds
MOST_CHARACTERS = 10_000  # of a transcript
PACE = (1.0, 40.0)  # phonemes a second; people say 10 to 20

Encoded = tuple[list[Notes], Codes, Floats]


@dataclass(frozen=True)
class Reader:
    """Threads share it."""

    encoder: Encoder
    aligner: Aligner | None
    align: bool
    accent: str

    def __call__(self, clip: Clip) -> Encoded | LeftOut:
        torch.set_num_threads(1)  # each thread has a clip of its own
        try:
            return self._encoded(clip)
        except VocantError as error:
            return LeftOut(str(clip.path), str(error))

    def _encoded(self, clip: Clip) -> Encoded:
        shape = self.encoder.shape
        if len(clip.text) > MOST_CHARACTERS:
            raise VocantError(f"its transcript has over {MOST_CHARACTERS:,} characters")
        require_speech(clip.text)
        spoken = spoken_form(read_words([clip.text]))
        longest = LONGEST_ALIGNED if self.align and clip.times is None else LONGEST_WHOLE
        samples = levelled(clip.path, shape.sample_rate, longest)
        notes, parts = [], []
        for piece in self._pieces(clip, spoken, samples):
            first, last = (int(time * shape.frame_rate + 1e-6) for time in (piece.start, piece.end))
            entries, frames = entries_of(tuple(piece.spoken), self.accent), last - first
            pace = sum(map(len, entries)) * shape.frame_rate / max(frames, 1)
            lengths = piece.lengths(shape.frame_rate, first, frames) if self.align else [frames]
            if min(lengths) < 1 or not (self.align or PACE[0] <= pace <= PACE[1]):
                raise VocantError(
                    f"its transcript does not fit its length: {pace:.1f} phonemes a second"
                )
            if self.align and max(lengths) > LONGEST_ENTRY:
                seconds = LONGEST_ENTRY / shape.frame_rate
                raise VocantError(f"one of its words or pauses lasts over {seconds:.1f} seconds")
            notes.append(Notes(clip.speaker, piece.spoken, entries, lengths))
            parts.append(samples[first * shape.frame : last * shape.frame])
        return notes, np.concatenate(list(map(self.encoder.encode, parts))), np.concatenate(parts)

    def _pieces(self, clip: Clip, spoken: list[str], samples: Floats) -> Iterable[Piece]:
        shape = self.encoder.shape
        duration = len(samples) // shape.frame / shape.frame_rate
        if not self.align:
            kept = sounding(samples, shape.frame, round(MARGIN * shape.frame_rate))
            return [Piece(kept.start / shape.frame_rate, kept.stop / shape.frame_rate, spoken, [])]
        if self.aligner and clip.times is None:
            words = [item for item in spoken if not is_pause(item)]
            return cut(spoken, self.aligner(samples, shape.sample_rate, words), duration)
        with suppress(TypeError, ValueError):
            times = [float(time) for time in clip.times]
            if len(times) == len(spoken) + 1 and (np.diff([0, *times, duration + 0.1]) >= 0).all():
                return [Piece(0, duration, spoken, times)]
        raise VocantError(f'its "times" must be {len(spoken) + 1} rising numbers within the audio')


def levelled(path: Path, rate: int, most_seconds: float) -> Floats:
    samples = audio.read_audio(path, rate, most_seconds)
    if len(samples) < rate * MARGIN or is_silent(samples):
        raise VocantError("it is silent, or too short to hold a word")
    return samples * speech_gain(samples)
