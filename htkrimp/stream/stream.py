"""Joins a store to its clock, and checks each transaction on its way in."""

from collections.abc import Hashable
from datetime import tzinfo
from functools import partial
from typing import Any

from ..core.binding import Budget, Gate, TooLate
from ..core.labels import group_label
from ..core.ordering import REFUSED
from ..core.store import Store
from ..model.account import Account
from ..model.clock import KIND_NAMES, MOST_SECONDS, Clock, Time, not_seconds, on_clock, too_late
from ..model.errors import OptionError, advice, option
from ..model.names import Names
from ..model.order import whole_number
from ..model.settings import Resources, Settings, clock_to_hold
from ..model.transactions import is_missing
from ..model.zones import Steady, mixed_zones, offset_of, steady_around
from ..sources.base import UNGROUPED
from .holding import StoreHold


def late_start(start: Time, first: Time) -> ValueError:
    return OptionError(
        "start",
        f"({start}) is after the first time, {first}. It only says where the first gap begins:"
        f" to leave out earlier rows, use {option('where')}",
    )


def _how_to_forget(settings: Settings) -> str:
    """Says what would let a miner with these settings hold fewer labels."""
    if settings.window is not None:
        return f"shorten the {option('window')}"
    gap = ""
    if settings._replace(max_gap=1, history=False).drops_items:
        if settings.absolute_gap is None:
            gap = f" or a {option('max_gap')} that is not a share"
        elif settings.history:
            gap = f" or without {advice(history=True)}"
    return f"let the miner forget labels, with a {option('window')}{gap}"


class Stream:
    """A stream may be used only by the thread that is inside its Guard."""

    def __init__(self, settings: Settings, resources: Resources) -> None:
        self.settings = settings
        self.resources = resources
        self.budget = Budget(resources.memory_limit, partial(_how_to_forget, settings))
        self.store = Store(self.budget, resources.engine, resources.spill_dir)
        self.clock = Clock()
        self._kept: tuple[list[Hashable], int, int] | None = None  # See `add`.
        self._steady: Steady | None = None
        # These are the ticks of the last row added here, and the store's `appends` after it.
        self._previous: tuple[int | None, int] = None, -1
        self.torn = False
        """A join failed half way, so the store is not to be used again."""
        self.hold: StoreHold | None = None
        """Transactions wait here under `reorder`, once the first has come."""
        self.seconds_reading = 0.0
        self.notes: dict[str, Any] = {}
        self.names: Names = {}
        self.account = Account()
        """The account says how the sources that this process has fed it were read."""
        self.group_type: type | None = None
        """The first group, if any, decides whether a reader's group 7 is an `int` or a `str`."""
        self.has_tail = False
        """A stream has a tail if a state keeps some of its transactions beside it."""

    def use_groups(self, kind: type | None) -> None:
        """Says what the transactions that come next have for a group. The first ones decide."""
        if self.begun or self.has_tail:
            if bool(kind) == bool(self.group_type):
                return
            cause = "have no group, and these have" if kind else "each have a group, and these lack"
            problem = f"is for all transactions or for none, but those so far {cause} one"
            raise OptionError("by", problem)
        if kind and self.settings.every and isinstance(self.settings.window, int):
            raise OptionError(
                "window",
                f"must be a duration beside {option('by')} and {option('every')},"
                " as each group has buckets of its own",
            )
        if kind:  # A group may start late or lapse, and is stored as an item.
            self.settings = self.settings._replace(history=True)
            if self.store.state.closed:  # After `follow_only` it would admit no group.
                self.store = Store(self.budget, self.resources.engine, self.resources.spill_dir)
        self.group_type = kind

    def _configure(self, store: Store, clock: Clock) -> None:
        store.configure(self.settings.in_ticks(clock) | {"apart": bool(self.group_type)})

    @property
    def empty(self) -> bool:
        return not (self._kept or self.store.state.transactions)

    @property
    def transactions(self) -> int:
        if self.settings.every:  # A row that was kept may or may not begin a bucket.
            self.flush()
        return int(self.store.state.transactions) + (1 if self._kept else 0)

    @property
    def held(self) -> int:
        return self.hold.count if self.hold else 0

    @property
    def begun(self) -> bool:
        """Says whether it has or holds a transaction, which has settled the kind of its times."""
        return bool(self.held) or not self.empty

    @property
    def zone(self) -> tzinfo | None:
        return self.clock.calendar_zone(self.settings.timezone)

    def times_so_far(self) -> tuple[Clock | None, tuple[int, int] | None]:
        """Returns the clock, and the ticks and the offset of the newest time, for a source."""
        if not (self.begun and self.clock.timed):
            return None, None
        newest, shifts = self.store.state.newest, self.store.shifts()
        if self.hold and self.held:
            newest = self.clock.rescaled(self.hold.state.clock, self.hold.clock)
        return self.clock, (newest, shifts[-1].offset if shifts else 0)

    @property
    def stored_clock(self) -> Clock:
        """Returns the clock for a query, with all that the times so far have shown."""
        clock, state = self.clock, self.store.state
        if clock.kind == "number":
            large = abs(state.origin) > MOST_SECONDS * clock.scale
            clock = clock._replace(
                fractions=clock.scale > 1 and bool(state.fractions),
                beyond_seconds=large and not self.settings.in_seconds,
            )
        return self.settings.stored_clock(clock, self.store.shifts())

    def use_clock(self, needed: Clock) -> None:
        """Makes the clock able to hold times that need that one. The first transaction decides."""
        if not self.begun:
            clock = self.settings.clock_for(needed)
            self._configure(self.store, clock)
            self.clock, self.hold = clock, None
            return
        self.clock.check_followed_by(needed)
        if needed.scale > self.clock.scale:
            self._refine(Clock(needed.kind, needed.scale))

    def _refine(self, clock: Clock) -> None:
        """Whole-number times are held as they are, so the first fraction has them all rewritten."""
        from ..core.transfer import Join, export

        self.flush()
        for ticks in (self.store.state.origin, self.store.state.newest):
            clock.ticks(self.clock.time(ticks))
        store = Store(self.budget, self.resources.engine, self.resources.spill_dir)
        self._configure(store, clock)
        Join(store, clock.scale // self.clock.scale).run(export(self.store))
        if hold := self.hold:  # It is copied, so that a failure leaves the stream as it was.
            hold = StoreHold(self.budget, self.settings.reorder, self.hold.clock)
            hold.restore(self.hold.export())
            hold.attach(store, clock, self.hold.labels_in(self.store))
        old, self.store, self.clock, self.hold = self.store, store, clock, hold
        old.close()

    def check_start(self, ticks: int) -> None:
        if (start := self.settings.start) is not None and ticks < self.clock.ticks(start):
            raise late_start(start, self.clock.time(ticks))

    def _off_calendar(self, time: Time) -> ValueError:
        if not self.clock.whole_days:
            return mixed_zones(time, "every")
        return ValueError(
            f"the first times were dates alone, to which {option('timezone')} does not apply,"
            f" but {time} has a time of day: write those dates with 00:00"
        )

    def refusal(self, ticks: int, from_reader: bool = False) -> ValueError:
        """Returns an error that says why the core has refused a transaction at this time."""
        time, newest = self.clock.time(ticks), self.store.state.newest
        if self.hold:
            try:
                self.hold.clock.ticks(time)
            except ValueError as error:
                return error
            newest = self.clock.rescaled(self.hold.state.clock, self.hold.clock)
        elif ticks >= newest:
            return self._off_calendar(time)
        cause = too_late(time, self.clock.time(newest), self.settings.reorder, from_reader)
        return ValueError(cause)

    # ---- Transactions from Python ----

    def _check_time(self, time: Time | None) -> tuple[int, int]:
        """Returns the ticks and the offset of a time, if it may come next."""
        if time is None:
            self.use_clock(Clock())
            return 0, 0
        needed = Clock.for_time(time, self.settings.timezone)
        self.use_clock(needed._replace(zone=self.clock.zone) if self.begun else needed)
        large = self.empty and isinstance(time, int | float) and abs(time) > MOST_SECONDS
        if large and self.settings.in_seconds:
            raise not_seconds(self.settings.needing_seconds[0])
        previous, appends = self._previous
        if self.clock.zone and appends != self.store.state.appends:
            previous = (self.times_so_far()[1] or [None])[0]
        ticks = self.clock.ticks_after(time, previous)
        if self.empty:
            self.check_start(ticks)
        if hold := self.hold_for(ticks, REFUSED):
            hold.clock.ticks(time)  # This raises if it is out of range.
        if not (zone := self.zone):
            return ticks, offset_of(time)
        if not (self._steady and self._steady.since <= ticks < self._steady.until):
            self._steady = steady_around(zone, ticks, unrepeated=bool(self.clock.zone))
        return ticks, self._steady.offset

    def add(self, row: list[Hashable], time: Time | None, *group: Any, keep: bool = False) -> None:
        """Adds a transaction with its group if it has one, or leaves the stream as it was.

        `keep` is for a row that its source cannot give again. With no room, it waits for `flush`.
        """
        self.flush()
        if group:
            row = [*row, group_label(*group)]
            self.use_groups(str if whole_number(*group) is None else int)
            if is_missing(*group):
                return self.account.count(1, *UNGROUPED)
        else:
            self.use_groups(None)
        ticks, offset = self._check_time(time)
        try:
            self.store.append(row, ticks, offset)
        except TooLate:
            raise self.refusal(ticks) from None
        except MemoryError:
            self._kept = (row, ticks, offset) if keep else None
            raise
        self._previous = ticks, self.store.state.appends

    # ---- Transactions that are held ----

    def hold_for(self, ticks: int, late: int) -> StoreHold | None:
        """Returns the hold of `reorder`, if any, ready for a row at this time and with `late`."""
        if not self.settings.reorder:
            return None
        if not self.hold:
            hold = StoreHold(self.budget, self.settings.reorder, clock_to_hold(self.clock, ticks))
            hold.attach(self.store, self.clock, {})
            self.hold = hold
        self.release_ready()
        self.hold.rules.late = late
        return self.hold

    def release_ready(self) -> None:
        try:
            self.store.release_held()
        except TooLate:  # It is refused now, as it would have been at once with no hold.
            assert self.hold
            raise self._off_calendar(self.hold.clock.time(self.hold.pop())) from None

    def release_held(self) -> None:
        """Adds all that `reorder` holds, as no earlier transaction is to come."""
        if self.hold:
            self.flush()
            self.hold.flush()
            self.release_ready()
            self.tidy()

    def wait_until(self, now: Time) -> Time | None:
        """Adds the rows that are ready by `now`. If some are left, says up to when it has all."""
        if not (self.hold and self.held):
            return None
        hold, clock = self.hold, self.hold.clock
        time = on_clock(now, clock, self.settings.timezone)
        ticks = clock.ticks_after(time, hold.state.clock, "now")
        hold.wait(ticks)
        self.release_ready()
        return clock.time(ticks - hold.rules.delay) if self.held else None

    # ---- Between calls ----

    def flush(self) -> None:
        """Adds the transaction that was kept, if any. It ends up there or here, not both."""
        if self._kept:
            row, ticks, offset = self._kept
            self.store.tidy()
            appends = self.store.state.appends
            try:
                self.store.append(row, ticks, offset)
            except TooLate:
                self._kept = None
                raise self.refusal(ticks) from None
            finally:
                if self.store.state.appends != appends:  # No call here gives Ctrl-C an opening.
                    self._kept = None

    def tidy(self) -> None:
        self.flush()
        self.store.tidy()

    def open(self, gate: Gate) -> None:
        """Lets the transactions that are like the one just added pass the gate."""
        if self.empty and (self.settings.start is not None or not self.held):
            return  # The next row may have to be checked against `start`, or to choose the clock.
        zone = self._steady if self._steady and self.zone else ()
        kind = list(KIND_NAMES).index(self.clock.kind)
        grouped = bool(self.group_type)
        gate.open(self.store.labels.vocabulary(), grouped, kind, self.clock.scale, *zone)
