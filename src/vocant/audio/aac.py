"""AAC through FFmpeg: bare, or as MP4 with a title, a cover and chapters."""

import io
import logging
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from vocant.audio.formats import Tags
from vocant.audio.spectra import Floats

log = logging.getLogger(__name__)

BIT_RATE = 64_000
MILLISECOND = Fraction(1, 1000)
# A file's index goes first, so that a player can start before it has all the rest.
INDEXED = {"movflags": "faststart"}
# A stream cannot go back to write an index, and is cut into fragments of so many microseconds.
FRAGMENTED = {"movflags": "empty_moov+default_base_moof", "frag_duration": "100000"}


class Aac:
    def __init__(
        self, target: Path | io.RawIOBase, muxer: str, sample_rate: int, tags: Tags
    ) -> None:
        stored = isinstance(target, Path)
        options = {"brand": "M4A "} | (INDEXED if stored else FRAGMENTED) if muxer == "mp4" else {}
        options["flush_packets"] = "0" if stored else "1"
        self._file = av.open(f"file:{target}" if stored else target, "w", muxer, options)
        self._audio = self._file.add_stream("aac", sample_rate, {"aac_coder": "fast"})
        codec = self._audio.codec_context
        codec.layout, codec.bit_rate = "mono", min(BIT_RATE, 4 * sample_rate)
        self._rate, self._written, self._open = sample_rate, 0, True
        if muxer == "mp4":
            self._describe(tags)

    def write(self, samples: Floats) -> None:
        if len(samples):
            plane = np.clip(samples, -1, 1, dtype=np.float32)[None]
            frame = av.AudioFrame.from_ndarray(plane, "fltp", "mono")
            frame.sample_rate, frame.pts = self._rate, self._written
            self._written += len(samples)
            self._file.mux(self._audio.encode(frame))

    def close(self) -> None:
        if self._open:
            self._open = False
            with self._file:
                self._file.mux(self._audio.encode(None))

    def _describe(self, tags: Tags) -> None:
        named = {"title": tags.title, "album": tags.title, "artist": tags.author}
        self._file.metadata.update({key: text for key, text in named.items() if text})
        if tags.chapters:
            self._file.metadata["media_type"] = "2"  # an audiobook
        self._file.set_chapters([
            {
                "id": number, "time_base": MILLISECOND, "metadata": {"title": chapter.title},
                "start": round(chapter.start * 1000), "end": round(chapter.end * 1000),
            }
            for number, chapter in enumerate(tags.chapters)
        ])  # fmt: skip
        if tags.cover:
            self._attach(tags.cover)

    def _attach(self, cover: bytes) -> None:
        kind = "png_pipe" if cover.startswith(b"\x89PNG") else "jpeg_pipe"
        with av.open(io.BytesIO(cover), "r", kind) as image:
            if not (picture := image.streams.video[0]).codec_context.width:
                log.warning("the cover is left out, as it is not a JPEG or a PNG")
                return
            packet = av.Packet(cover)
            packet.stream = stream = self._file.add_stream_from_template(picture)
            stream.disposition = av.stream.Disposition.attached_pic
            packet.pts = packet.dts = 0
            self._file.mux(packet)
