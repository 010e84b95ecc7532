"""A user's own readings of words and phrases."""

import csv
from pathlib import Path

from vocant.errors import VocantError
from vocant.files import read_text


def read_lexicon(path: Path) -> dict[str, str]:
    rows = list(csv.reader(read_text(path).splitlines()))
    if any(len(row) != 2 for row in rows):
        raise VocantError(f"{path} needs a word and its reading on each line")
    return {written: spoken for written, spoken in rows}
