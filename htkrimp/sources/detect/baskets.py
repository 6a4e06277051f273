"""A transaction a line. ColumnChoice that look like anything but items are refused, not mined."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import groupby, islice, pairwise, zip_longest

from ...model.errors import InputError, advice
from ..columns import are_moments, are_numbers, is_column_name, words_in
from ..options import WHITESPACE, Column, as_typed, separator_name
from .grid import ENOUGH_ROWS, Grid
from .plain import EPOCH_DIGITS
from .sample import Sample

FEW_ROWS = 3  # enough for a pattern where numbers stand beside words
_FLAGS = frozenset(("TRUE", "FALSE", "True", "False", "true", "false"))
_NOTHING = ("NA", "NaN", "nan", "None", "NULL", "null", "N/A", "#N/A")
SYSLOG_TIME = r"[A-Z][a-z][a-z] \d\d? \d\d:\d\d:\d\d"


def _counts_upward(column: Sequence[str], rest: Collection[str]) -> bool:
    if len(set(column)) < len(column) and len(column[0]) < EPOCH_DIGITS:
        return False
    found = [re.fullmatch(r"(\D*)(\d{1,30})", cell) for cell in column]
    matches = [match for match in found if match]
    if len(matches) < len(column) or len({match[1] for match in matches}) != 1:
        return False
    stem = matches[0][1]
    alike = any(cell.startswith(stem) and cell[len(stem) :].isdigit() for cell in rest)
    enough = len(column) >= (ENOUGH_ROWS if alike else FEW_ROWS)
    numbers = [int(match[2]) for match in matches]
    step = (
        len(matches[0][2]) < EPOCH_DIGITS or len(set(numbers)) < FEW_ROWS
    )  # such times may be equal
    return enough and all(one + step <= other for one, other in pairwise(numbers))


def _are_words(rows: list[list[str]]) -> bool:
    """Whether there are words, and hardly a number among them but in columns of their own."""
    columns = [set(filter(None, column)) for column in islice(zip_longest(*rows), 20)]
    cells = set().union(*(column for column in columns if not are_numbers(column)))
    return len(cells) > max(1, 10 * sum(are_numbers([cell]) for cell in cells))


def _doubt(grid: Grid, place: int, places: Sequence[int]) -> str | None:
    """Why this column may not hold items."""
    rows = [row.cells for row in grid.rows]
    column = [row[place] for row in rows if place < len(row) and row[place]]
    if len(column) < max(0.8 * len(rows), 1):
        return None
    if are_moments(column) or (
        place < 2
        and all(len(row) > 2 and row[2][2:3] == ":" for row in rows)
        and all(re.fullmatch(SYSLOG_TIME, " ".join(row[:3])) for row in rows)
    ):
        return "holds dates or times"
    if not grid.names and places.index(place) > 1:
        return None
    items = [
        [row[other] for other in places if other < len(row) and other != place] for row in rows
    ]
    rest = {cell for row in items for cell in row if cell}
    if not rest:
        return None
    if place == places[0] and _counts_upward(column, rest):
        return "counts upward, like an id or a time"
    if len(set(column)) > 1 and are_numbers(column):
        # Typed samples mix words and numbers freely, and those are parted by spaces.
        typed = grid.delimiter == WHITESPACE
        enough = len(column) >= (ENOUGH_ROWS if typed else FEW_ROWS)
        leading = grid.names or not typed or place == places[0]
        if enough and leading and _are_words(items):
            return "holds numbers, while the items are words"
        sizes = [str(sum(map(bool, row))) for row in items]
        if len(column) >= ENOUGH_ROWS and column == sizes:
            return "holds the number of items in each row"
    name = grid.names[place] if place < len(grid.names) else ""
    words = set(words_in(name)) if is_column_name(name) else set()
    if words & {"id", "tid", "no", "number"} and not words & {"item", "product"}:
        return "is named like an id"
    runs = len(list(groupby(column)))
    paired = len(column) >= 2 * ENOUGH_ROWS and all(len(row) == 2 for row in rows)
    if paired and not place and 4 <= runs == len(set(column)) < len(column):
        return "comes in runs, like the id in a table with a row for each item"
    return None


def _check_cells(grid: Grid, sample: Sample) -> None:
    """Raises if cells that are no items stand in any column."""
    rows, insist = [row.cells for row in grid.rows], advice(format="basket")
    for row in rows:
        if row[-1] in _NOTHING and row[-2:-1] == row[-1:]:
            raise sample.error(
                f"rows are padded with {row[-1]!r}, which would be mined as an item: give {insist}"
                f" to read it, and exclude={row[-1:]} to keep it out of the answer"
            )
    flagged = [row for row in rows if len(row) > 2 and _FLAGS.issuperset(row[1:])]
    if len(flagged) > max(1, len(rows) // 2):
        raise sample.error(
            "this looks like a one-hot table: put a line above it with a name for every column,"
            f" or give {insist} if the cells are items"
        )
    tags = {row[0].partition(": ")[0] for row in rows if ": " in row[0]}
    if len(tags) == len(rows) >= FEW_ROWS and grid.delimiter != ":":
        split = advice(delimiter=":", skip_columns=1, item_separator=grid.delimiter)
        raise sample.error(
            f"each row opens with an id and a colon: give {split}, or {insist} if those are items"
        )


def check_columns(grid: Grid, places: Sequence[int], sample: Sample) -> None:
    """Raises if any of these columns may not hold items."""
    _check_cells(grid, sample)
    shortest = sorted(len(row.cells) for row in grid.rows)[len(grid.rows) // 5 :][:1]
    doubts: dict[int, str] = {}
    for place in [place for place in places if [place] < shortest][:20]:
        if doubt := _doubt(grid, place, [other for other in places if other not in doubts]):
            doubts[place] = doubt
    if not doubts:
        rows = [cells for row in grid.rows if (cells := list(filter(None, row.cells)))]
        last = [row[-1] for row in rows if len(row) - 1 in places]
        if len(last) == len(rows) >= FEW_ROWS and are_moments(last):
            raise sample.error(
                "each row ends in a date or time: move it to the front of the row,"
                f" or give {advice(format='basket')} if it is an item"
            )
        return

    def called(place: int) -> Column:
        return (grid.names[place] if place < len(grid.names) else "") or place + 1

    place, doubt = next(iter(doubts.items()))
    skipped = [
        called(other) for other in range(grid.width) if other in doubts or other not in places
    ]
    ways = [f"{advice(skip_columns=as_typed(skipped))} to leave it out"]
    column = [row.cells[place] for row in grid.rows if place < len(row.cells)]
    if len(set(column)) < len(column) and all(len(row.cells) == 2 for row in grid.rows):
        ways.insert(
            0, f"{advice(transaction=called(place), item=called(1 - place))} for a row per item"
        )
    elif "dates" in doubt:
        time = [called(place)]
        of_day = [":" in "".join(grid.rows[0].cells[at : at + 1]) for at in (place, place + 1)]
        if doubts.get(place + 1) == doubt and of_day == [False, True]:
            time.append(called(place + 1))
        ways.append(f"{advice(format='basket', time=time)} if it is the time")
    elif not place and "upward" in doubt and are_numbers(column):
        ways.append(f"{advice(format='pami')} if it is the time")
    raise sample.error(
        f"column {called(place)!r} {doubt}: give {', '.join(ways)},"
        f" or {advice(format='basket')} if it does hold items"
    )


def are_bracketed(lines: Sequence[str]) -> bool:
    """Whether each line is a list or a set as Python or R prints it: {milk, jam}."""
    filled = list(filter(None, map(str.strip, lines)))
    return any("," in line for line in filled) and all(
        line[0] + line[-1] in ("[]", "{}") and line.count(line[-1]) == 1 and "\t" not in line
        for line in filled
    )


def check_for_lists(cells: Sequence[str], source: str) -> None:
    """Raises if the cells of the only item column look like lists of items."""
    distinct = set(filter(None, cells))
    for separator in ",;|":
        lists = [cell for cell in distinct if separator in cell]
        bracketed = all(cell[0] + cell[-1] in ("[]", "{}") for cell in distinct)
        pieces = Counter(piece.strip() for cell in distinct for piece in cell.split(separator))
        recurring = sum(count > 1 for count in pieces.values())
        if lists and (
            bracketed or (3 * len(lists) >= len(distinct) and 8 * recurring >= len(lists))
        ):
            raise InputError(
                f"cells such as {min(lists)[:60]!r} look like lists: give"
                f" {advice(item_separator=separator_name(separator))} to split them, or"
                f" {advice(item_separator='none')} if each is one item",
                source,
            )
