"""Cuts text into blocks of whole rows for the scanner, and words the faults that it finds."""

import re
from collections.abc import Callable, Iterator

from ...core.scanner import LONGEST_LABEL, Dialect, Fault, Reader, Report, TableBlock, TableReader
from ...model.errors import InputError, advice, option
from ..base import Request, Source, Text
from ..options import WHITESPACE, separator_name
from .opening import Input

FIRST_BLOCK = 1 << 19
SMALLEST_BLOCK = 1 << 15
CACHED_BLOCK = 1 << 18  # This much stays in cache between reading and the next step.
BLOCK_ROWS = 32_000  # A block becomes a partition, so it aims at this many rows.
MEMORY_PER_BYTE = 24  # A block in flight takes about 6 times its size, and all may take a quarter.
NEW_LABELS = 6  # It takes this many times as much if all its labels are new, as under a window.
LONGEST_LINE = 64 << 20
LONG_LINE = f"the line is longer than the limit of {LONGEST_LINE >> 20} MiB"
BLOCK = 1 << 17  # This much stays in cache between reading and rewriting.
STAND_IN = "\x1f"  # This is ASCII's own separator of cells.
BAD_ROW = "?"  # It has no joint, so the scanner skips and counts it.

Rewrite = Callable[[bytes], tuple[bytes, int, str]]
"""A rewrite gives a block's new lines, their number, and the cause if a bad line stopped it."""


def skipping() -> str:
    return f"{advice(skip_bad_rows=True)} skips such rows"


def undecodable() -> str:
    return f"there are bytes that do not decode as text: give the file's {option('encoding')}"


def describe(report: Report, dialect: Dialect) -> str:
    match report.fault:
        case Fault.NOT_UTF8:
            return undecodable()
        case Fault.ZERO_BYTE:
            return f"the row holds a zero byte: {skipping()}"
        case Fault.OTHER_DELIMITER:
            new, old = map(separator_name, (report.value, dialect.delimiter or WHITESPACE))
            return (
                f"{report.value!r} seems to part the items here, but not in the opening rows: give"
                f" {advice(delimiter=new)} if it does, or else {advice(delimiter=old)}"
            )
        case Fault.OPEN_QUOTE if report.value:
            return (
                f"splitting a list leaves {report.value!r} with an open bracket: take the brackets"
                f" out, or give another {option('item_separator')}"
            )
        case Fault.OPEN_QUOTE if report.column:
            return (
                f"a quote opens here, and takes {report.column:,} lines for one cell: give"
                f" {advice(quotes=False)} if it is a stray one, or {advice(quotes=True)} if not"
            )
        case Fault.LONG_LABEL:
            return f"an item is longer than the limit of {LONGEST_LABEL:,} bytes"
        case Fault.OPEN_QUOTE:
            remedy = f": {skipping()}" if dialect.rectangular else ""
            return (
                "a cell opens with a quote that does not close at its end: give"
                f" {advice(quotes=False)} for a stray one; or else the row is cut short{remedy}"
            )
        case Fault.LATE_NAME:
            return f"item {report.value!r} is named after its first use: put the @ITEM lines first"
        case Fault.OTHER_HEADER:
            return "the header comes again, with its columns in another order: split the file here"
        case Fault.RAGGED:
            width = len(dialect.roles)
            flaw = "is cut short" if report.column < width else "is too long"
            return f"the row {flaw}, with {report.column} of {width} cells: {skipping()}"
    name = dialect.names[report.column]
    return (
        f"column {name!r} holds {report.value!r}, which is neither a flag nor a count:"
        f" leave it out with {advice(skip_columns=name)}, or {skipping()}"
    )


def _bytes_in_flight(request: Request) -> int:
    limit = request.resources.memory_limit // MEMORY_PER_BYTE
    return max(limit // NEW_LABELS, SMALLEST_BLOCK) if request.settings.window else limit


def scanning_threads(request: Request) -> int:
    return min(request.resources.threads, _bytes_in_flight(request) // (8 * SMALLEST_BLOCK) - 1)


def largest_block(request: Request) -> int:
    threads = scanning_threads(request)
    share = _bytes_in_flight(request) // (threads + 1 if threads > 1 else 1)
    return min(request.resources.engine.largest_block, share)


def _after_fault(block: bytes, report: Report, source: Source) -> bytes:
    """Returns the lines below the fault. If it is bad UTF-8, any others like it go too."""
    lines = block.splitlines(keepends=True)[report.lines + 1 :]
    decodable = (line for line in lines if line.decode(errors="ignore").encode() == line)
    kept = list(decodable) if report.fault == Fault.NOT_UTF8 else lines
    source.count(1 + len(lines) - len(kept), "bad row")
    return b"".join(kept)


class Blocks:
    def __init__(self, text: Text, largest: int, skips_any_line: bool = False) -> None:
        self._text = text
        self._skips_any_line = skips_any_line
        self._line = text.first_line  # This line is the first that has not been passed.
        self._rest = b""
        self._drained = False
        self._failure: InputError | None = None  # It is raised after the rows before it.
        self._largest = largest
        self._bytes_passed = 0
        self._size = min(FIRST_BLOCK, largest)
        if text.size and text.size < min(2 * FIRST_BLOCK, largest):
            self._size = text.size + 1  # The extra byte shows that the text has ended.
        self._line_too_long = False

    @property
    def ended(self) -> bool:
        return self._drained and not self._rest

    def waits(self) -> bool:
        """Says whether the next block may have to wait for the writer of a live input."""
        return self._text.stream.waits() and b"\n" not in self._rest

    def _cut(self, reader: Reader, size: int) -> int:
        """A quote that stays open must not hold up a reader that skips any line."""
        if (end := reader.cut(size)) or not self._skips_any_line:
            return end
        return reader.buffer.rfind(b"\n", 0, size) + 1

    def fill(self, reader: Reader) -> int | None:
        """Puts the next block in the reader's buffer. Gives its size, or None for a long line."""
        if self._failure and not self._rest:
            raise self._failure
        filled, wanted = len(self._rest), len(self._rest) + self._size
        reader.make_room(wanted)
        reader.buffer[:filled] = self._rest
        while True:
            with memoryview(reader.buffer) as view:
                while filled < wanted and not (self._drained or self._failure):
                    if filled and self._text.stream.waits() and self._cut(reader, filled):
                        break
                    try:
                        count = self._text.stream.readinto(view[filled:wanted])
                    except InputError as error:  # It comes from a stream that rewrites rows.
                        if not (end := reader.cut(filled)):
                            raise
                        self._rest, self._failure = b"", error
                        return end
                    filled += count
                    self._drained = not count
            end = self._cut(reader, filled)
            if self._drained and not end:  # A last line with no line end is a block of its own.
                end = filled
            if end or self._drained:
                self._rest = bytes(reader.buffer[end:filled])
                return end
            if filled > LONGEST_LINE:
                self._line_too_long = True
                return None
            wanted = min(2 * wanted, LONGEST_LINE + 2)
            reader.make_room(wanted)

    def check_not_stopped(self) -> None:
        """Call this once the blocks that `fill` gave have been passed."""
        if self._line_too_long:
            quote = ", or a quote is not closed" if self._text.dialect.syntax == "csv" else ""
            raise InputError(LONG_LINE + quote, self._text.name, self._line)

    def passed(self, size: int, report: Report) -> None:
        """Takes note of a block whose rows have been used, and raises if it ended at a fault."""
        self._line += report.lines
        if report.fault and not self._skips_any_line:
            raise InputError(describe(report, self._text.dialect), self._text.name, self._line)
        self.adapt(size, report.rows)

    def adapt(self, size: int, rows: int) -> None:
        fitting = size * BLOCK_ROWS // max(rows, 1)
        # Blocks grow with the input: a short one is quicker in small buffers, and evenly shared.
        # They grow by doubling, as each new size takes new buffers.
        self._bytes_passed += size
        grown = 1 << (self._bytes_passed // 8).bit_length()
        largest = min(self._largest, max(FIRST_BLOCK, grown, fitting // 4))
        self._size = min(max(fitting, SMALLEST_BLOCK), largest)

    def read_by(self, reader: TableReader, source: Source) -> Iterator[TableBlock]:
        first_place = source.places.begin(self._text.name, lined=True)
        while not self.ended:
            if (size := self.fill(reader)) is None:
                if not self._skips_any_line:
                    self.check_not_stopped()
                self._rest = b""  # What is left of the line is a bad row.
                continue
            written = bytes(reader.buffer[:size]) if self._skips_any_line else b""
            block, report = reader.read_block(size, first_place + self._line)
            source.note(report)
            if report.fault and self._skips_any_line:
                self._rest = _after_fault(written, report, source) + self._rest
            yield block
            self.passed(size, report)


def whole_lines(input: Input, line: Callable[[], int | None] = lambda: None) -> Iterator[bytes]:
    """Yields blocks of whole lines. `line` gives the number of the next, if that is known."""
    rest = b""
    while chunk := input.read(max(BLOCK, len(rest) // 2)):
        rest += chunk
        if end := max(rest.rfind(b"\n"), rest.rfind(b"\r", 0, -1)) + 1:
            yield rest[:end]
            rest = rest[end:]
        if len(rest) > LONGEST_LINE:
            raise InputError(LONG_LINE, input.name, line())
    if rest:
        input.half_line = rest
        yield rest + b"\n"


def with_stand_in(delimiter: str, quotes: bool, lines: bytes) -> bytes:
    """Replaces a delimiter of several bytes by STAND_IN, except in a quoted cell."""
    long, short = delimiter.encode(), STAND_IN.encode()
    lines = lines.replace(short, b" ").replace(long, short)
    if not (quotes and b'"' in lines):
        return lines
    quoted = rb'(?<![^\x1f\r\n]) *"(?:[^"\x1f]|"")*+\x1f(?:[^"]|"")*+"'
    return re.sub(quoted, lambda cell: cell[0].replace(short, long), lines)
