"""Orders labels: whole numbers by value, then other text by code point, then everything else."""

from collections.abc import Hashable, Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

Key = tuple[Any, ...]


def whole_number(label: Any) -> int | None:
    """Returns the int that a label equals, if any: True, 1.0 and a numpy 1 are all the item 1."""
    try:
        if hasattr(label, "adjusted") and label.adjusted() > 4000:
            return None  # A Decimal such as 1e99999999 would take hours to write out.
        number = int(label.real)
    except (AttributeError, TypeError, ValueError, ArithmeticError):
        return None
    return number if number == label else None


def _is_numeral(text: str) -> bool:
    return text.isdigit() and text.isascii() and (text[0] != "0" or text == "0")


def twin_of(label: Hashable) -> Hashable:
    """Turns 58 into "58", and "58" into 58. Any other label is its own twin."""
    if isinstance(label, str):
        spelled = len(label) < 100 and _is_numeral(label.removeprefix("-")) and label != "-0"
        return int(label) if spelled else label
    number = whole_number(label)
    return label if number is None or abs(number) >= 10**99 else str(number)


def _other_key(label: Any) -> Key:
    """Orders other labels by kind, then by content, and never by anything that a hash decides."""
    if isinstance(label, bytes):
        return (1, label)
    if isinstance(label, tuple):
        return (2, [label_key(part) for part in label])
    if isinstance(label, frozenset):
        return (3, sorted(map(label_key, label)))
    if hasattr(label, "as_integer_ratio") and label == label:
        return (0, label)
    name = type(label).__qualname__
    if isinstance(label, datetime) and label.utcoffset() is not None:
        return (4, name, 0, label)
    if isinstance(label, date | time | timedelta):
        return (4, name, 1, label if isinstance(label, timedelta) else label.isoformat())
    if fields := getattr(type(label), "__dataclass_fields__", None):
        return (4, name, 2, [label_key(getattr(label, field)) for field in fields])
    if repr(label) == object.__repr__(label):  # The default repr shows only an address.
        return (4, name, 3, repr(sorted(getattr(label, "__dict__", {}).items())))
    return (4, name, 3, repr(label))


def label_key(label: Hashable) -> Key:
    if isinstance(label, str):
        if not _is_numeral(label):
            return (1, str.__str__(label))
        if len(label) < 100:
            return (0, int(label), 1)
        from decimal import Decimal  # int() takes quadratic time, or refuses.

        return (0, Decimal(label), 1)
    number = whole_number(label)
    return (2, _other_key(label)) if number is None else (0, number, 0)


def label_order(labels: Sequence[Any]) -> list[int]:
    """Returns the indexes that sort labels. Plain text and plain ints need no key of ours."""
    types = set(map(type, labels))
    keys = labels if types <= {int} or types == {str} else list(map(label_key, labels))
    order = sorted(range(len(labels)), key=keys.__getitem__)
    if types == {str}:
        # Numerals are in order of value once they are sorted by length too, and go first.
        digits = "".join(labels)
        if digits.isdigit() and digits.isascii() and labels[order[min(1, len(order) - 1)]] >= "1":
            lengths = list(map(len, labels))
            first = labels[order[0]]
            lengths[order[0]] = len(first) if _is_numeral(first) else len(digits) + 1
        else:
            lengths = [len(label) if _is_numeral(label) else len(digits) + 1 for label in labels]
        order.sort(key=lengths.__getitem__)
    return order
