"""Where did an item all but vanish, though it came before and after? In sales it is a stock-out."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Sequence
from heapq import heappushpop
from itertools import accumulate, chain, compress
from time import perf_counter
from typing import Annotated, Any, TypedDict, TypeVar

from ..core.criterion import Criterion
from ..core.labels import STREAM
from ..core.rhythms import Holes, holes_among
from ..core.tracer import GivenItemsets, Occurrences
from ..model.errors import option
from ..model.extent import Extent
from ..model.keywords import Keywords, count_option, share_option
from ..model.parameters import Share, ShareLike
from ..model.query import ItemKeywords, K, Query
from ..model.rows import Hole, Interrupted
from ..output.columns import Column, Figures, Itemsets, Nested, Table
from ..output.results import Result, Shortfall
from .groups import GroupHints
from .question import Question, keeping_settings
from .rhythm import check_all_kept, no_item
from .searching import in_label_order
from .view import StreamView, stats_of

Made = TypeVar("Made")
Counted = tuple[Sequence[int], int]  # These are an itemset's ids and its support.


class HoleKeywords(TypedDict, total=False):
    min_depth: Annotated[
        int, count_option("the least depth of a hole: expected - 5 x seen; default: 20", 20)
    ]
    max_share: Annotated[
        ShareLike, share_option("the longest hole, as a share of the transactions", "33%")
    ]


class HolesKeywords(ItemKeywords, HoleKeywords, total=False):
    pass


def _for_each(
    work: Callable[[int, memoryview], Made], view: StreamView, itemsets: list[Counted], dated: bool
) -> list[Made]:
    """Calls `work` with each one's place and occurrences. A pass gathers as many as fit."""
    sizes = list(accumulate((8 * support for _, support in itemsets), initial=0))
    room, made = (view.budget.limit - view.budget.used) // 2, list[Made]()
    while (start := len(made)) < len(itemsets):
        stop = max(bisect_right(sizes, sizes[start] + room) - 1, start + 1)
        ids, supports = zip(*itemsets[start:stop], strict=True)
        with view.budget.holding(sizes[stop] - sizes[start]):
            batch = view.follow(array("I", chain(*ids)), Occurrences(supports, dated))
            made += map(work, range(start, stop), batch)
            del batch
    return made


def _limits(query: Query, extent: Extent) -> tuple[int, int]:
    """Returns the least depth of a hole, and the most transactions in one."""
    share = query.own.get("max_share", Share(1, 1))
    return query.own.get("min_depth", 1), share.floor(extent.transactions)


def find_holes(
    view: StreamView, query: Query, extent: Extent, itemsets: list[Counted]
) -> list[Holes]:
    """Returns the holes of some items or of one itemset, deepest first, with a `Hole`'s fields."""
    limits, before = _limits(query, extent), 0 if view.clock.timed else extent.start
    if all(support < 2 * limits[0] for _, support in itemsets):
        return [[] for _ in itemsets]
    found = _for_each(lambda _, its: holes_among(view.budget, *limits, its), view, itemsets, False)

    def date(place: int, dates: memoryview) -> Holes:
        return [(dates[a] - before, dates[b] - before, *rest) for a, b, *rest, _ in found[place]]

    return _for_each(date, view, itemsets, True) if any(found) else found


def _depths(view: StreamView, query: Query, extent: Extent, items: list[Counted]) -> list[int]:
    """Returns the depth of each one's deepest hole, or perhaps 0 if k + 1 others are deeper."""
    least, longest = _limits(query, extent)
    best = [least] * (min(query.k or len(items), len(items)) + 1)  # This is a heap.

    def deepest(_: int, numbers: memoryview) -> int:
        holes = holes_among(view.budget, best[0], longest, numbers, 1)
        heappushpop(best, depth := holes[0][-1] if holes else 0)
        return depth

    return _for_each(deepest, view, items, False)


def _columns(view: StreamView, holes: Holes) -> dict[str, Column]:
    start, end, seen, expected = (array("q", [hole[at] for hole in holes]) for at in range(4))
    return {
        "start": Figures("time", start, view.clock),
        "end": Figures("time", end, view.clock),
        "seen": Figures("count", seen),
        "expected": Figures("count", expected),
    }


def _why_none(query: Query, searched: int) -> Shortfall:
    depth, share = option("min_depth"), option("max_share")
    if not searched:
        return Shortfall(f"{no_item(query)} is common enough: a hole takes twice {depth}.")
    return Shortfall(f"{no_item(query)} has a deep enough hole: lower {depth}, or raise {share}.")


def _answer(view: StreamView, query: Query) -> Result[Any]:
    began, extent = perf_counter(), view.extent(query)
    # A hole has at least as many occurrences as its depth, on either side.
    least = max(query.least_support(extent.transactions), 2 * _limits(query, extent)[0])
    supports = view.tallies(Criterion.plain(extent)).supports
    excluded = {STREAM, *view.find(query.exclude)}
    ids = [id for id, support in enumerate(supports) if support >= least and id not in excluded]
    ids.sort(key=supports.__getitem__, reverse=True)  # The commonest tend to be the deepest.
    searched = _depths(view, query, extent, [([id], supports[id]) for id in ids])
    depths = dict(zip(ids, searched, strict=True))
    found = array("I", compress(ids, searched))
    label_of = dict(zip(*in_label_order(found, view.decode(found)), strict=True))
    best = sorted(label_of, key=depths.__getitem__, reverse=True)[: query.k]

    holes = find_holes(view, query, extent, [([id], supports[id]) for id in best])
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
        shortfall=None if found else _why_none(query, len(ids)),
        more=size < len(found),
    )


def _prepare(query: Query) -> Query:
    """A group that is too small for a hole is then passed over quickly."""
    return query if query.floored else query._replace(min_support=2 * query.own.get("min_depth", 1))


_HINTS = GroupHints(easier=lambda it: it._replace(own={**it.own, "min_depth": 1}), nearness="depth")
HOLES = Question(
    Keywords(HolesKeywords, k=K), _answer, _prepare, keeping_settings, check_all_kept, hints=_HINTS
)
