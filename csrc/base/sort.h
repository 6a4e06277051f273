/* Sorts by a two-word key. qsort would spend most of its time calling a comparison. */
#pragma once

#include "base/budget.h"

typedef struct {
    uint64_t major, minor;
    void *value;
} htk_keyed;

typedef HTK_VECTOR(htk_keyed) htk_keyed_vector;
typedef HTK_VECTOR(uint32_t) htk_indexes;

static inline int htk_keyed_before(const htk_keyed *a, const htk_keyed *b) {
    return (a->major < b->major) | ((a->major == b->major) & (a->minor < b->minor));
}

/* Sorts fewer than 2^32 records, stably and in ascending order. `spare` has room for as many. */
void htk_sort(htk_keyed *records, htk_keyed *spare, size_t count);

/* Of ascending keys that lie `stride` bytes apart, returns the index of the last that is at most
 * `value`, or 0. */
static inline size_t htk_last_up_to(const void *keys, size_t stride, size_t count, int64_t value) {
    size_t low = 0;
    for (; count > 1; count -= count / 2)
        if (*(const int64_t *)((const char *)keys + (low + count / 2) * stride) <= value)
            low += count / 2;
    return low;
}

/* Defines a binary heap of `type`, in the order of `before`, which takes two pointers. `sift_up`
 * fills a hole at the end with an entry, and `sift_down` one at the top. */
#define HTK_DEFINE_HEAP(type, before)                                                              \
    static inline void sift_up(type heap[], size_t at, type entry) {                               \
        for (; at && before(&entry, &heap[(at - 1) / 2]); at = (at - 1) / 2)                       \
            heap[at] = heap[(at - 1) / 2];                                                         \
        heap[at] = entry;                                                                          \
    }                                                                                              \
    static inline void sift_down(type heap[], size_t size, type entry) {                           \
        size_t at = 0;                                                                             \
        for (size_t child = 1; child < size; at = child, child = 2 * at + 1) {                     \
            /* A branch here would be mispredicted. */                                             \
            if (child + 1 < size) child += (size_t)before(&heap[child + 1], &heap[child]);         \
            if (!before(&heap[child], &entry)) break;                                              \
            heap[at] = heap[child];                                                                \
        }                                                                                          \
        heap[at] = entry;                                                                          \
    }

/* Returns the least value such that those up to it weigh `need`, from 1 to the weight of all. Each
 * weighs 1 or, with `by_sum`, its own value. Reorders `values`. */
int64_t htk_select(int64_t *values, size_t count, int64_t need, int by_sum);
