"""Cuts text into blocks of whole rows."""

from collections.abc import Callable, Iterator

from ...core.scanner import Fault, Reader, Report
from ...model.errors import InputError
from ..base import Source, Text
from .faults import describe

FIRST_BLOCK = 1 << 19
SMALLEST_BLOCK = 1 << 15
CACHED_BLOCK = 1 << 18  # stays in cache between reading and the next step
BLOCK_ROWS = 32_000  # a block becomes a partition, so it aims at this many rows
LONGEST_LINE = 64 << 20
LONG_LINE = f"the line is longer than the limit of {LONGEST_LINE >> 20} MiB"


def _decodes(line: bytes) -> bool:
    return line.decode(errors="ignore").encode() == line


def _after_fault(block: bytes, report: Report, source: Source) -> bytes:
    """Without the faulty line. Others that do not decode go too, as there may be many."""
    lines = block.splitlines(keepends=True)[report.lines + 1 :]
    kept = list(filter(_decodes, lines)) if report.fault == Fault.NOT_UTF8 else lines
    source.count(1 + len(lines) - len(kept), "bad row")
    return b"".join(kept)


class Blocks:
    def __init__(self, text: Text, largest: int, relentless: bool = False) -> None:
        """If it is `relentless`, no line is too bad to be skipped."""
        self._text = text
        self._relentless = relentless
        self.lines = 0
        """Before the block that `read_by` is at."""
        self._stream = text.stream
        self._rest = b""
        self._drained = False
        self._failure: InputError | None = None  # to raise after the rows before it
        self._largest = largest
        self._done = 0
        self._size = min(FIRST_BLOCK, largest)
        if text.size and text.size < min(2 * FIRST_BLOCK, largest):
            self._size = text.size + 1  # all of it, and one byte more to show the end
        self.too_long = LONG_LINE + ", or a quote is not closed" * (text.dialect.syntax == "csv")

    @property
    def ended(self) -> bool:
        return self._drained and not self._rest

    def waits(self) -> bool:
        """Whether the next block may have to wait for the writer of a live input."""
        return self._stream.waits() and b"\n" not in self._rest

    def _cut(self, reader: Reader, size: int) -> int:
        """A quote that stays open must not hold up a relentless reader."""
        return reader.cut(size) or (self._relentless and reader.buffer.rfind(b"\n", 0, size) + 1)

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
                    if filled and self._stream.waits() and self._cut(reader, filled):
                        break
                    try:
                        count = self._stream.readinto(view[filled:wanted])
                    except InputError as error:  # of a stream that rewrites rows
                        if not (end := reader.cut(filled)):
                            raise
                        self._rest, self._failure = b"", error
                        return end
                    filled += count
                    self._drained = not count
            end = filled if self._drained else self._cut(reader, filled)
            if end or self._drained:
                self._rest = bytes(reader.buffer[end:filled])
                return end
            if filled > LONGEST_LINE:
                return None
            wanted = min(2 * wanted, LONGEST_LINE + 2)
            reader.make_room(wanted)

    def read_by(
        self, reader: Reader, source: Source, until: Callable[[], bool] | None = None
    ) -> Iterator[None]:
        """Yields when the reader has read a block. It ends early at one with rows for which `until`
        is true, which the reader then holds, and which will come again."""
        while not self.ended:
            if (size := self.fill(reader)) is None:
                if not self._relentless:
                    raise self._text.error(self.too_long, self.lines)
                self._rest = b""  # what is left of the line is a bad row
                continue
            block = bytes(reader.buffer[:size]) if until or self._relentless else b""
            report = reader.read(size)
            if until and (report.rows or report.fault == Fault.FRACTION) and until():
                self.put_back(block)
                return
            source.note(report)
            if report.fault and self._relentless:
                self.put_back(_after_fault(block, report, source))
            yield
            self.lines += report.lines
            if report.fault and not self._relentless:
                raise self._text.error(describe(report, self._text.dialect), self.lines)

    def put_back(self, rows: bytes) -> None:
        self._rest = rows + self._rest

    def adapt(self, size: int, rows: int) -> None:
        fitting = size * BLOCK_ROWS // max(rows, 1)
        # Blocks grow with the input: a short one is quicker in small buffers, and evenly shared.
        self._done += size
        largest = min(self._largest, max(FIRST_BLOCK, self._done // 4, fitting // 4))
        self._size = min(max(fitting, SMALLEST_BLOCK), largest)
