#include "base/calendar.h"

static int32_t offset_at(const htk_shift *shifts, size_t count, int64_t time) {
    if (!count) return 0;
    size_t low = 0;
    for (size_t high = count; low + 1 < high;) {
        size_t middle = low + (high - low) / 2;
        *(shifts[middle].from <= time ? &low : &high) = middle;
    }
    return shifts[low].offset;
}

int64_t htk_calendar_step(const htk_calendar *calendar, int64_t time) {
    int32_t offset = offset_at(calendar->shifts, calendar->shift_count, time);
    return htk_floor_divide(htk_wall_time(time, offset) - calendar->anchor, calendar->step);
}

void htk_shifts_apply(const htk_shift *shifts, size_t shift_count, const int64_t *times,
                      int32_t *offsets, size_t count) {
    for (size_t i = 0; i < count; i++) offsets[i] = offset_at(shifts, shift_count, times[i]);
}
