"""A batch is the one form in which every source with times or a table gives its transactions."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..core.ordering import TimedRows
from ..core.scanner import GROUP, JOINT, Dialect
from ..core.times import rescale
from ..model.clock import Clock
from ..model.errors import InputError
from .options import Options

PLACES = 1 << 40  # A row's place is its input's index times this, plus its line.
Row = tuple[int, int, bytes, int]
"""A row of a batch is its time, its offset, its line and its place."""


class Places:
    def __init__(self) -> None:
        self.inputs: list[str] = []
        self._lined: list[bool] = []

    def begin(self, name: str, lined: bool) -> int:
        """Returns the first place of a new input, which has either lines or rows."""
        self.inputs.append(name)
        self._lined.append(lined)
        return (len(self.inputs) - 1) * PLACES

    @property
    def name(self) -> str:
        """Returns one name for all of the inputs together."""
        first, *others = self.inputs or ["the input"]
        return f"{first} and {len(others):,} more" if others else first

    def error(self, place: int, cause: str) -> InputError:
        index, line = divmod(place, PLACES)
        if self._lined[index]:
            return InputError(cause, self.inputs[index], line)
        return InputError(f"in row {line:,}, {cause}", self.inputs[index])


class Batch(NamedTuple):
    """A batch holds transactions that follow each other."""

    text: bytes
    """Each has a line: its group, which may be empty, and its items, each ending in JOINT."""
    times: "array[int]" = array("q")
    offsets: "array[int]" = array("i")
    """Each one's local time is so many seconds ahead of UTC."""
    places: Sequence[int] = ()
    """These say where each came from, as `Places` numbers them. Not every batch has them."""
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
        """Returns the batch with its times in that clock's ticks, or None if they do not fit."""
        if clock._replace(scale=self.clock.scale) != self.clock:
            return None
        if clock.scale == self.clock.scale:
            return self
        times = self.times[:]
        fits = rescale(times, self.clock.scale, clock.scale)
        return self._replace(times=times, clock=clock) if fits else None


class Batches(NamedTuple):
    """Batches are one kind of a source's parts. A batch may be empty."""

    batches: Iterator[Batch]
    dialect: Dialect
    """The scanner reads their text in this dialect: see `batch_dialect`."""
    live: bool = False
    late: int = 0
    """This tells a hold what to do with a row that is too late."""
    cut: bool = True
    """If true, the labels have been trimmed, and lists split. Those of a database have not."""
    with_ids: bool = False  # See Hooks.raw_rows.


def batch_dialect(options: Options) -> Dialect:
    roles, fold, mask = bytes([GROUP]) if options.by else b"", options.fold, options.mask
    return Dialect(True, "csv", JOINT, roles=roles, quotes=False, fold=fold, mask=mask)
