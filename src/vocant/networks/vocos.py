"""The Vocos-style decoder: codec vectors in, a spectrum for each frame out.

WavTokenizer's differs from the plain one only by the six "posnet" layers in front.
"""

from dataclasses import dataclass

from vocant.backends import Array, Backend, Heads, Layer, chain

KERNEL = 7


@dataclass(frozen=True)
class VocosShape:
    inputs: int
    outputs: int
    layers: int
    width: int
    hidden: int
    posnet: bool = False
    groups: int = 32
    epsilon: float = 1e-6


class Vocos:
    def __init__(self, ops: Backend, shape: VocosShape, prefix: str = "") -> None:
        self.opening = [
            ops.convolution(f"{prefix}conv1d", shape.width, shape.inputs, KERNEL),
            *(_posnet(ops, shape, f"{prefix}posnet") if shape.posnet else []),
            ops.layer_norm(f"{prefix}token_embd_norm", shape.width, shape.epsilon),
        ]
        self.blocks = [_convnext(ops, shape, f"{prefix}convnext.{n}") for n in range(shape.layers)]
        self.closing = [
            ops.layer_norm(f"{prefix}output_norm", shape.width, shape.epsilon),
            ops.linear({f"{prefix}output": shape.outputs}, shape.width, bias=True),
        ]

    def __call__(self, x: Array, wanted: slice = slice(None)) -> Array:
        """x: (time, inputs). Returns (wanted times, outputs)."""
        start, stop, _ = wanted.indices(x.shape[-2])
        x = chain(*self.opening)(x)
        for done, block in enumerate(self.blocks):
            # A block sees only its neighbours, so frames that are too far away to matter can go.
            reach = (len(self.blocks) - done) * (KERNEL // 2)
            spare = max(0, start - reach)
            x, start, stop = block(x[..., spare : stop + reach, :]), start - spare, stop - spare
        return chain(*self.closing)(x[..., start:stop, :])


def _convnext(ops: Backend, shape: VocosShape, name: str) -> Layer:
    return _residual(
        ops.depthwise(f"{name}.dw", shape.width, KERNEL),
        ops.layer_norm(f"{name}.norm", shape.width, shape.epsilon),
        ops.linear({f"{name}.pw1": shape.hidden}, shape.width, bias=True),
        ops.gelu,
        ops.linear({f"{name}.pw2": shape.width}, shape.hidden, bias=True),
        ops.gain(f"{name}.gamma", shape.width),
    )


def _posnet(ops: Backend, shape: VocosShape, name: str) -> list[Layer]:
    width = shape.width

    def norm(part: str) -> Layer:
        return ops.group_norm(f"{name}.{part}", width, shape.groups, shape.epsilon)

    def resnet(n: int) -> Layer:
        first, second = (ops.convolution(f"{name}.{n}.conv{i}", width, width, 3) for i in (1, 2))
        return _residual(norm(f"{n}.norm1"), ops.silu, first, norm(f"{n}.norm2"), ops.silu, second)

    attend = ops.attention(f"{name}.2", Heads(queries=1, keys=1, size=width))
    attention = _residual(
        norm("2.attn_norm"),
        ops.linear({f"{name}.2.attn_{part}": width for part in "qkv"}, width, bias=True),
        lambda x: attend(x, None),
        ops.linear({f"{name}.2.attn_output": width}, width, bias=True),
    )
    return [resnet(0), resnet(1), attention, resnet(3), resnet(4), norm("5.attn_norm")]


def _residual(*layers: Layer) -> Layer:
    branch = chain(*layers)
    return lambda x: x + branch(x)
