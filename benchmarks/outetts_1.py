"""Print docs/benchmarks.md's table for OuteTTS 1.0: beside llama.cpp, and DAC beside transformers.

python benchmarks/outetts_1.py LLAMA_CPP/bin [--only paragraph dac]
"""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from processes import run, vocant_says

import vocant
from vocant.backends.devices import thread_count
from vocant.codecs.catalogue import vocoder_file
from vocant.loading import decoder_in
from vocant.text.feed import Feed
from vocant.text.segments import sentences
from vocant.text.words import read_words
from vocant.weights.catalogue import locate
from vocant.weights.gguf import ModelFile

PARAGRAPH = " ".join(Path(__file__).with_name("prose.txt").read_text().splitlines()[:4])
FRAME_RATE, DAC_SECONDS = 75, 10
BYTE_LEVEL = str.maketrans("ĠĊ", " \n")
TOKENS_A_WORD = 10  # besides its codes: its letters, duration, features and marks


def paragraph(given: argparse.Namespace) -> Iterator[str]:
    """llama.cpp takes the same segments one after another, as OuteTTS's library has it do."""
    model, voice = locate(given.model), ["--voice", given.voice] if given.voice else []
    flags = "-m", model, "-mv", given.vocoder, "-t", given.threads, *voice
    vocant_says("Warm", *flags)
    ours = vocant_says(PARAGRAPH, *flags)

    family = vocant.load(model, given.vocoder).family
    speaker, names = family.voice(given.voice), ModelFile(model).strings("tokenizer.ggml.tokens")
    feed, seconds = Feed(sentences(read_words([PARAGRAPH])), True, False), 0.0
    segments = list(iter(partial(feed.next, idle=True), []))
    for segment in segments:
        words = list(dict.fromkeys(item.word for item in segment))
        share = len(words) / len(PARAGRAPH.split())
        count = round(2 * FRAME_RATE * ours.speech * share) + TOKENS_A_WORD * len(words)
        tokens = family.dialect.prompt(speaker, [word.text for word in words], "en")
        prompt = b"".join(names[token] for token in tokens).decode().translate(BYTE_LEVEL)
        seconds += llama_writes(given, model, prompt, count)
    yield (
        f"{len(PARAGRAPH.split())} words, {ours.speech:.1f} s of speech | {ours.seconds:.0f} s, "
        f"{ours.memory / 1e9:.1f} GB | {seconds:.0f} s | {seconds / ours.seconds:.2f} times as fast"
    )


def llama_writes(given: argparse.Namespace, model: Path, prompt: str, count: int) -> float:
    with TemporaryDirectory() as folder:
        (path := Path(folder, "prompt")).write_text(prompt)
        sampling = "--temp", 0.4, "--top-k", 40, "--top-p", 0.9, "--repeat-penalty", 1.1
        limits = "-n", count, "-c", 8_192, "--ignore-eos", "-no-cnv", "--no-warmup"
        tool = given.tools / "llama-completion"
        return run(tool, "-m", model, "-f", path, "-t", given.threads, *limits, *sampling).seconds


def dac(given: argparse.Namespace) -> Iterator[str]:
    """transformers' has random weights of the same shapes, which cost the same."""
    import torch
    import transformers

    torch.set_num_threads(given.threads)
    config = transformers.DacConfig(downsampling_ratios=[2, 4, 5, 8], n_codebooks=2)
    theirs = transformers.DacModel(config).eval().requires_grad_(False)
    codes = np.random.default_rng(0).integers(1_024, size=(DAC_SECONDS * FRAME_RATE, 2))
    ours = decoder_in(vocoder_file(given.vocoder), given.threads)
    sides = partial(ours.decode, codes), partial(theirs.decode, None, torch.tensor(codes.T)[None])
    turns = [[timed(side) for side in sides] for _ in range(4)][1:]
    own, other = map(median, zip(*turns, strict=True))
    yield f"DAC, {DAC_SECONDS} s | {own:.1f} s | {other:.1f} s | {other / own:.2f} times as fast"


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


if __name__ == "__main__":
    rows = {"dac": dac, "paragraph": paragraph}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", type=Path)
    parser.add_argument("--model", default="outetts-1.0")
    parser.add_argument("--vocoder", default="dac")
    parser.add_argument("--voice")
    parser.add_argument("--threads", type=int, default=thread_count(None))
    parser.add_argument("--only", nargs="+", choices=rows, default=rows)
    arguments = parser.parse_args()
    for name in arguments.only:
        for row in rows[name](arguments):
            print(f"| {row} |", flush=True)
