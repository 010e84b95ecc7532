"""The Descript Audio Codec, from a checkpoint of its own library."""

import math
from itertools import count

import numpy as np

from vocant.codecs.published import (
    Checkpoint,
    Converted,
    Weights,
    as_codec,
    downsampling,
    upsampling,
    weights_in,
)

NAMES = {r"\.(block|model|quantizers)\b": "", r"\.alpha$": ".weight"}
BLOCKS = (1, 2, 3, 4)


def is_dac(checkpoint: Checkpoint) -> bool:
    return "decoder.model.5.alpha" in checkpoint


def codec(checkpoint: Checkpoint) -> Converted:
    snakes = weights_in(checkpoint, r".*\.alpha$", NAMES)
    layers = weights_in(checkpoint, r"(en|de)coder\..*(?<!alpha)$", NAMES)
    for block in BLOCKS:
        filters = layers[name := f"encoder.{block}.4.weight"]
        stride = filters.shape[2] // 2
        edge = math.ceil(stride / 2)  # of padding, which the filters now skip over themselves
        layers[name] = downsampling(
            np.pad(filters, [(0, 0), (0, 0), (stride - edge, edge)]), stride
        )
        layers |= upsampling(layers, f"decoder.{block}.1")
    weights = {
        name: x.swapaxes(1, 2).reshape(len(x), -1) if x.ndim == 3 else x
        for name, x in layers.items()
    } | {name: x.ravel() for name, x in snakes.items()}

    quantiser = weights_in(checkpoint, r"quantizer\.", NAMES)
    total = next(n for n in count(1) if f"quantizer.{n}.codebook.weight" not in quantiser)
    levels = [_level(quantiser, f"quantizer.{n}.") for n in range(total)]
    tables = {name: np.concatenate([level[name] for level in levels]) for name in levels[0]}
    return as_codec("dac", total, weights | tables)


def _level(weights: Weights, prefix: str) -> Weights:
    """With the projections folded in: what each code stands for, and what scores it."""
    rows = weights[f"{prefix}codebook.weight"]
    directions = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    (inward, inward_bias), (outward, outward_bias) = (
        (weights[f"{prefix}{way}_proj.weight"][..., 0], weights[f"{prefix}{way}_proj.bias"])
        for way in ("in", "out")
    )
    return {
        "token_embd.weight": rows @ outward.T + outward_bias,
        "keys.weight": directions @ inward,
        "keys.bias": directions @ inward_bias,
    }
