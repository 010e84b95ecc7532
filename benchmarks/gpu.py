"""Time an OuteTTS 0.2 on a CUDA GPU, beside transformers' `generate` on a network of its shape.

python benchmarks/gpu.py [-m MODEL] [-mv VOCODER] [--voice SPEAKER.json]
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import torch
from engine import CODES, LanguageModel
from speed import PROSE, SENTENCE
from transformers import AutoModelForCausalLM, Qwen2Config

import vocant
from vocant.families.outetts.model import OuteTts
from vocant.networks.stored import transformer_shape
from vocant.weights.catalogue import locate
from vocant.weights.gguf import ModelFile

PROMPT, GENERATED = 900, 375  # tokens
COPIES = 40  # of the prose, which then lasts over an hour


def timed(work: Callable[[], object], repeats: int = 3) -> float:
    """The median of so many runs, after one that warms it up."""
    times = []
    for _ in range(1 + repeats):
        started = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - started)
    return median(times[1:])


def transformers_seconds(path: Path) -> float:
    """As the official library calls it: bfloat16, SDPA and the same sampling."""
    shape, sampling = transformer_shape(ModelFile(path)), OuteTts.sampling
    config = Qwen2Config(
        vocab_size=shape.tokens,
        hidden_size=shape.width,
        intermediate_size=shape.hidden,
        num_hidden_layers=shape.layers,
        num_attention_heads=shape.heads.queries,
        num_key_value_heads=shape.heads.keys,
        tie_word_embeddings=shape.tied,
    )
    with torch.device("cuda"):
        model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).eval()
        prompt = torch.randint(CODES.start, CODES.stop, (1, PROMPT))
    names = "temperature", "top_k", "top_p", "min_p", "repetition_penalty"
    options = {name: getattr(sampling, name) for name in names}
    return timed(
        lambda: model.generate(prompt, do_sample=True, max_new_tokens=GENERATED, **options)
    )


def times_real_time(tts: vocant.Synthesizer, text: str, voice: str | None, repeats: int) -> float:
    """Only the words' own time counts, and not the pauses that Vocant adds."""
    lengths = []

    def say() -> None:
        lengths.append(sum(w.end - w.start for w in tts.say(text, voice=voice, seed=1).words))

    seconds = timed(say, repeats)
    return median(lengths) / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-m", "--model", type=locate, default="outetts-0.2")
    parser.add_argument("-mv", "--vocoder", type=locate, default="wavtokenizer")
    parser.add_argument("--voice", help="by default en_male_1")
    arguments = parser.parse_args()
    print(f"| On an {torch.cuda.get_device_name()} | |\n|---|---|")

    model = LanguageModel(arguments.model, device="cuda")
    ours = GENERATED / timed(lambda: sum(model.step_times(1, PROMPT, GENERATED)))
    theirs = GENERATED / transformers_seconds(arguments.model)
    figures = f"{ours:.0f} a second against {theirs:.0f}: {ours / theirs:.1f} times"
    print(f"| Tokens of one stream, beside transformers | {figures} |", flush=True)

    tts = vocant.load(arguments.model, arguments.vocoder, device="cuda")
    wait = timed(lambda: next(tts.stream(SENTENCE, voice=arguments.voice, seed=1)))
    print(f"| First audio of a sentence | {wait * 1e3:.0f} ms |")
    for text, repeats in (SENTENCE, 3), (PROSE, 3), (PROSE * COPIES, 1):
        pace = times_real_time(tts, text, arguments.voice, repeats)
        print(f"| {len(text.split()):,} words | {pace:.1f} times real time |", flush=True)


if __name__ == "__main__":
    main()
