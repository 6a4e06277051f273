/* Takes a stream apart by group, and feeds each group in turn to a miner of its own.
 *
 * The stream is stored as any other, in order of time, with each transaction's group as one more of
 * its items. A pass over its partitions gathers the rows of as many groups as memory holds. */
#ifndef HTK_SPLITTER_H
#define HTK_SPLITTER_H

#include "base/sort.h"
#include "store/miner.h"

/* Says how many rows and ids a group has, or where its next ones go. */
typedef struct {
    int64_t rows, ids;
} htk_bulk;

typedef struct {
    htk_budget *budget;
    const htk_miner *whole;
    htk_span span;
    uint32_t groups, items;
    HTK_VECTOR(uint32_t) place_of; /* by id: from 1 among the groups and then the items, or 0 */
    HTK_VECTOR(htk_bulk) sizes, cursors;
    HTK_VECTOR(int64_t) busy; /* if idle time is skipped: the steps that hold a transaction */
    int sized;

    /* The partition that is open, as rows. */
    size_t partition;
    htk_view view;
    HTK_VECTOR(int32_t) tids;
    HTK_VECTOR(uint32_t) group_at; /* by local tid: from 1, or 0 for a row that is not wanted */
    HTK_VECTOR(int64_t) ids_at;    /* by local tid: how many items, and then where the next goes */

    /* The groups [first, end) are being gathered, or are there and fed up to `next`. */
    uint32_t first, end, next;
    int gathering, piecemeal; /* a group too large to gather is fed a partition at a time */
    htk_rows rows;            /* whose ids are the items' places, from HTK_FIRST_ID */

    /* The group that was fed last. Its miner's ids are in label order. */
    htk_miner *part;
    uint32_t group;
    HTK_VECTOR(uint32_t) item_of; /* by the part's id: the item's place, from 0 */
    HTK_VECTOR(uint32_t) id_of;   /* the other way, from HTK_FIRST_ID; 0 between groups */
    htk_keyed_vector order, spare;
} htk_splitter;

/* The splitter must be zeroed but for its budget, which must be a pool. */
htk_status htk_splitter_init(htk_splitter *splitter, const htk_miner *whole, const htk_span *span,
                             const htk_group_query *query, htk_miner *part);
/* Reads a partition or feeds a group, and says whether the part now holds one whole, prepared
 * and with the whole stream's idle steps. After HTK_NEEDS_SPILL, which is about the part, it can go
 * on. */
htk_status htk_splitter_step(htk_splitter *splitter, htk_span *span, int *fed);

#endif
