/* One thread's part of a depth-first search: it goes through all that one first item leads to.
 *
 * Each itemset on the way has a frame, with a bitmap for each of its members. Where that pays, the
 * bitmaps are projected, which leaves a bit only for each of the itemset's own transactions. */
#ifndef HTK_WORKER_H
#define HTK_WORKER_H

#include "count/merged.h"
#include "search/search.h"

typedef struct {
    htk_figures figures;
    htk_items items, options;
    /* The members, by falling support, and after them the guards. Those that were visited and can
     * be part of more have moved to the front, and there are `useful` of them. */
    htk_bit_columns columns;
    uint32_t members, next, useful;
    uint32_t lowest;  /* of the useful members' items */
    int has_superset; /* that is regular, so it is not maximal */

    size_t width, words; /* the bits and the words of each bitmap */
    const int32_t *rows; /* by bit; NULL if each is the row of its number */

    uint64_t marks; /* if rows are merged: its items, as in a marked row */
    htk_suspects suspects;

    htk_indexes itemset; /* holds its items and its options */
    htk_words bits;
    htk_tid_list own_rows; /* empty unless they had to be listed */
} htk_frame;

typedef struct {
    /* A copy with a list of its own, which holds what was found since it was last collected. */
    htk_search search;
    const htk_layout *layout;
    const htk_merged *merged; /* NULL unless this pass uses it */
    uint32_t leads;           /* how many of the layout's items have enough support for this pass */
    uint32_t lead;            /* the rank of the first item */

    HTK_VECTOR(htk_frame) frames;
    size_t depth;
    int64_t cost; /* of this step, in nanoseconds or so */
    htk_layout_room room;
    HTK_VECTOR(int64_t) tally;
} htk_worker;

/* Visits the first item of this rank. `lowest` is the lowest item before it. */
htk_status htk_worker_begin(htk_worker *worker, uint32_t lead, uint32_t lowest);
/* Makes the next visit. There is one until its depth is 0. */
htk_status htk_worker_advance(htk_worker *worker);

#endif
