"""Time VALL-E: generation beside two PyTorch versions of the same size, and each preset's training.

python benchmarks/valle.py WORK_FOLDER [--only generation|training]
"""

import argparse
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
import transformers
from torch import nn

import vocant
from vocant.decoding.sampling import Sampling
from vocant.families import Take
from vocant.families.valle.cues import entries_of, speaking
from vocant.training import run
from vocant.training.courses.valle import ValleCourse
from vocant.training.data.dataset import Dataset
from vocant.training.data.preparation import Preparation
from vocant.training.learner import Learner
from vocant.training.presets import PRESETS, recipe_for
from vocant.training.recipe import CodecRecipe

SENTENCES = Path(__file__).with_name("prose.txt").read_text("utf-8").splitlines()
LIKE_ENCODEC = CodecRecipe(sample_rate=24_000, fft_size=1280, hop=320, stack=1, levels=8)
FRAMES, LEVELS, CODES = 375, 8, 1024  # five seconds


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def prepare(folder: Path) -> None:
    (corpus := folder / "corpus").mkdir(parents=True, exist_ok=True)
    tts = vocant.load()
    for number in range(100):
        if not (transcript := corpus / f"{number}.txt").exists():
            tts.say(text := SENTENCES[number % len(SENTENCES)], seed=number).save(
                corpus / f"{number}.wav"
            )
            transcript.write_text(text, "utf-8")
    Preparation(corpus, folder / "eight-levels", LIKE_ENCODEC, align=False).run()
    Preparation(corpus, folder / "builtin", levels=6, align=False).run()


@torch.inference_mode()
def generation(folder: Path, preset: str) -> None:
    """Codes only, from an opening of a sentence's phonemes and a prompt of three seconds."""
    model = vocant.load(folder / preset / "model.gguf").family
    cue = speaking(model.voice(None), entries_of(tuple(SENTENCES[0].split()), "en-us"))

    def ours() -> None:
        take = Take([], most_tokens=FRAMES, sampling=Sampling(length_penalty=100))
        job = take.start(model.scheduler, lambda take: model.writer.write(take, cue))
        while not job.over:
            model.scheduler.step()
        assert model.writer.complete(take, cue).shape == (FRAMES, LEVELS)

    size, opening = PRESETS[preset]["ar"], len(model.writer.layout.opening(cue, causal=False))
    width, heads, layers = size["width"], size["heads"], size["layers"]
    layer = nn.TransformerEncoderLayer(
        width, heads, 4 * width, 0, "gelu", batch_first=True, norm_first=True
    )
    plain = nn.TransformerEncoder(layer, layers, enable_nested_tensor=False).eval()
    embed, head, start = (
        nn.Embedding(CODES, width),
        nn.Linear(width, CODES),
        torch.randint(CODES, (1, opening)),
    )
    config = transformers.GPT2Config(
        vocab_size=CODES,
        n_embd=width,
        n_head=heads,
        n_layer=layers,
        bos_token_id=None,
        eos_token_id=None,
    )
    gpt = transformers.GPT2LMHeadModel(config).eval()

    def nar(tokens: torch.Tensor) -> None:
        for _ in range(1, LEVELS):
            head(plain(embed(tokens))[:, opening:]).argmax(-1)

    def uncached() -> None:
        tokens = start
        for _ in range(FRAMES):
            mask = nn.Transformer.generate_square_subsequent_mask(tokens.shape[1])
            odds = head(plain(embed(tokens), mask, is_causal=True)[:, -1]).softmax(-1)
            tokens = torch.cat([tokens, odds.multinomial(1)], 1)
        nar(tokens)

    def cached() -> None:
        nar(gpt.generate(start, do_sample=True, top_k=0, max_new_tokens=FRAMES))

    own = seconds(ours, 3)
    print(f"{preset}, {FRAMES} frames after {opening} positions: Vocant {own:.2f} s")
    for name, other in [("no cache", seconds(uncached)), ("transformers", seconds(cached, 3))]:
        print(f"  {name}: {other:.2f} s, or {other / own:.1f} times as long", flush=True)


def training(folder: Path, preset: str) -> None:
    """Counts what the networks must multiply: not padding, recomputing, or the optimiser's work."""
    a, b = torch.randn(2, 2048, 2048)
    peak = 2048**3 / seconds(lambda: a @ b, 8)
    data, device = (
        Dataset(folder / ("builtin" if preset == "tiny" else "eight-levels")),
        torch.device("cpu"),
    )
    single = {"accumulation": 1}
    given = {"preset": preset, "layout": "plain", "ar": single, "nar": single}
    recipe = recipe_for(given, data, None)
    accelerator = run.accelerator_for(recipe, device, None)
    lessons, learners, report = ValleCourse(data, recipe, device, None).lessons, [], []
    for name in ("ar", "nar"):
        lesson, lengths = lessons[name], []
        learners.append(learner := Learner(lesson, getattr(recipe, name), 0, accelerator))
        example, shape = lesson.example, lesson.shape
        lesson.example = lambda *made, example=example, lengths=lengths: (
            lengths.append(len((each := example(*made)).tokens)) or each
        )
        learner.step(0)
        lengths.clear()
        started, steps = time.perf_counter(), range(1, 2 + 1024 // shape.width)
        scored = sum(each.positions for n in steps for each in learner.step(n).values())
        taken = time.perf_counter() - started
        matrices = sum(
            x.numel() for key, x in lesson.parameters.items() if "blk." in key and x.ndim == 2
        )
        attention = (
            shape.layers * shape.width * np.square(lengths).sum() * (1 if name == "ar" else 2)
        )
        work = 3 * (matrices * sum(lengths) + attention + scored * shape.width * CODES)
        report.append(f"{name} {sum(lengths) / taken:,.0f} positions/s, {work / taken / peak:.0%}")
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{preset}: {'; '.join(report)} of {peak / 1e9:.0f} GMAC/s; {memory:.1f} GB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=["generation", "training"])
    parser.add_argument("--generate", default="half", metavar="PRESET")
    parser.add_argument("--train", nargs="+", default=["tiny", "quarter", "half", "full", "double"])
    arguments = parser.parse_args()
    prepare(folder := arguments.folder)
    for preset in arguments.train if arguments.only != "generation" else ():
        with ProcessPoolExecutor(
            1, get_context("spawn")
        ) as fresh:  # for its own peak memory, which starts at ours
            fresh.submit(training, folder, preset).result()
    if arguments.only != "training":
        step = {"steps": 1, "batch": 1, "accumulation": 1}
        settings = {"preset": arguments.generate, "ar": step, "nar": step, "decoder": step}
        run.Run(folder / "eight-levels", folder / arguments.generate, settings).train()
        generation(folder, arguments.generate)


if __name__ == "__main__":
    main()
