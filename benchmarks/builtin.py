"""Judge each voice of the built-in model beside Piper's en_US-ljspeech-medium.

python benchmarks/builtin.py harvard.txt WORK_FOLDER
"""

import argparse
import json
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean
from types import ModuleType

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from piper_tts import PiperVoice
from speechmos import dnsmos

import vocant
from vocant.audio.input import read_audio
from vocant.backends.devices import thread_count
from vocant.evaluation.report import FIGURES, evaluate, read_sentences
from vocant.evaluation.voiceprint import Voiceprinter
from vocant.recognition.transcriber import Transcriber

PIPER, PIPER_FILE = "Piper", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
HARD, PROSE = (Path(__file__).with_name(name) for name in ("hard.txt", "prose.txt"))
RATE = 16_000  # every judge's
# whisper-small takes as long for a word as for half a minute, so it hears sentences in groups.
SECOND_OPINION, GROUP = 105, 7  # sentences


class Piper:
    """As much of a synthesizer as `evaluate` needs."""

    def __init__(self) -> None:
        files = (hf_hub_download("rhasspy/piper-voices", PIPER_FILE + end) for end in ("", ".json"))
        self._voice = PiperVoice.load(*files)
        self.sample_rate = self._voice.config.sample_rate

    def say(self, text: str, **options: object) -> vocant.Speech:
        samples = [chunk.audio_float_array for chunk in self._voice.synthesize(text)]
        return vocant.Speech(np.concatenate(samples), self.sample_rate, [])


def speeds(model: str | None) -> dict[str, float]:
    """Seconds of speech in a second, on the prose four times over: the median of three turns."""
    text, tts = PROSE.read_text(encoding="utf-8") * 4, vocant.load(model)
    speakers = {name: partial(tts.say, voice=name) for name in tts.voices} | {PIPER: Piper().say}
    turns = {name: [] for name in speakers}
    for name, say in [*speakers.items()] * 3:
        say("Ready.")
        started, speech = time.perf_counter(), say(text)
        turns[name].append(speech.duration / (time.perf_counter() - started))
    return {name: float(np.median(each)) for name, each in turns.items()}


def distill_mos(clips: list[np.ndarray]) -> float:
    sys.modules["torchaudio"] = ModuleType("torchaudio")  # which it wants only to open files
    from distillmos import ConvTransformerSQAModel

    del sys.modules["torchaudio"]
    judge = ConvTransformerSQAModel().eval()
    with torch.inference_mode():
        return fmean(judge(torch.from_numpy(clip)[None]).item() for clip in clips)


def dns_mos(clips: list[np.ndarray]) -> float:
    """Its P.808 score. It takes nine seconds at a time, so the clips are joined."""
    joined, window = np.concatenate(clips).clip(-1, 1), int(dnsmos.INPUT_LENGTH * RATE)
    windows = joined[: len(joined) // window * window].reshape(-1, window)
    return fmean(dnsmos.run(each, RATE)["p808_mos"] for each in windows)


def second_opinion(texts: list[str], clips: list[np.ndarray]) -> float:
    transcribe, texts = Transcriber("openai/whisper-small"), texts[:SECOND_OPINION]
    groups = [slice(first, first + GROUP) for first in range(0, len(texts), GROUP)]
    joined = (np.concatenate([np.pad(x, (0, RATE // 2)) for x in clips[g]]) for g in groups)
    heard = [transcribe(vocant.Speech(samples, RATE, [])) for samples in joined]
    return transcribe.word_error([" ".join(texts[group]) for group in groups], heard)


def judge(voice: str, model: str | None, texts: list[str], work: Path) -> tuple[dict, dict]:
    """Return the voice's figures, and the voiceprints of each set's clips."""
    torch.set_num_threads(1)
    tts = Piper() if voice == PIPER else vocant.load(model, threads=1)
    (work / voice).mkdir(parents=True, exist_ok=True)
    tts.say(PROSE.read_text(encoding="utf-8")[:200], voice=voice).save(
        own := work / voice / "a.wav"
    )
    errors, clips = {}, {}
    for name, sentences in {"test": texts, "hard": read_sentences(HARD)}.items():
        folder = work / voice / name
        evaluate(tts, sentences, folder, [own], "openai/whisper-base", {"voice": voice})
        errors[name] = json.loads((folder / FIGURES).read_text())["word_error"]
        files = (folder / f"sentence-{n + 1}.wav" for n in range(len(sentences)))
        clips[name] = [read_audio(file, RATE, 60) for file in files]
    figures = {
        "Word error, whisper-base": f"{errors['test']:.1%}",
        "Word error, whisper-small": f"{second_opinion(texts, clips['test']):.1%}",
        "Word error on hard text, whisper-base": f"{errors['hard']:.1%}",
        "Distill-MOS": f"{distill_mos(clips['test']):.2f}",
        "DNSMOS P.808": f"{dns_mos(clips['test']):.2f}",
    }
    print(voice, figures, file=sys.stderr)
    voiceprint = Voiceprinter.published()
    return figures, {name: [voiceprint(x, RATE) for x in each] for name, each in clips.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=Path)
    parser.add_argument("work", type=Path, help="gets each voice's pages of audio and spectrograms")
    parser.add_argument("-m", "--model")
    arguments = parser.parse_args()

    paces, texts = speeds(arguments.model), read_sentences(arguments.sentences)
    work = partial(judge, model=arguments.model, texts=texts, work=arguments.work)
    with ProcessPoolExecutor(thread_count(None), get_context("spawn")) as pool:
        figures, prints = zip(*pool.map(work, paces), strict=True)
    centres = np.array([np.mean(each["hard"], 0) for each in prints[:-1]])
    centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    told = [
        f"{np.mean((each['test'] @ centres.T).argmax(1) == number):.1%}"
        for number, each in enumerate(prints[:-1])
    ]
    rows = [["", *paces], ["---"] * (1 + len(paces))]
    rows += [[name, *(each[name] for each in figures)] for name in figures[0]]
    rows += [["Clips nearest to their own voice", *told, ""]]
    rows += [["Long text, times real time", *(f"{pace:.0f}" for pace in paces.values())]]
    print(*(f"| {' | '.join(row)} |" for row in rows), sep="\n")


if __name__ == "__main__":
    main()
