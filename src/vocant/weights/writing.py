"""Write GGUF files, with llama.cpp's own package, a tensor at a time."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Type
from gguf import GGUFValue, GGUFValueType
from numpy.typing import NDArray

from vocant.errors import VocantError
from vocant.files import replacing
from vocant.weights.gguf import FORMAT, ModelFile, Tensor
from vocant.weights.quants import BLOCK, dequantise

SETTING_TYPES = {
    bool: GGUFValueType.BOOL,
    int: GGUFValueType.UINT32,
    float: GGUFValueType.FLOAT32,
    str: GGUFValueType.STRING,
    list: GGUFValueType.ARRAY,
}
CONTAINER = ("general.architecture", "general.alignment")
CONVERTED_AT_ONCE = 2**18  # weights, so that they stay in the cache
LARGEST_HALF = 65_504

type Source = NDArray[Any] | Tensor


@dataclass(frozen=True)
class Recast:
    """A tensor that takes another type, and perhaps another order of rows, as it is written."""

    source: Source
    kind: str
    order: NDArray[np.int64] | None = None

    @property
    def size(self) -> int:
        weights, size = gguf.GGML_QUANT_SIZES[Type[self.kind]]
        return math.prod(self.source.shape) // weights * size

    def encoded(self) -> NDArray[Any]:
        source = self.source
        rows = source.shape[0] if len(source.shape) > 1 else 1
        if isinstance(source, Tensor) and source.kind.name == self.kind:
            result = source.read()
        else:
            result = np.empty((rows, self.size // rows), np.uint8)
            step = max(1, CONVERTED_AT_ONCE * rows // math.prod(source.shape))
            for first in range(0, rows, step):
                floats = self._floats(slice(first, first + step), rows)
                result[first : first + step] = gguf.quantize(floats, Type[self.kind]).view(np.uint8)
        return result if self.order is None else result[self.order]

    def _floats(self, wanted: slice, rows: int) -> NDArray[np.float32]:
        if not isinstance(source := self.source, Tensor):
            return np.ascontiguousarray(source.reshape(rows, -1)[wanted], np.float32)
        with np.errstate(all="ignore"):
            floats = dequantise(source.read(wanted), source.kind)
        if not np.abs(floats).max() <= LARGEST_HALF:
            raise VocantError(f"{source.path} is damaged: it has weights that no model could have")
        return floats


type Stored = Source | Recast


def write_model(
    path: Path, architecture: str, settings: Mapping[str, object], tensors: Mapping[str, Stored]
) -> None:
    plans = {n: x if isinstance(x, Recast) else Recast(x, kind_of(x)) for n, x in tensors.items()}
    with replacing(path) as draft:
        writer = gguf.GGUFWriter(draft, architecture)
        for key, value in {**settings, "vocant.format": FORMAT}.items():
            if not isinstance(value, GGUFValue):
                value = GGUFValue(value, SETTING_TYPES[type(value)])
            if value.value != []:  # which the package refuses to write
                writer.add_key_value(key, value.value, value.type, value.sub_type)
        for name, plan in plans.items():
            shape, floats = plan.source.shape, np.dtype(np.float32)
            writer.add_tensor_info(name, shape, floats, plan.size, Type[plan.kind])
        try:
            writer.write_header_to_file()
            writer.write_kv_data_to_file()
            writer.write_ti_data_to_file()
            for plan in plans.values():
                writer.write_tensor_data(plan.encoded())
        finally:
            writer.close()


def kind_of(source: Source) -> str:
    return source.kind.name if isinstance(source, Tensor) else f"F{8 * source.itemsize}"


def compact(source: Source, kind: str = "Q8_0") -> Recast:
    """Matrices in `kind` where they fit its blocks, vectors in full, and all else in halves."""
    shape = source.shape
    if math.prod(shape) == shape[0]:
        return Recast(source, "F32")
    return Recast(source, kind if len(shape) == 2 and shape[1] % BLOCK == 0 else "F16")


def settings_of(file: ModelFile) -> dict[str, object]:
    """With their exact types, which llama.cpp insists on, and without those of the container."""
    return {
        key: GGUFValue(
            value.tolist() if isinstance(value, np.ndarray) else value,
            *map(GGUFValueType, file.types[key]),
        )
        for key, value in file.metadata.items()
        if key not in CONTAINER
    }
