"""What recurs, how often, and how steadily?"""

from array import array
from collections.abc import Iterator
from itertools import groupby, islice
from math import comb, lgamma, log
from typing import Annotated, Any

from ..core.tracer import Trace
from ..model.errors import advice, option
from ..model.extent import Extent
from ..model.keywords import Keywords, switch
from ..model.parameters import Share, ShareLike, share_option
from ..model.query import ItemKeywords, K, Query
from ..model.regularity import IdleKeywords
from ..model.rows import Periodic
from ..model.silence import USUAL_LIMIT, RhythmLimits
from ..output.columns import Table, picked
from ..output.results import Result, Shortfall
from .question import Question, keeping_settings
from .rhythm import STEADINESS_HELP, Rhythmic, find_rhythms
from .view import StreamView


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


def _steady_by_chance(view: StreamView, extent: Extent, found: Rhythmic) -> Iterator[bool]:
    tick = view.follow(array("I"), Trace(extent)).state.shortest if view.clock.timed else 1
    fields = map(found.rows.field, ("period", "life", "gaps", "steady_gaps", "spread"))
    for period, life, gaps, steady, spread in zip(*fields, strict=True):
        every_tick = period == tick and 2 * life >= extent.span
        yield not every_tick and is_chance(found.judged, gaps, steady, spread + tick, period)


def _why_none(view: StreamView, query: Query, steadiness: Share, steady: int) -> Shortfall:
    if steady:
        return Shortfall("All that is steady may be so by chance.")
    if not steadiness.numerator:
        return Shortfall("No item has lasted for three of its periods.")
    ways = f"lower {option('min_steadiness')}"
    if view.clock.timed and not (view.settings.every or query.skip_idle):
        ways += f", or count in whole days with {advice(every='1d')}"
    return Shortfall(f"No item keeps to a period for {steadiness} of its life: {ways}.")


def _answer(view: StreamView, query: Query) -> Result[Any]:
    extent, steadiness = view.extent(query), query.own.get("min_steadiness", Share(0, 1))
    # The test of chance needs all items of all groups, so `exclude` and k come after it.
    everything = query._replace(k=None, max_length=1, exclude=())
    # To have a life of three periods is to have a limit of three.
    found = find_rhythms(view, everything, extent, RhythmLimits(USUAL_LIMIT, steadiness))
    table, excluded = found.table, set(query.exclude)
    items = table.values(table.columns["items"])
    steady = real = [row for row, (item,) in enumerate(items) if item not in excluded]
    if steady and not query.own.get("keep_chance"):
        by_chance = list(_steady_by_chance(view, extent, found))
        real = [row for row in steady if not by_chance[row]]
    groups = list(table.values(table.columns["group"])) if view.group_type else [0] * table.size
    best = [row for _, rows in groupby(real, groups.__getitem__) for row in islice(rows, query.k)]

    names = [name for name in ("group", *Periodic._fields) if name in table.columns]
    columns = {name: picked(table.columns[name], best) for name in names}
    return found._replace(more=len(best) < len(real)).result(
        Table(Periodic, len(best), columns, noun="periodic item", listed_by="period"),
        max_gap=None,
        shortfall=None if best else _why_none(view, query, steadiness, len(steady)),
        terms=query.terms,
        left_out={"chance": len(steady) - len(real), "few_gaps": found.items - found.judged},
    )


PERIODS = Question(
    Keywords(PeriodsKeywords, k=K), _answer, settings=keeping_settings, by_group=True
)
