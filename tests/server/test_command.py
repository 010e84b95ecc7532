"""`vocant serve` as a process."""

import json
import os
import signal
import socket
import subprocess
import sys

import click
import httpx2
import pytest
from websockets.sync.client import connect

from vocant import VocantError
from vocant.cli.serve import serve
from vocant.server.models import public_name


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM")
def test_it_serves_logs_no_text_and_lets_a_speech_finish_at_sigterm(oute):
    command = [
        sys.executable, "-m", "vocant", "serve", "--port", "0", "--wyoming-port", "0", "-t", "1",
        "-m", "builtin", "-m", "llm.gguf", "-mv", "vocoder.gguf", "--voice", "speaker.json",
    ]  # fmt: skip
    environment = os.environ | {"VOCANT_API_KEY": "key"}
    process = subprocess.Popen(
        command, cwd=oute, env=environment, stderr=subprocess.PIPE, text=True
    )
    try:
        url = next(line for line in process.stderr if "listening" in line).split()[-1]
        key = {"Authorization": "Bearer key"}
        http = httpx2.Client(base_url=url, headers=key, timeout=120, trust_env=False)
        models = http.get("/v1/models?secret").json()["data"]
        assert [(x["id"], x["voice"]) for x in models] == [
            ("builtin", "female"),
            ("llm", "speaker"),
        ]
        address = url.replace("http", "ws") + "/v1/audio/speech/stream"
        with connect(address, additional_headers=key, proxy=None) as live:
            live.send(json.dumps({"type": "speech.start", "model": "tts-1", "voice": "alloy"}))
            live.send(json.dumps({"type": "speech.text", "text": "The secret is секрет. And"}))
            live.recv(120)
            process.send_signal(signal.SIGTERM)
            assert "stopping" in process.stderr.readline()
            assert http.get("/health").status_code == 503
            live.send(json.dumps({"type": "speech.end"}))
            assert json.loads(list(live)[-1])["type"] == "speech.audio.done"
        assert (process.wait(120), process.stderr.read()) == (0, "")
    finally:
        process.kill()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--host", "0.0.0.0"], "--api-key"),
        (["--api-key", ""], "empty"),
        (["--allow-origin", "*"], "one website"),
        (["-m", "builtin", "-m", "builtin"], "both be called"),
        (["-mv", "a.gguf", "-mv", "b.gguf"], "each -mv"),
        (["--voice", "nobody"], "no voice"),
    ],
)
def test_a_bad_command_is_refused(arguments, complaint, monkeypatch):
    monkeypatch.delenv("VOCANT_API_KEY", raising=False)
    with pytest.raises((click.UsageError, VocantError), match=complaint):
        serve.main(["--port", "0", "--no-wyoming", *arguments], standalone_mode=False)


def test_a_port_that_is_taken_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        with pytest.raises(VocantError, match=f"cannot listen on 127.0.0.1 port {port}"):
            serve.main(["--port", "0", "--wyoming-port", port], standalone_mode=False)


def test_a_models_name_gives_away_no_folder_or_password():
    sources = ["/home/me/mine.gguf", "http://me:secret@gpu:8080/", "outetts-0.2:Q4_0"]
    assert list(map(public_name, sources)) == ["mine", "gpu:8080", "outetts-0.2:Q4_0"]
