"""Resolves a query's times and gaps against the transactions that it is asked of."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import NamedTuple

from .clock import Clock, on_clock
from .errors import OptionError, option
from .parameters import Amount, Share, format_amount
from .query import Query
from .regularity import SPELL_GAPS, SpellLimits, tolerances
from .settings import Settings

NO_LIMIT = 2**63 - 1


class Extent(NamedTuple):
    """Times are ticks. `start` and `end` bound the gaps, and differ from `dates` by idle time."""

    transactions: int
    start: int
    end: int
    dates: tuple[int, int]
    max_gap: int = NO_LIMIT
    tolerance: tuple[int, int, int] | None = None
    """These go to htk_tolerant: the most overtime, the slack and min_on_time."""
    spells: tuple[int, int, int, int] | None = None
    """These go to htk_in_spells: min_count, min_duration, min_spells and the longest total."""

    @property
    def span(self) -> int:
        return self.end - self.start

    def coverage(self, overtime: int) -> float:
        return (self.span - overtime) / self.span if self.span else 1.0

    def with_gap(self, gap: int, query: Query, clock: Clock) -> "Extent":
        """Returns a copy with this gap, and with the tolerance or spell limits that follow."""
        extent = self._replace(max_gap=gap)
        if query.spells:
            return extent.with_spells(query.spells, clock)
        if not tolerances(query):
            return extent
        coverage = query.min_coverage
        overtime = NO_LIMIT if coverage is None else self.span - coverage.ceil(self.span)
        slack = NO_LIMIT if query.slack is None else self._ticks(query.slack, "slack", clock)
        return extent._replace(tolerance=(overtime, slack, query.min_on_time or 0))

    def with_spells(self, limits: SpellLimits, clock: Clock) -> "Extent":
        shortest = min(SPELL_GAPS * self.max_gap, NO_LIMIT)
        if isinstance(limits.min_duration, Share):
            clock.check_share(limits.min_duration, "min_duration")
            shortest = limits.min_duration.ceil(self.span)
        elif limits.min_duration is not None:
            shortest = self._ticks(limits.min_duration, "min_duration", clock)
        most = NO_LIMIT if limits.max_share is None else limits.max_share.floor(self.span)
        return self._replace(spells=(limits.min_count, shortest, limits.min_spells, most))

    def _ticks(self, length: Amount, name: str, clock: Clock) -> int:
        """Zero needs no unit, and an empty stream has none yet."""
        return clock.gap_ticks(length, name) if length and self.transactions else 0


def _dates(query: Query, settings: Settings, clock: Clock, seen: Extent, whole: bool) -> Extent:
    buckets, (start, end) = settings.buckets(clock), seen.dates
    if settings.start is not None and whole:
        start = min(buckets.floor(clock.ticks(settings.start, "start")), start)
    if query.end is not None:
        name = "now" if query.overdue else "end"
        time = on_clock(query.end, clock, settings.timezone)
        end = buckets.floor(clock.ticks_after(time, seen.end, name))
        if end < seen.end:
            problem = f"({query.end}) is before the last transaction ({clock.time(seen.end)})"
            raise OptionError(name, problem)
    return seen._replace(start=start, end=end, dates=(start, end))


def _gap(query: Query, settings: Settings, clock: Clock, extent: Extent) -> int:
    amount = query.max_gap or settings.max_gap
    if amount is None or not (extent.transactions or isinstance(amount, int | Share)):
        return NO_LIMIT
    gap = clock.gap_ticks(amount, "max_gap", extent.span)
    limit = settings.absolute_gap
    comparable = extent.transactions or isinstance(limit, int)
    if limit is not None and comparable and gap > clock.gap_ticks(limit, "max_gap"):
        raise OptionError(
            "max_gap",
            f"({format_amount(clock.gap(gap))}) is above the miner's"
            f" ({format_amount(limit)}); make the miner with the larger one",
        )
    return gap


def _check_lengths(query: Query, clock: Clock) -> None:
    """A strict gap can be rounded down to whole ticks, but lengths that are added up cannot."""
    lengths = {"skip_idle": query.skip_idle, "slack": query.slack}
    if query.spells or tolerances(query):
        lengths["max_gap"] = query.max_gap
        lengths["min_duration"] = query.spells and query.spells.min_duration
    for name, length in lengths.items():
        if isinstance(length, timedelta) and length.microseconds and clock.gaps_are_ticks:
            raise OptionError(
                name,
                "has a fraction of a second, but the miner holds whole ones:"
                f" make it with a duration for {option('max_gap')}",
            )


def resolve(
    query: Query,
    settings: Settings,
    clock: Clock,
    span: Sequence[int],
    skip_idle: Callable[[Amount], int],
) -> Extent:
    """Resolves a query for a span: the tids (after, last], and their first and last times.

    `skip_idle` stops the clock in empty steps of that length, and gives the time that is left.
    """
    after, last, start, end = span
    extent = Extent(last - after, start, end, (start, end))
    if clock.timed:
        _check_lengths(query, clock)
    if extent.transactions and query.skip_idle:
        clock.need_times("skip_idle")
        extent = extent._replace(start=0, end=skip_idle(query.skip_idle))
    elif extent.transactions:
        extent = _dates(query, settings, clock, extent, whole=not after)
    return extent.with_gap(_gap(query, settings, clock, extent), query, clock)
