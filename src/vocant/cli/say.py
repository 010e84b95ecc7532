"""`vocant say`, which also takes the command lines of llama.cpp's llama-tts."""

import codecs
import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from vocant.cli import options
from vocant.errors import VocantError

UNSET = -1  # llama.cpp's way to ask for a default


@click.command()
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option("-f", "--file", type=options.FILE, help="Read the text from a file.")
@options.output
@click.option("--timings", type=options.FILE, help="Write each word's start and end as JSON.")
@options.model
@options.vocoder
@options.voice
@options.threads
@options.device
@options.sampling
@click.option("--unguided", is_flag=True, help="Let OuteTTS write the words too, as upstream does.")
@click.option("-p", "--prompt", hidden=True)
@click.option("-hf", "-hfr", "--hf-repo", hidden=True)
@click.option("-hff", "--hf-file", hidden=True)
@click.option("-hfv", "-hfrv", "--hf-repo-v", hidden=True)
@click.option("-hffv", "--hf-file-v", hidden=True)
@click.option("--tts-oute-default", is_flag=True, hidden=True)
@click.option("--tts-use-guide-tokens", is_flag=True, hidden=True, expose_value=False)
def say(
    words: tuple[str, ...], prompt: str | None, file: Path | None,
    output: Path, timings: Path | None, unguided: bool, **settings: Any,
) -> None:  # fmt: skip
    """Speak TEXT, a file, or standard input. The flags of llama-tts work too."""
    from vocant.files import replacing
    from vocant.loading import load

    for name in ("seed", "threads", "max_tokens"):
        settings[name] = None if settings[name] == UNSET else settings[name]
    model = _source("", *map(settings.pop, ["model", "hf_repo", "hf_file"]))
    vocoder = _source("-v", *map(settings.pop, ["vocoder", "hf_repo_v", "hf_file_v"]))
    if settings.pop("tts_oute_default"):
        model = model or "outetts-0.2"
    options.check_targets([file, model, vocoder, settings["voice"]], output, timings)
    live = output == options.STANDARD_STREAM
    text = _text(words, prompt, file, live)

    with replacing(timings) if timings else nullcontext() as timings_draft:
        tts = load(model, vocoder, threads=settings.pop("threads"), device=settings.pop("device"))
        timed = []
        chunks = (tts.stream if live else tts.segments)(text, guided=not unguided, **settings)
        with options.audio_to(output, tts.sample_rate) as write:
            for chunk in chunks:
                write(chunk.samples)
                timed += [json.dumps(asdict(word)) for word in chunk.words if timings]
            if timings_draft:
                timings_draft.write_text("[\n" + ",\n".join(timed) + "\n]\n", encoding="ascii")


def _source(suffix: str, model: str | None, repository: str | None, file: str | None) -> str | None:
    if file and not repository:
        raise click.UsageError(f"--hf-file{suffix} needs --hf-repo{suffix}")
    if repository and model:
        raise click.UsageError(f"give either {model} or --hf-repo{suffix}, not both")
    return f"{repository}:{file}" if file else repository or model


def _text(
    words: tuple[str, ...], prompt: str | None, file: Path | None, live: bool
) -> str | Iterable[str]:
    from vocant.files import read_text
    from vocant.text.words import require_speech

    if bool(words) + (prompt is not None) + (file is not None) > 1:
        raise click.UsageError(
            "give the text once: as an argument, after -p, or in a file after -f"
        )
    if file and file != options.STANDARD_STREAM:
        text = read_text(file)
    elif prompt is not None or words not in ((), ("-",)):
        text = " ".join(words) if prompt is None else prompt
    elif not sys.stdin or (sys.stdin.isatty() and not (file or words)):
        raise click.UsageError(
            "there is no text: give it as an argument, with -f, or through a pipe"
        )
    elif live:
        return _arriving()
    else:
        text = read_text(None)
    require_speech(text)  # before a model is downloaded for it
    return text


def _arriving() -> Iterator[str]:
    try:
        yield from codecs.iterdecode(
            iter(lambda: os.read(sys.stdin.fileno(), 4096), b""), "utf-8-sig"
        )
    except UnicodeDecodeError as error:
        raise VocantError("text that is piped into a live stream must be UTF-8") from error
