"""With the protocol's own client, in the order that Home Assistant sends things."""

import asyncio
import json
import socket

import pytest
from wyoming.client import AsyncTcpClient
from wyoming.info import Describe, Info
from wyoming.tts import Synthesize, SynthesizeChunk, SynthesizeStart, SynthesizeStop
from wyoming.tts import SynthesizeVoice as Voice


def converse(served, *steps):
    """Send each event, and at each type's name read up to that type. Return what was read."""

    async def run():
        events = []
        async with asyncio.timeout(120), AsyncTcpClient("127.0.0.1", served.wyoming_port) as client:
            for step in steps:
                if not isinstance(step, str):
                    await client.write_event(step.event())
                while isinstance(step, str) and not (events and events[-1].type == step):
                    events.append(await client.read_event())
        return events

    return asyncio.run(run())


def seconds(events):
    chunks = [event for event in events if event.type == "audio-chunk"]
    assert {(x.data["rate"], x.data["width"], x.data["channels"]) for x in chunks} == {
        (24_000, 2, 1)
    }
    return sum(len(chunk.payload) for chunk in chunks) / 48_000


def test_it_describes_every_models_voices(served):
    (program,) = Info.from_event(*converse(served, Describe(), "info")).tts
    assert program.installed
    assert program.supports_synthesize_streaming
    voices = {voice.name: voice.languages for voice in program.voices if voice.installed}
    assert voices.items() >= {"female": ["en"], "oute/speaker": ["en"]}.items()


@pytest.mark.parametrize(
    ("voice", "shortest"),
    # Wyoming has no seed, and random weights may give a word any length.
    [(None, 0.3), (Voice("oute/speaker"), 0), (Voice(language="en-GB"), 0.3)],
)
def test_a_whole_text_gets_one_start_and_one_stop(served, voice, shortest):
    start, *chunks, _ = converse(served, Synthesize("Hi. Bye.", voice), "audio-stop")
    assert (start.type, {chunk.type for chunk in chunks}) == ("audio-start", {"audio-chunk"})
    assert seconds(chunks) > shortest


def test_a_stream_is_heard_early_and_its_repeated_text_is_not_spoken_twice(served):
    events = converse(
        served, SynthesizeStart(Voice("female")), SynthesizeChunk("Good morning. Good"),
        "audio-chunk", SynthesizeChunk(" night."), Synthesize("A long sentence to skip. " * 9),
        SynthesizeStop(), "synthesize-stopped", Describe(), "info",
    )  # fmt: skip
    assert [event.type for event in events[-3:]] == ["audio-stop", "synthesize-stopped", "info"]
    assert 1 < seconds(events) < 6


@pytest.mark.parametrize(
    ("event", "complaint"),
    [
        (
            {"type": "synthesize", "data": {"text": "Hi.", "voice": {"name": "/a/b.wav"}}},
            "no model",
        ),
        ({"type": "synthesize", "data": {"text": "Hi.", "voice": {"language": "de"}}}, "no voice"),
        ({"type": "synthesize", "data": {"text": "a" * 50_001}}, "50,000"),
        ({"type": "synthesize", "data": {"text": 5}}, "wrong type"),
        ({"type": "synthesize"}, "empty"),
        ({"type": "synthesize", "payload_length": 10**12}, "at most"),
        ({"data": {}}, "no Wyoming event"),
        ([], "no Wyoming event"),
    ],
    ids=range(8),
)
def test_an_error_closes_the_connection_or_home_assistant_would_wait(served, event, complaint):
    with socket.create_connection(("127.0.0.1", served.wyoming_port), 120) as client:
        client.sendall(json.dumps(event).encode() + b"\n")
        head, data = client.makefile("rb").read().split(b"\n")
    assert json.loads(head)["type"] == "error"
    assert complaint in json.loads(data)["text"]


def test_a_client_that_leaves_in_a_stream_frees_its_place(served):
    converse(served, SynthesizeStart(), SynthesizeChunk("Hi. And"), "audio-start")
    served.until(lambda: not served.service.underway)
