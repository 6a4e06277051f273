/* How often one item meets each of the others. In sparse data most pairs never meet, and to go
 * through an item's rows is far quicker than to intersect it with every other item. */
#ifndef HTK_MEETINGS_H
#define HTK_MEETINGS_H

#include "base/sort.h"
#include "rhythm/gauge.h"

/* Items are known by their places, and rows by their number in the span, from 0. */
typedef struct {
    HTK_VECTOR(uint32_t) rows, item_ends; /* each item's rows, end to end */
    HTK_VECTOR(uint32_t) items, row_ends; /* each row's items */
    HTK_VECTOR(uint32_t) counts;          /* by place; empty while nothing is listed */
} htk_meetings;

void htk_meetings_release(htk_budget *budget, htk_meetings *meetings);
/* Lists the rows of these items, whose `minor` is the id, and whose `value` points to the support.
 * It lists nothing if there is little room, or if the rows are so long that it would not pay. */
htk_status htk_meetings_list(htk_meetings *meetings, htk_gauge *gauge, const htk_keyed *items,
                             size_t count);
/* Sets `counts` for the item at this place. */
void htk_meetings_count(htk_meetings *meetings, size_t place);

#endif
