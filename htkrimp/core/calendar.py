"""Cutting a stream's time into steps, as `every` does."""

from collections.abc import Sequence

from ..model.clock import Clock
from ..model.parameters import DAY, SECOND, Amount
from ..model.settings import Settings
from ..model.zones import Shift, mixed_zones
from .binding import ffi, lib


class Calendar:
    """Numbers the steps of stored times. `pointer` is an htk_calendar, valid while this lives."""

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
