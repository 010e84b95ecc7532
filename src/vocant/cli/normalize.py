"""`vocant normalize`, which shows how a text will be read."""

import sys
from pathlib import Path

import click

from vocant.cli import options


@click.command()
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option("-f", "--file", type=options.FILE, help="Read the text from a file.")
@click.option("--language", default="en", show_default=True, help="The text's language.")
@options.lexicon
def normalize(
    words: tuple[str, ...], file: Path | None, language: str, lexicon: Path | None
) -> None:
    """Print the words that will be spoken for TEXT, a file, or standard input."""
    from vocant.text.languages import LANGUAGES
    from vocant.text.segments import sentences, written_form
    from vocant.text.words import Reading, language_code, read_lexicon, read_words, require_speech

    reading = Reading(language_code(language), LANGUAGES, read_lexicon(lexicon) if lexicon else {})
    text = options.text(words, file)
    require_speech(text, reading)
    for index, sentence in enumerate(sentences(read_words([text], reading))):
        gap = "\n" if sentence[0].word.follows else " " if index else ""
        sys.stdout.buffer.write((gap + written_form(item.spoken for item in sentence)).encode())
    sys.stdout.buffer.write(b"\n")
