"""Rebuild the built-in model from nothing. Run it again to go on where it stopped.

python recipes/builtin/build.py WORK_FOLDER
"""

import argparse
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

import sentences
import teacher

# Each voice's teacher, and the slowness at which that reads about 170 words a minute.
VOICES = {"female": ("kristin", 1.3), "male": ("john", 1.2), "female-2": ("ljspeech", 1.2)}
HOURS = 2.5  # for each voice
CODEC, CONFIG = (Path(__file__).with_name(name) for name in ("codec.toml", "train.toml"))


def vocant(*arguments: str | os.PathLike[str]) -> None:
    if status := subprocess.call([sys.executable, "-m", "vocant", *arguments]):
        sys.exit(status)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder

    texts, corpus = list(enumerate(sentences.training(folder / "texts"))), folder / "corpus"
    shares = [dict(texts[n :: len(VOICES)]) for n in range(len(VOICES))]
    record = partial(teacher.record, hours=HOURS, folder=corpus)
    with ProcessPoolExecutor(len(VOICES)) as pool:
        rows = chain(*pool.map(record, VOICES, VOICES.values(), shares))
        (corpus / "clips.jsonl").write_text("".join(f"{row}\n" for row in rows))
    vocant("prepare", corpus / "clips.jsonl", "-o", folder / "data", "--codec", CODEC)
    vocant("train", folder / "data", "-o", folder / "run", "--config", CONFIG)


if __name__ == "__main__":
    main()
