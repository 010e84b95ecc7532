"""The few calls to llama-server that Vocant makes."""

import json
import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from vocant.errors import VocantError

MOST_TOKENS = 1_000_000
PATIENCE = 300  # seconds; a request may wait in the server's queue


class LlamaServer:
    def __init__(self, address: str) -> None:
        self.address = address.rstrip("/").removesuffix("/v1")

    def fault(self, complaint: str) -> VocantError:
        return VocantError(f"the llama-server at {self.address} {complaint}")

    def vocabulary(self) -> tuple[int, bool]:
        """Its size, and whether it is of text. Asking a vocoder's server for text aborts it."""
        with self.call("/v1/models") as reply:
            facts = json.load(reply)["data"][0]["meta"]
            return min(int(facts["n_vocab"]), MOST_TOKENS), bool(facts["vocab_type"])

    def identity(self) -> tuple[str, int]:
        """Its model's file, and how many requests it runs at once."""
        with self.call("/props") as reply:
            facts = json.load(reply)
            return str(facts["model_path"]), int(facts["total_slots"])

    def text_of(self, tokens: range) -> str:
        with self.call("/detokenize", tokens=list(tokens)) as reply:
            return str(json.load(reply)["content"])

    def tokens_of(self, text: str, special: bool) -> list[tuple[int, str]]:
        with self.call("/tokenize", content=text, parse_special=special, with_pieces=True) as reply:
            return [(int(each["id"]), str(each["piece"])) for each in json.load(reply)["tokens"]]

    def completion(self, prompt: list[int], **settings: object) -> Generator[int]:
        """Closing the iterator hangs up, which stops the server's work.

        The server holds back tokens that end within a letter, so they end here with the first gap.
        """
        written = 0
        options = {"stream": True, "return_tokens": True, "cache_prompt": True} | settings
        with self.call("/completion", prompt=prompt, **options) as reply:
            for line in reply:
                if line.startswith(b"data:"):
                    if "error" in (event := json.loads(line.removeprefix(b"data:"))):
                        raise self.fault(f"failed: {event['error']['message']}")
                    if (written := written + len(event["tokens"])) != event["tokens_predicted"]:
                        return
                    yield from map(int, event["tokens"])

    @contextmanager
    def call(self, path: str, **body: object) -> Iterator[Any]:
        """Whatever is amiss in the reply, as it is read, is the server's fault."""
        data = json.dumps(body).encode() if body else None
        try:
            request = Request(self.address + path, data, {"Content-Type": "application/json"})
            if key := os.environ.get("LLAMA_API_KEY"):  # which llama-server reads too
                request.add_unredirected_header("Authorization", f"Bearer {key}")
            with urlopen(request, timeout=PATIENCE) as reply:
                yield reply
        except HTTPError as error:
            said = " ".join(error.read(300).decode(errors="replace").split())
            raise self.fault(f"answered {path} with {error.code}: {said}") from error
        except (OSError, HTTPException) as error:
            raise self.fault(f"cannot be reached: {getattr(error, 'reason', error)}") from error
        except (ValueError, LookupError, TypeError) as error:
            raise self.fault(f"did not answer {path} as llama-server does") from error
