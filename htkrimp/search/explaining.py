"""The full account of one itemset."""

from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple, cast

from ..core.labels import IGNORED
from ..core.store import Tracer
from ..model.clock import Gap, Time
from ..model.errors import OptionError
from ..model.keywords import Keywords
from ..model.order import label_key
from ..model.query import NO_GAP_LIMIT, EndKeywords, Query, count_option, items_option
from ..model.settings import MAX_GAP, SETTINGS
from .question import Question
from .view import LocalView, StreamView


class ExplainKeywords(EndKeywords, total=False):
    gaps: Annotated[int, count_option("list its N longest gaps; default: 3", 3, 0, 1000)]
    bins: Annotated[int, count_option("count it in N equal stretches of the stream", 0, 0, 10**6)]


class Absence(NamedTuple):
    """A gap: from an occurrence, or the stream's start, to the next one, or the stream's end."""

    length: Gap
    start: Time
    end: Time


class Explanation(NamedTuple):
    """Places are times, or tids where there are none. A figure that is not known is None."""

    items: tuple[Any, ...]
    transactions: int
    regular: bool
    support: int | None = None
    regularity: Gap | None = None
    lift: float | None = None
    """The support, over what it would be if the items were independent."""
    mean_gap: Gap | None = None
    first: Time | None = None
    last: Time | None = None
    gaps: tuple[Absence, ...] = ()
    """The longest, longest first."""
    untracked: tuple[tuple[Any, Time], ...] = ()
    """Each item that the miner stopped following, with the place from which it has not."""
    timeline: tuple[int, ...] = ()
    """Occurrences in equal stretches from `start` to `end`, if they were asked for."""
    start: Time = 0
    end: Time = 0
    max_gap: Gap | None = None
    timed: bool = False

    def __repr__(self) -> str:
        hidden = ("timeline", "start", "end", "timed")
        fields = self._asdict().items()
        shown = [
            f"{name}={value!r}" for name, value in fields if name not in hidden and value != ()
        ]
        return "Explanation(\n    " + ",\n    ".join(shown) + ",\n)"


def _prepare(query: Query, given: Mapping[str, Any]) -> Query:
    if not query.own.get("items"):
        raise OptionError("items", "must name at least one item")
    return query._replace(include=query.own["items"])


def _explain(view: StreamView, query: Query) -> Explanation:
    local = cast(LocalView, view)
    clock, store = local.clock, local.store
    gaps, bins = query.own.get("gaps", 0), query.own.get("bins", 0)
    labels = sorted(query.include, key=label_key)
    ids = local.find(labels)
    transactions, start, end, max_gap = local.extent(query)
    items = local.summaries()
    since = zip(labels, map(store.untracked_since, ids), strict=True)
    untracked = tuple((label, clock.time(ticks)) for label, ticks in since if ticks is not None)
    # An item is only ever dropped for a lapse, so nothing that holds it is regular.
    known = Explanation(
        tuple(labels),
        transactions,
        False,
        untracked=untracked,
        start=clock.time(start),
        end=clock.time(end),
        max_gap=None if max_gap == NO_GAP_LIMIT else clock.gap(max_gap),
        timed=clock.timed,
    )

    if not untracked:
        with Tracer(store, local.span, ids) as tracer:
            summary, longest, timeline = tracer.follow(start, end, gaps, bins)
        longest.append((summary.last if summary.support else start, end))
        longest.sort(key=lambda gap: gap[0] - gap[1])
        absences = [
            Absence(clock.gap(b - a), clock.time(a), clock.time(b)) for a, b in longest if a < b
        ]
        known = known._replace(gaps=tuple(absences[:gaps]), timeline=tuple(timeline))
    elif len(ids) == 1 and ids[0] != IGNORED and items[ids[0]].support:
        summary = items[ids[0]]  # a dropped item's own summary stays exact
    else:
        return known

    if not summary.support:
        return known._replace(support=0, regularity=clock.gap(end - start))
    regularity = summary.regularity(start, end)
    lift = summary.support / transactions
    for id in ids:
        lift *= transactions / max(items[id].support, 1)
    return known._replace(
        regular=regularity <= max_gap,
        support=summary.support,
        regularity=clock.gap(regularity),
        lift=lift,
        mean_gap=clock.gap(end - start) / (summary.support + 1),
        first=clock.time(summary.first),
        last=clock.time(summary.last),
    )


EXPLAIN = Question(
    Keywords(ExplainKeywords, items=items_option("the itemset"), max_gap=MAX_GAP),
    _explain,
    _prepare,
    lambda given: SETTINGS.pick(given) | {"history": True},
)
