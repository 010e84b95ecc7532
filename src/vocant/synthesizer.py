"""The public interface: load a model, and have it say or stream a text."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any, TypedDict, Unpack

import numpy as np

from vocant.errors import VocantError
from vocant.families import Family, VoiceName
from vocant.families.valle.cues import Task
from vocant.families.valle.model import Valle
from vocant.performance import Performance, Request
from vocant.speech import Speech


class Options(TypedDict, total=False):
    """Each may be left out, or be None, for the model's default."""

    voice: VoiceName
    seed: int | None
    guided: bool | None
    max_tokens: int | None  # for each segment
    temperature: float | None
    top_k: int | None
    top_p: float | None
    min_p: float | None
    repetition_penalty: float | None
    repetition_window: int | None
    repetition_decay: float | None
    length_penalty: float | None
    loop_window: int | None
    loop_threshold: float | None
    nar_temperature: float | None
    beams: int | None


class Synthesizer:
    """A loaded model. Threads may share one, and their texts then share its batch."""

    def __init__(self, family: Family[Any]) -> None:
        self.family = family

    @property
    def sample_rate(self) -> int:
        return self.family.sample_rate

    @property
    def voices(self) -> list[str]:
        """The names of the model's own voices, the default first."""
        return list(self.family.voices)

    def say(self, text: str | Iterable[str], **options: Unpack[Options]) -> Speech:
        chunks = list(self.segments(text, **options))
        samples = np.concatenate([chunk.samples for chunk in chunks])
        return Speech(samples, self.sample_rate, [word for chunk in chunks for word in chunk.words])

    def segments(self, text: str | Iterable[str], **options: Unpack[Options]) -> Iterator[Speech]:
        """Yield what `say` returns, a segment at a time, so that long text needs no more memory."""
        return self._perform(self._request(text, options, live=False))

    def stream(self, text: str | Iterable[str], **options: Unpack[Options]) -> Iterator[Speech]:
        """Yield audio as early as possible. The text may come in pieces, cut anywhere."""
        return self._perform(self._request(text, options, live=True))

    def process(
        self,
        task: Task,
        recording: str | os.PathLike[str],
        text: str | None = None,
        *,
        transcript: str | None = None,
        start: float | None = None,
        end: float | None = None,
        **options: Unpack[Options],
    ) -> Speech:
        """Run a task that a VALL-E was trained on. `text` is new words, and `transcript` old ones.

        An edit puts `text` in the place of what lies between `start` and `end` seconds.
        """
        from vocant.processing import Order, Processing

        if not isinstance(self.family, Valle):
            raise VocantError(f"OuteTTS only speaks: it takes a VALL-E that learned to {task}")
        order = Order(task, Path(recording), text, transcript, start, end)
        order.check(self.family, voiced=options.get("voice") is not None)
        samples = Processing(self.family, order, self._request("", options, live=False)).result()
        return Speech(samples, self.sample_rate, [])

    def _perform(self, request: Request[Any]) -> Iterator[Speech]:
        """A generator, so that nothing starts, or needs stopping, until it is read."""
        yield from Performance(self.family, request).chunks()

    def _request(self, text: str | Iterable[str], options: Options, live: bool) -> Request[Any]:
        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"unknown option {unknown.pop()!r}")
        given: dict[str, Any] = {
            name: value for name, value in options.items() if value is not None
        }
        for name, least in [("seed", 0), ("max_tokens", 1)]:
            if not isinstance(value := given.get(name, least), Integral) or int(value) < least:
                raise VocantError(f"{name} must be {least} or more, and whole, not {value!r}")
        voice, guided = given.pop("voice", None), given.pop("guided", True)
        seed, most_tokens = given.pop("seed", None), given.pop("max_tokens", None)
        return Request(
            text=[text] if isinstance(text, str) else text,
            sampling=replace(self.family.sampling, **given),
            voice=self.family.voice(voice),
            seed=np.random.SeedSequence(seed),
            guided=guided,
            most_tokens=most_tokens,
            live=live,
        )
