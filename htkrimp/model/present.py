"""The time at which a query ends: "now", or a date beside times that are seconds since 1970."""

from datetime import UTC, datetime, tzinfo
from typing import Any

from .clock import Clock, Time, plain_time
from .parameters import MICROSECOND, SECOND
from .zones import EPOCH


class Present(datetime):
    """A reading of the clock. Unlike a date that was typed, it suits times of any kind."""


def parse_end(time: Any, name: str) -> Time:
    return Present.now(UTC) if isinstance(time, str) and time == "now" else plain_time(time, name)


def on_clock(time: Time, clock: Clock, zone: tzinfo | None) -> Time:
    """A date with no zone is in `zone`; by default in this machine's, or beside numbers UTC."""
    if isinstance(time, Present) and clock.kind == "naive":
        return time.astimezone(zone).replace(tzinfo=None)
    if not isinstance(time, datetime) or clock.kind != "number":
        return time
    microseconds = (time.replace(tzinfo=time.tzinfo or zone or UTC) - EPOCH) // MICROSECOND
    return microseconds // SECOND if clock.scale == 1 else microseconds / SECOND
