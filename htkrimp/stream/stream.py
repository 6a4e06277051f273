"""A store with its clock, and the transactions that wait to cross into it in one batch."""

from array import array
from collections.abc import Hashable, Sequence
from datetime import tzinfo
from typing import Any

from ..core.binding import Budget
from ..core.search import Memo
from ..core.store import Store
from ..core.transfer import Join, export
from ..model.clock import KIND_NAMES, Clock, Time, kind_of
from ..model.engines import engine_for
from ..model.errors import OptionError
from ..model.settings import Resources, Settings
from ..model.zones import mixed_zones, offset_at, offset_of

BATCH_ITEMS = 16_384
"""A call into C costs as much as 20 items do, and a larger batch than this leaves the cache."""
ROW_WEIGHT = 26
"""A row counts as this many items more, so a batch is gone before the collector looks at it."""


def _backwards(time: Time, newest: Time) -> ValueError:
    return ValueError(f"times must not decrease, but {time} comes after {newest}")


def _late_start(start: Time, first: Time) -> ValueError:
    return OptionError("start", f"({start}) is after the first time, {first}")


class Stream:
    """Its miner's lock guards it, but for appends to `waiting` while there are no times."""

    def __init__(self, settings: Settings, resources: Resources) -> None:
        self.settings = settings
        self.resources = resources
        self.budget = Budget(resources.memory_limit)
        self.store = self._new_store()
        self.clock = Clock()
        self.waiting: list[Sequence[Hashable]] = []
        self.waiting_times: list[int] = []
        self.waiting_offsets: list[int] = []
        self.memo: Memo | None = None
        self.torn = False
        """A join failed half way, so the store is not to be used again."""
        self.seconds_reading = 0.0
        self.notes: dict[str, Any] = {}

    def _new_store(self) -> Store:
        return Store(self.budget, engine_for(self.resources.algorithm), self.resources.spill_dir)

    @property
    def empty(self) -> bool:
        return not (self.waiting or self.store.state.transactions)

    @property
    def zone(self) -> tzinfo | None:
        """The zone that overrules the times' own. Those with none are local already."""
        return None if self.clock.kind == "naive" else self.settings.timezone

    @property
    def stored_clock(self) -> Clock:
        return self.settings.stored_clock(self.clock, self.store.shifts())

    def use_clock(self, needed: Clock) -> None:
        """Makes the clock able to hold times that need that one. The first transaction decides."""
        if self.empty:
            clock = self.settings.clock_for(needed)
            self.store.configure(self.settings.in_ticks(clock))
            self.clock = clock
        elif needed.kind != self.clock.kind:
            raise ValueError(
                f"the stream so far has {KIND_NAMES[self.clock.kind]},"
                f" so it cannot go on with {KIND_NAMES[needed.kind]}"
            )
        elif needed.scale > self.clock.scale:
            self._refine(needed)

    def _refine(self, clock: Clock) -> None:
        """Whole-number times are held as they are, so the first fraction has them all rewritten."""
        self.flush()
        for ticks in (self.store.state.origin, self.store.state.newest):
            clock.ticks(self.clock.time(ticks))
        store = self._new_store()
        store.configure(self.settings.in_ticks(clock))
        Join(store, clock.scale // self.clock.scale).run(export(self.store))
        old, self.store, self.clock, self.memo = self.store, store, clock, None
        old.close()

    def check_next(self, ticks: int) -> None:
        """Raises unless a transaction at this time may come next."""
        if not self.empty:
            newest = self.waiting_times[-1] if self.waiting_times else self.store.state.newest
            if ticks < newest:
                raise _backwards(self.clock.time(ticks), self.clock.time(newest))
        elif (start := self.settings.start) is not None and ticks < self.clock.ticks(start):
            raise _late_start(start, self.clock.time(ticks))

    def check_followed_by(self, later: "Stream") -> None:
        """Raises unless another stream's times, on this one's clock, may come next."""
        ours, theirs, state = self.stored_clock, later.stored_clock, later.store.state
        self.clock.ticks(later.clock.time(state.newest))  # which must be within range
        first = state.origin * (ours.scale // theirs.scale)
        if not self.empty:
            if first >= self.store.state.last:
                return
            if ours.local and state.newest >= self.store.state.newest:
                raise mixed_zones(theirs.time(state.origin), "every")
            raise _backwards(theirs.time(state.origin), self.clock.time(self.store.state.newest))
        if (start := self.settings.start) is not None:
            ours = ours._replace(local=theirs.local)
            if first < self.settings.buckets(ours).floor(ours.ticks(start)):
                raise _late_start(start, theirs.time(state.origin))

    def add_timed(self, row: Sequence[Hashable], time: Time) -> None:
        times, clock = self.waiting_times, self.clock
        offsets, count = self.waiting_offsets, len(self.waiting)
        del times[count:], offsets[count:]  # left by an interrupt among the last lines
        # Most times follow another, and fit the clock as it is.
        if not times or kind_of(time) != clock.kind or (type(time) is float and clock.scale == 1):
            self.use_clock(Clock.for_time(time))
        ticks = self.clock.ticks(time)
        if not times or ticks < times[-1]:
            self.check_next(ticks)
        offset = offset_of(time)
        if self.zone:
            offset = offset_at(self.zone, ticks)
        if offset != (offsets[-1] if offsets else None) and not self.empty:
            self.flush()
            buckets = self.settings.buckets(self.clock)
            if buckets.local and ticks + offset * 10**6 < self.store.state.last:
                raise mixed_zones(time, "every")
        times.append(ticks)
        offsets.append(offset)
        self.waiting.append(row)

    def flush(self) -> int:
        """Passes the waiting transactions on, and returns how many items they had.

        After any failure each is there or here, not both.
        """
        if not (rows := self.waiting[:]):
            return 0
        store = self.store
        store.settle()
        lengths = list(map(len, rows))
        times = array("q", self.waiting_times[: len(rows)]) if self.clock.timed else None
        offsets = array("i", self.waiting_offsets[: len(rows)]) if times else None
        appends, taken = store.state.appends, slice(len(rows))
        try:
            ids = store.labels.intern(rows, sum(lengths))
            store.append(ids, array("I", lengths), times, offsets)
        finally:
            if store.state.appends != appends:  # no call in here, where Ctrl-C could come between
                del self.waiting[taken], self.waiting_times[taken], self.waiting_offsets[taken]
        store.tidy()
        return len(ids)

    def append_alike(self, rows: Sequence[Any]) -> int | None:
        """Takes untimed rows uncopied if they are all text or all ints, and gives their size."""
        self.flush()
        self.use_clock(Clock())
        lengths = list(map(len, rows))
        ids = self.store.labels.intern_alike(rows, sum(lengths))
        if ids is None:
            return None
        self.store.append(ids, array("I", lengths), None)
        self.store.tidy()
        return len(ids)
