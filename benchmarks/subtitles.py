"""Compare word and subtitle times with those of PocketSphinx's forced alignment.

pip install pocketsphinx pysubs2 && python benchmarks/subtitles.py --sentences harvard.txt
"""

import argparse
import re
import tempfile
from pathlib import Path

import numpy as np
import pocketsphinx
import pysubs2

import vocant
from vocant.audio.input import read_audio
from vocant.files import read_text

RATE, FRAME = 16_000, 0.01  # PocketSphinx's
SENTENCES_A_TEXT = 5  # so that any drift across pauses shows


def align(decoder: pocketsphinx.Decoder, words: list[str], audio: Path) -> np.ndarray:
    """Each word's start and end."""
    decoder.set_align_text(" ".join(words))
    decoder.start_utt()
    samples = read_audio(audio, RATE, 600)
    decoder.process_raw((samples * 32767).astype(np.int16).tobytes(), full_utt=True)
    decoder.end_utt()
    found = [each for each in decoder.seg() or () if each.word[0] not in "<[("]
    return np.array([(each.start_frame, each.end_frame + 1) for each in found]) * FRAME


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-m", "--model")
    parser.add_argument("--speed", type=float)
    parser.add_argument("--sentences", type=Path, default=Path(__file__).with_name("prose.txt"))
    arguments = parser.parse_args()

    tts, decoder = vocant.load(arguments.model), pocketsphinx.Decoder(lm=None, loglevel="FATAL")

    def spelled(text: str) -> list[str]:
        return [re.sub(r"^\W+|\W+$", "", word).lower() for word in text.split()]

    lines = filter(str.strip, read_text(arguments.sentences).splitlines())
    known = [line for line in lines if all(map(decoder.lookup_word, spelled(line)))]
    errors: dict[str, list[np.ndarray]] = {"word": [], "cue": []}
    with tempfile.TemporaryDirectory() as folder:
        audio, subtitles = Path(folder, "a.wav"), Path(folder, "a.srt")
        for first in range(0, len(known), SENTENCES_A_TEXT):
            text = " ".join(known[first : first + SENTENCES_A_TEXT])
            speech = tts.say(text, seed=first, speed=arguments.speed)
            speech.save(audio, subtitles=subtitles)
            if len(theirs := align(decoder, spelled(text), audio)) != len(speech.words):
                print(f"PocketSphinx could not align: {text}")
                continue
            errors["word"] += list([(word.start, word.end) for word in speech.words] - theirs)
            for cue in pysubs2.load(str(subtitles)):
                own, theirs = np.split(theirs, [len(cue.plaintext.split())])
                errors["cue"].append(np.divide([cue.start, cue.end], 1000) - own.flat[[0, -1]])
    for name, each in errors.items():
        starts, ends = np.abs(each).mean(0) * 1000
        print(f"{len(each)} {name}s: starts are {starts:.0f} ms off on average, ends {ends:.0f} ms")


if __name__ == "__main__":
    main()
