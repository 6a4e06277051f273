"""A limit on silence that is written in an item's own periods, and how steady these must be."""

import re
from typing import Any, NamedTuple

from .errors import OptionError
from .parameters import Amount, Share, parse_amount


class Periods(NamedTuple):
    """An exact number of periods, from "3x" or "2.5x"."""

    numerator: int
    denominator: int = 1

    def __str__(self) -> str:
        return f"{self.numerator / self.denominator:g}x"


USUAL_LIMIT = Periods(3)


class RhythmLimits(NamedTuple):
    """How long an itemset may be silent, and how steady it must be for that to count."""

    limit: int | Periods  # ticks, or periods
    steadiness: Share


def parse_limit(value: Any, name: str) -> Amount | Periods | None:
    """Reads a gap of any kind, or a number of periods."""
    if not isinstance(value, str) or not value.strip().lower().endswith("x"):
        return parse_amount(value, name)
    match = re.fullmatch(r"0*([1-9]\d{0,8})(?:\.(\d{1,9}))? ?x", value.strip().lower(), re.A)
    if not match:
        raise OptionError(name, f"in periods must be 1x or more, such as 3x or 2.5x, not {value!r}")
    decimals = (match[2] or "").rstrip("0")
    return Periods(int(match[1] + decimals), 10 ** len(decimals))
