"""Times that are read one by one as they come, where the scanner does not know their spelling."""

import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from ...model.clock import Clock
from ...model.errors import InputError, advice, option
from ...model.parameters import SECOND
from ..dates import (
    EPOCH_UNITS,
    LATEST,
    LEAP_YEAR,
    LONGEST_DATE,
    ORDERS,
    USUAL,
    grammar_of,
    read_day,
    read_patterned_days,
)
from ..years import Years, midnight

MOST_DAYS = 10_000
_LEAP_DAY = date(LEAP_YEAR, 2, 29)
_WITHOUT_YEAR = re.compile(r"(?i)(?:[a-z]+,? +)?(?:[a-z]{3,9}\.? +\d\d?|\d\d?[ -][a-z]{3,9})")
_UNITS = {**EPOCH_UNITS, "nanoseconds": (1e-3, 0)}


class _Pieces(NamedTuple):
    day: str
    time: int  # since that day began in UTC, if there is an offset
    offset: int | None


class Stamps:
    """Reads the times of one file, as its first ones show them to be spelled."""

    def __init__(self, format: str | None, first: Sequence[str], years: Years, name: str) -> None:
        self._format, self._years, self._name = format, years, name
        self._grammar = grammar_of(format)
        self._match = re.compile(self._grammar.expression).match
        self._orders = [format] if format in ORDERS else list(ORDERS)
        self._days: dict[str, date | None] = {}
        self._previous: int | None = None
        self._last: tuple[str, tuple[int, int] | None] = "", None
        cut = [] if format in _UNITS else list(filter(None, map(self._cut, first)))
        self.lacks_year = self._grammar.lacks_year or (
            self._grammar is USUAL and any(_WITHOUT_YEAR.fullmatch(each.day) for each in cut[:9])
        )
        for day in {each.day for each in cut}:
            self._readings(day)
        zoned = 2 * sum(each.offset is not None for each in cut) > len(cut)
        self.clock = Clock("aware" if zoned or format in _UNITS.keys() - {"excel"} else "naive")

    def _cut(self, cell: str) -> _Pieces | None:
        if len(cell) > LONGEST_DATE or not (found := self._match(cell)):
            return None
        piece: dict[str, str] = {}
        for name, text in zip(self._grammar.pieces, found.groups(), strict=True):
            if text:
                piece[name] = f"{piece[name]} {text}" if name in piece else text
        hour, minute, second = (int(piece.get(name, 0)) for name in ("hour", "minute", "second"))
        if hour > (12 if "half" in piece else 23) or minute > 59 or second > 59:
            return None
        if "half" in piece:
            hour = hour % 12 + 12 * (piece["half"][0] in "pP")
        offset = 0 if "zone" in piece else None
        if shift := re.search(r"([+-])(\d\d?):?(\d\d)?$", piece.get("zone", "")):
            offset = int(f"{shift[1]}60") * (60 * int(shift[2]) + int(shift[3] or 0))
        seconds = 3600 * hour + 60 * minute + second - (offset or 0)
        time = seconds * SECOND + int(piece.get("fraction", "").ljust(6, "0")[:6])
        return _Pieces(piece.get("day", ""), time, offset) if abs(offset or 0) < 86_400 else None

    def _readings(self, text: str) -> set[date]:
        """By the orders that have fitted every day so far."""
        if self._grammar.day_pattern is not None:
            return set(read_patterned_days([text], self._grammar).values())
        text += f" {LEAP_YEAR}" * self.lacks_year
        days = {order: read_day(text, order, self._format) for order in self._orders}
        self._orders = [order for order in days if days[order]] or self._orders
        return set(filter(None, days.values()))

    def _day(self, text: str) -> date | None:
        if text not in self._days:
            if len(readings := self._readings(text)) > 1:
                ways = " or ".join(advice(time_format=order) for order in self._orders)
                cause = f"dates such as {text!r} can be read in several ways: give {ways}"
                raise InputError(cause, self._name)
            if len(self._days) > MOST_DAYS:
                self._days.clear()
            self._days[text] = max(readings, default=None)
        return self._days[text]

    def _counted(self, cell: str) -> tuple[int, int] | None:
        unit, epoch = _UNITS[self._format or ""]
        try:
            ticks = (float(cell.replace(",", ".")) - epoch) * unit
        except ValueError:
            return None
        digits = -3 if self._format == "excel" else 0  # which keeps about a millisecond
        return (int(round(ticks, digits)), 0) if abs(ticks) < LATEST else None

    def _spelled(self, cell: str) -> tuple[int, int] | None:
        if not (cut := self._cut(cell)) or (cut.offset is None) != (self.clock.kind == "naive"):
            return None
        if not (day := self._day(cut.day)):
            return None
        if not self.lacks_year:
            return midnight(day) + cut.time, cut.offset or 0
        if (ticks := self._years.place(day, cut.time, self._previous)) is None:
            return None
        self._previous = ticks
        return ticks, cut.offset or 0

    def read(self, cell: str) -> tuple[int, int] | None:
        """Its ticks and its offset, unless it is no time like the others."""
        if cell != self._last[0]:
            self._last = cell, (self._counted if self._format in _UNITS else self._spelled)(cell)
        return self._last[1]

    def flaw(self, cell: str) -> str:
        if not cell:
            return "the time is missing"
        if self.lacks_year and (cut := self._cut(cell)) and self._day(cut.day) == _LEAP_DAY:
            return f"the time {cell[:60]!r} needs a leap year: give {option('year')}"
        if self._format and self._format not in ORDERS:
            return f"the time {cell[:60]!r} does not fit {advice(time_format=self._format)}"
        return (
            f"the time {cell[:60]!r} is not a date like the others ({option('time_format')} takes"
            " a unit such as 'milliseconds', or a pattern such as '%d/%m/%Y %H:%M')"
        )
