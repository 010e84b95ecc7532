"""The public interface: load a model, and have it say or stream a text."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from vocant.batch import Batch
from vocant.errors import VocantError
from vocant.families import Family
from vocant.families.valle.cues import Task
from vocant.families.valle.model import Valle
from vocant.request import Options, Request
from vocant.speech import Speech
from vocant.text.notices import log

if TYPE_CHECKING:
    from vocant.narration.studio import Narration


class Synthesizer:
    """A loaded model. Threads may share one, and their texts then share its batch."""

    def __init__(self, family: Family[Any], sources: Sequence[Path | str] = ()) -> None:
        """`sources` are its files, or say where its parts run."""
        self.family, self.sources = family, sources

    @property
    def sample_rate(self) -> int:
        return self.family.sample_rate

    @property
    def voices(self) -> list[str]:
        """The names of the model's own voices, the default first, and then the cloned ones."""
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

    def narrate(
        self,
        source: str | os.PathLike[str],
        output: str | os.PathLike[str] | None = None,
        *,
        title: str | None = None,
        author: str | None = None,
        cover: str | os.PathLike[str] | None = None,
        subtitles: str | os.PathLike[str] | None = None,
        sample_rate: int | None = None,
        work: str | os.PathLike[str] | None = None,
        **options: Unpack[Options],
    ) -> Narration:
        """Read a book into a file, or a table of lines into a folder.

        Passages are kept in the `work` folder, and only those that it lacks are spoken.
        """
        from vocant.narration.commission import Commission

        return Commission(
            source, output, [*self.sources, options.get("voice"), options.get("lexicon")],
            title=title, author=author, cover=cover,
            subtitles=subtitles, sample_rate=sample_rate, work=work,
        ).carry_out(self, **options)  # fmt: skip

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
        samples = Processing(self.family, order, Request.of(self.family, options)).result()
        return Speech(samples, self.sample_rate, [])

    def _perform(self, request: Request[Any]) -> Iterator[Speech]:
        """A generator, so that nothing starts, or needs stopping, until it is read."""
        with Batch(self.family, [request]) as batch:
            for performance in batch:
                yield from performance.chunks()
                for text in performance.silent:
                    log.warning("the segment that starts %r stays silent", text)

    def _request(self, text: str | Iterable[str], options: Options, live: bool) -> Request[Any]:
        return replace(Request.of(self.family, options).with_text(text, self.family), live=live)
