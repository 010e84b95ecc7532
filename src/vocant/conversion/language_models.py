"""A language model's Hugging Face folder, as llama.cpp's own converter would store it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from vocant.conversion.tokenizer import tokenizer_settings
from vocant.errors import VocantError
from vocant.networks.stored import LANGUAGE_MODELS, PAIRED
from vocant.weights.checkpoints import read_checkpoint
from vocant.weights.gguf import MOST_ENTRIES, Tensor
from vocant.weights.shrinking import shrunk
from vocant.weights.writing import Recast, write_model

MOST_LAYERS = 1_000
OLMO_EPSILON = 1e-5  # which its code fixes
UNSUPPORTED = ("clip_qkv", "use_sliding_window")


@dataclass(frozen=True)
class _Config:
    path: Path
    values: dict[str, Any]

    def size(self, key: str, default: int | None = None, most: int = MOST_ENTRIES) -> int:
        if type(value := self.values.get(key) or default) is not int or not 0 < value <= most:
            raise VocantError(f"{self.path} has no usable {key}")
        return value

    def number(self, key: str, default: float | None = None) -> float:
        value = self.values.get(key, default)
        if not isinstance(value, int | float) or not 0 < value < 1e30:
            raise VocantError(f"{self.path} has no usable {key}")
        return float(value)

    @property
    def architecture(self) -> str:
        if (name := self.values.get("model_type")) not in LANGUAGE_MODELS:
            known = ", ".join(LANGUAGE_MODELS)
            raise VocantError(f"{self.path} describes a {name!r} model, not one of {known}")
        return str(name)

    @property
    def heads(self) -> tuple[int, int, int]:
        """Of queries, of keys, and their size."""
        queries = self.size("num_attention_heads")
        size = self.size("head_dim", self.size("hidden_size") // queries)
        return queries, self.size("num_key_value_heads", queries), size

    @property
    def rope(self) -> _Config:
        """transformers 5 gathers what earlier versions kept apart."""
        own = self.values.get("rope_parameters") or self.values.get("rope_scaling")
        return replace(self, values=self.values | (own if isinstance(own, dict) else {}))


def write_language_model(
    folder: Path, values: dict[str, Any], target: Path, kind: str, settings: dict[str, object]
) -> None:
    config = _Config(folder / "config.json", values)
    architecture, (queries, keys, size) = config.architecture, config.heads
    scaling = config.rope.values.get("rope_type") or config.rope.values.get("type") or "default"
    unusual = [key for key in UNSUPPORTED if values.get(key)]
    unusual += ["hidden_act"] * (values.get("hidden_act", "silu") != "silu")
    unusual += ["rope_type"] * (scaling not in ("default", "llama3"))
    unusual += ["num_key_value_heads"] * bool(queries % keys) + ["head_dim"] * (size % 2)
    if unusual:
        raise VocantError(f"{config.path} sets {unusual[0]} to something that Vocant cannot run")

    tensors = shrunk(_tensors(folder, config), kind)
    for name, tensor in tensors.items():
        if architecture in PAIRED and name.split(".")[-2] in ("attn_q", "attn_k"):
            halves = np.arange(tensor.source.shape[0]).reshape(-1, 2, size // 2)
            tensors[name] = replace(tensor, order=halves.swapaxes(1, 2).ravel())
    if scaling == "llama3":
        tensors["rope_freqs.weight"] = Recast(_slowing(config.rope, size), "F32")
    network = {f"{architecture}.{key}": value for key, value in _settings(config).items()}
    vocabulary = tokenizer_settings(folder, config.size("vocab_size"))
    write_model(target, architecture, settings | network | vocabulary, tensors)


def _settings(config: _Config) -> dict[str, object]:
    queries, keys, size = config.heads
    settings: dict[str, object] = {
        "vocab_size": config.size("vocab_size"),
        "context_length": config.size("max_position_embeddings", 4_096),
        "block_count": config.size("num_hidden_layers"),
        "embedding_length": config.size("hidden_size"),
        "feed_forward_length": config.size("intermediate_size"),
        "attention.head_count": queries,
        "attention.head_count_kv": keys,
        "attention.key_length": size,
        "attention.value_length": size,
        "rope.dimension_count": size,
        "rope.freq_base": config.rope.number("rope_theta", 1e4),
    }
    if config.architecture == "olmo":
        return settings | {"attention.layer_norm_epsilon": OLMO_EPSILON}
    return settings | {"attention.layer_norm_rms_epsilon": config.number("rms_norm_eps", 1e-6)}


def _tensors(folder: Path, config: _Config) -> dict[str, Tensor]:
    """Under llama.cpp's names, and exactly those that the configuration calls for."""
    files = [*folder.glob("model*.safetensors")] or [*folder.glob("pytorch_model*.bin")]
    if not files:
        raise VocantError(f"{folder} has no model.safetensors")
    layers = config.size("num_hidden_layers", most=MOST_LAYERS)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[config.architecture.upper()], layers)
    found = {
        names.get_name(name, (".weight", ".bias")) or name: tensor
        for file in sorted(files)
        for name, tensor in read_checkpoint(file).items()
        if not name.endswith("inv_freq")
    }
    if config.values.get("tie_word_embeddings"):
        found.pop("output.weight", None)
    wanted = dict(_shapes(config))
    for name in wanted | found:
        if (shape := found[name].shape if name in found else None) != wanted.get(name):
            raise VocantError(
                f"{folder} contradicts its config.json: {name} is {shape or 'missing'}, "
                f"where {wanted.get(name, 'nothing')} is expected"
            )
    return {name: found[name] for name in wanted}


def _shapes(config: _Config) -> Iterator[tuple[str, tuple[int, ...]]]:
    architecture, (queries, keys, size) = config.architecture, config.heads
    tokens, width, hidden = map(config.size, ["vocab_size", "hidden_size", "intermediate_size"])
    heads = {"attn_q": queries * size, "attn_k": keys * size, "attn_v": keys * size}
    outer: dict[str, tuple[int, ...]] = {"token_embd": (tokens, width)}
    block: dict[str, tuple[int, ...]] = {name: (rows, width) for name, rows in heads.items()}
    block |= {"attn_output": (width, queries * size), "ffn_down": (width, hidden)}
    block |= {"ffn_gate": (hidden, width), "ffn_up": (hidden, width)}
    if not config.values.get("tie_word_embeddings"):
        outer["output"] = (tokens, width)
    if architecture != "olmo":
        outer["output_norm"] = block["attn_norm"] = block["ffn_norm"] = (width,)
    if architecture == "qwen3":
        block["attn_q_norm"] = block["attn_k_norm"] = (size,)
    yield from ((f"{name}.weight", shape) for name, shape in outer.items())
    for layer in range(config.size("num_hidden_layers")):
        yield from ((f"blk.{layer}.{name}.weight", shape) for name, shape in block.items())
        if architecture == "qwen2":
            yield from ((f"blk.{layer}.{name}.bias", (rows,)) for name, rows in heads.items())


def _slowing(rope: _Config, size: int) -> NDArray[np.float32]:
    """Llama 3 slows the channels that turn fewer times than `low` in its first context."""
    low, high = rope.number("low_freq_factor"), rope.number("high_freq_factor")
    frequencies = rope.number("rope_theta", 1e4) ** -(np.arange(0, size, 2) / size)
    turns = rope.number("original_max_position_embeddings") * frequencies / (2 * np.pi)
    return np.float32(1) / np.interp(turns, [low, high], [1 / rope.number("factor"), 1])  # type: ignore[return-value]
