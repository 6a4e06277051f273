"""A column for each item, which says whether the row holds it, or how many of it."""

import re
from collections.abc import Sequence

from ..choosing import are_numbers
from .sample import ENOUGH_ROWS, SampleRow

# The scanner's spellings. In a few rows, the terse ones could as well be items.
_PLAIN = {"", "0", "1", "true", "false", "yes", "no", "y", "n"}
_PLAIN |= {"wahr", "falsch", "vrai", "faux", "waar", "onwaar", "vero", "falso"}
_PLAIN |= {"ja", "nein", "nee", "oui", "non"}
_TERSE = _PLAIN | {"x", "t", "f", "?", "na", "nan"}


def _plainly(cell: str) -> str:
    """With 1.00 or 0e+00 as its one digit."""
    long = cell.startswith(("0", "1")) and re.fullmatch(r".([.,]0*)?([eE][-+]0+)?", cell)
    return cell[0] if long else cell.lower()


def _are_flags(column: Sequence[str], spellings: set[str]) -> bool:
    """Among enough of them, one word may be neither: the scanner will name it."""
    odd = [cell for cell in set(column) if _plainly(cell) not in spellings]
    if len(odd) != 1 or len(column) < ENOUGH_ROWS or are_numbers(odd):
        return not odd
    return column.count(odd[0]) == 1 < sum(map(bool, column))


def flag_columns(names: Sequence[str], rows: Sequence[SampleRow]) -> list[int]:
    """The places of the true-or-false columns, if most are such."""
    few = len(rows) < ENOUGH_ROWS
    spellings = _PLAIN if few else _TERSE
    if not rows or 2 * sum(_plainly(cell) not in spellings for cell in rows[0].cells) > len(names):
        return []
    nameless = all(_plainly(name) in _PLAIN for name in names) or (
        few and all(map(str.isdigit, names))
    )
    if nameless or 5 * sum(row.width < len(names) for row in rows) > len(rows):
        return []
    flags, used = [], 0
    numbered = list(filter(None, names)) == list(map(str, range(sum(map(bool, names)))))
    for place, name in enumerate(names):
        column = [row.cells[place] for row in rows if place < len(row.cells)]
        # A name that recurs below it is an item, such as x or 1, unless pandas numbered them.
        if _are_flags(column, spellings) and (numbered or not name or name not in column):
            flags.append(place)
            used += any(column)
    return flags if used >= max(2, len(names) - len(flags)) else []


def may_be_counts(cells: Sequence[str]) -> bool:
    """Whether most are flags or numbers, and they are no ids."""
    readable = sum(cell.lower() in _TERSE or are_numbers([cell]) for cell in cells)
    return 2 * readable >= len(cells) and not ENOUGH_ROWS <= len(cells) == len(set(cells))


def are_counts(cells: Sequence[str]) -> bool:
    """Whether they are flags, or numbers of which a fair share say that there is none."""
    return may_be_counts(cells) and 3 * sum(_plainly(cell) in _TERSE for cell in cells) > len(cells)
