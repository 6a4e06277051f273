"""Wraps the core's readers of text, each with the buffer that it reads from."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from .binding import Budget, Handle, Pointer, copied, ffi, lib
from .labels import GROUP_MARK, INT_TAG
from .ordering import TimedRows
from .spelling import composed, folded, listed, masked
from .store import Store

PADDING: int = lib.HTK_TEXT_PADDING
LONGEST_LABEL: int = lib.HTK_MAX_LABEL
JOINT, FIELD_END = chr(lib.HTK_JOINT), chr(lib.HTK_FIELD_END)
ITEM: int = lib.HTK_ROLE_ITEM
FLAG: int = lib.HTK_ROLE_FLAG
FIELD: int = lib.HTK_ROLE_FIELD
ATTRIBUTE: int = lib.HTK_ROLE_ATTRIBUTE
GROUP: int = lib.HTK_ROLE_GROUP

_QUOTES = {
    True: lib.HTK_QUOTES_TRUSTED,
    None: lib.HTK_QUOTES_DOUBTED,
    False: lib.HTK_QUOTES_AS_TEXT,
}
STEP = chr(lib.HTK_STEP)
SINGLE: int = lib.HTK_JSON_SINGLE
ITEMS: int = lib.HTK_JSON_ITEMS
STEPPED: int = lib.HTK_JSON_STEPPED


class Fault:
    """A fault is one of the htk_text_fault values that are told apart, or of two found here."""

    ZERO_BYTE: int = lib.HTK_TEXT_ZERO_BYTE
    LONG_LABEL: int = lib.HTK_TEXT_LONG_LABEL
    OPEN_QUOTE: int = lib.HTK_TEXT_OPEN_QUOTE
    LATE_NAME: int = lib.HTK_TEXT_LATE_NAME
    OTHER_HEADER: int = lib.HTK_TEXT_OTHER_HEADER
    RAGGED: int = lib.HTK_TEXT_RAGGED
    NOT_UTF8 = -1
    OTHER_DELIMITER = -2


class Dialect(NamedTuple):
    """A dialect says how lines are split: see htk_dialect."""

    keep_blank: bool = False
    syntax: str = "words"
    delimiter: str = ""
    item_separator: str = ""
    roles: bytes = b""
    names: tuple[str, ...] = ()
    rectangular: bool = False
    skip_bad_rows: bool = False
    integers: bool = False
    quotes: bool | None = True  # None doubts quotes that seem to hold whole rows.
    fold: bool = False
    mask: bool = False
    verbatim: bool = False  # Labels that are not from a text file keep their Unicode form.
    loose_numbers: bool = False  # 7 and "7" are one label, whichever the store met first.
    rivals: tuple[tuple[str, str], ...] = ()
    """A rival is a delimiter that was guessed not to be in use, and a pattern that shows it is."""


class Report(NamedTuple):
    """See htk_scan_report."""

    lines: int
    rows: int
    blank_lines: int
    bad_rows: int
    headers: int
    fault: int  # The fault is on the line after `lines`.
    offset: int
    column: int
    value: str
    ungrouped: int


class Reader(Handle):
    def __init__(self, dialect: Dialect) -> None:
        assert len(dialect.names) in (0, len(dialect.roles))
        self.buffer = bytearray()
        self._dialect = dialect
        self._report = ffi.new("htk_scan_report *")
        self._c_dialect = settings = ffi.new("htk_dialect *")
        settings.keep_blank = dialect.keep_blank
        settings.syntax = getattr(lib, f"HTK_{dialect.syntax.upper()}")
        settings.delimiter = ord(dialect.delimiter or "\0")
        settings.item_separator = ord(dialect.item_separator or "\0")
        settings.quotes = _QUOTES[dialect.quotes]
        settings.number_tag = INT_TAG if dialect.integers else 0
        settings.rectangular, settings.skip_bad_rows = dialect.rectangular, dialect.skip_bad_rows
        names = "\0".join(dialect.names).encode() + bytes(8)
        self._arrays = [ffi.new("uint8_t[]", dialect.roles), ffi.new("char[]", names)]
        settings.roles, settings.columns = self._arrays[0], len(dialect.roles)
        settings.names = self._arrays[1] if dialect.names else ffi.NULL

    def make_room(self, size: int) -> None:
        """Grows the buffer to fit a block of `size` bytes, and keeps what it holds."""
        if size + PADDING > len(self.buffer):
            # Blocks differ a little in size, and fresh memory for each would be slow.
            room = size + PADDING + size // 16
            self._budget.charge(room - len(self.buffer))
            grown = bytearray(room)
            grown[: len(self.buffer)] = self.buffer
            self.buffer = grown

    def load(self, text: bytes) -> int:
        """Puts a whole block in the buffer, and gives its size."""
        self.make_room(len(text))
        ffi.memmove(self.buffer, text, len(text))  # To assign a slice would copy it twice.
        return len(text)

    def cut(self, size: int) -> int:
        """Returns the size of the whole rows in the buffer's first `size` bytes."""
        assert size <= len(self.buffer)
        return int(lib.htk_text_cut(self._c_dialect, ffi.from_buffer(self.buffer), size))

    def _read(self, text: Pointer, size: int) -> int:
        raise NotImplementedError

    def _rival(self, size: int) -> tuple[str, int] | None:
        """Returns a delimiter that takes over in the block, and where it does."""
        for mark, pattern in self._dialect.rivals:
            if (start := self.buffer.find(ord(mark), 0, size)) >= 0 and (
                found := re.compile(pattern.encode()).search(self.buffer, start, size)
            ):
                return mark, found.start()
        return None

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
        if not self._dialect.verbatim and composed(text) != text:
            # NFC would turn Greek's question mark into a semicolon, which may be the delimiter.
            copy = "\u037e".join(map(composed, text.split("\u037e"))).encode()  # It may be longer.
            block, size = ffi.from_buffer(bytearray(copy + bytes(PADDING))), len(copy)
        if (status := self._read(block, size)) != lib.HTK_BAD_TEXT:
            self._budget.check(status)
        found = self._report
        if found.fault:
            fault, value = found.fault, ffi.string(found.value).decode(errors="ignore")
        counts = found.lines, found.rows, found.blank_lines, found.bad_rows, found.headers
        return Report(*counts, fault, found.offset, found.column, value, found.ungrouped)

    def __exit__(self, *exception: object) -> None:
        super().__exit__()
        self._budget.charge(-len(self.buffer))
        self.buffer = bytearray()


class Scanner(Reader):
    """A scanner feeds a store. Unless it is `alone`, any thread may call `read`."""

    def __init__(self, store: Store, dialect: Dialect, alone: bool) -> None:
        super().__init__(dialect)
        self._stored = {} if dialect.verbatim else store.spellings.as_stored()
        changes_labels = bool(dialect.fold or dialect.mask or self._stored)
        self._c_dialect.respelled = changes_labels and not dialect.integers
        self._first_met: Callable[[list[str]], list[bytes]] | None = None
        if dialect.loose_numbers and store.spellings.would_mix(dialect.integers):
            self._first_met = partial(store.spellings.as_first_met, numbers=dialect.integers)
            self._c_dialect.respelled, self._c_dialect.number_tag = True, 0
        needed = store, self._arrays
        self._create("scanner", store.budget, store.pointer, self._c_dialect, alone, needed=needed)

    def _read(self, text: Pointer, size: int) -> int:
        return int(lib.htk_scanner_read(self.pointer, text, size, self._report))

    def set_times(self, rows: TimedRows) -> None:
        """Call this before reading the text of a batch."""
        self._budget.check(lib.htk_scanner_set_times(self.pointer, rows.pointer))

    def take(self) -> None:
        """Adds the rows that were read to the store."""
        spellings = ffi.NULL
        if self._c_dialect.respelled:
            labels = listed(partial(lib.htk_scanner_labels, self.pointer))
            labels = masked(labels, GROUP_MARK) if self._dialect.mask else labels
            labels = list(map(folded, labels)) if self._dialect.fold else labels
            labels = list(map(self._stored.get, labels, labels))
            if self._first_met:
                spellings = b"\0".join(self._first_met(labels)) + bytes(8)
            else:
                spellings = "\0".join(labels).encode("utf-8", "surrogatepass") + bytes(8)
        self._budget.check(lib.htk_scanner_take(self.pointer, spellings))


class TableBlock(NamedTuple):
    """See htk_table_block."""

    text: bytes
    times: bytes
    places: Sequence[int]


class TableReader(Reader):
    """See htk_table_reader. With the columns of the `times` it makes batches, and without them
    it makes lines for a database."""

    def __init__(
        self, budget: Budget, dialect: Dialect, times: Sequence[int] = (), merge: bool = False
    ) -> None:
        super().__init__(dialect)
        self._first_place = 0
        self._block = ffi.new("htk_table_block *")
        columns = ffi.new("size_t[]", list(times))
        layout = ffi.new("htk_table_layout *", (columns, len(times), merge))
        needed = self._arrays, columns
        self._create("table_reader", budget, budget.pointer, self._c_dialect, layout, needed=needed)

    def _read(self, text: Pointer, size: int) -> int:
        out = self._report, self._block
        return int(lib.htk_table_reader_read(self.pointer, text, size, self._first_place, *out))

    def read_block(self, size: int, first_place: int) -> tuple[TableBlock, Report]:
        self._first_place = first_place
        report, block = self.read(size), self._block
        text = ffi.buffer(block.text, block.text_size)[:]
        times = ffi.buffer(block.times, block.times_size)[:]
        places: Sequence[int] = range(first_place, first_place + block.count)
        if block.count != report.lines:
            places = copied("q", block.places, block.count)
        return TableBlock(text, times, places), report


class Rewritten(NamedTuple):
    text: bytes
    lines: int  # So many lines came before the fault.
    fault: str | None  # A fault is given as the name of its htk_json_fault.
    path: str  # The fault was found on this path.


class Rewriter:
    def __init__(self, fields: Sequence[tuple[int, str]], optional: bool, skip_bad: bool) -> None:
        """Each field is a kind and a path."""
        self._paths = [path for _, path in fields]
        text = "".join(f"{chr(kind)}{path.partition(chr(0))[0]}\0" for kind, path in fields)
        self._fields = ffi.new("char[]", text.encode(errors="surrogatepass"))
        self._plan = ffi.new("htk_json_plan *", [self._fields, len(fields), optional, skip_bad])

    def rewrite(self, lines: bytes) -> Rewritten:
        assert lines[-1:] in (b"\n", b"\r")
        out, report = ffi.new("char[]", len(self._paths) * len(lines)), ffi.new("htk_json_report *")
        lib.htk_json_rewrite(self._plan, lines, len(lines), out, report)
        fault = ffi.string(ffi.cast("htk_json_fault", report.fault)) if report.fault else None
        path = self._paths[report.field] if fault else ""
        return Rewritten(ffi.buffer(out, report.written)[:], report.lines, fault, path)
