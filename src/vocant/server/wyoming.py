"""The Wyoming protocol, as Home Assistant speaks it."""

import asyncio
from contextlib import suppress
from importlib.metadata import version

from pydantic import ValidationError
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event, Eventable, async_read_event, async_write_event
from wyoming.info import Attribution, Describe, Info, TtsProgram, TtsVoice
from wyoming.ping import Ping, Pong
from wyoming.tts import (
    Synthesize,
    SynthesizeChunk,
    SynthesizeStart,
    SynthesizeStop,
    SynthesizeStopped,
)

from vocant.server import limits
from vocant.server.arriving import ArrivingText, patiently, require_short
from vocant.server.connections import Impatient
from vocant.server.errors import RefusalError, blaming
from vocant.server.events import Piece
from vocant.server.schema import Name, Settings, Strict
from vocant.server.service import Service, Text, alongside
from vocant.text.languages import language_code

WIDTH, CHANNELS = 2, 1
CHUNK = 4_096  # bytes
MAKER = Attribution(name="Vocant", url="")


class _Voice(Strict):
    name: Name | None = None
    language: Name | None = None


class _Data(Strict):
    """The fields of any event that asks for speech. The library does not check their types."""

    text: str = ""
    voice: _Voice | None = None


class _Reader(asyncio.StreamReader):
    async def readexactly(self, n: int) -> bytes:
        """The library would gather as many bytes as an event announces."""
        if n > limits.LARGEST_MESSAGE:
            raise RefusalError(413, f"an event has at most {limits.LARGEST_MESSAGE:,} bytes")
        return await super().readexactly(n)


class _Protocol(Impatient, asyncio.StreamReaderProtocol):
    pass


class Wyoming:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._writers: set[asyncio.StreamWriter] = set()

    def protocol(self) -> asyncio.Protocol:
        return _Protocol(_Reader(limits.LARGEST_MESSAGE), self._attend)

    def hang_up(self) -> None:
        for writer in self._writers:
            writer.close()

    async def _attend(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._writers.add(writer)
        try:
            if len(self._writers) <= limits.MOST_CONNECTIONS:
                with suppress(ConnectionError):
                    await _Session(self._service, reader, writer).run()
        finally:
            self._writers.remove(writer)
            writer.close()


class _Session:
    def __init__(
        self, service: Service, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._service, self._reader, self._writer = service, reader, writer

    async def run(self) -> None:
        """An error ends it, since Home Assistant takes no notice of the event and would wait."""
        try:
            while True:
                await self._answer(await self._read())
        except RefusalError as refusal:
            await self._write(Error(str(refusal), refusal.code))

    async def _answer(self, event: Event) -> None:
        if Describe.is_type(event.type):
            await self._write(await asyncio.to_thread(_info, self._service))
        elif Ping.is_type(event.type):
            await self._write(Pong(_data(event).text or None))
        elif Synthesize.is_type(event.type):
            require_short(len((data := _data(event)).text))
            with self._service.conversation():
                await self._speak(data.voice, data.text)
        elif SynthesizeStart.is_type(event.type):
            voice, text = _data(event).voice, ArrivingText()
            with self._service.conversation():
                await alongside(self._speak(voice, text), self._read_text(text))
                await self._write(SynthesizeStopped())

    async def _read_text(self, text: ArrivingText) -> None:
        """The whole text comes again in a `synthesize`, for servers that cannot stream."""
        while not SynthesizeStop.is_type((event := await self._read()).type):
            if SynthesizeChunk.is_type(event.type):
                text.add(_data(event).text)
        text.end()

    async def _speak(self, voice: _Voice | None, text: Text) -> None:
        settings = await asyncio.to_thread(_settings, self._service, voice or _Voice())
        form, started = (settings.sample_rate, WIDTH, CHANNELS), False

        async def hear(piece: Piece) -> None:
            nonlocal started
            if not started:
                started = True
                await self._write(AudioStart(*form))
            for start in range(0, len(piece.audio), CHUNK):
                await self._write(AudioChunk(*form, piece.audio[start : start + CHUNK]))

        await self._service.speak(settings, text, hear)
        await self._write(AudioStop())

    async def _read(self) -> Event:
        try:
            async with patiently():
                event = await async_read_event(self._reader)
        except (AttributeError, EOFError, LookupError, RecursionError, TypeError) as error:
            raise RefusalError(400, "that is no Wyoming event") from error
        if event is None:  # which is also what a browser's request comes to
            raise ConnectionAbortedError
        return event

    async def _write(self, message: Eventable) -> None:
        await async_write_event(message.event(), self._writer)


def _data(event: Event) -> _Data:
    try:
        return _Data.model_validate(event.data)
    except ValidationError as error:
        raise RefusalError(400, "an event's text or voice is of the wrong type") from error


def _languages(service: Service) -> dict[str, str]:
    """Of each voice. Wyoming knows no models, so all but the first go in their voices' names."""
    return {
        name if model is service.models[0] else f"{model.name}/{name}": language
        for model in service.models
        for name, language in model.family.languages_of_voices().items()
    }


def _settings(service: Service, voice: _Voice) -> Settings:
    name = voice.name
    if not name and voice.language:
        with blaming("language"):
            wanted = language_code(voice.language)
        name = next((name for name, x in _languages(service).items() if x == wanted), None)
        if not name:
            raise RefusalError(400, f"no voice speaks {voice.language!r}", code="voice_not_found")
    first = service.models[0]
    model, _, name = (name or first.default_voice).rpartition("/")
    return Settings(model=model or first.name, voice=name)


def _info(service: Service) -> Info:
    voices = [
        TtsVoice(name, MAKER, installed=True, description=name, version=None, languages=[language])
        for name, language in _languages(service).items()
    ]
    program = TtsProgram(
        "vocant", MAKER, installed=True, description="Vocant", version=version("vocant"),
        voices=voices, supports_synthesize_streaming=True,
    )  # fmt: skip
    return Info(tts=[program])
