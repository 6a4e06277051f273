"""Finds the itemsets that keep to a rhythm of their own, for both `periods` and `overdue`."""

from array import array
from collections.abc import Hashable
from functools import partial
from itertools import accumulate, chain, pairwise
from time import perf_counter
from typing import Any, NamedTuple

from ..core.criterion import Criterion
from ..core.rhythms import RhythmRows, Rhythms, c_rhythm_query
from ..core.search import ratios_of
from ..core.times import Calendar
from ..core.tracer import GivenItemsets
from ..model.clock import Clock
from ..model.errors import OptionError, advice, option
from ..model.extent import Extent
from ..model.parameters import DAY
from ..model.query import Query
from ..model.regularity import RhythmLimits
from ..model.rows import Overdue
from ..model.settings import Settings
from ..output.columns import Column, Figures, Itemsets, Table
from ..output.results import Result
from ..util.progress import Progress
from .searching import Ratios, in_label_order, ratio_columns
from .view import GroupView, LocalView, StreamView, stats_of, work_of

STEADINESS_HELP = "the least share of its life that an item spends in gaps near its period"


class Rhythmic(NamedTuple):
    result: Result[Any]
    """Its table has the columns of both questions."""
    rows: RhythmRows
    items: int
    """So many items occur. This and the next are known if k was None."""
    judged: int
    """So many of them have three gaps or more."""


def check_all_kept(query: Query, settings: Settings) -> None:
    if not settings.keeps():
        raise OptionError(
            "max_gap",
            "makes this miner drop the items that lapse, which this question needs:"
            f" make it with a {option('window')}, or with {advice(history=True)}",
        )


def no_item(query: Query) -> str:
    """Returns the subject of a sentence that says why there is no row."""
    given = {"min_support": query.floored, "exclude": query.own.get("exclude", query.exclude)}
    limits = " and ".join(option(name) for name in given if given[name])
    return f"No item that meets {limits}" if limits else "No item"


def _table(rows: RhythmRows, labels: list[Hashable], clock: Clock, ratios: Ratios) -> Table:
    columns: dict[str, Column] = {
        "items": Itemsets(rows.bounds, rows.items, labels),
        "support": Figures("count", rows.field("support")),
        "regularity": Figures("gap", rows.field("silence"), clock),
        "last_seen": Figures("time", rows.field("last_seen"), clock),
        "period": Figures("gap", rows.field("period"), clock),
        "steadiness": Figures("share", rows.field("steadiness")),
    }
    return Table(Overdue, len(rows.bounds) - 1, columns, {"lift": ratio_columns(ratios)["lift"]})


def _best(
    view: StreamView, rows: RhythmRows, k: int | None
) -> tuple[RhythmRows, "array[int]", list[Hashable]]:
    """Ties are broken here, so that only the answers' labels need to be put in order."""
    ids = array("I", set(rows.items))
    ids, labels = in_label_order(ids, view.decode(ids))
    places = list(map(dict(zip(ids, range(len(ids)), strict=True)).__getitem__, rows.items))
    itemsets = [sorted(places[start:stop]) for start, stop in pairwise(rows.bounds)]
    supports = rows.field("support")
    order = sorted(
        range(len(itemsets)), key=lambda row: (-supports[row], len(itemsets[row]), itemsets[row])
    )[:k]
    itemsets = [itemsets[row] for row in order]
    bounds = array("q", accumulate(map(len, itemsets), initial=0))
    return RhythmRows(rows.data_at(order), bounds, array("I", chain(*itemsets))), ids, labels


def _may_rest(view: StreamView, query: Query, limits: RhythmLimits) -> bool:
    """Rests need real times, in buckets of less than a day, and a limit in periods."""
    real = view.clock.dated or view.settings.in_seconds
    fine = view.settings.buckets(view.clock).length < DAY
    return real and fine and not (query.skip_idle or isinstance(limits.limit, int))


def find_rhythms(view: StreamView, query: Query, extent: Extent, limits: RhythmLimits) -> Rhythmic:
    assert isinstance(view, LocalView)  # A period cannot be joined from those of shards.
    check_all_kept(query, view.settings)
    began, asked = perf_counter(), c_rhythm_query(query, extent, limits, view.resources.engine)
    whole = view.whole if isinstance(view, GroupView) else view
    if query.overdue and _may_rest(whole, query, limits):
        local = Calendar(1, 0, whole.store.shifts())
        asked.local = local.pointer
    result = partial(Result, transactions=extent.transactions, max_gap=None, terms=query.terms)
    if isinstance(view, GroupView) and not (step := view.loader.progress).waiting:
        rows, census = view.loader.rhythms(asked), (step.items, step.judged)
        table = _table(rows, view.items, view.clock, view.loader.ratios)
        stats = stats_of(view, work_of(step.search), began)
        return Rhythmic(result(table, stats=stats, more=bool(step.more)), rows, *census)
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
        census = done.items, done.judged
    rows, ids, labels = _best(view, found, query.k)
    more = len(rows.data) < len(found.data)
    itemsets, supports = GivenItemsets(rows.bounds, rows.items), rows.field("support")
    ratios = partial(ratios_of, itemsets, supports, items.pick(ids), extent.transactions)
    table = _table(rows, labels, view.clock, ratios)
    return Rhythmic(result(table, stats=stats_of(view, work, began), more=more), rows, *census)
