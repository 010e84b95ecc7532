"""EnCodec and Vocos, of whose parts WavTokenizer is made too."""

import re
from pathlib import Path

import numpy as np

from vocant.codecs.published import (
    Checkpoint,
    Converted,
    Weights,
    as_codec,
    downsampling,
    understanding,
    upsampling,
    weights_in,
)
from vocant.weights.checkpoints import read_checkpoint

BANDWIDTHS = (2, 4, 8)  # levels, in the order of the rows of Vocos's conditional norms
SEANET_NAMES = {
    r"^feature_extractor\.encodec\.": "",
    r"\.(layers|model|vq\.layers)\.": ".",
    r"(\.conv)+\.": ".",
    r"lstm\.(\w+)_ih_l(\d)": r"lstm.\2.input.\1",
    r"lstm\.(\w+)_hh_l(\d)": r"lstm.\2.hidden.\1",
    r"\._codebook\.": ".codebook.",
}
STRIDED = (3, 6, 9, 12)
VOCOS_NAMES = {
    r"^backbone\.embed": "conv1d",
    r"^backbone\.norm": "token_embd_norm",
    r"^backbone\.final_layer_norm": "output_norm",
    r"^backbone\.": "",
    r"^head\.out": "output",
    r"^pos_net": "posnet",
    r"^posnet\.2\.(norm|q|k|v)\.": r"posnet.2.attn_\1.",
    r"^posnet\.2\.proj_out": "posnet.2.attn_output",
    r"^posnet\.5": "posnet.5.attn_norm",
    r"dwconv": "dw",
    r"pwconv": "pw",
    r"gamma$": "gamma.weight",
    r"\.scale\.weight": ".weight",
    r"\.shift\.weight": ".bias",
}


def encodec(source: Path, vocos_source: Path | None, levels: int) -> Converted:
    """`source` is transformers' model.safetensors, and `vocos_source` Vocos's pytorch_model.bin."""
    with understanding(source, "EnCodec"):
        weights = seanet(read_checkpoint(source), levels, decoder=not vocos_source)
    if vocos_source:
        with understanding(vocos_source, "Vocos"):
            weights |= vocos(read_checkpoint(vocos_source), BANDWIDTHS.index(levels))
    return as_codec("vocos" if vocos_source else "encodec", levels, weights)


def seanet(checkpoint: Checkpoint, levels: int, decoder: bool) -> Weights:
    parts = r"(feature_extractor\.encodec\.)?(%s)"
    weights = weights_in(checkpoint, parts % ("encoder" + "|decoder" * decoder), SEANET_NAMES)
    for layer in STRIDED:
        filters = weights[name := f"encoder.{layer}.weight"]
        weights[name] = downsampling(filters, filters.shape[2] // 2)
        weights |= upsampling(weights, f"decoder.{layer}") if decoder else {}
    tables = weights_in(checkpoint, parts % r"quantizer.*\.embed$", SEANET_NAMES)
    codebooks = [tables[f"quantizer.{level}.codebook.embed"] for level in range(levels)]
    return weights | {"token_embd.weight": np.concatenate(codebooks)}


def vocos(checkpoint: Checkpoint, bandwidth: int) -> Weights:
    weights = weights_in(checkpoint, r"backbone\.|head\.out\.", VOCOS_NAMES)
    conditional = re.compile(r"token_embd_norm|convnext\.\d+\.norm")
    return {name: x[bandwidth] if conditional.match(name) else x for name, x in weights.items()}
