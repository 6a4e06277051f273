"""What a query returns. A result keeps compact arrays, and makes objects only when it is read."""

from array import array
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain, repeat
from operator import itemgetter
from typing import Any, Generic, NamedTuple, TypeVar, overload

from .clock import Clock, Gap, Time
from .parameters import format_amount

CHUNK = 2048  # itemsets that are made at a time
SHOWN = 10  # itemsets in a repr


class Itemset(NamedTuple):
    """Items in label order, how many transactions hold them all, and their longest absence."""

    items: tuple[Any, ...]
    support: int
    regularity: Gap


class Overdue(NamedTuple):
    """An itemset that was regular until `last_seen`. Its regularity is its present silence."""

    items: tuple[Any, ...]
    support: int
    regularity: Gap
    last_seen: Time


class Level(NamedTuple):
    """The rounds that counted itemsets of one length."""

    length: int
    candidates: int
    seconds: float


class Stats(NamedTuple):
    """What a query cost."""

    algorithm: str
    rounds: int
    candidates_counted: int
    candidates_verified: int
    pruned_by_support: int
    pruned_by_gap: int
    pruned_by_bound: int
    normal_ints: int
    interval_ints: int
    bitmap_bytes: int
    spilled_bytes: int
    peak_memory: int
    seconds_reading: float
    seconds_searching: float
    levels: tuple[Level, ...]  # only for k=None, which goes level by level


class Columns(NamedTuple):
    """Itemset i has the labels at items[bounds[i]:bounds[i + 1]]. Regularities are in ticks."""

    supports: "array[int]"
    regularities: "array[int]"
    bounds: "array[int]"
    items: "array[int]"


class Shortfall(NamedTuple):
    """Why a result has fewer than k itemsets."""

    reason: str
    suggested_gap: int | str | None = None


Row = TypeVar("Row", Itemset, Overdue)


class Result(Sequence[Row], Generic[Row]):
    """Itemsets in rank order. It owns its data, so it outlives its miner."""

    def __init__(
        self,
        columns: Columns,
        labels: Sequence[Hashable],
        clock: Clock,
        *,
        transactions: int,
        max_gap: Gap | None,
        stats: Stats,
        shortfall: Shortfall | None = None,
        overdue_at: int | None = None,
    ) -> None:
        self._columns = columns
        self._labels = labels
        self._clock = clock
        self._overdue_at = overdue_at
        self.transactions = transactions
        """How many transactions were mined."""
        self.max_gap = max_gap
        """The gap as it was resolved, or None."""
        self.stats = stats
        self.why = shortfall and shortfall.reason
        """If there are fewer than k itemsets: why, and what would help."""
        self.suggested_gap = shortfall and shortfall.suggested_gap
        """If a larger gap would give more: one to pass as max_gap."""

    def __len__(self) -> int:
        return len(self._columns.supports)

    def _rows(self, start: int, stop: int, labels: Sequence[Any]) -> Iterator[Row]:
        """Builds with no Python code for each itemset: that would cost more than finding them."""
        supports, ticks, bounds, items = self._columns
        ends = bounds[start : stop + 1].tolist()
        # One index more, so that itemgetter gives a tuple even for a single item.
        flat = itemgetter(0, *items[ends[0] : ends[-1]])(labels)
        offsets = list(map((1 - ends[0]).__add__, ends))
        gaps = ticks[start:stop]
        fields: list[Any] = [
            map(flat.__getitem__, map(slice, offsets, offsets[1:])),
            supports[start:stop],
            gaps if self._clock.gaps_are_ticks else map(self._clock.gap, gaps),
        ]
        if self._overdue_at is not None:
            fields.append(map(self._clock.time, map(self._overdue_at.__sub__, gaps)))
        row_type: Any = Itemset if self._overdue_at is None else Overdue
        return map(tuple.__new__, repeat(row_type), zip(*fields, strict=True))

    def _all_rows(self, labels: Sequence[Any]) -> Iterator[Row]:
        starts = range(0, len(self), CHUNK)
        return chain.from_iterable(self._rows(start, start + CHUNK, labels) for start in starts)

    def __iter__(self) -> Iterator[Row]:
        return self._all_rows(self._labels)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        try:
            places = range(len(self))[index]
        except IndexError:
            raise IndexError(f"the result has {len(self)} itemsets") from None
        if isinstance(places, int):
            return next(self._rows(places, places + 1, self._labels))
        if places and places.step == 1:
            return list(self._rows(places.start, places.stop, self._labels))
        return [self[place] for place in places]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Result | list | tuple):
            return NotImplemented
        return len(self) == len(other) and all(a == b for a, b in zip(self, other, strict=True))

    def __repr__(self) -> str:
        gap = "none" if self.max_gap is None else format_amount(self.max_gap)
        lines = [
            f"<Result: {len(self):,} itemsets of {self.transactions:,} transactions, max_gap {gap}"
        ]
        lines += (f"  {row!r}" for row in self[:SHOWN])
        if len(self) > SHOWN:
            lines.append(f"  ... and {len(self) - SHOWN:,} more")
        if self.why:
            lines.append(f"  {self.why}")
        return "\n".join(lines) + ">"
