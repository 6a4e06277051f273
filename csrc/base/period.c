#include "base/period.h"

#include "base/sort.h"

#define FEW_GAPS 10

/* Takes the longest gap out of the life, and returns it, or else 0. It need not be taken out of the
 * search for the period: half of the life is reached without it. */
static int64_t forgive_outage(htk_rhythm *rhythm, int64_t longest) {
    if (rhythm->gaps <= FEW_GAPS) return 0;
    rhythm->gaps--;
    rhythm->life -= longest;
    return longest;
}

/* Takes the gaps in turn, once the period is known. It passes over the outage, and zeroes that. */
static inline void add_if_steady(htk_rhythm *rhythm, int64_t gap, int64_t *outage) {
    int64_t over = gap - rhythm->period, most = rhythm->period / 5;
    if (gap == *outage) {
        *outage = 0;
    } else if (over <= most && -over <= most) {
        rhythm->steady += gap;
        rhythm->steady_gaps++;
        rhythm->most_over = HTK_MAX(rhythm->most_over, over);
        rhythm->most_under = HTK_MAX(rhythm->most_under, -over);
    }
}

htk_rhythm htk_rhythm_of(int64_t *gaps, size_t count) {
    htk_rhythm rhythm = {0};
    int64_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        rhythm.life += gaps[i];
        longest = HTK_MAX(longest, gaps[i]);
        if (gaps[i]) rhythm.gaps++;
    }
    if (!rhythm.gaps) return rhythm;
    int64_t outage = forgive_outage(&rhythm, longest);
    rhythm.period = htk_select(gaps, count, rhythm.life - rhythm.life / 2, 1);
    for (size_t i = 0; i < count; i++) add_if_steady(&rhythm, gaps[i], &outage);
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
    memset(sieve, 0, sizeof *sieve);
    narrow_to(sieve, 0, longest);
}

void htk_sieve_add(htk_sieve *sieve, htk_clock clock, const int32_t *tids, size_t count) {
    if (count && !sieve->seen) sieve->first = sieve->last = htk_clock_time(clock, tids[0]);
    const int64_t low = sieve->low, high = sieve->high, shift = sieve->shift;
    int64_t last = sieve->last, longest = sieve->longest, above_zero = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t gap = htk_clock_time(clock, tids[i]) - last;
        last += gap;
        longest = HTK_MAX(longest, gap);
        if (gap) above_zero++;
        if (sieve->rhythm.period)
            add_if_steady(&sieve->rhythm, gap, &sieve->outage);
        else if (gap >= low && gap <= high)
            sieve->sums[(gap - low) >> shift] += gap;
    }
    sieve->seen += (int64_t)count;
    sieve->last = last;
    sieve->longest = longest;
    sieve->above_zero += above_zero;
}

int htk_sieve_end_pass(htk_sieve *sieve) {
    htk_rhythm *rhythm = &sieve->rhythm;
    if (!sieve->above_zero || rhythm->period) return 1;
    *rhythm = (htk_rhythm){.life = sieve->last - sieve->first, .gaps = sieve->above_zero};
    sieve->outage = forgive_outage(rhythm, sieve->longest);
    int64_t part = 0, last_part = (sieve->high - sieve->low) >> sieve->shift;
    while (part < last_part && sieve->below + sieve->sums[part] < rhythm->life - rhythm->life / 2)
        sieve->below += sieve->sums[part++];
    int64_t low = sieve->low + (part << sieve->shift);
    int64_t width = HTK_MIN(sieve->high - low, ((int64_t)1 << sieve->shift) - 1);
    narrow_to(sieve, low, low + width);
    if (!width) rhythm->period = HTK_MAX(low, 1);
    return 0;
}
