"""The Vocos-style decoder: codec vectors in, a spectrum for each frame out.

WavTokenizer's differs from the plain one only by the six "posnet" layers in front.
"""

from collections.abc import Callable
from dataclasses import dataclass

from vocant.backends import Array, Backend, Heads, Layer, chain
from vocant.networks.memory import Local, Memory

KERNEL = 7

type Recalling = Callable[[Array, Memory | None], Array]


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
        self.opening: list[Recalling] = [
            _convolution(ops, f"{prefix}conv1d", shape.width, shape.inputs, KERNEL),
            *(_posnet(ops, shape, f"{prefix}posnet") if shape.posnet else []),
        ]
        self.norm = ops.layer_norm(f"{prefix}token_embd_norm", shape.width, shape.epsilon)
        self.blocks = [_convnext(ops, shape, f"{prefix}convnext.{n}") for n in range(shape.layers)]
        self.closing = [
            ops.layer_norm(f"{prefix}output_norm", shape.width, shape.epsilon),
            ops.linear({f"{prefix}output": shape.outputs}, shape.width, bias=True),
        ]

    def __call__(
        self, x: Array, wanted: slice = slice(None), memory: Memory | None = None
    ) -> Array:
        """x: (time, inputs). Returns (wanted times, outputs)."""
        start, stop, _ = wanted.indices(x.shape[-2])
        for layer in self.opening:
            x = layer(x, memory)
        x, first = self.norm(x), 0
        for done, block in enumerate(self.blocks):
            # A block sees only its neighbours, so frames that are too far away to matter can go.
            reach = (len(self.blocks) - done) * block.reach
            spare = max(0, start - reach - first)
            x, first = x[..., spare : stop + reach - first, :], first + spare
            x = block(x, memory, first)
        return chain(*self.closing)(x[..., start - first : stop - first, :])


def _convnext(ops: Backend, shape: VocosShape, name: str) -> Local:
    branch = chain(
        ops.depthwise(f"{name}.dw", shape.width, KERNEL),
        ops.layer_norm(f"{name}.norm", shape.width, shape.epsilon),
        ops.linear({f"{name}.pw1": shape.hidden}, shape.width, bias=True),
        ops.gelu,
        ops.linear({f"{name}.pw2": shape.width}, shape.hidden, bias=True),
        ops.gain(f"{name}.gamma", shape.width),
    )
    return Local(ops, lambda x: x + branch(x), reach=KERNEL // 2)


def _posnet(ops: Backend, shape: VocosShape, name: str) -> list[Recalling]:
    width = shape.width

    def norm(part: str) -> Layer:
        return ops.group_norm(f"{name}.{part}", width, shape.groups, shape.epsilon)

    def half(n: int, i: int) -> Recalling:
        activate = chain(norm(f"{n}.norm{i}"), ops.silu)
        convolve = _convolution(ops, f"{name}.{n}.conv{i}", width, width, 3)
        return lambda x, memory: convolve(activate(x), memory)

    def resnet(n: int) -> Recalling:
        first, second = half(n, 1), half(n, 2)
        return lambda x, memory: x + second(first(x, memory), memory)

    def linear(*parts: str) -> Local:
        outputs = {f"{name}.2.attn_{part}": width for part in parts}
        return Local(ops, ops.linear(outputs, width, bias=True), reach=0)

    inner, outer = norm("2.attn_norm"), norm("5.attn_norm")
    project, merge = linear(*"qkv"), linear("output")
    attend = ops.attention(f"{name}.2", Heads(queries=1, keys=1, size=width))

    def attention(x: Array, memory: Memory | None) -> Array:
        return x + merge(attend(project(inner(x), memory), None), memory)

    return [resnet(0), resnet(1), attention, resnet(3), resnet(4), lambda x, memory: outer(x)]


def _convolution(ops: Backend, name: str, outputs: int, inputs: int, kernel: int) -> Local:
    return Local(ops, ops.convolution(name, outputs, inputs, kernel), reach=kernel // 2)
