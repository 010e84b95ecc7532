"""`vocant clone` and `vocant voices`."""

import logging
from pathlib import Path

import click

from vocant.cli import options
from vocant.cli.tables import echo_table
from vocant.cli.training import start_torch
from vocant.errors import VocantError

log = logging.getLogger(__name__)


@click.command()
@click.argument("recording", type=options.FILE)
@click.option("--name", required=True, help="What --voice will call it.")
@click.option("--text", help="What is said. By default Whisper writes it down.")
@click.option("--language", help="By default what Whisper hears; with --text, English.")
@click.option(
    "-m", "--model", metavar="MODEL", help="Ready it for this model now, not at first use."
)
@options.vocoder
@click.option("--transcriber", default="openai/whisper-small", show_default=True)
@click.option("--replace", is_flag=True, help="Overwrite a voice of this name.")
def clone(
    recording: Path, name: str, text: str | None, language: str | None,
    model: str | None, vocoder: str | None, transcriber: str, replace: bool,
) -> None:  # fmt: skip
    """Make a voice, for every model, from about ten seconds of one person's speech."""
    start_torch("cloning")
    from vocant.loading import load
    from vocant.voices import cloning

    cloning.new_voice_file(name, replace)
    tts = load(model, vocoder) if model or vocoder else None
    voice = cloning.clone(
        recording, name, text, language=language, transcriber=transcriber, replace=replace
    )
    log.info("the voice %s is %.1f s of: %s", name.lower(), voice.seconds, voice.text)
    if tts:
        tts.family.voice(name)


@click.group(invoke_without_command=True)
@click.pass_context
def voices(context: click.Context) -> None:
    """List, show, export and remove voices."""
    if not context.invoked_subcommand:
        context.invoke(list_voices)


@voices.command("list")
@click.option("-m", "--model", metavar="MODEL", help="Only the names that this model takes.")
@options.vocoder
def list_voices(model: str | None, vocoder: str | None) -> None:
    """List your voices, the built-in model's and OuteTTS's."""
    from vocant.voices.listing import known_voices

    if model:
        from vocant.loading import load

        click.echo("\n".join(load(model, vocoder).voices))
    else:
        rows = [[each.name, each.language, each.kind, each.models] for each in known_voices()]
        echo_table(["name", "language", "kind", "models"], rows)


@voices.command()
@click.argument("name")
def show(name: str) -> None:
    """Print what is known of a voice, and what it says."""
    from vocant.voices.listing import known_voices

    known = known_voices()
    if not (found := [voice for voice in known if voice.name == name.lower()]):
        names = ", ".join(dict.fromkeys(voice.name for voice in known))
        raise VocantError(f"there is no voice {name!r}: give {names}")
    blocks = ("\n".join(f"{key}: {x}" for key, x in voice.facts().items()) for voice in found)
    click.echo("\n\n".join(blocks))


@voices.command()
@click.argument("name")
@click.option(
    "-o", "--output", type=options.FILE, required=True,
    help="A speaker's .json file, or an audio file for a cloned voice's recording.",
)  # fmt: skip
@click.option("-m", "--model", metavar="MODEL", default="outetts-0.2", show_default=True)
@options.vocoder
def export(name: str, output: Path, model: str, vocoder: str | None) -> None:
    """Write a voice as OuteTTS's library and llama-tts read it, or write its recording."""
    from vocant.families.outetts.model import OuteTts
    from vocant.files import replacing
    from vocant.loading import load
    from vocant.voices import library
    from vocant.voices.speakers import speaker_json

    if output.suffix.lower() != ".json":
        options.check_targets([], output)
        recording = library.read_recording(library.existing(name))
        with options.audio_to(output, library.RATE) as write:
            write(recording.samples)
        return
    options.check_targets([name, model, vocoder], None, output)
    if not isinstance(family := load(model, vocoder).family, OuteTts):
        raise VocantError("speaker files are OuteTTS's: name one with -m, or write audio")
    with replacing(output) as draft:
        draft.write_text(speaker_json(family.voice(name)) + "\n", encoding="ascii")


@voices.command()
@click.argument("name")
def remove(name: str) -> None:
    """Delete a cloned voice, with its recording."""
    from vocant.voices import library

    library.remove(name)
