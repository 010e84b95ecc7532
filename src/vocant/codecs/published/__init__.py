"""Convert codecs from the checkpoints that their makers publish."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vocant.audio.spectra import Floats
from vocant.codecs.stored import ARCHITECTURE, CODEBOOKS, PREFIX, CodecShape, Kind
from vocant.errors import VocantError
from vocant.weights.gguf import Tensor
from vocant.weights.shrinking import shrunk
from vocant.weights.writing import LARGEST_HALF, write_model

type Checkpoint = Mapping[str, Tensor]
type Weights = dict[str, Floats]

NORM_NAMES = {
    r"parametrizations\.weight\.original0": "weight_g",
    r"parametrizations\.weight\.original1": "weight_v",
}


@dataclass(frozen=True)
class Converted:
    architecture: str
    settings: dict[str, object]
    tensors: Weights

    def write(self, path: Path, kind: str | None = None) -> None:
        """By default in float32, as it was published."""
        tensors = shrunk(self.tensors, kind) if kind else self.tensors
        write_model(path, self.architecture, self.settings, tensors)


def as_codec(kind: Kind, levels: int, weights: Weights) -> Converted:
    tensors = {PREFIX + name: values for name, values in weights.items()}
    shape = CodecShape(kind, 24_000, 1280, 320, 1, levels, len(tensors[CODEBOOKS]) // levels)
    return Converted(ARCHITECTURE, shape.settings(ARCHITECTURE), tensors)


def weights_in(checkpoint: Checkpoint, wanted: str, names: dict[str, str]) -> Weights:
    """Those whose names match, renamed by these rules, with their weight norms multiplied out."""
    weights = {name: x.floats() for name, x in checkpoint.items() if re.match(wanted, name)}
    for pattern, replacement in (NORM_NAMES | names).items():
        weights = {re.sub(pattern, replacement, name): values for name, values in weights.items()}
    for name in [name[:-2] for name in weights if name.endswith(".weight_v")]:
        gain, direction = weights.pop(f"{name}_g"), weights.pop(f"{name}_v")
        weights[name] = gain * direction / np.sqrt((direction**2).sum((1, 2), keepdims=True))
    if not all(np.abs(values).max() <= LARGEST_HALF for values in weights.values()):
        raise ValueError("impossible weights")
    return weights


def upsampling(weights: Weights, layer: str) -> Weights:
    """A transposed convolution of kernel 2s, as one of kernel 2 that writes s rows at once."""
    inputs, outputs, kernel = weights[f"{layer}.weight"].shape
    taps = weights[f"{layer}.weight"].reshape(inputs, outputs, 2, kernel // 2)[:, :, ::-1]
    return {
        f"{layer}.weight": taps.transpose(3, 1, 0, 2).reshape(-1, inputs, 2),
        f"{layer}.bias": np.tile(weights[f"{layer}.bias"], kernel // 2),
    }


def downsampling(filters: Floats, stride: int) -> Floats:
    """A strided convolution, as a plain one over rows of `stride` samples."""
    taps = filters.reshape(*filters.shape[:2], -1, stride)
    return taps.transpose(0, 3, 1, 2).reshape(len(taps), -1, taps.shape[2])


@contextmanager
def understanding(path: Path, name: str) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):
            yield
    except (LookupError, ValueError, ZeroDivisionError) as error:
        raise VocantError(f"{path} is damaged, or is not a checkpoint of {name}") from error
