"""`vocant models`, `vocant convert` and `vocant pack`."""

from pathlib import Path

import click

from vocant.cli import options
from vocant.cli.tables import echo_table

gguf_output = click.option("-o", "--output", type=options.FILE, required=True, help="A GGUF file.")


@click.command()
def models() -> None:
    """List the models and vocoders that can be named, and which are on this machine."""
    from vocant.codecs.catalogue import DAC
    from vocant.weights.catalogue import BUILTIN, BUILTIN_FILE, CATALOGUE, cached

    rows = [[BUILTIN, f"{BUILTIN_FILE.stat().st_size / 1e6:.0f} MB", "yes", "Apache-2.0", "en"]]
    for name, model in CATALOGUE.items():
        here, languages = " ".join(model.downloaded()), " ".join(model.languages) or "(a vocoder)"
        rows.append([name, f"{model.gigabytes} GB", here or "no", model.licence, languages])
    here = "yes" if cached(*DAC) else "no"
    rows.append(["dac", "0.3 GB", here, "CDLA-Permissive-2.0", "(a vocoder)"])
    echo_table(["name", "size", "downloaded", "licence", "languages"], rows)


@click.command()
@click.argument("source", type=options.FILE)
@gguf_output
@click.option("--type", "kind", default="q8_0", show_default=True, help="f16, q8_0, q5_0 or q4_0.")
def convert(source: Path, output: Path, kind: str) -> None:
    """Make a GGUF file of a model's folder, a codec's checkpoint, or a larger GGUF file."""
    from vocant import conversion

    options.check_targets([source], None, output)
    conversion.convert(source, output, kind)


@click.command()
@click.option("-m", "--model", metavar="MODEL", required=True, help="An OuteTTS.")
@options.vocoder
@click.option(
    "--voice", "voices", metavar="VOICE", multiple=True,
    help="A name or a speaker's JSON file. Repeat it for more; the first is the default.",
)  # fmt: skip
@gguf_output
def pack(model: str, vocoder: str | None, voices: tuple[str, ...], output: Path) -> None:
    """Put an OuteTTS, its vocoder and voices into one file that -m takes alone."""
    from vocant.conversion import packing

    options.check_targets([model, vocoder, *voices], None, output)
    packing.pack(model, output, vocoder, voices)
