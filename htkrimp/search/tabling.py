"""The search's arrays as a table of itemsets, to which a question may add columns."""

from array import array
from collections.abc import Hashable, Sequence
from math import prod
from operator import mul, truediv

from ..core.criterion import LATENESS, ON_TIME, OVERTIME
from ..core.search import Answers
from ..model.clock import Clock
from ..model.extent import Extent
from ..model.query import Query
from ..model.rows import Itemset
from ..output.columns import Column, Figures, Itemsets, Table


def lifts(table: Table, item_supports: Sequence[int], whole: int) -> Figures:
    """Of a table's `items` and `support`. `item_supports` has one for each of its labels."""
    items, supports = table.columns["items"], table.columns["support"]
    assert isinstance(items, Itemsets)
    rarities = [whole / support for support in item_supports]
    chances = map(prod, table.values(items._replace(labels=rarities)))
    shares = map(whole.__rtruediv__, table.values(supports))
    return Figures("ratio", array("d", map(mul, shares, chances)))


def all_confidences(table: Table, found: Answers, item_supports: Sequence[int]) -> Figures:
    commonest = map(max, table.values(Itemsets(found.bounds, found.items, list(item_supports))))
    return Figures("share", array("d", map(truediv, found.supports, commonest)))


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
