/* Sorting by a two-word key. qsort would spend most of its time calling a comparison. */
#ifndef HTK_SORT_H
#define HTK_SORT_H

#include "base/budget.h"

typedef struct {
    uint64_t major, minor;
    void *value;
} htk_keyed;

typedef HTK_VECTOR(htk_keyed) htk_keyed_vector;

static inline int htk_keyed_before(const htk_keyed *a, const htk_keyed *b) {
    return (a->major < b->major) | ((a->major == b->major) & (a->minor < b->minor));
}

/* Ascending and stable, of fewer than 2^32. `spare` has room for as many. */
void htk_sort(htk_keyed *records, htk_keyed *spare, size_t count);

/* The value that would be at `rank`, from 0, in ascending order. Reorders `values`. */
int64_t htk_select(int64_t *values, size_t count, size_t rank);
/* Returns the least value such that those up to it add up to `need`, from 1 to their sum. */
int64_t htk_select_by_sum(int64_t *values, size_t count, int64_t need);

#endif
