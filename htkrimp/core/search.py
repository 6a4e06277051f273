"""The core's search, which makes batches, and its counters, which tally them."""

from array import array
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..model.query import Extent, Query
from .binding import Budget, Bytes, Handle, Pointer, ffi, ints, lib, zeros
from .store import Span, Store, Summary

SUMMARY_BYTES: int = ffi.sizeof("htk_summary")


class Batch(NamedTuple):
    words: Pointer
    size: int
    tally_size: int
    level: int


class Answers(NamedTuple):
    """Itemset i has the seeds at items[bounds[i]:bounds[i + 1]]. Regularities are in ticks."""

    supports: "array[int]"
    regularities: "array[int]"
    bounds: "array[int]"
    items: "array[int]"


def words_from(data: Bytes) -> Pointer:
    """A batch's words, or a tally, that came from another process."""
    return ffi.from_buffer("int64_t[]", data)


def words_to_bytes(words: Pointer, size: int) -> bytes:
    return bytes(ffi.buffer(words, 8 * size))


def join_tallies(batch: Batch, into: Pointer, later: Pointer, shift: int = 0) -> None:
    lib.htk_tally_join(batch.words, into, later, shift)


def _c_query(query: Query, extent: Extent) -> Any:
    fields = {
        "k": query.k or lib.HTK_ALL,
        "min_support": query.least_support(extent.transactions),
        "min_length": query.min_length,
        "max_length": query.max_length,
        "include_count": len(query.include),
        "closed": query.closed,
        "ties": query.ties,
        "overdue": query.overdue,
    }
    return ffi.new("htk_query *", fields | extent._asdict())


class Summaries:
    """An array of item summaries. A store's is indexed by id, and has the stream's own at 0."""

    def __init__(self, count: int) -> None:
        self.data = bytearray(count * SUMMARY_BYTES)
        self.count = count

    @property
    def pointer(self) -> Pointer:
        return ffi.from_buffer("htk_summary[]", self.data)

    @property
    def supports(self) -> memoryview:
        return memoryview(self.data).cast("q")[:: SUMMARY_BYTES // 8]

    @classmethod
    def of(cls, store: Store, span: Span) -> "Summaries":
        summaries = cls(store.state.ids)
        c_span = ffi.new("htk_span *", span)
        store.budget.check(lib.htk_miner_summarize(store.pointer, c_span, summaries.pointer))
        return summaries

    def __getitem__(self, index: int) -> Summary:
        return Summary(*array("q", self.data[index * SUMMARY_BYTES : (index + 1) * SUMMARY_BYTES]))

    def pop(self, index: int) -> Summary:
        """Returns a summary, and leaves it as that of an item that never occurs."""
        summary = self[index]
        self.data[index * SUMMARY_BYTES : (index + 1) * SUMMARY_BYTES] = bytes(SUMMARY_BYTES)
        return summary

    def pick(self, indexes: "array[int]") -> "Summaries":
        picked = Summaries(len(indexes))
        lib.htk_summaries_pick(picked.pointer, self.pointer, ints(indexes), len(indexes))
        return picked

    def join(self, places: "array[int]", later: "Summaries", shift: int) -> None:
        """Appends later[i] to the summary at places[i]."""
        lib.htk_summaries_join(self.pointer, ints(places), later.pointer, later.count, shift)

    def seeds(self, budget: Budget, query: Query, extent: Extent) -> "array[int]":
        """The indexes of the items that can be part of an answer."""
        found, count = zeros("I", self.count), ffi.new("size_t *")
        arguments = budget.pointer, _c_query(query, extent), self.pointer, self.count
        budget.check(lib.htk_select_seeds(*arguments, ints(found), count))
        return found[: count[0]]

    def survey(self, budget: Budget, query: Query, extent: Extent) -> tuple[int, int, int]:
        """The gap that k items meet, how many have enough support, and how many of them lapse."""
        out = ffi.new("int64_t[3]")
        arguments = budget.pointer, _c_query(query, extent), self.pointer, self.count
        budget.check(lib.htk_survey_items(*arguments, out, out + 1, out + 2))
        return out[0], out[1], out[2]


class Search(Handle):
    def __init__(
        self,
        budget: Budget,
        query: Query,
        extent: Extent,
        seeds: Summaries,
        include: Sequence[int],
        tally_limit: int,
    ) -> None:
        self._budget = budget
        c_query = _c_query(query, extent)
        c_query.include = _pinned = ffi.new("uint32_t[]", sorted(include))
        c_query.include_count = len(include)
        c_query.tally_limit = tally_limit
        arguments = budget.pointer, c_query, seeds.pointer, seeds.count
        self._create("search", budget, *arguments, needed=budget)
        self._batch = ffi.new("htk_batch *")

    @property
    def stats(self) -> Any:
        return lib.htk_search_progress(self.pointer)

    def next_batch(self) -> Batch | None:
        """It is valid until the next call."""
        batch = self._batch
        self._budget.check(lib.htk_search_next(self.pointer, batch))
        return Batch(batch.words, batch.size, batch.tally_size, batch.level) if batch.size else None

    def absorb(self, tally: Pointer) -> None:
        self._budget.check(lib.htk_search_absorb(self.pointer, tally))

    def answers(self) -> Answers:
        count, items = self.stats.answers, self.stats.answer_items
        with self._budget.holding(24 * count + 4 * items):
            columns = Answers(
                zeros("q", count), zeros("q", count), zeros("q", count + 1), zeros("I", items)
            )
            lib.htk_search_answers(self.pointer, *map(ints, columns[:4]))
        return columns


class Counter(Handle):
    def __init__(self, store: Store, ids: "array[int]") -> None:
        self._budget = store.budget
        pinned = ints(ids)
        self._create(
            "counter", store.budget, store.pointer, pinned, len(ids), needed=(store, pinned)
        )
        self._tally = ffi.new("int64_t **")

    def count(
        self, batch: Batch, after: int, last: int, known: Pointer, go_on: Callable[[], bool]
    ) -> Pointer:
        """The tally over the tids (after, last], valid until the next count. None if stopped."""
        known = ffi.NULL if known is None else known
        self._budget.check(lib.htk_counter_begin(self.pointer, batch.words, known, after, last))
        while go_on():
            self._budget.check(lib.htk_counter_step(self.pointer, self._tally))
            if self._tally[0] != ffi.NULL:
                return self._tally[0]
        return None


class Memo(Handle):
    def __init__(self, store: Store, room: int) -> None:
        self._budget = store.budget
        self._create(
            "memo", store.budget, store.budget.pointer, room, store.seed, needed=store.budget
        )

    def begin(self, last: int) -> int:
        """Starts a query, and returns the tid up to which tallies can be recalled."""
        return int(lib.htk_memo_begin(self.pointer, last))

    def recall(self, batch: Batch, ids: "array[int]") -> tuple[Pointer, Pointer, int]:
        """The tally of what is known, which nodes that is, and how many are missing."""
        out = ffi.new("int64_t **"), ffi.new("uint8_t **"), ffi.new("size_t *")
        self._budget.check(lib.htk_memo_recall(self.pointer, batch.words, ints(ids), *out))
        return out[0][0], out[1][0], out[2][0]

    def remember(self, batch: Batch, ids: "array[int]", tally: Pointer) -> None:
        lib.htk_memo_remember(self.pointer, batch.words, ints(ids), tally)
