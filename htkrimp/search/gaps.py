"""Gaps to suggest: round enough to type, and less than a third above what is needed."""

from collections.abc import Callable
from math import isqrt

from ..model.clock import Clock
from ..model.parameters import DURATION_UNITS, SECOND


def least_gap(short: int, enough: int, suffices: Callable[[int], bool]) -> int:
    """Bisects for a gap in (short, enough] that suffices where seven eighths of it would not."""
    while enough - 1 > short and 7 * enough > 8 * short:
        middle = max(min(isqrt(short * enough), 3 * short), short + 1)
        short, enough = (short, middle) if suffices(middle) else (middle, enough)
    return enough


def _microseconds(ticks: int, clock: Clock) -> int:
    return ticks * SECOND // clock.scale if clock.kind == "number" else ticks


def _in_units(length: int, unit: int) -> int:
    """Returns the number of units, rounded up to two significant digits."""
    number = -(-length // unit)
    step: int = 10 ** max(len(str(number)) - 2, 0)
    return -(-number // step) * step


def round_gap(ticks: int, clock: Clock, as_duration: bool) -> int | str:
    """Rounds a gap up, by at most a seventh.

    >>> round_gap(1234, Clock(), False), round_gap(170_000, Clock("number"), True)
    (1300, '2d')
    """
    if not as_duration:
        return _in_units(ticks, 1)
    length = _microseconds(ticks, clock)
    rounded = ((_in_units(length, size), size, unit) for unit, size in DURATION_UNITS.items())
    return next(
        f"{number}{unit}" for number, size, unit in rounded if 7 * number * size <= 8 * length
    )


def round_step(ticks: int, clock: Clock, as_duration: bool) -> int | str:
    """Returns the largest whole unit, such as "1d" or 100, that is no longer than `ticks`."""
    if not as_duration:
        return int(10 ** (len(str(ticks)) - 1))
    length = _microseconds(ticks, clock)
    return next((f"1{unit}" for unit, size in DURATION_UNITS.items() if size <= length), "1us")
