"""The built-in model speaks: Whisper must understand it."""

import re

import numpy as np
import pytest

from vocant import Speech, VocantError, load
from vocant.audio.spectra import Framing
from vocant.recognition.transcriber import Transcriber
from vocant.weights.catalogue import locate
from vocant.weights.gguf import ModelFile
from vocant.weights.writing import settings_of, write_model

VOICES = ["female", "male", "female-2"]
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


def test_its_voices(builtin):
    assert builtin.voices[:3] == VOICES


@pytest.mark.parametrize("voice", VOICES)
def test_whisper_understands_it(builtin, transcribe, voice):
    transcripts = [transcribe(builtin.say(text, voice=voice, seed=0)) for text in SENTENCES]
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


def test_a_recording_of_a_voice_gives_that_voice(builtin, tmp_path):
    def timbre(speech):
        return np.log(np.abs(Framing(256, 128).analyse(speech.samples)).mean(0))

    recordings = [builtin.say(SENTENCES[4], voice=voice, seed=0) for voice in VOICES]
    timbres = np.array([timbre(builtin.say(SENTENCES[1], voice=v, seed=0)) for v in VOICES])
    for number, recording in enumerate(recordings):
        recording.save(path := tmp_path / f"{number}.flac")
        speech = builtin.say(SENTENCES[1], voice=path, seed=1)
        assert (timbres - timbre(speech)).std(1).argmin() == number


@pytest.mark.parametrize(
    ("key", "value"), [("fft_size", 2**20), ("fft_size", 512), ("sample_rate", 100), ("stack", 64)]
)
def test_a_codec_of_impossible_sizes_is_refused(tmp_path, key, value):
    file = ModelFile(locate("builtin"))
    settings = settings_of(file) | {f"valle.codec.{key}": value}
    write_model(tmp_path / "odd.gguf", "valle", settings, file.tensors)
    with pytest.raises(VocantError, match="sizes contradict"):
        load(tmp_path / "odd.gguf")


def test_it_is_under_15_mb():
    assert locate("builtin").stat().st_size < 15e6
