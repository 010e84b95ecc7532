"""Spare a stream's overlapping windows the work that earlier ones have done."""

from dataclasses import dataclass, field

from vocant.backends import Array, Backend, Layer


@dataclass
class Memory:
    """What layers made of a window's first frames, when the window before it had them."""

    handed_on: range = range(0)  # this window's frames with which the next will begin
    # Rows, after the number that their first frame has in the window that will read them.
    made: dict[Layer, tuple[int, Array]] = field(default_factory=dict)


@dataclass(frozen=True)
class Local:
    """A layer that sees only so many frames each way, and so need not go over remembered ones."""

    ops: Backend
    layer: Layer
    reach: int

    def __call__(self, x: Array, memory: Memory | None, frame: int = 0) -> Array:
        """With a memory, x is (time, channels), from this frame of its window on.

        It must begin no earlier in the stream than the last x did.
        """
        if memory is None:
            return self.layer(x)
        first, rows = memory.made.get(self.layer, (frame, ()))
        earlier = rows[frame - first :]
        skipped = max(0, len(earlier) - self.reach)
        y = self.layer(x[skipped:])[len(earlier) - skipped :]
        y = self.ops.joined(earlier, y) if len(earlier) else y

        start, stop = memory.handed_on.start - frame, memory.handed_on.stop - frame
        kept = self.ops.joined(y[max(0, start) : max(0, stop)])  # a view would hold all of y
        memory.made[self.layer] = max(0, -start), kept
        return y
