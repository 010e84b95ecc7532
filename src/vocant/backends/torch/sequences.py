"""A static cache of keys and values, over which a decoding step replays as one CUDA graph."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vocant.backends import Network
from vocant.backends.torch.attention import Step

MOST_REPLAYED_ROWS = 16  # of one sequence; more than that is a prompt
REACH_STEP = 512  # positions; a graph serves every step up to the next multiple
SLOT, POSITION, TOKENS = 0, 1, slice(2, None)  # the columns of a row


class StaticSequences:
    """Each sequence has a slot. Slot 0 takes the rows that pad a step to a recorded size."""

    def __init__(self, network: Network, device: torch.device) -> None:
        self._network, self._device = network, device
        self._places: dict[Hashable, tuple[int, int]] = {}  # slot and length
        self._room = (0, 0)  # slots and positions
        self._stores: dict[object, Tensor] = {}
        self._replays: dict[tuple[int, ...], Replay] = {}

    def extend(self, tokens: NDArray[np.int64], rows: Mapping[Any, int]) -> Tensor:
        places = np.concatenate([self._claim(*each) for each in rows.items()])
        table, last_slot = np.column_stack([places, tokens]), int(places[:, SLOT].max())
        self._make_room(_power_of_two(last_slot) + 1, _power_of_two(_reach(table)))
        feeds = np.split(table, np.cumsum(list(rows.values()))[:-1])
        short = [feed for feed in feeds if len(feed) <= MOST_REPLAYED_ROWS]
        replayed = iter(self._replay(short) if short else ())
        return torch.stack([
            next(replayed) if len(feed) <= MOST_REPLAYED_ROWS
            else self._run(_reach(feed), torch.tensor(feed[None], device=self._device))[0, 0]
            for feed in feeds
        ])  # fmt: skip

    def copy(self, source: Hashable, target: Hashable, length: int) -> None:
        slot = int(self._claim(target, length)[0, SLOT])
        self._make_room(_power_of_two(slot) + 1, 0)
        for store in self._stores.values():
            store[:, slot, :length] = store[:, self._places[source][0], :length]

    def release(self, sequence: Hashable) -> None:
        if place := self._places.pop(sequence, None):
            for store in self._stores.values():  # a mask does not hide what is not a number
                store[:, place[0]] = 0

    def _claim(self, sequence: Hashable, rows: int) -> NDArray[np.int64]:
        """Return the (slot, position) of each of a sequence's next rows."""
        if sequence not in self._places:
            taken = {slot for slot, _ in self._places.values()}
            self._places[sequence] = next(slot for slot in count(1) if slot not in taken), 0
        slot, length = self._places[sequence]
        self._places[sequence] = slot, length + rows
        return np.column_stack([np.full(rows, slot), length + np.arange(rows)])

    def _make_room(self, slots: int, positions: int) -> None:
        room = max(slots, self._room[0]), max(positions, self._room[1])
        if room != self._room:
            self._replays.clear()  # they hold the old addresses
            more = (0, 0, 0, 0, 0, room[1] - self._room[1], 0, room[0] - self._room[0])
            for owner, store in self._stores.items():
                self._stores[owner] = torch.nn.functional.pad(store, more)
            self._room = room

    def _store(self, owner: object, heads: int, size: int) -> Tensor:
        if owner not in self._stores:
            self._stores[owner] = torch.zeros(2, *self._room, heads, size, device=self._device)
        return self._stores[owner]

    def _replay(self, feeds: list[NDArray[np.int64]]) -> Tensor:
        """Each row goes as a sequence of its own, so that one graph serves any mix of feeds."""
        rows = np.concatenate(feeds)
        padded = torch.from_numpy(np.pad(rows, [(0, _power_of_two(len(rows)) - len(rows)), (0, 0)]))
        key = (reach := _reach(rows), *padded.shape)
        if key not in self._replays:
            first = padded[:, None].to(self._device)
            sibling = next(iter(self._replays.values()), None)
            self._replays[key] = Replay(partial(self._run, reach), first, sibling)
        lasts = np.cumsum([len(feed) for feed in feeds]) - 1
        return self._replays[key](padded[:, None])[lasts.tolist(), 0]

    def _run(self, reach: int, rows: Tensor) -> Tensor:
        """rows: (sequences, time, columns)."""
        step = Step(self._store, rows[:, :1, SLOT], rows[..., POSITION], reach)
        states: Tensor = self._network(rows[..., TOKENS], step)
        return states


class Replay:
    """A function of one tensor, recorded once if that is on a CUDA device.

    It shares its memory with its `sibling`, so a result lasts only until either is called.
    """

    def __init__(
        self, function: Callable[[Tensor], Tensor], first: Tensor, sibling: Replay | None
    ) -> None:
        self._function, self._input = function, first
        self._graph = torch.cuda.CUDAGraph() if first.is_cuda else None
        if self._graph:
            with torch.cuda.device(first.device):
                # A rehearsal on a side stream makes the allocations that must outlive the graph.
                stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
                stream.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(stream):
                    function(first)
                torch.cuda.current_stream().wait_stream(stream)
                pool = sibling._graph.pool() if sibling and sibling._graph else None
                # Other threads may be running the codec meanwhile.
                with torch.cuda.graph(self._graph, pool, stream, capture_error_mode="thread_local"):
                    self._output = function(first)

    def __call__(self, values: Tensor) -> Tensor:
        self._input.copy_(values)
        if self._graph is None:
            return self._function(self._input)
        self._graph.replay()
        return self._output


def _reach(rows: NDArray[np.int64]) -> int:
    return (int(rows[:, POSITION].max()) // REACH_STEP + 1) * REACH_STEP


def _power_of_two(least: int) -> int:
    return 1 << int(least - 1).bit_length()
