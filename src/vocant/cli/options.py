"""What the commands have in common."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from vocant.audio.output import Write

STANDARD_STREAM = Path("-")
FILE = click.Path(path_type=Path, readable=False)
AUDIO_FILE = "A .wav, .flac, .mp3, .opus or .m4a file"

output = click.option(
    "-o", "--output", type=FILE, default="output.wav", show_default=True,
    help=f"{AUDIO_FILE}, or - to stream WAV to standard output.",
)  # fmt: skip
sample_rate = click.option(
    "--sample-rate", type=int, metavar="HERTZ", help="Of the output. By default the model's own."
)
subtitles = click.option("--subtitles", type=FILE, help="Also write an .srt or a .vtt file.")
speed = click.option("--speed", type=float, help="From 0.25 to 4, at the same pitch.")
language = click.option("--language", help="Of the text, such as en. By default the voice's.")
lexicon = click.option("--lexicon", type=FILE, help="A file of lines such as: SQL = sequel")
vocoder = click.option(
    "-mv", "--vocoder", "--model-vocoder", metavar="MODEL",
    help="For OuteTTS. By default its release's published one.",
)  # fmt: skip
threads = click.option("-t", "--threads", type=int, help="By default one for each usable core.")
device = click.option("--device", help="cpu (the default); with PyTorch, cuda, cuda:N or mps.")
model = click.option(
    "-m", "--model", metavar="MODEL",
    help="builtin (the default), a name from vocant models, a hub repository or a GGUF file.",
)  # fmt: skip
voice = click.option(
    "--voice", "--tts-speaker-file", metavar="VOICE",
    help="A name from vocant voices; for a VALL-E a recording, for OuteTTS a speaker's JSON file.",
)  # fmt: skip
levels = click.option("--levels", type=int, help="Keep so many levels; for EnCodec 2, 4 or 8.")
SAMPLING = [
    (["-s", "--seed"], int, "The same seed gives the same speech."),
    (["--temperature", "--temp"], float, "0 always picks the likeliest token."),
    (["--top-k"], int, "Pick among this many tokens; 0 for all."),
    (["--top-p"], float, "Pick within this share of the probability."),
    (["--min-p"], float, "Drop tokens this much less likely than the best."),
    (["--repetition-penalty", "--repeat-penalty"], float, "1 for none."),
    (["--repetition-window", "--repeat-last-n"], int, "Tokens that it looks back."),
    (["--repetition-decay"], float, "How fast it fades with distance; 0 for not at all."),
    (["--length-penalty"], float, "Above 0 for longer speech, below for shorter."),
    (["--loop-window"], int, "Redraw a code that recurs within so many; 0 for never."),
    (["--loop-threshold"], float, "The share of that window above which it does."),
    (["--nar-temperature"], float, "For a VALL-E that picks its upper levels' codes."),
    (["--beams"], int, "Search with so many hypotheses instead of sampling."),
    (["-n", "--max-tokens", "--n-predict"], int, "The most in one segment."),
]


def sampling(command: Callable[..., Any]) -> Callable[..., Any]:
    for flags, kind, meaning in reversed(SAMPLING):
        command = click.option(*flags, type=kind, help=meaning)(command)
    return command


def speaking(command: Callable[..., Any]) -> Callable[..., Any]:
    """The options that say who speaks a text, and how."""
    command = sampling(command)
    for option in reversed([model, vocoder, voice, speed, language, lexicon, threads, device]):
        command = option(command)
    return command


def is_piped(words: tuple[str, ...], file: Path | None) -> bool:
    """Whether the text is to come from standard input."""
    if words and file:
        raise click.UsageError("give the text once: as an argument, or in a file after -f")
    if file not in (None, STANDARD_STREAM) or words not in ((), ("-",)):
        return False
    if not sys.stdin or (sys.stdin.isatty() and not (file or words)):
        raise click.UsageError(
            "there is no text: give it as an argument, with -f, or through a pipe"
        )
    return True


def text(words: tuple[str, ...], file: Path | None) -> str:
    from vocant.files import read_text

    if is_piped(words, file):
        return read_text(None)
    return read_text(file) if file else " ".join(words)


def check_targets(
    inputs: list[str | Path | None], audio: Path | None, *others: Path | None
) -> None:
    """Refuse, before any download or work, what cannot be written or would destroy an input."""
    from vocant.audio.formats import format_of
    from vocant.delivery import GivenTwiceError, require_targets

    if STANDARD_STREAM in others:
        raise click.UsageError("only audio can go to standard output: name a file instead of -")
    if audio == STANDARD_STREAM and sys.stdout.isatty():
        raise click.UsageError("-o - writes audio: pipe it to a player, or redirect it to a file")
    if audio:
        format_of(audio)
    try:
        require_targets([p for p in (audio, *others) if p and p != STANDARD_STREAM], inputs)
    except GivenTwiceError as error:
        raise click.UsageError(str(error)) from error


def audio_to(path: Path, sample_rate: int) -> AbstractContextManager[Write]:
    from vocant.audio.output import to_file, to_pipe

    if path == STANDARD_STREAM:
        return to_pipe(sys.stdout.buffer, sample_rate)
    return to_file(path, sample_rate)
