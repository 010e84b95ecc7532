"""Find when each word of a transcript is said, by forcing a CTC recogniser through it."""

from itertools import accumulate, groupby
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from vocant.audio.input import resampled
from vocant.audio.levels import levels
from vocant.audio.spectra import Floats
from vocant.errors import VocantError
from vocant.weights.catalogue import reaching_hub

RECOGNISER = "facebook/wav2vec2-base-960h"
RATE, HOP, BLANK = 16_000, 320, 0
WINDOW, CONTEXT = 750, 50  # frames: attention takes time with the square of the length
PADDING = 10  # frames of silence around a clip, without which its first letters are missed
SPREAD = 1  # frames by which a word's sound outlasts its letters
QUIET = 0.04  # a frame's level in a pause, as a share of the loudest one's
SHORTEST_PAUSE = 6  # frames; a stop consonant is silent for less
# In log-probability, against what the recogniser would have written itself.
MOST_COST_PER_LETTER, MOST_COST_PER_SECOND, SPARE_COST = 2.0, 80.0, 25.0


class Aligner:
    def __init__(self, device: torch.device) -> None:
        with reaching_hub(RECOGNISER):
            self._letters = transformers.AutoTokenizer.from_pretrained(RECOGNISER).get_vocab()
            self._model: Any = transformers.AutoModelForCTC.from_pretrained(RECOGNISER)
        self._model.to(device)
        self._names = {label: name for name, label in self._letters.items()}

    def __call__(
        self, samples: Floats, rate: int, words: list[str], judged: bool = True, verbatim: float = 0
    ) -> list[tuple[float, float]]:
        """Return each word's start and end, in seconds. If `judged`, other words are refused.

        For the first `verbatim` seconds, so is a single word that is missing.
        """
        samples = np.pad(resampled(samples, rate, RATE), PADDING * HOP)
        scores = self._scores(samples)
        labels = np.array([self._letters[letter] for letter in "|".join(words).upper() + "|"])
        states = forced_path(scores, labels)
        if judged:
            emitted = np.where(states % 2, labels[(states - 1) // 2], BLANK)
            self._require_match(scores, len(labels), emitted)
            self._require_every_word(scores[: int(verbatim * RATE / HOP)], emitted)

        # Odd states are letters, and the path never goes back.
        firsts = np.array([0, *accumulate(len(word) + 1 for word in words)])
        starts = states.searchsorted(2 * firsts[:-1] + 1)
        ends = states.searchsorted(2 * firsts[1:] - 2)
        loudness = levels(samples, HOP)
        edges = _to_the_sound(starts, ends, loudness < QUIET * loudness.max())
        seconds = np.clip(edges - PADDING, 0, len(loudness) - 2 * PADDING) * HOP / RATE
        return [(start, end) for start, end in seconds.reshape(-1, 2).tolist()]

    @torch.inference_mode()
    def _scores(self, samples: Floats) -> Floats:
        """Return (frames, letters) log-probabilities."""
        signal = torch.tensor((samples - samples.mean()) / samples.std(), device=self._model.device)
        parts = []
        for start in range(0, len(samples) // HOP - 1, WINDOW):
            first = max(0, start - CONTEXT)
            logits = self._model(
                signal[None, first * HOP : (start + WINDOW + CONTEXT) * HOP]
            ).logits
            parts.append(logits[0, start - first :][:WINDOW].log_softmax(-1))
        return torch.cat(parts).cpu().numpy()

    def _require_match(self, scores: Floats, letters: int, emitted: NDArray[Any]) -> None:
        costs = scores.max(1) - scores[np.arange(len(scores)), emitted]
        by_second = np.convolve(costs, np.ones(second := RATE // HOP))[second // 2 :]
        if (
            costs.sum() > SPARE_COST + MOST_COST_PER_LETTER * letters
            or by_second.max() > MOST_COST_PER_SECOND
        ):
            worst = int(by_second.argmax())
            near = scores[max(0, worst - 2 * second) : worst + 2 * second].argmax(1)
            heard = "".join(self._names[label] for label, _ in groupby(near) if label != BLANK)
            raise VocantError(
                f"the transcript does not match the audio near {worst / second:.0f} s, "
                f"which sounds like {heard.replace('|', ' ').strip().lower()!r}"
            )

    def _require_every_word(self, scores: Floats, emitted: NDArray[Any]) -> None:
        """A word that is heard where the path holds no letter at all is missing from the text."""
        heard, gap = scores.argmax(1), self._letters["|"]
        for is_word, run in groupby(np.flatnonzero(heard != BLANK), lambda at: heard[at] != gap):
            frames = list(run)
            letters = [self._names[label] for label, _ in groupby(heard[frames])]
            written = emitted[max(0, frames[0] - SPREAD) : frames[-1] + 1 + SPREAD]
            if is_word and len(letters) > 2 and np.isin(written, [BLANK, gap]).all():
                raise VocantError(
                    f"the transcript lacks a word near {frames[0] * HOP / RATE:.0f} s, "
                    f"which sounds like {''.join(letters).lower()!r}"
                )


def forced_path(scores: Floats, labels: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return each frame's state on the likeliest path: 2n + 1 for label n, and even for a blank."""
    emits = np.full(2 * len(labels) + 1, BLANK)
    emits[1::2] = labels
    may_skip = np.append([False, False], (emits[2:] != emits[:-2]))
    reached = np.full((3, len(emits)), -np.inf, np.float32)  # by staying, stepping and skipping
    reached[0, :2] = 0
    moves = np.empty((len(scores), len(emits)), np.int8)
    for frame, row in enumerate(scores):
        moves[frame], best = reached.argmax(0), reached.max(0) + row[emits]
        reached[0], reached[1, 1:] = best, best[:-1]
        reached[2, may_skip] = best[:-2][may_skip[2:]]
    if not np.isfinite(best[-2:].max()):
        raise VocantError("the transcript has more words than the audio has time for")
    states = [len(emits) - 2 + int(best[-2:].argmax())]
    for frame in range(len(scores) - 1, 0, -1):
        states.append(states[-1] - int(moves[frame, states[-1]]))
    return np.array(states[::-1])


def _to_the_sound(
    starts: NDArray[Any], ends: NDArray[Any], quiet: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """Letters are spikes within their sounds, so words grow up to a pause or to each other."""
    edges: list[float] = []
    for number, (end, start) in enumerate(zip([0, *ends], [*starts, len(quiet)], strict=True)):
        runs = np.flatnonzero(np.diff([0, *quiet[end:start], 0])).reshape(-1, 2) + end
        pauses = runs[runs[:, 1] - runs[:, 0] >= SHORTEST_PAUSE]
        if len(pauses):
            edges += [pauses[0, 0] + SPREAD, pauses[-1, 1] - SPREAD]
        elif 0 < number < len(starts):
            edges += [max(end, start - SPREAD)] * 2
        else:
            edges += [min(start, end + SHORTEST_PAUSE), max(end, start - SHORTEST_PAUSE)]
    return np.array(edges[1:-1], float)
