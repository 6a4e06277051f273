#include "rhythm/period.h"

__extension__ typedef __int128 wide;

/* The shortest gap such that those up to its length add up to `need`, which is from 1 to their
 * sum. Halving the range of values, not of places, bounds the passes whatever the order. */
static int64_t gap_reaching(int64_t *gaps, size_t count, int64_t need) {
    for (;;) {
        int64_t low = gaps[0], high = gaps[0];
        for (size_t i = 1; i < count; i++) {
            low = HTK_MIN(low, gaps[i]);
            high = HTK_MAX(high, gaps[i]);
        }
        if (low == high) return low;
        int64_t middle = low + (high - low) / 2, sum = 0;
        size_t shorter = 0;
        for (size_t i = 0; i < count; i++) {
            int64_t gap = gaps[i], is_shorter = gap <= middle;
            gaps[i] = gaps[shorter];
            gaps[shorter] = gap;
            shorter += (size_t)is_shorter;
            sum += gap & -is_shorter;
        }
        if (sum >= need) {
            count = shorter;
        } else {
            gaps += shorter;
            count -= shorter;
            need -= sum;
        }
    }
}

static int is_steady(int64_t gap, int64_t period) {
    return (gap - period <= period / 5) & (period - gap <= period / 5);
}

htk_rhythm htk_rhythm_of(int64_t *gaps, size_t count) {
    htk_rhythm rhythm = {0, 0, 0};
    int64_t longest = 0;
    size_t above_zero = 0;
    for (size_t i = 0; i < count; i++) {
        rhythm.life += gaps[i];
        longest = HTK_MAX(longest, gaps[i]);
        above_zero += gaps[i] != 0;
    }
    if (!above_zero) return rhythm;
    /* The outage can stay in the array: half of the life is reached without it. */
    int64_t outage = above_zero > HTK_FEW_GAPS ? longest : 0;
    rhythm.life -= outage;
    rhythm.period = gap_reaching(gaps, count, rhythm.life - rhythm.life / 2);
    for (size_t i = 0; i < count; i++)
        rhythm.steady += is_steady(gaps[i], rhythm.period) ? gaps[i] : 0;
    if (is_steady(outage, rhythm.period)) rhythm.steady -= outage;
    return rhythm;
}

int64_t htk_rhythm_limit(htk_rhythm rhythm, const htk_patience *patience) {
    /* The limit is limit / unit. */
    wide unit = patience->periods[0] ? patience->periods[1] : 1;
    wide limit = patience->periods[0] ? (wide)patience->periods[0] * rhythm.period : patience->gap;
    if (limit < rhythm.period * unit || limit > rhythm.life * unit) return 0;
    if ((wide)rhythm.steady * patience->steadiness[1] < (wide)rhythm.life * patience->steadiness[0])
        return 0;
    return (int64_t)(limit / unit);
}
