"""A text's opening rows are cut into cells here, by the delimiter that fits them best."""

import re
from collections import Counter
from functools import partial
from typing import NamedTuple

from ...core.scanner import Dialect
from ...model.errors import InputError, advice, option
from ..base import Source
from ..choosing import DECIMAL_COMMA
from ..io.blocks import STAND_IN, with_stand_in
from ..options import WHITESPACE, Options, separator_name
from .header import find_header, may_be_title, row_with_names, rows_set_apart
from .plain import DELIMITERS, rivals_of
from .sample import FEW_ROWS, Sample, SampleRow

# These are asked about, never taken: the last four are from Chinese and Arabic.
_RARE = ("::", "~", "\x01", "¦", "\uff1b", "\uff0c", "\u3001", "\u060c")
_IN_LABELS = ":^#"  # These are asked about only if a line would else be a single item.


def guess_delimiter(sample: Sample, options: Options, earlier: str | None) -> str:
    """Picks the delimiter under which a row holds the named columns, or the one on most lines."""
    text = "".join(sample.lines).replace("\r", "\n")
    for mark in filter(text.__contains__, DELIMITERS + WHITESPACE if options.columns else ""):
        index = row_with_names(rows := sample.rows(mark), options)
        if index is not None and rows[index].width > 1:
            return mark
    if ":" in text:  # Python's logging puts a comma before the milliseconds.
        text = re.sub(r"(?<=\d\d:\d\d:\d\d),(?=\d{3}\]? )", ".", text)
    if options.quotes is not False:
        text = re.sub(r'"[^"]*"', '"', text)
    decimals = "," in text and "," not in re.sub(DECIMAL_COMMA, "", text)
    if decimals and any(mark in text for mark in DELIMITERS if mark != ","):
        text = text.replace(",", ".")
    lines = [line.strip(" ") for line in text.split("\n") if line.strip()]

    def lines_with(mark: str) -> int:
        return 0 if mark == options.item_separator else len([it for it in lines if mark in it])

    expected = {".csv": ",", ".tsv": "\t"}.get(sample.input.extension)
    best = max(filter(lines_with, DELIMITERS), key=lines_with, default=expected or ",")
    parted, spaced = lines_with(best), len([line for line in lines if " " in line])

    def unclear(*marks: str) -> InputError:
        ways = " or ".join(advice(delimiter=separator_name(mark)) for mark in marks)
        return sample.error(f"it is not clear what parts the items: give {ways}")

    if not parted and options.columns and row_with_names(sample.rows("\t"), options) is not None:
        return "\t" if options.item_separator == "," else ","  # There is only one column.
    if not parted and options.item_separator and not options.columns and options.format != "pami":
        return options.item_separator
    if decimals and best == "," and len(lines) >= FEW_ROWS:
        raise unclear(",", "\t")
    if not options.format and len(lines) >= FEW_ROWS:
        in_labels = () if parted or 2 * spaced > len(lines) else _IN_LABELS
        for mark in [*_RARE, *(it for it in in_labels if re.search(rf"\w\{it}\w", text))]:
            if 2 * lines_with(mark) > len(lines) and lines_with(mark) >= parted:
                raise unclear(mark, best if parted or expected else WHITESPACE)
    if 5 * parted < spaced or (best == "\t" and spaced > 1):
        words = text.split()
        if len(list(filter(str.isdigit, words))) > 0.9 * len(words):
            return WHITESPACE
    if parted and (5 * parted >= spaced or expected):
        return best
    if parted or (spaced and expected and not earlier):
        raise unclear(WHITESPACE, best)
    return earlier or expected or ("," if '"' in lines and not spaced else WHITESPACE)


class Grid(NamedTuple):
    delimiter: str
    splitting: Dialect  # It says how lines are cut into cells.
    names: list[str]  # The names are the header's, if there is one.
    rows: list[SampleRow]  # These are the first few below any header.
    unsure: bool  # The first of the rows may yet be a header or a title.
    width: int  # The width is that of the widest row.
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
    """Returns the delimiter, and whether it is a guess. Takes `sep=;` and comments off first."""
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
    """Says how the scanner cuts lines into cells. It takes only a delimiter of one byte."""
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
