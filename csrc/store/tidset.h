/* A tidset is the transactions of one partition that hold an itemset, in one of three forms.
 *
 *   HTK_NORMAL     ascending local tids                          5, 6, 7, 9
 *   HTK_INTERVAL   the same, where -n means "and the next n"     5, -2, 9
 *   HTK_BITMAP     see bitmap.h
 *
 * The two arrays together are the thesis's hybrid tidset. */
#pragma once

#include "store/bitmap.h"

#define HTK_ARRAYS (HTK_NORMAL | HTK_INTERVAL)

/* A tidset owns no memory. All zero but the form is the empty set. */
typedef struct {
    const void *data;
    uint32_t size; /* The size is in ints, or in a bitmap's words. */
    uint32_t count;
    htk_form form;
} htk_tidset;

#define HTK_EMPTY_TIDSET ((htk_tidset){NULL, 0, 0, HTK_NORMAL})

static inline htk_tidset htk_tidset_normal(const int32_t *tids, size_t count) {
    return (htk_tidset){tids, (uint32_t)count, (uint32_t)count, HTK_NORMAL};
}

static inline size_t htk_tidset_bytes(htk_tidset set) {
    return (size_t)set.size * (set.form == HTK_BITMAP ? sizeof(uint64_t) : sizeof(int32_t));
}

/* Writes the tids (from, to], which must not be empty, in `room`. */
htk_tidset htk_tidset_range(int32_t room[2], uint32_t from, uint32_t to);

/* Gaps up to `floor` may be reported as `floor`. */
htk_summary htk_tidset_summarize(const htk_kernels *kernels, htk_tidset set, htk_clock clock,
                                 int64_t floor);

/* It works backwards, so that `room` may be the interval array itself. */
void htk_expand_intervals(const int32_t *ints, size_t size, size_t count, int32_t *room);
/* Returns the set's tids: its own array if it is normal, else `room` (count + HTK_SLACK ints). */
static inline const int32_t *htk_tidset_list(const htk_kernels *kernels, htk_tidset set,
                                             int32_t *room) {
    if (set.form == HTK_BITMAP) kernels->extract(room, set.data, set.size);
    if (set.form == HTK_INTERVAL) htk_expand_intervals(set.data, set.size, set.count, room);
    return set.form == HTK_NORMAL ? set.data : room;
}

htk_tidset htk_tidset_to_bitmap(htk_tidset set, uint64_t *room, size_t words);
/* Rewrites a list of tids, in place, in whichever of the array `forms` the thesis's rule picks. */
htk_tidset htk_tidset_encode(int32_t *tids, size_t count, uint32_t forms);

/* Intersects two arrays into `room` (the smaller count + 1 ints), encoded as above. */
htk_tidset htk_tidset_intersect(htk_tidset a, htk_tidset b, uint32_t forms, int32_t *room);
uint32_t htk_tidset_intersect_count(htk_tidset a, htk_tidset b);

/* Tells whether untrusted data is a non-empty set of `count` tids in 1..length. */
int htk_tidset_valid(const htk_kernels *kernels, htk_tidset set, uint32_t length);
