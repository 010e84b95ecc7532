import json
import shutil

import numpy as np
import pytest

import vocant
from support import recordings
from support.prompts import speaker_file
from vocant import VocantError
from vocant.conversion import convert
from vocant.conversion.packing import pack


@pytest.mark.parametrize("release", ["0.3", "1.0"], indirect=True)
def test_a_packed_model_speaks_alone_as_its_parts_did(release, tmp_path, monkeypatch):
    monkeypatch.setenv("VOCANT_VOICES", str(voices := tmp_path / "voices"))
    (speaker := tmp_path / "Anna.json").write_text(json.dumps(speaker_file(release.name)))
    recordings.store("me")
    wanted = {
        name: release.tts.say("Hi, there.", voice=voice, seed=0).samples
        for name, voice in {None: speaker, "me": "me"}.items()
    }
    pack(release.file, packed := tmp_path / "all.gguf", release.vocoder, [speaker, "me"])
    shutil.rmtree(voices)

    tts = vocant.load(packed)
    assert tts.voices[:2] == ["anna", "me"]
    for name, samples in wanted.items():
        assert np.array_equal(tts.say("Hi, there.", voice=name, seed=0).samples, samples)
    recordings.store("you")  # whom only a packed encoder can serve
    assert tts.family.voice("you") == tts.family.voice("me")

    convert(str(packed), str(tmp_path / "small.gguf"), "q4_0")
    pack(tmp_path / "small.gguf", str(tmp_path / "again.gguf"), voices=["you"])
    assert vocant.load(tmp_path / "again.gguf").voices[:3] == ["you", "anna", "me"]
    with pytest.raises(VocantError, match="would destroy it"):
        pack(packed, packed)
