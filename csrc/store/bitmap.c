#include "store/bitmap.h"

/* From this gap on, leaping by the gap beats looking at every word. */
#define LEAPING_GAP 160

void htk_bitmap_set_range(uint64_t *bits, uint32_t first, uint32_t last) {
    uint64_t from_first = ~UINT64_C(0) << (first & 63);
    for (size_t word = first >> 6; word < last >> 6; word++) {
        bits[word] |= from_first;
        from_first = ~UINT64_C(0);
    }
    bits[last >> 6] |= from_first & ~UINT64_C(0) >> (63 - (last & 63));
}

size_t htk_bitmap_runs(const uint64_t *bits, size_t words, size_t enough) {
    size_t runs = 0;
    uint64_t carry = 0;
    for (size_t i = 0; i < words && runs <= enough; i++) {
        for (uint64_t starts = bits[i] & ~(bits[i] << 1 | carry); starts; starts &= starts - 1)
            runs++;
        carry = bits[i] >> 63;
    }
    return runs;
}

/* The nearest set bit at or below `position`, and at or above it. One must exist. */
static inline int64_t one_below(const uint64_t *bits, int64_t position) {
    int64_t word = position >> 6;
    uint64_t rest = bits[word] << (63 - (position & 63));
    if (rest) return position - HTK_LEADING_ZEROS(rest);
    while (!bits[--word]) {
    }
    return word * 64 + 63 - HTK_LEADING_ZEROS(bits[word]);
}

static inline int64_t one_above(const uint64_t *bits, int64_t position) {
    int64_t word = position >> 6;
    uint64_t rest = bits[word] >> (position & 63);
    if (rest) return position + HTK_TRAILING_ZEROS(rest);
    while (!bits[++word]) {
    }
    return word * 64 + HTK_TRAILING_ZEROS(bits[word]);
}

/* Only a gap that beats the longest so far matters. So look that far ahead and step back to a set
 * bit: unless this lands where it started, everything in between is skipped. */
static int64_t longest_in_tids(const htk_kernels *kernels, const uint64_t *bits, int64_t tid,
                               int64_t last, int64_t longest) {
    if (tid < last) longest = HTK_MAX(longest, 1);
    while (last - tid > longest) {
        int64_t stop = last;
        if (longest < LEAPING_GAP) {
            int64_t word = (int64_t)kernels->skip_to_hole(bits, (size_t)tid >> 6, (size_t)last >> 6,
                                                          (unsigned)HTK_MIN(longest, 64));
            if (word * 64 > tid) tid = one_below(bits, word * 64);
            stop = word * 64 + 64;
        }
        while (tid < stop && last - tid > longest) {
            int64_t next = one_below(bits, tid + longest);
            if (next == tid) {
                next = one_above(bits, tid + longest + 1);
                longest = next - tid;
            }
            tid = next;
        }
    }
    return longest;
}

/* The same with times, where how far to look ahead is guessed, and corrected as it goes. */
static int64_t longest_in_times(const uint64_t *bits, htk_clock clock, int64_t tid, int64_t last,
                                int64_t longest) {
    int64_t reach = 64;
    while (tid < last) {
        int64_t time = clock.times[tid - 1], ahead = HTK_MIN(tid + reach, last);
        int64_t elapsed = clock.times[ahead - 1] - time;
        if (elapsed > longest && reach > 1) {
            reach /= 2;
            continue;
        }
        if (elapsed < longest / 2) reach = HTK_MIN(2 * reach, last);
        int64_t next = one_below(bits, ahead);
        if (next == tid) next = one_above(bits, ahead);
        longest = HTK_MAX(longest, clock.times[next - 1] - time);
        tid = next;
    }
    return longest;
}

htk_summary htk_bitmap_summarize(const htk_kernels *kernels, const uint64_t *bits, size_t words,
                                 uint32_t count, htk_clock clock, int64_t floor) {
    int64_t first = one_above(bits, 0), last = one_below(bits, (int64_t)words * 64 - 1);
    int64_t longest = clock.times ? longest_in_times(bits, clock, first, last, floor)
                                  : longest_in_tids(kernels, bits, first, last, floor);
    return (htk_summary){count, htk_clock_time(clock, first), htk_clock_time(clock, last), longest};
}
