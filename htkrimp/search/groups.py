"""Asking each group of a stream that was read with `by`."""

from array import array
from collections.abc import Callable, Hashable
from contextlib import closing
from functools import partial
from itertools import compress
from operator import not_
from time import perf_counter
from typing import NamedTuple

from ..core.binding import Pointer
from ..core.criterion import Criterion
from ..core.group_labels import group_of, is_group
from ..core.groups import GroupRows, GroupRun
from ..core.labels import STREAM
from ..core.store import Store
from ..model.errors import InputError, option
from ..model.extent import Extent
from ..model.query import Query
from ..output.columns import Column, Figures, Groups, Table
from ..output.results import Stats
from ..util.progress import Progress
from .costs import stats_of, work_of
from .seeding import in_label_order
from .view import LocalView, StreamView


class ByGroup(NamedTuple):
    rows: GroupRows
    groups: list[Hashable]
    items: list[Hashable]
    extent: Extent
    """This is the whole input's, except that under `every` it counts each group's own buckets."""
    more: bool
    stats: Stats

    def derived(self) -> dict[str, Callable[[], Column]]:
        """Returns a search's optional columns, which are measured within each group."""
        columns = {"lift": partial(Figures, "ratio", self.rows.lifts)}
        if len(self.rows.confidences) == len(self.rows.groups):
            columns["all_confidence"] = partial(Figures, "share", self.rows.confidences)
        return {**columns}

    def labelled(self, table: Table) -> Table:
        return table._replace(
            columns={"group": Groups(self.rows.groups, self.groups), **table.columns}
        )


def _groups_and_items(view: LocalView, query: Query) -> list[tuple["array[int]", list[Hashable]]]:
    """Returns the groups' ids and labels, and then the items', in label order."""
    tallies = view.tallies(Criterion.plain())
    transactions = tallies.supports[STREAM]
    for id in (STREAM, *view.find(query.exclude)):
        tallies.clear(id)
    ids = array("I", compress(range(len(tallies)), tallies.supports))
    labels = view.decode(ids)
    marked = list(map(is_group, labels))
    if sum(map(tallies.supports.__getitem__, compress(ids, marked))) != transactions:
        raise InputError(f"an item starts with U+FDD0, which {option('by')} keeps for itself")
    groups = list(map(group_of, compress(labels, marked)))
    items = list(compress(labels, map(not_, marked)))
    del labels
    return [
        in_label_order(array("I", compress(ids, marked)), groups),
        in_label_order(array("I", compress(ids, map(not_, marked))), items),
    ]


def ask_groups(view: StreamView, query: Query, extent: Extent, asked: Pointer) -> ByGroup:
    """`asked` is the query as the core takes it."""
    assert isinstance(view, LocalView)
    began, resources = perf_counter(), view.resources
    (group_ids, groups), (item_ids, items) = _groups_and_items(view, query)
    with closing(Store(view.budget, resources.engine, resources.spill_dir)) as part:
        part.configure({"timed": 1, "every": int(view.settings.every is not None)})
        with (
            GroupRun(view.store, view.span, part, (group_ids, item_ids), query, asked) as run,
            Progress(resources.progress, "searching", " groups", len(groups)) as bar,
        ):
            while run.step():
                bar.reach(run.progress.groups)
            done = run.progress
            extent = extent._replace(transactions=done.transactions)
            stats = stats_of(view, work_of(done.search), began)
            return ByGroup(run.rows, groups, items, extent, bool(done.more), stats)
