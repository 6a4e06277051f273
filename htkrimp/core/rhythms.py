"""Has the core find holes, and the periods of all items, of overdue itemsets or of a given one."""

from array import array
from collections.abc import Iterable
from struct import iter_unpack
from typing import Any, NamedTuple

from ..model.engines import Engine
from ..model.errors import OptionError, option
from ..model.extent import Extent
from ..model.query import Query
from ..model.regularity import RhythmLimits
from .binding import Budget, Bytes, Handle, Pointer, ffi, fraction, ints, lib, zeros
from .criterion import Tallies
from .store import Span, Store

RHYTHM_BYTES: int = ffi.sizeof("htk_rhythm_row")
Holes = list[tuple[int, ...]]


class RhythmRows(NamedTuple):
    """Row i is the i-th htk_rhythm_row of `data`, of the itemset items[bounds[i]:bounds[i + 1]]."""

    data: Bytes
    bounds: "array[int]"
    items: "array[int]"

    def field(self, name: str) -> "array[Any]":
        code: Any = "d" if name == "steadiness" else "q"
        first = ffi.offsetof("htk_rhythm_row", name) // 8
        return array(code, memoryview(self.data).cast(code)[first :: RHYTHM_BYTES // 8].tobytes())

    def data_at(self, rows: Iterable[int]) -> bytearray:
        size = RHYTHM_BYTES
        return bytearray().join(self.data[row * size : (row + 1) * size] for row in rows)


def c_rhythm_limits(limits: RhythmLimits) -> dict[str, Any]:
    limit = "gap" if isinstance(limits.limit, int) else "periods"
    return {limit: limits.limit, "steadiness": fraction(limits.steadiness)}


def c_rhythm_query(query: Query, extent: Extent, limits: RhythmLimits, engine: Engine) -> Any:
    """The core is asked for one row more than k, which shows whether there are more."""
    fields = {
        "k": query.k + 1 if query.k else lib.HTK_ALL,
        "min_support": query.least_support(extent.transactions),
        "max_length": query.max_length,
        "limits": c_rhythm_limits(limits),
        "overdue": query.overdue,
        "now": extent.end,
        "census": not (query.k or query.overdue),
        "most_work": engine.overdue_work,
    }
    return ffi.new("htk_rhythm_query *", fields)


class Rhythms(Handle):
    """This searches a prepared store for periodic or overdue itemsets, given its items' tallies."""

    def __init__(self, store: Store, span: Span, asked: Pointer, items: Tallies) -> None:
        pinned = items.pointer
        arguments = store.pointer, ffi.new("htk_span *", span), asked, pinned
        self._create("rhythms", store.budget, *arguments, needed=(store, pinned))
        self.progress: Any = lib.htk_rhythms_progress(self.pointer)

    def step(self) -> bool:
        """Works for a moment, and returns whether there is more to do."""
        self._budget.check(lib.htk_rhythms_step(self.pointer))
        if length := self.progress.gave_up_at:
            raise OptionError(
                "max_length",
                f"allows too many itemsets of {length} items that could be overdue:"
                f" set it to {length - 1}, or raise {option('min_support')}",
            )
        return not self.progress.done

    def answers(self) -> RhythmRows:
        """The rows' items are ids, and rows of equal support and length are in order of id."""
        count, items = self.progress.answers, self.progress.answer_items
        rows = RhythmRows(bytearray(count * RHYTHM_BYTES), zeros("q", count + 1), zeros("I", items))
        data = ffi.from_buffer("htk_rhythm_row[]", rows.data)
        lib.htk_rhythms_answers(self.pointer, data, ints(rows.bounds), ints(rows.items))
        return rows


class Sieve:
    """A sieve finds one itemset's period in constant memory, in a few passes of a tracer."""

    def __init__(self, longest_gap: int) -> None:
        self._state = bytearray(ffi.sizeof("htk_sieve"))
        lib.htk_sieve_begin(self._pointer, longest_gap)

    @property
    def _pointer(self) -> Pointer:
        return ffi.from_buffer("htk_sieve *", self._state)

    def take(self, tracer: Pointer, partition: int) -> int:
        return int(lib.htk_tracer_sieve(tracer, partition, self._pointer))

    def end_pass(self) -> bool:
        """Returns whether the period is known, or else another pass is needed."""
        return bool(lib.htk_sieve_end_pass(self._pointer))

    def rhythm(self) -> tuple[int, float] | None:
        """Returns the period and the steadiness, if the itemset has any gap."""
        found = self._pointer.rhythm
        return (found.period, found.steady / found.life) if found.period else None


def holes_among(
    budget: Budget, min_depth: int, longest: int, numbers: memoryview, most: int = 0
) -> Holes:
    """Returns the fields of each htk_hole, deepest first. There are at `most` so many, unless 0."""
    given = ffi.from_buffer("int64_t[]", numbers)
    count = ffi.new("size_t *", most or 2 * len(numbers) // min_depth + 1)
    holes = ffi.new("htk_hole[]", count[0])
    budget.check(
        lib.htk_find_holes(budget.pointer, given, len(given), min_depth, longest, holes, count)
    )
    return list(iter_unpack("5q", ffi.buffer(holes[0 : count[0]]))) if count[0] else []
