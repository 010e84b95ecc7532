"""`vocant process`."""

from pathlib import Path
from typing import Any

import click

from vocant.cli import options

TASKS = ["continue", "denoise", "remove-speech", "extract", "edit", "edit-noisy"]


@click.command()
@click.argument("task", type=click.Choice(TASKS, case_sensitive=False), metavar="TASK")
@click.argument("recording", type=options.FILE)
@click.argument("text", required=False)
@click.option("-m", "--model", metavar="MODEL", required=True, help="A VALL-E that learned TASK.")
@options.output
@click.option("--transcript", help="What the recording says. Continuing needs it.")
@click.option("--start", type=float, help="Where an edit starts, in seconds.")
@click.option("--end", type=float, help="Where it ends.")
@click.option("--voice", metavar="VOICE", help="Whom to extract: a voice, or a recording of them.")
@options.threads
@options.device
@options.sampling
def process(
    model: str, output: Path, threads: int | None, device: str | None, **order: Any
) -> None:
    """Continue a recording with TEXT, clean it, or put TEXT into it.

    TASK is continue, denoise, remove-speech, extract, edit or edit-noisy.
    """
    from vocant.loading import load

    options.check_targets([order["recording"], model, order["voice"]], output)
    speech = load(model, threads=threads, device=device).process(**order)
    with options.audio_to(output, speech.sample_rate) as write:
        write(speech.samples)
