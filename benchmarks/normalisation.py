"""Compare the English readings with an outside set of cases, and list those that differ.

    python benchmarks/normalisation.py CASES --part second

CASES is NeMo-text-processing's tests/nemo_text_processing/en/data_text_normalization. Its lines
of `written~spoken` are split by a hash into a first and a second half. One file, the part called
"choices", gives several right readings for each case.
"""

import argparse
import hashlib
import logging
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from anyascii import anyascii

from vocant.text.segments import spoken_form
from vocant.text.words import read_words

CHOICES = "normalize_with_audio"


def cases(folder: Path) -> Iterator[tuple[str, str, str, list[str]]]:
    """Yield each case's part, kind, text and right readings."""
    for path in sorted(folder.glob("test_cases_*.txt")):
        kind, text = path.stem.removeprefix("test_cases_"), path.read_text(encoding="utf-8")
        if kind == CHOICES:
            for case in re.split(r"(?m)^~", text)[1:]:
                written, *readings = case.splitlines()
                yield "choices", kind, written, readings
            continue
        for written, spoken in re.findall(r"(?m)^(.*?)~(.*)$", text):
            odd = hashlib.sha256(written.encode()).digest()[0] % 2
            yield "first" if odd else "second", kind, written, [spoken]


def letters(text: str) -> str:
    """Case, spaces, accents and punctuation are left out, so that "PM" equals "P M"."""
    return re.sub(r"[^a-z\d]", "", anyascii(text).lower())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", type=Path)
    parser.add_argument("--part", choices=["first", "second", "choices"], default="first")
    arguments = parser.parse_args()
    logging.disable()
    totals, agreed = Counter[str](), Counter[str]()
    for part, kind, written, readings in cases(arguments.cases):
        if part != arguments.part:
            continue
        spoken = " ".join(spoken_form(read_words([written])))
        totals[kind] += 1
        agreed[kind] += (same := letters(spoken) in map(letters, readings))
        if not same:
            print(f"{kind}: {written}\n    theirs: {' | '.join(readings)}\n    ours:   {spoken}")
    for kind, total in totals.items():
        print(f"{kind:24} {agreed[kind]:3} of {total:3}")
    print(f"{'all':24} {agreed.total():3} of {totals.total():3}")


if __name__ == "__main__":
    main()
