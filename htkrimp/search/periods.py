"""What recurs, how often, and how steadily?"""

from array import array
from collections.abc import Iterator
from functools import partial
from itertools import groupby, islice
from math import comb, lgamma, log
from typing import Annotated, Any

from ..core.tracer import Trace
from ..model.errors import advice, option
from ..model.keywords import Keywords, share_option, switch
from ..model.parameters import Share, ShareLike
from ..model.query import ItemKeywords, K, Query
from ..model.regularity import USUAL_LIMIT, IdleKeywords, RhythmLimits
from ..model.rows import Periodic
from ..output.columns import Figures, Table, picked
from ..output.results import Result, Shortfall
from .groups import GroupHints
from .question import Question, keeping_settings
from .rhythm import STEADINESS_HELP, find_rhythms, no_item
from .view import StreamView

_CHANCE_FIGURES = "life", "gaps", "steady_gaps", "spread"


class PeriodsKeywords(ItemKeywords, IdleKeywords, total=False):
    min_steadiness: Annotated[ShareLike, share_option(STEADINESS_HELP, "80%")]
    keep_chance: Annotated[bool, switch("also list what may be steady by chance")]


def is_chance(items: int, gaps: int, steady: int, width: int, period: int) -> bool:
    """Says whether one of so many items would have `steady` of its gaps within `width` by luck.

    >>> is_chance(3, 3, 3, 2, 3), is_chance(4, 3, 3, 2, 3)
    (False, True)
    """
    width, room = min(width, 2 * period), 2 * period
    ways = lgamma(gaps + 1) - lgamma(steady + 1) - lgamma(gaps - steady + 1)
    excess = log(items * steady) + ways + (steady - 1) * log(width / room)
    if abs(excess) > 1e-12 * (gaps + 100):  # This is far more than the error of rounding.
        return excess > 0
    tries = items * comb(gaps, steady) * steady
    return bool(tries * width ** (steady - 1) > room ** (steady - 1))


def _steady_by_chance(view: StreamView, query: Query, found: Result[Any]) -> Iterator[bool]:
    extent, judged, tick = view.extent(query), found.left_out["judged"], 0
    periods: Any = found.table.columns["period"]
    fields = periods.numbers, *map(found.column, _CHANCE_FIGURES)
    for period, life, gaps, steady, spread in zip(*fields, strict=True):
        # The tick takes a pass over the stream, so it is first taken to be as long as it can be.
        if not tick and is_chance(judged, gaps, steady, spread + period, period):
            tick = view.follow(array("I"), Trace(extent)).state.shortest
        every_tick = period == tick and 2 * life >= extent.span
        yield tick > 0 and not every_tick and is_chance(judged, gaps, steady, spread + tick, period)


def _why_none(view: StreamView, query: Query, steady: int) -> Shortfall:
    steadiness = query.own.get("min_steadiness", Share(0, 1))
    if steady:
        return Shortfall("All that is steady may be so by chance.")
    if not steadiness.numerator:
        return Shortfall(f"{no_item(query)} has lasted for three of its periods.")
    ways = f"lower {option('min_steadiness')}"
    if view.clock.timed and not (view.settings.every or query.skip_idle):
        ways += f", or count in whole days with {advice(every='1d')}"
    return Shortfall(f"{no_item(query)} keeps to a period for {steadiness} of its life: {ways}.")


def _prepare(query: Query) -> Query:
    """The test of chance needs all items of all groups, so `exclude` and k come after it."""
    own = {**query.own, "k": query.k, "exclude": query.exclude}
    return query._replace(k=None, max_length=1, exclude=(), own=own)


def _answer(view: StreamView, query: Query) -> Result[Any]:
    steadiness = query.own.get("min_steadiness", Share(0, 1))
    # To have a life of three periods is to have a limit of three.
    limits = RhythmLimits(USUAL_LIMIT, steadiness)
    found, rows, items, judged = find_rhythms(view, query, view.extent(query), limits)
    columns = {name: found.table.columns[name] for name in Periodic._fields}
    figures: Any = {it: partial(Figures, "count", rows.field(it)) for it in _CHANCE_FIGURES}
    table = Table(Periodic, len(found), columns, figures)
    found.table = table._replace(noun="periodic item", listed_by="period")
    found.shortfall = None if found else _why_none(view, query, 0)
    found.left_out = {"few_gaps": items - judged, "judged": judged}
    return found


def _finish(view: StreamView, query: Query, found: Result[Any]) -> None:
    table, excluded = found.table, set(query.own["exclude"])
    itemsets = enumerate(found.column("items"))
    steady = real = [row for row, (item,) in itemsets if item not in excluded]
    if steady and not query.own.get("keep_chance"):
        by_chance = list(_steady_by_chance(view, query, found))
        real = [row for row in steady if not by_chance[row]]
    groups = found.column("group") if view.group_type else [0] * table.size
    runs = groupby(real, groups.__getitem__)
    best = [row for _, rows in runs for row in islice(rows, query.own["k"])]
    if found and not best:
        found.shortfall = _why_none(view, query, len(steady))
    columns = {name: picked(column, best) for name, column in table.columns.items()}
    found.table = table._replace(size=len(best), columns=columns, derived={})
    found.more = len(best) < len(real)
    found.left_out = {"chance": len(steady) - len(real), "few_gaps": found.left_out["few_gaps"]}


_HINTS = GroupHints(in_bulk=True, easier=lambda it: it._replace(own={}), nearness="steadiness")
PERIODS = Question(
    Keywords(PeriodsKeywords, k=K),
    _answer,
    _prepare,
    keeping_settings,
    finish=_finish,
    hints=_HINTS,
)
