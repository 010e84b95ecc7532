"""Small EnCodec, Vocos and WavTokenizer checkpoints: the published layouts, with random weights."""

import re

import numpy as np
import torch
import transformers
from transformers.models.wavtokenizer import modeling_wavtokenizer as wavtokenizer

SIZES = {"num_filters": 4, "hidden_size": 16, "codebook_dim": 16}
TIMES = np.arange(120 * 320) / 24_000
SOUND = np.float32(
    0.3 * np.sin(900 * TIMES**2 + 40 * np.sin(9 * TIMES))
    + 0.2 * np.sin(7 * TIMES) * np.random.default_rng(0).standard_normal(len(TIMES))
)


def _stirred(module):
    """So that every weight matters, and the input is not lost among the biases."""
    for name, weight in module.eval().requires_grad_(False).named_parameters():
        if weight.ndim == 1 or "scale" in name or "shift" in name:
            weight += 0.1 * torch.randn_like(weight)
        elif "original0" in name:
            weight.uniform_(1, 1.5)
        elif "original1" not in name:
            weight.normal_(std=weight[0].numel() ** -0.5)
    return module


def _fit(codebooks, encoder):
    """Scatter each codebook's rows over what it will be asked to quantise."""
    vectors = encoder(torch.tensor(SOUND)[None, None])[0].T
    for codebook in codebooks:
        codebook.embed.normal_().mul_(vectors.std(0)).add_(vectors.mean(0))
        vectors = vectors - codebook.embed[torch.cdist(vectors, codebook.embed).argmin(1)]


def _with_old_norms(weights):
    weights = {
        re.sub(r"parametrizations\.weight\.original0", "weight_g", k): v for k, v in weights.items()
    }
    return {
        re.sub(r"parametrizations\.weight\.original1", "weight_v", k): v for k, v in weights.items()
    }


def write_encodec(folder):
    torch.manual_seed(0)
    model = _stirred(transformers.EncodecModel(transformers.EncodecConfig(**SIZES)))
    _fit([layer.codebook for layer in model.quantizer.layers], model.encoder)
    model.save_pretrained(folder)
    return model


def write_vocos(path):
    """Returns a function of vectors and a bandwidth: transformers' WavTokenizer less its posnet."""
    torch.manual_seed(0)
    config = transformers.WavTokenizerConfig(
        **SIZES, upsampling_ratios=[8, 5, 4, 2],
        decoder_hidden_size=32, decoder_intermediate_size=48, decoder_num_layers=2,
    )  # fmt: skip
    backbone = _stirred(wavtokenizer.WavTokenizerVocosBackbone(config))
    head = _stirred(wavtokenizer.WavTokenizerISTFTHead(config))
    backbone.pos_net = torch.nn.ModuleList()
    weights = backbone.state_dict(prefix="backbone.") | head.linear.state_dict(prefix="head.out.")
    torch.save(weights | {"head.istft.window": torch.hann_window(1280)}, path)
    return lambda vectors, bandwidth: head(backbone(vectors, torch.tensor([bandwidth])))


def write_wavtokenizer_encoder(path, codebook):
    torch.manual_seed(0)
    config = transformers.WavTokenizerConfig(
        **SIZES, upsampling_ratios=[8, 5, 4, 2], codebook_size=codebook
    )
    model = _stirred(transformers.WavTokenizerEncoderModel(config))
    _fit([model.quantizer.codebook], model.encoder)
    weights = {
        "encoder.model." + name.replace(".conv.", ".conv.conv."): values
        for name, values in _with_old_norms(model.encoder.layers.state_dict()).items()
    } | {"quantizer.vq.layers.0._codebook.embed": model.quantizer.codebook.embed}
    torch.save({f"feature_extractor.encodec.{name}": x for name, x in weights.items()}, path)
    return model
