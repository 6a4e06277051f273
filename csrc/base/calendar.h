/* Cutting time into steps: for `every`, and for the idle steps that a query skips. */
#ifndef HTK_CALENDAR_H
#define HTK_CALENDAR_H

#include "htkrimp.h"

#define HTK_SECOND INT64_C(1000000) /* only times in microseconds have offsets */
#define HTK_DAY (86400 * HTK_SECOND)

static inline int64_t htk_floor_divide(int64_t number, int64_t divisor) {
    return number % divisor < 0 ? number / divisor - 1 : number / divisor;
}

/* The date must be valid, and from the year 1 on. Years are taken to start in March, so that leap
 * days come last. */
static inline int64_t htk_days_since_1970(int year, int month, int day) {
    unsigned years = (unsigned)(month < 3 ? year - 1 : year), months = (unsigned)(month + 9) % 12;
    unsigned days = 365 * years + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5;
    return (int64_t)days + day - 719469;
}

/* Returns what a clock that is `offset` seconds ahead of UTC shows at `time`. */
static inline int64_t htk_wall_time(int64_t time, int32_t offset) {
    return time + offset * HTK_SECOND;
}

static inline int32_t htk_offset_at(const htk_shift *shifts, size_t count, int64_t time) {
    if (!count) return 0;
    size_t low = 0;
    for (size_t high = count; low + 1 < high;) {
        size_t middle = low + (high - low) / 2;
        *(shifts[middle].from <= time ? &low : &high) = middle;
    }
    return shifts[low].offset;
}

/* Returns the number of a time's step. Neighbouring steps have neighbouring numbers. */
static inline int64_t htk_step_of(const htk_calendar *calendar, int64_t time) {
    int32_t offset = htk_offset_at(calendar->shifts, calendar->shift_count, time);
    return htk_floor_divide(htk_wall_time(time, offset) - calendar->anchor, calendar->step);
}

#endif
