"""What every protocol calls: admit a request, and have a thread speak it as it is listened to."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import Annotated, Any, cast

from fastapi import Depends
from starlette.requests import HTTPConnection

from vocant.audio.formats import FORMATS
from vocant.audio.output import AudioStream
from vocant.errors import VocantError
from vocant.server.arriving import ArrivingText
from vocant.server.errors import RefusalError, blaming, failure
from vocant.server.events import Piece
from vocant.server.metrics import Metrics
from vocant.server.models import Model, model_for
from vocant.server.schema import PASSED_ON, Settings
from vocant.speech import Speech
from vocant.text.languages import language_code
from vocant.text.suitability import require_language

type Text = str | ArrivingText


class Service:
    def __init__(self, models: Sequence[Model], most_requests: int, transcriber: str) -> None:
        self.models, self.transcriber = models, transcriber
        self.metrics, self.started = Metrics(), int(time.time())
        self.underway, self._most_requests = 0, most_requests
        self.metrics.underway.set_function(lambda: self.underway)
        self.conversations, self.stopping = 0, False
        self.cloning = asyncio.Lock()

    def require_running(self) -> None:
        if self.stopping:
            raise RefusalError(503, "the server is stopping", code="stopping")

    @contextmanager
    def place(self) -> Iterator[None]:
        """The queue. Every request in it advances, since the scheduler has them take turns."""
        self.require_running()
        if self.underway >= self._most_requests:
            self.metrics.turned_away.inc()
            raise RefusalError(429, "the server is full: try again", code="rate_limit_exceeded")
        self.underway += 1
        try:
            yield
        finally:
            self.underway -= 1

    @contextmanager
    def conversation(self) -> Iterator[None]:
        """A speech on a lasting connection, up to its last event. Stopping waits for it."""
        self.require_running()
        self.conversations += 1
        try:
            yield
        finally:
            self.conversations -= 1

    async def speak(
        self, settings: Settings, text: Text, hear: Callable[[Piece], Awaitable[None]]
    ) -> None:
        """No piece is made until the last one is heard, so a slow listener piles nothing up."""
        model, outcome = model_for(self.models, settings.model), "abandoned"
        # One thread throughout, since it is by their threads that the scheduler knows callers.
        with self.place():
            run, thread = asyncio.get_running_loop().run_in_executor, ThreadPoolExecutor(1)
            pieces = self._pieces(model, settings, text)
            try:
                while piece := await run(thread, next, pieces, None):
                    await hear(piece)
                outcome = "finished"
            except RefusalError as refusal:
                outcome = "refused" if refusal.status < 500 else "failed"
                raise
            finally:
                self.metrics.speeches.labels(model.name, outcome).inc()
                if isinstance(text, ArrivingText):
                    text.abandon()
                closed = run(thread, pieces.close)
                thread.shutdown(wait=False)
                await asyncio.shield(closed)

    def _pieces(self, model: Model, settings: Settings, text: Text) -> Generator[Piece]:
        asked: float | None = time.perf_counter()
        kind, made = FORMATS[settings.response_format], model.tts.sample_rate
        try:
            with (
                closing(_chunks(model, settings, text)) as chunks,
                closing(AudioStream(kind, made, settings.sample_rate)) as stream,
            ):
                for chunk in chunks:
                    if asked and isinstance(text, str):
                        waited, asked = time.perf_counter() - asked, None
                        self.metrics.first_audio.labels(model.name).observe(waited)
                    self.metrics.audio.labels(model.name).inc(chunk.duration)
                    frames = len(chunk.samples) / model.family.hop
                    yield Piece(stream.encode(chunk.samples), chunk.words, frames)
                yield Piece(stream.finish(), [], 0)
        except RefusalError:
            raise
        except Exception as error:
            raise _explained(error, text) from error


def _chunks(model: Model, settings: Settings, text: Text) -> Generator[Speech]:
    options = settings.options
    options["voice"] = voice = model.voice_for(settings.voice_name)
    with blaming("voice"):
        model.family.voice(voice)
    with blaming("sample_rate"):
        FORMATS[settings.response_format].check(settings.sample_rate)
    if settings.language:
        with blaming("language"):
            require_language(language_code(settings.language), model.family.languages)
    with blaming("input"):
        return cast(Generator[Speech], model.tts.stream(text, **options))


def _explained(error: Exception, text: Text) -> RefusalError:
    """Whose fault it is that a speech broke off."""
    if isinstance(error, VocantError):
        if (subject := str(error).partition(" ")[0]) in PASSED_ON:  # a llama-server lacks some
            return RefusalError(400, str(error), subject)
        if isinstance(text, ArrivingText):  # which, unlike a whole one, is judged as it is spoken
            return RefusalError(400, str(error))
    return failure(error)


async def alongside(main: Coroutine[Any, Any, None], side: Coroutine[Any, Any, None]) -> None:
    """Run both until `main` ends or either raises."""
    speaking, watching = tasks = [asyncio.create_task(main), asyncio.create_task(side)]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        if not speaking.done():
            watching.result()
        await speaking
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _service_of(connection: HTTPConnection) -> Service:
    return cast(Service, connection.app.state.service)


Served = Annotated[Service, Depends(_service_of)]
