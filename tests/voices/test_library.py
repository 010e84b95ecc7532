import json
from contextlib import suppress

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

import vocant
from support import recordings
from support.codecs import SOUND
from support.recordings import RECORDING
from vocant import VocantError
from vocant.voices import library
from vocant.voices.features import features_of


@pytest.fixture(autouse=True)
def me(tmp_path, monkeypatch):
    monkeypatch.setenv("VOCANT_VOICES", str(tmp_path / "voices"))
    recordings.store("Me")
    yield library.file_of("me")
    with suppress(VocantError):
        library.remove("me")


def test_format_1_opens(tmp_path):
    notes = {"format": 1, "text": "Hi!", "language": "de", "words": [["Hi!", 0, ["Hi", "!"]]]}
    notes["spans"] = [[0.1, 0.9], [0.9, 0.9]]
    samples = {"samples": np.full(24_000, 32_767, np.int16)}
    save_file(samples, path := tmp_path / "x.voice", {"vocant": json.dumps(notes)})
    voice = library.read_recording(path)
    assert (voice.seconds, voice.samples[0], voice.words[0].spoken) == (1, 1, ("Hi", "!"))
    save_file(samples, path, {"vocant": json.dumps(notes | {"format": 2})})
    with pytest.raises(VocantError, match="newer Vocant"):
        library.read_recording(path)


@pytest.mark.parametrize(
    ("release", "words", "frames"),
    [
        ("0.2", "well known in twenty one", [21, 9, 30, 30, 30]),
        ("0.3-1b", "well known, in twenty one.", [21, 9, 30, 30, 30]),
        ("1.0", "Well-known, in twenty one.", [30, 30, 30, 30]),
    ],
    indirect=["release"],
)
def test_one_recording_serves_every_release(release, words, frames, wavtokenizer, dac):
    voice, levels = release.tts.family.voice("ME"), 1 + (release.name == "1.0")
    assert [entry.word for entry in voice.entries] == words.split()
    assert [len(entry.codes) / levels for entry in voice.entries] == frames
    sound = SOUND * min(1.5, 0.89 / np.abs(SOUND).max()) if levels > 1 else SOUND
    theirs = (dac if levels > 1 else wavtokenizer).encode(torch.tensor(sound)[None, None])
    assert (
        np.mean(theirs.audio_codes[0].T.ravel().numpy() == voice.codes) > 0.85
    )  # it is stored in 16 bits
    if levels > 1:  # of the word itself, without the pause before it
        assert voice.entries[1].features == features_of(SOUND[45 * 320 : 60 * 320], 24_000)
    assert "me" in release.tts.voices
    assert len(release.tts.say("Hi.", voice="me").samples)


def test_it_serves_a_vall_e_by_name_or_as_a_file(builtin, me):
    assert builtin.voices[-1] == "me"
    assert np.array_equal(builtin.family.voice("me"), builtin.family.voice(me))
    assert not np.array_equal(builtin.family.voice("me"), builtin.family.voice(None))


def test_a_replaced_voice_is_encoded_again_and_a_removed_one_leaves_nothing(released, me):
    family = released("0.2").tts.family
    before = family.voice("me")
    library.write_recording(me, library.Recording(**vars(RECORDING) | {"samples": SOUND[::-1]}))
    assert family.voice("me").codes != before.codes
    encodings = library.encoding_of(me).parent
    assert len(list(encodings.iterdir())) == 2
    library.remove("ME")
    assert not library.names()
    assert not encodings.exists()


def test_another_encoder_beside_the_vocoder_encodes_it_again(released, wavtokenizer, tmp_path, me):
    vocoder = tmp_path / "w.gguf"
    vocant.convert(wavtokenizer.folder / "model.ckpt", vocoder, "F16")
    vocant.load(released("0.2").file, vocoder).family.voice("me")
    vocoder.with_suffix(".encoder.gguf").write_bytes(b"damaged")
    with pytest.raises(VocantError, match=r"w\.encoder\.gguf"):
        vocant.load(released("0.2").file, vocoder).family.voice("me")


@pytest.mark.parametrize("name", ["../me", "a/b", "", ".me", "me.voice", "x" * 65, "me\n"])
def test_a_name_is_never_a_path(name):
    with pytest.raises(VocantError, match="letters, digits"):
        library.file_of(name)


def test_a_damaged_voice_speaks_or_is_refused(released, me):
    whole, rng, refused = me.read_bytes(), np.random.default_rng(0), 0
    for at in rng.integers(whole.index(b"]}}") + 3, size=150):
        me.write_bytes(whole[:at] + bytes([rng.choice(list(b'0129.-e[]"x '))]) + whole[at + 1 :])
        try:
            assert released("0.3").tts.family.voice("me")
        except VocantError:
            refused += 1
    assert 50 < refused < 150


@pytest.mark.parametrize(("hertz", "level"), [(100, 0.1), (220, 0.3), (480, 0.5)])
def test_the_features_of_a_tone(hertz, level):
    tone = np.float32(level * 2**0.5 * np.sin(2 * np.pi * hertz * np.arange(24_000) / 24_000))
    energy, centroid, pitch = features_of(tone, 24_000)
    assert (energy, centroid) == (100 * level, round(hertz / 120))
    if hertz > 100:  # a frame is too short for lower ones, as it is upstream
        assert pitch == pytest.approx((hertz - 75) / 5.25, abs=2)
