"""Asks each group of a stream, on every core, and makes one result of the answers."""

from array import array
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from copy import copy
from itertools import compress
from time import perf_counter
from typing import Any, NamedTuple

from ..core.binding import Budget, OverBudget
from ..core.criterion import Criterion
from ..core.groups import Members
from ..core.labels import IGNORED, STREAM, group_label, group_of, is_group
from ..model.errors import InputError, OptionError, option
from ..model.query import Query
from ..output.columns import Groups, JoinedTable, Table
from ..output.results import Result, Stats
from ..util.progress import Progress
from ..util.threads import ThreadPool
from .matching import spellings
from .searching import find, in_label_order
from .view import GroupView, LocalView, StreamView, stats_of

ROW_BYTES = 64  # A row of the result takes about this much.
ID_BYTES = 32  # Each thread takes a part of this for each label of the whole stream.
WORK = Stats._fields[1:7]

Answering = Callable[[Any, Query], Any]
_Rows = tuple[JoinedTable, Counter[str]]


class GroupHints(NamedTuple):
    """Hints make a question quicker by group, or more helpful. No answer depends on them."""

    in_bulk: bool = False
    """It reads a view by one call of `find` or `find_rhythms`, which can take many small groups."""
    screen: Callable[[Query], Query] | None = None
    """The screen makes a search that finds something in every group that is worth asking."""
    easier: Callable[[Query], Query] | None = None
    """This makes a query whose rows show which group came nearest to an answer."""
    nearness: str = "regularity"
    """This column shows how near. A regularity is to be low, and any other figure high."""


def ask_one_group(view: StreamView, query: Query, answer: Answering) -> Any:
    """Asks the query's `group` about the query's `items`."""
    if not (isinstance(view, LocalView) and view.group_type):
        raise OptionError("group", f"needs a stream that has groups: see {option('by')}")
    if (group := query.own.get("group")) is None:
        raise OptionError("group", "is needed, as each group is a stream of its own")
    supports = view.tallies(Criterion.plain()).supports
    ids = view.find([group_label(it) for it in spellings(group, view.account.folded)])
    if not (found := array("I", [id for id in ids if supports[id]][:1])):
        raise OptionError("group", f"{group!r} has no transactions")
    ids = array("I", set(view.find(query.own["items"])) - {IGNORED})
    members = Members(found, *in_label_order(ids, view.decode(ids)))
    with closing(GroupView(view, members, view.budget)) as one:
        return answer(one, query)


class EachGroup:
    """This asks one question of each group of a stream, and joins the answers."""

    def __init__(
        self, view: StreamView, query: Query, answer: Answering, hints: GroupHints
    ) -> None:
        assert isinstance(view, LocalView)
        self._view, self._answer, self._hints = view, answer, hints
        self._began, self._query = perf_counter(), query
        tallies = view.tallies(Criterion.plain())
        self._transactions = tallies.supports[STREAM]
        for id in (STREAM, *view.find(query.exclude)):
            tallies.clear(id)
        ids = array("I", compress(range(len(tallies)), tallies.supports))
        view.store.labels.presort(ids)  # Python is slow with a million labels that lie scattered.
        labels = view.decode(ids)
        marked = list(map(is_group, labels))
        rest = [not it for it in marked]
        self._items = in_label_order(array("I", compress(ids, rest)), [*compress(labels, rest)])
        labels = list(map(group_of, compress(labels, marked)))
        self._ids, self._labels = in_label_order(array("I", compress(ids, marked)), labels)
        self._places = {label: place for place, label in enumerate(self._items[1])}
        self._sample: Result[Any] | None = None
        self._sizes = array("q", map(tallies.supports.__getitem__, self._ids))
        if sum(self._sizes) != self._transactions:
            raise InputError(f"an item starts with U+FDD0, which {option('by')} keeps for itself")

    def _labelled(self, table: Table, places: "array[int]") -> Table:
        return table._replace(columns={"group": Groups(places, self._labels), **table.columns})

    def _answer_some(self, view: GroupView, query: Query, report: Callable[[int], None]) -> _Rows:
        rows, sums, held = JoinedTable(view.items, self._places), Counter[str](), 0
        progress = view.loader.progress
        try:
            while progress.waiting or not progress.done:
                if progress.waiting:
                    result = self._answer(view, query)
                    places, progress.waiting = array("I", [progress.group]) * len(result), False
                elif self._hints.in_bulk:
                    result, places = self._answer(view, query), view.loader.rows("groups")
                else:
                    if screen := self._hints.screen:
                        view.loader.answers.room = 0  # Each group that has any is left waiting.
                        find(view, screen(query))
                    else:
                        view.loader.step()
                    continue
                sums.update(dict(zip(WORK, result.stats[1:], strict=False)), more=result.more)
                sums.update(result.left_out)
                report(progress.group)
                if places:
                    view.budget.charge(ROW_BYTES * len(places))
                    held += ROW_BYTES * len(places)
                    result.table = rows.append(self._labelled(result.table, places))
                    self._sample = result
                if view.budget is view.whole.budget:  # No other thread reads the stream.
                    view.whole.store.settle()
        finally:
            view.budget.charge(-held)
        return rows, sums + Counter(transactions=progress.transactions)

    def _answer_all(self, whole: LocalView, query: Query, threads: int) -> _Rows:
        whole, count, budgets = copy(whole), len(self._ids), [whole.budget]
        each = whole.resources.threads // threads
        bar = Progress(whole.resources.progress, "searching", " groups", count)
        whole.resources = whole.resources._replace(threads=each, progress=False)
        if threads > 1:  # On one budget they would wait for each other at every allocation.
            free = whole.budget.limit - whole.budget.used
            budgets = [Budget(free // threads) for _ in range(threads)]
        include = sorted(self._places.get(label, len(self._places)) for label in query.include)
        with bar, ExitStack() as stack, ThreadPool(threads - 1) as pool:
            views = []
            for thread, budget in enumerate(budgets):
                first, end = count * thread // threads, count * (thread + 1) // threads
                group_ids = self._ids[first:end]
                members = Members(group_ids, *self._items, first, query.min_support, include)
                views.append(stack.enter_context(closing(GroupView(whole, members, budget))))
                views[-1].extent(query)  # This sets the whole stream's clock, so no thread may run.
            try:
                others = [
                    pool.submit(self._answer_some, it, query, lambda _: None) for it in views[1:]
                ]
                rows, sums = self._answer_some(views[0], query, lambda at: bar.reach(at * threads))
                rest = [other() for other in others]
            finally:
                for budget in budgets[1:]:
                    budget.stopped = True
        for more, more_sums in rest:  # By now the views have freed their memory.
            sums += more_sums
            if more.table:
                rows.append(more.table)
        with whole.budget.holding(sum(it.peak for it in budgets if it is not whole.budget)):
            return rows, sums  # The stream's peak now has the threads' in it.

    def _ask(self, view: LocalView, query: Query) -> _Rows:
        engine, free = view.resources.engine, view.budget.limit - view.budget.used
        affordable = free // max(engine.memory_per_thread, ID_BYTES * view.store.state.ids)
        # A group that has most of the rows does better with all threads to itself.
        useful = round(self._transactions / max(engine.tids_per_thread, max(self._sizes)))
        threads = min(view.resources.threads, affordable, useful)
        # Small groups that are asked one by one spend their time in Python, on one core anyway.
        small = 16 * self._transactions < engine.tids_per_thread * len(self._ids)
        if threads > 1 and (self._hints.in_bulk or not small):
            with suppress(OverBudget):  # One thread with all of the memory may still do.
                return self._answer_all(view, query, threads)
        return self._answer_all(view, query, 1)

    def _nearest(self) -> tuple[int, str]:
        """Returns the place of the group that is to say why there is no answer, and what it is."""
        view, gap = copy(self._view), self._query.max_gap or self._view.settings.max_gap
        view.settings = view.settings._replace(max_gap=None)  # It would forbid a larger one.
        easier, nearness = self._hints.easier, self._hints.nearness
        with suppress(MemoryError, TimeoutError):
            trial = self._query._replace(max_gap=gap, trial=True)
            if easier and (table := self._ask(view, easier(trial))[0].table):
                columns: Any = table.with_columns([nearness]).columns
                figures = columns[nearness].numbers
                best = min(figures) if nearness == "regularity" else max(figures)
                return columns["group"].places[figures.index(best)], "came nearest"
        return self._sizes.index(max(self._sizes)), "is the largest"

    def result(self) -> Result[Any]:
        if not self._ids:
            empty: Result[Any] = self._answer(self._view, self._query)
            empty.table = self._labelled(empty.table, array("I"))
            return empty
        rows, sums = self._ask(self._view, self._query)
        if rows.table and self._sample is not None:
            result, table, shortfall = self._sample, rows.table, None
        else:
            place, what = self._nearest()
            members = Members(self._ids[place : place + 1], *self._items)
            with closing(GroupView(self._view, members, self._view.budget)) as one:
                result = self._answer(one, self._query)
                shortfall = result.settle_advice()
            if why := shortfall.reason:
                group = self._labels[place]
                opening = f"No group has any, so here is why for {group!r}, which {what}."
                shortfall = shortfall._replace(reason=f"{opening} {why}")
            table = self._labelled(result.table, array("I"))
        result.stats = stats_of(self._view, [sums[name] for name in WORK], self._began)
        result.transactions, result.more = sums["transactions"], bool(sums["more"])
        result.left_out = {cause: sums[cause] for cause in result.left_out}
        result.table, result.shortfall = table, shortfall
        return result
