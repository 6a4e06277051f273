"""Reads time zones as users name them, and finds the instants at which their offsets change."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from itertools import pairwise
from typing import Any, NamedTuple

from .errors import OptionError, advice, option
from .parameters import DAY, MICROSECOND, SECOND

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
WALL_EPOCH = datetime(1970, 1, 1)
_HALF_HOUR = 1800 * SECOND
_STRIDE = 3 * DAY  # No zone has changed twice within this.
_EARLIEST = (datetime(1800, 1, 1, tzinfo=UTC) - EPOCH) // MICROSECOND  # No zone changed before.
_LATEST = (datetime(2200, 1, 1, tzinfo=UTC) - EPOCH) // MICROSECOND  # Later changes are ignored.


class Shift(NamedTuple):
    """See htk_shift."""

    since: int
    offset: int
    days_back: int = 0


def parse_zone(value: Any, name: str = "timezone") -> tzinfo:
    """Reads a name, an offset or a tzinfo. `str` of the zone gives text that is read back as it."""
    if isinstance(value, timezone):
        value = value.utcoffset(None)
    elif isinstance(value, tzinfo):  # The zones of zoneinfo and pytz know their names.
        value = getattr(value, "key", None) or getattr(value, "zone", None) or value
    if isinstance(value, timedelta):
        value = str(timezone(value))
    problem = f"must be a name such as Europe/London or an offset such as +10:00, not {value!r}"
    if not isinstance(value, str):
        raise TypeError(f"{option(name)} {problem}")
    if value.upper() in ("UTC", "Z"):
        return UTC
    if match := re.fullmatch(r"(?:UTC)?([-+])([01]?\d|2[0-3])(?::?([0-5]\d))?", value, re.A):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(-offset if match[1] == "-" else offset)
    from zoneinfo import ZoneInfo

    if value != "localtime":  # On some machines that is a file, which holds the machine's zone.
        with suppress(LookupError, ValueError, OSError):
            return ZoneInfo(value)
    raise OptionError(name, problem)


def mixed_zones(time: object, name: str) -> ValueError:
    return ValueError(
        f"the times are in several zones, and that of {time} puts it in a step of {option(name)}"
        f" that has ended: choose one calendar, as with {advice(timezone='UTC')}"
    )


def offset_of(time: object) -> int:
    """Returns the seconds by which a time is ahead of UTC, or 0 if it has no zone."""
    offset = time.utcoffset() if isinstance(time, datetime) else None
    return offset // timedelta(seconds=1) if offset else 0


def offset_at(zone: tzinfo, ticks: int) -> int:
    instant = EPOCH + min(max(ticks, _EARLIEST), _LATEST) * MICROSECOND
    return offset_of(instant.astimezone(zone))


def zone_shifts(zone: tzinfo, first: int, last: int) -> list[Shift]:
    """Returns the offsets from `first` to `last`. A tzinfo does not list them, so it is asked."""
    since = max(first - DAY, _EARLIEST) // SECOND * SECOND
    shifts = [Shift(since, offset_at(zone, since))]
    if isinstance(zone, timezone):
        return shifts
    for start in range(since, min(last, _LATEST) + 1, _STRIDE):
        before, after = shifts[-1].offset, offset_at(zone, start + _STRIDE)
        if before != after:
            seconds = range(start, start + _STRIDE + 1, SECOND)
            change = seconds[bisect_left(seconds, True, key=lambda t: offset_at(zone, t) == after)]
            # A few zones have put the clock back just after midnight. The day that began stays.
            midnight = (change - 1 + before * SECOND) // DAY * DAY
            shifts.append(Shift(max(change, midnight - after * SECOND), after))
    return shifts


def wall_offsets(zone: tzinfo, wall: int) -> tuple[int, int]:
    """Returns the offsets of a time on the zone's wall, on its first and its second pass."""
    time = (WALL_EPOCH + min(max(wall, _EARLIEST), _LATEST) * MICROSECOND).replace(tzinfo=zone)
    return offset_of(time), offset_of(time.replace(fold=1))


def instant_of(zone: tzinfo, wall: int, previous: int | None) -> int:
    """Returns the instant of a wall time. The row before tells which pass of a repeated hour."""
    first, second = (wall - offset * SECOND for offset in wall_offsets(zone, wall))
    if second <= first or previous is None or abs(previous - first) > DAY:
        return first
    offset = offset_at(zone, previous)
    first_pass, second_pass = wall_offsets(zone, previous + offset * SECOND)
    again = offset == second_pass or previous - first > _HALF_HOUR
    return second if first_pass > second_pass and again else first


class Steady(NamedTuple):
    """A zone has one offset throughout this range of instants."""

    since: int
    until: int
    offset: int


def steady_around(zone: tzinfo, ticks: int, unrepeated: bool) -> Steady:
    """With `unrepeated`, the range leaves out the times that the wall shows twice, even `ticks`."""
    since, until = ticks - DAY, ticks + 30 * DAY
    shifts = zone_shifts(zone, since, until)
    offset = shifts[0].offset
    for before, after in pairwise(shifts):
        repeated = max(before.offset - after.offset, 0) * SECOND if unrepeated else 0
        if after.since <= ticks:
            since, offset = max(since, after.since + repeated), after.offset
        else:
            until = min(until, after.since - repeated)
    return Steady(since, until, offset)


class LocalTime(NamedTuple):
    """Local time is what the clocks of `zone` show, or else those of the stream's own offsets."""

    zone: tzinfo | None
    shifts: tuple[Shift, ...]

    def of(self, ticks: int, own_offset: int = 0) -> int:
        """A time in UTC says nothing of the place, so it gets the stream's offset."""
        if self.zone:
            offset = offset_at(self.zone, ticks)
        else:
            offset = own_offset or self._last_offset(ticks, lambda shift: shift.since)
        return ticks + offset * SECOND

    def zone_at(self, local: int) -> tzinfo:
        if self.zone:
            return self.zone
        offset = self._last_offset(local, lambda shift: shift.since + shift.offset * SECOND)
        return timezone(timedelta(seconds=offset))

    def _last_offset(self, ticks: int, start: Callable[[Shift], int]) -> int:
        place = bisect_right(self.shifts, ticks, key=start)
        return self.shifts[max(place - 1, 0)].offset if self.shifts else 0
