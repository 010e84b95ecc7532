"""Ask a chat server a question, typed or recorded, and hear the reply while it is being written.

    vocant serve &
    python examples/voice_chat.py --model llama3.2 "Why is the sky blue?"
    python examples/voice_chat.py --model llama3.2 --recording question.wav

Needs `pip install openai`, and for a recording Vocant's [torch] extra. The servers' keys, if they
have any, are read from OPENAI_API_KEY and VOCANT_API_KEY.
"""

import argparse
import base64
import json
import os
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from openai import OpenAI, OpenAIError
from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

import vocant

RATE = 24_000
STYLE = "Your reply will be read aloud. Answer in a few plain sentences."


def transcript(recording: Path, whisper: str) -> str:
    from vocant.audio.input import read_audio
    from vocant.recognition.transcriber import Transcriber

    return Transcriber(whisper)(vocant.Speech(read_audio(recording, RATE, 30), RATE, []))


def reply_to(question: str, url: str, model: str) -> Iterator[str]:
    chat = OpenAI(base_url=url, api_key=os.environ.get("OPENAI_API_KEY", "none"))
    messages = [{"role": "system", "content": STYLE}, {"role": "user", "content": question}]
    for chunk in chat.chat.completions.create(model=model, messages=messages, stream=True):
        if chunk.choices and (piece := chunk.choices[0].delta.content):
            print(piece, end="", flush=True)
            yield piece
    print()


def send(socket: ClientConnection, pieces: Iterable[str]) -> None:
    try:
        for piece in pieces:
            socket.send(json.dumps({"type": "speech.text", "text": piece}))
    except OpenAIError:
        socket.close()  # so that the listener does not wait for the rest
        raise
    socket.send(json.dumps({"type": "speech.end"}))


def spoken(pieces: Iterable[str], url: str, voice: str) -> Iterator[vocant.Speech]:
    key = {"Authorization": f"Bearer {os.environ.get('VOCANT_API_KEY', 'none')}"}
    with ThreadPoolExecutor(1) as writer, connect(url, additional_headers=key) as socket:
        socket.send(json.dumps({"type": "speech.start", "model": "tts-1", "voice": voice}))
        writing = writer.submit(send, socket, pieces)
        for event in map(json.loads, socket):
            if event["type"] == "error":
                raise vocant.VocantError(event["error"]["message"])
            if event["type"] == "speech.audio.delta":
                samples = np.frombuffer(base64.b64decode(event["audio"]), "<i2")
                yield vocant.Speech(samples / np.float32(32_767), RATE, [])
        writing.result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    asked = parser.add_mutually_exclusive_group(required=True)
    asked.add_argument("question", nargs="?")
    asked.add_argument("--recording", type=Path, help="of the question, in at most 30 seconds")
    parser.add_argument("--model", required=True, help="the chat server's")
    parser.add_argument("--chat", default="http://localhost:11434/v1", help="by default Ollama")
    parser.add_argument("--speech", default="ws://localhost:8000/v1/audio/speech/stream")
    parser.add_argument("--voice", default="alloy")
    parser.add_argument("--whisper", default="openai/whisper-base")
    parser.add_argument("-o", "--output", help="write this file instead of playing")
    given = parser.parse_args()
    try:
        question = transcript(given.recording, given.whisper) if given.recording else given.question
        print(f"> {question}")
        speech = spoken(reply_to(question, given.chat, given.model), given.speech, given.voice)
        vocant.deliver(speech, given.output, play=not given.output)
    except (vocant.VocantError, OpenAIError, WebSocketException, OSError) as error:
        sys.exit(f"voice_chat: {error}")


if __name__ == "__main__":
    main()
