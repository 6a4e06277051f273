"""A text's opening rows as cells, below any header."""

import re
from collections import Counter
from functools import partial
from typing import NamedTuple

from ...core.scanner import Dialect
from ...model.errors import advice
from ..base import Source
from ..choosing import runs_of
from ..io.rewriting import STAND_IN, with_stand_in
from ..options import WHITESPACE, Options, separator_name
from .delimiter import declared_delimiter, guess_delimiter
from .header import find_header, numbering, row_with_names
from .plain import rivals_of
from .sample import ENOUGH_ROWS, FEW_ROWS, Sample, SampleRow, columns_of, fit


def _as_scanned(delimiter: str) -> str:
    return delimiter if len(delimiter.encode()) == 1 else STAND_IN


class Grid(NamedTuple):
    delimiter: str
    quotes: bool
    names: list[str]  # of the header, if there is one
    rows: list[SampleRow]  # the first few after it
    rivals: tuple[tuple[str, str], ...]  # see Dialect
    unsure: int  # how many of these may yet be a header or a title
    width: int  # of the widest row
    usual_width: int

    def is_table(self, headed: bool) -> bool:
        """Whether its columns mean something. That they are `headed` is a sign of it."""
        rows, width = [row.cells for row in self.rows], self.usual_width
        if width < 2 or not fit(self.rows, width):
            return False
        if headed and self.names and numbering(self.names) is None:
            return True
        if len(rows) < FEW_ROWS or rows.count(rows[0]) == len(rows):
            return False
        even = all(row.width == width for row in self.rows)
        # Counts and categories come again within a row, as items seldom do.
        repeats = (len({*row} - {""}) < len(row) - row.count("") for row in rows)
        if even and sum(repeats) > 0.8 * len(rows):
            return True
        if self.delimiter == WHITESPACE:  # where full rows are common: only with an id or a time
            timed = (re.fullmatch(r"\d{1,8} .* \d{9,10}", " ".join(row)) for row in rows)
            paired = width == 2 and runs_of([row[0] for row in rows]) >= 4
            return len(rows) >= 2 * ENOUGH_ROWS and (paired or (even and all(timed)))
        columns = columns_of(self.rows)
        full = sum(len(column) >= 0.9 * len(rows) for column in columns)
        # Baskets that are padded have no holes, and share their items among the columns.
        distinct = sum(len(set(column)) for column in columns)
        apart = len(set().union(*columns)) == distinct < 0.75 * sum(map(len, columns))
        return full >= 2 and (full == len(columns) or apart or not all(map(all, rows)))

    def check_header(self, sample: Sample) -> None:
        """Raises if it is not clear where the data starts."""
        if self.unsure:
            first, last = self.rows[0], self.rows[self.unsure - 1]
            skip = advice(skip_rows=sample.first_line - 1 + last.end)
            header = f"{advice(header=True)} for a header, " * (self.unsure == 1)
            raise sample.error(
                f"{first.cells[0][:60]!r} may open a header or a title: give {header}{skip} for a"
                f" title, or {advice(header=False)} if it is data",
                first.start,
            )

    @property
    def manner(self) -> str:
        name = separator_name(self.delimiter)
        return f"{name if name.isalpha() else repr(name)}-separated"

    def dialect(self, options: Options, roles: bytes = b"", rectangular: bool = False) -> Dialect:
        names = [*self.names, *[""] * (len(roles) - len(self.names))] if self.names else []
        return Dialect(
            options.keep_blank,
            "csv" if self.quotes else "words",
            _as_scanned(self.delimiter) if self.quotes else "",
            options.item_separator or "",
            roles,
            tuple(names[: len(roles)]),
            rectangular,
            options.skip_bad_rows,
            quotes=options.quotes,
            rivals=() if rectangular and len(roles) > 1 else self.rivals,
        )


def find_grid(sample: Sample, options: Options, source: Source) -> Grid:
    """Takes what stands above the data off the input."""
    declared = declared_delimiter(sample)
    delimiter = options.delimiter or declared
    if not delimiter and options.skip_rows is None:
        comments = next((i for i, line in enumerate(sample.lines) if not line.startswith("# ")), 0)
        if comments and row_with_names(sample.rows(",")[:comments], options) is None:
            sample.skip(comments)
            source.count(comments, "comment line")
    rivals: tuple[tuple[str, str], ...] = ()
    if not delimiter:
        delimiter = guess_delimiter(sample, options, source.delimiter)
        rivals = rivals_of(delimiter, "".join([*sample.lines, options.item_separator or ""]))
    if _as_scanned(delimiter) != delimiter:
        sample.rewrite(partial(with_stand_in, delimiter, options.quotes is not False))
    quoted = (re.search(r'(^| )"[^"]*"(\s|$)', line) for line in sample.lines if '"' in line)
    quotes = delimiter != WHITESPACE or (any(quoted) if options.quotes is None else options.quotes)
    rows, names = sample.rows(_as_scanned(delimiter), quotes and options.quotes is not False), []
    index, unsure = find_header(rows, options)
    if index is None and rows and rows[0].cells == source.header:
        index, unsure = 0, 0
    if index is not None:
        names = rows[index].cells
        sample.skip(rows[index].end)
        source.count(index, "title line")
        rows = [row for row in rows[index + 1 :] if row.cells != names]
    source.note_layout(delimiter, names)
    widths = Counter(row.width for row in rows)
    usual_width = len(names) or max(widths, key=widths.__getitem__, default=0)
    return Grid(
        delimiter, quotes, names, rows, rivals, unsure, max([len(names), *widths]), usual_width
    )
