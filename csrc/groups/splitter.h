/* A splitter takes a stream apart by group, and feeds each group in turn to a miner of its own.
 *
 * A first pass over the partitions finds each group's size. Each later one gathers the rows of as
 * many groups as memory holds. */
#pragma once

#include "store/miner.h"

typedef struct {
    htk_budget *budget;
    const htk_miner *whole;
    htk_span span;
    uint32_t groups, items;
    /* This gives an id's place from 1, among the items and then the groups; or 0. */
    HTK_VECTOR(uint32_t) place_of;
    HTK_VECTOR(size_t) sizes, cursors; /* These count each group's words, and say where they go. */
    HTK_VECTOR(int64_t) busy; /* If idle time is skipped, these steps hold a transaction. */
    int sized;

    /* These hold the partition that is open, as rows of places. */
    size_t partition;
    htk_view view;
    htk_transposing transposing;
    HTK_VECTOR(uint32_t) ends, cells;

    /* The groups [first, end) are being gathered, or are there and fed up to `next`. */
    uint32_t first, end, next;
    int gathering, piecemeal;   /* A group too large to gather is fed a partition at a time. */
    HTK_VECTOR(uint32_t) words; /* A row is a count of items, its time, and their places. */

    /* These are of the group that was fed last. Its miner's ids are in label order. */
    htk_miner *part;
    uint32_t group;
    int unsettled;                /* It has its rows, but is not yet prepared. */
    HTK_VECTOR(uint32_t) item_of; /* This gives an item's place among the items, by its id there. */
    HTK_VECTOR(uint32_t) id_of;   /* This goes the other way, and is 0 for an item that it lacks. */
    htk_keyed_vector order;
} htk_splitter;

/* The splitter must be zeroed but for its budget, which must be a pool. */
htk_status htk_splitter_init(htk_splitter *splitter, const htk_miner *whole, const htk_span *span,
                             const htk_group_selection *selection, htk_miner *part);
/* Reads a partition or feeds a group, and says whether the part now holds one whole, prepared
 * and with the whole stream's idle steps. After HTK_NEEDS_SPILL, which is about the part, it can go
 * on. */
htk_status htk_splitter_step(htk_splitter *splitter, htk_span *span, int *fed);
