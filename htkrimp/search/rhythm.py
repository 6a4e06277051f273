"""What `periods` and `overdue` share: from a query to the itemsets whose own rhythm it asks for."""

from array import array
from collections.abc import Hashable, Sequence
from itertools import accumulate, chain, pairwise
from time import perf_counter
from typing import Any, NamedTuple

from ..core.criterion import Criterion
from ..core.rhythms import RhythmRows, Rhythms, c_rhythm_query
from ..model.clock import Clock
from ..model.errors import OptionError, advice, option
from ..model.extent import Extent
from ..model.query import Query
from ..model.silence import RhythmLimits
from ..output.columns import Column, Figures, Itemsets, Table
from ..output.results import Result, Stats
from ..util.progress import Progress
from .costs import stats_of
from .groups import ByGroup, ask_groups
from .seeding import in_label_order
from .view import LocalView, StreamView

STEADINESS_HELP = "the least share of its life that an item spends in gaps near its period"


class Rhythmic(NamedTuple):
    """The rows, whose items are places in `labels`."""

    rows: RhythmRows
    labels: list[Hashable]
    more: bool
    """Whether k left some out."""
    stats: Stats
    transactions: int
    by_group: ByGroup | None = None
    item_supports: Sequence[int] = ()
    """Each label's support. It is empty if the rows are by group."""

    @property
    def size(self) -> int:
        return len(self.rows.bounds) - 1

    def result(self, table: Table, **more: Any) -> Result[Any]:
        table = self.by_group.labelled(table) if self.by_group else table
        return Result(
            table, transactions=self.transactions, stats=self.stats, more=self.more, **more
        )

    def columns(self, clock: Clock) -> dict[str, Column]:
        field = self.rows.field
        return {
            "items": Itemsets(self.rows.bounds, self.rows.items, self.labels),
            "support": Figures("count", field("support")),
            "regularity": Figures("gap", field("silence"), clock),
            "last_seen": Figures("time", field("last_seen"), clock),
            "period": Figures("gap", field("period"), clock),
            "steadiness": Figures("share", field("steadiness")),
        }


def _best(
    view: StreamView, rows: RhythmRows, k: int | None
) -> tuple[RhythmRows, "array[int]", list[Hashable]]:
    """Ties are broken here, so that only the answers' labels need to be put in order."""
    ids, labels = in_label_order(view, array("I", set(rows.items)))
    places = list(map(dict(zip(ids, range(len(ids)), strict=True)).__getitem__, rows.items))
    itemsets = [sorted(places[start:stop]) for start, stop in pairwise(rows.bounds)]
    supports = rows.field("support")
    order = sorted(
        range(len(itemsets)), key=lambda row: (-supports[row], len(itemsets[row]), itemsets[row])
    )[:k]
    itemsets = [itemsets[row] for row in order]
    bounds = array("q", accumulate(map(len, itemsets), initial=0))
    return RhythmRows(rows.data_at(order), bounds, array("I", chain(*itemsets))), ids, labels


def find_rhythms(view: StreamView, query: Query, extent: Extent, limits: RhythmLimits) -> Rhythmic:
    assert isinstance(view, LocalView)  # A period cannot be joined from those of shards.
    if not view.settings.keeps():
        raise OptionError(
            "max_gap",
            "makes this miner drop the items that lapse, whose periods are needed:"
            f" make it with a {option('window')}, or with {advice(history=True)}",
        )
    began, asked = perf_counter(), c_rhythm_query(query, extent, limits, view.resources.engine)
    if view.group_type:
        each = ask_groups(view, query, extent, asked)
        whole = each.extent.transactions
        return Rhythmic(each.rows.rhythms(), each.items, each.more, each.stats, whole, each)
    items = view.tallies(Criterion.plain(extent))
    for id in view.find(query.exclude):
        items.clear(id)
    with (
        view.budget.holding(len(items.data)),
        Rhythms(view.store, view.span, asked, items) as rhythms,
        Progress(view.resources.progress, "searching", " itemsets") as bar,
    ):
        done, rounds = rhythms.progress, 0
        while rhythms.step():
            rounds += 1
            bar.reach(done.counted)
        found, work = rhythms.answers(), (rounds, done.counted, done.measured, 0, 0, 0)
    rows, ids, labels = _best(view, found, query.k)
    more = len(rows.data) < len(found.data)
    supports = items.pick(ids).supports
    stats = stats_of(view, work, began)
    return Rhythmic(rows, labels, more, stats, extent.transactions, item_supports=supports)
