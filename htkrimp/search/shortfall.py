"""Says why a query found fewer than k rows, and finds by trial what would give more."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial
from math import isqrt
from threading import Lock
from typing import Any

from ..core.criterion import Criterion
from ..core.labels import STREAM
from ..core.tracer import Trace
from ..model.clock import Clock
from ..model.errors import advice, option
from ..model.extent import NO_LIMIT, Extent
from ..model.parameters import DURATION_UNITS, SECOND, parse_amount, plural
from ..model.query import Query
from ..model.regularity import SpellLimits, tolerances
from ..output.columns import Table
from ..output.results import Shortfall
from .view import GroupView, StreamView

CONSTRAINTS = (
    *("min_support", "min_length", "max_length", "include", "exclude", "closed"),
    *("min_all_confidence", "maximal"),
)
LARGEST_K_TO_TRY = 20_000  # A larger k stands for "all", and to fill it could take very long.

Trial = Callable[[StreamView, Query, Extent], "array[int]"]
"""A trial returns the regularity of each row that a query would give, or raises TimeoutError."""


def least_gap(short: int, enough: int, suffices: Callable[[int], bool]) -> int:
    """Bisects for a gap in (short, enough] that suffices where seven eighths of it would not."""
    while enough - 1 > short and 7 * enough > 8 * short:
        middle = max(min(isqrt(short * enough), 3 * short), short + 1)
        short, enough = (short, middle) if suffices(middle) else (middle, enough)
    return enough


def _microseconds(ticks: int, clock: Clock) -> int:
    return ticks * SECOND // clock.scale if clock.kind == "number" else ticks


def _in_units(length: int, unit: int) -> int:
    """Returns the number of units, rounded up to two significant digits."""
    number = -(-length // unit)
    step: int = 10 ** max(len(str(number)) - 2, 0)
    return -(-number // step) * step


def round_gap(ticks: int, clock: Clock, as_duration: bool) -> int | str:
    """Rounds a gap up, by at most a seventh.

    >>> round_gap(1234, Clock(), False), round_gap(170_000, Clock("number"), True)
    (1300, '2d')
    """
    if not as_duration:
        return _in_units(ticks, 1)
    length = _microseconds(ticks, clock)
    rounded = ((_in_units(length, size), size, unit) for unit, size in DURATION_UNITS.items())
    return next(f"{count}{unit}" for count, size, unit in rounded if 7 * count * size <= 8 * length)


def round_step(ticks: int, clock: Clock, as_duration: bool) -> int | str:
    """Returns the largest whole unit, such as "1d" or 100, that is no longer than `ticks`."""
    if not as_duration:
        return int(10 ** (len(str(ticks)) - 1))
    length = _microseconds(ticks, clock)
    return next((f"1{unit}" for unit, size in DURATION_UNITS.items() if size <= length), "1us")


class Adviser:
    """An adviser explains a short result by trying other queries on the view."""

    def __init__(
        self, view: StreamView, query: Query, extent: Extent, table: Table, trial: Trial
    ) -> None:
        self._view, self._extent, self._regularities = view, extent, partial(trial, view)
        self._wanted, self._found, self._noun = query.k or 1, table.size, table.noun
        self._one_at_a_time = Lock()
        self._query = query._replace(k=self._wanted, ties=False, trial=True)
        self._open_ended = query.k is None or query.ties
        self._gap: int | str | None = None
        self._suggestion: dict[str, Any] = {}
        gap = query.max_gap or view.settings.max_gap
        self._in_durations = isinstance(gap, timedelta) or not view.clock.gaps_are_ticks

    def shortfall(self, remarks: Sequence[str]) -> Shortfall:
        """The `remarks` follow the sentence on the limits."""
        sentences = [self._opening(), *remarks]
        if self._extent.max_gap < self._extent.span and self._wanted <= LARGEST_K_TO_TRY:
            # The answer stands, whatever a trial needs.
            with self._one_at_a_time, suppress(MemoryError, TimeoutError):
                sentences += self._causes()
        return Shortfall(" ".join(sentences), self._gap, self._suggestion)

    def _limits(self) -> str:
        """Names the keywords that narrow the query."""
        query = self._query
        names = ["max_gap"] if self._extent.max_gap < NO_LIMIT else []
        names += SpellLimits._fields if query.spells else tolerances(query)
        names += (it for it in CONSTRAINTS if getattr(query, it) != Query._field_defaults[it])
        names += (it for it in ("consequent", "min_confidence", "min_lift") if it in query.own)
        return " and ".join(", ".join(map(option, names)).rsplit(", ", 1))

    def _opening(self) -> str:
        subject = f"Only {plural(self._found, self._noun)}" if self._found else f"No {self._noun}"
        ending = "s" if self._found < 2 else ""
        limits = self._limits()
        return f"{subject} meet{ending} {limits}." if limits else f"{subject} occur{ending}."

    def _causes(self) -> Iterator[str]:
        view, query = self._view, self._query
        extent = view.extent(query)  # A later query may have left the view on another clock.
        whole = view.whole if isinstance(view, GroupView) else view  # Its idle time is a group's.
        silence = whole.tallies(Criterion.plain(extent))[STREAM].regularity
        if closure := view.clock.timed and not query.skip_idle and silence > extent.max_gap:
            ((_, *ends),) = whole.follow(array("I"), Trace(extent, 1)).gaps()
            since, until = map(view.clock.time, ends)
            yield f"Nothing at all happened from {since} to {until}."
        if view.admitted_until is not None:
            self._suggestion = {"history": True}
            yield (
                "Which gap would give more is not known, as items that lapsed were dropped:"
                f" {advice(history=True)} keeps them."
            )
            return
        most, needed = self._found, 0
        if not (query.spells or query.maximal):  # For these, a larger gap may give fewer.
            most, needed = self._most_rows(query, extent)
            if most <= self._found:
                yield "No gap gives more."
                return
            self._suggestion = {"max_gap": round_gap(needed, view.clock, self._in_durations)}
            self._gap = self._suggestion["max_gap"] if most == self._wanted else None
        if closure and view.settings.start is None and query.end is None:
            with suppress(ValueError):  # Times in mixed zones have no days to skip.
                most = self._try_skipping(most, needed)
        if self._suggestion:
            changes = (advice(**{name: value}) for name, value in self._suggestion.items())
            limit = ", and no gap gives more" if needed and most < self._wanted else ""
            rows = f"at least {most:,}" if self._open_ended else f"{most:,}"
            yield f"{' with '.join(changes)} gives {rows}{limit}."

    def _try_skipping(self, most: int, needed: int) -> int:
        """Suggests skip_idle if it gives `most` rows at a gap below `needed`. Returns the rows."""
        clock = self._view.clock
        step = round_step(self._extent.max_gap, clock, self._in_durations)
        query = self._query._replace(skip_idle=parse_amount(step, "skip_idle"))
        extent = self._view.extent(query)
        rows = len(self._regularities(query, extent))
        if rows >= most and rows > self._found:
            self._suggestion = {"skip_idle": step}
            return rows
        rows, gap = self._most_rows(query, extent) if needed else (0, 0)
        if rows < most or gap >= needed:
            return most
        self._suggestion = {"skip_idle": step, "max_gap": round_gap(gap, clock, self._in_durations)}
        return rows

    def _most_rows(self, query: Query, extent: Extent) -> tuple[int, int]:
        """Returns the most rows that any gap gives, up to k, and about the least gap that does."""
        if not tolerances(query):
            unlimited = extent._replace(max_gap=NO_LIMIT)
            gaps = self._regularities(query._replace(rank="regularity"), unlimited)
            return len(gaps), max(gaps, default=0)

        def count(gap: int) -> int:
            return len(self._regularities(query, extent.with_gap(gap, query, self._view.clock)))

        if (most := count(extent.span)) <= self._found:
            return most, 0
        return most, least_gap(extent.max_gap, extent.span, lambda gap: count(gap) == most)
