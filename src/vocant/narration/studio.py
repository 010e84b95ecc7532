"""Speak many passages as one batch, except those that an earlier run has already made."""

import hashlib
import logging
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from vocant.batch import Batch
from vocant.errors import VocantError
from vocant.narration.store import KEY_LENGTH, Store, Stored
from vocant.progress import progress_bar
from vocant.request import Options, Request
from vocant.synthesizer import Synthesizer
from vocant.text.words import Word, is_pause

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Passage:
    text: str
    key: str
    words: int  # spoken ones, by which the time left is judged
    narrator: Narrator


@dataclass(frozen=True)
class Narration:
    """What came of a book or a table."""

    files: list[Path]
    duration: float  # seconds, in all
    made: int  # passages spoken in this run
    reused: int  # and taken from an earlier one
    silent: list[str]  # where each segment is that no retake gave any sound


class Narrator:
    """One voice and its settings."""

    def __init__(self, tts: Synthesizer, model: str, options: Options) -> None:
        # Without a seed of its own, a run that was stopped could not equal one that was not.
        self.request = request = Request.of(
            tts.family, options | {"seed": options.get("seed") or 0}
        )
        if not len(request.voice):
            raise VocantError("narrating needs a voice, or each passage would have another")
        settings = request.sampling, request.speed, request.guided, request.most_tokens
        with np.printoptions(threshold=sys.maxsize):
            self._identity = _digest(
                model, request.voice, request.reading.language, request.seed.entropy, settings
            )

    def passage(self, text: str, words: Sequence[Word]) -> Passage:
        """Its key follows how it is read, so that a new lexicon redoes only what it changes."""
        readings = [(w.text, w.spoken, w.voice, w.pause_before, w.follows) for w in words]
        spoken = sum(not is_pause(each) for word in words for each in word.spoken)
        return Passage(text, _digest(self._identity, readings), spoken, self)


def model_identity(tts: Synthesizer) -> str:
    """By its files' contents, since training writes new weights under an old name."""
    digests = [source for source in tts.sources if isinstance(source, str)]
    for path in (source for source in tts.sources if isinstance(source, Path)):
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return _digest(digests)


def record(
    tts: Synthesizer, passages: Sequence[Passage], store: Store
) -> tuple[dict[str, Stored], int]:
    """Return what is stored under each passage's key, and how many had to be made."""
    distinct = {passage.key: passage for passage in passages}
    stored = {key: found for key in distinct if (found := store.find(key))}
    missing = [passage for key, passage in distinct.items() if key not in stored]
    if stored:
        log.info("%d of %d passages are already made", len(stored), len(distinct))
    total, left = (sum(each.words for each in some) for some in (distinct.values(), missing))
    with (
        progress_bar("Speaking words", total, total - left) as advance,
        Batch(tts.family, map(_request, missing)) as batch,
    ):
        for passage, performance in zip(missing, batch, strict=True):
            stored[passage.key] = store.add(passage.key, performance)
            advance(passage.words)
    return stored, len(missing)


def _request(passage: Passage) -> Request[Any]:
    seed = np.random.SeedSequence(int(passage.key, 16))  # so that its place makes no difference
    return replace(passage.narrator.request, text=[passage.text], seed=seed)


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:KEY_LENGTH]
