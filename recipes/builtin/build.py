"""Rebuild the built-in model from nothing. Run it again to go on where it stopped.

python recipes/builtin/build.py WORK_FOLDER
"""

import argparse
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

import sentences
import teacher

from vocant.weights.gguf import ModelFile
from vocant.weights.writing import settings_of, write_model

# Each voice's teacher, and the slowness at which that reads about 170 words a minute.
VOICES = {"female": ("kristin", 1.3), "male": ("john", 1.2), "female-2": ("ljspeech", 1.2)}
HOURS = 2.5  # for each voice
RECIPE, NETWORKS = Path(__file__).parent, ("ar", "nar")


def vocant(*arguments: object) -> None:
    if status := subprocess.call([sys.executable, "-m", "vocant", *map(str, arguments)]):
        sys.exit(status)


def train(network: str, folder: Path) -> None:
    """Networks this small gain little from a second thread, so each has a run of its own."""
    config = RECIPE / f"{network}.toml"
    vocant("train", folder / "data", "-o", folder / network, "--config", config, "--threads", 1)


def join(folder: Path) -> None:
    ar, nar = (ModelFile(folder / network / "model.gguf") for network in NETWORKS)
    settings = settings_of(ar) | {k: v for k, v in settings_of(nar).items() if ".nar." in k}
    tensors = nar.tensors | {k: v for k, v in ar.tensors.items() if k.startswith("ar.")}
    write_model(folder / "builtin.gguf", ar.architecture, settings, tensors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder

    texts, corpus = list(enumerate(sentences.training(folder / "texts"))), folder / "corpus"
    shares = [dict(texts[n :: len(VOICES)]) for n in range(len(VOICES))]
    record = partial(teacher.record, hours=HOURS, folder=corpus)
    with ProcessPoolExecutor(len(VOICES)) as pool:
        rows = chain(*pool.map(record, VOICES, VOICES.values(), shares))
        (clips := corpus / "clips.jsonl").write_text("".join(f"{row}\n" for row in rows))
        vocant("prepare", clips, "-o", folder / "data", "--codec", RECIPE / "codec.toml")
        list(pool.map(partial(train, folder=folder), NETWORKS))
    join(folder)


if __name__ == "__main__":
    main()
