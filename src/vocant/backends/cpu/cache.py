"""Keep the keys and values of many sequences, in pages that they take as they grow."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vocant.backends.cpu.tiles import Tiles, aligned

PAGE = 128  # positions
SEQUENCE, POSITION, LENGTH = range(3)  # a row's place; the length is its sequence's, with this step


@dataclass(frozen=True)
class Batch:
    """The context of one step: which sequence each row belongs to, and where in it."""

    cache: PagedCache
    pages: NDArray[np.int64]  # (sequences, a power of two)
    places: NDArray[np.int64]  # (rows, 3)

    @property
    def reach(self) -> int:
        """No sequence is longer."""
        return len(self.pages.T) * PAGE


def whole(rows: int) -> Batch:
    """The context of one sequence that comes all at once."""
    return PagedCache().admit({None: rows})


class PagedCache:
    def __init__(self) -> None:
        self.room = 0  # pages; the stores move when it grows
        self._stores: dict[Hashable, Tiles] = {}
        self._pages: dict[Hashable, list[int]] = {}
        self._lengths: dict[Hashable, int] = {}
        self._free: list[int] = []

    def admit(self, rows: Mapping[Any, int]) -> Batch:
        """Make room for so many new positions in each of these sequences, in this order."""
        places = []
        for number, (sequence, count) in enumerate(rows.items()):
            pages, start = self._pages.setdefault(sequence, []), self._lengths.get(sequence, 0)
            end = self._lengths[sequence] = start + count
            while len(pages) * PAGE < end:
                pages.append(self._take_page())
            places += [(number, position, end) for position in range(start, end)]
        lists = [self._pages[sequence] for sequence in rows]
        most = 1 << (max(map(len, lists)) - 1).bit_length()
        table = [pages + [0] * (most - len(pages)) for pages in lists]
        return Batch(self, np.array(table, np.int64), np.array(places, np.int64))

    def release(self, sequence: Hashable) -> None:
        self._free += self._pages.pop(sequence, [])[::-1]
        self._lengths.pop(sequence, None)

    def copy(self, source: Hashable, target: Hashable, length: int) -> None:
        self.admit({target: length})
        pages = self._pages[target]
        for store in self._stores.values():
            store[:, pages] = store[:, self._pages[source][: len(pages)]]

    def store(
        self, owner: Hashable, heads: int, page: tuple[int, int], tile: np.dtype[Any]
    ) -> NDArray[Any]:
        """Return the owner's (heads, pages, *page) tiles."""
        if owner not in self._stores:
            self._stores[owner] = aligned((heads, self.room, *page), tile)
        return self._stores[owner]

    def _take_page(self) -> int:
        if not self._free:
            used, room = self.room, max(1, 2 * self.room)
            for owner, old in self._stores.items():
                # Room that is never written to takes no memory.
                new = aligned((len(old), room, *old.shape[2:]), old.dtype)
                new[:, :used] = old[:, :used]
                self._stores[owner] = new
            self.room = room
            self._free += reversed(range(used, room))
        return self._free.pop()
