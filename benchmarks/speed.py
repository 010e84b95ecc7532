"""Print the table in docs/benchmarks.md: Vocant beside llama.cpp, on the same files and threads.

python benchmarks/speed.py LLAMA_CPP/bin [--only sentence long ...]
"""

import argparse
import json
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from engine import LanguageModel, Memory
from processes import VOCANT, Run, llama_says, run, vocant_says

import vocant
from vocant.backends.devices import thread_count
from vocant.voices.published import PUBLISHED
from vocant.weights.catalogue import locate

PROSE = Path(__file__).with_name("prose.txt").read_text()
SENTENCE = PROSE.splitlines()[0]
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+f16c"}

Rows = Iterator[tuple[str, str, str, str]]  # the work, Vocant's figure, the other, and their ratio


@dataclass(frozen=True)
class Bench:
    tools: Path
    avx2_tools: Path | None
    models: str
    vocoder: Path
    voice: Path
    threads: int
    repeats: int

    def model(self, kind: str = "Q8_0") -> Path:
        return locate(self.models.format(KIND=kind, kind=kind.lower()))

    def flags(self, kind: str = "Q8_0") -> list[object]:
        files = ["-m", self.model(kind), "-mv", self.vocoder, "--tts-speaker-file", self.voice]
        return [*files, "-t", self.threads]

    @cache  # noqa: B019 (there is one Bench)
    def race(self, kind: str, tools: Path, **environment: str) -> tuple[Run, Run]:
        """Take turns on the sentence, and return the median run of each side."""
        flags = self.flags(kind)
        vocant_says("Warm", *flags, **environment)  # the kernels and the files' pages
        turns = [
            (vocant_says(SENTENCE, *flags, **environment), llama_says(tools, SENTENCE, *flags))
            for _ in range(self.repeats)
        ]
        ours, theirs = (sorted(side, key=lambda run: run.pace) for side in zip(*turns, strict=True))
        return ours[self.repeats // 2], theirs[self.repeats // 2]


def paces(work: str, ours: float, theirs: float) -> tuple[str, str, str, str]:
    return (
        f"{work}, per second of speech",
        f"{ours:.2f} s",
        f"{theirs:.2f} s",
        f"{theirs / ours:.2f} times as fast",
    )


def sentence(bench: Bench) -> Rows:
    for kind in ("Q8_0", "Q4_0", "Q4_K_M"):
        ours, theirs = bench.race(kind, bench.tools)
        yield paces(f"{len(SENTENCE.split())} words, {kind}", ours.pace, theirs.pace)
        sizes = (f"{side.memory / 1e6:.0f} MB" for side in (ours, theirs))
        yield f"Its peak memory, {kind}", *sizes, f"{ours.memory / theirs.memory:.2f} times as much"


def avx2(bench: Bench) -> Rows:
    if bench.avx2_tools:
        ours, theirs = bench.race("Q8_0", bench.avx2_tools, **AVX2)
        yield paces("The sentence, both sides held to AVX2", ours.pace, theirs.pace)


def first_audio(bench: Bench) -> Rows:
    theirs, waits = bench.race("Q8_0", bench.tools)[1].seconds, []
    tts = vocant.load(bench.model(), bench.vocoder, threads=bench.threads)
    for seed in range(bench.repeats):
        started = time.perf_counter()
        next(tts.stream(SENTENCE, voice=bench.voice, seed=seed))
        waits.append(time.perf_counter() - started)
    ours = median(waits)
    yield (
        "First audio, model loaded",
        f"{ours:.2f} s",
        f"{theirs:.1f} s",
        f"{ours / theirs:.1%} of it",
    )


def long(bench: Bench) -> Rows:
    words = PROSE.split()
    ours = vocant_says(PROSE, *bench.flags())
    parts = [" ".join(words[first : first + 30]) for first in range(0, len(words), 30)]
    runs = [llama_says(bench.tools, part, *bench.flags()) for part in parts]
    theirs = sum(part.seconds for part in runs) / sum(part.speech for part in runs)
    yield paces(f"{len(words)} words, Q8_0", ours.pace, theirs)


def batch(bench: Bench) -> Rows:
    ours = sum(LanguageModel(bench.model(), bench.threads).step_times(12, 900, 750))
    flags = f"-t {bench.threads} -c 21504 -npl 12 -npp 900 -ntg 750 --output-format jsonl".split()
    printed = run(bench.tools / "llama-batched-bench", "-m", bench.model(), *flags).printed
    (theirs,) = (json.loads(line)["t"] for line in printed.splitlines() if line.startswith("{"))
    work = "12 sequences of 900 + 750 tokens, language model only"
    yield work, f"{ours:.1f} s", f"{theirs:.1f} s", f"{theirs / ours:.2f} times as fast"


def step(bench: Bench) -> Rows:
    """Takes turns with the memory, whose speed varies from second to second on a shared machine."""
    model, memory = LanguageModel(bench.model(), bench.threads), Memory(bench.threads)
    times = model.step_times(1, 1000, 230)
    turns = [(median(islice(times, 15)), memory.bandwidth()) for _ in range(15)]
    seconds, peak = sorted(turns, key=math.prod)[len(turns) // 2]
    speed = model.step_bytes / seconds
    ours = f"{seconds * 1e3:.1f} ms, {speed / 1e9:.1f} GB/s"
    yield (
        "One step at 1,000 tokens",
        ours,
        f"memory: {peak / 1e9:.1f} GB/s",
        f"{speed / peak:.0%} of it",
    )


def hour(bench: Bench) -> Rows:
    flags = "-t", bench.threads
    copies = round(360 / vocant_says(PROSE, *flags).speech)
    for count in (copies, 10 * copies):
        ours = vocant_says(PROSE * count, *flags)
        figures = f"{ours.seconds:.1f} s, {ours.memory / 1e6:.0f} MB"
        yield (
            f"Built-in model, {ours.speech / 60:.1f} minutes",
            figures,
            "",
            f"{1 / ours.pace:.0f} times real time",
        )


def start(bench: Bench) -> Rows:
    with TemporaryDirectory() as empty:
        first = vocant_says("Hello", VOCANT_CACHE=empty).seconds
        hello = median(vocant_says("Hello", VOCANT_CACHE=empty).seconds for _ in range(7))
    usage = median(run(VOCANT, "--help").seconds for _ in range(7))
    yield "`vocant --help`", f"{usage:.2f} s", "", ""
    yield "`vocant say Hello`", f"{hello:.2f} s", "", ""
    yield "The same, the very first time", f"{first:.1f} s", "", ""


# A child's peak memory starts from its parent's, so what loads a model here comes last.
MEASURES: dict[str, Callable[[Bench], Rows]] = {
    each.__name__: each for each in (sentence, avx2, long, hour, start, first_audio, batch, step)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", type=Path, help="the folder of llama-tts and llama-batched-bench")
    parser.add_argument("--avx2-tools", type=Path, help="the same, built for AVX2")
    parser.add_argument(
        "--models", default="outetts-0.2:{KIND}", help="or such as oute-{kind}.gguf"
    )
    parser.add_argument("--vocoder", type=locate, default="wavtokenizer")
    parser.add_argument("--voice", type=Path, help="by default en_male_1")
    parser.add_argument("--threads", type=int, default=thread_count(None))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=MEASURES)
    arguments = vars(parser.parse_args())
    chosen, voice = arguments.pop("only"), arguments.pop("voice") or PUBLISHED["0.2"][0].file()
    bench = Bench(voice=voice, **arguments)

    print("| Work | Vocant | llama.cpp | Ratio |\n|---|---|---|---|")
    for name in chosen:
        for row in MEASURES[name](bench):
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
