#include "base/calendar.h"
#include "base/sort.h"

static int32_t offset_at(const htk_shift *shifts, size_t count, int64_t time) {
    return count ? shifts[htk_last_up_to(&shifts->from, sizeof *shifts, count, time)].offset : 0;
}

int64_t htk_calendar_step(const htk_calendar *calendar, int64_t time) {
    int32_t offset = offset_at(calendar->shifts, calendar->shift_count, time);
    return htk_floor_divide(htk_wall_time(time, offset) - calendar->anchor, calendar->step);
}

void htk_shifts_apply(const htk_shift *shifts, size_t shift_count, const int64_t *times,
                      int32_t *offsets, size_t count) {
    for (size_t i = 0; i < count; i++) offsets[i] = offset_at(shifts, shift_count, times[i]);
}
