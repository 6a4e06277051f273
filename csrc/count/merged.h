/* These are a layout's rows in two smaller forms, for a search of a few items that most rows hold.
 *
 * For supports, rows with the same items are merged, and have a weight. For gaps, an itemset keeps
 * only its suspects: the rows among which one of its supersets could have a longer gap than it has.
 */
#pragma once

#include "count/layout.h"

#define HTK_MOST_MERGED_ITEMS 64

typedef struct {
    uint64_t items; /* Each rank has a bit. */
    int64_t time;
} htk_marked_row;

/* The first and the last have every item. Time that was left out between them does not count. */
typedef HTK_VECTOR(htk_marked_row) htk_suspects;

/* All zero is an empty one. It draws on the layout's budget. */
typedef struct {
    htk_suspects rows; /* These are all the rows, between the criterion's start and its end. */
    uint32_t marked;   /* The rows have bits for so many items. */
    htk_bit_column items[HTK_MOST_MERGED_ITEMS];
    size_t words; /* Each bitmap has so many words, or 0 if the rows are not merged. */
    htk_words bitmaps;
    HTK_VECTOR(uint8_t) weights; /* They are as keep_frequent takes them. */
} htk_merged;

/* Merges the rows by the layout's first items, which have bitmaps, if that leaves far fewer. */
htk_status htk_merge_rows(htk_merged *merged, const htk_layout *layout, uint32_t items,
                          const htk_criterion *criterion);

/* Returns the longest gap that these items have among the suspects. */
int64_t htk_suspects_gap(const htk_suspects *suspects, uint64_t items);
/* Finds the suspects of `items`, which have this regularity and may be extended by `more`. */
htk_status htk_suspects_narrow(htk_budget *budget, htk_suspects *out, const htk_suspects *suspects,
                               uint64_t items, uint64_t more, int64_t regularity);
