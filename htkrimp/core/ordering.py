"""Wraps the core's hold, which lets rows go in time order."""

from array import array
from collections.abc import Callable
from typing import NamedTuple

from .binding import Budget, Handle, Pointer, copied, ffi, ints, lib, zeros

REFUSED: int = lib.HTK_LATE_REFUSED
SKIPPED: int = lib.HTK_LATE_SKIPPED
RETIMED: int = lib.HTK_LATE_RETIMED


class Moved(NamedTuple):
    """A hold has skipped so many rows, or given them another time."""

    late: int = 0
    lone: int = 0


class HeldRow(NamedTuple):
    """See htk_held_row."""

    time: int
    number: int
    text: bytes


class TimedRows:
    """See htk_timed_rows. The core takes rows off the front of `pointer`."""

    def __init__(self, text: bytes, times: "array[int]", offsets: "array[int]") -> None:
        self._count = len(times)
        self._columns = ints(times), ints(offsets), ffi.from_buffer(text)
        self.pointer = ffi.new("htk_timed_rows *", (len(times), *self._columns, len(text)))

    @property
    def taken(self) -> int:
        return int(self._count - self.pointer.count)


def exported(export: Callable[[Pointer, Pointer], int], handle: Handle) -> bytes:
    words = zeros("q", export(handle.pointer, ffi.NULL))
    export(handle.pointer, ints(words))
    return words.tobytes()


def words_of(saved: bytes) -> tuple[Pointer, int]:
    words = array("q", saved)
    words.append(0)  # The core may read a word past a label.
    return ints(words), len(words) - 1


class Hold(Handle):
    """See htk_hold. `rules` and `state` are the core's own."""

    def __init__(
        self, budget: Budget, delay: int, late: int = REFUSED, checks_jumps: bool = True
    ) -> None:
        rules = ffi.new("htk_hold_rules *", (delay, late, checks_jumps))
        self._create("hold", budget, budget.pointer, rules)
        self.rules = lib.htk_hold_rules_of(self.pointer)
        self.state = lib.htk_hold_state_of(self.pointer)

    def put(self, time: int, offset: int = 0, text: bytes = b"") -> None:
        if status := lib.htk_hold_put(self.pointer, time, offset, text, len(text)):
            self._budget.check(status)

    def wait(self, now: int) -> None:
        lib.htk_hold_wait(self.pointer, now)

    def settle(self, wall_clock: int, lone: bool) -> None:
        self.rules.wall_clock = wall_clock
        lib.htk_hold_settle(self.pointer, lone)

    def flush(self) -> None:
        lib.htk_hold_flush(self.pointer)

    def pop(self) -> int:
        """Drops the first row, which must be ready, and gives its time."""
        time = int(lib.htk_hold_peek(self.pointer).time)
        lib.htk_hold_pop(self.pointer)
        return time

    @property
    def count(self) -> int:
        return int(lib.htk_hold_size(self.pointer))

    @property
    def moved(self) -> Moved:
        return Moved(self.state.late_rows, self.state.lone_rows)

    def rows(self) -> list[HeldRow]:
        """Returns all the held rows, in the order of the indexes that `rewrite` takes."""
        rows = (lib.htk_hold_row(self.pointer, index) for index in range(self.count))
        return [HeldRow(row.time, row.number, ffi.unpack(row.text, row.size)) for row in rows]

    def rewrite(self, index: int, text: bytes) -> None:
        self._budget.check(lib.htk_hold_rewrite(self.pointer, index, text, len(text)))

    def sort(self, rows: TimedRows) -> "tuple[bytes, array[int], array[int]]":
        """Takes the rows before one that is too late, and gives the text, times and offsets of
        those that have become ready."""
        ready = ffi.new("htk_timed_rows *")
        status = lib.htk_hold_sort(self.pointer, rows.pointer, ready)
        if status != lib.HTK_TIME_BACKWARDS:
            self._budget.check(status)
        times = copied("q", ready.times, ready.count)
        offsets = copied("i", ready.offsets, ready.count)
        return ffi.buffer(ready.text, ready.size)[:], times, offsets

    def export(self) -> bytes:
        return exported(lib.htk_hold_export, self)

    def restore(self, saved: bytes) -> None:
        self._budget.check(lib.htk_hold_import(self.pointer, *words_of(saved)))
