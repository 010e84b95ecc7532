"""Start `vocant serve` on loopback, and listen to it as a client would."""

import json
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection

BYTES_A_SECOND = 48_000
DEFAULTS = {"model": "tts-1", "voice": "alloy", "response_format": "pcm"}
JSON = {"Content-Type": "application/json"}


@dataclass(frozen=True)
class Heard:
    audio: bytes
    first: float  # seconds from the request to its first audio
    last: float
    stall: float  # seconds for which a player that began at the first audio would have waited

    @property
    def seconds(self) -> float:
        return len(self.audio) / BYTES_A_SECOND


@dataclass(frozen=True)
class Server:
    pid: int
    port: int
    wyoming_port: int
    log: list[str]  # what it has printed since it began to listen

    def connection(self) -> closing[HTTPConnection]:
        return closing(HTTPConnection("127.0.0.1", self.port, timeout=600))

    def listen(self, text: str, **fields: object) -> Heard:
        body, audio = json.dumps(DEFAULTS | {"input": text} | fields), bytearray()
        started, first, stall = time.perf_counter(), 0.0, 0.0
        with self.connection() as connection:
            connection.request("POST", "/v1/audio/speech", body, JSON)
            if (response := connection.getresponse()).status != 200:
                sys.exit(response.read().decode())
            while part := response.read1(2**20):
                now = time.perf_counter() - started
                first = first or now
                stall = max(stall, now - first - len(audio) / BYTES_A_SECOND)
                audio += part
        return Heard(bytes(audio), first, time.perf_counter() - started, stall)


@contextmanager
def serving(*flags: str) -> Iterator[Server]:
    command = [sys.executable, "-m", "vocant", "serve", "--port=0", "--wyoming-port=0", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            lines = [""]
            while "listening on" not in lines[-1]:
                lines.append(process.stderr.readline() or sys.exit("".join(lines)))
            wyoming_port, port = (int(line.rpartition(":")[2]) for line in lines[-2:])
            server = Server(process.pid, port, wyoming_port, [])
            (reader := threading.Thread(target=server.log.extend, args=[process.stderr])).start()
            yield server
        finally:
            process.terminate()
        reader.join()
