"""The built-in model speaks: Whisper must understand it."""

import re

import numpy as np
import pytest

from vocant import Speech
from vocant.recognition.transcriber import Transcriber
from vocant.weights.catalogue import locate

SENTENCES = [
    "Hello, world.",
    "Please turn off the light in the kitchen before you leave.",
    "The train to London leaves in 25 minutes.",
    "What time does the library open on Saturday?",
    "She found an old letter under the table, and read it twice.",
]


@pytest.fixture(scope="module")
def transcribe():
    return Transcriber()


def test_whisper_understands_it(builtin, transcribe):
    transcripts = [transcribe(builtin.say(text, seed=0)) for text in SENTENCES]
    assert transcribe.word_error(SENTENCES, transcripts) <= 0.15, transcripts


def test_word_times_cut_a_stream_between_its_words(builtin, transcribe):
    chunks = list(builtin.stream(iter(" ".join(SENTENCES[1:3])), seed=0))
    samples = np.concatenate([chunk.samples for chunk in chunks])
    (start,) = (word.start for chunk in chunks for word in chunk.words if word.text == "leaves")
    rest = transcribe(
        Speech(samples[round(start * builtin.sample_rate) :], builtin.sample_rate, [])
    )
    assert "minutes" in rest
    assert not {"kitchen", "train", "london"}.intersection(re.findall(r"\w+", rest.lower()))


def test_it_is_under_15_mb():
    assert locate("builtin").stat().st_size < 15e6
