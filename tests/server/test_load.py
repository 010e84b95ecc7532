import json
import logging
import socket
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx2
import openai
import pytest

from vocant.server import connections, limits
from vocant.server.logs import Discreet

LONG = "The ferry left the island after dawn. " * 100  # about four minutes


def test_a_seed_gives_the_same_audio_in_a_crowd(served):
    def speak(seed):
        return served.speak(input="Good morning. Hello. Goodbye.", seed=seed % 2).content

    alone = [speak(0), speak(1)]
    with ThreadPoolExecutor(6) as clients:
        assert list(clients.map(speak, range(6))) == alone * 3


def test_a_full_server_answers_429_until_a_client_leaves(serve):
    running = serve(most_requests=1)
    with running.waiting_for_text():
        with pytest.raises(openai.RateLimitError) as raised:
            running.openai.audio.speech.create(model="tts-1", voice="alloy", input="Hi.")
        assert raised.value.response.headers["retry-after"] == "1"
    running.until(lambda: not running.service.underway)
    assert [running.speak().status_code for _ in range(3)] == [200] * 3


def test_a_client_that_does_not_read_has_little_made_and_holds_up_nobody(serve):
    running = serve()
    with running.unread(input=LONG):
        running.until(lambda: running.metric("audio_seconds_total", model="builtin"))
        others = sum(len(running.speak().content) for _ in range(10)) / 48_000
        assert running.service.underway == 1
    running.until(lambda: not running.service.underway)
    assert running.metric("audio_seconds_total", model="builtin") - others < 20
    assert running.metric("speeches_total", model="builtin", outcome="abandoned") == 1


def test_a_client_that_never_reads_is_dropped(serve, monkeypatch):
    running = serve()
    # Only the clock of unread bytes is to run out, and not those of the request.
    monkeypatch.setattr(connections, "limits", SimpleNamespace(PATIENCE=0, MOST_CONNECTIONS=9))
    monkeypatch.setattr(connections.Http, "_expect_request", lambda self: None)
    with running.unread(input=LONG):
        running.until(
            lambda: running.metric("speeches_total", model="builtin", outcome="abandoned")
        )


def test_connections_that_are_silent_or_too_many_are_dropped(serve, monkeypatch):
    address = "127.0.0.1", serve().port
    monkeypatch.setattr(limits, "MOST_CONNECTIONS", 1)
    with socket.create_connection(address), socket.create_connection(address, 60) as surplus:
        assert surplus.recv(1) == b""
    monkeypatch.undo()
    monkeypatch.setattr(limits, "PATIENCE", 0.01)
    with socket.create_connection(address, 60) as silent:
        assert silent.recv(1) == b""


def test_a_failure_reaches_its_own_client_only_and_is_logged_without_text(
    served, builtin, monkeypatch, caplog
):
    def write(take, voice, usual=builtin.family.write):
        yield from usual(take, voice)
        if "Secret" in take.spoken:
            raise ValueError(take.spoken)

    monkeypatch.setattr(builtin.family, "write", write)
    with served.waiting_for_text() as live, caplog.at_level(logging.ERROR):
        early = served.speak(input="Secret.")
        assert (early.status_code, early.json()["error"]["type"]) == (500, "server_error")
        assert served.events(input="Hi. Secret.")[-1]["type"] == "error"
        with pytest.raises(httpx2.RemoteProtocolError):
            served.speak(input="Hi. Secret.")
        live.send(json.dumps({"type": "speech.text", "text": "Hi."}))
        live.send(json.dumps({"type": "speech.end"}))
        assert json.loads(list(live)[-1])["type"] == "speech.audio.done"
    caplog.records[0].exc_text = None  # which pytest's own formatter filled in
    logged = Discreet().format(caplog.records[0])
    assert "ValueError" in logged
    assert "Secret" not in logged


def test_a_seed_gives_the_same_audio_in_a_crowd_that_streams_within_sentences(served):
    def speak(seed):
        text = "Good morning to you all. " + "Hello there, and goodbye again. " * 7
        return served.speak(model="oute", input=text, seed=seed % 2).content

    alone = [speak(0), speak(1)]
    with ThreadPoolExecutor(4) as clients:
        assert set(clients.map(speak, range(4))) == set(alone)
