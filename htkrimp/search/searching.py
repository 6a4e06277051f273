"""A query from start to end: seeds, rounds, result. Who does the counting is left open."""

from array import array
from collections.abc import Callable
from datetime import timedelta
from threading import Lock
from time import perf_counter
from typing import Any, NamedTuple

from ..core.binding import OverBudget
from ..core.criterion import Criterion, Tallies
from ..core.labels import STREAM
from ..core.search import Answers, Search, c_query
from ..model.clock import Clock, Gap
from ..model.errors import advice, option
from ..model.extent import NO_LIMIT, Extent
from ..model.parameters import format_size
from ..model.query import Query
from ..output.columns import Table
from ..output.results import Level, Result, Shortfall, Stats
from ..util.progress import Progress
from .costs import stats_of, work_of
from .groups import ByGroup, ask_groups
from .seeding import Seeds, attempts, choose_seeds
from .shortfall import Adviser, Searcher
from .tabling import itemset_table
from .view import StreamView, Tallier

_NO_GROUP = Shortfall("No group has any. A group's gaps run to both ends of the whole input.")


def _run_rounds(search: Search, count: Tallier, progress: Progress) -> tuple[Level, ...]:
    levels: dict[int, Level] = {}
    stats, counted, began = search.stats, 0, perf_counter()
    while batch := search.next_batch():
        if count.descend(search, progress):
            levels.clear()
            continue
        search.absorb(count(batch))
        progress.reach(stats.counted)
        now = perf_counter()
        _, candidates, seconds = levels.get(batch.level) or (0, 0, 0.0)
        levels[batch.level] = Level(
            batch.level, candidates + stats.counted - counted, seconds + now - began
        )
        counted, began = stats.counted, now
    return tuple(levels.values())


def _way_out(query: Query) -> str:
    if query.k is None or query.maximal:
        ways = [f"raise {option('min_support')}", f"set {option('max_length')}"]
    else:
        ways = [f"lower {option('k')}"]
        if query.ties:
            ways.append(f"leave out {option('ties')}")
        if query.min_length > 1:
            ways.append(f"lower {option('min_length')}")
        if len(ways) > 1:
            ways.append(f"set {option('min_support')}")
    if (query.k is None or query.ties) and not (query.closed or query.maximal):
        ways.append(f"add {advice(closed=True)} to skip what a superset implies")
    return f"{', '.join(ways)}, or raise {option('memory_limit')}"


class Found(NamedTuple):
    """What a search found, and what it started from."""

    answers: Answers
    seeds: Seeds
    items: Tallies
    """By id. The stream's own, and those that are excluded, are cleared."""
    extent: Extent
    stats: Stats
    by_group: ByGroup | None = None

    def table(self, clock: Clock) -> Table:
        supports = self.items.pick(self.seeds.ids).supports
        table = itemset_table(
            self.answers, self.seeds.labels, supports, clock, self.extent.transactions
        )
        return table._replace(derived=self.by_group.derived()) if self.by_group else table


def _search(
    view: StreamView, items: Tallies, seeds: Seeds, query: Query, extent: Extent, began: float
) -> tuple[Answers, Stats]:
    # Tallies depend on these, which the next query may not share.
    lasting = None if query.end is not None or query.skip_idle or query.trial else items.criterion
    budget, counting = view.budget, view.counting(seeds.ids, lasting)
    limits = counting.tally_limit, view.resources.engine.deep_from
    with Search(budget, query, extent, items.pick(seeds.ids), seeds.include, *limits) as search:
        with counting, Progress(view.resources.progress, "searching", " itemsets") as bar:
            levels = _run_rounds(search, counting, bar)
        answers, work = search.answers(), work_of(search.stats)
        return answers, stats_of(view, work, began, levels if query.k is None else ())


def _find(view: StreamView, query: Query, extent: Extent) -> Found:
    began, criterion = perf_counter(), Criterion.of(extent)
    if view.group_type:
        asked = c_query(query, extent, criterion, view.resources.engine.deep_from)
        each = ask_groups(view, query, extent, asked)
        seeds = Seeds(array("I"), each.items, [])
        return Found(each.rows.answers(), seeds, Tallies(criterion), each.extent, each.stats, each)
    items = view.tallies(criterion)
    for id in (STREAM, *view.find(query.exclude)):
        items.clear(id)
    with view.budget.holding(len(items.data)):
        for attempt in attempts(view, items, query, extent):
            seeds = choose_seeds(view, items, attempt, extent)
            answers, stats = _search(view, items, seeds, attempt, extent, began)
            if len(answers.supports) >= (query.k or 0):
                break
    return Found(answers, seeds, items, extent, stats)


def find(view: StreamView, query: Query) -> Found:
    query.check_kept(view.settings)
    try:
        return _find(view, query, view.extent(query))
    except OverBudget:
        limit = format_size(view.budget.limit)
        raise MemoryError(
            f"the search and its answer need more than the memory limit of {limit}:"
            f" {_way_out(query)}"
        ) from None


def try_out(view: StreamView, query: Query, extent: Extent) -> Found:
    return _find(view, query._replace(trial=True), extent)


def searcher(view: StreamView) -> Searcher:
    return lambda query, extent: try_out(view, query, extent).answers


def when_asked(view: StreamView, adviser: Adviser) -> Shortfall | Callable[[], Shortfall]:
    """Its trials wait until someone asks why, if the view can."""

    def explain() -> Shortfall:
        with one_at_a_time:
            return adviser.shortfall()

    one_at_a_time = Lock()
    return explain if view.can_wait else explain()


def gap_of(view: StreamView, query: Query, extent: Extent) -> Gap | None:
    """The gap as it was resolved."""
    asked = query.max_gap or view.settings.max_gap
    if isinstance(asked, timedelta) and not view.clock.timed:
        return asked  # an empty stream has no clock to resolve it by
    return None if extent.max_gap == NO_LIMIT else view.clock.gap(extent.max_gap)


def result_of(view: StreamView, query: Query, found: Found, table: Table) -> Result[Any]:
    extent = found.extent
    shortfall: Shortfall | Callable[[], Shortfall] | None = None
    if found.by_group:
        table, shortfall = found.by_group.labelled(table), None if table.size else _NO_GROUP
    elif table.size < (query.k or 1):
        shortfall = when_asked(view, Adviser(view, query, extent, table.size, searcher(view)))
    return Result(
        table,
        transactions=extent.transactions,
        max_gap=gap_of(view, query, extent),
        stats=found.stats,
        terms=query.terms,
        has_subsets=query.items_are_answers,
        shortfall=shortfall,
    )
