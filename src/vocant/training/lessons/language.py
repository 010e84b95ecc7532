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


def score(
    network: Transformer, output: Tensor, examples: Sequence[Example], contests: Mapping[str, range]
) -> dict[str, Score]:
    """`contests` names each run of rows of `output` that competes in one softmax."""
    tokens, targets = (
        pad_sequence([torch.from_numpy(each[part]) for each in examples], True, padding)
        for part, padding in enumerate([0, UNSCORED])
    )
    device = output.device
    lengths = torch.tensor([len(each.tokens) for each in examples], device=device)
    levels = torch.tensor([[each.level] for each in examples], device=device)
    states, scores = network(tokens.to(device), lengths, levels).flatten(0, 1), {}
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

    A code's rows in both tables are a learned projection of its codebook vector, plus a part of
    their own. `heard` and `said` give the first rows of the codebooks in each: {row: level}.
    """

    def __init__(
        self,
        weights: dict[str, Tensor],
        codebooks: Floats,
        heard: Mapping[int, int],
        said: Mapping[int, int],
        fresh: bool,
    ) -> None:
        vectors = torch.tensor(codebooks / codebooks[0].std())
        self._features = {}
        for name, rows, features, spread in [
            (TABLE, heard, vectors, 0.4 / math.sqrt(vectors.shape[-1])),
            (OUTPUT, said, _described(vectors), 0.02),
        ]:
            table = weights[name]
            placed = torch.zeros(len(table), features.shape[-1])
            for first, level in rows.items():
                placed[first : first + len(features[level])] = features[level]
                table[first : first + len(features[level])] *= not fresh
            self._features[name] = placed.to(table.device)
            projection = spread * fresh * torch.randn(placed.shape[1], table.shape[1])
            weights[f"{name}.likeness"] = projection.to(table.device)

    def applied(self, parameters: Mapping[str, Tensor]) -> dict[str, Tensor]:
        weights = dict(parameters)
        for name, features in self._features.items():
            weights[name] = weights[name] + features @ weights.pop(f"{name}.likeness")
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
