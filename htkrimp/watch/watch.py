"""Holds a monitor's state, and all that changes it, for both `Monitor` and the command."""

import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from copy import deepcopy
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from itertools import groupby, product
from operator import attrgetter
from typing import Any

from ..core.binding import Budget, TooLate
from ..core.ordering import REFUSED, RETIMED, Hold
from ..core.times import NEVER, offsets_in
from ..core.transfer import Piece, take
from ..core.watcher import RawEvent, Watcher
from ..model.clock import Clock, Present, Time, given_time, on_clock, parse_end, too_late
from ..model.order import label_key, twin_of
from ..model.parameters import DAY, MAX_COUNT, MICROSECOND, format_amount
from ..model.settings import clock_to_hold
from ..model.transactions import copy_transaction, is_missing
from ..model.zones import offset_at, offset_of
from ..sources.base import Source
from ..sources.batch import Batch
from ..stream.checkpoint import from_json, to_json
from ..stream.storing import clock_from, refuse_unknown, settings_piece
from .labels import END, Codes
from .reports import PACES, STANDINGS, Census, Event, Status
from .rules import Rules

HOLDER = "Monitor"


class Watch:
    """A watch has no core until the first time shows what the clock is. Any thread may call it."""

    def __init__(self, rules: Rules, memory_limit: int) -> None:
        self.rules = rules
        self.budget = Budget(memory_limit)
        self.clock = Clock()
        self.core: Watcher | None = None
        self.codes = Codes()
        self.like: Time | None = None
        """The times of events have the type and zone of this, the last that came from Python."""
        self._previous: int | None = None  # These are the ticks of that time.
        self.notes: dict[str, Any] = {}
        self.lock = threading.RLock()

    def _start(self, clock: Clock) -> Watcher:
        rules, delay = self.rules.in_ticks(clock)
        self.core, self.clock = Watcher(self.budget, rules, Hold(self.budget, delay)), clock
        return self.core

    @property
    def _zone(self) -> tzinfo | None:
        return self.clock.calendar_zone(self.rules.timezone)

    @property
    def newest(self) -> int | None:
        """Returns the newest time in ticks, or None before there is one."""
        clock = self.core.hold.state.clock if self.core else NEVER
        return None if clock == NEVER else int(clock)

    @property
    def repeats(self) -> int:
        return int(self.core.hold.state.repeats) if self.core else 0

    @property
    def wall_clock(self) -> int:
        """Returns the present in ticks. Times that are not seconds are never in the future."""
        now = on_clock(Present.now(UTC), self.clock, self.rules.timezone)
        return MAX_COUNT if self.clock.gaps_are_ticks else self.clock.ticks(now)

    # ---- Events ----

    def _time(self, ticks: int, offset: int) -> Time:
        time = self.clock.time(ticks)
        if not isinstance(time, datetime):
            return float(time) if isinstance(self.like, float) else time
        if self.clock.kind == "naive":
            return time.date() if type(self.like) is date else time
        zone = self._zone or getattr(self.like, "tzinfo", None)
        return time.astimezone(zone or timezone(timedelta(seconds=offset)))

    def _wanted(self, raws: Iterable[RawEvent]) -> Iterator[RawEvent]:
        """Items that are excluded are followed too, so that a later run can do without that."""
        labels = self.rules.exclude or ()
        codes = {self.codes.of(label) for given in labels for label in (given, twin_of(given))}
        return (raw for raw in raws if not raw.label or raw.label.partition(END)[2] not in codes)

    def _labels(self, raw: RawEvent) -> tuple[Any, Any]:
        """Returns the item and the group."""
        group, _, item = (raw.label or b"").partition(END)
        return self.codes.label(item), self.codes.label(group) if group else None

    def _event(self, raw: RawEvent) -> Event:
        item, group = self._labels(raw)
        return Event(
            "back" if raw.back else "silent",
            (item,) if raw.label else (),
            group,
            self._time(raw.time, raw.offset),
            self._time(raw.last_seen, raw.offset),
            self.clock.gap(raw.period),
        )

    def _in_order(self, raws: Iterable[RawEvent]) -> list[Event]:
        """Silences that are found together go by time and label, not as the heap has them."""
        events: list[Event] = []
        for back, run in groupby(self._wanted(raws), attrgetter("back")):
            made = list(map(self._event, run))
            events += made if back or len(made) == 1 else sorted(made, key=_by_time_and_label)
        return events

    def take_events(self) -> list[Event]:
        with self.lock:
            if not self.core or not (raws := self.core.events()):
                return []
            events = self._in_order(raws)
            raws.clear()
            return events

    def _items(self) -> Iterator[RawEvent]:
        return self._wanted(it for it in (self.core.listing() if self.core else ()) if it.label)

    def silent(self) -> list[Event]:
        with self.lock:
            return self._in_order(self.core.listing(only_silent=True)) if self.core else []

    def _status(self, raw: RawEvent) -> Status:
        standing = STANDINGS[raw.standing]
        period = raw.period if self.clock.gaps_are_ticks else raw.period * MICROSECOND
        pace = "roughly every {}" if standing == "unsteady" else PACES[raw.pace]
        rhythm = pace.format(format_amount(period)) if period else ""
        deadline = None if raw.time == NEVER else self._time(raw.time, raw.offset)
        last_seen = self._time(raw.last_seen, raw.offset)
        reason = self.rules.reasons.get(standing, "")
        return Status(*self._labels(raw), standing, rhythm, last_seen, deadline, reason)

    def status(self) -> list[Status]:
        with self.lock:
            rows = list(map(self._status, self._items()))
        return sorted(rows, key=lambda row: (_group_key(row.group), label_key(row.item)))

    def census(self) -> Census:
        with self.lock:
            counts = Counter[str](STANDINGS[raw.standing] for raw in self._items())
        counts["watched"] += counts["silent"]
        return Census(**counts)

    def export(self, core: Watcher) -> tuple[bytes, bytes]:
        """Returns the hold and the tracks, and drops labels that neither they nor events use."""
        held, tracks = core.hold.export(), core.export()
        labels = [raw.label or b"" for raw in core.events()]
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
                core = self._start(clock_to_hold(first, first.ticks(moment)))
            ticks = self.clock.ticks_after(moment, self._previous or self.newest)
            if self.clock.whole_days and ticks % DAY:
                self.clock.check_followed_by(Clock.for_time(moment, self.rules.timezone))
            zone, hold = self._zone, core.hold
            if len(self.codes.kept) >= self.codes.sweep_at:
                self.export(core)
            text = END.join([*map(self._code, [group, *row]), b""])
            hold.rules.late, hold.rules.many_clocks = REFUSED, False
            hold.rules.checks_jumps = bool(self.rules.reorder)
            try:
                hold.put(ticks, offset_at(zone, ticks) if zone else offset_of(moment), text)
            except TooLate:
                raise ValueError(self._too_late(ticks)) from None
            self.like, self._previous = time if type(time) in (float, date) else moment, ticks
            core.follow()

    def _too_late(self, ticks: int) -> str:
        newest = self.clock.time(self.newest or 0)
        return too_late(self.clock.time(ticks), newest, self.rules.reorder)

    def add_batch(self, batch: Batch, late: int, source: Source) -> None:
        """`late` is what becomes of a row that is too late."""
        with self.lock:
            core = self.core or self._start(clock_to_hold(batch.clock, batch.times[0]))
            batch = source.on_clock(batch, self.clock)
            if self._zone:
                batch = batch._replace(offsets=offsets_in(self._zone, batch.times))
            rules, watched = core.hold.rules, source.hooks.skips_any_line
            rules.late, rules.many_clocks = RETIMED if watched else late, watched
            rules.checks_jumps, rules.wall_clock = True, self.wall_clock
            self.like = self._previous = None
            try:
                core.follow(rows := batch.timed_rows())
            except TooLate:
                cause = self._too_late(batch.times[rows.taken])
                raise source.error(cause, batch, rows.taken) from None

    def check(self, now: Any) -> None:
        moment = parse_end(now, "now")
        if self.core:
            if isinstance(moment, Present):
                moment = on_clock(moment, self.clock, self.rules.timezone)
            self.advance(Hold.wait, self.clock.ticks_after(moment, self.newest, "now"))

    def advance(self, change: Callable[..., None], *arguments: Any) -> None:
        """Calls a method of the hold that lets time pass, and follows the rows that it lets go."""
        with self.lock:
            if self.core:
                change(self.core.hold, *arguments)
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
            settings = settings_piece(self.rules._replace(exclude=None))
            if self.rules.exclude:
                settings.content["exclude"] = to_json(self.rules.exclude)
            pieces = [settings, Piece("notes", deepcopy(self.notes))]
            if not self.core:
                return [*pieces, Piece("clock", None)]
            held, tracks = self.export(self.core)
            events = list(map(tuple, self.core.events()))
            return [
                *pieces,
                Piece("clock", self.clock.saved()),
                Piece("labels", list(self.codes.kept.items())),
                Piece("extras", {"like": self.like, "events": events, "schedules": True}),
                Piece("held", held),
                Piece("tracks", tracks),
            ]

    @classmethod
    def restore(cls, pieces: Iterator[Piece], memory_limit: int) -> "Watch":
        settings = take(pieces, "settings")
        refuse_unknown(settings.keys() - Rules._fields)
        exclude = from_json(settings.get("exclude"))
        watch = cls(Rules.parse(**settings | {"exclude": exclude}), memory_limit)
        watch.notes = {**take(pieces, "notes")}
        if clock := take(pieces, "clock"):
            core = watch._start(clock_from(clock, watch.rules.timezone))
            watch.codes = Codes(take(pieces, "labels"))
            extras = dict(take(pieces, "extras"))
            watch.like = extras.pop("like")
            core.events().extend(RawEvent(*fields) for fields in extras.pop("events"))
            refuse_unknown(extras.keys() - {"schedules"})
            core.hold.restore(take(pieces, "held"))
            core.restore(take(pieces, "tracks"), is_old="schedules" not in extras)
        return watch


def _group_key(group: Hashable) -> Any:
    return label_key("" if group is None else group)


def _by_time_and_label(event: Event) -> tuple[Any, ...]:
    return event.time, not event.items, _group_key(event.group), [*map(label_key, event.items)]
