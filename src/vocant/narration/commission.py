"""What is to be narrated, and where to."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from vocant import tables
from vocant.audio.formats import FORMATS
from vocant.delivery import Delivery, Name
from vocant.errors import VocantError
from vocant.files import is_stream
from vocant.narration.audiobook import Audiobook
from vocant.narration.lines import Lines
from vocant.narration.studio import Narration
from vocant.request import Options
from vocant.synthesizer import Synthesizer
from vocant.text.notices import log


class Commission:
    """Refuses at once all that can be refused without a model. `inputs` must not be written to."""

    def __init__(
        self, source: Name, output: Name | None, inputs: Sequence[object], *,
        title: str | None = None, author: str | None = None, cover: Name | None = None,
        subtitles: Name | None = None, sample_rate: int | None = None, work: Name | None = None,
    ) -> None:  # fmt: skip
        source, inputs = Path(source), [source, cover, *inputs]
        self._job: Audiobook | Lines
        if source.suffix.lower() in tables.SUFFIXES:
            if title or author or cover or subtitles:
                raise VocantError("a table of lines takes no title, author, cover or subtitles")
            if (output := Path(output or source.stem)).suffix.lower()[1:] in FORMATS:
                raise VocantError(
                    f"a table makes a file for each line: name a folder, not {output}"
                )
            self._job = Lines(source, output, sample_rate, inputs)
            self._work = Path(work or output / ".vocant-work")
        else:
            if is_stream(output := Path(output or f"{source.stem}.m4b")):
                raise VocantError(f"a book is written to a file, and {output} is not one")
            delivery = Delivery(output, sample_rate, subtitles, inputs=inputs)
            picture = Path(cover) if cover else None
            self._job = Audiobook(source, delivery, output, title, author, picture)
            self._work = Path(work or f"{output}.work")

    def carry_out(self, tts: Synthesizer, **options: Unpack[Options]) -> Narration:
        narration = self._job.narrate(tts, options, self._work)
        for place in narration.silent:
            log.warning("a segment stays silent: %s", place)
        return narration
