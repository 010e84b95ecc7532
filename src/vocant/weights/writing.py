"""Write GGUF files, with llama.cpp's own package."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Type
from gguf import GGUFValue, GGUFValueType
from numpy.typing import NDArray

from vocant.files import replacing
from vocant.weights.gguf import FORMAT, Tensor
from vocant.weights.quants import BLOCK

# An array as it is, a tensor of another file, or quantised bytes and their type.
Stored: TypeAlias = NDArray[Any] | Tensor | tuple[NDArray[np.uint8], Type]

SETTING_TYPES = {
    bool: GGUFValueType.BOOL,
    int: GGUFValueType.UINT32,
    float: GGUFValueType.FLOAT32,
    str: GGUFValueType.STRING,
    list: GGUFValueType.ARRAY,
}


def write_model(
    path: Path, architecture: str, settings: Mapping[str, object], tensors: Mapping[str, Stored]
) -> None:
    with replacing(path) as draft:
        writer = gguf.GGUFWriter(draft, architecture)
        for key, value in {**settings, "vocant.format": FORMAT}.items():
            if not isinstance(value, GGUFValue):
                value = GGUFValue(value, SETTING_TYPES[type(value)])
            writer.add_key_value(key, value.value, value.type, value.sub_type)
        for name, stored in tensors.items():
            if isinstance(stored, Tensor):
                items = stored.mapped.view(np.uint8).reshape(*stored.shape[:-1], -1)
                stored = items, Type[stored.kind.name]
            values, kind = stored if isinstance(stored, tuple) else (stored, None)
            writer.add_tensor(name, np.ascontiguousarray(values), raw_dtype=kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()


def compact(values: NDArray[np.float32]) -> Stored:
    """Matrices in Q8_0 where they fit its blocks, vectors as they are, and all else in halves."""
    if values.ndim == 2 and values.shape[1] % BLOCK == 0:
        return gguf.quantize(values, Type.Q8_0), Type.Q8_0
    return values if values.ndim == 1 else values.astype(np.float16)


def settings_of(path: Path) -> dict[str, object]:
    """With their exact types, which llama.cpp insists on, and without those of the container."""
    return {
        key: GGUFValue(field.contents(), *field.types[:2])
        for key, field in gguf.GGUFReader(path).fields.items()
        if not key.startswith(("GGUF.", "general.architecture", "general.alignment"))
    }
