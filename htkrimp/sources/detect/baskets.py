"""A transaction a line. Columns that look like anything but items are refused, not mined."""

import re
from collections.abc import Collection, Sequence
from itertools import filterfalse

from ...model.errors import InputError, advice
from ..choosing import Chosen, are_moments, are_numbers, runs_of
from ..options import WHITESPACE, separator_name
from .grid import Grid
from .plain import EPOCH_DIGITS
from .preview import Preview
from .sample import ENOUGH_ROWS, FEW_ROWS, columns_of

_SYSLOG_TIME = r"[A-Z][a-z][a-z] \d\d? \d\d:\d\d:\d\d"
_DATES, _RISES = "holds dates or times", "counts upward, like an id or a time"


def _counts_upward(column: Sequence[str], items: Collection[str]) -> bool:
    stem = column[0].rstrip("0123456789")

    def fits(cell: str) -> bool:
        return cell.startswith(stem) and cell[len(stem) :].isdecimal() and len(cell) < 60

    if not all(map(fits, column)):
        return False
    numbers = [int(cell[len(stem) :]) for cell in column]
    # Times may be equal, and so may the codes of rows that belong together.
    ties = stem or len(column[0]) >= EPOCH_DIGITS
    rises = numbers == sorted(numbers if ties else set(numbers)) and len(set(numbers)) >= FEW_ROWS
    return rises and (len(column) >= ENOUGH_ROWS or not any(map(fits, items)))


def _doubt(grid: Grid, place: int, others: Sequence[int]) -> str | None:
    """Why this column may not hold items, if the `others` do."""
    rows = [row.cells for row in grid.rows]
    column = [row[place] for row in rows if place < len(row) and row[place]]
    if len(column) < max(0.8 * len(rows), 1):
        return None
    syslog = place < 2 and all(re.fullmatch(_SYSLOG_TIME, " ".join(row[:3])) for row in rows)
    if syslog or are_moments(column):
        return _DATES
    before = sum(other < place for other in others)
    if (before > 1 and not grid.names) or not column[0].removesuffix(":")[-1:].isdigit():
        return None
    baskets = [[row[other] for other in others if other < len(row) and row[other]] for row in rows]
    if not (items := set().union(*baskets)):
        return None
    if not before and _counts_upward([cell.removesuffix(":") for cell in column], items):
        return _RISES
    if len(set(column)) < 2 or not are_numbers(column):
        return None
    if len(column) >= ENOUGH_ROWS and column == [str(len(basket)) for basket in baskets]:
        return "holds the number of items in each row"
    # Typed samples mix words and numbers freely, and those are parted by spaces.
    typed = grid.delimiter == WHITESPACE and not grid.names
    if len(column) < (ENOUGH_ROWS if typed else FEW_ROWS) or (typed and before):
        return None
    labels = items & set().union(*filterfalse(are_numbers, columns_of(grid.rows)))
    words = len(labels) > max(1, 10 * sum(are_numbers([cell]) for cell in labels))
    return "holds numbers, while the items are words" if words else None


def _complaint(grid: Grid, places: Sequence[int]) -> str | None:
    """About cells that are no items, and stand in no column of their own."""
    rows, insist = [row.cells for row in grid.rows], advice(format="basket")
    if len(rows) < FEW_ROWS:
        return None
    for mark in ": " if 0 in places else "":
        tags, _, firsts = zip(*(row[0].partition(mark) for row in rows), strict=True)
        tagged = len(set(tags)) == len(rows) and all(first[:1] == " " for first in firsts)
        if all(firsts) and (tagged or _counts_upward(tags, ())):
            name = separator_name(grid.delimiter)
            split = advice(delimiter=separator_name(mark), skip_columns=1, item_separator=name)
            clear = not any(mark in cell for row in rows for cell in row[1:])
            way = f"give {split}" if clear else "take it out"
            return f"each row opens with an id: {way}, or give {insist} if those are items"
    if all(len(row) - 1 in places for row in rows) and are_moments(row[-1] for row in rows):
        return (
            "each row ends in a date or time: move it to the front of the row,"
            f" or give {insist} if it is an item"
        )
    return None


def check_baskets(grid: Grid, table: Preview, chosen: Chosen) -> None:
    """Raises if anything but items may stand in the columns that are left."""
    if table.padding:
        raise table.ask(chosen)
    places = chosen.others(grid.width)
    doubts: dict[int, str] = {}
    reached = sorted(len(row.cells) for row in grid.rows)[len(grid.rows) // 5]  # by most rows
    for place in [place for place in places if place < reached][:20]:
        others = [other for other in places if other != place and other not in doubts]
        if doubt := _doubt(grid, place, others):
            doubts[place] = doubt
    if not doubts:
        if complaint := _complaint(grid, places):
            raise InputError(complaint, table.source)
        return
    first, skipped = min(doubts), sorted([*chosen.skip_columns, *doubts])
    ways = [f"{advice(skip_columns=table.called(skipped))} to leave it out"]
    if times := table.times(list(doubts)):
        rest = [place for place in skipped if place not in times]
        skip = {"skip_columns": table.called(rest)} if rest else {}
        ways.append(f"{advice(time=table.called(times), **skip)} if it is the time")
    elif doubts == {0: _RISES} and are_numbers(table.column(0)):
        ways.append(f"{advice(format='pami')} if it is the time")
    if doubts[first] != _DATES and runs_of(table.column(first)) > 1:
        ways.insert(0, f"{advice(transaction=table.called([first]))} if rows share it as an id")
    raise InputError(
        f"column {table.called([first])!r} {doubts[first]}: give {', '.join(ways)},"
        f" or {advice(format='basket')} if it does hold items",
        table.source,
    )
