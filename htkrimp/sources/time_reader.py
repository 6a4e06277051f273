"""All times are read here. The opening cells settle how a column is spelled; the core reads numbers
and ISO 8601, and a grammar reads the rest."""

import re
from array import array
from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple, TypeVar

from ..core.times import NEVER, read_times, rescale, time_range
from ..model.clock import MOST_SECONDS, Clock
from ..model.errors import InputError, advice, option
from ..model.parameters import DAY, SECOND
from ..model.zones import instant_of, zone_shifts
from .base import Request, Source
from .dates import LATEST, LEAP_YEAR, ORDERS, USUAL, Pieces, check_plain, grammar_of, has_zone
from .years import Years, midnight

SAMPLE = 1000  # So many cells settle the spelling.
MOST_DAYS = 100_000  # So many days are remembered.
EPOCH_UNITS = {  # Each has a length in nanoseconds, a value at 1970, and a step in microseconds.
    "seconds": (10**9, 0, 1),
    "milliseconds": (10**6, 0, 1),
    "microseconds": (10**3, 0, 1),
    "nanoseconds": (1, 0, 1),
    "excel": (1000 * DAY, 25_569, 1000),
}
_LEAP_DAY = date(LEAP_YEAR, 2, 29)
_NUMBER = r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?"
_COMPACT_DATE = r"(19\d\d|20\d\d|2100)(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\.0)?"
_NAMED_AS_DATE = "(?<![a-z])date(?![a-z])|Date(?![a-z])|(?<![A-Z])DATE(?![A-Z])"
_WITHOUT_YEAR = r"(?i)(?:[a-z]+,? +)?(?:[a-z]{3,9}\.? +\d\d?|\d\d?[ -][a-z]{3,9})"
_IN_HOUR = rb"[0-5]\d:[0-5]\d(?:\.\d{1,9})?+"
_SAME_HOUR = rb"(?m)^([^(\n]{0,40}[ T,:_]\d\d?:)%b(.*\n)(?:\1%b\2){8,}+" % (_IN_HOUR, _IN_HOUR)

Block = TypeVar("Block")


class Timeline:
    """The readers of a source's files share a timeline, so that each goes on from the last."""

    def __init__(self, request: Request, source: Source) -> None:
        self.settings, self.source = request.settings, source
        self.clock = request.clock
        """The clock is that of the first times, here or in the stream that is fed."""
        self.orders = list(ORDERS)
        """These orders of day, month and year have fitted so far."""
        self.last = request.newest and request.newest[0]
        """The last time that was put in a zone became this instant."""
        self.only_plain = False
        """If true, only numbers and ISO dates pass, as no later row can reinterpret those."""

    def naive_clock(self, times_of_day: bool) -> Clock:
        if self.clock and self.clock.kind == "naive":
            return self.clock
        return Clock.naive(self.settings.timezone, times_of_day)


class Times(NamedTuple):
    ticks: "array[int]"
    offsets: "array[int]"
    unread: dict[int, str]
    """These cells, by row, are no times like the others. Their ticks are NEVER."""


def as_lines(cells: Iterable[str]) -> bytes:
    return "".join([cell.replace("\n", " ") + "\n" for cell in cells]).encode(errors="replace")


def is_plain(cell: str) -> bool:
    """Tells whether it is a number or an ISO 8601 date."""
    if re.fullmatch(_NUMBER, cell):
        return not re.fullmatch(_COMPACT_DATE, cell)
    return any(not read_times(as_lines([cell]), it)[2] for it in (Clock("naive"), Clock("aware")))


def _read_runs(cells: bytes, ticks: "array[int]") -> Iterator[slice]:
    """Yields each run of rows that differ from the one above it only in minutes and seconds, and
    gives them their `ticks` since that one. The core reads those far faster than a grammar."""
    row = place = 0
    for found in re.finditer(_SAME_HOUR, cells):
        row, place = row + cells.count(b"\n", place, found.start()), found.start()
        as_iso = (b"\n" + found[0]).replace(b"\n" + found[1], b"\n1970-01-01T00:")
        steps = read_times(as_iso.replace(found[2], b"\n")[1:], Clock("naive"))[0]
        rescale(steps, shift=-steps[0])
        ticks[run := slice(row + 1, row + len(steps))] = steps[1:]
        yield run


class TimeReader:
    """Reads one column of times, of the input `name`."""

    def __init__(
        self,
        first: Iterable[str | None],
        format: str | None,
        timeline: Timeline,
        name: str,
        column: str,
    ) -> None:
        self._format, self._timeline, self._name = format, timeline, name
        self._grammar = grammar_of(format)
        self._orders = [format] if format in ORDERS else timeline.orders
        self._days: dict[str, date | None] = {}
        self._doubtful: set[str] = set()  # The orders that are left disagree on these days.
        self._order_matters = False
        self._years = Years(timeline.source.options.year, timeline.source.years)
        self._last = timeline.last  # Files that are merged each have their own.
        self.lacks_year = False
        self.unit = EPOCH_UNITS.get(format or "")
        """The unit is None unless the times are counted from an epoch."""
        cells = list(filter(None, first))
        self.clock = self._number_clock(cells, column) or self._date_clock(cells)

    # ---- Settling the spelling ----

    def _number_clock(self, first: list[str], column: str) -> Clock | None:
        numbers = [cell for cell in first if cell.isdecimal() or re.fullmatch(_NUMBER, cell)]
        values, earlier = sorted(map(float, numbers)) or [0], self._timeline.clock
        least, most = values[0], values[-1]
        if self._format != "number" and (self._format or 2 * len(numbers) < len(first)):
            return None
        if numbers and not self._format and not (earlier and earlier.kind == "number"):
            may_be_days = numbers if least < 10**8 and most > 10**7 else ()
            days = set(filter(re.compile(_COMPACT_DATE).fullmatch, may_be_days))
            if days and (self._timeline.only_plain or 3 * len(days) > 2 * len(set(numbers))):
                return None  # The others are bad rows.
            in_seconds = self._timeline.settings.in_seconds
            dated = bool(re.search(_NAMED_AS_DATE, column))
            if in_seconds or dated:
                check_plain(least, most, self._name, dated and in_seconds)
        # There is room for fractions from the start, as rows that are held cannot be rewritten.
        return Clock("number", SECOND if max(most, -least) < MOST_SECONDS else 1)

    def _date_clock(self, first: list[str]) -> Clock:
        if self.unit:
            zoned = self._format != "excel"
            times_of_day = any(re.search(r"[.,]\d*[1-9]", cell) for cell in first)
        else:
            cut = [pieces for pieces in map(self._grammar.cut, first) if pieces]
            zoned = 2 * len([day for day, _, offset in cut if offset is not None]) > len(cut)
            times_of_day = "hour" in self._grammar.pieces
            self.lacks_year = self._grammar.lacks_year
            if self._grammar is USUAL:
                zoned |= 2 * read_times(as_lines(first), Clock("aware"))[2] < len(first)
                times_of_day = any(re.search(r"\d[:T]\d|-\d\d \d", cell) for cell in first)
                yearless = [day for day, _, _ in cut if re.fullmatch(_WITHOUT_YEAR, day)]
                self.lacks_year = 2 * len(yearless) > len(cut)
        return Clock("aware") if zoned else self._timeline.naive_clock(times_of_day)

    def _read_day(self, text: str, order: str) -> date | None:
        return self._grammar.read_day(text, order, self._format, self.lacks_year)

    def _learn_days(self, texts: set[str]) -> None:
        """Keeps the orders of day, month and year that fit the most of these."""
        if len(self._days) > MOST_DAYS and not self._doubtful:
            self._days.clear()
        if not (texts := texts - self._days.keys()):
            return
        texts |= self._doubtful
        days = {order: {it: self._read_day(it, order) for it in texts} for order in self._orders}
        fitting = {order: sum(map(bool, days[order].values())) for order in days}
        self._orders[:] = [order for order in days if fitting[order] == max(fitting.values())]
        readings = {text: {days[order][text] for order in self._orders} for text in texts}
        self._doubtful = {text for text in texts if len(readings[text]) > 1}
        self._days |= days[self._orders[0]]
        in_figures = (self._days[it] for it in texts if not re.search(r"^\d{4}|[A-Za-z]", it))
        self._order_matters |= self._grammar is USUAL and any(in_figures)

    def _doubt(self) -> InputError:
        text = min(self._doubtful)
        meanings = (str(self._read_day(text, order) or "a bad row") for order in self._orders)
        ways = (advice(time_format=order) for order in self._orders)
        return InputError(
            f"dates such as {text!r} can be {' or '.join(meanings)}, and no row tells which:"
            f" give {' or '.join(ways)}",
            self._name,
        )

    # ---- Reading ----

    @property
    def reads_iso(self) -> bool:
        return self._grammar is USUAL and not (self.unit or self.lacks_year)

    def _begin(self, cells: bytes) -> tuple[Times, dict[str, Pieces | None], list[slice]]:
        """Reads the cells that the core can, cuts up the others, and learns their days."""
        if not self.reads_iso:
            unread = count = cells.count(b"\n")
            ticks, offsets = array("q", [NEVER]) * count, array("i", [0]) * count
        else:
            ticks, offsets, unread = read_times(cells, self.clock)
        if unread and self._timeline.only_plain:
            raise InputError("a time is no number or ISO date like the first ones", self._name)
        if unread and self.clock.kind == "number":
            other = Clock("number", SECOND // self.clock.scale)
            if (again := read_times(cells, other))[2] < unread:
                self.clock, (ticks, offsets, unread) = other, again
        if not unread:
            return Times(ticks, offsets, {}), {}, []
        dated = self.clock.dated and not self.unit
        runs = list(_read_runs(cells, ticks)) if dated and self._grammar is USUAL else []
        lines = cells.decode(errors="replace").split("\n")
        others = {row: lines[row] for row, time in enumerate(ticks) if time == NEVER}
        cut = {cell: self._grammar.cut(cell) for cell in set(others.values())} if dated else {}
        self._learn_days({pieces[0] for pieces in cut.values() if pieces})
        return Times(ticks, offsets, others), cut, runs

    def _from_epoch(self, cell: str) -> int | None:
        assert self.unit
        length, epoch, step = self.unit
        if cell.isdecimal() and len(cell) < 20:  # A float would round the finer units.
            ticks = (int(cell) - epoch) * length // 1000
        elif re.fullmatch(_NUMBER, cell := cell.replace(",", ".")) and abs(float(cell)) < 1e19:
            ticks = round((float(cell) - epoch) * (length / 1000) / step) * step
        else:
            return None
        return ticks if abs(ticks) < LATEST else None

    def _read_rest(self, times: Times, cut: dict[str, Pieces | None], runs: list[slice]) -> Times:
        """Finishes what `_begin` began. `cut` has the pieces of the cells that are dates."""
        zoned, unread = self.clock.kind == "aware", {}
        start_of = self._years.start_of if self.lacks_year else lambda day, _: midnight(day)
        self._years.expects_leap_day = self.lacks_year and _LEAP_DAY in self._days.values()
        for row, cell in times.unread.items():
            ticks = self._from_epoch(cell) if self.unit else None
            if pieces := cut.get(cell):
                text, time, offset = pieces
                day = self._days[text] if zoned == (offset is not None) else None
                if day and (start := start_of(day, time)) is not None:
                    ticks, times.offsets[row] = start + time, offset or 0
            if ticks is None:
                unread[row] = cell
            else:
                times.ticks[row] = ticks
        for run in runs:
            row, steps = run.start - 1, times.ticks[run]
            if row in unread:
                unread |= dict.fromkeys(range(run.start, run.stop), unread[row])
                steps = array("q", [NEVER]) * len(steps)
            else:
                rescale(steps, shift=times.ticks[row])
            times.ticks[run] = steps
            times.offsets[run] = array("i", [times.offsets[row]]) * len(steps)
        return times._replace(unread=unread)

    def read(
        self, blocks: Iterable[tuple[Block, bytes]], most_waiting: float
    ) -> Iterator[tuple[Block, Times, Clock]]:
        """Reads each block's cells, which are on a line each. Times with no zone stay as written.

        While the order of day and month is in doubt, so many blocks may wait for a later one.
        """
        waiting: list[tuple[Block, bytes]] = []
        for block, cells in blocks:
            begun = self._begin(cells)
            waiting.append((block, cells))
            if not self._doubtful:
                # Those that waited are cut again, as their pieces take far more memory than text.
                for earlier, text in waiting[:-1]:
                    yield earlier, self._read_rest(*self._begin(text)), self.clock
                yield block, self._read_rest(*begun), self.clock
                waiting.clear()
            elif len(waiting) > most_waiting:
                break
        if waiting:
            raise self._doubt()

    def to_instants(self, times: Times) -> Times:
        """Times on the wall of the clock's zone, in the order that they came, become instants."""
        zone, timeline, ticks = self.clock.zone, self._timeline, times.ticks
        if not (zone and (span := time_range(ticks))):
            return times
        shifts = zone_shifts(zone, span[0] - DAY, span[1] + DAY)
        if len(shifts) == 1:
            rescale(ticks, shift=-shifts[0].offset * SECOND)
            timeline.last = self._last = ticks[-1]
            return times._replace(offsets=array("i", [shifts[0].offset]) * len(ticks))
        for row, wall in enumerate(ticks):
            if wall != NEVER:
                ticks[row] = timeline.last = self._last = instant_of(zone, wall, self._last)
                times.offsets[row] = (wall - self._last) // SECOND
        return times

    # ---- What to say ----

    def tell_assumptions(self, source: Source) -> None:
        if year := self._years.first:
            source.tell(f"dates without a year taken to start in {year} (see {option('year')})")
        elif self._order_matters:
            source.tell(f"dates {ORDERS[self._orders[0]]}")

    def flaw(self, cell: str) -> str:
        """Says what is wrong with a cell that could not be read."""
        format, time = self._format or "", f"the time {cell[:60]!r}"
        if not cell:
            return "the time is missing"
        pieces = self._grammar.cut(cell)
        if self.lacks_year and pieces and self._days.get(pieces[0]) == _LEAP_DAY:
            return f"{time} needs a leap year: give {option('year')}"
        if format and format not in ORDERS:
            note = " (%Z is UTC or GMT, as other names are ambiguous)" if "%Z" in format else ""
            return f"{time} does not fit {advice(time_format=format)}{note}"
        if self.has_other_zoning(cell):
            return f"{time} has {'a' if has_zone(cell) else 'no'} time zone, unlike the others"
        if self.clock.kind == "number":
            return f"{time} is not a number within range, as the others are"
        return (
            f"{time} is not a date that can be read ({option('time_format')} takes a unit such as"
            " 'milliseconds' or a pattern such as '%d/%m/%Y %H:%M', and months' names are English)"
        )

    def has_other_zoning(self, cell: str) -> bool:
        """Tells whether it is a date with a zone where the others have none, or the reverse."""
        return (has_zone(cell), self.clock.kind) in ((True, "naive"), (False, "aware"))
