"""Where did an item all but vanish, though it came before and after? In sales: stock-outs."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate, chain
from time import perf_counter
from typing import Annotated, Any, TypedDict, TypeVar

from ..core.criterion import Criterion
from ..core.labels import STREAM
from ..core.rhythms import HoleFinder, Holes
from ..core.tracer import GivenItemsets, Occurrences
from ..model.errors import option
from ..model.keywords import Keywords
from ..model.parameters import ShareLike, count_option, share_option
from ..model.query import ItemKeywords, K, Query
from ..model.rows import Hole, Interrupted
from ..output.columns import Column, Figures, Itemsets, Nested, Table
from ..output.results import Result, Shortfall
from .costs import stats_of
from .groups import GroupHints
from .question import Question, keeping_settings
from .rhythm import check_all_kept
from .seeding import in_label_order
from .view import StreamView

Made = TypeVar("Made")
Counted = tuple[Sequence[int], int]  # the ids of an itemset, and its support


class HoleKeywords(TypedDict, total=False):
    min_depth: Annotated[
        int, count_option("the least depth of a hole: expected - 5 x seen; default: 20", 20)
    ]
    max_share: Annotated[
        ShareLike, share_option("the longest hole, as a share of the transactions", "33%")
    ]


class HolesKeywords(ItemKeywords, HoleKeywords, total=False):
    pass


def _map_occurrences(
    work: Callable[[int, memoryview], Made], view: StreamView, itemsets: list[Counted], dated: bool
) -> list[Made]:
    """Calls `work` with each one's place and occurrences. A pass gathers as many as fit."""
    sizes = list(accumulate((8 * support for _, support in itemsets), initial=0))
    room, made = (view.budget.limit - view.budget.used) // 2, list[Made]()
    while (start := len(made)) < len(itemsets):
        stop = max(bisect_right(sizes, sizes[start] + room) - 1, start + 1)
        ids, supports = zip(*itemsets[start:stop], strict=True)
        bounds = array("q", accumulate(map(len, ids), initial=0))
        given = GivenItemsets(bounds, array("I", range(bounds[-1])))
        with view.budget.holding(sizes[stop] - sizes[start]):
            batch = Occurrences(given, supports, dated)
            made += map(work, range(start, stop), view.follow(array("I", chain(*ids)), batch))
            del batch
    return made


def _fewest(query: Query) -> int:
    """A hole has at least as many occurrences as its depth, on either side."""
    return 2 * int(query.own.get("min_depth", 1))


def _find(view: StreamView, query: Query, whole: int, itemsets: list[Counted]) -> list[Holes]:
    share = query.own.get("max_share")
    longest = whole if share is None else share.floor(whole)
    with HoleFinder(view.budget, query.own.get("min_depth", 1), longest) as finder:
        return _map_occurrences(lambda _, numbers: finder.find(numbers), view, itemsets, False)


def _dated(view: StreamView, itemsets: list[Counted], holes: list[Holes]) -> list[Holes]:
    """Returns each hole with the fields of a `Hole`."""

    def date(place: int, times: memoryview) -> Holes:
        return [(times[a], times[b], seen, expected) for a, b, seen, expected, _ in holes[place]]

    return _map_occurrences(date, view, itemsets, view.clock.timed)


def holes_of(view: StreamView, query: Query, whole: int, itemset: Counted) -> tuple[Hole, ...]:
    """Returns the holes of one itemset among so many transactions."""
    if itemset[1] < _fewest(query) or not (holes := _find(view, query, whole, [itemset]))[0]:
        return ()
    time, (dated,) = view.clock.time, _dated(view, [itemset], holes)
    return tuple(Hole(time(start), time(end), *counts) for start, end, *counts in sorted(dated))


def _columns(view: StreamView, holes: Holes) -> dict[str, Column]:
    start, end, seen, expected = (array("q", [hole[at] for hole in holes]) for at in range(4))
    return {
        "start": Figures("time", start, view.clock),
        "end": Figures("time", end, view.clock),
        "seen": Figures("count", seen),
        "expected": Figures("count", expected),
    }


def _why_none(searched: int) -> Shortfall:
    if not searched:
        return Shortfall(f"No item is common enough: a hole takes twice {option('min_depth')}.")
    ways = f"lower {option('min_depth')}, or raise {option('max_share')}"
    return Shortfall(f"No item has a hole that is deep enough: {ways}.")


def _answer(view: StreamView, query: Query) -> Result[Any]:
    began, extent = perf_counter(), view.extent(query)
    least = max(query.least_support(extent.transactions), _fewest(query))
    supports = view.tallies(Criterion.plain(extent)).supports
    excluded = {STREAM, *view.find(query.exclude)}
    ids = [id for id, support in enumerate(supports) if support >= least and id not in excluded]
    searched = _find(view, query, extent.transactions, [([id], supports[id]) for id in ids])
    found = {id: holes for id, holes in zip(ids, searched, strict=True) if holes}

    in_order = in_label_order(array("I", found), view.decode(array("I", found)))
    label_of = dict(zip(*in_order, strict=True))
    depths = {id: found[id][0][-1] for id in label_of}
    best = sorted(depths, key=depths.__getitem__, reverse=True)[: query.k]
    holes = _dated(view, [([id], supports[id]) for id in best], [found[id] for id in best])
    every, size = [hole for each in holes for hole in sorted(each)], len(best)
    bounds = array("q", accumulate(map(len, holes), initial=0))
    columns = {
        "items": Itemsets(*GivenItemsets.singles(size), [label_of[id] for id in best]),
        "depth": Figures("count", array("q", [depths[id] for id in best])),
        **_columns(view, [each[0] for each in holes]),
        "holes": Nested(bounds, Table(Hole, len(every), _columns(view, every)), ""),
    }
    return Result(
        Table(Interrupted, size, columns, noun="interrupted item"),
        transactions=extent.transactions,
        max_gap=None,
        stats=stats_of(view, (1, len(ids), len(found), 0, 0, 0), began),
        shortfall=None if found else _why_none(len(ids)),
        more=size < len(found),
    )


def _prepare(query: Query) -> Query:
    """A group that is too small for a hole is then passed over quickly."""
    return query if query.floored else query._replace(min_support=_fewest(query))


HOLES = Question(
    Keywords(HolesKeywords, k=K),
    _answer,
    _prepare,
    keeping_settings,
    check_all_kept,
    hints=GroupHints(
        easier=lambda it: it._replace(own={**it.own, "min_depth": 1}), nearness="depth"
    ),
)
