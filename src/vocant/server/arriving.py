"""Text that comes from the event loop in pieces, while a thread speaks it."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from queue import SimpleQueue

from vocant.server import limits
from vocant.server.errors import RefusalError


class ArrivingText:
    def __init__(self) -> None:
        self._pieces: SimpleQueue[str | Exception | None] = SimpleQueue()
        self._length = 0

    def __iter__(self) -> Iterator[str]:
        for piece in iter(self._pieces.get, None):
            if isinstance(piece, Exception):
                raise piece
            yield piece

    def add(self, piece: str) -> None:
        self._length += len(piece)
        require_short(self._length)
        if piece:
            self._pieces.put(piece)

    def end(self) -> None:
        self._pieces.put(None)

    def abandon(self) -> None:
        """Wake a thread that waits for more, without having it speak the rest."""
        self._pieces.put(RefusalError(400, "the text was abandoned"))


def require_short(characters: int) -> None:
    if characters > limits.MOST_STREAMED:
        message = f"a speech has at most {limits.MOST_STREAMED:,} characters"
        raise RefusalError(413, message, "text", "string_too_long")


@asynccontextmanager
async def patiently() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(limits.PATIENCE):
            yield
    except TimeoutError as error:
        message = f"nothing came for {limits.PATIENCE:g} seconds"
        raise RefusalError(408, message, code="timeout") from error
