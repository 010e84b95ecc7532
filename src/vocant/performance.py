"""One text on its way to speech: its segments are voiced as a batch, and heard in order."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass
from functools import partial
from typing import Generic

import numpy as np

from vocant.audio.spectra import Floats
from vocant.decoding.sampling import Sampling
from vocant.decoding.scheduler import Work
from vocant.errors import VocantError
from vocant.families import Family, Take, Voice
from vocant.speech import Speech
from vocant.text.feed import Feed
from vocant.text.segments import sentences
from vocant.text.words import SENTENCE_ENDS, Word, is_pause, read_words, require_speech
from vocant.timeline import Timeline

log = logging.getLogger(__name__)

FADE = 0.004  # seconds at a segment's edges, where it meets silence


@dataclass(frozen=True)
class Request(Generic[Voice]):
    text: Iterable[str]
    voice: Voice
    sampling: Sampling
    seed: np.random.SeedSequence
    guided: bool
    most_tokens: int | None
    live: bool

    def take(self, spoken: list[str], written: Sequence[Word] = ()) -> Take:
        rng = np.random.default_rng(self.seed.spawn(1)[0])
        return Take(spoken, self.guided, self.most_tokens, self.sampling, rng, written)


class Performance(Generic[Voice]):
    def __init__(self, family: Family[Voice], request: Request[Voice]) -> None:
        self._family, self._request, self._voice = family, request, request.voice
        self._timeline = Timeline()
        words = self._timeline.watch(read_words(request.text))
        arriving = request.live and not isinstance(request.text, Sized)
        self._feed = Feed(sentences(words, request.live), family.packs, request.live, arriving)
        self._render = family.renderer(request.voice, request.live)
        self._takes: deque[tuple[Take, Work]] = deque()
        self._heard = 0  # takes
        self._clock = 0  # samples

    def chunks(self) -> Iterator[Speech]:
        try:
            gap = 0.0
            while self._start_takes():
                take, job = self._takes[0]
                yield from self._play(take, job, gap)
                self._takes.popleft()
                self._heard += 1
                self._voice = self._family.voice_after(take, self._voice)
                gap = self._family.gap / (1 if take.spoken[-1] in SENTENCE_ENDS else 3)
            if not self._heard:
                require_speech(" ".join(word.text for word in self._timeline.finished()))
            if not self._clock:
                raise VocantError("the model wrote no audio for this text")
            if words := self._timeline.finished():
                yield Speech(np.empty(0, np.float32), self._family.sample_rate, words)
        finally:
            self._feed.close()
            for _, job in self._takes:
                job.stop()

    def _start_takes(self) -> bool:
        """Fill the batch. Returns whether anything is left to hear."""
        request, family = self._request, self._family
        # A listener waits for the first take, so a live batch widens only as audio piles up.
        widest = max(1, family.scheduler.width // request.sampling.beams) if len(self._voice) else 1
        width = min(1 + self._heard, widest) if request.live else widest
        running = sum(not job.over for _, job in self._takes)
        while running < width and len(self._takes) < 2 * width - 1:
            if not (segment := self._feed.next(idle=not self._takes)):
                break
            take = request.take([i.spoken for i in segment], [i.word for i in segment])
            job = take.start(family.scheduler, partial(family.write, voice=self._voice))
            self._takes.append((take, job))
            running += 1
        return bool(self._takes)

    def _play(self, take: Take, job: Work, gap: float) -> Iterator[Speech]:
        rate, hop = self._family.sample_rate, self._family.hop
        silence = np.zeros(round(gap * rate), np.float32)
        origin, played, timed, finished = self._clock + len(silence), 0, 0, False
        while not finished:
            if not job.over:
                self._start_takes()
                self._family.scheduler.step()
            if (finished := job.over) and job.error:
                raise job.error
            samples = faded(self._render(take, finished), round(FADE * rate), not played, finished)
            if not len(samples) and not finished:
                continue
            played += len(samples)
            # Words that the model did not reach take no time, at the take's end.
            unreached = len(take.spoken) - len(take.spans) if finished else 0
            spans = take.spans + [(played // hop,) * 2] * unreached
            while timed < len(spans) and spans[timed][1] * hop <= played:
                if not is_pause(take.spoken[timed]):
                    self._timeline.hear(*((origin + frame * hop) / rate for frame in spans[timed]))
                timed += 1
            samples, silence = np.concatenate([silence, samples]), silence[:0]
            self._clock += len(samples)
            yield Speech(samples, rate, self._timeline.finished())
        if take.cut_short:
            log.warning(
                "the token limit cut short the segment that starts %r", " ".join(take.spoken[:5])
            )


def faded(samples: Floats, length: int, opening: bool, closing: bool) -> Floats:
    samples = np.clip(samples, -1, 1)
    if not np.isfinite(samples).all():
        raise VocantError("the codec's weights are damaged: its output is not a number")
    ramp = np.linspace(0, 1, min(length, len(samples)), dtype=np.float32)
    if opening:
        samples[: len(ramp)] *= ramp
    if closing:
        samples[len(samples) - len(ramp) :] *= ramp[::-1]
    return samples
