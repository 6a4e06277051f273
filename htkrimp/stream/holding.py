"""A miner's `reorder`: transactions wait here until no earlier one is expected."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from typing import TYPE_CHECKING, Any

from ..core.binding import Budget
from ..core.labels import INT_TAG
from ..core.ordering import NEVER, REFUSED, Hold, Moved, TooLate
from ..core.scanner import GROUP, JOINT
from ..model.clock import Clock, Time
from ..model.errors import OptionError, option
from ..model.parameters import Amount
from ..model.present import on_clock
from ..model.reordering import clock_to_hold, held_ticks, too_late
from ..model.zones import offset_of
from ..sources.base import Source, Text
from ..sources.order.listing import BlockRows, Listing
from ..sources.order.sequence import count_moved, late_fate

if TYPE_CHECKING:
    from .guard import Guard
    from .stream import Stream

TIDY_EVERY = 64  # rows


def _items_of(text: bytes) -> list[Hashable]:
    cells = text.split(JOINT.encode())[1:-1]
    return [int(cell[1:]) if cell[0] == INT_TAG else cell.decode() for cell in cells]


class Holding:
    """A row from a file is held as its text, and one from Python here, under its number."""

    def __init__(self, budget: Budget, delay: Amount) -> None:
        self._budget, self._delay = budget, delay
        self._rows: dict[int, list[Hashable]] = {}
        self.clock = Clock()
        self.hold: Hold | None = None

    def use_clock(self, clock: Clock) -> Hold:
        clock.need_times("reorder")
        if self.hold is None or self.hold.state.clock == NEVER:
            self.hold = Hold(self._budget, held_ticks(self._delay, clock, "reorder"))
            self.clock = clock
        self.clock.check_followed_by(clock)
        return self.hold

    @property
    def count(self) -> int:
        return self.hold.count if self.hold else 0

    def _too_late(self, ticks: int, hold: Hold) -> str:
        return too_late(self.clock.time(ticks), self.clock.time(hold.state.clock), self._delay)

    def put(self, stream: "Stream", row: list[Hashable], time: Time | None) -> None:
        """Holds a transaction, or fails and leaves it out."""
        hold = self.use_clock(Clock() if time is None else clock_to_hold(time))
        assert time is not None
        ticks, hold.rules.late = self.clock.ticks(time), REFUSED
        self.release(stream)
        self._rows[hold.state.rows] = row
        try:
            hold.put(ticks, offset_of(time))
        except TooLate:
            raise ValueError(self._too_late(ticks, hold)) from None
        with suppress(MemoryError):  # it is safely held, and the next call will raise
            self.release(stream)

    def put_batch(self, stream: "Stream", batch: BlockRows, late: int) -> None:
        hold, rows = self.use_clock(batch.clock), batch.rows
        hold.rules.late = late
        columns = rows.column("times"), rows.column("offsets"), rows.texts()
        for place, (ticks, offset, text) in enumerate(zip(*columns, strict=True)):
            try:
                hold.put(ticks, offset, text)
            except TooLate:
                raise batch.error(self._too_late(ticks, hold), place) from None
            self.release(stream)

    def release(self, stream: "Stream", everything: bool = False) -> None:
        """Adds the rows that are ready to the stream."""
        if not (hold := self.hold):
            return
        if everything:
            hold.flush()
        while held := hold.peek():
            ticks, offset, number, text = held
            time = self.clock.time(ticks)
            if isinstance(time, datetime) and offset:
                time = time.astimezone(timezone(timedelta(seconds=offset)))
            if number % TIDY_EVERY == 0:
                stream.tidy()
            store, appends, done = stream.store, stream.store.state.appends, False
            try:
                stream.add(_items_of(text) if text else self._rows[number], time)
                done = True
            except ValueError:  # it is refused, as it would have been at once
                done = True
                raise
            finally:  # Ctrl-C may come just after the row went in
                if done or (store is stream.store and store.state.appends != appends):
                    hold.pop()
                    self._rows.pop(number, None)

    def wait(self, stream: "Stream", now: Time) -> Time | None:
        """Adds the rows that are ready by `now`. If some are left, says up to when it has all."""
        if not (self.hold and self.count):
            return None
        ticks = self.clock.ticks(on_clock(now, self.clock, stream.settings.timezone), "now")
        self.hold.wait(ticks)
        self.release(stream)
        return self.clock.time(ticks - self.hold.rules.delay) if self.count else None

    def saved(self) -> tuple[Any, ...] | None:
        if not self.hold:
            return None
        rows = [row for row in self._rows.items() if row[0] < self.hold.state.rows]
        return (self.clock.kind, self.clock.scale), self.hold.export(), rows

    def restore(self, clock: Clock, held: bytes, rows: Any) -> None:
        self.use_clock(clock).restore(held)
        self._rows = {number: list(row) for number, row in rows}


def feed_held(guard: "Guard", text: Text, source: Source, on_block: Callable[[], None]) -> None:
    """A text, through the hold of a miner that has one."""
    with guard as stream:
        holding = stream.holding
    assert holding
    text.clock.need_times("reorder")
    if any(role & GROUP for role in text.dialect.roles):
        raise OptionError("reorder", f"has to be given to read, beside {option('by')}")
    before = holding.hold.moved if holding.hold else Moved()
    for batch in Listing(source, stream.budget, holding.clock).batches(text):
        if batch.rows.size:
            with guard:
                holding.put_batch(stream, batch, late_fate(text.dialect))
        on_block()
    if holding.hold:
        count_moved(source, holding.hold, before)
