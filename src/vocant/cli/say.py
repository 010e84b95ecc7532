"""`vocant say`, which also takes the command lines of llama.cpp's llama-tts."""

import codecs
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from vocant.cli import options
from vocant.errors import VocantError

UNSET = -1  # llama.cpp's way to ask for a default
DEFAULT = click.core.ParameterSource.DEFAULT


@click.command()
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option("-f", "--file", type=options.FILE, help="Read the text from a file.")
@options.output
@click.option("--play", is_flag=True, help="Play it as it is made. Only -o then writes a file.")
@options.sample_rate
@options.subtitles
@click.option("--timings", type=options.FILE, help="Write each word's start and end as JSON.")
@click.option("--markup/--no-markup", default=True, help="Obey Markdown and SSML, as by default.")
@options.speaking
@click.option("--unguided", is_flag=True, help="Let OuteTTS write the words too, as upstream does.")
@click.option("-p", "--prompt", hidden=True)
@click.option("-hf", "-hfr", "--hf-repo", hidden=True)
@click.option("-hff", "--hf-file", hidden=True)
@click.option("-hfv", "-hfrv", "--hf-repo-v", hidden=True)
@click.option("-hffv", "--hf-file-v", hidden=True)
@click.option("--tts-oute-default", is_flag=True, hidden=True)
@click.option("--tts-use-guide-tokens", is_flag=True, hidden=True, expose_value=False)
def say(
    words: tuple[str, ...], prompt: str | None, file: Path | None, output: Path | None, play: bool,
    sample_rate: int | None, subtitles: Path | None, timings: Path | None, unguided: bool,
    **settings: Any,
) -> None:  # fmt: skip
    """Speak TEXT, a file, or standard input. The flags of llama-tts work too."""
    from vocant.delivery import Delivery
    from vocant.loading import load

    for name in ("seed", "threads", "max_tokens"):
        settings[name] = None if settings[name] == UNSET else settings[name]
    model = _source("", *map(settings.pop, ["model", "hf_repo", "hf_file"]))
    vocoder = _source("-v", *map(settings.pop, ["vocoder", "hf_repo_v", "hf_file_v"]))
    if settings.pop("tts_oute_default"):
        model = model or "outetts-0.2"
    if play and click.get_current_context().get_parameter_source("output") is DEFAULT:
        output = None
    inputs = [file, model, vocoder, settings["voice"], settings["lexicon"]]
    options.check_targets(inputs, output, subtitles, timings)
    piped = output == options.STANDARD_STREAM
    audio = sys.stdout.buffer if piped else output
    delivery, live = Delivery(audio, sample_rate, subtitles, timings, play), piped or play
    text = _text(words, prompt, file, live)
    # Without --language it is the voice's, and until that is known only an empty text is wrong.
    if isinstance(text, str) and (settings["language"] or not any(map(str.isalnum, text))):
        _require_speech(text, settings)

    tts = load(model, vocoder, threads=settings.pop("threads"), device=settings.pop("device"))
    delivery.send((tts.stream if live else tts.segments)(text, guided=not unguided, **settings))


def _source(suffix: str, model: str | None, repository: str | None, file: str | None) -> str | None:
    if file and not repository:
        raise click.UsageError(f"--hf-file{suffix} needs --hf-repo{suffix}")
    if repository and model:
        raise click.UsageError(f"give either {model} or --hf-repo{suffix}, not both")
    return f"{repository}:{file}" if file else repository or model


def _text(
    words: tuple[str, ...], prompt: str | None, file: Path | None, live: bool
) -> str | Iterable[str]:
    if prompt is not None and (words or file):
        raise click.UsageError("give the text once: after -p, or else as an argument or a file")
    if prompt is not None:
        return prompt
    return _arriving() if live and options.is_piped(words, file) else options.text(words, file)


def _require_speech(text: str, settings: dict[str, Any]) -> None:
    """Before a model is downloaded for it, and so for a model that knows every language."""
    from vocant.text.languages import LANGUAGES, language_code
    from vocant.text.lexicon import read_lexicon
    from vocant.text.words import Reading, require_speech

    language = language_code(settings["language"] or "en")
    lexicon = read_lexicon(settings["lexicon"]) if settings["lexicon"] else {}
    require_speech(text, Reading(language, LANGUAGES, lexicon, settings["markup"]))


def _arriving() -> Iterator[str]:
    try:
        yield from codecs.iterdecode(
            iter(lambda: os.read(sys.stdin.fileno(), 4096), b""), "utf-8-sig"
        )
    except UnicodeDecodeError as error:
        raise VocantError("text that is piped into a live stream must be UTF-8") from error
