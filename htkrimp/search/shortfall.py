"""Why a query found fewer than k itemsets. What it advises, it has tried."""

from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timedelta
from functools import cached_property

from ..core.criterion import Criterion, Tallies
from ..core.labels import FIRST_ID, STREAM
from ..core.search import Answers
from ..core.tracer import Trace
from ..model.errors import advice, option
from ..model.extent import NO_LIMIT, Extent
from ..model.names import names_of
from ..model.parameters import Share, format_amount, parse_amount
from ..model.query import Query
from ..model.regularity import tolerances
from ..output.display import plural, show_time
from ..output.results import Shortfall
from .gaps import least_gap, round_gap, round_step
from .view import StreamView

CONSTRAINTS = (
    *("min_support", "min_length", "max_length", "include", "exclude", "closed"),
    *("min_all_confidence", "maximal"),
)
COVERAGES = (Share(95, 100), Share(9, 10), Share(8, 10))
MOST_TO_TRY_FOR = 20_000  # a larger k stands for "all", and to fill it could take very long

Searcher = Callable[[Query, Extent], Answers]


def _listed(names: list[str]) -> str:
    return " and ".join(map(option, names))


class Unsettled(Exception):
    """A trial would take too long."""


class Inquiry:
    """`search` tries another query on the view."""

    def __init__(
        self, view: StreamView, query: Query, extent: Extent, found: int, search: Searcher
    ) -> None:
        self._view, self._clock, self._extent = view, view.clock, extent
        self._wanted, self._found, self._search = query.k or 1, found, search
        self._query = query._replace(k=self._wanted, ties=False)
        self._gap: int | str | None = None

    def shortfall(self) -> Shortfall:
        if not self._extent.transactions:
            return Shortfall("There are no transactions.")
        if blamed := self._blame_included():
            return Shortfall(blamed)
        sentences = [self._opening()]
        with suppress(MemoryError, Unsettled):  # the answer stands, whatever a trial needs
            for sentence in self._causes():
                sentences.append(sentence)
        return Shortfall(" ".join(sentences), self._gap)

    # ---- What is known ----

    @cached_property
    def _items(self) -> Tallies:
        return self._view.tallies(Criterion.plain(self._extent))

    @property
    def _complete(self) -> bool:
        return self._view.admitted_until is None

    @property
    def _gap_matters(self) -> bool:
        return self._extent.max_gap < self._extent.span

    def _length(self, ticks: int) -> str:
        return format_amount(self._clock.gap(ticks))

    def _place(self, ticks: int) -> str:
        timed = self._clock.timed
        return show_time(self._clock.time(ticks)) if timed else f"transaction {ticks:,}"

    def _regularities(self, query: Query, extent: Extent) -> "array[int]":
        """Those of the rows that it would give."""
        return self._search(query, extent).regularities

    def _count(self, query: Query, gap: int | None = None) -> int:
        extent = self._extent.with_gap(gap or self._extent.max_gap, query, self._clock)
        return len(self._regularities(query, extent))

    # ---- Sentences ----

    def _blame_included(self) -> str | None:
        """Where an item that every itemset must hold can be in none, at any gap."""
        least = self._query.least_support(self._extent.transactions)
        for label in self._query.include:
            supports = self._items.supports
            support = supports[self._view.find([label])[0]]
            name = names_of([label], self._query.names).get(label, label)
            if not support and not self._complete:
                return f"{name!r} is not tracked: it never occurs, or stayed away too long."
            if support < least:
                return f"{name!r} " + (
                    f"has a support of only {support:,}." if support else "never occurs."
                )
        return None

    def _opening(self) -> str:
        query, extent, one = self._query, self._extent, self._found < 2
        defaults = Query._field_defaults | ({"max_length": 1} if query.spells else {})
        asked = [name for name in CONSTRAINTS if getattr(query, name) != defaults[name]]
        claims = [f"meet{'s' * one} {_listed(asked)}"] if asked else []
        gap = f"at a gap of {self._length(extent.max_gap)}" if extent.max_gap < NO_LIMIT else ""
        if extent.spells:
            count, duration, spells, _ = extent.spells
            claims.insert(
                0,
                f"{'has' if one else 'have'} {plural(spells, 'spell')} {gap}"
                f" of at least {plural(count, 'occurrence')} and {self._length(duration)}",
            )
        elif self._gap_matters or query.min_on_time:
            forgiven = f" under {_listed(names)}" if (names := tolerances(query)) else ""
            claims.insert(0, f"{'is' if one else 'are'} regular {gap}{forgiven}")
        subject = f"Only {plural(self._found, 'itemset')}" if self._found else "No itemset"
        return f"{subject} {' and '.join(claims) or 'occur' + 's' * one}."

    def _causes(self) -> Iterator[str]:
        if self._complete and not self._view.settings.every and self._rows_are_single():
            times = "" if self._clock.timed else "with times, "
            yield (
                "No transaction has more than one item:"
                f" {times}{option('every')} makes one of all that happens in a stretch of time."
            )
        if self._wanted > MOST_TO_TRY_FOR:
            return
        if self._query.spells:
            yield from self._spell_limits()
        elif self._gap_matters and not self._complete:
            yield from filter(None, self._closure(trial=False)[:1])
            assert self._view.admitted_until is not None
            yield (
                "Which gap would give more is not known, as items that lapsed were dropped from"
                f" {self._place(self._view.admitted_until)} on: {advice(history=True)} keeps them."
            )
        elif self._gap_matters:
            gap = lapses = None
            with suppress(Unsettled):
                lapses = self._lapses()
                gap = self._larger_gap()
            closure, more = self._closure(trial=True)  # last, as it resets the view's clock
            yield from filter(None, (closure, more < self._wanted and lapses, gap))

    def _rows_are_single(self) -> bool:
        supports = self._items.supports
        if sum(supports[FIRST_ID:]) > supports[STREAM] or self._query.max_length == 1:
            return False
        unlimited = self._extent._replace(max_gap=NO_LIMIT, tolerance=None, spells=None)
        return not self._search(Query(1, min_length=2), unlimited).supports

    def _closure(self, trial: bool) -> tuple[str, int]:
        """If the stream's own silence takes up most of the gap; and what skipping it gives."""
        extent, settings = self._extent, self._view.settings
        silence = self._items[STREAM].regularity
        if not self._clock.timed or self._query.skip_idle or 2 * silence <= extent.max_gap:
            return "", 0
        ((_, since, until),) = self._view.follow(array("I"), Trace(extent, 1)).gaps()
        told = f"Nothing at all happened from {self._place(since)} to {self._place(until)}"
        step = round_step(min(silence, extent.max_gap), self._clock, self._in_durations)
        skipping = f"{advice(skip_idle=step)} leaves out such time"
        more = 0
        if settings.start is None and self._query.end is None and trial:
            query = self._query._replace(skip_idle=parse_amount(step, "skip_idle"))
            with suppress(ValueError):  # mixed zones have no days, say
                more = len(self._regularities(query, self._view.extent(query)))
        if more > self._found:
            return f"{told}: {skipping}, and gives {more:,}.", more
        if silence <= extent.max_gap:
            return "", 0
        inside = extent.dates[0] < since and until < extent.dates[1]
        return f"{told}: {skipping}." if inside else f"{told}.", 0

    def _lapses(self) -> str | None:
        if tolerances(self._query):
            return None
        for coverage in COVERAGES[: 1 if self._found else None]:
            more = self._count(self._query._replace(min_coverage=coverage))
            if more > self._found:
                return f"{advice(min_coverage=str(coverage))} forgives a lapse, and gives {more:,}."
        return None

    @property
    def _in_durations(self) -> bool:
        asked = self._query.max_gap or self._view.settings.max_gap
        return isinstance(asked, timedelta) or not self._clock.gaps_are_ticks

    def _most_by_trials(self) -> tuple[int, int]:
        query, extent = self._query, self._extent
        most, needed = self._count(query, extent.span), extent.span
        if most > self._found:
            needed = least_gap(extent.max_gap, needed, lambda gap: self._count(query, gap) == most)
        return most, needed

    def _most(self) -> tuple[int, int]:
        """The most rows that any gap gives, up to k; and about the least gap that does."""
        if tolerances(self._query):
            return self._most_by_trials()
        unlimited = self._extent._replace(max_gap=NO_LIMIT)
        gaps = self._regularities(self._query._replace(rank="regularity"), unlimited)
        return len(gaps), max(gaps, default=0)

    def _larger_gap(self) -> str | None:
        if self._query.maximal:  # a larger gap may give fewer
            return None
        most, needed = self._most()
        if most <= self._found:
            return "No gap gives more."
        gap = round_gap(needed, self._clock, self._in_durations)
        if most < self._wanted:
            return f"No gap gives more than the {most:,} of a gap of {format_amount(gap)}."
        self._gap = gap
        return f"A gap of {format_amount(gap)} gives {f'all {most:,}' if most > 1 else 'one'}."

    def _spell_limits(self) -> Iterator[str]:
        limits = self._query.spells
        assert limits
        yield from filter(None, self._closure(trial=False)[:1])
        for name, value in {"max_share": None, "min_spells": 1, "min_duration": 0}.items():
            lifted = limits._replace(**{name: value})  # type: ignore[arg-type]
            more = lifted != limits and self._count(self._query._replace(spells=lifted))
            if more > self._found:
                yield f"{advice(**{name: value})} gives {more:,}."
