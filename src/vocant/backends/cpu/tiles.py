"""Lay a matrix out the way the kernels read it.

Rows are taken in strips of 32, and a strip is a run of tiles in which those 32 outputs lie side by
side. A vector instruction then advances many outputs at once, with no sum across lanes. A float
tile holds one input, and a quantised one a block of 32. A tile is a NumPy record whose fields spell
out its format, so Numba compiles, and caches, one kernel for each format that it meets.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vocant.weights.quants import BLOCK, Blocks, NumberType

STRIP = 32
CACHE_LINE = 64
HUGE_PAGE = 2**21
SLAB = 2**26

# Numba has no 16-bit floats, so they travel as integers, in fields named for what they are.
FLOAT_TILES = {
    "F32": np.dtype([("single", "u4", STRIP)]),
    "F16": np.dtype([("half", "u2", STRIP)]),
    "BF16": np.dtype([("brain", "u2", STRIP)]),
}

Floats = NDArray[np.float32]
Tiles = NDArray[np.void]


@dataclass(frozen=True)
class Format:
    """What a quantised tile holds."""

    planes: tuple[int, ...]  # widths, least significant first
    groups: int
    minima: bool

    @classmethod
    def of_blocks(cls, blocks: Blocks) -> Format:
        widths = tuple(plane.shape[1] for plane in blocks.planes)
        return cls(widths, blocks.scales.shape[1], blocks.minima is not None)

    @classmethod
    def of_tile(cls, tile: np.dtype[Any]) -> Format:
        names = tile.names or ()
        widths = tuple(tile[name].shape[0] for name in names if name.startswith("plane"))
        return cls(widths, tile["scales"].shape[0], "minima" in names)

    @property
    def bits(self) -> int:
        return sum(self.planes)

    @property
    def middle(self) -> int:
        return 1 << self.bits - 1

    @property
    def tile(self) -> np.dtype[Any]:
        halves = ["scales", "minima"] if self.minima else ["scales"]
        fields = [(name, "u2", (self.groups, STRIP)) for name in halves]
        return np.dtype(fields + [(f"plane{width}", "u4", (width, STRIP)) for width in self.planes])


@cache
def tile_of(kind: NumberType) -> np.dtype[Any]:
    if kind.unpack is None:
        return FLOAT_TILES[kind.name]
    return Format.of_blocks(kind.unpack(np.zeros((1, 1), kind.item))).tile


def is_quantised(tile: np.dtype[Any]) -> bool:
    return "scales" in (tile.names or ())


def strips_for(rows: int) -> int:
    return -(-rows // STRIP)


def packed_shape(outputs: int, inputs: int, kind: NumberType) -> tuple[int, int]:
    return strips_for(outputs), inputs // BLOCK if kind.unpack else inputs


def fill(tiles: Tiles, items: NDArray[Any], kind: NumberType) -> None:
    """Repack `items`, (rows, items in a row), into `tiles`, (strips, tiles in a strip)."""
    if missing := -len(items) % STRIP:
        items = np.concatenate([items, np.zeros((missing, items.shape[1]), items.dtype)])
    items = items.reshape(len(tiles), STRIP, -1).swapaxes(1, 2)
    if kind.unpack is None:
        tiles.view(items.dtype).reshape(items.shape)[...] = items
        return
    blocks, parts = kind.unpack(items), tiles.reshape(*items.shape[:2], -1)
    fields = {f"plane{plane.shape[1]}": plane for plane in blocks.planes}
    for name, values in (fields | {"scales": blocks.scales, "minima": blocks.minima}).items():
        if values is not None:
            field = parts[name] if name in fields else parts[name].view(np.float16)
            field[...] = values.transpose(2, 3, 0, 1, 4)


def aligned(
    shape: tuple[int, ...], item: np.dtype[Any], boundary: int = CACHE_LINE
) -> NDArray[Any]:
    """Return zeros that start on a boundary: a vector across two cache lines costs double."""
    size = math.prod(shape) * item.itemsize
    spare = np.zeros(size + boundary, np.uint8)
    start = -spare.ctypes.data % boundary
    return spare[start : start + size].view(item).reshape(shape)


class Arena:
    """Hands out tiles from slabs, which are large enough for NumPy to ask for huge pages."""

    def __init__(self) -> None:
        self._rest = np.empty(0, np.uint8)

    def tiles(self, outputs: int, inputs: int, kind: NumberType) -> Tiles:
        shape = packed_shape(outputs, inputs, kind)
        size = math.prod(shape) * tile_of(kind).itemsize
        if size > len(self._rest):
            self._rest = aligned((max(size, SLAB),), self._rest.dtype, HUGE_PAGE)
        taken, self._rest = self._rest[:size], self._rest[size:]
        return taken.view(tile_of(kind)).reshape(shape)
