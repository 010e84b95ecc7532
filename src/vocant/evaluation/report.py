"""`vocant evaluate`: have a model read sentences, judge each, and write a page of them."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import jinja2
import numpy as np
from PIL import Image

from vocant.audio import input as audio
from vocant.audio.spectra import Floats, Framing
from vocant.errors import VocantError
from vocant.evaluation.voiceprint import Voiceprinter
from vocant.files import files_under, read_text, replacing, working_in, write_marker
from vocant.progress import progress_bar
from vocant.recognition.transcriber import Transcriber
from vocant.speech import Speech
from vocant.synthesizer import Synthesizer
from vocant.text.segments import spoken_form
from vocant.text.words import read_words

log = logging.getLogger(__name__)

PAGE, FIGURES = "index.html", "evaluation.json"
TEMPLATE = Path(__file__).with_name("page.html")
MOST_WORDS = 70  # and pauses: Whisper hears 30 seconds
MOST_REFERENCES, LONGEST_REFERENCE = 50, 600  # recordings; seconds
PICTURE, RANGE = Framing(512, 128), 70  # decibels


@dataclass(frozen=True)
class Reading:
    name: str  # of its audio and its picture
    text: str
    transcript: str
    word_error: float
    similarity: float | None
    duration: float
    time: float


def read_sentences(path: Path) -> list[str]:
    sentences = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if len(spoken := spoken_form(read_words([line]))) > MOST_WORDS:
            raise VocantError(f"{path}, line {number}: a sentence may have {MOST_WORDS} words")
        sentences += [line.strip()] * bool(spoken)
    if not sentences:
        raise VocantError(f"{path} has no sentences")
    return sentences


def evaluate(
    tts: Synthesizer, texts: list[str], folder: Path,
    references: Sequence[Path], whisper: str, options: dict[str, Any],
) -> str:  # fmt: skip
    """Returns the figures in words. The nth sentence is spoken with the seed plus n."""
    tts.say(texts[0], **options)  # so that no kernel is compiled against the clock
    similarity = _judge_of_voices(tts, options.get("voice"), references)
    transcribe, readings = Transcriber(whisper), []
    with working_in(folder, FIGURES), progress_bar("evaluating", len(texts)) as advance:
        write_marker(folder / FIGURES)
        for old in [*folder.glob(PAGE), *folder.glob("sentence-*.[wp][an][vg]")]:
            old.unlink()
        for number, text in enumerate(texts):
            seeded: dict[str, Any] = options | {"seed": (options.get("seed") or 0) + number}
            started = time.perf_counter()
            speech = tts.say(text, **seeded)
            times = speech.duration, time.perf_counter() - started
            name, heard = f"sentence-{number + 1}", transcribe(speech)
            speech.save(folder / f"{name}.wav")
            _spectrogram(speech.samples).save(folder / f"{name}.png")
            error = transcribe.word_error([text], [heard])
            readings.append(Reading(name, text, heard, error, similarity(speech), *times))
            advance()
        error = transcribe.word_error(texts, [each.transcript for each in readings])
        return _publish(folder, readings, error, whisper)


def _publish(folder: Path, readings: list[Reading], word_error: float, whisper: str) -> str:
    readings = sorted(readings, key=lambda each: (-each.word_error, each.similarity or 0))
    known = [each.similarity for each in readings if each.similarity is not None]
    similarity = fmean(known) if known else None
    speed = sum(each.duration for each in readings) / sum(each.time for each in readings)
    summary = [
        f"word error: {word_error:.1%} on {len(readings)} sentences, by {whisper}",
        f"speaker similarity: {'not measured' if similarity is None else round(similarity, 3)}",
        f"speed: {speed:.1f} times real time",
    ]
    figures = {"word_error": word_error, "similarity": similarity, "speed": speed}
    page = jinja2.Template(TEMPLATE.read_text("utf-8"), autoescape=True)
    write_marker(folder / FIGURES, **figures, sentences=list(map(asdict, readings)))
    with replacing(folder / PAGE) as draft:
        draft.write_text(page.render(summary=summary, readings=readings), encoding="utf-8")
    return "\n".join([*summary, f"page: {folder / PAGE}"])


def _judge_of_voices(
    tts: Synthesizer, voice: str | None, references: Sequence[Path]
) -> Callable[[Speech], float | None]:
    """It compares with the references, or else with the voice's recording or its own codes."""
    if voice and not references and Path(voice).suffix.lower() in audio.SUFFIXES:
        references = [Path(voice)]
    paths = []
    for each in references:
        found = (
            [p for p in files_under(each) if p.suffix.lower() in audio.SUFFIXES]
            if each.is_dir()
            else [each]
        )
        if not found:
            raise VocantError(f"{each} holds no recordings")
        paths += found
    sounds = [
        audio.read_audio(path, tts.sample_rate, LONGEST_REFERENCE)
        for path in paths[:: 1 + max(0, len(paths) - 1) // MOST_REFERENCES]
    ] or [tts.family.sound_of(tts.family.voice(voice))]
    try:
        if not len(sounds[0]):
            raise VocantError("the model has no voice to compare with")
        voiceprint = Voiceprinter.published()
    except VocantError as error:
        log.warning("%s: similarity is not measured", error)
        return lambda speech: None
    centre = np.mean([voiceprint(sound, tts.sample_rate) for sound in sounds], 0)
    centre /= np.linalg.norm(centre)
    return lambda speech: float(voiceprint(speech.samples, speech.sample_rate) @ centre)


def _spectrogram(samples: Floats) -> Image.Image:
    decibels = 20 * np.log10(np.abs(PICTURE.analyse(np.pad(samples, (0, PICTURE.hop)))) + 1e-9)
    whiteness = np.clip((decibels.max() - decibels) / RANGE, 0, 1)
    return Image.fromarray((255 * whiteness.T[::-1]).astype(np.uint8))
