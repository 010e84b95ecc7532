"""Lay a text's takes end to end: with its pauses, at its speed, and with each word's time."""

import numpy as np

from vocant.audio.pauses import Pacer, Pause
from vocant.audio.spectra import Floats
from vocant.audio.stretch import Stretcher
from vocant.families import Take
from vocant.speech import Speech
from vocant.text.words import is_pause
from vocant.timeline import Timeline

# The least quiet, in seconds at normal speed.
COMMA, SENTENCE, PARAGRAPH = 0.2, 0.45, 0.9
LEAD, TAIL = 0.05, 0.1  # players and encoders nibble at both ends


def pause_at(spoken: str) -> float:
    return COMMA if spoken == "," else SENTENCE if is_pause(spoken) else 0.0


class Track:
    def __init__(self, sample_rate: int, hop: int, speed: float, timeline: Timeline) -> None:
        self._rate, self._hop, self._speed, self._timeline = sample_rate, hop, speed, timeline
        self._clock = 0  # samples
        self._owed = LEAD  # seconds of quiet that the last take's last mark calls for
        self._quiet = 0  # samples of it that the take ended with
        self._between_takes = True

    def add(self, take: Take, samples: Floats, finished: bool) -> Speech:
        """Take the next samples of a take, and return what can now be heard."""
        if self._between_takes:
            self._open(take)
        self._between_takes = finished
        spans = [(start * self._hop, end * self._hop) for start, end in take.spans]
        inner = zip(take.spoken[:-1], spans, strict=False)
        pauses = [Pause(*span, pause_at(spoken)) for spoken, span in inner if is_pause(spoken)]
        samples = self._stretch(self._pacer(samples, pauses, finished), finished)
        self._clock += len(samples)
        if finished:
            # Words that the model did not reach take no time, at the take's end.
            spans += [(self._pacer.passed,) * 2] * (len(take.spoken) - len(spans))
            self._owed, self._quiet = pause_at(take.spoken[-1]), self._pacer.quiet
        self._time(take, spans, finished)
        return Speech(samples, self._rate, self._timeline.finished())

    def ending(self) -> Speech:
        """A break after the last word, and any words that have nothing to speak."""
        length = max(0, self._timeline.closing_break * self._rate - self._quiet) / self._speed
        return Speech(np.zeros(round(length), np.float32), self._rate, self._timeline.finished())

    def _open(self, take: Take) -> None:
        first = take.written[0]
        seconds = PARAGRAPH if first.follows and self._clock else self._owed
        if first.pause_before is not None:
            seconds = max(first.pause_before, LEAD)
        opening = round(seconds * self._rate) - self._quiet
        self._pacer = Pacer(self._rate, opening, round(TAIL * self._rate))
        # One for each take, so that a stream holds nothing back while it waits for more text.
        self._stretch = Stretcher(self._rate, self._speed)
        self._origin, self._timed = self._clock, 0

    def _time(self, take: Take, spans: list[tuple[int, int]], finished: bool) -> None:
        """Tell the timeline of each spoken word that has now been heard to its end."""
        for at in range(self._timed, len(spans)):
            if not is_pause(take.spoken[at]):
                pauses = sum(map(is_pause, take.spoken[:at]))
                added = self._pacer.added[: 1 + pauses]
                start, end = (self._origin + (sum(added) + n) / self._speed for n in spans[at])
                if not finished and (len(added) <= pauses or end > self._clock):
                    return
                self._timeline.hear(start / self._rate, end / self._rate)
            self._timed += 1
