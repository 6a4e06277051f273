"""A batch's tally over one store: split among threads, and less what the last query counted."""

from array import array
from contextlib import ExitStack
from time import perf_counter
from typing import TYPE_CHECKING, Self

from .core.binding import Pointer
from .core.search import Batch, Counter, Memo, join_tallies
from .core.store import Span, Store
from .machine import thread_pool

if TYPE_CHECKING:
    from concurrent.futures import Executor

TIDS_PER_THREAD = 32_768
THREADS_FROM_TIDS = 1_000_000
THREADS_FROM_SECONDS = 0.01  # of counting so far; a short query is over before threads would pay
MEMORY_PER_THREAD = 16 * 10**6


class Counting:
    """Counts one query's batches, whose seeds have these ids in a prepared store."""

    def __init__(
        self, store: Store, span: Span, ids: "array[int]", threads: int, memo: Memo | None = None
    ) -> None:
        self._store = store
        self._span = span
        self._ids = ids
        self._memo = memo
        self._recalled = memo.begin(span.last) if memo else 0
        self._threads = max(1, min(threads, store.budget.limit // MEMORY_PER_THREAD))
        self.tally_limit = store.budget.limit // (80 * self._threads)
        """Words, so that all the threads' tallies take a tenth of the budget."""
        self._stack = ExitStack()
        self._threads_stack = ExitStack()
        self._counters: list[Counter] = []
        self._pool: Executor | None = None
        self._seconds = 0.0
        self._stopped = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopped = True
        with self._stack:  # the counters go only after their threads
            self._threads_stack.close()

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
        if tids >= THREADS_FROM_TIDS or self._seconds >= THREADS_FROM_SECONDS:
            parts = max(1, min(self._threads, tids // TIDS_PER_THREAD))
        while len(self._counters) < parts:
            self._counters.append(self._stack.enter_context(Counter(self._store, self._ids)))

        inner = (
            self._store.boundary_near(after + tids * part // parts) for part in range(1, parts)
        )
        cuts = [after, *sorted({cut for cut in inner if after < cut < last}), last]
        futures = []
        for part in range(1, len(cuts) - 1):
            self._pool = self._pool or self._threads_stack.enter_context(
                thread_pool(self._threads - 1)
            )
            arguments = batch, cuts[part], cuts[part + 1], known, self._go_on
            futures.append(self._pool.submit(self._counters[part].count, *arguments))
        tally = self._counters[0].count(batch, after, cuts[1], known, self._go_on)
        for future in futures:
            join_tallies(batch, tally, future.result())
        self._seconds += perf_counter() - began
        return tally
