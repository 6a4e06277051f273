#include "base/sort.h"

#define SHORT_RUN 10
#define MOST_RADIX_BITS 9

static void sort_by_insertion(htk_keyed *records, size_t count) {
    for (size_t i = 1; i < count; i++) {
        htk_keyed record = records[i];
        size_t at = i;
        for (; at && htk_keyed_before(&record, &records[at - 1]); at--)
            records[at] = records[at - 1];
        records[at] = record;
    }
}

/* This is a radix sort from the top, on as many bits as there are records to tell apart. */
void htk_sort(htk_keyed *records, htk_keyed *spare, size_t count) {
    if (count <= SHORT_RUN) {
        sort_by_insertion(records, count);
        return;
    }
    size_t sorted = 1;
    while (sorted < count && !htk_keyed_before(&records[sorted], &records[sorted - 1])) sorted++;
    if (sorted == count) return;
    uint64_t low = records[0].major, high = low;
    for (size_t i = 1; i < count; i++) {
        low = HTK_MIN(low, records[i].major);
        high = HTK_MAX(high, records[i].major);
    }
    int by_minor = low == high;
    if (by_minor) low = high = records[0].minor;
    for (size_t i = 1; by_minor && i < count; i++) {
        low = HTK_MIN(low, records[i].minor);
        high = HTK_MAX(high, records[i].minor);
    }
    if (low == high) return;

    int bits = HTK_MIN(HTK_BIT_WIDTH(count), MOST_RADIX_BITS);
    int shift = HTK_MAX(HTK_BIT_WIDTH(high - low) - bits, 0);
    size_t buckets = ((high - low) >> shift) + 1;
    uint32_t ends[1 << MOST_RADIX_BITS];
    memset(ends, 0, buckets * sizeof *ends);
    for (size_t i = 0; i < count; i++) {
        spare[i] = records[i];
        ends[((by_minor ? spare[i].minor : spare[i].major) - low) >> shift]++;
    }
    uint32_t total = 0, largest = 0;
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        uint32_t size = ends[bucket];
        ends[bucket] = total;
        total += size;
        largest = HTK_MAX(largest, size);
    }
    for (size_t i = 0; i < count; i++)
        records[ends[((by_minor ? spare[i].minor : spare[i].major) - low) >> shift]++] = spare[i];

    /* Runs of small buckets are finished in one pass each. */
    size_t done = 0;
    for (size_t bucket = 0, begin = 0; largest > SHORT_RUN && bucket < buckets;
         begin = ends[bucket++]) {
        if (ends[bucket] - begin <= SHORT_RUN) continue;
        sort_by_insertion(records + done, begin - done);
        htk_sort(records + begin, spare, ends[bucket] - begin);
        done = ends[bucket];
    }
    sort_by_insertion(records + done, count - done);
}

/* Halving the range of values, not of places, bounds the passes at 64 whatever the order. */
int64_t htk_select(int64_t *values, size_t count, int64_t need, int by_sum) {
    for (;;) {
        int64_t low = values[0], high = values[0];
        for (size_t i = 1; i < count; i++) {
            low = HTK_MIN(low, values[i]);
            high = HTK_MAX(high, values[i]);
        }
        if (low == high) return low;
        int64_t middle = low + (int64_t)(((uint64_t)high - (uint64_t)low) / 2), sum = 0;
        size_t lower = 0;
        for (size_t i = 0; i < count; i++) { /* A branch here would be mispredicted. */
            int64_t value = values[i], is_lower = value <= middle;
            values[i] = values[lower];
            values[lower] = value;
            lower += (size_t)is_lower;
            sum += by_sum ? value & -is_lower : is_lower;
        }
        if (sum >= need) {
            count = lower;
        } else {
            values += lower;
            count -= lower;
            need -= sum;
        }
    }
}
