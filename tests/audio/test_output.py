"""What is written is read back by FFmpeg's decoders, and its tags by mutagen."""

import io
import os
import subprocess
import sys
import threading

import av
import mutagen
import numpy as np
import pytest
from PIL import Image

from vocant import Speech, VocantError
from vocant.audio import encoders
from vocant.audio.formats import FORMATS, Chapter, Tags
from vocant.audio.output import AudioStream, to_file

RATE, PITCH = 22_050, 440
TONE = (0.3 * np.sin(2 * np.pi * PITCH * np.arange(2 * RATE) / RATE)).astype(np.float32)
PIECES = np.array_split(TONE, 8)
CODECS = {"wav": "pcm_s16le", "flac": "flac", "mp3": "mp3", "opus": "opus"}
CODECS |= dict.fromkeys(["m4a", "m4b", "aac"], "aac")


def decoded(data):
    with av.open(io.BytesIO(data)) as file:
        stream, floats = file.streams.audio[0], av.AudioResampler("fltp")
        frames = [out for frame in file.decode(stream) for out in floats.resample(frame)]
        samples = np.concatenate([frame.to_ndarray()[0] for frame in frames])
        return samples, frames[0].sample_rate, stream.codec_context.codec.canonical_name


def assert_is_the_tone(samples, rate):
    assert -0.001 < len(samples) / rate - 2 < 0.1
    assert np.abs(np.fft.rfft(samples, rate)).argmax() == PITCH
    # All of it, to the last sample: an encoder that is not flushed loses the end.
    assert np.sum(samples**2) / rate == pytest.approx(np.sum(TONE**2) / RATE, rel=0.12)
    assert np.ptp(np.flatnonzero(np.abs(samples) > 0.15)) / rate == pytest.approx(2, abs=0.005)


@pytest.mark.parametrize("wanted", [None, 48_000])
@pytest.mark.parametrize("name", CODECS)
def test_a_file_is_of_the_format_that_its_name_gives(name, wanted, tmp_path):
    Speech(TONE, RATE, []).save(path := tmp_path / f"a:b.{name.upper()}", sample_rate=wanted)
    samples, rate, codec = decoded(path.read_bytes())
    assert (codec, rate) == (CODECS[name], 48_000 if name == "opus" else wanted or RATE)
    assert_is_the_tone(samples, rate)


@pytest.mark.parametrize("name", FORMATS)
def test_a_stream_sends_its_audio_as_it_comes(name):
    stream = AudioStream(FORMATS[name], RATE, 24_000)
    parts = [*map(stream.encode, PIECES), stream.finish()]
    stream.close()
    assert all(len(part) > 300 for part in parts[:-1])
    if name == "pcm":
        assert_is_the_tone(np.frombuffer(b"".join(parts), "<i2") / 32768, 24_000)
    else:
        assert_is_the_tone(*decoded(b"".join(parts))[:2])


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such pipes")
def test_a_named_pipe_is_streamed_to_and_not_replaced(tmp_path):
    os.mkfifo(path := tmp_path / "pipe.mp3")
    writer = threading.Thread(target=Speech(TONE, RATE, []).save, args=[path])
    writer.start()
    assert decoded(path.read_bytes())[2] == "mp3"
    writer.join()
    assert path.is_fifo()


@pytest.mark.parametrize("picture", ["PNG", "JPEG"])
def test_a_book_has_its_title_cover_and_chapters(picture, tmp_path):
    Image.new("RGB", (30, 40)).save(cover := io.BytesIO(), picture)
    title, chapters = "Zoë; or, a=b #1\n[CHAPTER]", [Chapter("一", 0, 0.5), Chapter("2\\", 0.5, 2)]
    tags = Tags(title, "Nobody", cover.getvalue(), chapters)
    with to_file(tmp_path / "a.m4b", RATE, tags=tags) as write:
        write(TONE)
    book = mutagen.File(tmp_path / "a.m4b")
    assert (book["©nam"], book["©ART"], book["covr"]) == ([title], ["Nobody"], [tags.cover])
    assert [(each.title, each.start) for each in book.chapters] == [("一", 0), ("2\\", 0.5)]


def test_a_cover_that_is_no_picture_is_left_out(tmp_path, caplog):
    with to_file(tmp_path / "a.m4b", RATE, tags=Tags(cover=b"<svg/>")) as write:
        write(TONE)
    assert "covr" not in mutagen.File(tmp_path / "a.m4b")
    assert "cover is left out" in caplog.text


@pytest.mark.parametrize("name", FORMATS)
def test_a_failure_leaves_the_old_file(name, tmp_path):
    def fail():
        with to_file(path, RATE) as write:
            write(TONE)
            raise KeyboardInterrupt

    (path := tmp_path / f"a.{name}").write_text("precious")
    with pytest.raises(KeyboardInterrupt):
        fail()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["precious"]


@pytest.mark.parametrize("name", FORMATS)
def test_a_disk_that_fills_up_at_the_very_end_leaves_the_old_file(name, tmp_path):
    resource, speech = pytest.importorskip("resource"), Speech(TONE, RATE, [])
    speech.save(path := tmp_path / f"a.{name}")
    old, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(old) - 5, limits[1]))
    try:
        with pytest.raises(VocantError, match=f"a.{name}: File too large"):
            speech.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_bytes() == old


@pytest.mark.parametrize("name", ["wav", "flac", "mp3", "opus"])
def test_other_formats_keep_a_title_and_state_their_length(name, tmp_path):
    with to_file(path := tmp_path / f"a.{name}", RATE, tags=Tags("Zoë 日本", "Me")) as write:
        write(TONE)
    with av.open(path) as file:
        tags = file.metadata | file.streams.audio[0].metadata
        title = {key.lower(): text for key, text in tags.items()}["title"]
        assert title == ("Zoe RiBen" if name == "mp3" else "Zoë 日本")
        assert file.duration / 1e6 == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize(
    ("name", "rate", "cause"),
    [
        ("a.opus", 44_100, "must be 8000, 12000, 16000, 24000, 48000, not 44100"),
        ("a.wav", 0, "must be 8000 to 192000, not 0"),
        ("a.flac", 44_100.5, "not 44100.5"),
        ("a.wma", None, "must end in one of"),
    ],
)
def test_what_cannot_be_written(name, rate, cause, tmp_path):
    with pytest.raises(VocantError, match=cause):
        Speech(TONE, RATE, []).save(tmp_path / name, sample_rate=rate)
    assert not list(tmp_path.iterdir())


def test_a_wav_file_is_refused_before_its_header_overflows(tmp_path, monkeypatch):
    monkeypatch.setattr(encoders, "MOST_WAV_SAMPLES", RATE)
    with pytest.raises(VocantError, match="holds only 4 GB"):
        Speech(TONE, RATE, []).save(tmp_path / "a.wav")


@pytest.mark.parametrize(("module", "flag"), [("av", "-oa.m4a"), ("sounddevice", "--play")])
def test_a_missing_extra_is_named(module, flag, tmp_path):
    program = f"import sys, vocant.cli; sys.modules[{module!r}] = None; vocant.cli.main()"
    command = [sys.executable, "-c", program, "say", "Hi", flag]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.stderr.endswith(": install Vocant with its [audio] extra\n")
    assert result.stderr.count("\n") == 1
