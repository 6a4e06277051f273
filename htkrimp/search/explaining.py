"""Gives the full account of one itemset."""

from array import array
from collections.abc import Hashable
from contextlib import suppress
from typing import Annotated, Any, NamedTuple

from ..core.criterion import LATENESS, ON_TIME, OVERTIME, SPELL_COUNT, WANTED, Criterion, Tallies
from ..core.labels import IGNORED
from ..core.rhythms import Sieve
from ..core.search import ratios_of
from ..core.tracer import GivenItemsets, SpellList, Trace
from ..model.clock import Clock, Gap, Time
from ..model.errors import OptionError
from ..model.extent import NO_LIMIT, Extent
from ..model.keywords import Keywords, Option, count_option
from ..model.names import NameKeywords, names_of
from ..model.order import label_key
from ..model.query import EndKeywords, Query, items_option
from ..model.regularity import RegularKeywords, SpellKeywords, SpellLimits
from ..model.rows import Hole, Spell
from ..model.settings import MAX_GAP, SETTINGS
from .holes import HoleKeywords, find_holes
from .question import Question
from .view import Gathered, StreamView, count_itemsets

MOST_GAPS = 1000


class ExplainKeywords(
    EndKeywords, NameKeywords, RegularKeywords, SpellKeywords, HoleKeywords, total=False
):
    group: Annotated[
        Hashable,
        Option(lambda group, _: group, "the group to look at, under by", "GROUP", verbatim=True),
    ]
    gaps: Annotated[int, count_option("list its N longest gaps; default: 3", 3, 0, MOST_GAPS)]
    bins: Annotated[int, count_option("count it in N equal stretches of the stream", 0, 0, 10**6)]


class Absence(NamedTuple):
    """An absence is a gap between occurrences, or between one and the stream's start or end."""

    length: Gap
    start: Time
    end: Time


class Explanation(NamedTuple):
    """Places are times, or tids where there are none. A figure that is not known is None."""

    items: tuple[Any, ...]
    transactions: int
    regular: bool
    support: int | None = None
    regularity: Gap | None = None
    lift: float | None = None
    """The lift is the support, over what it would be if the items were independent."""
    mean_gap: Gap | None = None
    first: Time | None = None
    last: Time | None = None
    gaps: tuple[Absence, ...] = ()
    """Only the longest gaps are listed, longest first."""
    untracked: tuple[tuple[Any, Time], ...] = ()
    """This pairs each item that the miner stopped following with the place where it stopped."""
    timeline: tuple[int, ...] = ()
    """The timeline counts occurrences in equal stretches from `start` to `end`, if asked for."""
    start: Time = 0
    end: Time = 0
    max_gap: Gap | None = None
    timed: bool = False
    coverage: float | None = None
    """This and the next three need a `max_gap`."""
    lateness: Gap | None = None
    on_time: int | None = None
    spells: tuple[Spell, ...] = ()
    names: tuple[str | None, ...] = ()
    """The items' names are given if any of them has one."""
    silences: tuple[Absence, ...] = ()
    """Silences come with a timeline. Each has no transaction for over a gap, or an idle step."""
    period: Gap | None = None
    steadiness: float | None = None
    unmatched: tuple[tuple[Any, tuple[Any, ...]], ...] = ()
    """This pairs each item that the miner does not know with its near matches."""
    holes: tuple[Hole, ...] | None = None
    """These are not known if its occurrences do not fit in memory."""

    def __repr__(self) -> str:
        hidden = ("timeline", "silences", "start", "end", "timed")
        fields = self._asdict().items()
        shown = [f"{name}={it!r}" for name, it in fields if name not in hidden and it != ()]
        return "Explanation(\n    " + ",\n    ".join(shown) + ",\n)"


def _prepare(query: Query) -> Query:
    if not query.own.get("items"):
        raise OptionError("items", "must name at least one item")
    return query


def _absences(gaps: list[tuple[int, int, int]], clock: Clock) -> tuple[Absence, ...]:
    return tuple(Absence(clock.gap(gap), *map(clock.time, ends)) for gap, *ends in gaps)


def _count(view: StreamView, ids: "array[int]", extent: Extent, itemsets: GivenItemsets) -> Tallies:
    criterion, whole = Criterion.of(extent), extent.transactions
    if IGNORED in ids or not whole:
        return Tallies(criterion, itemsets.size)
    return count_itemsets(view, criterion, whole, ids, array("q", [whole]) * len(ids), itemsets)


def _follow(view: StreamView, ids: "array[int]", follower: Gathered) -> Gathered:
    return follower if IGNORED in ids else view.follow(ids, follower)


def _rhythm(view: StreamView, ids: "array[int]", longest_gap: int) -> dict[str, Any]:
    sieve = _follow(view, ids, Sieve(longest_gap))
    while not sieve.end_pass():
        sieve = _follow(view, ids, sieve)
    found = sieve.rhythm()
    return {"period": view.clock.gap(found[0]), "steadiness": found[1]} if found else {}


def _spells(view: StreamView, ids: "array[int]", extent: Extent) -> tuple[Spell, ...]:
    itemset, time = GivenItemsets.one(len(ids)), view.clock.time
    figures = _count(view, ids, extent, itemset)[0]
    count = array("q", [figures.measures[SPELL_COUNT]])
    found = _follow(view, ids, SpellList(Criterion.of(extent), itemset, count))
    starts, ends = map(time, found.field("start")), map(time, found.field("end"))
    return tuple(map(Spell, starts, ends, found.field("count")))


def _silences(view: StreamView, query: Query, extent: Extent) -> tuple[Absence, ...]:
    clock, least = view.clock, extent.max_gap + 1
    if query.skip_idle:
        least = clock.gap_ticks(query.skip_idle, "skip_idle")
        extent = view.extent(Query())
    gaps = view.follow(array("I"), Trace(extent, MOST_GAPS)).gaps()
    return _absences([gap for gap in gaps if gap[0] >= least], clock)


def _explain(view: StreamView, query: Query) -> Explanation:
    query.check_kept(view.settings)
    clock, extent = view.clock, view.extent(query)
    labels = sorted(query.own["items"], key=label_key)
    ids, names = view.find(labels), names_of(labels, query.names)
    since = zip(labels, map(view.untracked_since, ids), strict=True)
    untracked = tuple((label, clock.time(ticks)) for label, ticks in since if ticks is not None)
    # An item is only ever dropped for a lapse, so nothing that holds it is regular.
    told = Explanation(
        tuple(labels),
        extent.transactions,
        regular=False,
        untracked=untracked,
        start=clock.time(extent.dates[0]),
        end=clock.time(extent.dates[1]),
        max_gap=None if extent.max_gap == NO_LIMIT else clock.gap(extent.max_gap),
        timed=clock.timed,
        names=tuple(map(names.get, labels)) if names else (),
        unmatched=tuple(query.unmatched.items()),
    )

    itemset = GivenItemsets.one(len(ids))
    if not untracked:
        items, own = _count(view, ids, extent, GivenItemsets.singles(len(ids))), query.own
        # To forgive nothing is to be strict, but gives the measures too.
        measuring = extent._replace(tolerance=extent.tolerance or (0, 0, 0))
        figures = _count(view, ids, measuring, itemset)[0]
        trace = _follow(view, ids, Trace(extent, own.get("gaps", 0), own.get("bins", 0)))
        ends = trace.state.first_date, trace.state.last_date
        told = told._replace(
            regular=figures.verdict == WANTED,
            gaps=_absences(trace.gaps(), clock),
            timeline=tuple(trace.bins),
            **_rhythm(view, ids, figures.regularity),
        )
        with suppress(MemoryError):
            (found,) = find_holes(view, query, extent, [(ids, figures.support)])
            holes = (Hole(clock.time(a), clock.time(b), *counts) for a, b, *counts in sorted(found))
            told = told._replace(holes=tuple(holes))
        if told.max_gap is not None:
            limits = SpellLimits(own.get("min_count", 1), own.get("min_duration"))
            told = told._replace(
                spells=_spells(view, ids, extent.with_spells(limits, clock)),
                coverage=extent.coverage(figures.measures[OVERTIME]),
                lateness=clock.gap(figures.measures[LATENESS]),
                on_time=figures.measures[ON_TIME],
            )
        if told.timeline and told.timed:  # This comes last, as it resets the view's clock.
            told = told._replace(silences=_silences(view, query, extent))
    elif len(ids) == 1 and (items := view.tallies(Criterion.plain(extent))).supports[ids[0]]:
        figures = items[ids[0]]  # A dropped item's own summary stays exact.
        ends = items.ends(ids[0])
        items = items.pick(ids)
    else:
        return told

    told = told._replace(support=figures.support, regularity=clock.gap(figures.regularity))
    if not figures.support:
        return told
    (lift,), _ = ratios_of(itemset, array("q", [figures.support]), items, extent.transactions)
    mean_gap = clock.gap(extent.span) / (figures.support + 1)
    first, last = map(clock.time, ends)
    return told._replace(lift=lift, mean_gap=mean_gap, first=first, last=last)


EXPLAIN = Question(
    Keywords(ExplainKeywords, items=items_option("the itemset"), max_gap=MAX_GAP),
    _explain,
    _prepare,
    lambda given: SETTINGS.pick(given) | {"history": True},
)
