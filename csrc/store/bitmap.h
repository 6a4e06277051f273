/* In the bitmap container, bit t stands for the local tid t, so bit 0 is never set. */
#pragma once

#include "base/kernels.h"
#include "base/summary.h"

/* An item in at least one row of this many gets a bitmap. At 32 it is as large as the array, but
 * it is faster well beyond that. */
#define HTK_BITMAP_DENSITY 48

static inline size_t htk_bitmap_words(size_t length) {
    return HTK_ROUND_UP(length / 64 + 1, HTK_WORD_GROUP);
}

static inline void htk_bitmap_set(uint64_t *bits, uint32_t tid) {
    bits[tid >> 6] |= UINT64_C(1) << (tid & 63);
}

/* These give the nearest set bit at or below `position`, and at or above it. One must exist. */
static inline int64_t htk_bitmap_below(const uint64_t *bits, int64_t position) {
    int64_t word = position >> 6;
    uint64_t rest = bits[word] << (63 - (position & 63));
    if (rest) return position - HTK_LEADING_ZEROS(rest);
    while (!bits[--word]) {
    }
    return word * 64 + 63 - HTK_LEADING_ZEROS(bits[word]);
}

static inline int64_t htk_bitmap_above(const uint64_t *bits, int64_t position) {
    int64_t word = position >> 6;
    uint64_t rest = bits[word] >> (position & 63);
    if (rest) return position + HTK_TRAILING_ZEROS(rest);
    while (!bits[++word]) {
    }
    return word * 64 + HTK_TRAILING_ZEROS(bits[word]);
}

void htk_bitmap_set_range(uint64_t *bits, uint32_t first, uint32_t last);
/* Counts the runs of consecutive tids, and stops once they pass `enough`. */
size_t htk_bitmap_runs(const uint64_t *bits, size_t words, size_t enough);
/* Counts the tids from `first` to `last`. */
uint32_t htk_bitmap_count(const htk_kernels *kernels, const uint64_t *bits, int64_t first,
                          int64_t last);
/* Returns the first tid from `tid` on that a gap longer than `length` follows, or else `last`. */
int64_t htk_bitmap_find_gap(const htk_kernels *kernels, const uint64_t *bits, htk_clock clock,
                            int64_t tid, int64_t last, int64_t length);
/* Summarizes a bitmap with `count` > 0 tids. Gaps up to `floor` are not looked for. */
htk_summary htk_bitmap_summarize(const htk_kernels *kernels, const uint64_t *bits, size_t words,
                                 uint32_t count, htk_clock clock, int64_t floor);
