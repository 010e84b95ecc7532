"""Read GGUF files. The `gguf` package's reader takes seconds over a language model's vocabulary."""

import math
import mmap
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from vocant.errors import VocantError
from vocant.weights.quants import NUMBER_TYPES, NumberType, dequantise

T = TypeVar("T")
Name = TypeVar("Name", bound=str)

FORMAT = 2  # of the models and codecs that Vocant writes
SCALARS = dict(zip([0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12], "BbHhIif?Qqd", strict=True))
STRING, ARRAY = 8, 9
MOST_DIMENSIONS = 4
MOST_ENTRIES = 2_000_000  # tensors, settings, or strings in an array; a vocabulary has 250,000


@dataclass(frozen=True)
class Tensor:
    shape: tuple[int, ...]  # outermost first, as in NumPy
    kind: NumberType
    path: Path
    offset: int
    mapped: NDArray[Any]  # (rows, items in a row), straight from the file

    def read(self) -> NDArray[Any]:
        """A copy of `mapped`, whose pages would count as our memory once touched."""
        items = np.fromfile(self.path, self.kind.item, self.mapped.size, offset=self.offset)
        return items.reshape(self.mapped.shape)

    def floats(self) -> NDArray[np.float32]:
        return dequantise(self.read(), self.kind).reshape(self.shape)


class ModelFile:
    """Strings in `metadata` are bytes, arrays of them lists, and other arrays NumPy's."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.metadata: dict[str, Any] = {}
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

    def fault(self, complaint: str) -> VocantError:
        return VocantError(f"{self.path} {complaint}")

    def require_format(self) -> None:
        if self.size("vocant.format") > FORMAT:
            raise self.fault("was written by a newer Vocant")

    def setting(self, key: str, kind: type[T], default: T | None = None) -> T:
        value = self.metadata.get(key, default)
        if not isinstance(value, kind):
            raise self.fault(f"has no usable {key}")
        return value

    def text(self, key: str, default: bytes | None = None) -> str:
        return self.setting(key, bytes, default).decode(errors="replace")

    def choice(self, key: str, known: Sequence[Name]) -> Name:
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

    def _parse(self, cursor: "_Cursor") -> None:
        if (version := cursor.number("I")) not in (2, 3):
            raise self.fault(f"is GGUF version {version}; Vocant reads little-endian 2 and 3")
        tensors, settings = cursor.count(), cursor.count()
        for _ in range(settings):
            key = cursor.strings(1)[0].decode()
            self.metadata[key] = cursor.value(cursor.number("I"))
        entries = [cursor.tensor_entry() for _ in range(tensors)]
        start = cursor.at + -cursor.at % self.size("general.alignment", 32)
        for name, shape, number, offset in entries:
            if (kind := NUMBER_TYPES.get(number)) is None:
                known = ", ".join(kind.name for kind in NUMBER_TYPES.values())
                raise self.fault(f"stores {name} in a type ({number}) other than {known}")
            if shape[-1] % kind.weights:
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

    def count(self) -> int:
        if (count := int(self.number("Q"))) > MOST_ENTRIES:
            raise ValueError(count)
        return count

    def strings(self, count: int) -> list[bytes]:
        data, end, length_at, strings = self.data, self.at, struct.Struct("<Q").unpack_from, []
        for _ in range(count):
            start = end + 8
            end = start + length_at(data, end)[0]
            strings.append(data[start:end])
        self.at = end
        return strings

    def array(self, item: np.dtype[Any], count: int) -> NDArray[Any]:
        start, self.at = self.at, self.at + count * item.itemsize
        if self.at > len(self.data):
            raise EOFError
        return np.frombuffer(self.data, item, count, start)

    def value(self, kind: int) -> Any:
        if kind != ARRAY:
            return self.strings(1)[0] if kind == STRING else self.number(SCALARS[kind])
        if (kind := self.number("I")) == STRING:
            return self.strings(self.count())
        return self.array(np.dtype(SCALARS[kind]), self.number("Q"))

    def tensor_entry(self) -> tuple[str, tuple[int, ...], int, int]:
        name, dimensions = self.strings(1)[0].decode(), self.number("I")
        if not 0 < dimensions <= MOST_DIMENSIONS:
            raise ValueError(name)
        shape = [self.number("Q") for _ in range(dimensions)]
        return name, tuple(reversed(shape)), self.number("I"), self.number("Q")
