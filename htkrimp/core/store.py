"""Wraps the core's miner: a dictionary, the open rows, and the finalized partitions."""

import os
from array import array
from collections.abc import Hashable
from typing import IO, Any, NamedTuple

from ..model.engines import Engine
from ..model.zones import Shift
from .binding import Budget, Handle, ffi, ints, lib, native
from .criterion import Criterion, Tallies
from .labels import Labels
from .ordering import Hold
from .spelling import Spellings
from .times import Calendar

NO_PARTITIONS = 2**28
ISAS = {"portable": lib.HTK_ISA_PORTABLE, "avx2": lib.HTK_ISA_AVX2, "avx512": lib.HTK_ISA_AVX512}


def supported_isas() -> list[str]:
    return [name for name, isa in ISAS.items() if lib.htk_isa_supported(isa)]


class Span(NamedTuple):
    """A span is the tids (after, last], and the times of the first and last of them."""

    after: int
    last: int
    start: int
    end: int


class Store(Handle):
    def __init__(self, budget: Budget, engine: Engine, spill_dir: str | None) -> None:
        isa = engine.isa or os.environ.get("HTKRIMP_ISA")
        if isa and isa not in supported_isas():
            raise ValueError(f"HTKRIMP_ISA must be one of {', '.join(supported_isas())} here")
        self.budget = budget
        self._partitions = engine.partitions
        self._engine = ffi.new("htk_engine *")
        self._engine.isa = ISAS[isa] if isa else lib.HTK_ISA_BEST
        self._engine.forms = engine.forms
        self._engine.direct_length = engine.direct_length
        self._engine.early_stop = engine.early_stop
        self._engine.keep_bytes = int(budget.limit * engine.keep_share)
        self._engine.hash_seed = int.from_bytes(os.urandom(8))
        self._create("miner", budget, budget.pointer, self._engine)
        self.state: Any = lib.htk_miner_state(self.pointer)
        self.labels = Labels(self.pointer, budget)
        self.spellings = Spellings(self.pointer, self.labels)
        self._spill_dir = spill_dir
        self._spill_file: IO[bytes] | None = None
        self._process = 0
        self.remembered = 0  # The memo has tallies of the tids up to this one.

    def configure(self, stream: dict[str, int]) -> None:
        """Sets the fields of the htk_stream. Call this before the first transaction."""
        length = self._partitions
        if length == "gap":
            length = 0 if stream["timed"] else min(stream.get("max_gap", 0), NO_PARTITIONS)
        elif length == "none":  # A window needs them even so, as it lets go of whole partitions.
            length = 0 if stream.keys() & {"window_rows", "window_time"} else NO_PARTITIONS
        self._engine.partition_length = 0 if length == "default" else length
        settings = ffi.new("htk_stream *", stream)
        self.budget.check(lib.htk_miner_configure(self.pointer, self._engine, settings))

    def close(self) -> None:
        """Closes the spill file. The memory goes with the last reference."""
        if self._spill_file:
            self._spill_file.close()

    @property
    def shared_by_fork(self) -> bool:
        """Says whether the process that this one was forked from also uses the spill file."""
        return bool(self._spill_file) and self._process != os.getpid()

    def stop_admitting(self) -> None:
        lib.htk_miner_stop_admitting(self.pointer)

    def append(self, row: list[Hashable], ticks: int, offset: int) -> None:
        self.budget.check(native.append(self.labels.vocabulary(), row, ticks, offset))

    def can_take(self, times: "array[int]", offsets: "array[int]") -> bool:
        """Says whether rows with these times may come next."""
        return not lib.htk_miner_check_times(self.pointer, ints(times), ints(offsets), len(times))

    def use_hold(self, hold: Hold, scale: int) -> None:
        lib.htk_miner_use_hold(self.pointer, ffi.NULL, 1)
        self._hold = hold  # The core points to it.
        lib.htk_miner_use_hold(self.pointer, hold.pointer, scale)

    def release_held(self) -> None:
        self.budget.check(lib.htk_miner_release_held(self.pointer))

    def shifts(self) -> list[Shift]:
        """Returns the offsets from UTC that the times had."""
        count = ffi.new("size_t *")
        held = lib.htk_miner_shifts(self.pointer, count)
        shifts = (held[index] for index in range(count[0]))
        return [Shift(getattr(shift, "from"), shift.offset, shift.days_back) for shift in shifts]

    def settle(self) -> None:
        status = lib.htk_miner_settle(self.pointer)
        if status == lib.HTK_NEEDS_SPILL:
            from tempfile import TemporaryFile

            # It has no name, so it is gone however the process ends.
            self._spill_file = TemporaryFile(buffering=0, dir=self._spill_dir)  # noqa: SIM115
            self._process = os.getpid()
            lib.htk_miner_spill_to(self.pointer, self._spill_file.fileno())
            status = lib.htk_miner_settle(self.pointer)
        self.budget.check(status)

    def tidy(self) -> None:
        """Settles, and frees labels that left the window. No id may be on its way in."""
        self.settle()
        if self.state.sweep_due:
            self.labels.sweep(self.state.ids)

    def prepare(self) -> Span:
        """Call this before any query, and do not feed until it is over."""
        self.settle()
        span = ffi.new("htk_span *")
        self.budget.check(lib.htk_miner_prepare(self.pointer, span))
        return Span(getattr(span, "from"), span.to, span.start, span.end)

    def time_of(self, tid: int) -> int:
        time = ffi.new("int64_t *")
        self.budget.check(lib.htk_miner_time_of(self.pointer, tid, time))
        return int(time[0])

    def skip_idle(self, span: Span, calendar: Calendar, before: int = 0) -> int:
        """Stops the clock in empty steps, until `keep_idle`. Gives the last one's number."""
        self._calendar, number = calendar, ffi.new("int64_t *", before)  # The core points to it.
        arguments = ffi.new("htk_span *", span), calendar.pointer, number
        self.budget.check(lib.htk_miner_skip_idle(self.pointer, *arguments))
        return int(number[0])

    def keep_idle(self) -> None:
        lib.htk_miner_keep_idle(self.pointer)

    def tallies(self, span: Span, criterion: Criterion) -> Tallies:
        with self.budget.holding(8 * criterion.width * self.state.ids):
            tallies = Tallies(criterion, self.state.ids)
            arguments = ffi.new("htk_span *", span), criterion.pointer, tallies.pointer
            self.budget.check(lib.htk_miner_tally(self.pointer, *arguments))
            return tallies

    def boundary_near(self, tid: int) -> int:
        return int(lib.htk_miner_boundary_near(self.pointer, tid))

    def storage(self) -> tuple[int, int, int, int]:
        stored = ffi.new("htk_storage *")
        lib.htk_miner_storage(self.pointer, stored)
        return stored.normal_ints, stored.interval_ints, stored.bitmap_bytes, self.state.spilled

    def untracked_since(self, id: int) -> int | None:
        """Returns the time from which an item's tidsets are incomplete, if they are."""
        if id == lib.HTK_IGNORED:
            return self.state.closed_at if self.state.closed else None
        item = lib.htk_miner_items(self.pointer)[id]
        return item.since if item.tracking != lib.HTK_TRACKED else None
