"""A row's group is stored as one more of its items, under a label that no other item has."""

from collections.abc import Hashable
from typing import Any

from ..model.order import twin_of
from .binding import lib

GROUP_MARK = chr(lib.HTK_GROUP_MARK)
INTEGER_MARK = "\ufdd1"  # It follows that one, as the groups 7 and "7" are two.


def as_text(group: Hashable) -> str | None:
    """Returns the label that a reader would give a group, if that equals a text or an integer."""
    if isinstance(group, str):
        return GROUP_MARK + group
    return GROUP_MARK + INTEGER_MARK + text if isinstance(text := twin_of(group), str) else None


def group_label(group: Any) -> Hashable:
    """A pair keeps any other type than str and int. `Labels` finds 7.0 under the text for 7."""
    if not isinstance(group, Hashable):
        raise TypeError(f"a group must be hashable, and a {type(group).__name__} is not")
    return (type(group) in (str, int) and as_text(group)) or (GROUP_MARK, group)


def is_group(label: Any) -> bool:
    start = label[0] if type(label) is tuple and len(label) == 2 else label
    return type(start) is str and start.startswith(GROUP_MARK)


def group_of(label: Any) -> Any:
    if type(label) is tuple:
        return label[1]
    return twin_of(label[2:]) if label[1:2] == INTEGER_MARK else label[1:]
