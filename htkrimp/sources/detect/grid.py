"""How a text's cells are parted, and whether it opens with a title or a header."""

import re
from itertools import islice, zip_longest
from typing import NamedTuple

from ...core.scanner import Dialect
from ...model.errors import advice
from ..base import Source
from ..columns import are_moments, are_numbers, is_column_name, is_place, places_named, words_in
from ..options import WHITESPACE, Options, separator_name
from .onehot import flag_columns
from .sample import Sample, SampleRow

DELIMITERS = "\t;|,"  # on a tie, the one that is least often part of a label
MOST_TITLE_ROWS = 12
ENOUGH_ROWS = 10  # for a pattern not to be chance
_LONE_NAMES = {"item", "items", "product", "products", "basket", "transaction", "transactions"}


class Grid(NamedTuple):
    delimiter: str
    quotes: bool
    names: list[str]  # of the header, if there is one
    rows: list[SampleRow]  # the first few after it

    @property
    def width(self) -> int:
        return max([len(self.names), *(row.width for row in self.rows)])

    @property
    def numbered(self) -> bool:
        """Whether the header only counts the places of a list, as `Item 1, Item 2` does."""
        return _numbering(self.names) is not None

    @property
    def rectangular(self) -> bool:
        """Whether the rows have the header's columns, but for a few that may be damaged."""
        width = len(self.names)
        misfits = sum(not len(row.cells) <= width <= row.width for row in self.rows)
        return width > 0 and misfits <= len(self.rows) // 5

    @property
    def manner(self) -> str:
        name = separator_name(self.delimiter)
        return f"{name if name.isalpha() else repr(name)}-separated"

    def dialect(self, options: Options, roles: bytes = b"", rectangular: bool = False) -> Dialect:
        names = [*self.names, *[""] * (len(roles) - len(self.names))] if self.names else []
        return Dialect(
            options.keep_blank,
            "csv" if self.quotes else "words",
            self.delimiter if self.quotes else "",
            options.item_separator or "",
            roles,
            tuple(names[: len(roles)]),
            rectangular,
            options.skip_bad_rows,
        )


def _declared_delimiter(sample: Sample) -> str | None:
    """Excel's `sep=;` line."""
    if sample.input.peek(5).lstrip(b'"')[:4].lower() != b"sep=":
        return None
    if not (found := re.fullmatch(r'(?i)"?sep=([\t -!#-~])"?(?:\1|\s)*', sample.lines[0])):
        return None
    sample.skip(1)
    return found[1]


def _delimiter_by_names(sample: Sample, options: Options) -> str | None:
    """The one under which a row holds the columns that were named."""
    for delimiter in DELIMITERS + WHITESPACE:
        rows = sample.rows(delimiter)
        if (index := _row_with_names(rows, options)) is not None and rows[index].width > 1:
            return delimiter
    return None


def _guess_delimiter(sample: Sample, options: Options, earlier: str | None) -> str:
    text = "".join(sample.lines).replace("\r", "\n")
    if ":" in text:  # Python's logging puts a comma before the milliseconds
        text = re.sub(r"(?<=\d\d:\d\d:\d\d),(?=\d{3}\]? )", ".", text)
    lines = [line for line in re.sub(r'"[^"]*"', '"', text).split("\n") if line.strip()]
    counts = {mark: sum(mark in line for line in lines) for mark in DELIMITERS if mark in text}
    counts.pop(options.item_separator or "", None)
    best = max(counts, key=counts.__getitem__, default=",")
    parted, spaced = counts.get(best, 0), sum(" " in line.strip() for line in lines)
    expected = {".csv": ",", ".tsv": "\t"}.get(sample.input.extension)
    if options.item_separator and not parted and options.format != "pami":
        if not options.columns:
            return options.item_separator
        if _row_with_names(sample.rows("\t"), options) is not None:  # it has only one column
            return "\t" if options.item_separator == "," else ","
    if not spaced:
        quoted = any(line.strip() == '"' for line in lines)
        return best if parted else expected or ("," if quoted else WHITESPACE)
    words = text.split()
    if sum(map(str.isdigit, words)) > 0.9 * len(words) and (best == "\t" or 5 * parted < spaced):
        return WHITESPACE
    if not parted and earlier:  # a file of single items shows no delimiter of its own
        return earlier
    if not parted and not expected:
        return WHITESPACE
    if parted and (5 * parted >= spaced or expected):
        return best
    raise sample.error(
        "it is not clear whether spaces part the items or belong to them: give"
        f" {advice(delimiter='whitespace')} or"
        f" {advice(delimiter=separator_name(best if parted else expected or best))}"
    )


def _row_with_names(rows: list[SampleRow], options: Options) -> int | None:
    names = [column for column in options.columns if not is_place(column)]
    for index, row in enumerate(rows[:MOST_TITLE_ROWS] if names else ()):
        if all(places_named(name, row.cells) for name in names):
            return index
    return None


def _numbering(names: list[str]) -> str | None:
    """The stem of names that end in 0, 1, 2... or 1, 2, 3..., beside at most three others."""
    numbers: dict[str, list[int]] = {}
    for name in names:
        stem = name.rstrip("0123456789")
        if 0 < len(name) - len(stem) < 7:
            numbers.setdefault(stem, []).append(int(name[len(stem) :]))
    for stem, found in numbers.items():
        found = sorted(found) if stem else found
        counted = found[0] < 2 and found == list(range(found[0], found[0] + len(found)))
        if counted and len(found) >= max(2, len(names) - 3):
            return stem
    return None


def _numbers_places(row: SampleRow, below: list[SampleRow], seen: set[str]) -> bool | None:
    """Whether the row is a header like `Item 1, Item 2`, or the `0, 1, 2` that pandas writes."""
    cells, stem = row.cells, _numbering(row.cells)
    if stem is None or any(len(other.cells) > len(cells) for other in below):
        return False
    alike = sum(cell.startswith(stem) and cell[len(stem) :].isdigit() for cell in seen)
    if stem:
        return not alike and (bool(seen) or is_column_name(stem))
    if cells[0] in ("", "0", "1") and 2 * alike < len(seen) + len(below) * (not cells[0]):
        return True
    padded = all(other.width == row.width for other in below)
    short = any(len(other.cells) < len(cells) for other in below)
    return None if cells[0] == "0" and len(below) >= ENOUGH_ROWS and padded and short else False


def _names_attributes(columns: list[list[str]]) -> bool:
    """Whether each column has values of its own, which recur."""
    apart = sum(map(len, map(set, columns))) == len(set().union(*columns))
    return apart and any(3 * len(set(column)) <= len(column) for column in columns)


def _is_header(row: SampleRow, below: list[SampleRow], baskets: bool) -> bool | None:
    """None where it may be one."""
    cells = row.cells
    body = [other.cells for other in below if other.cells != cells]
    seen = set().union(*body)
    # A header may come again where files were joined, but not at once, nor in most rows.
    if below and (below[0].cells == cells or 2 * len(body) < len(below)):
        return False
    if not baskets and flag_columns(cells, below):
        return True
    if (verdict := _numbers_places(row, below, seen)) is not False:
        return verdict
    if not seen.isdisjoint(filter(None, cells)) or all(map(str.isdigit, cells)):
        return False
    if 2 * sum(map(is_column_name, cells)) >= len(cells):
        return len(cells) > 1 or not _LONE_NAMES.isdisjoint(words_in(cells[0]))
    fits = len(cells) > 1 and Grid("", True, cells, below).rectangular
    columns = [list(filter(None, column)) for column in islice(zip_longest(*body), 50)]
    for name, column in zip(cells if fits else cells[:1], columns, strict=False):
        if column[1:] and any(
            are(column) and not are([name]) for are in (are_numbers, are_moments)
        ):
            return True if fits else None if len(body) >= ENOUGH_ROWS else False
    unique = len(below) == len(body) >= 2 * ENOUGH_ROWS
    return None if fits and unique and _names_attributes(columns) else False


def _find_header(sample: Sample, rows: list[SampleRow], options: Options) -> int | None:
    """The header's index. The rows before it are a title."""
    if options.header is False or not rows:
        return None
    if (index := _row_with_names(rows, options)) is not None:
        return index
    widest = max(len(row.cells) for row in rows)
    unsure = None
    for index, row in enumerate(rows[: MOST_TITLE_ROWS if options.skip_rows is None else 1]):
        narrow = len(row.cells) <= 2 < widest or len(row.cells) < 2 <= widest
        set_apart = index + 1 < len(rows) and rows[index + 1].start > row.end
        verdict = _is_header(row, rows[index + 1 :], options.format == "basket")
        # Below the first row, only a row of several names is sure enough to drop those above it.
        if verdict and (not index or (len(rows) > index + 1 and (not narrow or widest <= 2))):
            return index
        unsure = index if verdict is None else unsure
        recurs = any(not set(row.cells).isdisjoint(other.cells) for other in rows[index + 1 :])
        if not (narrow or set_apart) or (recurs and all(row.cells)):
            break
    if options.header or options.format == "onehot" or not all(map(is_place, options.columns)):
        return unsure or 0
    doubtful = _title_rows(rows) or (0 if unsure is None else unsure + 1)
    if doubtful and options.skip_rows is None:
        raise sample.error(
            f"{rows[0].cells[0][:60]!r} may open a header or a title, as it is unlike the rows"
            f" below: give {advice(skip_rows=sample.first_line - 1 + rows[doubtful - 1].end)} if"
            f" so, or {advice(header=False)} if these are items",
            rows[0].start,
        )
    return None


def _title_rows(rows: list[SampleRow]) -> int:
    """How many opening rows look like a title above baskets."""
    wordy = [index for index, row in enumerate(rows) if not are_numbers(filter(None, row.cells))]
    if wordy and len(wordy) == wordy[-1] + 1 <= min(5, len(rows) - ENOUGH_ROWS):
        return len(wordy)
    breaks = [index for index in range(1, len(rows)) if rows[index].start > rows[index - 1].end]
    if len(breaks) != 1 or breaks[0] > min(3, len(rows) - 3):
        return 0
    above = [cell for row in rows[: breaks[0]] for cell in row.cells]
    below = [cell for row in rows[breaks[0] :] for cell in row.cells]
    phrases = len(above) > 2 or any(" " in cell for cell in above)
    return (
        breaks[0]
        if phrases and set(above).isdisjoint(below) and len(set(below)) < len(below)
        else 0
    )


def find_grid(sample: Sample, options: Options, source: Source) -> Grid:
    """Takes what stands above the data off the input."""
    declared = _declared_delimiter(sample)
    delimiter = options.delimiter or declared
    if not delimiter and options.skip_rows is None:
        comments = next((i for i, line in enumerate(sample.lines) if not line.startswith("# ")), 0)
        if comments and _row_with_names(sample.rows(",")[:comments], options) is None:
            sample.skip(comments)
            source.count(comments, "comment line")
    if not delimiter and options.columns:
        delimiter = _delimiter_by_names(sample, options)
    delimiter = delimiter or _guess_delimiter(sample, options, source.delimiter)
    source.delimiter = delimiter
    rows, names = sample.rows(delimiter), []
    quotes = delimiter != WHITESPACE or any(
        re.search(r'(^| )"[^"]*"(\s|$)', line) for line in sample.lines if '"' in line
    )
    if (index := _find_header(sample, rows, options)) is not None:
        names = rows[index].cells
        sample.skip(rows[index].end)
        source.count(index, "title line")
        rows = [row for row in rows[index + 1 :] if row.cells != names]
    return Grid(delimiter, quotes, names, rows)
