"""Read GGUF files. The `gguf` package's reader takes seconds over a language model's vocabulary."""

import math
import mmap
import struct
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vocant.errors import VocantError
from vocant.weights.quants import NUMBER_TYPES, NumberType, dequantise

FORMAT = 2  # of the models and codecs that Vocant writes
SCALARS = dict(zip([0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12], "BbHhIif?Qqd", strict=True))
STRING, ARRAY = 8, 9
MOST_DIMENSIONS = 4
MOST_TENSORS = 20_000  # or settings; OuteTTS has 300
MOST_ENTRIES = 2_000_000  # strings in an array; a vocabulary has 250,000
LARGEST_HEADER = 200_000_000  # bytes; OuteTTS's has 6 million


@dataclass(frozen=True)
class Tensor:
    shape: tuple[int, ...]  # outermost first, as in NumPy
    kind: NumberType
    path: Path
    offset: int | None  # None if the file holds it in another order
    mapped: NDArray[Any]  # (rows, items in a row), straight from the file

    def read(self, rows: slice = slice(None)) -> NDArray[Any]:
        """A copy of `mapped`, whose pages would count as our memory once touched."""
        wanted = self.mapped[rows]
        if self.offset is None:
            return wanted.copy()
        start = self.offset + self.mapped[: rows.start or 0].nbytes
        return np.fromfile(self.path, wanted.dtype, wanted.size, offset=start).reshape(wanted.shape)

    def floats(self) -> NDArray[np.float32]:
        return dequantise(self.read(), self.kind).reshape(self.shape)


class ModelFile:
    """Strings in `metadata` are bytes, arrays of them lists, and other arrays NumPy's."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.metadata: dict[str, Any] = {}
        self.types: dict[str, tuple[int, ...]] = {}  # of each setting, and of an array's items
        self.tensors: dict[str, Tensor] = {}
        try:
            with path.open("rb") as file:
                if file.read(4) != b"GGUF":
                    raise self.fault("is not a GGUF file")
                self._parse(_Cursor(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), 4))
        except OSError as error:
            raise VocantError(f"cannot read {path}: {error.strerror}") from error
        except (struct.error, EOFError) as error:
            raise self.fault("is truncated: it ends before its contents do") from error
        except (ValueError, KeyError, OverflowError) as error:
            raise self.fault("has a damaged header") from error

    @property
    def architecture(self) -> str:
        return self.text("general.architecture")

    def part(self, name: str) -> ModelFile | None:
        """A file that was packed into this one, with "NAME/" in front of all its names."""

        def own[T](entries: dict[str, T]) -> dict[str, T]:
            named = ((*key.rpartition("/"), value) for key, value in entries.items())
            return {key: value for prefix, _, key, value in named if prefix == name}

        part = copy(self)
        part.metadata, part.types = own(self.metadata), own(self.types)
        part.tensors = own(self.tensors)
        return part if part.tensors else None

    def fault(self, complaint: str) -> VocantError:
        return VocantError(f"{self.path} {complaint}")

    def require_format(self) -> None:
        if self.size("vocant.format") > FORMAT:
            raise self.fault("was written by a newer Vocant")

    def setting[T](self, key: str, kind: type[T], default: T | None = None) -> T:
        value = self.metadata.get(key, default)
        if not isinstance(value, kind):
            raise self.fault(f"has no usable {key}")
        return value

    def text(self, key: str, default: bytes | None = None) -> str:
        return self.setting(key, bytes, default).decode(errors="replace")

    def choice[Name: str](self, key: str, known: Sequence[Name]) -> Name:
        """The first is the default."""
        text = self.text(key, known[0].encode())
        if text not in known:
            raise self.fault(f"gives {key} as {text!r}, which this Vocant does not know")
        return known[known.index(text)]

    def size(self, key: str, default: int | None = None) -> int:
        if not 0 < (size := self.setting(key, int, default)) <= MOST_ENTRIES:
            raise self.fault(f"gives {key} as {size}")
        return size

    def strings(self, key: str) -> list[bytes]:
        return self.setting(key, list)

    def tensor(self, name: str, *shape: int) -> Tensor:
        """Return the tensor if it has this shape, give or take axes of length one."""
        if (tensor := self.tensors.get(name)) is None:
            raise self.fault(f"has no tensor {name}")
        if shape and [n for n in shape if n != 1] != [n for n in tensor.shape if n != 1]:
            raise self.fault(f"has {name} of shape {tensor.shape}, where {shape} is needed")
        return tensor

    def _parse(self, cursor: _Cursor) -> None:
        if (version := cursor.number("I")) not in (2, 3):
            raise self.fault(f"is GGUF version {version}; Vocant reads little-endian 2 and 3")
        tensors, settings = cursor.count(MOST_TENSORS), cursor.count(MOST_TENSORS)
        for _ in range(settings):
            key = cursor.strings(1)[0].decode()
            code = cursor.number("I")
            self.types[key] = (code, cursor.number("I")) if code == ARRAY else (code,)
            self.metadata[key] = cursor.value(*self.types[key])
        entries = [cursor.tensor_entry() for _ in range(tensors)]
        start = cursor.at + -cursor.at % self.size("general.alignment", 32)
        for name, shape, number, offset in sorted(entries, key=itemgetter(-1)):
            if (kind := NUMBER_TYPES.get(number)) is None:
                known = ", ".join(kind.name for kind in NUMBER_TYPES.values())
                raise self.fault(f"stores {name} in a type ({number}) other than {known}")
            # Tensors that overlap would let a small file ask for any amount of memory.
            if shape[-1] % kind.weights or 0 in shape or start + offset < cursor.at:
                raise ValueError(name)
            cursor.at = start + offset
            items = cursor.array(kind.item, math.prod(shape) // kind.weights)
            self.tensors[name] = Tensor(
                shape,
                kind,
                self.path,
                start + offset,
                items.reshape(shape[0], -1) if len(shape) > 1 else items[None],
            )


@dataclass
class _Cursor:
    data: mmap.mmap
    at: int

    def number(self, code: str) -> Any:
        (value,) = struct.unpack_from("<" + code, self.data, self.at)
        self.at += struct.calcsize("<" + code)
        return value

    def count(self, most: int) -> int:
        if (count := int(self.number("Q"))) > most:
            raise ValueError(count)
        return count

    def strings(self, count: int) -> list[bytes]:
        data, end, length_at, strings = self.data, self.at, struct.Struct("<Q").unpack_from, []
        for _ in range(count):
            start = end + 8
            end = start + length_at(data, end)[0]
            if end > LARGEST_HEADER:
                raise ValueError(end)
            strings.append(data[start:end])
        self.at = end
        return strings

    def array(self, item: np.dtype[Any], count: int) -> NDArray[Any]:
        start, self.at = self.at, self.at + count * item.itemsize
        if self.at > len(self.data):
            raise EOFError
        return np.frombuffer(self.data, item, count, start)

    def value(self, kind: int, item: int = 0) -> Any:
        if kind != ARRAY:
            return self.strings(1)[0] if kind == STRING else self.number(SCALARS[kind])
        if item == STRING:
            return self.strings(self.count(MOST_ENTRIES))
        return self.array(np.dtype(SCALARS[item]), self.number("Q"))

    def tensor_entry(self) -> tuple[str, tuple[int, ...], int, int]:
        name, dimensions = self.strings(1)[0].decode(), self.number("I")
        if not 0 < dimensions <= MOST_DIMENSIONS:
            raise ValueError(name)
        shape = [self.number("Q") for _ in range(dimensions)]
        return name, tuple(reversed(shape)), self.number("I"), self.number("Q")
