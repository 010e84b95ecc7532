"""`vocant normalize`, which shows how a text will be read."""

import sys
from pathlib import Path

import click

from vocant.cli import options


@click.command()
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option("-f", "--file", type=options.FILE, help="Read the text from a file.")
@click.option("--language", default="en", show_default=True, help="The text's language.")
@click.option("--lexicon", type=options.FILE, help="A file of lines such as: SQL = sequel")
def normalize(
    words: tuple[str, ...], file: Path | None, language: str, lexicon: Path | None
) -> None:
    """Print the words that will be spoken for TEXT, a file, or standard input."""
    from vocant.files import read_text
    from vocant.text.languages import LANGUAGES
    from vocant.text.segments import sentences, written_form
    from vocant.text.words import Reading, language_code, read_lexicon, read_words, require_speech

    if words and file:
        raise click.UsageError("give the text once: as an argument, or in a file after -f")
    if not (words or file) and (not sys.stdin or sys.stdin.isatty()):
        raise click.UsageError(
            "there is no text: give it as an argument, with -f, or through a pipe"
        )
    reading = Reading(language_code(language), LANGUAGES, read_lexicon(lexicon) if lexicon else {})
    if words not in ((), ("-",)):
        text = " ".join(words)
    else:
        text = read_text(None if file == options.STANDARD_STREAM else file)
    require_speech(text, reading)
    opening = ""
    for sentence in sentences(read_words([text], reading)):
        first = sentence[0].word
        gap = opening and ("\n" if first.follows else " ")
        sys.stdout.buffer.write((gap + written_form(item.spoken for item in sentence)).encode())
        opening = " "
    sys.stdout.buffer.write(b"\n")
