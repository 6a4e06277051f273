"""Finds the years of dates that have none."""

from calendar import isleap
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta

from ..model.parameters import DAY, SECOND

MOST_FILES = 100
HALF_YEAR = 183 * DAY
FURTHEST_ZONE = timedelta(hours=14)  # A time with no zone may be so far ahead of UTC.
_FIRST_DAY = date(1970, 1, 1).toordinal()


def midnight(day: date) -> int:
    return (day.toordinal() - _FIRST_DAY) * DAY


def _year(ticks: int) -> int:
    return date.fromordinal(_FIRST_DAY + ticks // DAY).year


class Years:
    """Gives a year to each of a file's dates: the one that puts it nearest to the last."""

    def __init__(self, given: int | None, known: list[int]) -> None:
        """Keeps in `known` the ticks of the last time, then of each recent file's first."""
        self._given = given
        self._known = known
        self._day: date | None = None
        self._start: int | None = None  # That day began at these ticks.
        self.expects_leap_day = False
        self.first: int | None = None
        """The file's first date was given this year."""

    @staticmethod
    def _among(years: Iterable[int], day: date, time: int) -> list[int]:
        """Moves a day of LEAP_YEAR to each of these years that has it, and returns the ticks."""
        days = (date(year, day.month, 1) + timedelta(day.day - 1) for year in years)
        return [midnight(each) + time for each in days if each.month == day.month]

    def _near(self, ticks: int, day: date, time: int) -> int | None:
        year = _year(ticks)
        choices = self._among(range(max(year - 1, 1), min(year + 2, 10_000)), day, time)
        # A 29 February in the wrong year gets None, as it would drag all later dates along.
        near = (each for each in choices if abs(each - ticks) <= HALF_YEAR)
        return min(near, key=lambda each: abs(each - ticks), default=None)

    def _opening(self, day: date, time: int) -> int | None:
        for first in self._known[1:]:  # A file may be read again, long after its start.
            if self._near(first, day, time) == first:
                return first
        if self._known:
            return self._near(self._known[0], day, time)
        if self._given:
            return max(self._among([self._given], day, time), default=None)
        now = datetime.now(UTC) + FURTHEST_ZONE
        years = [*range(now.year - 9, now.year + 1)]
        if self.expects_leap_day:
            years = [year for year in years if isleap(year + 1 if day.month > 2 else year)]
        choices = self._among(years, day, time)
        return max(ticks for ticks in choices if ticks <= now.timestamp() * SECOND)

    def start_of(self, day: date, time: int) -> int | None:
        """Returns the ticks at which the next row's day began, if that day exists in its year."""
        if day == self._day:
            return self._start
        if self._start is not None:
            ticks = self._near(self._start, day, time)
        elif (ticks := self._opening(day, time)) and ticks not in self._known[1:]:
            self._known[:] = [ticks, ticks, *self._known[1:MOST_FILES]]
        if ticks is None:
            return None
        self._known[:1] = [ticks]
        self._day, self._start, self.first = day, ticks - time, self.first or _year(ticks - time)
        return self._start
