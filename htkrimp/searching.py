"""A query from start to end: seeds, rounds, result. Who does the counting is left open."""

from array import array
from collections.abc import Hashable, Sequence
from time import perf_counter
from typing import Any, Protocol

from .clock import Clock, Time
from .core.binding import Budget, OverBudget, Pointer
from .core.labels import IGNORED
from .core.search import SUMMARY_BYTES, Batch, Memo, Search, Summaries
from .counting import Counting
from .order import label_order
from .progress import Progress
from .query import NO_GAP_LIMIT, Extent, Query
from .results import Level, Result, Stats
from .settings import Meaning, Resources
from .shortfall import Survey, explain_shortfall
from .stream import Stream

SEED_BYTES = 200  # what Python holds for a seed, besides its text, while they are sorted
MEMO_FROM_TIDS = 200_000


class Tallier(Protocol):
    """Counts one query's batches, inside a `with` block."""

    tally_limit: int

    def __enter__(self) -> object: ...

    def __exit__(self, *exception: object) -> None: ...

    def __call__(self, batch: Batch) -> Pointer: ...


class Subject(Protocol):
    """The transactions that a query is asked of: one stream, or shards of one."""

    budget: Budget
    meaning: Meaning
    resources: Resources
    clock: Clock
    closed_at: int | None
    """The time after which new labels were ignored, if any."""
    seconds_reading: float

    def extent(self, query: Query) -> Extent: ...

    def summaries(self) -> Summaries:
        """By id, with the stream's own at 0, and none at IGNORED. The caller may change them."""

    def find(self, labels: Sequence[Hashable]) -> "array[int]": ...

    def decode(self, ids: "array[int]") -> list[Any]: ...

    def counting(self, ids: "array[int]", query: Query) -> Tallier: ...

    def storage(self) -> tuple[int, int, int, int]:
        """Normal ints, interval ints, bitmap bytes and spilled bytes."""


class Local:
    """One stream as a Subject. It must not be fed while this is in use."""

    def __init__(self, stream: Stream, end: Time | None = None, remember: bool = False) -> None:
        stream.flush()
        if isinstance(end, float) and stream.clock.kind == "number" and not stream.empty:
            stream.use_clock(Clock.for_time(end))
        self._stream = stream
        self._remember = remember
        self.store = store = stream.store
        self.span = store.prepare()
        self.budget, self.clock = stream.budget, stream.clock
        self.meaning, self.resources = stream.meaning, stream.resources
        self.closed_at: int | None = store.state.closed_at if store.state.closed else None
        self.seconds_reading = stream.seconds_reading

    def find(self, labels: Sequence[Hashable]) -> "array[int]":
        return self.store.labels.find(labels)

    def extent(self, query: Query) -> Extent:
        after, last, start, end = self.span
        return query.extent(self.meaning, self.clock, last - after, start, end, whole=not after)

    def summaries(self) -> Summaries:
        with self.budget.holding(self.store.state.ids * SUMMARY_BYTES):
            return Summaries.of(self.store, self.span)

    def decode(self, ids: "array[int]") -> list[Any]:
        with self.budget.holding(2 * self.store.labels.text_size(ids) + SEED_BYTES * len(ids)):
            return self.store.labels.decode(ids)

    def counting(self, ids: "array[int]", query: Query) -> Counting:
        stream, memo = self._stream, None
        # A tally holds for good only while the stream just grows, and nothing was left uncounted.
        lasting = not (self.meaning.window or self.meaning.every or query.overdue)
        if self._remember and lasting and self.resources.algorithm == "auto":
            if self.span.last >= MEMO_FROM_TIDS:
                stream.memo = stream.memo or Memo(
                    self.store, min(self.budget.limit // 16, 32 << 20)
                )
            memo = stream.memo
        return Counting(self.store, self.span, ids, self.resources.threads, memo)

    def storage(self) -> tuple[int, int, int, int]:
        return *self.store.storage(), self.store.state.spilled


def _run_rounds(search: Search, count: Tallier, progress: Progress) -> tuple[Level, ...]:
    levels: dict[int, Level] = {}
    stats, counted, began = search.stats, 0, perf_counter()
    while batch := search.next_batch():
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
    if query.k is None or query.overdue:
        return "raise min_support or memory_limit, or set max_length"
    if query.ties or query.min_length > 1:
        loosened = "leave out ties" if query.ties else "lower min_length"
        return f"lower k, {loosened}, set min_support, or raise memory_limit"
    return "lower k, or raise memory_limit"


def _answer(subject: Subject, query: Query) -> Result[Any]:
    began = perf_counter()
    budget, clock = subject.budget, subject.clock
    extent = subject.extent(query)
    items = subject.summaries()
    everything = items.pop(0)
    for id in subject.find(query.exclude):
        items.pop(id)

    ids = items.seeds(budget, query, extent)
    included = set(subject.find(query.include))
    if IGNORED in included or not included.issubset(ids):
        ids, included = array("I"), set()
    labels = subject.decode(ids)
    order = label_order(labels)
    labels = list(map(labels.__getitem__, order))
    ids = array("I", list(map(ids.__getitem__, order)))
    include = [seed for seed, id in enumerate(ids) if id in included] if included else []

    counting = subject.counting(ids, query)
    with (
        budget.holding(len(items.data)),
        Search(budget, query, extent, items.pick(ids), include, counting.tally_limit) as search,
    ):
        with counting, Progress(subject.resources.progress, "searching", " itemsets") as bar:
            levels = _run_rounds(search, counting, bar)
        columns, done = search.answers(), search.stats
        stats = Stats(
            str(subject.resources.algorithm),
            *(done.rounds, done.counted, done.verified),
            *(done.pruned_by_support, done.pruned_by_gap, done.pruned_by_bound),
            *subject.storage(),
            budget.peak,
            subject.seconds_reading,
            perf_counter() - began,
            levels if query.k is None else (),
        )

    shortfall, found = None, len(columns.supports)
    if found < (query.k or 1) and not query.overdue:
        summaries = [items[id] for id in subject.find(query.include)]
        survey = Survey(
            subject.meaning, clock, query, extent, everything, items, summaries, subject.closed_at
        )
        shortfall = explain_shortfall(budget, survey, found)
    return Result(
        columns,
        labels,
        clock,
        transactions=extent.transactions,
        max_gap=None if extent.max_gap == NO_GAP_LIMIT else clock.gap(extent.max_gap),
        stats=stats,
        shortfall=shortfall,
        overdue_at=extent.end if query.overdue else None,
    )


def answer(subject: Subject, query: Query) -> Result[Any]:
    try:
        return _answer(subject, query)
    except OverBudget as error:
        raise MemoryError(f"{error.args[0]} while searching: {_way_out(query)}") from None
