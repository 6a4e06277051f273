"""The core reads whole arrays of times, does arithmetic on them, and cuts time into steps."""

from array import array
from collections.abc import Sequence
from datetime import tzinfo

from ..model.clock import Clock
from ..model.parameters import DAY, SECOND, Amount
from ..model.settings import Settings
from ..model.zones import Shift, mixed_zones, zone_shifts
from .binding import ffi, ints, lib, zeros

NEVER: int = lib.HTK_NEVER
"""NEVER is before every time, and stands for one that could not be read."""


def read_times(lines: bytes, clock: Clock) -> "tuple[array[int], array[int], int]":
    """Returns ticks and offsets for numbers or ISO 8601 dates, and how many lines are neither."""
    spelling = {
        "number": lib.HTK_WHOLE_NUMBERS if clock.scale == 1 else lib.HTK_MILLIONTHS,
        "naive": lib.HTK_NAIVE_DATES,
        "aware": lib.HTK_ZONED_DATES,
    }[clock.kind]
    count = lines.count(b"\n")
    times, offsets = zeros("q", count), zeros("i", count)
    unread = lib.htk_read_times(lines, len(lines), spelling, ints(times), ints(offsets), count)
    return times, offsets, unread


def rescale(times: "array[int]", old_scale: int = 1, scale: int = 1, shift: int = 0) -> bool:
    """Changes all the times in place, unless one would have a fraction or be out of range."""
    return bool(lib.htk_rescale_times(ints(times), len(times), old_scale, scale, shift))


def time_range(times: "array[int]") -> tuple[int, int] | None:
    """Returns the earliest and the latest time, if there is any."""
    found = ffi.new("int64_t[2]")
    return (found[0], found[1]) if lib.htk_time_range(ints(times), len(times), found) else None


def offsets_in(zone: tzinfo, times: "array[int]") -> "array[int]":
    """Returns the seconds by which the zone is ahead of UTC at each of these instants."""
    offsets = zeros("i", len(times))
    if span := time_range(times):
        shifts = ffi.new("htk_shift[]", zone_shifts(zone, *span))
        lib.htk_shifts_apply(shifts, len(shifts), ints(times), ints(offsets), len(times))
    return offsets


class Calendar:
    """A calendar numbers the steps of stored times. Its `pointer` is valid while it lives."""

    def __init__(self, step: int, anchor: int = 0, shifts: Sequence[Shift] = ()) -> None:
        self.step, self.anchor, self.shifts = step, anchor, shifts
        self._shifts = ffi.new("htk_shift[]", list(shifts))
        self.pointer = ffi.new("htk_calendar *", (step, anchor, self._shifts, len(shifts)))

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Calendar, (self.step, self.anchor, self.shifts)

    @classmethod
    def of(
        cls, settings: Settings, clock: Clock, shifts: Sequence[Shift], since: int, step: Amount
    ) -> "Calendar":
        """Cuts the stored times from `since` on into the steps of `skip_idle`."""
        steps = settings.steps(clock, step, "skip_idle")
        if not steps.local or settings.buckets(clock).local:  # Those are local already.
            return cls(steps.length, steps.anchor)
        for shift in shifts:
            day = (shift.since + shift.offset * SECOND) // DAY * DAY
            if shift.since >= since and day - shift.days_back * DAY < steps.floor(day):
                raise mixed_zones(clock.time(shift.since), "skip_idle")
        return cls(steps.length, steps.anchor, shifts)

    def step_of(self, ticks: int) -> int:
        return int(lib.htk_calendar_step(self.pointer, ticks))
