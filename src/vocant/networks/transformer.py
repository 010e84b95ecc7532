"""The stack of residual blocks that every language model here is: OuteTTS's and VALL-E's."""

import numpy as np
from numpy.typing import NDArray

from vocant.backends import Array, Backend, Context, Layer
from vocant.networks.blocks import BLOCKS, Norm, TransformerShape


class Transformer:
    def __init__(self, ops: Backend, shape: TransformerShape, prefix: str = "") -> None:
        self.shape, self.outputs, self._ops = shape, shape.outputs, ops
        self.embed = ops.embedding(f"{prefix}token_embd", shape.tokens, shape.width)
        self.place = ops.sinusoids(shape.width) if shape.backbone == "transformer" else None
        kind = BLOCKS[shape.backbone]
        self.blocks = [kind(ops, shape, f"{prefix}blk.{n}") for n in range(shape.layers)]
        self.norm: Norm = kind.closing_norm(ops, shape, f"{prefix}output_norm")
        self._output = prefix + ("token_embd" if shape.tied else "output")

    def __call__(self, tokens: Array, context: Context = None, level: Array = 0) -> Array:
        """tokens: (time, ids summed at each position). Returns (time, width), for a `head`.

        `level` is that of the codes being predicted, which adaptive norms are told.
        """
        x = self.embed(tokens)
        if self.place:
            x = self.place(x, context)
        for block in self.blocks:
            x = self._ops.recomputed(block, x, context, level, block is self.blocks[-1])
        return self.norm(x, level)

    def head(self, outputs: NDArray[np.int64]) -> Layer:
        """Return the layer that scores these outputs, and no others."""
        return self._ops.selection(self._output, self.shape.outputs, self.shape.width, outputs)
