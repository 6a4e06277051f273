"""A column for each item, which says whether the row holds it."""

from collections.abc import Collection, Sequence

from ...model.errors import InputError, advice
from ..options import Column, as_typed
from .sample import SampleRow

# The spellings that give a file away. The scanner knows a few more, such as x, y and t.
_PLAIN = frozenset(
    ["0", "1", "0.0", "1.0", "true", "false", "yes", "no", "wahr", "falsch", "vrai", "faux"]
) | {""}
_TERSE = _PLAIN | frozenset(["x", "y", "n", "t", "f", "?"])
_ENOUGH_ROWS = 8


def flag_columns(names: Sequence[str], rows: Sequence[SampleRow]) -> list[int]:
    """The places of the true-or-false columns, if this looks like a one-hot table."""
    rows = [row for row in rows if row.cells != names]
    if not rows or 5 * sum(row.width < len(names) for row in rows) > len(rows):
        return []
    few = len(rows) < _ENOUGH_ROWS
    spellings = _PLAIN if few else _TERSE
    if all(name.lower() in _PLAIN for name in names) or (few and all(map(str.isdigit, names))):
        return []
    flags, used = [], 0
    numbered = list(filter(None, names)) == list(map(str, range(sum(map(bool, names)))))
    for place, name in enumerate(names):
        cells = {row.cells[place].lower() for row in rows if place < len(row.cells)}
        # A name that recurs below it is an item, such as x or 1, unless pandas numbered them.
        if cells <= spellings and (numbered or not name or name.lower() not in cells):
            flags.append(place)
            used += any(cells)
    others = len(names) - len(flags)
    return flags if used >= 2 and used >= others and others <= 4 else []


def are_mostly_flags(flags: Collection[int], places: Collection[int]) -> bool:
    """Whether a typed table is meant as one-hot. One flag beside other columns is no sign."""
    return 2 * len(flags) >= len(places) and len(flags) >= min(2, max(len(places), 1))


def check_all_flags(
    names: Sequence[str], flags: Collection[int], places: Collection[int], source: str
) -> None:
    """Raises unless each of `places` is a flag."""
    others: list[Column] = [names[place] or place + 1 for place in places if place not in flags]
    if others:
        option = "transaction" if len(others) == 1 else "skip_columns"
        raise InputError(
            f"this looks like a one-hot table, but column {others[0]!r} is not true or false:"
            f" give {advice(format='onehot', **{option: as_typed(others)})},"
            " or turn counts into flags first",
            source,
        )
