"""Compare the English readings with an outside set of cases.

    python benchmarks/normalisation.py CASES

CASES is a folder of files with lines `written~spoken`, one file for each kind, as in NeMo's
tests/nemo_text_processing/en/data_text_normalization. Cases are split in two by a hash: look only
at the "seen" half when changing a rule, so that the "held-out" half stays a fair test.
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


def cases(folder: Path, half: str) -> Iterator[tuple[str, str, str]]:
    for path in sorted(folder.glob("*.txt")):
        if "with_audio" in path.name:  # another format: candidates to choose among by ear
            continue
        for line in path.read_text(encoding="utf-8").splitlines():
            written, mark, spoken = line.partition("~")
            seen = hashlib.sha256(written.encode()).digest()[0] % 2
            if mark and half == ("seen" if seen else "held-out"):
                yield path.stem.removeprefix("test_cases_"), written, spoken


def letters(text: str) -> str:
    """Case, spaces, accents and punctuation are left out, so that "PM" equals "P M"."""
    return re.sub(r"[^a-z\d]", "", anyascii(text).lower())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", type=Path)
    parser.add_argument("--half", choices=["seen", "held-out"], default="seen")
    arguments = parser.parse_args()
    logging.disable()
    totals, agreed = Counter[str](), Counter[str]()
    for kind, written, wanted in cases(arguments.cases, arguments.half):
        spoken = " ".join(spoken_form(read_words([written])))
        totals[kind] += 1
        agreed[kind] += (same := letters(spoken) == letters(wanted))
        if not same:
            print(f"{kind}: {written}\n    theirs: {wanted}\n    ours:   {spoken}")
    for kind, total in totals.items():
        print(f"{kind:24} {agreed[kind]:3} of {total:3}")
    print(f"{'all':24} {agreed.total():3} of {totals.total():3}")


if __name__ == "__main__":
    main()
