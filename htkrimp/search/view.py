"""What a query is asked of. The search needs no more than this, so it also runs on a cluster."""

from array import array
from collections.abc import Hashable, Sequence
from typing import Any, Protocol

from ..core.binding import Budget, Pointer
from ..core.calendar import Calendar
from ..core.search import SUMMARY_BYTES, Batch, Memo, Summaries
from ..model.clock import Clock, Time
from ..model.parameters import Amount
from ..model.query import Extent, Query
from ..model.settings import Resources, Settings
from ..stream.stream import Stream
from .counting import Counting

SEED_BYTES = 200  # what Python holds for a seed, besides its text, while they are sorted
MEMO_FROM_TIDS = 200_000


class Tallier(Protocol):
    """Counts one query's batches, inside a `with` block."""

    tally_limit: int

    def __enter__(self) -> object: ...

    def __exit__(self, *exception: object) -> None: ...

    def __call__(self, batch: Batch) -> Pointer: ...


class StreamView(Protocol):
    """The transactions that a query is asked of: one stream, or shards of one."""

    budget: Budget
    settings: Settings
    resources: Resources
    clock: Clock
    closed_at: int | None
    """The time after which new labels were ignored, if any."""
    seconds_reading: float

    def extent(self, query: Query) -> Extent: ...

    def calendar(self, step: Amount, name: str) -> Calendar:
        """Cuts the stored times as `every` would. `name` is the option that gave the step."""

    def summaries(self) -> Summaries:
        """By id, with the stream's own at 0, and none at IGNORED. The caller may change them."""

    def find(self, labels: Sequence[Hashable]) -> "array[int]": ...

    def decode(self, ids: "array[int]") -> list[Any]: ...

    def counting(self, ids: "array[int]", query: Query) -> Tallier: ...

    def storage(self) -> tuple[int, int, int, int]:
        """Normal ints, interval ints, bitmap bytes and spilled bytes."""


class LocalView:
    """One stream as a StreamView. It must not be fed while this is in use."""

    def __init__(self, stream: Stream, end: Time | None = None, remember: bool = False) -> None:
        stream.flush()
        if isinstance(end, float) and stream.clock.kind == "number" and not stream.empty:
            stream.use_clock(Clock.for_time(end))
        self._stream = stream
        self._remember = remember
        self.store = store = stream.store
        self.span = store.prepare()
        self.budget, self.clock = stream.budget, stream.stored_clock
        self.settings, self.resources = stream.settings, stream.resources
        self.closed_at: int | None = store.state.closed_at if store.state.closed else None
        self.seconds_reading = stream.seconds_reading

    def find(self, labels: Sequence[Hashable]) -> "array[int]":
        return self.store.labels.find(labels)

    def extent(self, query: Query) -> Extent:
        after, last, start, end = self.span
        return query.extent(self.settings, self.clock, last - after, start, end, whole=not after)

    def calendar(self, step: Amount, name: str) -> Calendar:
        shifts = self.store.shifts()
        return Calendar.of(self.settings, self.clock, shifts, self.span.start, step, name)

    def summaries(self) -> Summaries:
        with self.budget.holding(self.store.state.ids * SUMMARY_BYTES):
            return Summaries.of(self.store, self.span)

    def decode(self, ids: "array[int]") -> list[Any]:
        with self.budget.holding(2 * self.store.labels.text_size(ids) + SEED_BYTES * len(ids)):
            return self.store.labels.decode(ids)

    def counting(self, ids: "array[int]", query: Query) -> Counting:
        stream, memo = self._stream, None
        # A tally holds for good only while the stream just grows, and nothing was left uncounted.
        lasting = not (self.settings.window or self.settings.every or query.overdue)
        if self._remember and lasting and self.resources.algorithm == "auto":
            if self.span.last >= MEMO_FROM_TIDS:
                stream.memo = stream.memo or Memo(
                    self.store, min(self.budget.limit // 16, 32 << 20)
                )
            memo = stream.memo
        return Counting(self.store, self.span, ids, self.resources.threads, memo)

    def storage(self) -> tuple[int, int, int, int]:
        return *self.store.storage(), self.store.state.spilled
