"""A language in which each word is a tone, so that a model learns it in seconds."""

import json

import numpy as np
import soundfile

from vocant.training.data.preparation import Preparation
from vocant.training.recipe import CodecRecipe, merged
from vocant.training.run import Run

RATE, SECONDS = 8000, 0.16
PITCHES = {
    "flute": {"red": 500, "green": 1250, "blue": 2500},
    "horn": {"red": 850, "green": 1800, "blue": 3300},
}
CODEC = CodecRecipe(sample_rate=RATE, fft_size=256, hop=64, bands=24, stack=2, levels=2, size=128)
NETWORK = {"layers": 2, "width": 64, "hidden": 64, "heads": 2, "batch": 512, "epochs": None}


def sound(words, speaker="flute"):
    time = np.arange(int(RATE * SECONDS)) / RATE
    pitches = [0, *map(PITCHES[speaker].get, words), 0]
    return np.concatenate([0.12 * np.sin(2 * np.pi * pitch * time) for pitch in pitches])


def hiss(length, seed=0):
    return 0.085 * np.random.default_rng(seed).standard_normal(length)


def pitch(samples):
    return np.abs(np.fft.rfft(samples, RATE)).argmax()


def words_in(samples, speaker="flute", rate=RATE):
    """Each run of one tone, as its word. Anything else that is loud comes as its pitch."""
    names, hop, words = {hertz: word for word, hertz in PITCHES[speaker].items()}, rate // 25, []
    for frame in samples[: len(samples) // hop * hop].reshape(-1, hop):
        if frame.std() > 0.03:
            hertz = np.abs(np.fft.rfft(frame, rate)).argmax()
            word = next((word for known, word in names.items() if abs(known - hertz) < 80), hertz)
            words += [word] * (words[-1:] != [word])
    return words


def write_corpus(folder):
    rng, rows = np.random.default_rng(0), []
    for number in range(120):
        speaker, steps = list(PITCHES)[number % 3 // 2], rng.integers(1, 3, rng.integers(2, 6))
        words = [["red", "green", "blue"][n % 3] for n in rng.integers(3) + steps.cumsum()]
        soundfile.write(folder / f"{number}.wav", sound(words, speaker), RATE)
        times = [SECONDS * n for n in range(1, len(words) + 2)]
        rows.append(
            {"audio": f"{number}.wav", "text": " ".join(words), "speaker": speaker, "times": times}
        )
    (folder / "clips.jsonl").write_text("\n".join(map(json.dumps, rows)))
    soundfile.write(folder / "hiss.wav", hiss(5 * RATE), RATE)
    return folder / "clips.jsonl"


def prepare(manifest, folder):
    """The codec hears mixtures too, which some tasks must encode."""
    (mixed := folder / "mixed").mkdir()
    rng = np.random.default_rng(0)
    for number in range(80):
        a, b = (sound(rng.choice(list(PITCHES[name]), 5), name) for name in PITCHES)
        samples = [a, b, a + b * rng.uniform(0.5, 1.4), a + hiss(len(a), number) * rng.random()]
        soundfile.write(mixed / f"{number}.wav", samples[number % 4], RATE)
        (mixed / f"{number}.txt").write_text("red")
    Preparation(mixed, folder / "sounds", CODEC, align=False).run()
    train(
        folder / "sounds",
        folder / "codec",
        0,
        preset="codec",
        decoder=NETWORK | {"steps": 400, "learning_rate": 0.02, "layers": 1},
    )
    codec, noise = str(folder / "codec" / "codec.gguf"), manifest.with_name("hiss.wav")
    Preparation(manifest, folder / "data", codec, noise=noise).run()
    return folder / "data"


def settings(steps, **changes):
    network = NETWORK | {"steps": steps, "learning_rate": 0.01}
    defaults = {"ar": network, "nar": network | {"steps": steps // 4}, "decoder": {"steps": 0}}
    return merged(defaults, {"prompt_seconds": 0.3}, changes)


def train(data, folder, steps, **changes):
    Run(data, folder, settings(steps, **changes), threads=1).train()
    return folder / "model.gguf"
