"""Chooses the items from which a search starts: as few as will do, in label order."""

from array import array
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..core.criterion import Tallies
from ..core.search import select_seeds
from ..model.extent import Extent
from ..model.order import label_order
from ..model.query import Query
from .view import StreamView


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
