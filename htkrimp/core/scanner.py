"""The core's readers of text, each with the buffer that it reads from."""

import re
from collections.abc import Callable
from datetime import tzinfo
from functools import partial
from typing import Literal, NamedTuple

from .binding import Budget, Handle, Pointer, ffi, lib
from .calendar import set_offsets
from .labels import INT_TAG
from .spelling import composed, folded, listed
from .store import Store

PADDING: int = lib.HTK_TEXT_PADDING
LONGEST_LABEL: int = lib.HTK_MAX_LABEL
JOINT, FIELD_END = chr(lib.HTK_JOINT), chr(lib.HTK_FIELD_END)
ITEM: int = lib.HTK_ROLE_ITEM
FLAG: int = lib.HTK_ROLE_FLAG
TIME: int = lib.HTK_ROLE_TIME
FIELD: int = lib.HTK_ROLE_FIELD
ATTRIBUTE: int = lib.HTK_ROLE_ATTRIBUTE
GROUP: int = lib.HTK_ROLE_GROUP

_SYNTAXES = {
    "words": lib.HTK_WORDS,
    "csv": lib.HTK_CSV,
    "spmf": lib.HTK_SPMF,
    "joined": lib.HTK_JOINED,
}
_QUOTES = {
    True: lib.HTK_QUOTES_TRUSTED,
    None: lib.HTK_QUOTES_DOUBTED,
    False: lib.HTK_QUOTES_AS_TEXT,
}
_TIMES = {
    "count": lib.HTK_NO_TIMES,
    "number": lib.HTK_NUMBERS,
    "naive": lib.HTK_NAIVE_DATES,
    "aware": lib.HTK_ZONED_DATES,
    "zoned number": lib.HTK_ZONED_NUMBERS,
}


class Fault:
    """The values of htk_text_fault, and two that are found here."""

    ZERO_BYTE: int = lib.HTK_TEXT_ZERO_BYTE
    LONG_LABEL: int = lib.HTK_TEXT_LONG_LABEL
    OPEN_QUOTE: int = lib.HTK_TEXT_OPEN_QUOTE
    LATE_NAME: int = lib.HTK_TEXT_LATE_NAME
    FRACTION: int = lib.HTK_TEXT_FRACTION
    BACKWARDS: int = lib.HTK_TEXT_BACKWARDS
    MIXED_ZONES: int = lib.HTK_TEXT_MIXED_ZONES
    OTHER_HEADER: int = lib.HTK_TEXT_OTHER_HEADER
    RAGGED: int = lib.HTK_TEXT_RAGGED
    BAD_FLAG: int = lib.HTK_TEXT_BAD_FLAG
    BAD_TIME: int = lib.HTK_TEXT_BAD_TIME
    NOT_UTF8 = -1
    OTHER_DELIMITER = -2


class Dialect(NamedTuple):
    """How lines are split: see htk_dialect."""

    keep_blank: bool = False
    syntax: str = "words"
    delimiter: str = ""
    item_separator: str = ""
    roles: bytes = b""
    names: tuple[str, ...] = ()
    rectangular: bool = False
    skip_bad_rows: bool = False
    times: str = "count"  # a kind of clock, or "zoned number"
    microseconds: bool = False
    allow_late: bool = False
    integers: bool = False
    quotes: bool | None = True  # None doubts those that seem to hold whole rows
    fold: bool = False
    verbatim: bool = False  # its labels are not from a text file, and keep their Unicode form
    loose_numbers: bool = False  # 7 and "7" are one label, whichever the store met first
    rivals: tuple[tuple[str, str], ...] = ()
    """Delimiters that it was guessed not to have, each with a pattern that shows otherwise."""


class Report(NamedTuple):
    """See htk_scan_report."""

    lines: int
    rows: int
    blank_lines: int
    bad_rows: int
    headers: int
    late_rows: int
    fault: int  # on the line after `lines`
    offset: int
    column: int
    value: str
    time: int
    ungrouped: int = 0


class Reader(Handle):
    def __init__(self, budget: Budget, dialect: Dialect) -> None:
        assert len(dialect.names) in (0, len(dialect.roles))
        self.buffer = bytearray()
        self._budget = budget
        self._report = ffi.new("htk_scan_report *")
        self._dialect = settings = ffi.new("htk_dialect *")
        settings.keep_blank = dialect.keep_blank
        self._arrays: list[Pointer] = []
        self._verbatim, self._rivals = dialect.verbatim, dialect.rivals
        if dialect._replace(keep_blank=False, loose_numbers=False, rivals=()) == Dialect():
            return
        settings.syntax, settings.times = _SYNTAXES[dialect.syntax], _TIMES[dialect.times]
        settings.delimiter = ord(dialect.delimiter or "\0")
        settings.item_separator = ord(dialect.item_separator or "\0")
        settings.quotes = _QUOTES[dialect.quotes]
        settings.number_tag = INT_TAG * dialect.integers
        for name in ("rectangular", "skip_bad_rows", "microseconds", "allow_late"):
            setattr(settings, name, getattr(dialect, name))
        names = "\0".join(dialect.names).encode() + bytes(8)
        self._arrays = [ffi.new("uint8_t[]", dialect.roles), ffi.new("char[]", names)]
        settings.roles, settings.columns = self._arrays[0], len(dialect.roles)
        settings.names = self._arrays[1] if dialect.names else ffi.NULL

    def make_room(self, size: int) -> None:
        """For a block of `size` bytes. What the buffer holds is kept."""
        extra = size + PADDING - len(self.buffer)
        if extra > 0:
            self._budget.charge(extra)
            grown = bytearray(size + PADDING)
            grown[: len(self.buffer)] = self.buffer
            self.buffer = grown

    def cut(self, size: int) -> int:
        """The size of the whole rows in the buffer's first `size` bytes."""
        assert size <= len(self.buffer)
        return int(lib.htk_text_cut(self._dialect, ffi.from_buffer(self.buffer), size))

    def _read(self, text: Pointer, size: int) -> int:
        raise NotImplementedError

    def _rival(self, size: int) -> tuple[str, int] | None:
        """A delimiter that takes over in the block, and where."""
        for mark, pattern in self._rivals:
            if (start := self.buffer.find(ord(mark), 0, size)) >= 0 and (
                found := re.compile(pattern.encode()).search(self.buffer, start, size)
            ):
                return mark, found.start()
        return None

    def _read_composed(self, text: str) -> Report:
        """From a copy, as the buffer's own rows may have to be read again."""
        # NFC would turn Greek's question mark into a semicolon, which may be the delimiter.
        copy = bytearray("\u037e".join(map(composed, text.split("\u037e"))).encode())
        copy += bytes(PADDING)
        status, found = self._read(ffi.from_buffer(copy), len(copy) - PADDING), self._report
        if found.fault == Fault.FRACTION:
            found.offset = sum(map(len, self.buffer.splitlines(True)[: found.lines]))
        return self._checked(status)

    def read(self, size: int) -> Report:
        """Reads the buffer's first `size` bytes, or the rows before a fault."""
        assert size + PADDING <= len(self.buffer)
        block, fault, value, text = ffi.from_buffer(self.buffer), 0, "", ""
        if rival := self._rival(size):
            fault, value, size = Fault.OTHER_DELIMITER, rival[0], self.cut(rival[1] + 1)
        if not lib.htk_text_is_settled(block, size):
            try:
                text = str(ffi.buffer(block, size), "utf-8")
            except UnicodeDecodeError as error:
                fault, value = Fault.NOT_UTF8, error.object[error.start : error.end].hex(" ")
                size = self.cut(error.start + 1)
                text = str(ffi.buffer(block, size), "utf-8")
        if not self._verbatim and composed(text) != text:
            report = self._read_composed(text)
        else:
            report = self._checked(self._read(block, size))
        return report._replace(fault=fault, value=value) if fault and not report.fault else report

    def _checked(self, status: int) -> Report:
        if status != lib.HTK_BAD_TEXT:
            self._budget.check(status)
        found = self._report
        value = ffi.string(found.value).decode(errors="ignore") if found.fault else ""
        counts = found.lines, found.rows, found.blank_lines, found.bad_rows, found.headers
        place = found.fault, found.offset, found.column, value, found.time
        return Report(*counts, found.late_rows, *place, found.ungrouped)

    def __exit__(self, *exception: object) -> None:
        super().__exit__()
        self._budget.charge(-len(self.buffer))
        self.buffer = bytearray()


class Scanner(Reader):
    """Unless it is `alone`, any thread may call `read`."""

    def __init__(self, store: Store, dialect: Dialect, alone: bool) -> None:
        super().__init__(store.budget, dialect)
        self._fold = dialect.fold
        self._stored = {} if dialect.verbatim else store.spellings.as_stored()
        self._dialect.respelled = bool(self._fold or self._stored) and not dialect.integers
        self._first_met: Callable[[list[str]], list[bytes]] | None = None
        if dialect.loose_numbers and store.spellings.would_mix(dialect.integers):
            self._first_met = partial(store.spellings.as_first_met, numbers=dialect.integers)
            self._dialect.respelled, self._dialect.number_tag = True, 0
        needed = store, self._arrays
        self._create("scanner", store.budget, store.pointer, self._dialect, alone, needed=needed)

    def _read(self, text: Pointer, size: int) -> int:
        return int(lib.htk_scanner_read(self.pointer, text, size, self._report))

    def put_in(self, zone: tzinfo) -> None:
        """Gives the times that were read this zone's offsets, in place of their own."""
        times, offsets = ffi.new("int64_t **"), ffi.new("int32_t **")
        count = lib.htk_scanner_times(self.pointer, times, offsets)
        set_offsets(zone, times[0], offsets[0], count)

    def order(self, report: Report) -> Report:
        """Checks the times that were read against the store's, and updates their report."""
        ordered = self._checked(lib.htk_scanner_order(self.pointer, self._report))
        return ordered if ordered.fault else report._replace(late_rows=ordered.late_rows)

    def take(self) -> None:
        """Adds the rows that were read to the store."""
        spellings = ffi.NULL
        if self._dialect.respelled:
            labels = listed(partial(lib.htk_scanner_labels, self.pointer))
            labels = list(map(folded, labels)) if self._fold else labels
            labels = list(map(self._stored.get, labels, labels))
            if self._first_met:
                spellings = b"\0".join(self._first_met(labels)) + bytes(8)
            else:
                spellings = "\0".join(labels).encode("utf-8", "surrogatepass") + bytes(8)
        self._budget.check(lib.htk_scanner_take(self.pointer, spellings))


class Stager(Reader):
    def __init__(self, budget: Budget, dialect: Dialect, merge: bool) -> None:
        super().__init__(budget, dialect)
        self.first_line: Callable[[], int] = lambda: 1
        """That of the block that is being read."""
        self._staged, self._size = ffi.new("char **"), ffi.new("size_t *")
        self._create(
            "stager", budget, budget.pointer, self._dialect, merge, needed=(budget, self._arrays)
        )

    def _read(self, text: Pointer, size: int) -> int:
        out = self._report, self._staged, self._size
        return int(lib.htk_stager_read(self.pointer, text, size, self.first_line(), *out))

    def staged(self) -> bytes:
        """What the last block has become."""
        return bytes(ffi.buffer(self._staged[0], self._size[0])) if self._size[0] else b""


def kind_of_date(cell: str) -> Literal["naive", "aware"] | None:
    """As the scanner reads it, if it does."""
    line = f"{cell[:100]}{JOINT}\n".encode(errors="replace")
    for kind in ("naive", "aware"):
        dialect = Dialect(syntax="joined", roles=bytes([TIME]), times=kind)
        with Stager(Budget(1 << 20), dialect, merge=False) as stager:
            stager.make_room(len(line))
            stager.buffer[: len(line)] = line
            if stager.read(len(line)).rows:
                return kind
    return None
