"""Have a model read sentences aloud, and print Whisper's word error for each way of speaking.

python benchmarks/intelligibility.py -m outetts-0.2
"""

import argparse
import sys
from pathlib import Path

import numpy as np

import vocant
from vocant.families.outetts.model import OuteTts
from vocant.files import read_text
from vocant.recognition.transcriber import Transcriber

MOST_WORD_ERROR = 0.2


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-m", "--model")
    parser.add_argument("-mv", "--vocoder")
    parser.add_argument("--voice")
    parser.add_argument("--sentences", type=Path, default=Path(__file__).with_name("prose.txt"))
    parser.add_argument("--judge", default="openai/whisper-base")
    arguments = parser.parse_args()

    tts, transcribe = vocant.load(arguments.model, arguments.vocoder), Transcriber(arguments.judge)
    texts = list(filter(str.strip, read_text(arguments.sentences).splitlines()))
    ways = {"whole": (tts.segments, True), "streamed": (tts.stream, True)}
    if isinstance(tts.family, OuteTts):
        ways |= {f"{name}, unguided": (speak, False) for name, (speak, _) in ways.items()}

    errors = []
    for name, (speak, guided) in ways.items():
        transcripts = []
        for seed, text in enumerate(texts):
            chunks = speak(text, voice=arguments.voice, seed=seed, guided=guided)
            samples = np.concatenate([chunk.samples for chunk in chunks])
            transcripts.append(transcribe(vocant.Speech(samples, tts.sample_rate, [])))
            print(f"{text}\n  {transcripts[-1]}", file=sys.stderr)
        errors.append(transcribe.word_error(texts, transcripts))
        print(f"{name}: {errors[-1]:.1%} word error on {len(texts)} sentences", flush=True)
    return max(errors) > MOST_WORD_ERROR


if __name__ == "__main__":
    try:
        sys.exit(main())
    except vocant.VocantError as error:
        sys.exit(str(error))
