"""Send a server of its own a mix of good, malformed and dropped requests. Fails if it suffers."""

import argparse
import json
import os
import random
import socket
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from serving import DEFAULTS, JSON, Server, serving
from websockets.sync.client import connect

SENTENCES = Path(__file__).with_name("prose.txt").read_text().splitlines()
SEEDED = "It costs $18.05. Is that too much?"
FORMATS = ["mp3", "opus", "aac", "flac", "wav", "pcm"]
FIELDS = ["model", "voice", "input", "speed", "seed", "top_k", "temperature", "language", "beams"]
ODD = [None, True, -1, 0, 3, 1e308, 10**30, "", "\0", "\ud800", "..", "日本語", "<speak><b", [], {}]
ROUNDS, CLIENTS = 10, 8
MOST_GROWTH = 0.05  # of the memory, over the second half


def phrase(rng: random.Random) -> str:
    return " ".join(rng.choice(SENTENCES).split()[: rng.randint(1, 6)])


def asked(server: Server, body: str | bytes | None, path: str = "/v1/audio/speech") -> int:
    with server.connection() as connection:
        connection.request("GET" if body is None else "POST", path, body, JSON)
        (response := connection.getresponse()).read()
        return response.status


def good(server: Server, rng: random.Random) -> int:
    fields = {"response_format": rng.choice(FORMATS), "speed": rng.choice([0.5, 1, 1, 3])}
    fields |= rng.choice([{}, {"stream_format": "sse", "timestamps": True}])
    return asked(server, json.dumps(DEFAULTS | fields | {"input": phrase(rng)}))


def odd_field(server: Server, rng: random.Random) -> int:
    fields = {"input": "Hi."} | {rng.choice(FIELDS): rng.choice(ODD)}
    return asked(server, json.dumps(DEFAULTS | fields))


def malformed(server: Server, rng: random.Random) -> int:
    whole = json.dumps(DEFAULTS | {"input": phrase(rng)})
    bodies = [whole[: rng.randrange(len(whole))], rng.randbytes(200), "[" * 10_000, " " * 300_000]
    return asked(server, rng.choice(bodies), rng.choice(["/v1/audio/speech", "/v1/audio/voices"]))


def lookup(server: Server, rng: random.Random) -> int:
    paths = ["/", "/health", "/metrics", "/v1/models", "/v1/audio/voices", f"/{rng.random()}"]
    return asked(server, None, rng.choice(paths))


def dropped(server: Server, rng: random.Random) -> str:
    """Within the request, straight after it, or at the first audio."""
    body = json.dumps(DEFAULTS | {"input": f"{phrase(rng)}. " * 50})
    head = "POST /v1/audio/speech HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    request = f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode()
    with socket.create_connection(("127.0.0.1", server.port), 600) as client:
        when = rng.choice(["within", "after", "listening"])
        client.sendall(request[: rng.randrange(300)] if when == "within" else request)
        return client.recv(12)[-3:].decode() if when == "listening" else when


def websocket(server: Server, rng: random.Random) -> str:
    with connect(f"ws://127.0.0.1:{server.port}/v1/audio/speech/stream", proxy=None) as live:
        live.send(json.dumps(DEFAULTS | {"type": "speech.start"}))
        live.send(json.dumps({"type": "speech.text", "text": phrase(rng)}))
        if rng.random() < 0.5:
            return "left"
        live.send(json.dumps({"type": "speech.end"}))
        return json.loads(list(live)[-1])["type"]


def wyoming(server: Server, rng: random.Random) -> str:
    event = json.dumps({"type": "synthesize", "data": {"text": phrase(rng)}}).encode()
    with socket.create_connection(("127.0.0.1", server.wyoming_port), 600) as client:
        client.sendall(rng.choice([event, event, event[:20], b"[1]"]) + b"\n")
        return json.loads(client.makefile("rb").readline() or "{}").get("type", "closed")


def soak(server: Server, requests: int) -> list[str]:
    idle, memory, outcomes = server.listen(SEEDED, seed=1).audio, [], Counter()

    def seeded(server: Server, rng: random.Random) -> str:
        return "same" if server.listen(SEEDED, seed=1).audio == idle else "different"

    def one(number: int) -> tuple[str, str]:
        rng = random.Random(number)
        kinds = [good, odd_field, malformed, lookup, dropped, websocket, wyoming, seeded]
        (kind,) = rng.choices(kinds, [25, 15, 15, 10, 15, 8, 7, 5])
        return kind.__name__, str(kind(server, rng))

    process = psutil.Process(server.pid)
    with ThreadPoolExecutor(CLIENTS) as clients:
        for start in range(ROUNDS):
            outcomes.update(clients.map(one, range(start, requests, ROUNDS)))
            memory.append(process.memory_info().rss // 10**6)
    for (kind, outcome), count in sorted(outcomes.items()):
        print(f"{kind:10} {outcome:18} {count:5}")
    print("megabytes after each tenth:", *memory)
    print(f"then {process.num_threads()} threads, {len(process.net_connections())} sockets")
    faults = [" ".join(key) for key in outcomes if key[1].startswith(("5", "different"))]
    return faults + ["memory grew"] * (memory[-1] > memory[ROUNDS // 2 - 1] * (1 + MOST_GROWTH))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=2_000)
    parser.add_argument("--schemathesis", metavar="PROGRAM", help="run this instead")
    given = parser.parse_args()
    with TemporaryDirectory() as folder:
        os.environ["VOCANT_VOICES"] = folder  # since voices may be made and deleted
        with serving() as server:
            if given.schemathesis:
                settings = Path(__file__).resolve().with_name("schemathesis.toml")
                os.environ["SCHEMATHESIS_HOOKS"] = str(settings.with_name("schemathesis_hooks.py"))
                url = f"http://127.0.0.1:{server.port}/openapi.json"
                command = [given.schemathesis, "--config-file", settings, "run", url]
                faults = ["schemathesis failed"] * bool(subprocess.call(command, cwd=folder))
            else:
                faults = soak(server, given.requests)
    faults += [line.rstrip() for line in server.log if "stopping" not in line]
    sys.exit("\n".join(faults) or print("nothing went wrong"))


if __name__ == "__main__":
    main()
