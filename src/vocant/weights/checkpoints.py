"""Find the tensors in PyTorch's and safetensors' files, without PyTorch or loading them."""

import json
import math
import mmap
import pickle
import pickletools
import struct
import zipfile
from collections import OrderedDict
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import safetensors

from vocant.errors import VocantError
from vocant.weights.gguf import Tensor
from vocant.weights.quants import NUMBER_TYPES, NumberType

FLOATS = {kind.name: kind for kind in NUMBER_TYPES.values() if not kind.unpack}
STORAGES = {"FloatStorage": "F32", "HalfStorage": "F16", "BFloat16Storage": "BF16"}
WRAPPERS = ("state_dict", "model_state_dict")  # beside which trainers keep their own state
LARGEST_PICKLE = 10_000_000  # bytes, which only name the tensors; a large model's has 100,000
ZIP_ENTRY = struct.Struct("<26xHH")  # up to the lengths of its name and its extra field


def read_checkpoint(path: Path) -> dict[str, Tensor]:
    """Return its tensors of floats."""
    try:
        with path.open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        reader = _safetensors if path.suffix.lower() == ".safetensors" else _pickled
        tensors = dict(reader(path, data))
    except OSError as error:
        raise VocantError(f"cannot read {path}: {error.strerror or error}") from error
    except VocantError:
        raise
    except Exception as error:  # a damaged pickle can raise anything
        raise VocantError(f"{path} is truncated or damaged, or is no checkpoint") from error
    if sum(tensor.mapped.nbytes for tensor in tensors.values()) > 2 * len(data):  # some are tied
        raise VocantError(f"{path} names more weights than it holds")
    return tensors


def _safetensors(path: Path, data: mmap.mmap) -> Iterator[tuple[str, Tensor]]:
    """The library checks the header, but cannot hand out part of a tensor in bfloat16."""
    with safetensors.safe_open(path, "numpy") as file:
        names, start = file.keys(), 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])
    for name in names:
        if kind := FLOATS.get(header[name]["dtype"]):
            offset = start + header[name]["data_offsets"][0]
            values = np.ndarray(header[name]["shape"], kind.item, data, offset)
            yield name, _tensor(values, kind, path, offset)


def _pickled(path: Path, data: mmap.mmap) -> Iterator[tuple[str, Tensor]]:
    with zipfile.ZipFile(path) as archive:
        entries = {PurePosixPath(entry.filename).name: entry for entry in archive.infolist()}
        if entries["data.pkl"].file_size > LARGEST_PICKLE:
            raise VocantError(f"{path} has an index of over {LARGEST_PICKLE // 10**6} MB")
        index = archive.read(entries["data.pkl"])
    # The unpickler would make room for whatever length or memo number it is told.
    for operation, number, _ in pickletools.genops(index):
        if "PUT" in operation.name and int(number or 0) > len(index):
            raise ValueError(number)
    contents = _TensorsOnly(index, path, data, entries).load()
    contents = next((contents[key] for key in WRAPPERS if key in contents), contents)
    return ((name, x) for name, x in contents.items() if type(name) is str and type(x) is Tensor)


class _TensorsOnly(pickle.Unpickler):
    """It knows dictionaries and tensors, and imports nothing."""

    def __init__(
        self, index: bytes, path: Path, data: mmap.mmap, entries: dict[str, zipfile.ZipInfo]
    ) -> None:
        super().__init__(BytesIO(index))
        self._path, self._data, self._entries = path, data, entries

    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case "collections", "OrderedDict":
                return lambda: OrderedDict()
            case "torch._utils", "_rebuild_tensor_v2":
                return lambda *arguments: self._view(*arguments[:4])
            case "torch._utils", "_rebuild_parameter" | "_rebuild_parameter_with_state":
                return lambda tensor, *_: tensor
            case "torch._tensor", "_rebuild_from_type_v2":  # a tensor with attributes
                return lambda rebuild, kind, arguments, state: rebuild(*arguments)
            case "torch", _ if name.endswith(("Storage", "Tensor")):
                return STORAGES.get(name, "")
        raise VocantError(
            f"{self._path} holds more than tensors, and is not opened: "
            f"it would run {f'{module}.{name}'[:80]!r}"
        )

    def persistent_load(self, identity: Any) -> tuple[str, str]:
        _, kind, key, *_ = identity
        return kind, key

    def _view(
        self, stored: tuple[str, str], first: int, shape: tuple[int, ...], steps: tuple[int, ...]
    ) -> Tensor | None:
        kind_name, key = stored
        if not (kind := FLOATS.get(kind_name)):
            return None
        entry, size = self._entries[key], kind.item.itemsize
        if entry.compress_type or not 0 <= math.prod(shape) * size <= entry.file_size:
            raise ValueError(key)
        start = entry.header_offset + ZIP_ENTRY.size
        start += sum(ZIP_ENTRY.unpack_from(self._data, entry.header_offset))
        storage = np.frombuffer(self._data, np.uint8, entry.file_size, start)
        values = np.ndarray(shape, kind.item, storage, first * size, [n * size for n in steps])
        return _tensor(values, kind, self._path, start + first * size)


def _tensor(values: Any, kind: NumberType, path: Path, offset: int) -> Tensor:
    rows = values.reshape(len(values) if values.ndim > 1 else 1, -1)
    return Tensor(
        values.shape or (1,), kind, path, offset if values.flags.c_contiguous else None, rows
    )
