"""How a GGUF file states the shape of a network that it holds."""

import math
from dataclasses import replace
from itertools import count

import numpy as np

from vocant.networks.blocks import BLOCKS, TransformerShape, heads_of
from vocant.networks.dac import DacShape
from vocant.networks.seanet import SeanetShape
from vocant.networks.vocos import VocosShape
from vocant.weights.gguf import ModelFile

LANGUAGE_MODELS = ("llama", "olmo", "qwen2", "qwen3")
PAIRED = ("llama", "olmo")  # whose rotated channels llama.cpp stores side by side


def transformer_shape(file: ModelFile, prefix: str = "") -> TransformerShape:
    """`prefix` tells a file's networks apart, in the names of both settings and tensors."""
    key = f"{file.architecture}.{prefix}"
    backbone = file.choice(f"{key}backbone", list(BLOCKS))
    width, queries = file.size(f"{key}embedding_length"), file.size(f"{key}attention.head_count")
    keys = file.size(f"{key}attention.head_count_kv", queries)
    size = file.size(f"{key}attention.key_length", width // queries)
    rotated = file.size(f"{key}rope.dimension_count", size)
    base = file.setting(f"{key}rope.freq_base", float, 1e4)
    uneven = backbone != "llama" and not keys * size == queries * size == width
    file.tensor(f"{prefix}blk.0.attn_q.weight", queries * size, width)  # before sizes cost time
    if queries % keys or rotated != size or size % 2 or not base > 0 or uneven:
        raise file.fault("has attention heads of a shape that Vocant cannot run")
    if (scaling := file.text(f"{key}rope.scaling.type", b"none")) != "none":
        raise file.fault(f"scales its positions by {scaling!r}, which Vocant cannot do")
    if file.setting(f"{key}attention.clamp_kqv", float, 0.0):
        raise file.fault("clips its attention's inputs, which Vocant cannot do")

    causal = file.setting(f"{key}attention.causal", bool, True)
    heads = replace(heads_of(backbone, queries, size, causal, base), keys=keys)
    if file.architecture in PAIRED:
        heads = replace(heads, adjacent_pairs=True)
    if "rope_freqs.weight" in file.tensors:  # Llama 3's scaling
        factors = file.tensor("rope_freqs.weight", len(heads.frequencies)).floats().ravel()
        heads = replace(heads, frequencies=tuple(np.divide(heads.frequencies, factors).tolist()))
    tied = f"{prefix}output.weight" not in file.tensors
    bare = file.architecture == "olmo"
    norm = () if bare else file.tensor(f"{prefix}blk.0.attn_norm.weight").shape
    return TransformerShape(
        tokens=file.tensor(f"{prefix}token_embd.weight").shape[0],
        outputs=file.tensor(f"{prefix}{'token_embd' if tied else 'output'}.weight").shape[0],
        layers=file.size(f"{key}block_count"),
        width=width,
        hidden=file.size(f"{key}feed_forward_length"),
        heads=heads,
        epsilon=file.setting(f"{key}attention.layer_norm_{'' if bare else 'rms_'}epsilon", float),
        attention_bias=f"{prefix}blk.0.attn_q.bias" in file.tensors,
        tied=tied,
        backbone=backbone,
        adaptive_levels=norm[0] if len(norm) == 3 else 0,
        head_norms=file.architecture == "qwen3",
        bare_norms=bare,
    )


def transformer_settings(shape: TransformerShape, key: str) -> dict[str, object]:
    """What `transformer_shape` reads, for a network whose heads come from `heads_of`."""
    settings = {
        "backbone": shape.backbone,
        "block_count": shape.layers,
        "embedding_length": shape.width,
        "feed_forward_length": shape.hidden,
        "attention.head_count": shape.heads.queries,
        "attention.causal": shape.heads.causal,
        "attention.layer_norm_rms_epsilon": shape.epsilon,
    }
    return {key + name: value for name, value in settings.items()}


def vocos_shape(file: ModelFile, prefix: str = "") -> VocosShape:
    """From the tensors alone: llama.cpp has changed the meaning of the settings over time."""
    first = file.tensor(f"{prefix}convnext.0.pw1.weight")
    return VocosShape(
        inputs=file.tensor(f"{prefix}token_embd.weight").shape[-1],
        outputs=file.tensor(f"{prefix}output.weight").shape[0],
        layers=next(n for n in count() if f"{prefix}convnext.{n}.pw1.weight" not in file.tensors),
        width=first.shape[-1],
        hidden=first.shape[0],
        posnet=f"{prefix}posnet.0.conv1.weight" in file.tensors,
    )


def seanet_shape(file: ModelFile, prefix: str, hop: int, causal: bool) -> SeanetShape:
    """From the encoder's tensors, which the decoder mirrors."""
    strided = [file.tensor(f"{prefix}encoder.{n}.weight").shape for n in (3, 6, 9, 12)]
    strides = tuple(2 * shape[-2:][0] // shape[0] for shape in strided)
    if math.prod(strides) != hop:
        raise file.fault(f"has a codec whose strides do not make frames of {hop} samples")
    return SeanetShape(
        channels=file.tensor(f"{prefix}encoder.0.weight").shape[0],
        strides=strides,
        vector=file.tensor(f"{prefix}token_embd.weight").shape[-1],
        causal=causal,
    )


def dac_shape(file: ModelFile, prefix: str, hop: int) -> DacShape:
    strided = [file.tensor(f"{prefix}encoder.{n}.4.weight").shape for n in (1, 2, 3, 4)]
    strides = tuple(2 * shape[-1] // (3 * shape[0]) for shape in strided)
    if math.prod(strides) != hop:
        raise file.fault(f"has a codec whose strides do not make frames of {hop} samples")
    return DacShape(
        encoder_channels=file.tensor(f"{prefix}encoder.0.weight").shape[0],
        decoder_channels=file.tensor(f"{prefix}decoder.0.weight").shape[0] >> len(strides),
        strides=strides,
        vector=file.tensor(f"{prefix}token_embd.weight").shape[-1],
    )
