"""What the lessons of all language models share: batches of tokens, and their cross-entropy."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, linear
from torch.nn.utils.rnn import pad_sequence

from vocant.audio.spectra import Floats
from vocant.families.valle.layout import UNSCORED, Tokens
from vocant.networks.transformer import Transformer
from vocant.training.lessons import Score

TOP = 10
TABLE, OUTPUT = "token_embd.weight", "output.weight"


class Example(NamedTuple):
    tokens: Tokens
    targets: Tokens  # the output that each position should pick, or UNSCORED
    level: int = 0  # above 0 for a NAR network


def states_of(network: Transformer, examples: Sequence[Example], device: torch.device) -> Tensor:
    """Return (examples, the longest one's positions, width)."""
    tokens = pad_sequence([torch.from_numpy(each.tokens) for each in examples], True)
    if tokens.ndim == 3:  # a design leaves most of a bag's places empty
        tokens = tokens[..., tokens.flatten(0, 1).any(0)]
    lengths = torch.tensor([len(each.tokens) for each in examples], device=device)
    levels = torch.tensor([[each.level] for each in examples], device=device)
    return network(tokens.to(device), lengths, levels)  # type: ignore[no-any-return]


def score(
    network: Transformer, output: Tensor, examples: Sequence[Example], contests: Mapping[str, range]
) -> dict[str, Score]:
    """`contests` names each run of rows of `output` that competes in one softmax."""
    targets = pad_sequence([torch.from_numpy(each.targets) for each in examples], True, UNSCORED)
    device, scores = output.device, {}
    states = states_of(network, examples, device).flatten(0, 1)
    for name, rows in contests.items():
        (asked,) = torch.where((targets.ravel() >= rows.start) & (targets.ravel() < rows.stop))
        if len(asked):
            wanted = (targets.ravel()[asked] - rows.start).to(device)
            logits = linear(states[asked.to(device)], output[rows.start : rows.stop]).float()
            hits = (logits.detach().topk(min(TOP, len(rows))).indices == wanted[:, None]).sum()
            scores[name] = Score(cross_entropy(logits, wanted, reduction="sum"), len(asked), hits)
    return scores


class Likeness:
    """Has codes that sound alike treated alike from the first step.

    A code's row in a table is a learned projection of its codebook vector, plus a part of its own.
    """

    def __init__(self, weights: dict[str, Tensor], codebooks: Floats, fresh: bool) -> None:
        self._weights, self._fresh = weights, fresh
        self._vectors = torch.tensor(codebooks / codebooks[0].std())
        self._parts: list[tuple[str, Tensor, Tensor]] = []

    def add(self, name: str, firsts: Mapping[int, int]) -> None:
        """Give one projection to these levels of a table: {level: its first row}."""
        table, (_, size, width) = self._weights[name], self._vectors.shape
        features = _described(self._vectors) if name == OUTPUT else self._vectors
        features = features[list(firsts)].flatten(0, 1).to(table.device)
        rows = torch.cat([first + torch.arange(size) for first in firsts.values()]).to(table.device)
        table[rows] *= not self._fresh
        spread = self._fresh * (0.02 if name == OUTPUT else 0.4 / math.sqrt(width))
        projection = spread * torch.randn(features.shape[1], table.shape[1])
        self._weights[f"likeness.{len(self._parts)}"] = projection.to(table.device)
        self._parts.append((name, rows, features))

    def applied(self) -> dict[str, Tensor]:
        weights = dict(self._weights)
        for number, (name, rows, features) in enumerate(self._parts):
            shared = features @ weights.pop(f"likeness.{number}")
            weights[name] = weights[name].index_add(0, rows, shared.float())
        return weights


def _described(codebooks: Tensor) -> Tensor:
    """Give each row its squared length too: a linear score can then rank rows by distance."""
    rows = codebooks - codebooks.mean(1, keepdim=True)
    rows = rows / rows.std((1, 2), keepdim=True).clamp(min=1e-9)
    lengths = rows.square().sum(-1, keepdim=True)
    lengths = (lengths - lengths.mean(1, keepdim=True)) / lengths.std(1, keepdim=True).clamp(
        min=1e-9
    )
    # At about unit length, one step of the projection moves a score as much as a row's own does.
    return torch.cat([rows, 4 * lengths], -1) / math.sqrt(rows.shape[-1])
