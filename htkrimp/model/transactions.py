"""Decides what counts as a transaction, and raises the errors for what does not."""

import os
import reprlib
from collections.abc import Hashable, Iterable, Mapping
from datetime import date
from typing import Any
from weakref import WeakSet

_transaction_types: "WeakSet[type]" = WeakSet()  # These have passed the check.
_TIMED_HINT = "for (time, items) pairs, pass timed=True, or call add(items, time=...)"


def is_table(source: object) -> bool:
    """Only the type can tell, as iterating over a data frame gives its columns or their names."""
    found = (getattr(type(source), name, None) for name in ("columns", "schema"))
    return any(each is not None and not callable(each) for each in found)


def _looks_timed(row: tuple[Any, ...]) -> bool:
    if len(row) not in (2, 3) or not isinstance(row[1], Iterable):
        return False
    is_number = hasattr(row[0], "__float__") and not isinstance(row[0], bool)
    return isinstance(row[0], date) or (is_number and not isinstance(row[1], str | bytes))


def is_missing(label: Any) -> bool:
    """None and "" are missing, and so is what does not equal itself: NaN, NaT and pandas' NA."""
    try:
        return label is None or (not label if isinstance(label, str) else bool(label != label))
    except TypeError:
        return True


def _way_to_pass(items: object) -> str | None:
    """Says what to pass instead, unless these are a transaction."""
    if is_table(items):
        return "join the tables into one, or pass each to Miner.update"
    if isinstance(items, os.PathLike) or (isinstance(items, str) and os.path.isfile(items)):
        return "for several files, use read([...])"
    if isinstance(items, Mapping):
        return "of a mapping, pass the keys(), the values() or the items()"
    if isinstance(items, str | bytes | bytearray):
        return f"it would be read letter by letter, so write [{reprlib.repr(items)}], or split() it"
    return None if isinstance(items, Iterable) else f"write [{reprlib.repr(items)}]"


def copy_transaction(items: Any) -> list[Hashable]:
    """Returns a transaction's items as a list, or raises an error that names what is wrong."""
    if type(items) not in _transaction_types:
        if way := _way_to_pass(items):
            shown = f"a {type(items).__name__}" if is_table(items) else reprlib.repr(items)
            raise TypeError(f"a transaction must be a list of items, not {shown}: {way}")
        _transaction_types.add(type(items))
    row = tuple(items)
    try:
        hash(row)
    except TypeError as error:
        hint = _TIMED_HINT if _looks_timed(row) else "use text, numbers or tuples"
        raise TypeError(
            f"an item of the transaction {reprlib.repr(row)} is not hashable ({error}): {hint}"
        ) from None
    if len(row) == 2 and isinstance(items, tuple) and _looks_timed(row):
        raise TypeError(
            f"{reprlib.repr(row)} looks like a time and its items: {_TIMED_HINT};"
            " if it is two items, pass it as a list"
        )
    return list(row)


def split_timed(row: Any) -> tuple[Any, ...]:
    if isinstance(row, tuple | list) and len(parts := tuple(row)) in (2, 3):
        return parts
    raise TypeError(f"a row must be (time, items) or (time, items, group), not {reprlib.repr(row)}")
