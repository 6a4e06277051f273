/* Numbers the steps of a calendar, and does arithmetic on all the times of a batch. */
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

int htk_rescale_times(int64_t *times, size_t count, int64_t from, int64_t to, int64_t shift) {
    int64_t most = to > from ? HTK_MAX_TIME / HTK_SECOND : HTK_MAX_TIME;
    for (size_t i = 0; i < count; i++)
        if (times[i] != HTK_NEVER &&
            (times[i] > most || times[i] < -most || (to < from && times[i] % HTK_SECOND)))
            return 0;
    for (size_t i = 0; i < count; i++)
        if (times[i] != HTK_NEVER)
            times[i] = (to < from ? times[i] / HTK_SECOND : times[i] * (to / from)) + shift;
    return 1;
}

size_t htk_time_range(const int64_t *times, size_t count, int64_t range[2]) {
    int64_t earliest = HTK_MAX_TIME, latest = HTK_NEVER;
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        if (times[i] == HTK_NEVER) continue;
        earliest = HTK_MIN(earliest, times[i]);
        latest = HTK_MAX(latest, times[i]);
        found++;
    }
    range[0] = earliest;
    range[1] = latest;
    return found;
}
