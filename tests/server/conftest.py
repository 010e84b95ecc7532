import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx2
import openai
import pytest
from websockets.sync.client import connect

from support.recordings import RECORDING
from vocant.audio.input import read_audio
from vocant.server.guard import Access
from vocant.server.models import Model
from vocant.server.running import Server, listen
from vocant.server.service import Service

DEADLINE = 120  # seconds; only a test that is failing waits so long
REQUEST = {"model": "tts-1", "voice": "alloy", "input": "Good morning.", "response_format": "pcm"}


class Running:
    """A server on a thread of this process, and clients for it."""

    def __init__(self, models, most_requests=32, **access):
        self.service = Service(models, most_requests, "no transcriber")
        listener, wyoming = listen("127.0.0.1", 0), listen("127.0.0.1", 0)
        self.port, self.wyoming_port = listener.getsockname()[1], wyoming.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.server = Server(self.service, Access(**access), wyoming)
        self.thread = threading.Thread(target=self.server.run, args=[[listener]], daemon=True)
        self.http = httpx2.Client(base_url=self.url, timeout=DEADLINE, trust_env=False)
        self.openai = openai.OpenAI(
            base_url=f"{self.url}/v1", api_key="key", max_retries=0, http_client=self.http
        )

    def __enter__(self):
        self.thread.start()
        self.until(lambda: self.server.started)
        return self

    def __exit__(self, *error):
        self.http.close()
        self.server.should_exit = True
        self.thread.join(DEADLINE)
        assert not self.thread.is_alive()

    @staticmethod
    def until(condition):
        deadline = time.monotonic() + DEADLINE
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.005)

    def speak(self, headers=None, **fields):
        return self.http.post("/v1/audio/speech", json=REQUEST | fields, headers=headers)

    def events(self, **fields):
        frames = self.speak(stream_format="sse", **fields).text.split("\n\n")
        return [json.loads(frame.removeprefix("data: ")) for frame in frames if frame]

    def socket(self, **options):
        url = f"ws://127.0.0.1:{self.port}/v1/audio/speech/stream"
        return connect(url, proxy=None, open_timeout=DEADLINE, max_size=None, **options)

    @contextmanager
    def waiting_for_text(self):
        """A speech that holds its place for as long as a test likes."""
        with self.socket() as live:
            live.send(json.dumps({"type": "speech.start", "model": "tts-1", "voice": "alloy"}))
            self.until(lambda: self.service.underway)
            yield live

    def unread(self, **fields):
        """A connection that has asked for speech, and has next to no room for it."""
        client, body = socket.socket(), json.dumps(REQUEST | fields).encode()
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        client.settimeout(DEADLINE)
        client.connect(("127.0.0.1", self.port))
        head = "POST /v1/audio/speech HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json"
        client.sendall(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
        return client

    def metric(self, name, **labels):
        return self.service.metrics.registry.get_sample_value(f"vocant_{name}", labels) or 0


@pytest.fixture(scope="session")
def models(builtin, oute_tts, oute):
    return [Model("builtin", builtin), Model("oute", oute_tts, [str(oute / "speaker.json")])]


@pytest.fixture(scope="module")
def served(models):
    with Running(models) as running:
        yield running


@pytest.fixture
def serve(models):
    """Starts a server that is this test's own."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(Running(models, **options))


@pytest.fixture
def own_voices(tmp_path, monkeypatch):
    monkeypatch.setenv("VOCANT_VOICES", str(tmp_path / "voices"))


@pytest.fixture
def quick_cloning(own_voices, monkeypatch):
    """Cloning that reads the upload, but takes its words as known. Gives the uploads' seconds."""

    def recognise(self, path, text, language):
        seconds.append(len(read_audio(path, 8_000, 60)) / 8_000)
        return RECORDING

    seconds = []
    monkeypatch.setattr("vocant.voices.cloning.Cloner.__call__", recognise)
    monkeypatch.setattr("vocant.server.voices._process", ThreadPoolExecutor)
    return seconds
