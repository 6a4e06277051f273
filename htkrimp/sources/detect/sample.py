"""Holds the opening lines of a text, from which its layout is worked out."""

import codecs
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice, zip_longest
from typing import NamedTuple

from ...core.scanner import Dialect
from ...core.spelling import composed
from ...model.errors import InputError
from ..base import Text
from ..io.blocks import Rewrite, skipping, undecodable, whole_lines
from ..io.opening import HEAD, Input
from ..options import WHITESPACE, Options

LINES = 64
ENOUGH_ROWS = 10  # So many rows show that a pattern is not chance.
FEW_ROWS = 3  # So many show one that chance seldom makes.
USUAL_BYTES = 1 << 16
LONGEST_HEADER = 8 << 20
SPACES = " \t\r\n\v\f\x1c\x1d\x1e\x1f"  # The scanner trims these.
_BLANK = b" \t\r\n,;"  # A spreadsheet saves an empty row as its delimiters.


class SampleRow(NamedTuple):
    cells: list[str]  # Empty cells at the end are left out.
    width: int  # The width counts those too.
    start: int  # This is the index of the row's first line.
    end: int


def most(outcomes: Iterable[object]) -> bool:
    """Says whether four in five are true. The other rows may be damaged, a title or a footer."""
    found = list(map(bool, outcomes))
    return 5 * found.count(False) <= len(found)


def fit(rows: Sequence[SampleRow], width: int) -> bool:
    """Says whether most of the rows have that many columns."""
    return most(len(row.cells) <= width <= row.width for row in rows)


def lie_under(rows: Sequence[SampleRow], width: int) -> bool:
    """Says whether a header that wide may be theirs. Each row may have a shorter one after it."""
    full = [row for row in rows if row.width >= width]
    return most(len(row.cells) <= width for row in rows) and 2 * len(full) >= len(rows)


def columns_of(rows: Sequence[SampleRow], count: int) -> list[list[str]]:
    """Returns the first `count` columns, without their empty cells."""
    columns = islice(zip_longest([""] * count, *(row.cells for row in rows)), count)
    return [list(filter(None, column)) for column in columns]


class Sample:
    def __init__(self, input: Input) -> None:
        self.input = input
        self.first_line = 1
        self._rewrite: Callable[[bytes], bytes] | None = None

    @cached_property
    def raw_lines(self) -> list[bytes]:
        """These are whole lines, or the start of a first line that is too long for a header."""
        size = HEAD
        while len(head := self.input.peek(size)) == size:
            lines = head.splitlines(keepends=True)[:-1]  # The last one may go on.
            filled = len([line for line in lines if line.strip(_BLANK)])
            if filled >= (LINES if size < USUAL_BYTES else FEW_ROWS) or size == LONGEST_HEADER:
                return lines or [head[:USUAL_BYTES]]
            size = min(4 * size, LONGEST_HEADER)
        return head.splitlines(keepends=True)

    @cached_property
    def lines(self) -> list[str]:
        """These are up to LINES decoded lines, and any blank ones before those."""
        raw = self.raw_lines
        first = next((index for index, line in enumerate(raw) if line.strip(_BLANK)), 0)
        if raw:
            self._check(first)
        raw = raw[: first + LINES]
        if self._rewrite:
            raw = self._rewrite(b"".join(raw)).splitlines(keepends=True)
        return [composed(line.decode(errors="replace")) for line in raw]

    def error(self, cause: str, index: int | None = None) -> InputError:
        line = None if index is None else self.first_line + index
        return InputError(cause, self.input.name, line)

    def _check(self, index: int) -> None:
        """The scanner checks what it reads, but a layout must not be drawn from nonsense."""
        line = self.raw_lines[index]
        with suppress(UnicodeDecodeError):
            codecs.getincrementaldecoder("utf-8")().decode(line)  # The line may be cut short.
            if 4 * line.count(0) <= len(line) or bytes(4) in line:  # Otherwise it is UTF-16.
                return
        raise self.error(undecodable(), index)

    def skip(self, count: int, check: bool = True) -> None:
        """Takes lines off the input."""
        while count and (lines := self.raw_lines[:count]):
            for index, line in enumerate(lines if check else ()):
                self._check(index)
                if 0 in line:
                    raise self.error("the header holds a zero byte", index)
            self.input.skip(sum(map(len, lines)))
            if len(lines[-1]) == USUAL_BYTES and lines[-1][-1] not in b"\r\n":
                limit = LONGEST_HEADER >> 20
                raise self.error(f"a header is longer than the limit of {limit} MiB", 0)
            self.first_line += len(lines)
            count -= len(lines)
            del self.raw_lines
            vars(self).pop("lines", None)

    def rewrite(self, change: Callable[[bytes], bytes]) -> None:
        """From now on, whole lines go through this before they are read."""
        self._rewrite = change
        vars(self).pop("lines", None)

    def text(self, dialect: Dialect) -> Text:
        """Returns what is left of the input."""
        input = self.input
        if self._rewrite:
            input = Input.of_chunks(input.name, map(self._rewrite, whole_lines(input)), input.live)
        return Text(input.name, input, dialect, self.first_line, input.size)

    def joined(self, options: Options, rewrite: Rewrite, roles: bytes = b"") -> Text:
        """Returns what is left, rewritten for the scanner as cells that each end in a JOINT."""
        input = self.input

        def chunks() -> Iterator[bytes]:
            index = input.passed_lines
            for block in whole_lines(input, lambda: self.first_line + index):  # noqa: B023
                text, lines, cause = rewrite(block)
                index += lines
                yield text
                if cause:
                    raise self.error(f"{cause}: {skipping()}", index)

        stream = Input.of_chunks(input.name, chunks(), input.live)
        dialect = options.dialect(Dialect(syntax="joined"), roles)
        return Text(input.name, stream, dialect, self.first_line)

    def rows(self, delimiter: str, quotes: bool = True) -> list[SampleRow]:
        """Returns the rows that are not blank."""
        rows, start = [], 0
        for cells, end in split_lines(self.lines, delimiter, quotes):
            width = len(cells)
            while cells and not cells[-1]:
                del cells[-1]
            if cells:
                rows.append(SampleRow(cells, width, start, end))
            start = end
        return rows


def split_lines(lines: list[str], delimiter: str, quotes: bool) -> Iterator[tuple[list[str], int]]:
    """Yields each row's cells, and the number of lines up to its end."""
    words, text = delimiter == WHITESPACE, "".join(lines)
    cut = (line.rstrip("\r\n").split(None if words else delimiter) for line in lines)
    found = list(zip(cut, range(1, len(lines) + 1), strict=True))
    trims = not words and any(space in text for space in SPACES if space not in f"{delimiter}\r\n")
    if quotes and '"' in text:
        import csv

        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=not words)
        with suppress(csv.Error):  # If a cell is too long for it, the plain split has to do.
            found, trims = [(row, reader.line_num) for row in reader], True
    for row, end in found:
        yield [cell.strip(SPACES) for cell in row if cell or not words] if trims else row, end
