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


def write_wavtokenizer(folder, codebook):
    """Whole as model.ckpt, and split as OuteTTS's library has it."""
    torch.manual_seed(0)
    config = transformers.WavTokenizerConfig(
        num_filters=4, hidden_size=32, codebook_dim=32, codebook_size=codebook,
        upsampling_ratios=[8, 5, 4, 2],
        decoder_hidden_size=64, decoder_intermediate_size=96, decoder_num_layers=2,
    )  # fmt: skip
    model = _stirred(transformers.WavTokenizerModel(config))
    table = model.encoder_model.quantizer.codebook
    _fit([table], model.encoder_model.encoder)
    encoder = {
        "encoder.model." + name.replace(".conv.", ".conv.conv."): values
        for name, values in _with_old_norms(model.encoder_model.encoder.layers.state_dict()).items()
    } | table.state_dict(prefix="quantizer.vq.layers.0._codebook.")
    encoder = {f"feature_extractor.encodec.{name}": x for name, x in encoder.items()}
    decoder = model.backbone.state_dict(prefix="backbone.")
    decoder |= model.head.linear.state_dict(prefix="head.out.")
    decoder["head.istft.window"] = torch.hann_window(1280)
    trainer = {"epoch": 3, "optimizer_states": [{"state": {0: {"step": torch.tensor(9)}}}]}
    torch.save({"state_dict": decoder | encoder} | trainer, folder / "model.ckpt")
    decoder["codebook_weights"] = table.embed
    for name, contents in [("encoder", encoder), ("decoder", {"model_state_dict": decoder})]:
        (folder / name).mkdir()
        torch.save(contents, folder / name / f"{name}_model.pt")
    return model


def write_dac(path, codebook, channels=32):
    """Returns transformers' model. `channels` are the decoder's last; DAC's are 96."""
    torch.manual_seed(0)
    config = transformers.DacConfig(
        encoder_hidden_size=4, decoder_hidden_size=16 * channels, downsampling_ratios=[2, 4, 5, 8],
        n_codebooks=2, codebook_size=codebook, sampling_rate=24_000,
    )  # fmt: skip
    model = _stirred(transformers.DacModel(config))
    for name, weight in model.named_parameters():
        weight *= 0.3 if "conv2" in name or name.endswith("bias") else 1
        if "alpha" in name:
            weight.uniform_(0.3, 3)
    torch.save({"state_dict": dac_weights(model), "metadata": {"kwargs": {"n_codebooks": 2}}}, path)
    return model


def dac_weights(model):
    """Under the names of DAC's own library, which keeps each filter's norm apart."""

    def unit(first):
        places = {"snake1": 0, "conv1": 1, "snake2": 2, "conv2": 3}
        return lambda match: f"block.{int(match[1]) - 1 + first}.block.{places[match[2]]}"

    weights = {}
    for name, values in model.state_dict().items():
        side = name.partition(".")[0]
        name = re.sub(r"res_unit(\d)\.(\w+)", unit(2 * (side == "decoder")), name)
        name = re.sub(r"^(\w+)\.block\.(\d)", lambda m: f"{m[1]}.#.{int(m[2]) + 1}", name)
        for old, new in {
            r"coder\.conv1": "coder.#.0",
            r"coder\.snake1": "coder.#.5",
            r"coder\.conv2": "coder.#.6",
            "snake1": "block.0" if side == "decoder" else "block.3",
            "conv_t1": "block.1",
            "conv1": "block.4",
            "#": "model" if side == "decoder" else "block",
        }.items():
            name = re.sub(old, new, name)
        if name.endswith("weight") and values.ndim == 3:
            weights[f"{name}_g"] = values.norm(dim=(1, 2), keepdim=True)
            weights[f"{name}_v"] = values * (1 + torch.rand(len(values), 1, 1))
        else:
            weights[name] = values
    return weights
