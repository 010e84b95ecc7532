"""No test has a sound card: sounddevice is stood in for."""

import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest

from vocant import Speech, VocantError, deliver

SECOND = Speech(np.full(8000, 0.5, np.float32), 8000, [])


class PortAudioError(Exception):
    pass


class Device:
    def __init__(self):
        self.blocks, self.calls, self.playing = [], [], threading.Event()
        for name in ("start", "stop", "close"):
            setattr(self, name, lambda name=name: self.calls.append((name, self.length)))

    @property
    def length(self):
        return sum(map(len, self.blocks))

    def write(self, block):
        self.blocks.append(block)
        self.playing.set()


@pytest.fixture
def device(monkeypatch):
    device = Device()
    module = SimpleNamespace(
        PortAudioError=PortAudioError,
        query_devices=lambda kind: {"default_samplerate": 48_000.0},
        OutputStream=lambda rate, channels, dtype: device,
    )
    monkeypatch.setitem(sys.modules, "sounddevice", module)
    return device


def test_the_first_chunk_plays_before_the_next_is_made_and_the_last_plays_out(device):
    def chunks():
        yield SECOND
        assert device.playing.wait(60)
        yield SECOND

    deliver(chunks(), play=True)
    assert device.calls == [("start", 0), ("stop", 96_000), ("close", 96_000)]
    assert np.concatenate(device.blocks)[500:-500] == pytest.approx(0.5, abs=0.01)


def test_the_next_chunk_is_made_while_the_first_plays(device):
    made, waits = threading.Event(), []
    device.write = lambda block: waits.append(made.wait(10))

    def chunks():
        yield SECOND
        made.set()

    deliver(chunks(), play=True)
    assert set(waits) == {True}


def test_a_device_that_fails_is_one_line_and_no_file(device, tmp_path):
    def unplugged(block):
        raise PortAudioError("Device unavailable")

    device.write = unplugged
    with pytest.raises(VocantError, match="cannot play: Device unavailable"):
        deliver([SECOND], tmp_path / "a.wav", play=True)
    assert not list(tmp_path.iterdir())
