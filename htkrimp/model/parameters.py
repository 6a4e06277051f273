"""Checks what users pass in: counts, shares, durations and sizes."""

import operator
import re
from collections.abc import Collection
from datetime import timedelta
from typing import Any, NamedTuple

from .errors import OptionError, option

MAX_COUNT = 2**62 - 1
MICROSECOND = timedelta(microseconds=1)
SECOND = 10**6
DAY = 86_400 * SECOND
DURATION_UNITS = {  # These are written. Weeks are only read.
    "d": DAY,
    "h": 3_600 * SECOND,
    "m": 60 * SECOND,
    "s": SECOND,
    "ms": 1_000,
    "us": 1,
}
_READ_UNITS = DURATION_UNITS | {"w": 7 * DAY}
_UNIT_WORDS = {"week": "w", "day": "d", "hour": "h", "minute": "m", "min": "m", "second": "s"}
_SIZE_UNITS = {"": 1} | {
    prefix + binary: (1024 if binary else 1000) ** power
    for power, prefix in enumerate("kmgt", 1)
    for binary in ("", "i")
}


class Share(NamedTuple):
    """A share is an exact fraction of the stream."""

    numerator: int
    denominator: int

    def floor(self, whole: int) -> int:
        return whole * self.numerator // self.denominator

    def ceil(self, whole: int) -> int:
        return -self.floor(-whole)

    def __str__(self) -> str:
        return f"{100 * self.numerator / self.denominator:g}%"


class FloatShare(Share):
    """This share was written with no % sign, so it could also be a length of time."""

    __slots__ = ()


Amount = int | Share | timedelta
"""An amount is a count of transactions or time units, a share of the stream, or a duration."""

AmountLike = int | float | str | timedelta
ShareLike = int | float | str | None


def _split_number(text: str) -> tuple[int, int, str] | None:
    """Reads "1.5d" as (15, 10, "d"), without going through a float."""
    match = re.fullmatch(
        r"(\d[\d_]{0,39})?(?:\.(\d{0,40}))?(?:e([-+]?\d{1,3}))? *([a-zA-Z%]*)", text.strip(), re.A
    )
    if not match or not (match[1] or match[2]):
        return None
    decimals = match[2] or ""
    digits = int((match[1] or "").replace("_", "") + decimals)
    exponent = int(match[3] or 0) - len(decimals)
    return digits * 10 ** max(exponent, 0), 10 ** max(-exponent, 0), match[4]


def parse_count(value: Any, name: str, least: int = 1, most: int = MAX_COUNT) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{option(name)} must be a whole number, not {value!r}")
    count = operator.index(value)
    if count < least:
        raise OptionError(name, f"must be at least {least}, not {count}")
    if count > most:
        raise OptionError(name, f"must be at most {most:,}")
    return count


def parse_choice(value: Any, name: str, choices: Collection[str]) -> str:
    if not (isinstance(value, str) and value in choices):
        raise OptionError(name, f"must be one of {', '.join(choices)}, not {value!r}")
    return value


def _share(numerator: int, denominator: int, name: str, value: object, least: int) -> Share:
    if not least <= numerator <= denominator:
        bounds = "above 0 and at most 100%" if least else "at most 100%"
        raise OptionError(
            name, f"as a share must be {bounds}, not {value!r} (a count is a whole number)"
        )
    while numerator % 10 == denominator % 10 == 0:  # Equal shares must compare equal.
        numerator, denominator = numerator // 10, denominator // 10
    return Share(numerator, denominator)


def _duration(microseconds: int, name: str, value: object, least: int) -> timedelta:
    if not least <= microseconds <= MAX_COUNT:
        problem = f"as a duration must be from a microsecond to 100,000 years, not {value!r}"
        raise OptionError(name, problem)
    return microseconds * MICROSECOND


def _parse_any_amount(value: Any, name: str, least: int) -> Amount | None:
    """Reads a count, a share or a duration, or returns None. Zero passes only if `least` is 0."""
    if type(value).__name__ == "timedelta64":
        value = value.astype("timedelta64[us]").item()
    elif type(value).__name__ == "float32":
        value = float(str(value))  # This keeps the decimal that it was written as.
    if isinstance(value, timedelta):
        return _duration(value // MICROSECOND, name, value, least)
    if isinstance(value, float):
        numerator, denominator, _ = _split_number(float.__repr__(value)) or (-1, 1, "")
        return FloatShare(*_share(numerator, denominator, name, value, least))
    if not isinstance(value, str):
        return parse_count(value, name, least)
    if not (parts := _split_number(value)):
        return None
    numerator, denominator, unit = parts
    if unit == "%":
        return _share(numerator, 100 * denominator, name, value, least)
    if not unit and "." not in value and denominator == 1:
        return parse_count(numerator, name, least)
    if not unit:
        return FloatShare(*_share(numerator, denominator, name, value, least))
    if unit != "M":  # People write M for months, so it must not pass for minutes.
        unit = _UNIT_WORDS.get(unit.lower().removesuffix("s"), unit.lower())
    if unit not in _READ_UNITS:
        return None
    return _duration(numerator * _READ_UNITS[unit] // denominator, name, value, least)


def parse_amount(
    value: object, name: str, *, shares: bool = True, durations: bool = True, zero: bool = False
) -> Amount | None:
    if value is None:
        return None
    forms = {"a count (500)": True, "a share (6%)": shares, "a duration (90s, 7d)": durations}
    problem = f"must be {' or '.join(form for form in forms if forms[form])}, not {value!r}"
    try:
        amount = _parse_any_amount(value, name, 0 if zero else 1)
    except TypeError:
        raise TypeError(f"{option(name)} {problem}") from None
    allowed = shares if isinstance(amount, Share) else durations or isinstance(amount, int)
    if amount is None or not allowed:
        raise OptionError(name, problem)
    return amount


def parse_fraction(value: object, name: str) -> Share:
    """Reads a threshold that can only be a share, so that 0 and 1 are shares too."""
    problem = f"must be a share from 0 to 100%, such as 95% or 0.95, not {value!r}"
    try:
        amount = _parse_any_amount(value, name, 0)
    except TypeError:
        raise TypeError(f"{option(name)} {problem}") from None
    except OptionError:
        amount = None
    if isinstance(amount, int) and amount <= 1:
        return Share(amount, 1)
    if not isinstance(amount, Share):
        raise OptionError(name, problem)
    return amount


def parse_ratio(value: object, name: str) -> Share:
    """Reads any number from 0 up, as the decimal that it is written as."""
    parts = _split_number(str(value))
    if not parts or parts[2]:
        raise OptionError(name, f"must be a number from 0 up, such as 1.5, not {value!r}")
    return Share(*parts[:2])


def parse_size(value: object, name: str) -> int:
    """Reads a number of bytes, or text such as "256MB" or "1.5GiB"."""
    if not isinstance(value, str):
        return parse_count(value, name)
    parts = _split_number(value)
    unit = parts and _SIZE_UNITS.get(parts[2].lower().removesuffix("b"))
    if not parts or not unit:
        raise OptionError(name, f"must be a size such as 256MB or 2GiB, not {value!r}")
    return parse_count(parts[0] * unit // parts[1], name)


def plural(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def format_size(size: int) -> str:
    for unit, amount in (("GiB", 2**30), ("GB", 10**9), ("MiB", 2**20)):
        if size and size % amount == 0:
            return f"{size // amount} {unit}"
    return f"{size / 10**6:,.1f}".removesuffix(".0") + " MB"


def format_amount(amount: object) -> str:
    """Writes a gap as a person would. A duration that is not round gets three digits."""
    if not isinstance(amount, timedelta):
        return f"{amount:,}" if isinstance(amount, int | float) else str(amount)
    microseconds = amount // MICROSECOND
    fitting = [unit for unit, size in DURATION_UNITS.items() if size <= microseconds]
    for unit in fitting[:2]:
        if microseconds % DURATION_UNITS[unit] == 0 and microseconds < 100 * DURATION_UNITS[unit]:
            return f"{microseconds // DURATION_UNITS[unit]}{unit}"
    unit = fitting[0] if fitting else "s"
    number = microseconds / DURATION_UNITS[unit]
    return (f"{number:.3g}" if number < 999 else f"{number:.0f}") + unit
