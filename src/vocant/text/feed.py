"""Hand out segments as the voice is ready for them, from text that may still be arriving."""

import queue
import threading
from collections.abc import Iterator

from vocant.text.segments import Packer, Segment

READ_AHEAD = 64  # sentences


class Feed:
    """With `arriving`, sentences are read on a thread, so that waiting for text stops no speech."""

    def __init__(self, sentences: Iterator[Segment], packs: bool, arriving: bool) -> None:
        self.exhausted = False
        self._sentences, self._packer = sentences, Packer()
        self._packs = packs
        self._closed = threading.Event()
        self._arrivals: queue.Queue[Segment | BaseException] | None = None
        if arriving:
            self._arrivals = queue.Queue(READ_AHEAD)
            threading.Thread(
                target=self._read, args=[self._arrivals], name="vocant text", daemon=True
            ).start()

    def next(self, idle: bool) -> Segment:
        """Return a segment, or an empty one. An `idle` voice waits for text, and takes any."""
        while not self.exhausted:
            try:
                sentence = self._sentence(wait=idle and not self._packer.waiting)
            except queue.Empty:
                return self._packer.flush() if idle else []
            if not sentence:
                self.exhausted = True
            elif not self._packs:
                return sentence
            elif full := self._packer.add(sentence):
                return full
        return self._packer.flush()

    def close(self) -> None:
        self._closed.set()
        while self._arrivals and not self._arrivals.empty():  # the reader may be waiting for room
            self._arrivals.get()

    def _sentence(self, wait: bool) -> Segment:
        if self._arrivals is None:
            return next(self._sentences, [])
        if isinstance(arrival := self._arrivals.get(wait), BaseException):
            raise arrival
        return arrival

    def _read(self, arrivals: queue.Queue[Segment | BaseException]) -> None:
        try:
            for sentence in self._sentences:
                arrivals.put(sentence)
                if self._closed.is_set():
                    return
            arrivals.put([])
        except BaseException as error:
            arrivals.put(error)
