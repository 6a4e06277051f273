"""Where a result's arrays become Python objects, in csrc/python/rows.c."""

from array import array
from collections.abc import Iterable, Sequence
from typing import Any

from .binding import native


def _listed(values: Iterable[Any]) -> list[Any]:
    if isinstance(values, array):
        return values.tolist()
    return values if isinstance(values, list) else list(values)


def make_tuples(ends: "array[int]", items: "array[int]", labels: Sequence[Any]) -> Iterable[Any]:
    """Tuple i has the labels at items[ends[i]:ends[i + 1]]. Ends are int64, and items uint32."""
    tuples: list[Any] = native.make_tuples(ends, items, _listed(labels))
    return tuples


def make_rows(row_type: type, fields: Sequence[Iterable[Any]]) -> Iterable[Any]:
    """Makes named tuples, given the values of each field."""
    assert not row_type.__dictoffset__  # They are made as plain tuples, then given their type.
    rows: list[Any] = native.make_rows(row_type, tuple(map(_listed, fields)))
    return rows
