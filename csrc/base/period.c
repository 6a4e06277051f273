#include "base/period.h"

#include "base/sort.h"

#define FEW_GAPS 10

/* Returns the gap that is left out of the life, or 0. It need not be taken out of the search for
 * the period: half of the life is reached without it. */
static int64_t outage_of(int64_t longest, int64_t above_zero) {
    return above_zero > FEW_GAPS ? longest : 0;
}

/* Returns the gap if it is a steady one, or else 0. A branch here would be mispredicted. */
static int64_t if_steady(int64_t gap, int64_t period) {
    return gap & -(int64_t)((gap - period <= period / 5) & (period - gap <= period / 5));
}

htk_rhythm htk_rhythm_of(int64_t *gaps, size_t count) {
    htk_rhythm rhythm = {0, 0, 0};
    int64_t longest = 0, above_zero = 0;
    for (size_t i = 0; i < count; i++) {
        rhythm.life += gaps[i];
        longest = HTK_MAX(longest, gaps[i]);
        if (gaps[i]) above_zero++;
    }
    if (!above_zero) return rhythm;
    int64_t outage = outage_of(longest, above_zero);
    rhythm.life -= outage;
    rhythm.period = htk_select_by_sum(gaps, count, rhythm.life - rhythm.life / 2);
    for (size_t i = 0; i < count; i++) rhythm.steady += if_steady(gaps[i], rhythm.period);
    rhythm.steady -= if_steady(outage, rhythm.period);
    return rhythm;
}

int64_t htk_allowed_silence(htk_rhythm rhythm, const htk_rhythm_limits *limits) {
    /* The limit is limit / unit. */
    htk_int128 unit = limits->periods[0] ? limits->periods[1] : 1;
    htk_int128 limit =
        limits->periods[0] ? (htk_int128)limits->periods[0] * rhythm.period : limits->gap;
    if (limit < rhythm.period * unit || limit > rhythm.life * unit) return 0;
    if ((htk_int128)rhythm.steady * limits->steadiness[1] <
        (htk_int128)rhythm.life * limits->steadiness[0])
        return 0;
    return (int64_t)(limit / unit);
}

int64_t htk_least_limit(const htk_summary *summary, const htk_rhythm_limits *limits) {
    if (!limits->periods[0]) return limits->gap;
    /* Half of the life is in gaps no longer than the period. */
    int64_t life = summary->last - summary->first - summary->longest;
    int64_t period = HTK_MAX(life / 2 / (summary->support - 1), 1);
    htk_int128 limit = (htk_int128)limits->periods[0] * period / limits->periods[1];
    return (int64_t)HTK_MIN(limit, INT64_MAX);
}

static void narrow_to(htk_sieve *sieve, int64_t low, int64_t high) {
    const int64_t parts = sizeof sieve->sums / sizeof *sieve->sums;
    sieve->seen = sieve->longest = sieve->above_zero = 0;
    sieve->low = low;
    sieve->high = high;
    for (sieve->shift = 0; (high - low) >> sieve->shift >= parts;) sieve->shift++;
    memset(sieve->sums, 0, sizeof sieve->sums);
}

void htk_sieve_begin(htk_sieve *sieve, int64_t longest) {
    sieve->rhythm = (htk_rhythm){0, 0, 0};
    sieve->below = 0;
    narrow_to(sieve, 0, longest);
}

void htk_sieve_add(htk_sieve *sieve, htk_clock clock, const int32_t *tids, size_t count) {
    if (count && !sieve->seen) sieve->first = sieve->last = htk_clock_time(clock, tids[0]);
    const int64_t low = sieve->low, high = sieve->high, shift = sieve->shift;
    const int64_t period = sieve->rhythm.period;
    int64_t last = sieve->last, longest = sieve->longest, above_zero = 0, steady = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t gap = htk_clock_time(clock, tids[i]) - last;
        last += gap;
        longest = HTK_MAX(longest, gap);
        if (gap) above_zero++;
        if (period)
            steady += if_steady(gap, period);
        else if (gap >= low && gap <= high)
            sieve->sums[(gap - low) >> shift] += gap;
    }
    sieve->seen += (int64_t)count;
    sieve->last = last;
    sieve->longest = longest;
    sieve->above_zero += above_zero;
    sieve->rhythm.steady += steady;
}

int htk_sieve_end_pass(htk_sieve *sieve) {
    htk_rhythm *rhythm = &sieve->rhythm;
    if (!sieve->above_zero) return 1;
    int64_t outage = outage_of(sieve->longest, sieve->above_zero), part = 0;
    rhythm->life = sieve->last - sieve->first - outage;
    if (rhythm->period) {
        rhythm->steady -= if_steady(outage, rhythm->period);
        return 1;
    }
    int64_t last_part = (sieve->high - sieve->low) >> sieve->shift;
    while (part < last_part && sieve->below + sieve->sums[part] < rhythm->life - rhythm->life / 2)
        sieve->below += sieve->sums[part++];
    int64_t low = sieve->low + (part << sieve->shift);
    int64_t width = HTK_MIN(sieve->high - low, ((int64_t)1 << sieve->shift) - 1);
    narrow_to(sieve, low, low + width);
    if (!width) rhythm->period = HTK_MAX(low, 1);
    return 0;
}
