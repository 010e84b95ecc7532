"""Fit the codebooks of a new codec, by residual k-means."""

from collections.abc import Iterable
from concurrent.futures import Executor
from functools import partial
from pathlib import Path

import numpy as np
import torch

from vocant.audio.spectra import Floats
from vocant.codecs import Codes
from vocant.codecs.encoders import describer, nearest
from vocant.codecs.stored import ARCHITECTURE, CODEBOOKS
from vocant.errors import VocantError
from vocant.training.recipe import CodecRecipe
from vocant.weights.writing import write_model

ROUNDS = 12
FEWEST_FRAMES, MOST_FRAMES = 4, 200  # for each row of a codebook
PARTS = 64  # that threads share


def fit_codec(
    recordings: Iterable[Floats], recipe: CodecRecipe, pool: Executor, path: Path
) -> None:
    """Write a codec with no trained decoder, reading no more of the recordings than it needs."""
    shape, parts, count = recipe.shape, [], 0
    describe = describer(shape, recipe.bands)
    for samples in recordings:
        parts.append(describe(samples))
        if (count := count + len(parts[-1])) >= MOST_FRAMES * shape.size:
            break
    if count < FEWEST_FRAMES * shape.size:
        seconds = FEWEST_FRAMES * shape.size / shape.frame_rate
        raise VocantError(f"a new codec needs at least {seconds:.0f} seconds of readable audio")
    vectors, rng, codebooks = np.concatenate(parts), np.random.default_rng(0), []

    def assign(codebook: Floats) -> Codes:
        search = partial(nearest, codebook=codebook)
        return np.concatenate(list(pool.map(search, np.array_split(vectors, PARTS))))

    for _ in range(shape.levels):
        codebook = rng.choice(vectors, shape.size, replace=False)
        for _ in range(ROUNDS):
            codes = torch.from_numpy(assign(codebook))
            counts = torch.bincount(codes, minlength=shape.size)[:, None].numpy()
            sums = torch.zeros(codebook.shape).index_add_(0, codes, torch.from_numpy(vectors))
            np.divide(sums.numpy(), counts, out=codebook, where=counts > 0)
        codebooks.append(codebook)
        vectors -= codebook[assign(codebook)]
    tensors = {CODEBOOKS: np.concatenate(codebooks, dtype=np.float16)}
    write_model(path, ARCHITECTURE, shape.settings(ARCHITECTURE), tensors)
