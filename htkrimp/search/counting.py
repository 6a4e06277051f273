"""This module tallies candidates over one store, or searches it depth first, on several threads."""

from array import array
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from itertools import pairwise
from time import perf_counter

from ..core.binding import OverBudget, Pointer
from ..core.search import Candidates, Counter, Descent, Search, count_with_memo, join_tallies
from ..core.store import Span, Store
from ..model.settings import Resources
from ..util.progress import Progress
from ..util.threads import ThreadPool

ROUND_BYTES_PER_VISIT = 300  # Rounds would take at least this much.
THREAD_BYTES_PER_SEED = 400  # A thread takes a fifth of this, and the search needs the rest.
THREADS_FROM_WORDS = 3_000  # A tally of so many words is worth threads.
THREADS_FROM_SECONDS = 0.0005  # Threads pay once a query has been counting for this long.


class Counting(AbstractContextManager["Counting"]):
    """This counts one query's candidates, whose seeds have these ids in a prepared store."""

    def __init__(
        self, store: Store, span: Span, ids: "array[int]", resources: Resources, lasting: bool
    ) -> None:
        """Tallies that are `lasting` go to the store's memo, which may have the last query's."""
        self._store, self._span, self._ids, self._lasting = store, span, ids, lasting
        self._recalled = store.remembered
        self._engine = resources.engine
        each = max(self._engine.memory_per_thread, THREAD_BYTES_PER_SEED * len(ids))
        affordable = store.budget.limit // each
        self._threads = max(1, min(resources.threads, affordable))
        self.tally_limit = store.budget.limit // (80 * self._threads)
        """The limit is in words, and holds all the threads' tallies to a tenth of the budget."""
        self._stack = ExitStack()

        self._counters: list[Counter] = []
        self._pool = ThreadPool(self._threads - 1)
        self._seconds = 0.0

    def __exit__(self, *exception: object) -> None:
        self._pool.__exit__()
        self._stack.close()  # The counters go only after their threads.

    def descend(self, search: Search, progress: Progress) -> bool:
        """Finishes the search depth first, if it is deep and that fits. Returns whether it did."""
        if not search.is_deep(self._store):
            return False
        try:
            with (
                Descent(search, self._store, self._span, self._ids, self._threads) as descent,
                ThreadPool(self._threads - 1) as pool,
            ):
                self._run_passes(descent, pool, lambda: progress.reach(search.stats.counted))
        except OverBudget:
            # Unless answers filled the memory, rounds may do, as they can spill the stream.
            if search.stats.verified * ROUND_BYTES_PER_VISIT > self._store.budget.limit:
                raise
            return False
        return True

    def _run_passes(self, descent: Descent, pool: ThreadPool, report: Callable[[], None]) -> None:
        def work(worker: int) -> None:
            while not pool.is_over and descent.step(worker):
                pass

        while True:
            if descent.step(0):  # A shorter pass would be over before other threads woke up.
                results = [pool.submit(work, worker) for worker in range(1, self._threads)]
                while descent.step(0):
                    report()
                for result in results:
                    result()
            if not descent.next_pass():
                return

    def _go_on(self) -> bool:
        return not self._pool.is_over

    def __call__(self, asked: Candidates) -> Pointer:
        """Returns the tally, which is valid until the next call."""
        self._store.settle()  # The search has grown, so partitions may have to make way.
        after, last = self._span.after, self._span.last
        if self._lasting:
            return count_with_memo(self._store, self._ids, self._recalled, self._count, asked, last)
        return self._count(asked, after, last)

    def _count(self, asked: Candidates, after: int, last: int) -> Pointer:
        began, tids, parts = perf_counter(), last - after, 1
        large = tids >= self._engine.count_threads_from or asked.tally_size >= THREADS_FROM_WORDS
        if large or self._seconds >= THREADS_FROM_SECONDS:
            parts = max(1, min(self._threads, tids // self._engine.tids_per_thread))
        while len(self._counters) < parts:
            self._counters.append(self._stack.enter_context(Counter(self._store, self._ids)))

        inner = (
            self._store.boundary_near(after + tids * part // parts) for part in range(1, parts)
        )
        cuts = [after, *sorted({cut for cut in inner if after < cut < last}), last]
        results = [
            self._pool.submit(counter.count, asked, begin, end, self._go_on)
            for counter, (begin, end) in zip(self._counters[1:], pairwise(cuts[1:]), strict=False)
        ]
        tally = self._counters[0].count(asked, after, cuts[1], self._go_on)
        for result in results:
            join_tallies(asked, tally, result())
        self._seconds += perf_counter() - began
        return tally
