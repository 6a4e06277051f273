"""Writes labels and other plain values as JSON, so that each comes back as the type that it was."""

from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

from ..model.parameters import MICROSECOND


def to_json(value: Any) -> Any:
    """Returns what `json` can write and `from_json` restores. A list comes back as a tuple."""
    kind = type(value)
    if kind is str or kind is bool or value is None or (kind is int and abs(value) < 2**63):
        return value
    if kind is tuple or kind is list:
        return list(map(to_json, value))
    if kind in _WRITERS:
        return {kind.__name__.lower(): _WRITERS[kind](value)}
    is_numpy = kind.__module__ == "numpy"
    if is_numpy and value.dtype.kind in "biufcSU" and type(value.item()) is not kind:
        return to_json(value.item())
    raise TypeError(
        f"save takes labels that are str, bytes, numbers, dates or tuples of them, and {value!r}"
        f" is a {kind.__name__}: use pickle to store it"
    )


def from_json(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, list):
        return tuple(map(from_json, value))
    ((kind, content),) = value.items()
    return _READERS[kind](content)


def _read_datetime(parts: list[Any]) -> datetime:
    from zoneinfo import ZoneInfo

    text, zone = parts
    time = datetime.fromisoformat(text)
    return time.astimezone(ZoneInfo(zone)) if zone else time


_WRITERS: dict[type, Callable[[Any], Any]] = {
    int: hex,
    bytes: bytes.hex,
    float: float.hex,
    complex: lambda number: [number.real.hex(), number.imag.hex()],
    Fraction: lambda number: [hex(number.numerator), hex(number.denominator)],
    Decimal: str,
    date: date.isoformat,
    datetime: lambda time: [time.isoformat(), getattr(time.tzinfo, "key", None)],
    timedelta: lambda duration: duration // MICROSECOND,
    dict: lambda mapping: to_json(list(mapping.items())),
}
_READERS: dict[str, Callable[[Any], Any]] = {
    "int": lambda text: int(text, 16),
    "bytes": bytes.fromhex,
    "float": float.fromhex,
    "complex": lambda parts: complex(*map(float.fromhex, parts)),
    "fraction": lambda parts: Fraction(int(parts[0], 16), int(parts[1], 16)),
    "decimal": Decimal,
    "date": date.fromisoformat,
    "datetime": _read_datetime,
    "timedelta": lambda microseconds: microseconds * MICROSECOND,
    "dict": lambda pairs: dict(from_json(pairs)),
}
