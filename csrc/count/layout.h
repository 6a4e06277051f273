/* A layout holds a whole span of a miner that has not spilled, for a depth-first search. Its items
 * are numbered by rank, the commonest first. The dense ones each have a bitmap of the span, and for
 * the sake of the others the span is turned back into rows. Rows are numbered from 1. */
#pragma once

#include "base/criterion.h"
#include "store/miner.h"

/* An item is dense if it is in at least one row of this many. */
#define HTK_DENSE 8

typedef HTK_VECTOR(htk_bit_column) htk_bit_columns;
typedef HTK_VECTOR(uint64_t) htk_words;
typedef HTK_VECTOR(int32_t) htk_tid_list;

/* An address says where one of an item's tidsets is stored. */
typedef struct {
    uint32_t partition, entry;
} htk_address;

/* A layout starts all zero but for its budget, which is a pool that nothing is given back to. */
typedef struct {
    htk_budget *budget;
    const htk_miner *miner;
    size_t first_partition, partitions;
    uint32_t rows;
    htk_clock clock;
    HTK_VECTOR(int64_t) times;

    htk_bit_columns items; /* The caller fills these in by rank, without bits. */
    uint32_t dense;        /* So many of the items are dense. */
    const uint32_t *ids;   /* This gives each item's id. */
    htk_indexes ranks;     /* This gives each id's rank + 1, or 0. */
    HTK_VECTOR(htk_address) addresses;
    htk_indexes address_starts; /* Each rank's addresses start here, and the last one's end. */

    size_t words;       /* Each bitmap has so many words. */
    htk_words bitmaps;  /* The first is of the rows that count, and the second is a spare. */
    int all_rows_count; /* If this is set, no row has to be filtered out. */
    htk_words spare;

    HTK_VECTOR(size_t) cell_starts; /* Each partition's cells start here, and the last one's end. */
    htk_row_table table;            /* Its cells are ranks. */
} htk_layout;

/* This is what one thread needs to read a layout. It starts as a layout does. */
typedef struct {
    htk_budget *budget; /* What the thread is given draws on this too. */
    htk_transposing transposing;
    htk_indexes cells, starts, frequent;
    htk_words open_words; /* Each rank has a word of its bitmap under way. */
    htk_indexes counts;   /* Each rank has a count, which is 0 between calls. */
} htk_layout_room;

/* `ids` gives the items' ids. Only the rows that hold all of `include` count. */
htk_status htk_layout_init(htk_layout *layout, const htk_miner *miner, const htk_span *span,
                           const uint32_t *ids, const uint32_t *include, uint32_t include_count);

/* Gives the first `count` items, which are dense, their bitmaps. */
void htk_layout_make_bitmaps(htk_layout *layout, uint32_t count);
/* Makes room for the rows. Then each partition must be transposed, by any thread. */
htk_status htk_layout_reserve_rows(htk_layout *layout);
htk_status htk_layout_transpose(htk_layout *layout, size_t partition, htk_layout_room *room);

/* Returns the words of a projection's bitmaps. Most are so short that to round them up would not
 * pay. */
static inline size_t htk_projected_words(size_t rows) {
    size_t words = (rows + 63) / 64;
    return words <= HTK_WORD_GROUP / 2 ? words : HTK_ROUND_UP(words, HTK_WORD_GROUP);
}

/* The rest need the rows. This lists those that count and hold an item. */
htk_status htk_layout_list(const htk_layout *layout, uint32_t rank, htk_layout_room *room,
                           htk_tid_list *rows);
/* Makes a column, with a bit for each of these rows, of each item before `rank` that is in at
 * least `least` of them. */
htk_status htk_layout_project(const htk_layout *layout, uint32_t rank, const htk_tid_list *rows,
                              uint32_t least, htk_layout_room *room, htk_bit_columns *columns,
                              htk_words *bits);
/* Tells whether an item from `rank` on is in all of these rows. */
int htk_layout_share_item(const htk_layout *layout, uint32_t rank, const htk_tid_list *rows);
