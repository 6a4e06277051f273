"""`reorder`: how long rows are held so that they can be put in time order."""

from datetime import timedelta
from functools import partial

from .clock import MOST_SECONDS, Clock, Time, not_seconds
from .errors import advice, option
from .keywords import Option
from .parameters import SECOND, Amount, format_amount, parse_amount

REORDER = Option(
    partial(parse_amount, shares=False),
    "hold rows this long (10s), and take them in time order",
    "DELAY",
)


def clock_to_hold(first: Time) -> Clock:
    """For held times, which cannot be rewritten when a fraction comes: so it has room for one."""
    if not isinstance(first, int | float):
        return Clock.for_time(first)
    return Clock("number", SECOND if abs(first) < MOST_SECONDS else 1)


def held_ticks(length: Amount | None, clock: Clock, name: str) -> int:
    """A length of time on such a clock, or 0 for none."""
    if isinstance(length, timedelta) and clock == Clock("number"):
        raise not_seconds(name)
    return 0 if length is None else clock.gap_ticks(length, name)


def too_late(time: Time, newest: Time, reorder: Amount | None) -> str:
    if reorder:
        return (
            f"{time} comes after {newest}, which is later than {option('reorder')}"
            f" ({format_amount(reorder)}) allows"
        )
    return (
        f"times must not decrease, but {time} comes after {newest}:"
        f" {advice(reorder='10s')} waits that long for such rows"
    )
