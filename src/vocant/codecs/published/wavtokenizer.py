"""WavTokenizer. llama.cpp refuses a file with more than the decoder, so the encoder goes apart."""

from vocant.codecs.decoders import WAVTOKENIZER
from vocant.codecs.published import Checkpoint, Converted, as_codec
from vocant.codecs.published.encodec import seanet, vocos

WHOLE_CODEBOOK = "feature_extractor.encodec.quantizer.vq.layers.0._codebook.embed"
SPLIT_CODEBOOK = "codebook_weights"


def has_decoder(checkpoint: Checkpoint) -> bool:
    return "backbone.pos_net.5.weight" in checkpoint


def has_encoder(checkpoint: Checkpoint) -> bool:
    return WHOLE_CODEBOOK in checkpoint


def encoder(checkpoint: Checkpoint) -> Converted:
    return as_codec("wavtokenizer", 1, seanet(checkpoint, 1, decoder=False))


def decoder(checkpoint: Checkpoint) -> Converted:
    codebook = (checkpoint.get(SPLIT_CODEBOOK) or checkpoint[WHOLE_CODEBOOK]).floats()
    tensors = {
        name: x[:, None] if x.ndim == 1 and name.startswith(("conv1d", "posnet")) else x
        for name, x in vocos(checkpoint, bandwidth=0).items()
    }
    tensors |= {name: x[:, None] for name, x in tensors.items() if name.endswith(".dw.bias")}
    (size, inputs), (hidden, width) = codebook.shape, tensors["convnext.0.pw1.weight"].shape
    layers = sum(name.endswith(".pw1.weight") for name in tensors)
    settings = {
        "vocab_size": size,
        "context_length": 8_192,
        "block_count": max(layers, 6),
        "embedding_length": len(tensors["output.weight"]),
        "features_length": inputs,
        "feed_forward_length": hidden,
        "posnet.embedding_length": width,
        "posnet.block_count": 6,
        "convnext.embedding_length": width,
        "convnext.block_count": layers,
        "attention.head_count": 1,
        "attention.causal": False,
        "attention.layer_norm_epsilon": 1e-6,
        "attention.group_norm_epsilon": 1e-6,
        "attention.group_norm_groups": 32,
    }
    named: dict[str, object] = {f"{WAVTOKENIZER}.{key}": x for key, x in settings.items()}
    named["tokenizer.ggml.model"] = "none"
    return Converted(WAVTOKENIZER, named, tensors | {"token_embd.weight": codebook})
