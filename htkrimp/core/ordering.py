"""Rows with times that may be out of order: the core's lister of them, and its hold."""

from array import array
from collections.abc import Callable, Sequence
from datetime import tzinfo
from itertools import accumulate
from typing import NamedTuple

from .binding import Budget, Handle, Pointer, ffi, ints, lib, zeros
from .calendar import set_offsets
from .scanner import Dialect, Reader

NEVER: int = lib.HTK_NEVER
REFUSED: int = lib.HTK_LATE_REFUSED
SKIPPED: int = lib.HTK_LATE_SKIPPED
RETIMED: int = lib.HTK_LATE_RETIMED
PASSED: int = lib.HTK_LATE_PASSED


class TooLate(ValueError):
    """A hold has refused a row."""


class Moved(NamedTuple):
    """How many rows a hold has skipped, or given another time."""

    late: int = 0
    lone: int = 0


class TimedRows(NamedTuple):
    """See htk_timed_rows."""

    pointer: Pointer
    needed: object = None

    @classmethod
    def of(
        cls, times: Sequence[int], offsets: Sequence[int], texts: Sequence[bytes]
    ) -> "TimedRows":
        columns = (
            ints(array("q", times)),
            ffi.from_buffer("int32_t[]", array("i", offsets)),
            ffi.NULL,
            ffi.from_buffer(b"".join(texts)),
            ffi.from_buffer("size_t[]", array("Q", accumulate(map(len, texts)))),
        )
        return cls(ffi.new("htk_timed_rows *", (len(times), *columns)), columns)

    @property
    def size(self) -> int:
        return int(self.pointer.count)

    def column(self, name: str) -> list[int]:
        """Its `times`, `offsets` or `lines`."""
        return list(ffi.unpack(getattr(self.pointer, name), self.size)) if self.size else []

    def texts(self) -> list[bytes]:
        if not (ends := self.column("ends")):
            return []
        text = ffi.unpack(self.pointer.text, ends[-1])
        return [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    def with_texts(self, texts: Sequence[bytes]) -> "TimedRows":
        return self.of(self.column("times"), self.column("offsets"), texts)

    def put_in(self, zone: tzinfo) -> None:
        """Gives the times this zone's offsets, in place of their own."""
        set_offsets(zone, self.pointer.times, self.pointer.offsets, self.size)


class Lister(Reader):
    def __init__(self, budget: Budget, dialect: Dialect) -> None:
        super().__init__(budget, dialect)
        self.rows = TimedRows(ffi.new("htk_timed_rows *"))
        """Those of the last block."""
        self._create("lister", budget, budget.pointer, self._dialect, needed=(budget, self._arrays))

    def _read(self, text: Pointer, size: int) -> int:
        return int(lib.htk_lister_read(self.pointer, text, size, self._report, self.rows.pointer))


def exported(export: Callable[[Pointer, Pointer], int], handle: Handle) -> bytes:
    words = zeros("q", export(handle.pointer, ffi.NULL))
    export(handle.pointer, ints(words))
    return words.tobytes()


def words_of(saved: bytes) -> tuple[Pointer, int]:
    words = array("q", saved)
    words.append(0)  # as the core may read a word past a label
    return ints(words), len(words) - 1


class Hold(Handle):
    """See htk_hold. `rules` and `state` are the core's own."""

    def __init__(self, budget: Budget, delay: int, late: int = REFUSED, wary: bool = True) -> None:
        self._budget = budget
        rules = ffi.new("htk_hold_rules *", (delay, late, wary))
        self._create("hold", budget, budget.pointer, rules, needed=budget)
        self.rules = lib.htk_hold_rules_of(self.pointer)
        self.state = lib.htk_hold_state_of(self.pointer)

    def check(self, status: int) -> None:
        if status == lib.HTK_TIME_BACKWARDS:
            raise TooLate
        self._budget.check(status)

    def put(self, time: int, offset: int = 0, text: bytes = b"") -> None:
        if status := lib.htk_hold_put(self.pointer, time, offset, text, len(text)):
            self.check(status)

    def wait(self, now: int) -> None:
        lib.htk_hold_wait(self.pointer, now)

    def flush(self) -> None:
        lib.htk_hold_flush(self.pointer)

    @property
    def count(self) -> int:
        return int(lib.htk_hold_size(self.pointer))

    @property
    def moved(self) -> Moved:
        return Moved(self.state.late_rows, self.state.lone_rows)

    def peek(self) -> tuple[int, int, int, bytes] | None:
        """The time, offset, number and text of the first row, if it is ready."""
        row = lib.htk_hold_peek(self.pointer)
        return (row.time, row.offset, row.number, ffi.unpack(row.text, row.size)) if row else None

    def pop(self) -> None:
        lib.htk_hold_pop(self.pointer)

    def sort(self, rows: TimedRows | None, dates: bool, microseconds: bool) -> tuple[bytes, bool]:
        """The lines that become ready, and whether it stopped at a row that is too late."""
        lines, size = ffi.new("char **"), ffi.new("size_t *")
        given = rows.pointer if rows else ffi.NULL
        status = lib.htk_hold_sort(self.pointer, given, dates, microseconds, lines, size)
        if not (late := status == lib.HTK_TIME_BACKWARDS):
            self.check(status)
        return ffi.unpack(lines[0], size[0]) if size[0] else b"", late

    def export(self) -> bytes:
        return exported(lib.htk_hold_export, self)

    def restore(self, saved: bytes) -> None:
        self.check(lib.htk_hold_import(self.pointer, *words_of(saved)))
