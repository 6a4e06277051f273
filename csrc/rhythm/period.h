/* From the gaps between occurrences to a period, in exact integers. */
#ifndef HTK_PERIOD_H
#define HTK_PERIOD_H

#include "base/budget.h"

/* Of more gaps above 0 than this, the longest is taken for an outage and left out. */
#define HTK_FEW_GAPS 10

/* Takes linear time, and reorders `gaps`. None is negative, and their sum fits. */
htk_rhythm htk_rhythm_of(int64_t *gaps, size_t count);

/* The longest silence that is not yet overdue. It is 0, for no limit, unless the rhythm is steady
 * enough and period <= limit <= life. */
int64_t htk_rhythm_limit(htk_rhythm rhythm, const htk_patience *patience);

#endif
