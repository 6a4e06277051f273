/* A summary of gaps is what is stored of each item, and what every tally starts with. */
#pragma once

#include "base/budget.h"

/* A clock maps a partition's local tids, from 1, to times. */
typedef struct {
    int64_t base;
    const int64_t *times; /* An untimed stream has NULL. */
    int64_t pace;         /* Unless it is 0, each time is this much after the one before it. */
} htk_clock;

static inline htk_clock htk_clock_of(int64_t base, const int64_t *times, size_t rows) {
    int64_t pace = times && rows > 1 ? times[1] - times[0] : 0;
    for (size_t i = 2; pace && i < rows; i++)
        if (times[i] - times[i - 1] != pace) pace = 0;
    return (htk_clock){base, times, HTK_MAX(pace, 0)};
}

static inline int64_t htk_clock_time(htk_clock clock, int64_t tid) {
    return clock.times ? clock.times[tid - 1] : clock.base + tid;
}

static inline void htk_summary_join(htk_summary *into, htk_summary later) {
    into->longest = HTK_MAX(into->longest, later.longest);
    if (!later.support) return;
    if (into->support)
        into->longest = HTK_MAX(into->longest, later.first - into->last);
    else
        into->first = later.first;
    into->last = later.last;
    into->support += later.support;
}

static inline int64_t htk_regularity(const htk_summary *summary, int64_t start, int64_t end) {
    if (!summary->support) return end - start;
    int64_t ends = HTK_MAX(summary->first - start, end - summary->last);
    return HTK_MAX(ends, summary->longest);
}

static inline htk_summary htk_summary_shifted(htk_summary summary, int64_t shift) {
    summary.first += shift;
    summary.last += shift;
    return summary;
}
