"""Whole arrays of times: reading the plain spellings, and arithmetic on them."""

from array import array
from datetime import tzinfo

from ..model.clock import Clock
from ..model.zones import zone_shifts
from .binding import ffi, ints, lib, zeros

NEVER: int = lib.HTK_NEVER
"""It is before every time, and stands for one that could not be read."""


def read_times(lines: bytes, clock: Clock) -> "tuple[array[int], array[int], int]":
    """The ticks and offsets of numbers or ISO 8601 dates, and how many lines are something else."""
    spelling = {
        "number": lib.HTK_WHOLE_NUMBERS if clock.scale == 1 else lib.HTK_MILLIONTHS,
        "naive": lib.HTK_NAIVE_DATES,
        "aware": lib.HTK_ZONED_DATES,
    }[clock.kind]
    count = lines.count(b"\n")
    times, offsets = zeros("q", count), zeros("i", count)
    unread = lib.htk_read_times(lines, len(lines), spelling, ints(times), ints(offsets), count)
    return times, offsets, unread


def rescale(times: "array[int]", multiplier: int = 1, divisor: int = 1, shift: int = 0) -> bool:
    """Changes all of them in place, unless one would have a fraction or be out of range."""
    return bool(lib.htk_rescale_times(ints(times), len(times), multiplier, divisor, shift))


def time_range(times: "array[int]") -> tuple[int, int] | None:
    """The earliest and the latest, if there is any."""
    found = ffi.new("int64_t[2]")
    return (found[0], found[1]) if lib.htk_time_range(ints(times), len(times), found) else None


def offsets_in(zone: tzinfo, times: "array[int]") -> "array[int]":
    """The seconds by which the zone is ahead of UTC at each of these instants."""
    offsets = zeros("i", len(times))
    if span := time_range(times):
        shifts = ffi.new("htk_shift[]", zone_shifts(zone, *span))
        lib.htk_shifts_apply(shifts, len(shifts), ints(times), ints(offsets), len(times))
    return offsets
