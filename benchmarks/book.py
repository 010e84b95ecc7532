"""Narrate a book, kill the run part of the way, finish it, and judge what comes out.

python benchmarks/book.py book.txt work    # needs FFmpeg's programs and the torch extra
"""

import argparse
import json
import random
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pysubs2

import vocant

RATE = 16_000
SAMPLES, SENTENCES, LONGEST = 40, 3, 28  # passages; sentences in each; seconds that Whisper hears
SENTENCE_END = re.compile(r"(?<!Mr)(?<!Mrs)(?<!Dr)[.?!]\W*$")


def watch(command: list[str], most_seconds: float = float("inf")) -> None:
    process, start, sizes, used = psutil.Popen(command), time.monotonic(), [], 0.0
    with suppress(psutil.NoSuchProcess):
        while process.poll() is None and time.monotonic() < start + most_seconds:
            sizes.append(process.memory_info().rss // 10**6)
            used = sum(process.cpu_times()[:2])
            time.sleep(0.5)
        process.kill()
    status, peaks = process.wait(), [int(part.max()) for part in np.array_split(sizes, 10)]
    print(f"Status {status} after {used:.0f} s of CPU. Peak MB in each tenth: {peaks}", flush=True)


def sentences_in(subtitles: Path) -> list[tuple[str, float, float]]:
    sentences, cues = [], []
    for cue in pysubs2.load(str(subtitles)):
        cues.append(cue)
        if SENTENCE_END.search(cue.plaintext):
            text = " ".join(word for each in cues for word in each.plaintext.split())
            sentences.append((text, cues[0].start / 1000, cue.end / 1000))
            cues = []
    return sentences


def excerpt(book: Path, start: float, end: float) -> vocant.Speech:
    span = ["-ss", str(max(0, start - 0.1)), "-to", str(end + 0.1), "-i", str(book)]
    command = ["ffmpeg", "-v", "error", *span, "-ar", str(RATE), "-f", "f32le", "-"]
    return vocant.Speech(np.frombuffer(subprocess.check_output(command), np.float32), RATE, [])


def judge(book: Path, subtitles: Path) -> None:
    """Passages cut from the book by its subtitles, against the same sentences said one by one."""
    from vocant.recognition.transcriber import Transcriber

    sentences, tts, transcribe = sentences_in(subtitles), vocant.load(), Transcriber()
    runs = [sentences[at : at + SENTENCES] for at in range(0, len(sentences), SENTENCES)]
    runs = random.Random(0).sample([r for r in runs if r[-1][2] - r[0][1] < LONGEST], SAMPLES)
    texts = [" ".join(text for text, *_ in run) for run in runs]
    heard = {
        "in the book": [transcribe(excerpt(book, run[0][1], run[-1][2])) for run in runs],
        "in the book, a sentence at a time": [
            " ".join(transcribe(excerpt(book, *times)) for _, *times in run) for run in runs
        ],
        "as single sentences": [
            " ".join(transcribe(tts.say(text, seed=0)) for text, *_ in run) for run in runs
        ],
    }
    for way, transcripts in heard.items():
        error, words = transcribe.word_error(texts, transcripts), len(" ".join(texts).split())
        print(f"Word error {way}: {error:.1%} of {words} words")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("book")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--kill-after", type=float, default=300, metavar="SECONDS")
    arguments = parser.parse_args()

    arguments.folder.mkdir(exist_ok=True)
    book, subtitles = arguments.folder / "book.m4b", arguments.folder / "book.vtt"
    command = [sys.executable, "-m", "vocant", "narrate", arguments.book, "-t", "1"]
    command += ["-o", str(book), "--subtitles", str(subtitles)]
    watch(command, arguments.kill_after)
    watch(command)
    probe = ["ffprobe", "-v", "error", "-of", "json", "-show_chapters", "-show_format", str(book)]
    seen = json.loads(subprocess.check_output(probe))
    titles, hours = (
        [c["tags"]["title"] for c in seen["chapters"]],
        float(seen["format"]["duration"]) / 3600,
    )
    print(f"ffprobe sees {hours:.2f} hours, in {len(titles)} chapters: {titles}", flush=True)
    judge(book, subtitles)


if __name__ == "__main__":
    main()
