import hashlib
import io
import json
from dataclasses import replace

import pytest
from arro3.core import Table
from arro3.io import infer_json_schema, read_json, write_parquet

import vocant
from support.prompts import speaker_file
from vocant import VocantError
from vocant.voices import published


@pytest.fixture
def tts(release, server, tmp_path, monkeypatch):
    """A model whose published voices are served from here, with their checksums."""
    voices = published.PUBLISHED[release.tts.family.dialect.name]
    body = json.dumps(speaker_file(release.name)).encode()
    if voices[0].path.endswith(".parquet"):
        rows = "\n".join(
            json.dumps(json.loads(body) | {"speaker": x.name}) for x in voices
        ).encode()
        table = Table.from_arrow(read_json(io.BytesIO(rows), infer_json_schema(io.BytesIO(rows))))
        write_parquet(table, tmp_path / "table", compression="zstd(3)")
        body = (tmp_path / "table").read_bytes()
    server.files |= {f"/{voice.path}": body for voice in voices}
    served = [replace(voice, checksum=hashlib.sha256(body).hexdigest()) for voice in voices]
    monkeypatch.setitem(published.PUBLISHED, release.tts.family.dialect.name, served)
    monkeypatch.setattr(published, "ADDRESS", server.url)
    tts = vocant.load(release.file, release.vocoder)
    monkeypatch.setenv("VOCANT_CACHE", str(tmp_path / "cache"))
    return tts


@pytest.mark.parametrize("release", ["0.1", "0.3", "1.0"], indirect=True)
def test_the_default_voice_is_downloaded_once(tts, server):
    assert len(tts.family.voice(None)) == 3
    assert tts.family.voice(tts.voices[0].upper()) == tts.family.voice(None)
    assert len(server.asked) == 1
    with pytest.raises(VocantError, match=f"no voice 'nobody': give {', '.join(tts.voices)}"):
        tts.family.voice("nobody")


@pytest.mark.parametrize("release", ["0.3"], indirect=True)
def test_a_voice_brings_its_language(tts):
    assert tts.family.language_of(tts.family.voice("jp_female_2")) == "ja"


@pytest.mark.parametrize("release", ["0.2"], indirect=True)
def test_a_download_with_the_wrong_checksum_is_not_kept(tts, server, tmp_path):
    server.files = {path: body + b" " for path, body in server.files.items()}
    with pytest.raises(VocantError, match="wrong checksum"):
        tts.family.voice("ko_male_1")
    assert not list(tmp_path.rglob("*.json"))
