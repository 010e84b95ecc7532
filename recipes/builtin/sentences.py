"""Sentences to train on and to test with, read from three Debian packages.

python recipes/builtin/sentences.py WORK_FOLDER > harvard.txt
"""

import random
import re
import subprocess
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path


def debian_files(package: str, folder: Path) -> Path:
    """Unpack a package into `folder` without installing it."""
    root = folder / package
    if not (root / "usr").exists():
        root.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", package], cwd=root, check=True, stdout=sys.stderr)
        subprocess.run(["dpkg-deb", "-x", next(root.glob("*.deb")), root], check=True)
    return root


def r_strings(package: str, folder: Path) -> Iterator[str]:
    """Yield every string in an R package's data: zlib streams of XDR, each after its size."""
    rest = next(debian_files(f"r-cran-{package}", folder).rglob("Rdata.rdb")).read_bytes()
    while rest:
        stream = zlib.decompressobj()
        data, rest = stream.decompress(rest[4:]), stream.unused_data
        for header in re.finditer(rb"\x00\x04\x00\x09(\x00\x00..)", data, re.DOTALL):
            yield data[header.end() : header.end() + int.from_bytes(header[1])].decode()


def harvard(folder: Path) -> list[str]:
    """The 720 Harvard sentences. They are for testing, and never enter `training`."""
    return [text for text in r_strings("stringr", folder) if text.count(" ") >= 3]


def training(folder: Path) -> list[str]:
    """A shuffled mix of everyday phrases, long prose, questions, numbers and single words."""
    rng = random.Random(0)
    wordnet = debian_files("wordnet-base", folder) / "usr/share/wordnet"
    glosses = "".join(path.read_text() for path in sorted(wordnet.glob("data.*")))
    examples = [text for text in re.findall(r'"([^"\n]+)"', glosses) if text.count(" ") >= 3]
    examples = [text[0].upper() + text[1:] for text in examples]
    examples = [text + rng.choice([*"........,!", ""]) * text[-1].isalnum() for text in examples]

    novels = re.sub(r'["_]', "", " ".join(r_strings("janeaustenr", folder)))
    prose = re.split(r"(?<!Mr\.)(?<!Mrs\.)(?<=[.?!;]) +", novels)
    prose = [text for text in prose if 2 <= len(text.split()) <= 34]
    questions = [text for text in prose + examples if text.endswith("?") and len(text) < 80]

    words = sorted({word for text in examples for word in text.split() if word.isalpha()})
    common = [word for text in examples for word in text.split() if word.isalpha()]
    letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    numbers = [
        f"{rng.choice(words)} {rng.choice(['', '', '$'])}{rng.randrange(10 ** rng.randint(1, 6))}"
        f"{rng.choice(['', '', '.25', '.07'])} {rng.choice(words)}."
        for _ in range(1_800)
    ]
    short = [
        rng.choice([" ", ", "]).join(rng.choices(rng.choice([words, common]), k=rng.randint(1, 2)))
        + rng.choice([*"....?!,", ""])
        for _ in range(5_000)
    ]
    spelled = [f"The {''.join(rng.sample(letters, 3))} {rng.choice(words)}." for _ in range(400)]
    # In these, no word can be guessed from its neighbours, and rare sounds meet.
    brief = [word for word in words if len(word) <= 6 and word.islower()]
    jumbled = [
        " ".join(rng.choice(rng.choice([brief, brief, common])) for _ in range(rng.randint(4, 9)))
        + rng.choice("......?!")
        for _ in range(12_000)
    ]
    repeated = [
        rng.choice([" ", ", "]).join([rng.choice(common)] * rng.randint(2, 4)) + f" {ending}."
        for ending in rng.sample(brief, 800)
    ]
    mix = examples + rng.sample(prose, 6_000) + questions + numbers + short + spelled
    mix += jumbled + repeated
    rng.shuffle(mix)
    return mix


if __name__ == "__main__":
    print(*harvard(Path(sys.argv[1]))[:200], sep="\n")
