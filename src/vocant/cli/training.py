"""`vocant prepare`, `vocant train` and `vocant evaluate`."""

import os
from pathlib import Path
from typing import Any

import click

from vocant.cli import options
from vocant.errors import require_torch

device = click.option("--device", help="cpu, cuda, cuda:N or mps. By default a CUDA GPU, if any.")


@click.command()
@click.argument("source", type=options.FILE)
@click.option("-o", "--output", "folder", type=options.FILE, required=True, help="A folder.")
@click.option(
    "--codec", default="builtin", metavar="CODEC",
    help="builtin (the default), encodec, encodec-vocos, wavtokenizer, or a model or codec file. "
    "To fit a codec of your own: new, or a .toml file with its sizes.",
)  # fmt: skip
@options.levels
@click.option("--align/--no-align", default=True, help="The plain layout needs no word times.")
@click.option("--accent", default="en-us", show_default=True, help="eSpeak NG's, for phonemes.")
@click.option(
    "--noise", type=options.FILE, help="Recordings of noise, for the tasks that mix it in."
)
@options.threads
@device
def prepare(codec: str, levels: int | None, **settings: Any) -> None:
    """Turn recordings and their transcripts into data to train on.

    SOURCE is a folder in LJSpeech's layout or with a .txt file beside each recording, or a .csv,
    .tsv or .jsonl file. Run it again to go on where it stopped, or to add new recordings.
    """
    start_torch("preparing data")
    from vocant.training.data.preparation import Preparation
    from vocant.training.recipe import CodecRecipe, read_settings, validated

    if codec.lower() == "new" or codec.lower().endswith(".toml"):
        sizes = {} if codec.lower() == "new" else read_settings(Path(codec))
        recipe = validated(CodecRecipe, sizes | ({} if levels is None else {"levels": levels}))
        Preparation(codec=recipe, **settings).run()
    else:
        Preparation(codec=codec, levels=levels, **settings).run()


@click.command()
@click.argument("data", type=options.FILE)
@click.option("-o", "--output", "folder", type=options.FILE, required=True, help="A folder.")
@click.option("--preset", help="tiny (the default), quarter, half, full, double or codec.")
@click.option("--from", "base", metavar="MODEL", help="Adapt this VALL-E or OuteTTS.")
@click.option("--config", type=options.FILE, help="A TOML file of settings.")
@click.option("--steps", type=click.IntRange(1), help="For each network.")
@click.option("--lora", type=int, metavar="RANK", help="Fine-tune an OuteTTS by LoRA.")
@options.vocoder
@options.threads
@device
def train(
    preset: str | None, base: str | None, config: Path | None,
    steps: int | None, lora: int | None, **run: Any,
) -> None:  # fmt: skip
    """Train a model on prepared DATA. Run it again to go on where it stopped."""
    start_torch("training")
    from vocant.training.recipe import STAGES, merged, read_settings
    from vocant.training.run import Run

    base = os.path.abspath(base) if base and Path(base).is_file() else base  # noqa: PTH100
    flags = {"preset": preset and preset.lower(), "from": base, "lora": lora}
    settings = merged(
        read_settings(config) if config else {},
        {key: value for key, value in flags.items() if value is not None},
        {stage: {"steps": steps, "epochs": None} for stage in STAGES if steps},
    )
    Run(settings=settings, **run).train()


@click.command()
@click.argument("model")
@click.option("--sentences", type=options.FILE, required=True, help="A text file, one to a line.")
@click.option(
    "-o", "--output", "folder", type=options.FILE, default="evaluation", show_default=True,
    help="A folder, for the page with the audio.",
)  # fmt: skip
@click.option(
    "--reference", "references", type=options.FILE, multiple=True,
    help="A recording or a folder of them, to compare the voice with. May be repeated.",
)  # fmt: skip
@click.option("--whisper", default="openai/whisper-base", show_default=True, metavar="MODEL")
@options.vocoder
@options.voice
@options.threads
@options.device
@options.sampling
def evaluate(
    model: str, vocoder: str | None, threads: int | None, device: str | None,
    sentences: Path, folder: Path, references: tuple[Path, ...], whisper: str, **speaking: Any,
) -> None:  # fmt: skip
    """Measure a model's word error, speaker similarity and speed."""
    start_torch("evaluating")
    from vocant.evaluation.report import evaluate, read_sentences
    from vocant.loading import load

    texts = read_sentences(sentences)
    tts = load(model, vocoder, threads=threads, device=device)
    click.echo(evaluate(tts, texts, folder, references, whisper, speaking))


def start_torch(purpose: str) -> None:
    require_torch(purpose)
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
