"""A text's opening rows as cells, below any header."""

import re
from collections import Counter
from functools import partial
from typing import NamedTuple

from ...core.scanner import Dialect
from ...model.errors import advice, option
from ..base import Source
from ..io.rewriting import STAND_IN, with_stand_in
from ..options import WHITESPACE, Options, separator_name
from .delimiter import guess_delimiter
from .header import find_header, may_be_title, row_with_names, rows_set_apart
from .plain import rivals_of
from .sample import Sample, SampleRow


class Grid(NamedTuple):
    delimiter: str
    splitting: Dialect  # how lines are cut into cells
    names: list[str]  # of the header, if there is one
    rows: list[SampleRow]  # the first few after it
    unsure: bool  # the first of these may yet be a header or a title
    width: int  # of the widest row
    usual_width: int

    @property
    def manner(self) -> str:
        name = separator_name(self.delimiter)
        return f"{name if name.isalpha() else repr(name)}-separated"

    def check_header(self, sample: Sample) -> None:
        """Raises if it is not clear where the data starts."""
        if self.unsure:
            raise sample.error(
                f"{self.rows[0].cells[0][:60]!r} may open a header or a title: give"
                f" {advice(header=True)} for a header, {option('skip_rows')} and the number of"
                f" lines for a title, or {advice(header=False)} if it is data",
                self.rows[0].start,
            )

    def dialect(self, options: Options, roles: bytes = b"", rectangular: bool = False) -> Dialect:
        names = [*self.names, *[""] * len(roles)][: len(roles)] if self.names else []
        return options.dialect(self.splitting, roles)._replace(
            names=tuple(names),
            rectangular=rectangular,
            rivals=() if rectangular and len(roles) > 1 else self.splitting.rivals,
        )


def _take_delimiter(sample: Sample, options: Options, source: Source) -> tuple[str, bool]:
    """The delimiter, and whether it is a guess. Takes `sep=;` and comments off the input."""
    delimiter = options.delimiter
    if excel := re.match(rb'(?i)"?sep=([\t -!#-~])"?(?:\1|[ \t])*(\r|\n|$)', sample.input.peek(99)):
        delimiter = delimiter or excel[1].decode()
        sample.skip(1)
    if delimiter:
        return delimiter, False
    if options.skip_rows is None:
        comments = next((i for i, line in enumerate(sample.lines) if not line.startswith("# ")), 0)
        if comments and row_with_names(sample.rows(",")[:comments], options) is None:
            sample.skip(comments)
            source.count(comments, "comment line")
    return guess_delimiter(sample, options, source.delimiter), True


def _splitting(sample: Sample, options: Options, delimiter: str) -> Dialect:
    """How the scanner cuts lines into cells. It takes only a delimiter of one byte."""
    if len(delimiter.encode()) > 1:
        sample.rewrite(partial(with_stand_in, delimiter, options.quotes is not False))
        delimiter = STAND_IN
    if delimiter == WHITESPACE and not options.quotes:
        quoted = (re.search(r'(^| )"[^"]*"(\s|$)', line) for line in sample.lines if '"' in line)
        if options.quotes is False or not any(quoted):
            return Dialect(syntax="words", quotes=options.quotes)
    return Dialect(syntax="csv", delimiter=delimiter, quotes=options.quotes)


def find_grid(sample: Sample, options: Options, source: Source) -> Grid:
    """Takes what stands above the data off the input."""
    delimiter, guessed = _take_delimiter(sample, options, source)
    splitting = _splitting(sample, options, delimiter)
    if guessed:
        opening = "".join([*sample.lines, options.item_separator or ""])
        splitting = splitting._replace(rivals=rivals_of(delimiter, opening))
    quotes = splitting.syntax == "csv" and options.quotes is not False
    opening_rows = partial(sample.rows, splitting.delimiter or WHITESPACE, quotes)
    rows, names = opening_rows(), []
    index = find_header(rows, options)
    if index is None and rows and rows[0].cells == source.header:
        index = 0
    unsure = index is None and may_be_title(rows, options)
    if index == 0 and options.header and options.skip_rows is None and not options.columns:
        title = rows_set_apart(rows)
        if title and may_be_title(rows[title:], options):
            remedy = f"give {option('skip_rows')} and the number of lines above it, which may be 0"
            raise sample.error(f"it is not clear which line is the header: {remedy}")
    if index is not None:
        names = [re.sub(r"\r\n?|\n", " ", name) for name in rows[index].cells]
        sample.skip(rows[index].end)
        source.count(index, "title line")
        below = opening_rows() if index else rows[1:]  # A title may have filled the sample.
        rows = [row for row in below if row.cells != rows[index].cells]
    source.note_layout(delimiter, names)
    widths = Counter(row.width for row in rows)
    usual_width = len(names) or max(widths, key=widths.__getitem__, default=0)
    return Grid(delimiter, splitting, names, rows, unsure, max([len(names), *widths]), usual_width)
