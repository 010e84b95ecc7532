"""Compare the English readings with an outside set of cases, and list those that differ.

    python benchmarks/normalisation.py CASES

CASES is a file of JSON lines, each with the fields of `Case`, or NeMo-text-processing's folder
tests/nemo_text_processing/en/data_text_normalization.
"""

import argparse
import json
import logging
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from anyascii import anyascii

from vocant.text.segments import spoken_form
from vocant.text.words import read_words


class Case(NamedTuple):
    kind: str
    written: str
    readings: list[str]  # each of which is right
    before: str = ""  # the rest of its sentence, which is read but not compared
    after: str = ""

    def spoken(self) -> str:
        span = range(len(self.before), len(self.before + self.written))
        words = read_words([self.before + self.written + self.after])
        return " ".join(spoken_form(word for word in words if word.offset in span))


def listed_cases(path: Path) -> Iterator[Case]:
    for line in path.read_text(encoding="utf-8").splitlines():
        yield Case(**json.loads(line))


def nemo_cases(folder: Path) -> Iterator[Case]:
    for path in sorted(folder.glob("test_cases_*.txt")):
        kind, text = path.stem.removeprefix("test_cases_"), path.read_text(encoding="utf-8")
        if kind == "normalize_with_audio":  # which gives several readings for each case
            for case in re.split(r"(?m)^~", text)[1:]:
                written, *readings = case.splitlines()
                yield Case(kind, written, readings)
        else:
            for written, spoken in re.findall(r"(?m)^(.*?)~(.*)$", text):
                yield Case(kind, written, [spoken])


def letters(text: str) -> str:
    """Case, spaces, accents and punctuation are left out, so that "PM" equals "P M"."""
    return re.sub(r"[^a-z\d]", "", anyascii(text).lower())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", type=Path)
    path = parser.parse_args().cases
    logging.disable()
    totals, agreed = Counter[str](), Counter[str]()
    for case in nemo_cases(path) if path.is_dir() else listed_cases(path):
        spoken = case.spoken()
        totals[case.kind] += 1
        agreed[case.kind] += (same := letters(spoken) in map(letters, case.readings))
        if not same:
            print(f"{case.kind}: {case.before[-40:]}[{case.written}]{case.after[:30]}")
            print(f"    theirs: {' | '.join(case.readings)}\n    ours:   {spoken}")
    for kind, total in totals.items():
        print(f"{kind:24} {agreed[kind]:4} of {total:4}")
    print(f"{'all':24} {agreed.total():4} of {totals.total():4}")


if __name__ == "__main__":
    main()
