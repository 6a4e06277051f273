"""A table as plain values and back, so that a pickle names no private class."""

from functools import partial
from typing import Any

from ..model.clock import Clock
from ..model.zones import LocalTime, Shift
from .columns import Figures, Groups, Itemsets, Nested, Table

_TAGS: dict[type, str] = {
    Figures: "figures",
    Itemsets: "itemsets",
    Groups: "groups",
    Nested: "nested",
    Clock: "clock",
    LocalTime: "local time",
    Shift: "shift",
    Table: "table",
}
_TYPES = {tag: kind for kind, tag in _TAGS.items()}


def to_plain(value: Any) -> Any:
    """Lists and arrays, which hold the labels and the numbers, are left as they are."""
    if isinstance(value, Table):
        derived: Any = {name: make() for name, make in value.derived.items()}
        value = value._replace(derived=derived)
    if isinstance(value, Itemsets | Groups):
        value = value._replace(labels=list(value.labels))
    if isinstance(value, dict):
        return {name: to_plain(part) for name, part in value.items()}
    if isinstance(value, tuple):
        return (_TAGS.get(type(value)), *map(to_plain, value))
    return value


def from_plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: from_plain(part) for name, part in value.items()}
    if not isinstance(value, tuple):
        return value
    tag, parts = value[0], tuple(map(from_plain, value[1:]))
    made = _TYPES[tag](*parts) if tag else parts
    if isinstance(made, Table):
        columns: Any = made.derived
        return made._replace(derived={name: partial(columns.get, name) for name in columns})
    return made
