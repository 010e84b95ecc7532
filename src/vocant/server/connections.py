"""Drop connections that are too many, send no request, or do not read. Uvicorn would keep them."""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from vocant.server import limits


class Impatient(asyncio.Protocol):
    """Gives up on a client that has stopped reading."""

    _stall: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        self._line = cast(asyncio.Transport, transport)
        # So that any byte which the system will not take starts the clock, even the last.
        self._line.set_write_buffer_limits(0)
        super().connection_made(transport)

    def pause_writing(self) -> None:
        self._stall = asyncio.get_running_loop().call_later(limits.PATIENCE, self._line.abort)
        super().pause_writing()

    def resume_writing(self) -> None:
        _cancel(self._stall)
        super().resume_writing()

    def connection_lost(self, exc: Exception | None) -> None:
        _cancel(self._stall)
        super().connection_lost(exc)


class Http(Impatient, H11Protocol):
    _silence: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        if len(self.connections) > limits.MOST_CONNECTIONS:
            transport.abort()
        self._expect_request()

    def handle_websocket_upgrade(self, event: Any) -> None:
        _cancel(self._silence)
        super().handle_websocket_upgrade(event)

    def on_response_complete(self) -> None:
        self._expect_request()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        _cancel(self._silence)
        super().connection_lost(exc)

    def _expect_request(self) -> None:
        _cancel(self._silence)
        self._silence = self.loop.call_later(limits.PATIENCE, self._drop_if_still_at, self.cycle)

    def _drop_if_still_at(self, cycle: object) -> None:
        if self.cycle is cycle:
            self.transport.abort()


class WebSocket(Impatient, WebSocketsSansIOProtocol):
    pass


def _cancel(timer: asyncio.TimerHandle | None) -> None:
    if timer:
        timer.cancel()
