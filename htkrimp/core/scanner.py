"""The core's text scanner, with the buffer that it reads from."""

from typing import NamedTuple

from .binding import Handle, ffi, lib
from .store import Store

PADDING: int = lib.HTK_TEXT_PADDING
FAULTS = {
    lib.HTK_TEXT_ZERO_BYTE: "there is a zero byte, so this is not UTF-8 text",
    lib.HTK_TEXT_LONG_LABEL: f"an item is longer than the limit of {lib.HTK_MAX_LABEL:,} bytes",
}


class Dialect(NamedTuple):
    """How lines are split. The fields are those of htk_dialect."""

    keep_blank: bool = False


class Report(NamedTuple):
    lines: int
    rows: int
    blank_lines: int
    fault: str | None  # on the line after `lines`


class Scanner(Handle):
    def __init__(self, store: Store, dialect: Dialect, alone: bool) -> None:
        self._store = store
        self.buffer = bytearray()
        settings = ffi.new("htk_dialect *", dialect._asdict())
        self._create("scanner", store.budget, store.pointer, settings, alone, needed=store)

    def make_room(self, size: int) -> None:
        """For a block of `size` bytes. What the buffer holds is kept."""
        extra = size + PADDING - len(self.buffer)
        if extra > 0:
            self._store.budget.charge(extra)
            grown = bytearray(size + PADDING)
            grown[: len(self.buffer)] = self.buffer
            self.buffer = grown

    def read(self, size: int) -> Report:
        """Scans the buffer's first `size` bytes. Unless `alone`, any thread may call this."""
        assert size + PADDING <= len(self.buffer)
        report = ffi.new("htk_scan_report *")
        status = lib.htk_scanner_read(self.pointer, ffi.from_buffer(self.buffer), size, report)
        if status != lib.HTK_BAD_TEXT:
            self._store.budget.check(status)
        return Report(report.lines, report.rows, report.blank_lines, FAULTS.get(report.fault))

    def take(self) -> None:
        """Adds the rows that were read to the store."""
        self._store.budget.check(lib.htk_scanner_take(self.pointer))

    def __exit__(self, *exception: object) -> None:
        super().__exit__()
        self._store.budget.charge(-len(self.buffer))
        self.buffer = bytearray()
