#include "sort.h"

#include <string.h>

#define SHORT_RUN 8

static void sort_by_insertion(htk_keyed *records, size_t count) {
    for (size_t i = 1; i < count; i++) {
        htk_keyed record = records[i];
        size_t at = i;
        for (; at && htk_keyed_before(&record, &records[at - 1]); at--)
            records[at] = records[at - 1];
        records[at] = record;
    }
}

void htk_sort(htk_keyed *records, htk_keyed *spare, size_t count) {
    if (count <= SHORT_RUN) {
        sort_by_insertion(records, count);
        return;
    }
    size_t half = count / 2;
    htk_sort(records, spare, half);
    htk_sort(records + half, spare, count - half);
    if (!htk_keyed_before(&records[half], &records[half - 1])) return;

    const htk_keyed *left = memcpy(spare, records, half * sizeof *records), *left_end = left + half;
    const htk_keyed *right = records + half, *right_end = records + count;
    while (left < left_end && right < right_end) {
        int take_right = htk_keyed_before(right, left);
        *records++ = *(take_right ? right : left);
        right += take_right;
        left += !take_right;
    }
    memcpy(records, left, (size_t)(left_end - left) * sizeof *records);
}

int64_t htk_select(int64_t *values, size_t count, size_t rank) {
    /* Halving the range of values, not of places, bounds the passes at 64 whatever the order. */
    for (;;) {
        int64_t low = values[0], high = values[0];
        for (size_t i = 1; i < count; i++) {
            low = HTK_MIN(low, values[i]);
            high = HTK_MAX(high, values[i]);
        }
        if (low == high) return low;
        int64_t middle = low + (int64_t)(((uint64_t)high - (uint64_t)low) / 2);
        size_t below = 0, kept = 0;
        for (size_t i = 0; i < count; i++) below += values[i] <= middle;
        int keep_low = rank < below;
        for (size_t i = 0; i < count; i++) {
            values[kept] = values[i];
            kept += (values[kept] <= middle) == keep_low;
        }
        rank -= keep_low ? 0 : below;
        count = kept;
    }
}
