"""A batch's tally over one store: split among threads, and less what the last query counted."""

from array import array
from contextlib import ExitStack
from itertools import pairwise
from time import perf_counter
from typing import Self

from ..core.binding import Pointer
from ..core.search import Batch, Counter, Memo, join_tallies
from ..core.store import Span, Store
from ..model.settings import Resources
from ..util.threads import ThreadPool

THREADS_FROM_WORDS = 3_000  # of tally
THREADS_FROM_SECONDS = 0.0005  # of counting so far; a short query is over before threads would pay


class Counting:
    """Counts one query's batches, whose seeds have these ids in a prepared store."""

    def __init__(
        self,
        store: Store,
        span: Span,
        ids: "array[int]",
        resources: Resources,
        memo: Memo | None = None,
        recalled: int = 0,
    ) -> None:
        """The memo has tallies up to the tid `recalled`."""
        self._store = store
        self._span = span
        self._ids = ids
        self._memo = memo
        self._recalled = recalled
        self._engine = resources.engine
        affordable = store.budget.limit // self._engine.memory_per_thread
        self._threads = max(1, min(resources.threads, affordable))
        self.tally_limit = store.budget.limit // (80 * self._threads)
        """Words, so that all the threads' tallies take a tenth of the budget."""
        self._stack = ExitStack()

        self._counters: list[Counter] = []
        self._pool = ThreadPool(self._threads - 1)
        self._seconds = 0.0
        self._stopped = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopped = True
        self._pool.__exit__()
        self._stack.close()  # the counters go only after their threads

    def __call__(self, batch: Batch) -> Pointer:
        """The tally, which is valid until the next call."""
        self._store.settle()  # the search has grown, so partitions may have to make way
        if self._memo and self._recalled:
            tally, known, missing = self._memo.recall(batch, self._ids)
            if missing:
                join_tallies(batch, tally, self._count(batch, 0, self._recalled, known))
            join_tallies(batch, tally, self._count(batch, self._recalled, self._span.last))
        else:
            tally = self._count(batch, self._span.after, self._span.last)
        if self._memo:
            self._memo.remember(batch, self._ids, tally)
        return tally

    def _go_on(self) -> bool:
        return not self._stopped

    def _count(self, batch: Batch, after: int, last: int, known: Pointer = None) -> Pointer:
        began, tids, parts = perf_counter(), last - after, 1
        large = tids >= self._engine.count_threads_from or batch.tally_size >= THREADS_FROM_WORDS
        if large or self._seconds >= THREADS_FROM_SECONDS:
            parts = max(1, min(self._threads, tids // self._engine.tids_per_thread))
        while len(self._counters) < parts:
            self._counters.append(self._stack.enter_context(Counter(self._store, self._ids)))

        inner = (
            self._store.boundary_near(after + tids * part // parts) for part in range(1, parts)
        )
        cuts = [after, *sorted({cut for cut in inner if after < cut < last}), last]
        tasks = [
            self._pool.submit(counter.count, batch, begin, end, known, self._go_on)
            for counter, (begin, end) in zip(self._counters[1:], pairwise(cuts[1:]), strict=False)
        ]
        tally = self._counters[0].count(batch, after, cuts[1], known, self._go_on)
        for task in tasks:
            join_tallies(batch, tally, task.result())
        self._seconds += perf_counter() - began
        return tally
