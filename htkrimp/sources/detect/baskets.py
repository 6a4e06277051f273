"""Tells baskets from tables. Columns that look like anything but items are refused, not mined."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, groupby
from typing import NoReturn

from ...model.errors import InputError, advice, option
from ..choosing import DIGITS, NULLS, Chosen, are_moments, are_numbers
from ..options import WHITESPACE
from .grid import Grid
from .header import numbered_stem
from .plain import EPOCH_DIGITS
from .sample import ENOUGH_ROWS, FEW_ROWS, columns_of, fit, lie_under, most
from .shape import Preview

_TIME = r"(?<!\b\w\w:)(?<!\d)[0-2]\d:[0-5]\d:[0-5]\d(?![\d:])"  # It is not in a MAC address.
_CUT_BRACKETS = r"[(\[{][^()\[\]{}\n\0]*+\0[^()\[\]{}\n]*+[)\]}].*"  # Zero bytes part the cells.


def _padding(rows: Iterable[Sequence[str]]) -> str | None:
    """Returns the word for no value with which rows are filled up, if there is one."""
    return next((row[-1] for row in rows if row[-1] in NULLS and row[-2:-1] == row[-1:]), None)


def is_table(grid: Grid, headed: bool) -> bool:
    """Says whether the columns mean something. If `headed` is true, a header is a sign of that."""
    rows, width = [row.cells for row in grid.rows], grid.usual_width
    if headed and grid.names[1:] and numbered_stem(grid.names) is None:
        return lie_under(grid.rows, width)
    if width < 2 or not fit(grid.rows, width):
        return False
    if len(rows) < FEW_ROWS or rows.count(rows[0]) == len(rows) or _padding(rows):
        return False
    even = all(row.width == width for row in grid.rows)
    # Counts and categories come again within a row, as items seldom do.
    if even and most(len({*row} - {""}) < len(row) - row.count("") for row in rows):
        return True
    if grid.delimiter == WHITESPACE:  # Full rows are common there, so it takes more.
        timed = (re.fullmatch(r"\d{1,8} .* \d{9,10}", " ".join(row)) for row in rows)
        ids = [id for id, _ in groupby(row[0] for row in rows)]  # An id's rows stand together.
        paired = width == 2 and 4 <= len(ids) == len(set(ids)) < len(rows)
        return len(rows) >= 2 * ENOUGH_ROWS and (paired or (even and all(timed)))
    columns = columns_of(grid.rows, min(max(map(len, rows)), 100))
    full = [column for column in columns if len(column) >= 0.9 * len(rows)]
    # Baskets that are padded have no holes, and share their items among the columns.
    distinct = sum(len(set(column)) for column in columns)
    apart = len(set().union(*columns)) == distinct < 0.75 * sum(map(len, columns))
    return len(full) >= 2 and (full == columns or apart or not all(map(all, rows)))


def _counts_upward(cells: Sequence[str], items: Iterable[str]) -> bool:
    """Says whether cells are rising numbers with one stem. A few must also be unlike `items`."""
    stem = cells[0].rstrip(DIGITS)

    def is_numbered(cell: str) -> bool:
        return cell.rstrip(DIGITS) == stem and len(stem) < len(cell) < 60

    if not all(map(is_numbered, cells)):
        return False
    numbers = [int(cell[len(stem) :]) for cell in cells]
    # Times may be equal, and so may the codes of rows that belong together.
    ties = stem or len(cells[0]) >= EPOCH_DIGITS
    rises = numbers == sorted(numbers if ties else set(numbers)) and len(set(numbers)) >= FEW_ROWS
    return rises and (len(cells) >= ENOUGH_ROWS or not any(map(is_numbered, items)))


def _doubt(grid: Grid, columns: list[list[str]], index: int) -> str | None:
    """Says why one of the columns may not hold items, if the others do."""
    cells, others = list(filter(None, columns[index])), columns[:index] + columns[index + 1 :]
    if are_moments(cells):
        return "holds dates or times"
    if (index > 1 and not grid.names) or not any(map(any, others)):
        return None
    if index == 0 and _counts_upward([cell.removesuffix(":") for cell in cells], chain(*others)):
        return "counts upward, like an id or a time"
    if len(set(cells)) < 2 or not are_numbers(cells):
        return None
    lengths = [str(len(row) - row.count("")) for row in zip(*others, strict=True)]
    if len(cells) >= ENOUGH_ROWS and columns[index] == lengths:
        return "holds the number of items in each row"
    # Typed samples mix words and numbers freely, and those are parted by spaces.
    typed = grid.delimiter == WHITESPACE and not grid.names
    if len(cells) < (ENOUGH_ROWS if typed else FEW_ROWS) or (typed and index):
        return None
    words = (set(filter(None, other)) for other in others)
    if any(len(each) > 1 and most(not are_numbers([word]) for word in each) for each in words):
        return "holds numbers, while the items are words"
    return None


def check_baskets(grid: Grid, table: Preview, chosen: Chosen) -> None:
    """Raises if anything but items may stand in the columns that are left."""

    def refuse(cause: str, remedy: str) -> NoReturn:
        insist = f"If every cell is an item, give {advice(format='basket')}"
        raise InputError(f"{cause}: {remedy}. {insist}", table.source)

    rows, places = table.rows, chosen.others(grid.width)[:100]
    if word := _padding(rows):
        refuse(f"rows are padded with {word!r}", f"give {advice(format='basket', exclude=[word])}")
    columns = list(map(table.column, places))
    for index, place in enumerate(places[:20]):
        if most(columns[index]) and (doubt := _doubt(grid, columns, index)):
            refuse(
                f"column {table.called(place)!r} {doubt}",
                f"leave it out with {option('skip_columns')}, or name it as the {option('time')}"
                f" (as does {advice(format='pami')}) or as the {option('transaction')}",
            )
    if len(rows) < FEW_ROWS or chosen.skip_columns or chosen.time:
        return
    for mark in ": ":
        tags, _, firsts = zip(*(row[0].partition(mark) for row in rows), strict=True)
        tagged = len(set(tags)) == len(rows) and all(first[:1] == " " for first in firsts)
        if all(firsts) and (tagged or _counts_upward(tags, ())):
            flags = ", ".join(map(option, ["delimiter", "skip_columns", "item_separator"]))
            refuse(f"each row opens with an id and {mark!r}", f"split it off with {flags}")
    lines = ["\0".join(row) for row in rows]
    timed = most(":" in line and re.search(_TIME, line) for line in lines)
    if timed or are_moments(row[-1] for row in rows):
        refuse("each row holds a date or time", f"read a log with {option('pattern')}")
    if 5 * len(re.findall(_CUT_BRACKETS, "\n".join(lines))) > len(rows):
        refuse("cells are left with an open bracket", f"give another {option('delimiter')}")
    uneven = len({row.width for row in grid.rows}) > 1
    if grid.delimiter == "\t" and uneven and not most(map(all, rows)):
        refuse("runs of tabs line up columns", f"read them with {option('pattern')}")
