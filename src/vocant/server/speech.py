"""POST /v1/audio/speech."""

import json
from contextlib import suppress

from fastapi import APIRouter
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from vocant.audio.formats import FORMATS
from vocant.server.errors import RefusalError, documented
from vocant.server.events import Event, Events, Piece, error_event
from vocant.server.schema import FORMAT_NAMES, SpeechRequest
from vocant.server.service import Served, Service, alongside

EVENT_STREAM = "text/event-stream"
MEDIA_TYPES = [*(FORMATS[name].media_type for name in FORMAT_NAMES), EVENT_STREAM]

router = APIRouter(tags=["Speech"])


@router.post(
    "/v1/audio/speech",
    response_class=Response,
    responses={200: {"content": {kind: {} for kind in MEDIA_TYPES}}}
    | documented(400, 404, 413, 429, 503),
)
async def create_speech(request: SpeechRequest, service: Served) -> Response:
    """Speak a text. The audio is sent as it is made."""
    if request.stream_format == "sse":
        return EventResponse(service, request, EVENT_STREAM)
    if request.timestamps:
        raise RefusalError(400, 'timestamps come in events: add stream_format "sse"', "timestamps")
    return AudioResponse(service, request, FORMATS[request.response_format].media_type)


class AudioResponse(Response):
    """Its status waits for the first audio, so that any fault before then is a plain error."""

    def __init__(self, service: Service, request: SpeechRequest, media_type: str) -> None:
        self._service, self._request, self._started = service, request, False
        self.status_code, self.media_type, self.background = 200, media_type, None
        self.init_headers({"X-Accel-Buffering": "no"})  # which nginx obeys

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._send = send
        with suppress(ClientDisconnect):
            await alongside(self._speak(), _departure(receive))

    async def _speak(self) -> None:
        try:
            await self._service.speak(self._request, self._request.input, self._hear)
        except RefusalError as refusal:
            if not self._started:
                raise
            await self._break_off(refusal)
        else:
            await self._finish()

    async def _hear(self, piece: Piece) -> None:
        await self._write(piece.audio)

    async def _finish(self) -> None:
        await self._write(b"", last=True)

    async def _break_off(self, refusal: RefusalError) -> None:
        """The connection closes with no last chunk, which clients report as an error."""

    async def _write(self, body: bytes, last: bool = False) -> None:
        if not self._started:
            self._started = True
            start = {"type": "http.response.start", "status": 200, "headers": self.raw_headers}
            await self._send(start)
        await self._send({"type": "http.response.body", "body": body, "more_body": not last})


class EventResponse(AudioResponse):
    def __init__(self, service: Service, request: SpeechRequest, media_type: str) -> None:
        super().__init__(service, request, media_type)
        self._events = Events(request.timestamps)

    async def _hear(self, piece: Piece) -> None:
        await self._write(b"".join(map(_framed, self._events.of(piece))))

    async def _finish(self) -> None:
        await self._write(_framed(self._events.done()), last=True)

    async def _break_off(self, refusal: RefusalError) -> None:
        await self._write(_framed(error_event(refusal)), last=True)


def _framed(event: Event) -> bytes:
    return f"data: {json.dumps(event)}\n\n".encode()


async def _departure(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
    raise ClientDisconnect
