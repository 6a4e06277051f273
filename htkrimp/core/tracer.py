"""Follows itemsets through a store. What is gathered can go on from one shard to the next."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple, Protocol

from ..model.extent import NO_LIMIT, Extent
from .binding import Handle, Pointer, ffi, ints, lib, zeros
from .criterion import Criterion
from .store import Span, Store


class GivenItemsets(NamedTuple):
    """Itemset i is items[bounds[i]:bounds[i + 1]], as places in a list of ids."""

    bounds: "array[int]"
    items: "array[int]"

    @classmethod
    def one(cls, length: int) -> "GivenItemsets":
        return cls(array("q", [0, length]), array("I", range(length)))

    @classmethod
    def singles(cls, count: int) -> "GivenItemsets":
        return cls(array("q", range(count + 1)), array("I", range(count)))

    @property
    def size(self) -> int:
        return len(self.bounds) - 1

    def pointer(self, start: int, stop: int) -> Pointer:
        """Returns an htk_itemsets of those from `start` to `stop`, valid while this lives."""
        bounds = ints(self.bounds) + start
        return ffi.new("htk_itemsets *", (stop - start, bounds, ints(self.items)))


class Follower(Protocol):
    def take(self, tracer: Pointer, partition: int) -> int:
        """Gathers what is in one partition, and returns the core's status."""


class Trace:
    """A trace has the first and last dates, longest gaps and timeline of the itemset of all ids."""

    def __init__(self, extent: Extent, gaps: int = 0, bins: int = 0) -> None:
        self._extent = extent
        self._state = bytearray(ffi.sizeof("htk_trace"))
        self._gaps = bytearray(gaps * ffi.sizeof("htk_gap"))
        self.bins = zeros("q", bins)
        state = self.state
        state.start, state.end = extent.dates
        state.last_time, state.last_date = extent.start, state.start
        state.gap_room, state.bin_count, state.shortest = gaps, bins, NO_LIMIT

    @property
    def state(self) -> Pointer:
        return ffi.from_buffer("htk_trace *", self._state)

    def take(self, tracer: Pointer, partition: int) -> int:
        gaps = ffi.from_buffer("htk_gap[]", self._gaps)
        return int(lib.htk_tracer_follow(tracer, partition, self.state, gaps, ints(self.bins)))

    def gaps(self) -> list[tuple[int, int, int]]:
        """Returns each gap's length and dates, longest first."""
        state, extent = self.state, self._extent
        found = ffi.from_buffer("htk_gap[]", self._gaps)[0 : state.gap_count]
        gaps = [(gap.length, gap.begin, gap.end) for gap in found]
        gaps.append((extent.end - state.last_time, state.last_date, extent.dates[1]))
        return sorted((gap for gap in gaps if gap[0]), key=lambda gap: -gap[0])[: state.gap_room]


class SpellList:
    """This gathers itemsets' spells. Those of itemset i are from bounds[i] up to bounds[i + 1]."""

    _WORDS: int = ffi.sizeof("htk_spell") // 8

    def __init__(self, criterion: Criterion, itemsets: GivenItemsets, counts: "array[int]") -> None:
        self._criterion, self._itemsets = criterion, itemsets
        self.bounds = array("q", accumulate(counts, initial=0))
        self._next = self.bounds[:-1]
        self.spells = zeros("q", self._WORDS * self.bounds[-1])

    @classmethod
    def size_for(cls, counts: "array[int]") -> int:
        return 8 * cls._WORDS * sum(counts)

    def take(self, tracer: Pointer, partition: int) -> int:
        itemsets = self._itemsets.pointer(0, self._itemsets.size)
        spells = ffi.from_buffer("htk_spell[]", self.spells)
        arguments = itemsets, spells, ints(self._next), ints(self.bounds) + 1
        return int(lib.htk_tracer_spells(tracer, partition, self._criterion.pointer, *arguments))

    def field(self, name: str) -> "array[int]":
        """Returns this field of htk_spell for every spell."""
        return self.spells[ffi.offsetof("htk_spell", name) // 8 :: self._WORDS]


class Occurrences:
    """This gathers where each id, or one itemset, occurs: as dates, or numbers within the span."""

    def __init__(self, supports: Iterable[int], dated: bool) -> None:
        self._passed = None if dated else array("q", [0])
        self._bounds = array("q", accumulate(supports, initial=0))
        self._next, self._places = self._bounds[:-1], zeros("q", self._bounds[-1])

    def take(self, tracer: Pointer, partition: int) -> int:
        passed = ints(self._passed) if self._passed else ffi.NULL
        lists = ints(self._places), ints(self._next), ints(self._bounds) + 1
        return int(lib.htk_tracer_occurrences(tracer, partition, len(self._next), passed, *lists))

    def __iter__(self) -> Iterator[memoryview]:
        return (memoryview(self._places)[start:stop] for start, stop in pairwise(self._bounds))


class Tracer(Handle):
    """A tracer needs a prepared store. An untimed shard's tids are moved up by `shift`."""

    def __init__(self, store: Store, span: Span, ids: "array[int]", shift: int = 0) -> None:
        self._partitions = range(store.state.partitions + 1)
        arguments = store.pointer, ffi.new("htk_span *", span), ints(ids), len(ids), shift
        self._create("tracer", store.budget, *arguments, needed=store)

    def lead(self, follower: Follower) -> None:
        for partition in self._partitions:
            self._budget.check(follower.take(self.pointer, partition))

    def tidsets(self) -> list[list[int]]:
        tids, found = ffi.new("htk_tids *"), []
        for partition in self._partitions:
            self._budget.check(lib.htk_tracer_tids(self.pointer, partition, tids))
            if tids.base >= 0:
                local = ffi.unpack(tids.tids, tids.size)
                found.append([tid + tids.base if tid > 0 else tid for tid in local])
        return found
