/* Counts how often one item meets each of the others. In sparse data most pairs never meet, and to
 * go through an item's rows is far quicker than to intersect it with every other item. */
#pragma once

#include "count/layout.h"

/* This is an owner. Items are known by their places, which are their ranks in the layout. */
typedef struct {
    htk_layout layout;
    htk_layout_room room;
    htk_tid_list rows;
    htk_indexes ids, counts; /* Both are indexed by place. */
} htk_meetings;

/* Lays out the rows of these items, whose `minor` is the id. Returns NULL if the miner has spilled,
 * if there is little room, or if the rows are so long that it would not pay. */
htk_meetings *htk_meetings_new(const htk_miner *miner, const htk_span *span, const htk_keyed *items,
                               size_t count);
/* Sets `counts` for the item at this place. */
htk_status htk_meetings_count(htk_meetings *meetings, size_t place);
