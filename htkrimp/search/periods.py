"""What recurs, how often, and how steadily?"""

from typing import Annotated, Any

from ..model.errors import advice, option
from ..model.keywords import Keywords
from ..model.parameters import Share, ShareLike, share_option
from ..model.query import ItemKeywords, K, Query
from ..model.regularity import IdleKeywords
from ..model.rows import Periodic
from ..model.silence import USUAL_LIMIT, RhythmLimits
from ..output.columns import Table
from ..output.results import Result, Shortfall
from .question import Question, keeping_settings
from .rhythm import STEADINESS_HELP, find_rhythms
from .view import StreamView


class PeriodsKeywords(ItemKeywords, IdleKeywords, total=False):
    min_steadiness: Annotated[ShareLike, share_option(STEADINESS_HELP, "80%")]


def _why_none(view: StreamView, query: Query, steadiness: Share) -> Shortfall:
    if not steadiness.numerator:
        return Shortfall("No item has lasted for three of its periods.")
    ways = f"lower {option('min_steadiness')}"
    if view.clock.timed and not (view.settings.every or query.skip_idle):
        ways += f", or count in whole days with {advice(every='1d')}"
    return Shortfall(f"No item keeps to a period for {steadiness} of its life: {ways}.")


def _answer(view: StreamView, query: Query) -> Result[Any]:
    extent, steadiness = view.extent(query), query.own.get("min_steadiness", Share(0, 1))
    # To have a life of three periods is to have a limit of three.
    found = find_rhythms(
        view, query._replace(max_length=1), extent, RhythmLimits(USUAL_LIMIT, steadiness)
    )
    size, columns = found.table.size, found.table.columns
    columns = {name: columns[name] for name in ("group", *Periodic._fields) if name in columns}
    return found.result(
        Table(Periodic, size, columns, noun="periodic item", listed_by="period"),
        max_gap=None,
        shortfall=None if size else _why_none(view, query, steadiness),
        terms=query.terms,
    )


PERIODS = Question(
    Keywords(PeriodsKeywords, k=K), _answer, settings=keeping_settings, by_group=True
)
