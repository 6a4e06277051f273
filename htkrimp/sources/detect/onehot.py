"""A column for each item, which says whether the row holds it, or how many of it."""

import re
from collections.abc import Sequence

from ..columns import are_numbers
from .sample import ENOUGH_ROWS, FEW_ROWS, SampleRow

# The scanner's spellings. In a few rows, the terse ones could as well be items.
_PLAIN = {"", "0", "1", "true", "false", "yes", "no", "y", "n"}
_PLAIN |= {"wahr", "falsch", "vrai", "faux", "waar", "onwaar", "vero", "falso"}
_PLAIN |= {"ja", "nein", "nee", "oui", "non"}
_TERSE = _PLAIN | {"x", "t", "f", "?", "na", "nan"}


def _plainly(cell: str) -> str:
    """With 1.00 or 0e+00 as its one digit."""
    long = cell.startswith(("0", "1")) and re.fullmatch(r".([.,]0*)?([eE][-+]0+)?", cell)
    return cell[0] if long else cell.lower()


def flag_columns(names: Sequence[str], rows: Sequence[SampleRow]) -> list[int]:
    """The places of the true-or-false columns, if most are such."""
    if not rows or 5 * sum(row.width < len(names) for row in rows) > len(rows):
        return []
    few = len(rows) < ENOUGH_ROWS
    if all(_plainly(name) in _PLAIN for name in names) or (few and all(map(str.isdigit, names))):
        return []
    spellings = _PLAIN if few else _TERSE
    if 2 * sum(_plainly(cell) not in spellings for cell in rows[0].cells) > len(names):
        return []
    flags, used = [], 0
    numbered = list(filter(None, names)) == list(map(str, range(sum(map(bool, names)))))
    for place, name in enumerate(names):
        column = [row.cells[place] for row in rows if place < len(row.cells)]
        cells = set(map(_plainly, set(column)))
        if len(odd := cells - spellings) == 1 and not few and not are_numbers(odd):
            plain = [cell for cell in column if cell and _plainly(cell) not in odd]
            if plain and len(plain) + column.count("") == len(column) - 1:
                cells -= odd  # the scanner will name the one cell that is neither
        # A name that recurs below it is an item, such as x or 1, unless pandas numbered them.
        if cells <= spellings and (numbered or name.lower() not in cells - {""}):
            flags.append(place)
            used += any(cells)
    return flags if used >= max(2, len(names) - len(flags)) else []


def may_be_counts(cells: Sequence[str]) -> bool:
    """Whether most are flags or numbers, and they are no ids."""
    readable = sum(cell.lower() in _TERSE or are_numbers([cell]) for cell in cells)
    return 2 * readable >= len(cells) and not ENOUGH_ROWS <= len(cells) == len(set(cells))


def are_counts(cells: Sequence[str]) -> bool:
    """Whether they are flags, or numbers of which a fair share say that there is none."""
    return may_be_counts(cells) and 3 * sum(_plainly(cell) in _TERSE for cell in cells) > len(cells)


def lacks_names(names: Sequence[str], rows: Sequence[SampleRow]) -> bool:
    """Whether these are one-hot rows, perhaps beside an id, with no names of items above."""
    if names:
        return len(set(names)) < len(names) and all(may_be_counts([name]) for name in names)
    width = max(row.width for row in rows)
    return len(rows) >= FEW_ROWS and len(flag_columns(["name"] * width, rows)) >= max(3, width - 1)
