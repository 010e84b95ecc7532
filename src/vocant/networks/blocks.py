"""The three backbones. A block mixes positions, and then transforms each on its own."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from vocant.backends import Array, Backend, Context, Heads, Layer, chain

Backbone = Literal["llama", "transformer", "retnet"]
type Norm = Callable[[Array, Array], Array]  # of rows, and the level that they predict


@dataclass(frozen=True)
class TransformerShape:
    tokens: int
    outputs: int
    layers: int
    width: int
    hidden: int
    heads: Heads
    epsilon: float = 1e-6
    attention_bias: bool = False
    tied: bool = False  # the output matrix is the embedding table
    backbone: Backbone = "llama"
    adaptive_levels: int = 0  # for the "transformer" backbone; with none, its norms are plain
    head_norms: bool = False  # Qwen3's, on queries and keys
    bare_norms: bool = False  # OLMo's: layer norms without weights

    def seeing(self, causal: bool) -> TransformerShape:
        """The same weights, as a network that sees only the past or one that sees all."""
        return replace(self, heads=replace(self.heads, causal=causal))


def heads_of(
    backbone: Backbone, count: int, size: int, causal: bool, base: float = 10_000.0
) -> Heads:
    """With the rotation of queries and keys that the backbone has."""
    pairs = size // 2
    spread = {"llama": pairs, "retnet": max(1, pairs - 1)}.get(backbone)
    frequencies = tuple(base ** (-pair / spread) for pair in range(pairs)) if spread else ()
    return Heads(count, count, size, causal, frequencies, adjacent_pairs=backbone == "retnet")


class Block(ABC):
    def __init__(self, ops: Backend, shape: TransformerShape, name: str) -> None:
        self.ops = ops
        self.mix_norm = self.norm(ops, shape, f"{name}.attn_norm")
        self.mlp_norm = self.norm(ops, shape, f"{name}.ffn_norm")

    def __call__(self, x: Array, context: Context, level: Array, last: bool) -> Array:
        x = self.ops.add(x, self.mix(self.mix_norm(x, level), context))
        if last:  # a prompt's other rows have left their keys and values
            x = self.ops.newest(x, context)
        return self.ops.add(x, self.mlp(self.mlp_norm(x, level)))

    @abstractmethod
    def mix(self, x: Array, context: Context) -> Array: ...

    @abstractmethod
    def mlp(self, x: Array) -> Array: ...

    @staticmethod
    def norm(ops: Backend, shape: TransformerShape, name: str) -> Norm:
        return _at_any_level(ops.layer_norm(name, shape.width, shape.epsilon))

    @classmethod
    def closing_norm(cls, ops: Backend, shape: TransformerShape, name: str) -> Norm:
        return cls.norm(ops, shape, name)


class LlamaBlock(Block):
    """Llama's, Qwen's and OLMo's: rotary attention and a gated feed-forward layer."""

    def __init__(self, ops: Backend, shape: TransformerShape, name: str) -> None:
        super().__init__(ops, shape, name)
        width, hidden, heads = shape.width, shape.hidden, shape.heads
        queries, keys = heads.queries * heads.size, heads.keys * heads.size
        projections = {f"{name}.attn_q": queries, f"{name}.attn_k": keys, f"{name}.attn_v": keys}
        self.project = ops.linear(projections, width, shape.attention_bias)
        if shape.head_norms:
            self.project = chain(self.project, ops.head_norm(name, heads, shape.epsilon))
        self.attend = ops.attention(name, heads)
        self.merge = ops.linear({f"{name}.attn_output": width}, queries)
        self.up = ops.linear({f"{name}.ffn_gate": hidden, f"{name}.ffn_up": hidden}, width)
        self.down = ops.linear({f"{name}.ffn_down": width}, hidden)

    def mix(self, x: Array, context: Context) -> Array:
        return self.merge(self.attend(self.project(x), context))

    def mlp(self, x: Array) -> Array:
        return self.down(self.ops.swiglu(self.up(x)))

    @staticmethod
    def norm(ops: Backend, shape: TransformerShape, name: str) -> Norm:
        if shape.bare_norms:
            return _at_any_level(ops.bare_norm(shape.width, shape.epsilon))
        return _at_any_level(ops.rms_norm(name, shape.width, shape.epsilon))


class ClassicBlock(Block):
    """VALL-E's own: positions come with the embeddings, and the stack ends without a norm."""

    def __init__(self, ops: Backend, shape: TransformerShape, name: str) -> None:
        super().__init__(ops, shape, name)
        width = shape.width
        self.project = ops.linear({f"{name}.attn_{part}": width for part in "qkv"}, width)
        self.attend = ops.attention(name, shape.heads)
        self.merge = ops.linear({f"{name}.attn_output": width}, width, bias=True)
        self.up = ops.linear({f"{name}.ffn_up": shape.hidden}, width, bias=True)
        self.down = ops.linear({f"{name}.ffn_down": width}, shape.hidden, bias=True)

    def mix(self, x: Array, context: Context) -> Array:
        return self.merge(self.attend(self.project(x), context))

    def mlp(self, x: Array) -> Array:
        return self.down(self.ops.gelu(self.up(x)))

    @staticmethod
    def norm(ops: Backend, shape: TransformerShape, name: str) -> Norm:
        if shape.adaptive_levels:
            return ops.adaptive_norm(name, shape.width, shape.adaptive_levels, shape.epsilon)
        return Block.norm(ops, shape, name)

    @classmethod
    def closing_norm(cls, ops: Backend, shape: TransformerShape, name: str) -> Norm:
        return lambda x, level: x


class RetentionBlock(Block):
    """RetNet's (Sun and others, 2023), whose values are twice as wide as its keys."""

    def __init__(self, ops: Backend, shape: TransformerShape, name: str) -> None:
        super().__init__(ops, shape, name)
        width, hidden = shape.width, shape.hidden
        parts = {"q": width, "k": width, "v": 2 * width, "gate": 2 * width}
        self.project = ops.linear({f"{name}.attn_{p}": n for p, n in parts.items()}, width, True)
        self.retain = ops.retention(shape.heads)
        self.merge = ops.linear({f"{name}.attn_output": width}, 2 * width, bias=True)
        self.up = ops.linear({f"{name}.ffn_up": hidden}, width, bias=True)
        self.inner_norm = ops.layer_norm(f"{name}.ffn_sub_norm", hidden, shape.epsilon)
        self.down = ops.linear({f"{name}.ffn_down": width}, hidden, bias=True)

    def mix(self, x: Array, context: Context) -> Array:
        return self.merge(self.retain(self.project(x), context))

    def mlp(self, x: Array) -> Array:
        return self.down(self.inner_norm(self.ops.gelu(self.up(x))))


BLOCKS: dict[Backbone, type[Block]] = {
    "llama": LlamaBlock,
    "transformer": ClassicBlock,
    "retnet": RetentionBlock,
}


def _at_any_level(norm: Layer) -> Norm:
    return lambda x, level: norm(x)
