"""The opening lines of a text, from which its layout is worked out."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

from ...core.scanner import Dialect
from ...core.spelling import composed
from ...model.errors import InputError
from ..base import Text
from ..io.faults import undecodable
from ..io.opening import HEAD, Input
from ..io.rewriting import rewritten
from ..options import WHITESPACE

LINES = 64
ENOUGH_ROWS = 10  # for a pattern not to be chance
FEW_ROWS = 3  # enough for one that chance seldom makes
USUAL_BYTES = 1 << 16
LONGEST_HEADER = 8 << 20
SPACES = " \t\r\n\v\f\x1c\x1d\x1e\x1f"  # as the scanner trims them


class SampleRow(NamedTuple):
    cells: list[str]  # without the empty ones at the end
    width: int  # with them
    start: int  # the index of its first line
    end: int


def fit(rows: Sequence[SampleRow], width: int) -> bool:
    """Whether they have so many columns, but for a few that may be damaged."""
    return sum(not len(row.cells) <= width <= row.width for row in rows) <= len(rows) // 5


def columns_of(rows: Sequence[SampleRow]) -> list[list[str]]:
    """The first hundred, without their empty cells."""
    columns = zip_longest(*(row.cells[:100] for row in rows))
    return [list(filter(None, column)) for column in columns]


class Sample:
    def __init__(self, input: Input) -> None:
        self.input = input
        self.first_line = 1
        self._rewrite: Callable[[bytes], bytes] | None = None
        self._whole = True  # else its one line is only the start of a very long one

    @cached_property
    def raw_lines(self) -> list[bytes]:
        size = HEAD
        while True:
            head = self.input.peek(size)
            lines = head.splitlines(keepends=True)
            if len(head) < size:
                return lines
            del lines[-1]  # which may go on
            filled = sum(map(bool, map(bytes.strip, lines)))
            if filled >= LINES // 2 or (size >= USUAL_BYTES and filled > 2):
                return lines
            if size >= LONGEST_HEADER:
                self._whole = bool(lines)
                return lines or [head[:USUAL_BYTES]]
            size = min(4 * size, LONGEST_HEADER)

    @cached_property
    def lines(self) -> list[str]:
        """Up to LINES of them, and any blank ones before those."""
        raw = self.raw_lines
        first = next((index for index, line in enumerate(raw) if line.strip()), 0)
        self._check(first, first + 1)
        raw = raw[: first + LINES]
        if self._rewrite:
            raw = self._rewrite(b"".join(raw)).splitlines(keepends=True)
        return [composed(line.decode(errors="replace")) for line in raw]

    def error(self, cause: str, index: int | None = None) -> InputError:
        return InputError(
            cause, self.input.name, None if index is None else self.first_line + index
        )

    def _check(self, start: int, end: int) -> None:
        """The scanner checks what it reads, but a layout must not be drawn from nonsense."""
        for index, line in enumerate(self.raw_lines[start:end] if self._whole else (), start):
            try:
                line.decode()
            except UnicodeDecodeError as error:
                raise self.error(undecodable(line[error.start :][:1].hex()), index) from None
            if 4 * line.count(0) > len(line) and bytes(4) not in line:
                raise self.error(undecodable("00"), index)

    def skip(self, count: int, check: bool = True) -> None:
        """Takes lines off the input."""
        while count and (lines := self.raw_lines[:count]):
            if not self._whole:
                raise self.error(
                    f"a header is longer than the limit of {LONGEST_HEADER >> 20} MiB", 0
                )
            if check:
                self._check(0, count)
                if zeroed := [index for index, line in enumerate(lines) if 0 in line]:
                    raise self.error("the header holds a zero byte", zeroed[0])
            self.input.skip(sum(map(len, lines)))
            self.first_line += len(lines)
            count -= len(lines)
            del self.raw_lines
            vars(self).pop("lines", None)

    def rewrite(self, change: Callable[[bytes], bytes]) -> None:
        """From now on, whole lines go through this before they are read."""
        self._rewrite = change
        vars(self).pop("lines", None)

    def text(self, dialect: Dialect) -> Text:
        """What is left of the input."""
        input = self.input
        if self._rewrite:
            input = Input.of_chunks(input.name, rewritten(input, self._rewrite), input.live)
        return Text(input.name, input, dialect, self.first_line, input.size)

    def rows(self, delimiter: str, quotes: bool = True) -> list[SampleRow]:
        """Those that are not blank."""
        lines, rows, start = self.lines, [], 0
        for cells, end in _split(lines, delimiter, quotes):
            width = len(cells)
            while cells and not cells[-1]:
                del cells[-1]
            if cells:
                rows.append(SampleRow(cells, width, start, end))
            start = end
        return rows


def _split(lines: list[str], delimiter: str, quotes: bool) -> Iterator[tuple[list[str], int]]:
    """Each row's cells, and the lines up to its end."""
    words = delimiter == WHITESPACE
    if not (quotes and '"' in "".join(lines)):
        for end, line in enumerate(lines, 1):
            yield [cell.strip(SPACES) for cell in line.split(None if words else delimiter)], end
        return
    import csv

    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=not words)
    with suppress(csv.Error):  # a sample may end anywhere
        for row in reader:
            cells = [re.sub(r"\r\n?|\n", " ", cell).strip(SPACES) for cell in row]
            yield [cell for cell in cells if cell or not words], reader.line_num
