#include "store/bitmap.h"

/* From this gap on, jumping ahead by the gap beats looking at every word. */
#define LONG_GAP 160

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

uint32_t htk_bitmap_count(const htk_kernels *kernels, const uint64_t *bits, int64_t first,
                          int64_t last) {
    size_t word = (size_t)first >> 6, end = (size_t)last >> 6;
    size_t in_groups = (end - word) / HTK_WORD_GROUP * HTK_WORD_GROUP;
    int count = HTK_POPCOUNT(bits[end] << (63 - (last & 63))) -
                HTK_POPCOUNT(bits[word] & ~(UINT64_MAX << (first & 63)));
    if (in_groups) count += (int)kernels->and_count(bits + word, bits + word, in_groups);
    for (word += in_groups; word < end; word++) count += HTK_POPCOUNT(bits[word]);
    return (uint32_t)count;
}

/* Looks as far ahead as a gap may be long, and steps back to a set bit: unless this lands where it
 * started, everything in between is skipped. */
static int64_t find_gap_in_tids(const htk_kernels *kernels, const uint64_t *bits, int64_t tid,
                                int64_t last, int64_t length) {
    while (last - tid > length) {
        int64_t stop = last;
        if (length < LONG_GAP) {
            int64_t word = (int64_t)kernels->skip_to_hole(bits, (size_t)tid >> 6, (size_t)last >> 6,
                                                          (unsigned)HTK_MIN(length, 64));
            if (word * 64 > tid) tid = htk_bitmap_below(bits, word * 64);
            stop = word * 64 + 64;
        }
        for (int64_t next; tid < stop && last - tid > length; tid = next)
            if ((next = htk_bitmap_below(bits, tid + length)) == tid) return tid;
    }
    return last;
}

/* Does the same with times. How far to look ahead is guessed, and corrected along the way. */
static int64_t find_gap_in_times(const uint64_t *bits, const int64_t *times, int64_t tid,
                                 int64_t last, int64_t length) {
    int64_t reach = 64;
    while (tid < last) {
        int64_t time = times[tid - 1], ahead = HTK_MIN(tid + reach, last);
        int64_t elapsed = times[ahead - 1] - time;
        if (elapsed > length && reach > 1) {
            reach /= 2;
            continue;
        }
        if (elapsed <= length / 2) reach = HTK_MIN(2 * reach, last);
        int64_t next = htk_bitmap_below(bits, ahead);
        if (next == tid) next = htk_bitmap_above(bits, ahead);
        if (times[next - 1] - time > length) return tid;
        tid = next;
    }
    return last;
}

int64_t htk_bitmap_find_gap(const htk_kernels *kernels, const uint64_t *bits, htk_clock clock,
                            int64_t tid, int64_t last, int64_t length) {
    if (clock.times) return find_gap_in_times(bits, clock.times, tid, last, length);
    return length < 1 ? tid : find_gap_in_tids(kernels, bits, tid, last, length);
}

htk_summary htk_bitmap_summarize(const htk_kernels *kernels, const uint64_t *bits, size_t words,
                                 uint32_t count, htk_clock clock, int64_t floor) {
    int64_t tid = htk_bitmap_above(bits, 0), last = htk_bitmap_below(bits, (int64_t)words * 64 - 1);
    htk_summary summary = {count, htk_clock_time(clock, tid), htk_clock_time(clock, last), floor};
    while ((tid = htk_bitmap_find_gap(kernels, bits, clock, tid, last, summary.longest)) < last) {
        int64_t time = htk_clock_time(clock, tid);
        tid = htk_bitmap_above(bits, tid + 1);
        summary.longest = htk_clock_time(clock, tid) - time;
    }
    return summary;
}
