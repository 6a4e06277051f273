"""The one form in which every source with times or a table gives its transactions."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..core.ordering import TimedRows
from ..core.scanner import GROUP, JOINT, Dialect
from ..core.times import rescale
from ..model.clock import Clock
from ..model.errors import InputError
from .options import Options

PLACES = 1 << 40  # a row's place is its input's index times this, plus its line
Row = tuple[int, int, bytes, int]
"""A row of a batch: its time, its offset, its line and its place."""


class Places:
    def __init__(self) -> None:
        self.inputs: list[str] = []
        self._lined: list[bool] = []

    def begin(self, name: str, lined: bool) -> int:
        """The first place of a new input, which has either lines or rows."""
        self.inputs.append(name)
        self._lined.append(lined)
        return (len(self.inputs) - 1) * PLACES

    @property
    def name(self) -> str:
        """A name for all of the inputs together."""
        first, *others = self.inputs or ["the input"]
        return f"{first} and {len(others):,} more" if others else first

    def error(self, place: int, cause: str) -> InputError:
        index, line = divmod(place, PLACES)
        if self._lined[index]:
            return InputError(cause, self.inputs[index], line)
        return InputError(f"in row {line:,}, {cause}", self.inputs[index])


class Batch(NamedTuple):
    """Transactions that follow each other."""

    text: bytes
    """A line for each: its group, which may be empty, and its items, each ending in JOINT."""
    times: "array[int]" = array("q")
    offsets: "array[int]" = array("i")
    """The seconds by which each one's local time is ahead of UTC."""
    places: Sequence[int] = ()
    """Where each came from, as `Places` numbers them, unless they have since been sorted."""
    clock: Clock = Clock()

    @classmethod
    def of(cls, rows: Iterable[Row], clock: Clock) -> "Batch":
        times, offsets, lines, places = [*zip(*rows, strict=True)] or [()] * 4
        return cls(b"\n".join([*lines, b""]), array("q", times), array("i", offsets), places, clock)

    def rows(self) -> Iterator[Row]:
        places = self.places or [0] * len(self.times)
        return zip(self.times, self.offsets, self.text.split(b"\n")[:-1], places, strict=True)

    def timed_rows(self) -> TimedRows:
        return TimedRows(self.text, self.times, self.offsets)

    def on(self, clock: Clock) -> "Batch | None":
        """With its times in the ticks of that clock, if they fit it."""
        if clock._replace(scale=self.clock.scale) != self.clock:
            return None
        if clock.scale == self.clock.scale:
            return self
        times = self.times[:]
        fits = rescale(times, multiplier=clock.scale, divisor=self.clock.scale)
        return self._replace(times=times, clock=clock) if fits else None


class Batches(NamedTuple):
    """A part of a source. A batch may be empty."""

    batches: Iterator[Batch]
    dialect: Dialect
    """How the scanner reads their text: see `batch_dialect`."""
    live: bool = False
    late: int = 0
    """What a hold is to do with a row that is too late."""
    cut: bool = True
    """Whether the labels have been trimmed, and lists split. Those of a database have not."""
    with_ids: bool = False  # See Hooks.raw_rows.


def batch_dialect(options: Options) -> Dialect:
    roles, fold, mask = bytes([GROUP]) if options.by else b"", options.fold, options.mask
    return Dialect(True, "csv", JOINT, roles=roles, quotes=False, fold=fold, mask=mask)
