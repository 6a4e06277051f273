"""Why a query found fewer than k itemsets, and which gap would give more."""

from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timedelta

from ..core.criterion import Criterion
from ..core.labels import STREAM
from ..core.search import Answers
from ..core.tracer import Trace
from ..model.errors import advice, option
from ..model.extent import NO_LIMIT, Extent
from ..model.parameters import format_amount
from ..model.query import Query
from ..model.regularity import SpellLimits, tolerances
from ..output.display import plural, show_time
from ..output.results import Shortfall
from .gaps import least_gap, round_gap
from .view import StreamView

CONSTRAINTS = (
    *("min_support", "min_length", "max_length", "include", "exclude", "closed"),
    *("min_all_confidence", "maximal"),
)
LARGEST_K_TO_TRY = 20_000  # A larger k stands for "all", and to fill it could take very long.

Searcher = Callable[[Query, Extent], Answers]


class Unsettled(Exception):
    """A trial would take too long."""


class Inquiry:
    """Advises on a short result by trying other queries, which `search` runs on the view."""

    def __init__(
        self, view: StreamView, query: Query, extent: Extent, found: int, search: Searcher
    ) -> None:
        self._view, self._extent = view, extent
        self._wanted, self._found, self._search = query.k or 1, found, search
        self._query = query._replace(k=self._wanted, ties=False)
        self._gap: int | str | None = None
        gap = query.max_gap or view.settings.max_gap
        self._in_durations = isinstance(gap, timedelta) or not view.clock.gaps_are_ticks

    def shortfall(self) -> Shortfall:
        if not self._extent.transactions:
            return Shortfall("There are no transactions.")
        sentences = [self._opening()]
        if self._extent.max_gap < self._extent.span and self._wanted <= LARGEST_K_TO_TRY:
            with suppress(MemoryError, Unsettled):  # The answer stands, whatever a trial needs.
                sentences += self._causes()
        return Shortfall(" ".join(sentences), self._gap)

    def _limits(self) -> str:
        """Names the keywords that narrow the query."""
        query = self._query
        names = ["max_gap"] if self._extent.max_gap < NO_LIMIT else []
        names += SpellLimits._fields if query.spells else tolerances(query)
        names += (it for it in CONSTRAINTS if getattr(query, it) != Query._field_defaults[it])
        names += ["consequent"] if "consequent" in query.own else []
        return " and ".join(", ".join(map(option, names)).rsplit(", ", 1))

    def _opening(self) -> str:
        subject = f"Only {plural(self._found, 'itemset')}" if self._found else "No itemset"
        ending = "s" if self._found < 2 else ""
        limits = self._limits()
        return f"{subject} meet{ending} {limits}." if limits else f"{subject} occur{ending}."

    def _causes(self) -> Iterator[str]:
        view, query, extent = self._view, self._query, self._extent
        silence = view.tallies(Criterion.plain(extent))[STREAM].regularity
        if view.clock.timed and not query.skip_idle and silence > extent.max_gap:
            ((_, *ends),) = view.follow(array("I"), Trace(extent, 1)).gaps()
            since, until = (show_time(view.clock.time(end)) for end in ends)
            yield f"Nothing at all happened from {since} to {until}."
        if query.spells or query.maximal:  # For these, a larger gap may give fewer.
            return
        if view.admitted_until is not None:
            yield (
                "Which gap would give more is not known, as items that lapsed were dropped:"
                f" {advice(history=True)} keeps them."
            )
            return
        most, needed = self._most_rows(query, extent)
        gap = round_gap(needed, view.clock, self._in_durations) if needed else None
        if most <= self._found:
            yield "No gap gives more."
        elif most < self._wanted:
            yield f"No gap gives more than the {most:,} of a gap of {format_amount(gap)}."
        else:
            self._gap = gap
            yield f"A gap of {format_amount(gap)} gives {most:,}."

    def _regularities(self, query: Query, extent: Extent) -> "array[int]":
        """Returns the regularity of each row that the query would give."""
        return self._search(query, extent).regularities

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
