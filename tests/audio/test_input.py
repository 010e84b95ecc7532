import av
import numpy as np
import pytest
import soundfile

from vocant import VocantError
from vocant.audio.input import read_audio


def stereo(rate):
    """A second of 440 Hz, on the right only."""
    return np.float32([[0], [0.6]]) * np.sin(2 * np.pi * 440 * np.arange(rate) / rate, dtype="f")


def write(path, rate, codec):
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, rate, layout="stereo")
        frame = av.AudioFrame.from_ndarray(stereo(rate), "fltp", "stereo")
        frame.sample_rate = rate
        file.mux([*stream.encode(frame), *stream.encode(None)])


@pytest.mark.parametrize(
    ("name", "rate", "codec"),
    [
        ("a.wav", 8000, "pcm_mulaw"),
        ("a.WAV", 96_000, "pcm_s24le"),
        ("a.flac", 44_100, "flac"),
        ("a.mp3", 44_100, "mp3"),
        ("a.opus", 48_000, "libopus"),
        ("a.m4a", 44_100, "aac"),
        ("a.webm", 48_000, "libopus"),
    ],
)
def test_formats_rates_and_channels(tmp_path, name, rate, codec):
    write(tmp_path / name, rate, codec)
    samples = read_audio(tmp_path / name, 16_000, 10)
    assert len(samples) == pytest.approx(16_000, rel=0.05)
    assert np.abs(np.fft.rfft(samples, 16_000)).argmax() == 440
    assert samples[2000:-2000].std() == pytest.approx(0.3 / 2**0.5, rel=0.1)
    with pytest.raises(VocantError, match="longer than"):
        read_audio(tmp_path / name, 16_000, 0.5)


def test_an_mp3_of_many_blocks_is_read_without_a_word(tmp_path, capfd):
    noise = np.random.default_rng(0).normal(0, 0.1, 400_000) * (np.arange(400_000) % 9_000 > 4_000)
    soundfile.write(path := tmp_path / "a.mp3", noise, 24_000)
    samples = read_audio(path, 24_000, 20)
    assert not capfd.readouterr().err
    np.testing.assert_allclose(samples, soundfile.read(path)[0], atol=1e-4)


@pytest.mark.parametrize("name", ["a.wav", "a.m4a", "a.raw", "a"])
def test_what_is_not_audio(tmp_path, name):
    (tmp_path / name).write_text("#EXTM3U\n" * 9)
    with pytest.raises(VocantError, match="as audio"):
        read_audio(tmp_path / name, 16_000, 10)


@pytest.mark.parametrize(("samples", "cause"), [([], "no audio"), ([0, np.nan], "damaged")])
def test_impossible_samples(tmp_path, samples, cause):
    soundfile.write(tmp_path / "a.wav", np.float32(samples), 8000, "FLOAT")
    with pytest.raises(VocantError, match=cause):
        read_audio(tmp_path / "a.wav", 16_000, 10)
