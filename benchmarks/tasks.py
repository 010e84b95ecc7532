"""Score a model that learned the separating tasks on held-out speech, beside returning its input.

python benchmarks/tasks.py data/ run/model.gguf
"""

import argparse
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import vocant
from vocant.codecs.encoders import describer
from vocant.training.data.dataset import FULL_SCALE, Dataset


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model")
    arguments = parser.parse_args()
    data, tts, rng = Dataset(arguments.data), vocant.load(arguments.model), np.random.default_rng(0)
    speakers = data.index["speaker"][data.held_out]
    log_mel = describer(replace(data.shape, kind="spectral"), 80)

    def distance(samples: np.ndarray, wanted: np.ndarray) -> tuple[float, float]:
        """Of mel spectra: in decibels, where quiet bands count alike, and in their magnitudes."""
        a, b = (2 * log_mel(each) for each in (samples, wanted))
        error = np.linalg.norm(np.exp(a) - np.exp(b)) / np.linalg.norm(np.exp(b))
        return np.abs(a - b).mean() * 20 / np.log(10), error

    for task in sorted({"denoise", "remove-speech", "extract"} & {*tts.family.design.tasks}):
        distances = []
        for item, speaker in zip(data.held_out, speakers, strict=True):
            speech, voice = data.samples(data.frames(item)), None
            if task == "extract":
                rival = data.samples(data.frames(rng.choice(data.held_out[speakers != speaker])))
                rest, voice = np.resize(rival, len(speech)), data.speakers[speaker]
            else:
                places = rng.integers(len(data.noise)) + np.arange(len(speech))
                rest = np.float32(data.noise.take(places, mode="wrap")) * (0.4 / FULL_SCALE)
            with TemporaryDirectory() as folder:
                vocant.Speech(speech + rest, tts.sample_rate, []).save(path := f"{folder}/in.wav")
                result = tts.process(task, path, voice=voice, seed=0).samples
            wanted = rest if task == "remove-speech" else speech
            best = tts.family.codec.decode(tts.family.encoder.encode(wanted))
            distances.append([distance(each, wanted) for each in (speech + rest, result, best)])
        figures = (f"{decibels:.1f} dB, {share:.0%}" for decibels, share in np.mean(distances, 0))
        print("{}: input {}; output {}; the codec alone {}".format(task, *figures))


if __name__ == "__main__":
    main()
