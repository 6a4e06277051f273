/* From the gaps between occurrences to a period, in exact integers. */
#ifndef HTK_PERIOD_H
#define HTK_PERIOD_H

#include "base/budget.h"

/* Takes linear time, and reorders `gaps`. None is negative, and their sum fits. */
htk_rhythm htk_rhythm_of(int64_t *gaps, size_t count);

/* The longest silence that is not yet overdue. It is 0, for no limit, unless the rhythm is steady
 * enough and period <= limit <= life. */
int64_t htk_rhythm_limit(htk_rhythm rhythm, const htk_patience *patience);

/* What a limit is at least, if there is one, going by the summary of two or more occurrences. */
int64_t htk_least_limit(const htk_summary *summary, const htk_patience *patience);

#define HTK_SIEVE_BITS 9

/* Finds the same rhythm in constant memory, from the same gaps shown to it several times. Each pass
 * narrows the range in which the period lies, and the last adds up the steady gaps. */
typedef struct {
    htk_rhythm rhythm;
    int64_t longest, outage, above_zero;
    int64_t low, high, below; /* the range, and the sum of the gaps under it */
    int shift;
    int64_t sums[1 << HTK_SIEVE_BITS]; /* of the gaps in equal parts of the range */
} htk_sieve;

/* The summary's longest gap is above 0. */
void htk_sieve_begin(htk_sieve *sieve, const htk_summary *summary);
void htk_sieve_add(htk_sieve *sieve, const int64_t *gaps, size_t count);
/* Ends a pass. Returns whether the rhythm is now known. */
int htk_sieve_end_pass(htk_sieve *sieve);

#endif
