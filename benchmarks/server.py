"""Time `vocant serve`: the built-in model, and an OuteTTS if -m names one. On an idle machine."""

import argparse
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import psutil
from serving import Heard, Server, serving

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does

SENTENCES = (Path(__file__).with_name("prose.txt")).read_text().splitlines()


def together(server: Server, texts: list[str]) -> tuple[list[Heard], float]:
    """Also returns the seconds of audio that came in each second."""
    started = time.perf_counter()
    with ThreadPoolExecutor(len(texts)) as clients:
        heard = list(clients.map(lambda n: server.listen(texts[n], seed=n), range(len(texts))))
    return heard, sum(each.seconds for each in heard) / (time.perf_counter() - started)


def builtin(clients: int) -> None:
    with serving() as server:
        for name in ("pcm", "mp3"):
            firsts = [server.listen(text, response_format=name).first for text in SENTENCES]
            print(
                f"built-in, first audio as {name}: median {median(firsts) * 1000:.0f} ms,"
                f" worst {max(firsts) * 1000:.0f} ms, of {len(firsts)} sentences"
            )
        heard, pace = together(server, [" ".join(SENTENCES[n:][:6]) for n in range(clients)])
    print(
        f"built-in, {clients} listeners: the slowest at"
        f" {min(each.seconds / each.last for each in heard):.1f} times real time, all together at"
        f" {pace:.1f}; first audio by {max(each.first for each in heard):.2f} s,"
        f" longest stall {max(each.stall for each in heard):.2f} s"
    )


def outetts(given: argparse.Namespace) -> None:
    import vocant

    tts, text = vocant.load(given.model, given.vocoder), given.text
    flags = {"--model": given.model, "--vocoder": given.vocoder, "--voice": given.voice}
    with serving(*(f"{flag}={value}" for flag, value in flags.items() if value)) as server:
        list(tts.stream("1", voice=given.voice))  # the server has warmed up too
        processes, runs = [psutil.Process(), psutil.Process(server.pid)], {"Python": [], "HTTP": []}
        ways = {
            "Python": lambda: sum(x.duration for x in tts.stream(text, voice=given.voice, seed=0)),
            "HTTP": lambda: server.listen(text, seed=0).seconds,
        }

        def clocks() -> tuple[float, float]:
            return time.perf_counter(), sum(sum(each.cpu_times()[:2]) for each in processes)

        paces = []
        for _ in range(given.runs):
            for way, speak in ways.items():
                before, seconds, after = clocks(), speak(), clocks()
                runs[way].append([(b - a) / seconds for a, b in zip(before, after, strict=True)])
            paces.append(together(server, [text] * given.clients)[1])
        python, http = ([*map(median, zip(*each, strict=True))] for each in runs.values())
        print(
            f"OuteTTS, seconds for each of audio: Python {python[0]:.3f}, the server {http[0]:.3f}"
            f" ({http[0] / python[0] - 1:+.1%}; in processor time {http[1] / python[1] - 1:+.1%})",
            flush=True,
        )
    pace, gains = median(paces), [a * b[0] for a, b in zip(paces, runs["HTTP"], strict=True)]
    print(
        f"OuteTTS, seconds of audio a second: 1 client {1 / http[0]:.2f},"
        f" {given.clients} clients {pace:.2f} ({pace * http[0]:.2f} times;"
        f" run by run from {min(gains):.2f} to {max(gains):.2f})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-m", "--model")
    parser.add_argument("-mv", "--vocoder")
    parser.add_argument("--voice")
    parser.add_argument("--text", default=SENTENCES[0], help="for each of OuteTTS's clients")
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--runs", type=int, default=3, help="of Python, one client and all")
    parser.add_argument("--skip-builtin", action="store_true")
    given = parser.parse_args()
    if not given.skip_builtin:
        builtin(given.clients)
    if given.model:
        outetts(given)


if __name__ == "__main__":
    main()
