"""Send speech where it is wanted as it is made: to a file or a pipe, subtitles and a speaker."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from vocant.audio.formats import FORMATS, Tags, format_of
from vocant.audio.output import UNTAGGED, Write, to_file, to_pipe
from vocant.audio.playing import require_speaker, to_speaker
from vocant.errors import VocantError
from vocant.files import replacing, require_writable
from vocant.speech import Speech, TimedWord
from vocant.subtitles import subtitle_kind, subtitles

type Name = str | os.PathLike[str]


class GivenTwiceError(VocantError):
    pass


def deliver(
    chunks: Iterable[Speech],
    audio: Name | BinaryIO | None = None,
    *,
    sample_rate: int | None = None,
    subtitles: Name | None = None,
    timings: Name | None = None,
    play: bool = False,
) -> None:
    """Write or play the chunks of `segments` or `stream`, each as soon as it comes.

    `audio` is a path, whose extension gives the format, or an open binary file, which gets WAV.
    """
    Delivery(audio, sample_rate, subtitles, timings, play).send(chunks)


class Delivery:
    """Refuses at once what could not be written or played, so that no work is lost."""

    def __init__(
        self, audio: Name | BinaryIO | None, sample_rate: int | None = None,
        subtitles: Name | None = None, timings: Name | None = None, play: bool = False,
        inputs: Iterable[object] = (),
    ) -> None:  # fmt: skip
        self._audio = Path(audio) if isinstance(audio, str | os.PathLike) else audio
        self._subtitles, self._timings = (Path(p) if p else None for p in (subtitles, timings))
        self._sample_rate, self._play = sample_rate, play
        kind = format_of(self._audio) if isinstance(self._audio, Path) else FORMATS["wav"]
        kind.check(sample_rate)
        if self._subtitles:
            subtitle_kind(self._subtitles)
        if play:
            require_speaker()
        targets = self._audio, self._subtitles, self._timings
        require_targets([path for path in targets if isinstance(path, Path)], inputs)

    def send(self, chunks: Iterable[Speech], tags: Tags = UNTAGGED) -> None:
        """No file takes the place of an old one before all are whole."""
        chunks = iter(chunks)
        if (first := next(chunks, None)) is None:
            raise VocantError("there is no speech to write: its chunks have been used up")
        with ExitStack() as stack:
            paths = self._subtitles, self._timings
            cues, timings = (path and stack.enter_context(replacing(path)) for path in paths)
            writers = list(map(stack.enter_context, self._sinks(first.sample_rate, tags)))
            words: list[TimedWord] = []
            for chunk in chain([first], chunks):
                for write in writers:
                    write(chunk.samples)
                if cues or timings:
                    words += chunk.words
            if cues and self._subtitles:
                with cues.open("w", encoding="utf-8") as file:
                    file.writelines(subtitles(words, subtitle_kind(self._subtitles)))
            if timings:
                lines = ",\n".join(json.dumps(asdict(word)) for word in words)
                timings.write_text(f"[\n{lines}\n]\n", encoding="ascii")

    def _sinks(self, made: int, tags: Tags) -> Iterator[AbstractContextManager[Write]]:
        if isinstance(self._audio, Path):
            yield to_file(self._audio, made, self._sample_rate, tags)
        elif self._audio:
            yield to_pipe(self._audio, made, self._sample_rate)
        if self._play:
            yield to_speaker(made)


def require_targets(targets: Iterable[Path], inputs: Iterable[object] = ()) -> None:
    """Refuse what cannot be written, or would destroy an input or another of the targets."""
    taken = {os.path.realpath(name) for name in inputs if isinstance(name, str | os.PathLike)}
    for path in targets:
        if (real := os.path.realpath(path)) in taken:
            raise GivenTwiceError(f"{path} is given twice, and writing to it would destroy it")
        require_writable(path)
        taken.add(real)
