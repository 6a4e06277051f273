"""Converts users' times and gaps to and from the core's whole-number ticks."""

import operator
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Any, Literal, NamedTuple

from .errors import OptionError, advice, option
from .parameters import MAX_COUNT, MICROSECOND, SECOND, Amount, FloatShare, Share, format_amount
from .zones import EPOCH, WALL_EPOCH, LocalTime, instant_of, offset_at, offset_of

Time = int | float | datetime
Gap = int | float | timedelta
MOST_SECONDS = 10**11
"""This is the year 5138 in epoch seconds, and 1973 in milliseconds."""

Kind = Literal["count", "number", "naive", "aware"]

KIND_NAMES: dict[Kind, str] = {
    "count": "no times",
    "number": "numeric times",
    "naive": "datetimes without a time zone",
    "aware": "datetimes with a time zone",
}
_TIME_NAMES = {"number": "a number", "naive": "a date with no zone", "aware": "a date with a zone"}
_EPOCHS = {"naive": WALL_EPOCH, "aware": EPOCH}


def _bad_time(name: str, problem: str) -> ValueError:
    """A transaction's own time is data, and any other is an option."""
    return ValueError(f"time {problem}") if name == "time" else OptionError(name, problem)


def plain_time(time: Any, name: str = "time") -> Time:
    """Returns a time as an int, a float with a fraction, or a datetime."""
    if type(time) is int or type(time) is datetime:
        return time
    if type(time).__name__ == "datetime64":
        time = time.astype("datetime64[us]").item()
    if time is None or time != time:  # NaN and NaT do not equal themselves.
        raise _bad_time(name, "is missing")
    if isinstance(time, str):
        try:
            return datetime.fromisoformat(time)
        except ValueError:
            problem = f"{time!r} is not an ISO date such as 2024-03-01 or 2024-03-01T09:30"
            raise _bad_time(name, problem) from None
    if isinstance(time, datetime):  # It is of a subclass, such as pandas' Timestamp.
        return datetime.combine(time, time.timetz())
    if isinstance(time, date):
        return datetime(time.year, time.month, time.day)
    if isinstance(time, bool) or not hasattr(time, "__float__"):
        raise TypeError(f"{option(name)} must be a number or a datetime, not {time!r}")
    if hasattr(time, "__index__"):
        return operator.index(time)
    return int(float(time)) if float(time).is_integer() else float(time)


class Day(datetime):
    """A day is a date that was given with no time of day."""


def given_time(time: Any) -> Time:
    """Does as `plain_time` does, but returns a Day for a date alone."""
    plain = plain_time(time)
    if not isinstance(plain, datetime) or isinstance(time, datetime) or ":" in str(time):
        return plain
    return plain if "T" in str(time) else Day.combine(plain, plain.timetz())


def kind_of(time: Time) -> Kind:
    if isinstance(time, datetime):
        return "naive" if time.utcoffset() is None else "aware"
    return "number"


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


def not_seconds(name: str) -> OptionError:
    return OptionError(
        name,
        "takes numeric times as seconds, but these look like milliseconds or finer: pass"
        " datetimes or seconds, or give lengths of time as counts of the times' own unit",
    )


class Steps(NamedTuple):
    """Time is cut into equal steps of ticks, one of which starts at `anchor`."""

    length: int = 1
    anchor: int = 0
    local: bool = False  # This says whether it is local time that is cut.

    def floor(self, ticks: int) -> int:
        return ticks - (ticks - self.anchor) % self.length


class Clock(NamedTuple):
    """A clock says what ticks mean. Without times they are tids, and for datetimes microseconds."""

    kind: Kind = "count"
    scale: int = 1  # One unit of a numeric time has so many ticks.
    local: LocalTime | None = None  # It is set if ticks are local times, as a calendar's are.
    fractions: bool = False  # This says whether some numeric time has a fraction.
    beyond_seconds: bool = False  # This says whether numeric times are too large to be seconds.
    zone: tzinfo | None = None  # Times with no zone are on this one's wall, and held as instants.
    whole_days: bool = False  # If so, a `timezone` is not applied, as the times are dates alone.

    @classmethod
    def naive(cls, timezone: tzinfo | None, times_of_day: bool) -> "Clock":
        """Returns the clock of times with no zone. Dates alone stay whole days apart."""
        if times_of_day:
            return cls("naive", zone=timezone)
        return cls("naive", whole_days=timezone is not None)

    @classmethod
    def for_time(cls, time: Time, timezone: tzinfo | None = None) -> "Clock":
        """Returns the clock of a stream that starts with this time."""
        if kind_of(time) == "naive":
            return cls.naive(timezone, not isinstance(time, Day))
        return cls(kind_of(time), SECOND if isinstance(time, float) else 1)

    def saved(self) -> list[Any]:
        """Beside a `timezone`, a third value says whether there are times of day."""
        zoned = [bool(self.zone)] if self.zone or self.whole_days else []
        return [self.kind, self.scale, *zoned]

    def calendar_zone(self, timezone: tzinfo | None) -> tzinfo | None:
        """Returns the zone that overrules the times' offsets, unless ticks are local already."""
        return self.zone if self.kind == "naive" else timezone

    @property
    def timed(self) -> bool:
        return self.kind != "count"

    @property
    def dated(self) -> bool:
        return self.kind in _EPOCHS

    def check_followed_by(self, later: "Clock") -> None:
        if later.kind != self.kind:
            raise ValueError(
                f"the stream so far has {KIND_NAMES[self.kind]},"
                f" so it cannot go on with {KIND_NAMES[later.kind]}"
            )
        if later.zone != self.zone:
            raise ValueError(
                f"beside {option('timezone')}, times of day cannot be mixed with dates alone,"
                " or with times that htkrimp 0.2.0 stored as they were written"
            )

    def need_times(self, name: str) -> None:
        if not self.timed:
            raise OptionError(name, "needs times, but the transactions have none")

    def ticks(self, time: Time, name: str = "time") -> int:
        ticks = self._instant(time, name)
        return self.local.of(ticks, offset_of(time)) if self.local else ticks

    def rescaled(self, ticks: int, other: "Clock") -> int:
        """Converts ticks of another clock of the same kind, rounding down."""
        return ticks * self.scale // other.scale

    def ticks_after(self, time: Time, previous: int | None, name: str = "time") -> int:
        """The time that came before may put this one in the second pass of a repeated hour."""
        ticks = self.ticks(time, name)
        if self.zone and not self.local and isinstance(time, datetime) and not time.fold:
            return instant_of(self.zone, (time - WALL_EPOCH) // MICROSECOND, previous)
        return ticks

    def _instant(self, time: Time, name: str) -> int:
        if (kind := kind_of(time)) != self.kind:
            example = f": write {time}+00:00" if (kind, self.kind) == ("naive", "aware") else ""
            raise _bad_time(
                name,
                f"({time}) is {_TIME_NAMES[kind]},"
                f" but the stream has {KIND_NAMES[self.kind]}{example}",
            )
        if isinstance(time, datetime) and self.zone:
            return (time.replace(tzinfo=self.zone) - EPOCH) // MICROSECOND
        if isinstance(time, datetime):
            return (time - _EPOCHS[self.kind]) // MICROSECOND
        if abs(time * self.scale) > MAX_COUNT:
            problem = f"{time} is out of range: it must be within {MAX_COUNT // self.scale:,} of 0"
            if self.scale > 1:
                problem += " (a duration or a fraction makes times count as seconds)"
            raise _bad_time(name, problem)
        if self.scale == 1 and isinstance(time, float):
            raise _bad_time(name, f"({time}) must be a whole number, as the stream's times are")
        return round(time * self.scale)

    def time(self, ticks: int) -> Time:
        if self.zone and not self.local:
            offset = offset_at(self.zone, ticks)
            wall = ticks + offset * SECOND
            second_pass = instant_of(self.zone, wall, None) != ticks
            return (WALL_EPOCH + wall * MICROSECOND).replace(fold=int(second_pass))
        if self.local and not self.zone:
            time = (EPOCH + ticks * MICROSECOND).replace(tzinfo=self.local.zone_at(ticks))
            return time if self.kind == "aware" else self._number((time - EPOCH) // MICROSECOND)
        if self.dated:
            return _EPOCHS[self.kind] + ticks * MICROSECOND
        return self._number(ticks)

    def gap(self, ticks: int) -> Gap:
        return timedelta(0, 0, ticks) if self.dated else self._number(ticks)

    def _number(self, ticks: int) -> int | float:
        return ticks / self.scale if ticks % self.scale else ticks // self.scale

    @property
    def gaps_are_ticks(self) -> bool:
        return not self.dated and self.scale == 1

    def check_share(self, amount: Amount, name: str) -> None:
        if isinstance(amount, FloatShare) and self.fractions:
            number = amount.numerator / amount.denominator
            raise OptionError(
                name,
                f"({number:g}) could be a share or a length of time, as the times have fractions:"
                f" write {amount} or {number:g}s",
            )

    def gap_ticks(self, amount: Amount, name: str, span: int = 0) -> int:
        """Resolves a gap. A share is taken of `span`."""
        self.check_share(amount, name)
        if isinstance(amount, Share):
            return max(amount.floor(span), 1)
        if isinstance(amount, int):
            if self.dated:
                raise OptionError(
                    name,
                    f"must be a duration such as {amount}s or {amount}d, not {amount}:"
                    " the times are datetimes",
                )
            return min(amount * self.scale, MAX_COUNT)
        if not self.timed:
            problem = f"is a duration ({format_amount(amount)}), but the stream has no times"
            raise OptionError(name, problem)
        if self.beyond_seconds:
            raise not_seconds(name)
        microseconds = amount // MICROSECOND
        return microseconds if self.dated else microseconds * self.scale // SECOND


class Present(datetime):
    """The present is read from the machine. Unlike a typed date, it suits times of any kind."""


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
