"""Convert the published checkpoints of EnCodec, Vocos and WavTokenizer's encoder to codec files."""

import pickle
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from vocant.codecs.stored import ARCHITECTURE, CODEBOOKS, PREFIX, CodecShape, Kind
from vocant.errors import VocantError, require_torch
from vocant.weights.writing import write_model

Weights: TypeAlias = dict[str, NDArray[Any]]

BANDWIDTHS = (2, 4, 8)  # levels, in the order of the rows of Vocos's conditional norms
SEANET_NAMES = {
    r"^feature_extractor\.encodec\.": "",
    r"\.(layers|model|vq\.layers)\.": ".",
    r"(\.conv)+\.": ".",
    r"parametrizations\.weight\.original0": "weight_g",
    r"parametrizations\.weight\.original1": "weight_v",
    r"lstm\.(\w+)_ih_l(\d)": r"lstm.\2.input.\1",
    r"lstm\.(\w+)_hh_l(\d)": r"lstm.\2.hidden.\1",
    r"\._codebook\.": ".codebook.",
}
VOCOS_NAMES = {
    r"^backbone\.embed": "conv1d",
    r"^backbone\.norm": "token_embd_norm",
    r"^backbone\.final_layer_norm": "output_norm",
    r"^backbone\.": "",
    r"^head\.out": "output",
    r"dwconv": "dw",
    r"pwconv": "pw",
    r"gamma$": "gamma.weight",
    r"\.scale\.weight": ".weight",
    r"\.shift\.weight": ".bias",
}
STRIDED = re.compile(r"(en|de)coder\.(3|6|9|12)\.weight")


def convert_encodec(source: Path, vocos: Path | None, levels: int, target: Path) -> None:
    """`source` is transformers' model.safetensors, and `vocos` Vocos's pytorch_model.bin."""
    with _understanding(source, "EnCodec"):
        weights = _seanet(safetensors.numpy.load_file(source), levels, decoder=not vocos)
    if vocos:
        with _understanding(vocos, "Vocos"):
            weights |= _vocos(_unpickled(vocos), BANDWIDTHS.index(levels))
    _write(target, "vocos" if vocos else "encodec", levels, weights)


def convert_wavtokenizer(source: Path, target: Path) -> None:
    """`source` is OuteTTS's encoder_model.pt."""
    with _understanding(source, "WavTokenizer's encoder"):
        weights = _seanet(_unpickled(source), 1, decoder=False)
    _write(target, "wavtokenizer", 1, weights)


def _seanet(published: Weights, levels: int, decoder: bool) -> Weights:
    named = _renamed(published, SEANET_NAMES)
    codebooks = [named[f"quantizer.{level}.codebook.embed"] for level in range(levels)]
    parts = ("encoder.", "decoder.") if decoder else ("encoder.",)
    weights = {name: values for name, values in named.items() if name.startswith(parts)}
    for name in [name[:-2] for name in weights if name.endswith(".weight_v")]:
        gain, direction = weights.pop(f"{name}_g"), weights.pop(f"{name}_v")
        weights[name] = gain * direction / np.sqrt((direction**2).sum((1, 2), keepdims=True))
    for name in filter(STRIDED.fullmatch, weights):
        first, second, kernel = weights[name].shape
        taps = weights[name].reshape(first, second, 2, kernel // 2)  # as networks.seanet needs them
        if name.startswith("encoder"):
            weights[name] = taps.transpose(0, 3, 1, 2).reshape(first, -1, 2)
        else:
            weights[name] = taps[:, :, ::-1].transpose(3, 1, 0, 2).reshape(-1, first, 2)
            bias = name.replace("weight", "bias")
            weights[bias] = np.tile(weights[bias], kernel // 2)
    return weights | {CODEBOOKS.removeprefix(PREFIX): np.concatenate(codebooks)}


def _vocos(published: Weights, bandwidth: int) -> Weights:
    wanted = {
        name: values[bandwidth] if re.search(r"\.(scale|shift)\.", name) else values
        for name, values in published.items()
        if name.startswith(("backbone.", "head.out."))
    }
    return _renamed(wanted, VOCOS_NAMES)


def _renamed(weights: Weights, rules: dict[str, str]) -> Weights:
    for pattern, replacement in rules.items():
        weights = {re.sub(pattern, replacement, name): values for name, values in weights.items()}
    return weights


def _write(target: Path, kind: Kind, levels: int, weights: Weights) -> None:
    """In float32: the deeper levels' codes turn on the smallest differences."""
    tensors = {PREFIX + name: values.astype(np.float32) for name, values in weights.items()}
    shape = CodecShape(kind, 24_000, 1280, 320, 1, levels, len(tensors[CODEBOOKS]) // levels)
    write_model(target, ARCHITECTURE, shape.settings(ARCHITECTURE), tensors)


def _unpickled(path: Path) -> Weights:
    require_torch(f"converting {path.name}")
    import torch

    return {name: x.numpy() for name, x in torch.load(path, "cpu", weights_only=True).items()}


@contextmanager
def _understanding(path: Path, name: str) -> Iterator[None]:
    try:
        yield
    except pickle.UnpicklingError as error:
        raise VocantError(f"{path} holds more than tensors, and so is not opened") from error
    except (
        safetensors.SafetensorError, OSError, EOFError, RuntimeError,
        LookupError, ValueError, TypeError, AttributeError,
    ) as error:  # fmt: skip
        raise VocantError(f"{path} is not a checkpoint of {name}") from error
