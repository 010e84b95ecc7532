"""Pick a token from logits. The filters that transformers has too come in the same order."""

import math
from dataclasses import dataclass, fields
from numbers import Integral, Real

import numpy as np
from numpy.typing import NDArray

from vocant.decoding.grammar import Ask
from vocant.errors import VocantError

Scores = NDArray[np.float64]
Places = NDArray[np.int64]

RANGES = {
    "top_p": (0, 1),
    "min_p": (0, 1),
    "repetition_penalty": (0.01, 100),
    "length_penalty": (-100, 100),
    "loop_threshold": (0, 1),
    "beams": (1, 64),
}


@dataclass(frozen=True)
class Sampling:
    temperature: float = 1.0  # 0 always picks the likeliest
    top_k: int = 0  # 0 for no limit
    top_p: float = 1.0
    min_p: float = 0.0
    repetition_penalty: float = 1.0
    repetition_window: int = 64  # tokens
    repetition_decay: float = 0.0  # the penalty's excess over 1 falls with this power of distance
    length_penalty: float = 0.0  # above 0 for longer speech
    loop_window: int = 0  # VALL-E 2's repetition-aware sampling, which takes 10; 0 for none
    loop_threshold: float = 0.1
    nar_temperature: float = 0.0
    beams: int = 1  # more search instead of sampling

    def __post_init__(self) -> None:
        for field in fields(self):
            value, (low, high) = getattr(self, field.name), RANGES.get(field.name, (0, 1_000_000))
            if not isinstance(value, Integral if field.type is int else Real):
                kind = "a whole number" if field.type is int else "a number"
                raise VocantError(f"{field.name} must be {kind}, not {value!r}")
            if not low <= float(value) <= high:
                raise VocantError(f"{field.name} must be from {low} to {high:,}, not {value}")

    def scores(self, logits: NDArray[np.float32], ask: Ask) -> Scores:
        """Return the logits of the ask's choices, with the penalties applied."""
        scores = logits[: len(ask.among.outputs)].astype(np.float64)
        if self.repetition_penalty != 1:
            recent = ask.among.places(_last(ask.history, self.repetition_window))
            (chosen,) = np.nonzero(recent < len(scores))
            fading = (len(recent) - chosen) ** -float(self.repetition_decay)
            seen, penalty = scores[recent[chosen]], 1 + (self.repetition_penalty - 1) * fading
            # Of a token's occurrences, the last one is assigned last, and so counts.
            scores[recent[chosen]] = np.where(seen > 0, seen / penalty, seen * penalty)
        if self.length_penalty:
            scores += self.length_penalty * ask.among.lengthening(ask.frames)
        if not math.isfinite(scores.max()):
            raise VocantError("the model's weights are damaged: its output is not a number")
        return scores

    def odds(self, scores: Scores) -> tuple[Places, Scores]:
        """Return the candidates that pass the filters, likeliest first, and their weights."""
        best = likeliest(scores, 1 if self.temperature == 0 else self.top_k or len(scores))
        weights = np.exp((scores[best] - scores[best[0]]) / max(self.temperature, 1e-9))
        totals = weights.cumsum()
        kept = min(
            totals.searchsorted(self.top_p * totals[-1]) + 1,
            np.count_nonzero(weights >= self.min_p),
        )
        return best[:kept], weights[:kept]

    def pick(self, logits: NDArray[np.float32], ask: Ask, rng: np.random.Generator) -> int:
        scores, outputs = self.scores(logits, ask), ask.among.outputs
        candidates, weights = self.odds(scores)
        picked = int(outputs[candidates[_draw(weights, rng)]])
        if self.loop_window and self.temperature and ask.among.of_codes:
            earlier = _last(ask.history, self.loop_window).count(picked)
            if earlier and (earlier + 1) / self.loop_window > self.loop_threshold:
                # It may be stuck, so draw again from the model's own odds.
                return int(outputs[_draw(np.exp(scores - scores.max()), rng)])
        return picked

    def pick_each(self, logits: NDArray[np.float32], rng: np.random.Generator) -> Places:
        """For a NAR pass, whose logits are (frames, codes)."""
        noise = self.nar_temperature and self.nar_temperature * rng.gumbel(size=logits.shape)
        return (logits + noise).argmax(1)


def likeliest(scores: Scores, count: int) -> Places:
    best = scores.argpartition(-min(count, len(scores)))[-count:]
    return best[scores[best].argsort()[::-1]]


def _draw(weights: Scores, rng: np.random.Generator) -> int:
    totals = weights.cumsum()
    return int(totals.searchsorted(rng.random() * totals[-1]))


def _last(history: list[int], count: int) -> list[int]:
    return history[max(0, len(history) - count) :]
