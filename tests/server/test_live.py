"""The WebSocket, and the example that uses it."""

import base64
import json
import runpy
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import soundfile
from websockets.exceptions import ConnectionClosedError

from vocant.server import limits

EXAMPLE = Path(__file__).parents[2] / "examples" / "voice_chat.py"
START = {"type": "speech.start", "model": "tts-1", "voice": "alloy", "seed": 1}
END = {"type": "speech.end"}


def text(piece):
    return {"type": "speech.text", "text": piece}


def test_a_sentence_is_heard_before_the_next_is_written(served):
    with served.socket() as live:
        for message in (START, text("Good mor"), text("ning. It co")):
            live.send(json.dumps(message))
        events = [json.loads(live.recv(120))]
        for message in (text("sts $"), text("5."), END):
            live.send(json.dumps(message))
        *deltas, done = events + [json.loads(message) for message in live]
    audio = b"".join(base64.b64decode(event["audio"]) for event in deltas)
    assert audio == served.speak(input="Good morning. It costs $5.", seed=1).content
    assert (done["type"], live.close_code) == ("speech.audio.done", 1000)


@pytest.mark.parametrize(
    ("messages", "complaint"),
    [
        ([text("Hello")], "speech.start"), ([START, START], "speech.start"), ([[]], "JSON object"),
        ([START | {"speed": 5}], "speed"), ([START | {"voice": "nobody"}], "nobody"),
        ([START, text(5)], "text"), ([START, END], "empty"),
        ([START, text(" " * 50_001)], "50,000"),
    ],
)  # fmt: skip
def test_a_mistake_gets_an_error_and_the_socket_closes(served, messages, complaint):
    with served.socket() as live:
        for message in messages:
            live.send(json.dumps(message))
        assert complaint in json.loads(live.recv(120))["error"]["message"]
        with pytest.raises(ConnectionClosedError, match="1008"):
            live.recv(120)


def test_a_writer_that_falls_silent_is_given_up_on(served, monkeypatch):
    with served.waiting_for_text() as live:
        monkeypatch.setattr(limits, "PATIENCE", 0.01)
        with suppress(ConnectionClosedError):
            live.send(json.dumps(text("And")))  # which starts the clock again
        assert json.loads(live.recv(120))["error"]["code"] == "timeout"


class Chat(BaseHTTPRequestHandler):
    """Streams the question back, a word at a time, as OpenAI's chat API would."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for word in f"You said {request['messages'][-1]['content']}".split():
            chunk = {"choices": [{"index": 0, "delta": {"content": f"{word} "}}]}
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n")


def test_the_example_speaks_a_chat_servers_reply(served, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Chat) as chat:
        threading.Thread(target=chat.handle_request, daemon=True).start()
        arguments = [
            "good morning.", "--model", "any", "--chat", f"http://127.0.0.1:{chat.server_port}/v1",
            "--speech", f"ws://127.0.0.1:{served.port}/v1/audio/speech/stream",
            "-o", str(tmp_path / "reply.wav"),
        ]  # fmt: skip
        monkeypatch.setattr(sys, "argv", [EXAMPLE.name, *arguments])
        runpy.run_path(str(EXAMPLE))["main"]()
    assert "You said good morning." in capsys.readouterr().out
    samples, rate = soundfile.read(tmp_path / "reply.wav")
    assert len(samples) > rate / 2
    assert 0.01 < abs(samples).mean() < 0.3
