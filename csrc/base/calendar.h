/* Cuts time into steps: for `every`, and for the idle steps that a query skips. */
#pragma once

#include "htkrimp.h"

#define HTK_SECOND INT64_C(1000000) /* Only times in microseconds have offsets. */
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

/* Counts from 0, and takes the years as above. */
static inline int htk_day_of_month(int64_t days_since_1970) {
    int64_t of_century = (4 * (days_since_1970 + 719468) + 3) % 146097 / 4;
    int64_t of_year = (4 * of_century + 3) % 1461 / 4;
    return (int)((5 * of_year + 2) % 153 / 5);
}

/* Returns what a clock that is `offset` seconds ahead of UTC shows at `time`. */
static inline int64_t htk_wall_time(int64_t time, int32_t offset) {
    return time + offset * HTK_SECOND;
}
