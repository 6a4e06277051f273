/* A worker is one thread's part of a depth-first search: it goes through all that one first item
 * leads to.
 *
 * Each itemset on the way has a frame, with a bitmap for each of its members. Where that pays, the
 * bitmaps are projected, which leaves a bit only for each of the itemset's own transactions. */
#pragma once

#include "count/merged.h"
#include "search/search.h"

typedef struct {
    htk_figures figures;
    htk_items items, options;
    /* These are the members, by falling support, and after them the guards. Those that were visited
     * and can be part of more have moved to the front, and there are `useful` of them. */
    htk_bit_columns columns;
    uint32_t members, next, useful;
    uint32_t lowest;  /* This is the lowest of the useful members' items. */
    int has_superset; /* If a superset is regular, the itemset is not maximal. */

    size_t width, words; /* Each bitmap has so many bits, and so many words. */
    const int32_t *rows; /* This gives each bit's row, or is NULL if their numbers are the same. */

    uint64_t marks; /* If rows are merged, these are its items as in a marked row. */
    htk_suspects suspects;

    htk_indexes itemset; /* This holds its items and its options. */
    htk_words bits;
    htk_tid_list own_rows; /* This is empty unless its rows had to be listed. */
} htk_frame;

typedef struct {
    /* This copy has a list of its own, which holds what was found since it was last collected. */
    htk_search search;
    const htk_layout *layout;
    const htk_merged *merged; /* This is NULL unless the pass uses it. */
    uint32_t leads;           /* So many of the layout's items have enough support for this pass. */
    uint32_t lead;            /* This is the rank of the first item. */

    HTK_VECTOR(htk_frame) frames;
    size_t depth;
    int64_t cost; /* This step has cost about so many nanoseconds. */
    htk_layout_room room;
    HTK_VECTOR(int64_t) tally;
} htk_worker;

/* Visits the first item of this rank. `lowest` is the lowest item before it. */
htk_status htk_worker_begin(htk_worker *worker, uint32_t lead, uint32_t lowest);
/* Makes the next visit. There is one until its depth is 0. */
htk_status htk_worker_advance(htk_worker *worker);
