"""`vocant narrate`."""

import logging
from datetime import timedelta
from pathlib import Path
from typing import Any

import click

from vocant.cli import options

log = logging.getLogger(__name__)

DETAILS = ["title", "author", "cover", "subtitles", "sample_rate", "work"]


@click.command()
@click.argument("source", metavar="BOOK", type=options.FILE)
@click.option(
    "-o", "--output", type=options.FILE,
    help="An .m4b or other audio file; for a table, a folder. By default named after BOOK.",
)  # fmt: skip
@click.option("--title", help="In the place of the book's own.")
@click.option("--author", help="In the place of the book's own.")
@click.option("--cover", type=options.FILE, help="A JPEG or a PNG, in the place of the book's own.")
@click.option("--work", type=options.FILE, help="The folder in which passages are kept.")
@options.sample_rate
@options.subtitles
@options.speaking
def narrate(
    source: Path, output: Path | None, model: str | None, vocoder: str | None,
    threads: int | None, device: str | None, **settings: Any,
) -> None:  # fmt: skip
    """Narrate an EPUB, Markdown, HTML or text BOOK, or a CSV or JSONL table of lines.

    Run again, it speaks only the passages that are missing or have changed.
    """
    from vocant.loading import load
    from vocant.narration.commission import Commission

    if options.STANDARD_STREAM in (source, output, settings["subtitles"]):
        raise click.UsageError("narrate reads and writes files: name one instead of -")
    details = {name: settings.pop(name) for name in DETAILS}
    inputs = [model, vocoder, settings["voice"], settings["lexicon"]]
    commission = Commission(source, output, inputs, **details)
    done = commission.carry_out(load(model, vocoder, threads=threads, device=device), **settings)
    written = done.files[0] if len(done.files) == 1 else f"{len(done.files)} files"
    log.info("wrote %s: %s of speech", written, timedelta(seconds=round(done.duration)))
