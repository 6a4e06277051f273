#include "base/period.h"

#define CYCLES 4
#define WEEK_SLOTS (HTK_WEEK / HTK_SLOT)
#define OUTAGE_SLOTS (8 * HTK_DAY / HTK_SLOT) /* In so long a silence the item did not live. */

static size_t word_of(int64_t slot) { return (uint64_t)slot / 64 % HTK_RING_WORDS; }

void htk_weeks_mark(htk_weeks *weeks, int64_t time) {
    int64_t slot = htk_floor_divide(time, HTK_SLOT), ahead = slot - weeks->last;
    if (!weeks->came[word_of(weeks->last)] || ahead < -WEEK_SLOTS || ahead > CYCLES * WEEK_SLOTS)
        *weeks = (htk_weeks){.first = slot, .last = slot};
    for (int64_t begun = (weeks->last | 63) + 1; begun <= slot; begun += 64)
        weeks->came[word_of(begun)] = 0;
    weeks->came[word_of(slot)] |= (uint64_t)1 << (slot & 63);
    weeks->last = HTK_MAX(weeks->last, slot);
}

/* Counts the empty slots from this one on. */
static int64_t empty_from(const htk_weeks *weeks, int64_t from) {
    for (int64_t slot = from; slot <= weeks->last; slot = (slot | 63) + 1) {
        uint64_t bits = weeks->came[word_of(slot)] >> (slot & 63);
        if (bits) return slot + HTK_TRAILING_ZEROS(bits) - from;
    }
    return INT64_MAX;
}

int64_t htk_weeks_wait(const htk_weeks *weeks, int64_t time, int64_t skipped) {
    int64_t from = htk_floor_divide(time + skipped, HTK_SLOT) + 1, count = 0;
    int64_t cycle = from - weeks->first > WEEK_SLOTS ? WEEK_SLOTS : HTK_DAY / HTK_SLOT;
    int64_t longest = 0, second = 0;
    for (int64_t then = from - cycle; then >= from - CYCLES * cycle; then -= cycle) {
        if (then <= weeks->first) break;
        int64_t empty = empty_from(weeks, then);
        if (empty > WEEK_SLOTS) continue;
        if (empty && empty_from(weeks, then + empty - OUTAGE_SLOTS) == OUTAGE_SLOTS) continue;
        second = HTK_MAX(second, HTK_MIN(longest, empty));
        longest = HTK_MAX(longest, empty);
        count++;
    }
    return count ? (from + (count > 2 ? second : longest)) * HTK_SLOT - time : 0;
}

int64_t htk_weeks_limit(const htk_weeks *weeks, int64_t time, int64_t period, int64_t limit) {
    if (period > HTK_WEEK) return limit;
    int64_t skipped = HTK_MIN(limit / 2, HTK_MAX(HTK_LEEWAY, period / 8));
    int64_t wait = htk_weeks_wait(weeks, time, skipped);
    /* A wait of about a period is no rest, and must not hold up the alert for a quick item. */
    if (wait - skipped <= HTK_MIN(period + period / 5, HTK_HOUR) + HTK_SLOT) return limit;
    return HTK_MAX(limit, wait + HTK_MAX(HTK_GRACE, HTK_MIN(limit - period, period / 4)));
}
