"""What is particular to a line of models, behind the one interface that the synthesizer calls."""

import os
from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Protocol

import numpy as np

from vocant.audio.spectra import Floats
from vocant.decoding.grammar import Grammar
from vocant.decoding.sampling import Sampling
from vocant.decoding.scheduler import Sampled, Scheduler, Work
from vocant.decoding.search import Search
from vocant.text.words import Word

if TYPE_CHECKING:
    from vocant.remote.relay import Relay

type VoiceName = str | os.PathLike[str] | None


@dataclass
class Take:
    """A segment being voiced. Its grammar fills it in."""

    spoken: list[str]  # words and pause marks
    guided: bool = True
    most_tokens: int | None = None
    sampling: Sampling = field(default_factory=Sampling)
    rng: np.random.Generator = field(default_factory=np.random.default_rng)
    written: Sequence[Word] = ()  # for each of `spoken`, if it comes from a text
    language: str = "en"
    codes: list[int] = field(default_factory=list)  # as the AR network writes them
    lengths: list[int] = field(default_factory=list)  # frames, for each of a VALL-E's entries
    spans: list[tuple[int, int]] = field(default_factory=list)  # frames, for each of `spoken`
    cut_short: bool = False

    def start(self, scheduler: Scheduler | Relay, write: Callable[[Take], Grammar]) -> Work:
        try:
            if not isinstance(scheduler, Scheduler):
                return scheduler.start(write(self), self.sampling, self.rng)
            if self.sampling.beams == 1:
                return scheduler.submit(Sampled(write(self), self.sampling, self.rng))
            return Search(scheduler, write(self), lambda: write(self.blank()), self.sampling)
        except StopIteration:  # the model can spell none of it, so there is nothing to ask
            (nothing := Work()).stop()
            return nothing

    def blank(self) -> Take:
        return replace(self, codes=[], lengths=[], spans=[], cut_short=False)


# Called with a take and whether it is all written. Returns any next samples, and if they end it.
type Renderer = Callable[[Take, bool], tuple[Floats, bool]]


class Family[Voice: Sized](Protocol):
    sample_rate: int
    hop: int  # samples in a frame
    sampling: Sampling  # its defaults
    packs: bool  # whether short sentences should share a segment
    languages: Sequence[str]  # ISO 639-1

    @property
    def scheduler(self) -> Scheduler | Relay: ...

    @property
    def voices(self) -> list[str]:
        """Its own, with the default first, and then the cloned ones."""

    def voice(self, name: VoiceName) -> Voice:
        """An empty voice means that there is none yet, and the first take must set it."""

    def language_of(self, voice: Voice) -> str: ...

    def voice_after(self, take: Take, voice: Voice) -> Voice: ...

    def sound_of(self, voice: Voice) -> Floats:
        """The voice's own codes, decoded."""

    def write(self, take: Take, voice: Voice) -> Grammar: ...

    def renderer(self, voice: Voice, live: bool) -> Renderer: ...
