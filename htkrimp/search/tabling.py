"""The search's arrays become a table here, with the measures that follow from its counts."""

from array import array
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from math import inf

from ..core.criterion import LATENESS, ON_TIME, OVERTIME
from ..core.search import Answers
from ..model.clock import Clock
from ..model.extent import Extent
from ..model.query import Query
from ..model.rows import Itemset
from ..output.columns import Column, Figures, Itemsets, Table

Ratios = Callable[[], tuple["array[float]", "array[float]"]]
"""Returns the rows' lifts and all-confidences."""


def ratio_columns(ratios: Ratios) -> dict[str, Callable[[], Column]]:
    ratios = cache(ratios)  # One call gives both.
    return {
        "lift": lambda: Figures("ratio", ratios()[0]),
        "all_confidence": lambda: Figures("share", ratios()[1]),
    }


def itemset_table(found: Answers, labels: Sequence[Hashable], clock: Clock) -> Table:
    """`labels` are those of the seeds."""
    columns: dict[str, Column] = {
        "items": Itemsets(found.bounds, found.items, labels),
        "support": Figures("count", found.supports),
        "regularity": Figures("gap", found.regularities, clock),
    }
    return Table(Itemset, len(found.supports), columns)


def tolerance_columns(
    measures: Sequence["array[int]"], query: Query, extent: Extent, clock: Clock
) -> dict[str, Column]:
    """The measures that the query tests."""
    columns: dict[str, Column] = {}
    if query.min_coverage is not None:
        columns["coverage"] = Figures("share", array("d", map(extent.coverage, measures[OVERTIME])))
    if query.slack is not None:
        columns["lateness"] = Figures("gap", measures[LATENESS], clock)
    if query.min_on_time is not None:
        columns["on_time"] = Figures("count", measures[ON_TIME])
    return columns


def _zhangs_metric(n: int, x: int, y: int, s: int) -> float:
    most = max(s * (n - x), x * (y - s))
    return (s * n - x * y) / most if most else 0


METRICS: dict[str, Callable[[int, int, int, int], float]] = {
    "leverage": lambda n, x, y, s: (s * n - x * y) / (n * n),
    "conviction": lambda n, x, y, s: (n - y) * x / (n * (x - s)) if s < x else inf,
    "zhangs_metric": _zhangs_metric,
    "jaccard": lambda n, x, y, s: s / (x + y - s),
    "certainty": lambda n, x, y, s: (s * n - x * y) / (x * (n - y)) if y < n else 0,
    "kulczynski": lambda n, x, y, s: (s / x + s / y) / 2,
}
