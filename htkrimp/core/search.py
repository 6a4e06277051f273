"""Wraps the core's search, which makes candidates, and its counters, which tally them."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import Lock
from typing import Any, NamedTuple

from ..model.extent import Extent
from ..model.parameters import Share
from ..model.query import Query
from .binding import Budget, Bytes, Handle, Pointer, ffi, fraction, ints, lib, zeros
from .criterion import MEASURES, Criterion, Tallies
from .store import Span, Store
from .tracer import GivenItemsets


class Candidates(NamedTuple):
    words: Pointer
    size: int
    tally_size: int
    level: int


Count = Callable[[Candidates, int, int], Pointer]


class Answers(NamedTuple):
    """Itemset i has the seeds at items[bounds[i]:bounds[i + 1]]. Regularities are in ticks."""

    supports: "array[int]"
    regularities: "array[int]"
    bounds: "array[int]"
    items: "array[int]"
    measures: Sequence["array[int]"] = ()
    """The criterion's measures are indexed by their number."""


def words_from(data: Bytes) -> Pointer:
    """Points to the words of candidates, or of a tally, that came from another process."""
    return ffi.from_buffer("int64_t[]", data)


def words_to_bytes(words: Pointer, size: int) -> bytes:
    return bytes(ffi.buffer(words, 8 * size))


def join_tallies(asked: Candidates, into: Pointer, later: Pointer, shift: int = 0) -> None:
    lib.htk_batch_join(asked.words, into, later, shift)


def count_with_memo(
    store: Store, ids: "array[int]", known: int, count: Count, asked: Candidates, last: int
) -> Pointer:
    """Tallies the tids up to `last`. Up to `known`, it counts only what the store's memo lacks."""
    tally, memo = ffi.new("int64_t[]", asked.tally_size), (store.pointer, ints(ids))
    if known:  # The memo strikes what it has from a copy of the candidates.
        rest = asked._replace(words=words_from(bytearray(words_to_bytes(asked.words, asked.size))))
        if not lib.htk_memo_copy(*memo, rest.words, tally, known, False):
            join_tallies(asked, tally, count(rest, 0, known))
    join_tallies(asked, tally, count(asked, known, last))
    lib.htk_memo_copy(*memo, asked.words, tally, last, True)
    store.remembered = last
    return tally


@contextmanager
def candidates_of(
    budget: Budget,
    criterion: Criterion,
    transactions: int,
    itemsets: Pointer,
    supports: "array[int]",
) -> Iterator[Candidates]:
    """Yields candidates that tally each of the itemsets, whether it passes or not."""
    room = lib.htk_batch_room(itemsets)
    with budget.holding(8 * room):
        words = ffi.new("int64_t[]", room)
        made = lib.htk_batch_of(criterion.pointer, transactions, itemsets, ints(supports), words)
        yield Candidates(words, made.size, made.tally_size, made.level)


def c_query(query: Query, extent: Extent, criterion: Criterion, deep_from: int = 0) -> Any:
    """Returns an htk_query that still lacks its seeds to include and its limit on tallies."""
    fields = {
        "criterion": criterion.pointer[0],
        "k": query.k or lib.HTK_ALL,
        "transactions": extent.transactions,
        "min_support": query.least_support(extent.transactions),
        "min_length": query.min_length,
        "max_length": query.max_length,
        "closed": query.closed,
        "ties": query.ties,
        "maximal": query.maximal,
        "by_regularity": query.rank == "regularity",
        "deep_from": deep_from,
        "items_are_answers": query.items_are_answers,
        "confidence": fraction(query.min_all_confidence or Share(0, 1)),
    }
    return ffi.new("htk_query *", fields)


def select_seeds(budget: Budget, items: Tallies, query: Query, extent: Extent) -> "array[int]":
    """Returns the indexes of the items that can be part of an answer."""
    found, count = zeros("I", len(items)), ffi.new("size_t *")
    arguments = c_query(query, extent, items.criterion), items.pointer, len(items)
    budget.check(lib.htk_select_seeds(budget.pointer, *arguments, ints(found), count))
    return found[: count[0]]


def ratios_of(
    itemsets: GivenItemsets, supports: "array[int]", items: Tallies, transactions: int
) -> tuple["array[float]", "array[float]"]:
    """Returns the lifts and the all-confidences of itemsets of these items."""
    ratios = zeros("d", itemsets.size), zeros("d", itemsets.size)
    given = itemsets.pointer(0, itemsets.size), ints(supports), items.pointer, items.criterion.width
    outputs = (ffi.from_buffer("double[]", each) for each in ratios)
    lib.htk_itemset_ratios(*given, transactions, *outputs)
    return ratios


class Search(Handle):
    def __init__(
        self,
        budget: Budget,
        query: Query,
        extent: Extent,
        seeds: Tallies,
        include: Sequence[int],
        tally_limit: int,
        deep_from: int,
    ) -> None:
        self._measures = MEASURES if extent.spells or extent.tolerance else 0
        asked = c_query(query, extent, seeds.criterion, deep_from)
        asked.include = _pinned = ffi.new("uint32_t[]", sorted(include))
        asked.include_count, asked.tally_limit = len(include), tally_limit
        self._create("search", budget, budget.pointer, asked, seeds.pointer, len(seeds))
        self._round = ffi.new("htk_batch *")
        self.stats: Any = lib.htk_search_progress(self.pointer)

    def next_round(self) -> Candidates | None:
        """Returns candidates that are valid until the next call, or None at the end."""
        made = self._round
        self._budget.check(lib.htk_search_next(self.pointer, made))
        return Candidates(made.words, made.size, made.tally_size, made.level) if made.size else None

    def is_deep(self, store: Store) -> bool:
        return bool(lib.htk_search_is_deep(self.pointer, store.pointer))

    def absorb(self, tally: Pointer) -> None:
        self._budget.check(lib.htk_search_absorb(self.pointer, tally))

    def answers(self) -> Answers:
        count, items, width = self.stats.answers, self.stats.answer_items, self._measures
        with self._budget.holding(8 * (3 + 2 * width) * count + 4 * items):
            figures = zeros("q", count), zeros("q", count)
            measures = zeros("q", width * count)
            itemsets = zeros("q", count + 1), zeros("I", items)
            arrays = map(ints, (*figures, measures, *itemsets))
            self._budget.check(lib.htk_search_answers(self.pointer, *arrays))
            return Answers(*figures, *itemsets, [measures[at::width] for at in range(width)])


class Descent(Handle):
    """See htk_descent. The seeds have these ids in a prepared store."""

    def __init__(
        self, search: Search, store: Store, span: Span, ids: "array[int]", workers: int
    ) -> None:
        arguments = search.pointer, store.pointer, ffi.new("htk_span *", span), ints(ids), workers
        self._create("descent", store.budget, *arguments, needed=(search, store))
        self._collecting, self._status = Lock(), 0
        self._flags = ffi.new("int[]", workers)

    def next_pass(self) -> bool:
        """Begins the next pass, and returns whether there is one."""
        self._budget.check(lib.htk_descent_next(self.pointer, self._flags))
        return not self._flags[0]

    def step(self, worker: int) -> bool:
        """Returns whether that worker has more to do in this pass."""
        self._budget.check(lib.htk_descent_step(self.pointer, worker, self._flags + worker))
        with self._collecting:
            # After a failure the list is in no state to take more.
            self._status = self._status or lib.htk_descent_collect(self.pointer, worker)
            self._budget.check(self._status)
        return not self._flags[worker]


class Counter(Handle):
    def __init__(self, store: Store, ids: "array[int]") -> None:
        arguments = store.pointer, ints(ids), len(ids)
        self._create("counter", store.budget, *arguments, needed=(store, arguments))
        self._tally = ffi.new("int64_t **")

    def count(self, asked: Candidates, after: int, last: int, go_on: Callable[[], bool]) -> Pointer:
        """Returns the tally of tids (after, last], valid until the next count; None if stopped."""
        self._budget.check(lib.htk_counter_begin(self.pointer, asked.words, after, last))
        while go_on():
            self._budget.check(lib.htk_counter_step(self.pointer, self._tally))
            if self._tally[0] != ffi.NULL:
                return self._tally[0]
        return None
