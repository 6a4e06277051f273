"""Recognises a column for each item, which says whether the row holds it, or how many of it."""

import re
from collections.abc import Sequence
from itertools import filterfalse, zip_longest

from ..choosing import NUMBER, are_numbers
from .sample import ENOUGH_ROWS, FEW_ROWS, SampleRow, columns_of

# These are the scanner's spellings. In a few rows, the terse ones could as well be items.
_FLAG = "[01]([.,]0*)?(e[-+]0+)?|true|false|yes|no|y|n|ja|nein|nee|oui|non"
_FLAG += "|wahr|falsch|vrai|faux|waar|onwaar|vero|falso"
_TERSE_FLAG = _FLAG + r"|x|t|f|\?|na|nan"


def _count_others(cells: Sequence[str], spellings: str) -> int:
    """Counts the cells that are neither empty nor flags."""
    others = set(filterfalse(re.compile(f"(?i)|{spellings}").fullmatch, set(cells)))
    return len([cell for cell in cells if cell in others])


def are_totals(cells: Sequence[str], rows: Sequence[Sequence[str]], exact: bool) -> bool:
    """Says whether the cells add up the rows' columns. Unless `exact`, more rows may count."""
    numbers = filter(re.compile(NUMBER).fullmatch, set(cells))
    totals = {cell: float(cell.replace(",", "")) for cell in numbers}
    if len(rows) < FEW_ROWS or len([it for it in cells if totals.get(it, 0) > 1]) < 2:
        return False
    for place, (cell, *above) in enumerate(zip_longest(cells, *rows, fillvalue="")):
        values = list(filter(None, above))
        # A label may stand under any column, and the first column, of ids, may have nothing.
        if (cell in totals or (place and not cell)) and are_numbers(values):
            excess = totals.get(cell, 0) - sum(float(it.replace(",", ".")) for it in values)
            if excess < -1e-6 or (exact and excess > 1e-6):
                return False
    return True


def flag_columns(names: Sequence[str], rows: Sequence[SampleRow]) -> list[int]:
    """Returns the places of the true-or-false columns, if most are such."""
    if not rows or 2 * _count_others(rows[0].cells, _TERSE_FLAG) > len(names):
        return []  # Most tables end here, before their columns are added up.
    if are_totals(rows[-1].cells, [row.cells for row in rows[:-1]], exact=True):
        rows = rows[:-1]
    spellings = _FLAG if len(rows) < ENOUGH_ROWS else _TERSE_FLAG
    if 2 * _count_others(rows[0].cells, spellings) > len(names):
        return []
    narrow = [row for row in rows if row.width < len(names)]
    few_numbers = len(rows) < ENOUGH_ROWS and are_numbers(names)
    if few_numbers or not _count_others(names, _FLAG) or 5 * len(narrow) > len(rows):
        return []
    numbered = list(filter(None, names)) == list(map(str, range(len(names) - names.count(""))))
    columns = columns_of(rows, len(names))
    # A column may hold a few other cells, which the scanner will name. A name that recurs below
    # itself is an item, such as x or 1, unless pandas numbered the columns.
    flags = [
        place
        for place, (name, cells) in enumerate(zip(names, columns, strict=True))
        if 10 * _count_others(cells, spellings) <= len(cells) and (numbered or name not in cells)
    ]
    used = [place for place in flags if columns[place]]
    return flags if len(used) >= max(2, len(names) - len(flags)) else []


def may_be_counts(cells: Sequence[str]) -> bool:
    """Says whether most of the cells are flags or numbers, and they are no ids."""
    words = _count_others([cell for cell in cells if not are_numbers([cell])], _TERSE_FLAG)
    return 2 * words <= len(cells) and not ENOUGH_ROWS <= len(cells) == len(set(cells))
