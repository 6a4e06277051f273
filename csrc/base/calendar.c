#include "base/calendar.h"

int64_t htk_calendar_step(const htk_calendar *calendar, int64_t time) {
    return htk_step_of(calendar, time);
}

void htk_shifts_apply(const htk_shift *shifts, size_t shift_count, const int64_t *times,
                      int32_t *offsets, size_t count) {
    for (size_t i = 0; i < count; i++) offsets[i] = htk_offset_at(shifts, shift_count, times[i]);
}
