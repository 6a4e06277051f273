"""What a monitor holds, and all that changes it. `Monitor` and the command both stand on this."""

import threading
from collections.abc import Hashable, Iterable, Iterator
from copy import deepcopy
from datetime import date, datetime, timedelta, timezone, tzinfo
from itertools import groupby, product
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from ..core.binding import Budget, TooLate
from ..core.ordering import REFUSED, RETIMED, Hold
from ..core.times import NEVER, offsets_in
from ..core.transfer import Piece, take
from ..core.watcher import Census, RawEvent, Watcher
from ..model.clock import Clock, Gap, Time, given_time
from ..model.order import label_key, twin_of
from ..model.present import Present, on_clock, parse_end
from ..model.reordering import clock_to_hold, too_late
from ..model.transactions import copy_transaction, is_missing
from ..model.zones import offset_at, offset_of
from ..sources.base import Source
from ..sources.batch import Batch
from ..stream.storing import clock_from, refuse_unknown, settings_piece
from .labels import END, Codes
from .rules import Rules

HOLDER = "Monitor"


class Event(NamedTuple):
    """An item has fallen silent, or is back. With no items, it is the whole stream."""

    event: Literal["silent", "back"]
    items: tuple[Any, ...]
    group: Any
    time: Time
    last_seen: Time
    period: Gap


Event.__module__ = Census.__module__ = "htkrimp"  # as pickles name them


class Watch:
    """It has no core until the first time shows what the clock is. Any thread may call it."""

    def __init__(self, rules: Rules, memory_limit: int) -> None:
        self.rules = rules
        self.budget = Budget(memory_limit)
        self.clock: Clock | None = None
        self.core: Watcher | None = None
        self.codes = Codes()
        self.like: Time | None = None
        """The last time that came from Python: those of events have its type and zone."""
        self._previous: int | None = None  # The ticks of that time.
        self.undelivered: list[RawEvent] = []
        """Events that a failure kept from being taken, and that a save has to hold."""
        self.notes: dict[str, Any] = {}
        self.lock = threading.RLock()

    def use_clock(self, clock: Clock) -> Watcher:
        if self.core is None:
            rules, delay = self.rules.in_ticks(clock)
            self.core = Watcher(self.budget, rules, Hold(self.budget, delay))
            self.clock = clock
        assert self.clock
        self.clock.check_followed_by(clock)
        return self.core

    @property
    def _zone(self) -> tzinfo | None:
        return self.clock and self.clock.calendar_zone(self.rules.timezone)

    @property
    def newest(self) -> int | None:
        """In ticks."""
        clock = self.core.hold.state.clock if self.core else NEVER
        return None if clock == NEVER else int(clock)

    @property
    def rows_taken(self) -> int:
        """Those that were not late."""
        if not self.core:
            return 0
        state = self.core.hold.state
        retimed = self.core.hold.rules.late == RETIMED
        return int(state.rows if retimed else state.rows - state.late_rows)

    # ---- Events ----

    def _time(self, clock: Clock, ticks: int, offset: int) -> Time:
        time = clock.time(ticks)
        if not isinstance(time, datetime):
            return float(time) if isinstance(self.like, float) else time
        if clock.kind == "naive":
            return time.date() if type(self.like) is date else time
        zone = self._zone or getattr(self.like, "tzinfo", None)
        return time.astimezone(zone or timezone(timedelta(seconds=offset)))

    def _event(self, clock: Clock, raw: RawEvent) -> Event:
        group, _, item = (raw.label or b"").partition(END)
        return Event(
            "back" if raw.back else "silent",
            (self.codes.label(item),) if raw.label else (),
            self.codes.label(group) if group else None,
            self._time(clock, raw.time, raw.offset),
            self._time(clock, raw.last_seen, raw.offset),
            clock.gap(raw.period),
        )

    def _in_order(self, raws: list[RawEvent]) -> list[Event]:
        """Silences that are found together go by time and label, not as the heap has them."""
        events: list[Event] = []
        for back, run in groupby(raws, attrgetter("back")):
            made = [self._event(self.clock or Clock(), raw) for raw in run]
            events += made if back or len(made) == 1 else sorted(made, key=_by_time_and_label)
        return events

    def take_events(self) -> list[Event]:
        with self.lock:
            if not self.core or not (raws := self.undelivered + self.core.events()):
                return []
            events = self._in_order(raws)
            self.core.clear()
            self.undelivered.clear()
            return events

    def silent(self) -> list[Event]:
        with self.lock:
            return self._in_order(self.core.silent()) if self.core else []

    def census(self) -> Census:
        with self.lock:
            return self.core.census() if self.core else Census()

    def export(self, core: Watcher) -> tuple[bytes, bytes]:
        """The hold and the tracks. The labels that they and the events do not use are let go."""
        self.undelivered += core.events()
        core.clear()
        held, tracks = core.hold.export(), core.export()
        labels = [raw.label or b"" for raw in self.undelivered]
        self.codes.keep_only_those_in(END.join([held, tracks, *labels]))
        return held, tracks

    # ---- Feeding. Events wait for `take_events`. ----

    def _code(self, label: Hashable) -> bytes:
        return b"" if is_missing(label) else self.codes.of(label)

    def add(self, items: Iterable[Hashable], time: Any, group: Hashable = None) -> None:
        row, moment = copy_transaction(items), given_time(time)
        with self.lock:
            if not (core := self.core):
                first = Clock.for_time(moment, self.rules.timezone)
                core = self.use_clock(clock_to_hold(first, first.ticks(moment)))
            assert self.clock
            ticks = self.clock.ticks_after(moment, self._previous or self.newest)
            zone, hold = self._zone, core.hold
            if len(self.codes.kept) >= self.codes.sweep_at:
                self.export(core)
            codes = [self.codes.of(item) for item in row if not is_missing(item)]
            text = END.join([self._code(group), *codes, b""])
            hold.rules.late, hold.rules.checks_jumps = REFUSED, bool(self.rules.reorder)
            try:
                hold.put(ticks, offset_at(zone, ticks) if zone else offset_of(moment), text)
            except TooLate:
                raise ValueError(self._too_late(ticks)) from None
            self.like, self._previous = time if type(time) in (float, date) else moment, ticks
            core.follow()

    def _too_late(self, ticks: int) -> str:
        assert self.clock
        newest = self.clock.time(self.newest or 0)
        return too_late(self.clock.time(ticks), newest, self.rules.reorder)

    def add_batch(self, batch: Batch, late: int, source: Source) -> None:
        """`late` is what becomes of a row that is too late."""
        with self.lock:
            core = self.core or self.use_clock(clock_to_hold(batch.clock, batch.times[0]))
            assert self.clock
            batch = source.on_clock(batch, self.clock)
            if self._zone:
                batch = batch._replace(offsets=offsets_in(self._zone, batch.times))
            core.hold.rules.late, core.hold.rules.checks_jumps = late, True
            self.like = self._previous = None
            try:
                core.follow(rows := batch.timed_rows())
            except TooLate:
                raise source.error(
                    self._too_late(batch.times[rows.taken]), batch, rows.taken
                ) from None

    def check(self, now: Any) -> None:
        moment = parse_end(now, "now")
        if self.clock:
            if isinstance(moment, Present):
                moment = on_clock(moment, self.clock, self.rules.timezone)
            self.wait(self.clock.ticks_after(moment, self.newest, "now"))

    def wait(self, ticks: int) -> None:
        with self.lock:
            if self.core:
                self.core.hold.wait(ticks)
                self.core.follow()

    def flush(self) -> None:
        """Follows the rows that are held, as no earlier one is to come."""
        with self.lock:
            if self.core:
                self.core.hold.flush()
                self.core.follow()

    def forget(self, items: Iterable[Hashable] | None, group: Hashable) -> int:
        """A label that it lacks finds its twin."""
        labels = [None] if items is None else copy_transaction(items)
        with self.lock:
            if not (core := self.core):
                return 0
            count = 0
            for label in labels:
                pairs = product((group, twin_of(group)), (label, twin_of(label)))
                codes = (END.join(map(self._code, pair)) for pair in pairs)
                count += next(filter(None, (core.forget(it, items is None) for it in codes)), 0)
            return count

    # ---- In a checkpoint or a pickle ----

    def pieces(self) -> list[Piece]:
        with self.lock:
            pieces = [settings_piece(self.rules), Piece("notes", deepcopy(self.notes))]
            if not (self.core and self.clock):
                return [*pieces, Piece("clock", None)]
            held, tracks = self.export(self.core)
            return [
                *pieces,
                Piece("clock", self.clock.saved()),
                Piece("labels", list(self.codes.kept.items())),
                Piece("extras", {"like": self.like, "events": list(map(tuple, self.undelivered))}),
                Piece("held", held),
                Piece("tracks", tracks),
            ]

    @classmethod
    def restore(cls, pieces: Iterator[Piece], memory_limit: int) -> "Watch":
        settings = take(pieces, "settings")
        refuse_unknown(settings.keys() - Rules._fields)
        watch = cls(Rules.parse(**settings), memory_limit)
        watch.notes = {**take(pieces, "notes")}
        if clock := take(pieces, "clock"):
            core = watch.use_clock(clock_from(clock, watch.rules.timezone))
            watch.codes = Codes(take(pieces, "labels"))
            extras = dict(take(pieces, "extras"))
            watch.like = extras.pop("like")
            watch.undelivered = list(map(RawEvent._make, extras.pop("events")))
            refuse_unknown(extras)
            core.hold.restore(take(pieces, "held"))
            core.restore(take(pieces, "tracks"))
        return watch


def _by_time_and_label(event: Event) -> tuple[Any, ...]:
    group = "" if event.group is None else event.group
    return event.time, not event.items, label_key(group), [*map(label_key, event.items)]
