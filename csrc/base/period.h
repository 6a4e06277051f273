/* Turns the gaps between occurrences into a period and a limit, in exact integers. */
#pragma once

#include "base/calendar.h"
#include "base/summary.h"

/* Finds a rhythm in linear time, and reorders `gaps`. None may be negative or overflow a sum. */
htk_rhythm htk_rhythm_of(int64_t *gaps, size_t count);

/* Returns the longest silence that is not yet overdue. It is 0, for no limit, unless the rhythm is
 * steady enough and period <= limit <= life. */
int64_t htk_allowed_silence(htk_rhythm rhythm, const htk_rhythm_limits *limits);

/* Bounds htk_allowed_silence from below, going by the summary of two or more occurrences. */
int64_t htk_least_limit(const htk_summary *summary, const htk_rhythm_limits *limits);

void htk_sieve_add(htk_sieve *sieve, htk_clock clock, const int32_t *tids, size_t count);

/* ---- weeks.c: when an item came in the last four weeks, and so rests. Times are local. ---- */

#define HTK_HOUR (3600 * HTK_SECOND)
#define HTK_WEEK (7 * HTK_DAY)
#define HTK_SLOT (HTK_HOUR / 6)
#define HTK_LEEWAY (HTK_HOUR + HTK_SLOT)      /* Daylight saving can move a run this far. */
#define HTK_GRACE (HTK_LEEWAY + 2 * HTK_SLOT) /* A run that is this late has been missed. */
#define HTK_RING_WORDS 64 /* These hold four weeks, and the word that is being filled. */

/* All zero is an item that has not come. */
typedef struct {
    int64_t first, last;           /* It came first and last in the slots with these numbers. */
    uint64_t came[HTK_RING_WORDS]; /* This ring has a bit for each slot. */
} htk_weeks;

void htk_weeks_mark(htk_weeks *weeks, int64_t time);
/* Returns how long after `time` the item is next expected, or 0 if that is unknown. It stayed away
 * for that long in half of the last four weeks, or in its first week of the last four days. Runs in
 * the first `skipped` of that wait are taken for part of the one at `time`. */
int64_t htk_weeks_wait(const htk_weeks *weeks, int64_t time, int64_t skipped);
/* Returns the longest silence from `time` that is not overdue: the limit, or more for a rest. */
int64_t htk_weeks_limit(const htk_weeks *weeks, int64_t time, int64_t period, int64_t limit);
