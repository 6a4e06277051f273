"""Takes a query from its seeds through rounds to a result. The view does the counting."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from functools import cache, partial
from time import perf_counter
from typing import Any, NamedTuple

from ..core.criterion import LATENESS, ON_TIME, OVERTIME, Criterion, Tallies
from ..core.labels import STREAM
from ..core.search import Answers, Search, c_query, ratios_of, select_seeds
from ..core.tracer import GivenItemsets
from ..model.clock import Clock, Gap
from ..model.extent import NO_LIMIT, Extent
from ..model.order import label_order
from ..model.query import Query
from ..model.rows import Itemset
from ..output.columns import Column, Figures, Itemsets, Table
from ..output.results import Advice, Level, Result, Stats
from ..util.progress import Progress
from .shortfall import Adviser, Trial
from .view import GroupView, StreamView, Tallier, stats_of, work_of

Ratios = Callable[[], tuple["array[float]", "array[float]"]]
"""Such a function returns the rows' lifts and all-confidences."""


class Seeds(NamedTuple):
    ids: "array[int]"
    labels: list[Any]
    include: list[int]  # These are places in `ids`.


def in_label_order(ids: "array[int]", labels: list[Any]) -> tuple["array[int]", list[Any]]:
    order = label_order(labels)
    return array("I", list(map(ids.__getitem__, order))), list(map(labels.__getitem__, order))


def _best(view: StreamView, items: Tallies, ids: "array[int]", k: int) -> "array[int]":
    """Returns the first k in rank order, though very many may tie, as session ids do."""
    best, step = array("I"), max(k, view.resources.engine.many_seeds)
    for start in range(0, len(ids), step):
        rivals = best + ids[start : start + step]
        ordered, _ = in_label_order(rivals, view.decode(rivals))
        best = array("I", sorted(ordered, key=items.supports.__getitem__, reverse=True)[:k])
    return best


def choose_seeds(view: StreamView, items: Tallies, query: Query, extent: Extent) -> Seeds:
    ids = select_seeds(view.budget, items, query, extent)
    included = set(view.find(query.include))
    if included and not included.issubset(ids):
        return Seeds(array("I"), [], [])
    exactly_k = query.items_are_answers and query.rank == "support" and not query.ties
    if query.k and exactly_k and len(ids) > query.k + view.resources.engine.many_seeds:
        ids = _best(view, items, ids, query.k)
    ids, labels = in_label_order(ids, view.decode(ids))
    places = [at for at, id in enumerate(ids) if id in included] if included else []
    return Seeds(ids, labels, places)


def attempts(view: StreamView, items: Tallies, query: Query, extent: Extent) -> Iterator[Query]:
    """Yields queries of ever lower min_support, down to `query`. Any that finds k has its answer.

    Under constraints every regular item is a seed, but most are rare and seldom matter.
    """
    many = view.resources.engine.many_seeds
    floor_is_safe = query.rank == "support" and not query.maximal
    if query.k and floor_is_safe and not query.items_are_answers and len(items) > 2 * many:
        regular = len(select_seeds(view.budget, items, query, extent))
        count, least = max(many, query.k), query.least_support(extent.transactions)
        floors = []
        while 2 * count < regular:
            commonest = select_seeds(view.budget, items, Query(count, min_support=least), extent)
            floor = min(map(items.supports.__getitem__, commonest), default=least) + 1
            if floor in floors:  # Very many tie just below it.
                floor -= 1
            if floor > least and floor not in floors:
                floors.append(floor)
                yield query._replace(min_support=floor)
            count *= 8
    yield query


def _run_rounds(search: Search, count: Tallier, progress: Progress) -> tuple[Level, ...]:
    levels: dict[int, Level] = {}
    stats, counted, began = search.stats, 0, perf_counter()
    while asked := search.next_round():
        if count.descend(search, progress):
            levels.clear()
            continue
        search.absorb(count(asked))
        progress.reach(stats.counted)
        now = perf_counter()
        _, candidates, seconds = levels.get(asked.level) or (0, 0, 0.0)
        levels[asked.level] = Level(
            asked.level, candidates + stats.counted - counted, seconds + now - began
        )
        counted, began = stats.counted, now
    return tuple(levels.values())


def ratio_columns(ratios: Ratios) -> dict[str, Callable[[], Column]]:
    ratios = cache(ratios)  # One call gives both.
    return {
        "lift": lambda: Figures("ratio", ratios()[0]),
        "all_confidence": lambda: Figures("share", ratios()[1]),
    }


def tolerance_columns(
    measures: Sequence["array[int]"], query: Query, extent: Extent, clock: Clock
) -> dict[str, Column]:
    """Returns a column for each measure that the query tests."""
    columns: dict[str, Column] = {}
    if query.min_coverage is not None:
        columns["coverage"] = Figures("share", array("d", map(extent.coverage, measures[OVERTIME])))
    if query.slack is not None:
        columns["lateness"] = Figures("gap", measures[LATENESS], clock)
    if query.min_on_time is not None:
        columns["on_time"] = Figures("count", measures[ON_TIME])
    return columns


class Found(NamedTuple):
    """This holds what a search found, and what it started from."""

    answers: Answers
    seeds: Seeds
    items: Tallies
    """The tallies are indexed by id. The stream's own, and the excluded items', are cleared."""
    extent: Extent
    stats: Stats
    ratios: Ratios | None = None
    """These come with the answers of many groups."""

    def table(self, clock: Clock) -> Table:
        answers, items = self.answers, self.items.pick(self.seeds.ids)
        arguments = GivenItemsets(answers.bounds, answers.items), answers.supports, items
        ratios = self.ratios or partial(ratios_of, *arguments, self.extent.transactions)
        columns: dict[str, Column] = {
            "items": Itemsets(answers.bounds, answers.items, self.seeds.labels),
            "support": Figures("count", answers.supports),
            "regularity": Figures("gap", answers.regularities, clock),
        }
        return Table(Itemset, len(answers.supports), columns, ratio_columns(ratios))


def _search(view: StreamView, items: Tallies, query: Query, extent: Extent, began: float) -> Found:
    seeds = choose_seeds(view, items, query, extent)
    # These change what a tally holds. A trial must not displace the tallies of its query.
    special = extent.tolerance or extent.spells or query.skip_idle or query.end is not None
    budget, counting = view.budget, view.counting(seeds.ids, not (special or query.trial))
    limits = counting.tally_limit, view.resources.engine.deep_from
    with Search(budget, query, extent, items.pick(seeds.ids), seeds.include, *limits) as search:
        with counting, Progress(view.resources.progress, "searching", " itemsets") as bar:
            levels = _run_rounds(search, counting, bar)
        answers, work = search.answers(), work_of(search.stats)
        stats = stats_of(view, work, began, levels if query.k is None else ())
    return Found(answers, seeds, items, extent, stats)


def find(view: StreamView, query: Query, extent: Extent | None = None) -> Found:
    """A trial brings its own extent."""
    if extent is None:
        query.check_kept(view.settings)
        extent = view.extent(query)
    began, criterion = perf_counter(), Criterion.of(extent)
    if isinstance(view, GroupView) and not view.loader.progress.waiting:
        asked = c_query(query, extent, criterion, view.resources.engine.deep_from)
        answers, seeds = view.loader.search(asked), Seeds(array("I"), view.items, [])
        stats = stats_of(view, work_of(view.loader.progress.search), began)
        return Found(answers, seeds, Tallies(criterion), extent, stats, view.loader.ratios)
    items = view.tallies(criterion)
    for id in (STREAM, *view.find(query.exclude)):
        items.clear(id)
    with view.budget.holding(len(items.data)):
        for attempt in attempts(view, items, query, extent):
            found = _search(view, items, attempt, extent, began)
            if len(found.answers.supports) >= (query.k or 0):
                break
    return found


def _run_trial(view: StreamView, query: Query, extent: Extent) -> "array[int]":
    return find(view, query, extent).answers.regularities


def gap_of(view: StreamView, query: Query, extent: Extent) -> Gap | None:
    """Returns the gap as it was resolved, or None if there is no limit."""
    asked = query.max_gap or view.settings.max_gap
    if isinstance(asked, timedelta) and not view.clock.timed:
        return asked  # An empty stream has no clock to resolve it by.
    return None if extent.max_gap == NO_LIMIT else view.clock.gap(extent.max_gap)


def result_of(
    view: StreamView,
    query: Query,
    found: Found,
    table: Table,
    trial: Trial = _run_trial,
    remarks: Sequence[str] = (),
) -> Result[Any]:
    """The `trial` and the `remarks` serve the advice, if the table is short."""
    extent = found.extent
    shortfall: Advice | None = None
    if table.size < (query.k or 1):
        shortfall = partial(Adviser(view, query, extent, table, trial).shortfall, remarks)
    return Result(
        table,
        transactions=extent.transactions,
        max_gap=gap_of(view, query, extent),
        stats=found.stats,
        terms=query.terms,
        has_subsets=query.items_are_answers,
        shortfall=shortfall,
    )
