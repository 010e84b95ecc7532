"""Text in as it is written and audio out as it is made, over a WebSocket. One speech for each."""

from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status
from pydantic import Field, TypeAdapter, ValidationError

from vocant.server.arriving import ArrivingText, patiently
from vocant.server.errors import RefusalError, invalid
from vocant.server.events import Events, Piece, error_event
from vocant.server.schema import Settings, Strict
from vocant.server.service import Served, Service, alongside

CLOSE_CODES = {
    429: status.WS_1013_TRY_AGAIN_LATER,
    500: status.WS_1011_INTERNAL_ERROR,
    503: status.WS_1012_SERVICE_RESTART,
}
ORDER = "send speech.start, then any number of speech.text, then speech.end"

router = APIRouter()


class Start(Settings):
    type: Literal["speech.start"]


class More(Strict):
    type: Literal["speech.text"]
    text: str


class End(Strict):
    type: Literal["speech.end"]


MESSAGE = TypeAdapter[Start | More | End](
    Annotated[Start | More | End, Field(discriminator="type")]
)


@router.websocket("/v1/audio/speech/stream")
async def stream_speech(socket: WebSocket, service: Served) -> None:
    await socket.accept()
    with suppress(WebSocketDisconnect):
        try:
            await _converse(socket, service)
        except RefusalError as refusal:
            await socket.send_json(error_event(refusal))
            await socket.close(CLOSE_CODES.get(refusal.status, status.WS_1008_POLICY_VIOLATION))


async def _converse(socket: WebSocket, service: Service) -> None:
    async with patiently():
        start = await _message(socket)
    if not isinstance(start, Start):
        raise RefusalError(400, ORDER, "type")
    text, events = ArrivingText(), Events(start.timestamps)

    async def hear(piece: Piece) -> None:
        for event in events.of(piece):
            await socket.send_json(event)

    with service.conversation():
        await alongside(service.speak(start, text, hear), _read(socket, text))
        await socket.send_json(events.done())
        await socket.close()


async def _read(socket: WebSocket, text: ArrivingText) -> None:
    while True:
        async with patiently():
            message = await _message(socket)
        if not isinstance(message, More):
            break
        text.add(message.text)
    if isinstance(message, End):
        text.end()
        await _message(socket)  # nothing more should come, but this notices a client leaving
    raise RefusalError(400, ORDER, "type")


async def _message(socket: WebSocket) -> Start | More | End:
    if (frame := await socket.receive())["type"] == "websocket.disconnect":
        raise WebSocketDisconnect(frame["code"])
    try:
        return MESSAGE.validate_json(frame.get("text") or frame.get("bytes") or "")
    except ValidationError as error:
        raise invalid(error.errors(), f"{ORDER}, each as a JSON object") from error
