"""Defines `reorder`, which says how long rows are held so that they can be put in time order."""

from datetime import timedelta
from typing import Any

from .clock import MOST_SECONDS, Clock, not_seconds
from .errors import advice, option
from .keywords import length_option
from .parameters import SECOND, Amount, format_amount

REORDER = length_option("hold rows this long (10s), and take them in time order", "DELAY")


def clock_to_hold(clock: Clock, first: int) -> Clock:
    """Held times cannot be rewritten when a fraction comes, so their clock has room for one."""
    has_room = clock.kind == "number" and abs(first) < MOST_SECONDS * clock.scale
    return clock._replace(scale=SECOND) if has_room else clock


def held_ticks(length: Amount | None, clock: Clock, name: str) -> int:
    """Returns a length of time in the ticks of a hold's clock, or 0 for None."""
    if isinstance(length, timedelta) and clock == Clock("number"):
        raise not_seconds(name)
    return 0 if length is None else clock.gap_ticks(length, name)


def too_late(time: Any, newest: Any, reorder: Amount | None, from_reader: bool = False) -> str:
    """Says why a row is refused. It suggests no delay, as a row further on may be later still."""
    cause = (
        f"times must not decrease, but {time} comes after {newest}:"
        f" {option('reorder')} takes the longest that any row is late"
    )
    if reorder:
        cause = (
            f"{time} comes after {newest}, which is later than {option('reorder')}"
            f" ({format_amount(reorder)}) allows"
        )
    if not from_reader:
        return cause
    return (
        f"{cause}; {advice(allow_late=True)} gives it the newest time,"
        f" and {advice(skip_bad_rows=True)} skips such rows"
    )
