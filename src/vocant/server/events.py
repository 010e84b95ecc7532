"""A speech as OpenAI's events, which go out as server-sent events or over a WebSocket."""

from base64 import b64encode
from dataclasses import asdict, dataclass
from typing import Any

from vocant.server.errors import RefusalError
from vocant.speech import TimedWord
from vocant.subtitles import KINDS, subtitles

type Event = dict[str, Any]


@dataclass(frozen=True)
class Piece:
    audio: bytes  # the next of one stream, in the format that was asked for
    words: list[TimedWord]
    frames: float  # of the codec


class Events:
    def __init__(self, timestamps: bool) -> None:
        self._timestamps = timestamps
        self._words: list[TimedWord] = []
        self._frames = 0.0

    def of(self, piece: Piece) -> list[Event]:
        self._words += piece.words
        self._frames += piece.frames
        events: list[Event] = []
        if piece.words and self._timestamps:  # first, so that a player has them in time
            events.append({"type": "speech.words", "words": list(map(asdict, piece.words))})
        if piece.audio:
            events.append({"type": "speech.audio.delta", "audio": b64encode(piece.audio).decode()})
        return events

    def done(self) -> Event:
        read, made = len(self._words), round(self._frames)
        usage = {"input_tokens": read, "output_tokens": made, "total_tokens": read + made}
        event: Event = {"type": "speech.audio.done", "usage": usage}
        if self._timestamps:
            event["subtitles"] = {kind: "".join(subtitles(self._words, kind)) for kind in KINDS}
        return event


def error_event(refusal: RefusalError) -> Event:
    return {"type": "error", **refusal.body}
