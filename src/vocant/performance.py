"""One text on its way to speech: its segments are voiced ahead, and heard in order."""

from collections import deque
from collections.abc import Callable, Iterator, Sized
from dataclasses import dataclass, replace
from functools import partial

from vocant.audio.loudness import Leveller, is_faint
from vocant.audio.pauses import faded
from vocant.decoding.scheduler import Work
from vocant.errors import VocantError
from vocant.families import Family, Renderer, Take
from vocant.request import Request, voice_named
from vocant.speech import Speech
from vocant.text.feed import Feed
from vocant.text.notices import log
from vocant.text.segments import sentences, written_form
from vocant.text.words import read_words, require_speech
from vocant.timeline import Timeline
from vocant.track import Track

RETAKES = 2  # of a segment that comes out silent


@dataclass
class Part[Voice: Sized]:
    """One of a text's voices, and what it carries from one of its segments to the next."""

    voice: Voice
    render: Renderer
    level: Leveller


@dataclass
class Underway[Voice: Sized]:
    take: Take
    part: Part[Voice]
    job: Work
    retakes: int = 0


class Performance[Voice: Sized]:
    def __init__(
        self, family: Family[Voice], request: Request[Voice], fill_batch: Callable[[], None]
    ) -> None:
        self._family, self._request, self._fill_batch = family, request, fill_batch
        self._timeline = Timeline()
        self._track = Track(family.sample_rate, family.hop, request.speed, self._timeline)
        self._parts: dict[str | None, Part[Voice]] = {None: self._cast(request.voice)}
        words = self._timeline.watch(read_words(request.text, request.reading))
        arriving = request.live and not isinstance(request.text, Sized)
        # A family that packs would pay for a second voice prompt, and start no sooner.
        short_opening = request.live and not family.packs
        self._feed = Feed(sentences(words, short_opening), family.packs, arriving)
        self._heard, self._sounded = 0, False
        self.underway: deque[Underway[Voice]] = deque()
        self.silent: list[str] = []  # how each segment starts that no retake gave any sound

    @property
    def width(self) -> int:
        """How many takes should be running."""
        if not len(self._parts[None].voice):
            return 1
        widest = max(1, self._family.scheduler.width // self._request.sampling.beams)
        # A listener waits for the first take, so a live batch widens only as audio piles up.
        return min(1 + self._heard, widest) if self._request.live else widest

    def start_take(self) -> bool:
        """Returns whether there was a segment to start."""
        if segment := self._feed.next(idle=not self.underway):
            take = self._request.take([i.spoken for i in segment], [i.word for i in segment])
            part = self._part(segment[0].word.voice)
            self.underway.append(Underway(take, part, self._start(take, part)))
        return bool(segment)

    def chunks(self) -> Iterator[Speech]:
        self._fill_batch()
        while self.underway:
            yield from self._play(current := self.underway[0])
            self.underway.popleft()
            self._heard += 1
            current.part.voice = self._family.voice_after(current.take, current.part.voice)
            self._fill_batch()
        ending = self._track.ending()
        if not self._heard:
            require_speech(" ".join(word.text for word in ending.words), self._request.reading)
        if not self._sounded:
            raise VocantError("the model wrote no audio for this text")
        if ending.words or ending.duration:
            yield ending

    def close(self) -> None:
        self._feed.close()
        for each in self.underway:
            each.job.stop()

    def _play(self, current: Underway[Voice]) -> Iterator[Speech]:
        opening, finished = True, False
        while not finished:
            if not current.job.over:
                self._fill_batch()
                self._family.scheduler.step()
            if (written := current.job.over) and current.job.error:
                raise current.job.error
            samples, finished = current.part.render(current.take, written)
            if (whole := opening and finished) and is_faint(samples) and self._retake(current):
                finished = False
            elif len(samples) or finished:
                samples = faded(samples, self._family.sample_rate, opening, finished)
                opening, self._sounded = False, self._sounded or len(samples) > 0
                yield self._track.add(current.take, current.part.level(samples, whole), finished)
        if current.take.cut_short:
            log.warning("the token limit cut short the segment that starts %r", _name(current.take))

    def _retake(self, current: Underway[Voice]) -> bool:
        """Start a silent take again, if that could help."""
        if current.take.cut_short:
            return False
        if current.retakes == RETAKES:
            self.silent.append(_name(current.take))
            return False
        # Greedy settings would only make the same silence again.
        sampling, usual = current.take.sampling, self._family.sampling
        if not sampling.temperature or sampling.top_k == 1 or sampling.beams > 1:
            sampling = replace(sampling, temperature=usual.temperature, top_k=usual.top_k, beams=1)
        current.take = replace(current.take.blank(), sampling=sampling)
        current.job, current.retakes = self._start(current.take, current.part), current.retakes + 1
        return True

    def _start(self, take: Take, part: Part[Voice]) -> Work:
        return take.start(self._family.scheduler, partial(self._family.write, voice=part.voice))

    def _part(self, name: str | None) -> Part[Voice]:
        if name not in self._parts:
            self._parts[name] = self._cast(voice_named(self._family, name or ""))
        return self._parts[name]

    def _cast(self, voice: Voice) -> Part[Voice]:
        render = self._family.renderer(voice, self._request.live)
        return Part(voice, render, Leveller(self._family.sample_rate))


def _name(take: Take) -> str:
    return written_form(take.spoken[:5])
