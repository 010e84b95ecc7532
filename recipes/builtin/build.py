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

TEACHER, VOICE = "kristin", "female"
HOURS = 5
READERS = 2  # processes
CONFIG = Path(__file__).with_name("train.toml")


def vocant(*arguments: str | os.PathLike[str]) -> None:
    if status := subprocess.call([sys.executable, "-m", "vocant", *arguments]):
        sys.exit(status)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder

    texts, corpus = list(enumerate(sentences.training(folder / "texts"))), folder / "corpus"
    record = partial(
        teacher.record, name=TEACHER, speaker=VOICE, hours=HOURS / READERS, folder=corpus
    )
    with ProcessPoolExecutor(READERS) as pool:
        rows = chain(*pool.map(record, [dict(texts[n::READERS]) for n in range(READERS)]))
        (corpus / "clips.jsonl").write_text("".join(f"{row}\n" for row in rows))
    vocant("prepare", corpus / "clips.jsonl", "-o", folder / "data", "--codec", "new")
    vocant("train", folder / "data", "-o", folder / "run", "--config", CONFIG)


if __name__ == "__main__":
    main()
