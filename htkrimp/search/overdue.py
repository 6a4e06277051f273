"""Which itemsets kept to a rhythm, and have now been away for too long?"""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

from ..model.clock import Time
from ..model.errors import option
from ..model.keywords import Keywords, Option, share_option
from ..model.parameters import Share, ShareLike
from ..model.query import SINGLE_ITEMS, K, LimitKeywords, Query, end_option
from ..model.regularity import USUAL_LIMIT, IdleKeywords, Periods, RhythmLimits, parse_limit
from ..output.results import Result, Shortfall
from .groups import GroupHints
from .question import Question, keeping_settings
from .rhythm import STEADINESS_HELP, find_rhythms, no_item
from .searching import gap_of
from .view import StreamView


class OverdueKeywords(LimitKeywords, IdleKeywords, total=False):
    min_steadiness: Annotated[ShareLike, share_option(STEADINESS_HELP, 0)]
    now: Annotated[
        Time | str | None,
        end_option("the present: a time, or now for the clock's; default: the last transaction's"),
    ]


def _prepare(query: Query) -> Query:
    query = query._replace(end=query.own.get("now"), overdue=True)
    if isinstance(query.max_gap, Periods):
        return query._replace(max_gap=None, own={**query.own, "periods": query.max_gap})
    return query


def _settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """A limit in periods is the query's alone."""
    gap = given.get("max_gap")
    in_periods = isinstance(parse_limit(gap, "max_gap"), Periods)
    return keeping_settings({**given, "max_gap": None if in_periods else gap})


def _any_item(query: Query) -> Query:
    return query._replace(k=1, max_length=1, overdue=False)


def _why_none(view: StreamView, query: Query, limits: RhythmLimits) -> Shortfall:
    """An empty answer reads as all being well, which it is not if nothing could be overdue."""
    if find_rhythms(view, _any_item(query), view.extent(query), limits).result:
        return Shortfall("")
    return Shortfall(
        f"{no_item(query)} could be overdue: none has kept to a period for as long as its limit."
        f" See {option('max_gap')}."
    )


def _answer(view: StreamView, query: Query) -> Result[Any]:
    extent, periods = view.extent(query), query.own.get("periods")
    if not (periods or query.max_gap or view.settings.max_gap):
        periods = USUAL_LIMIT
    limits = RhythmLimits(periods or extent.max_gap, query.own.get("min_steadiness", Share(0, 1)))
    found = find_rhythms(view, query, extent, limits).result
    table = found.table._replace(headings={"regularity": "silent for"}, noun="overdue itemset")
    if not limits.steadiness.numerator:
        columns = dict(table.columns)
        steadiness = columns.pop("steadiness")
        derived = {"steadiness": lambda: steadiness, **table.derived}
        table = table._replace(columns=columns, derived=derived)
    found.table, found.max_gap = table, str(periods) if periods else gap_of(view, query, extent)
    found.shortfall = None if found else partial(_why_none, view, query, limits)
    return found


_LIMIT = Option(
    parse_limit,
    "the longest silence that is not overdue: so many of each one's own periods (3x), transactions"
    " (500), a share of the stream (6%) or a duration (15m); default: 3x",
    "GAP",
)
OVERDUE = Question(
    Keywords(OverdueKeywords, k=K, max_gap=_LIMIT, max_length=SINGLE_ITEMS),
    _answer,
    _prepare,
    _settings,
    hints=GroupHints(in_bulk=True, easier=_any_item, nearness="support"),
)
