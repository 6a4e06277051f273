/* From the gaps between occurrences to a period, in exact integers. */
#ifndef HTK_PERIOD_H
#define HTK_PERIOD_H

#include "base/summary.h"

/* Finds a rhythm in linear time, and reorders `gaps`. None may be negative or overflow a sum. */
htk_rhythm htk_rhythm_of(int64_t *gaps, size_t count);

/* Returns the longest silence that is not yet overdue. It is 0, for no limit, unless the rhythm is
 * steady enough and period <= limit <= life. */
int64_t htk_allowed_silence(htk_rhythm rhythm, const htk_rhythm_limits *limits);

/* Bounds htk_allowed_silence from below, going by the summary of two or more occurrences. */
int64_t htk_least_limit(const htk_summary *summary, const htk_rhythm_limits *limits);

void htk_sieve_add(htk_sieve *sieve, htk_clock clock, const int32_t *tids, size_t count);

#endif
