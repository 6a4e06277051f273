/* The rows of a sheet that hold one item, the lead, put on a workbench as if they were a partition.
 * For a rare lead that makes every bitmap a few words long. */
#ifndef HTK_PROJECTION_H
#define HTK_PROJECTION_H

#include "count/sheet.h"

/* All zero is an empty one. */
typedef struct {
    int64_t lead;
    htk_indexes rows;
    size_t begin, end; /* the part of `rows` that is on the workbench */
    HTK_VECTOR(int64_t) times;
    htk_scratch list;
} htk_projection;

void htk_projection_release(htk_budget *budget, htk_projection *projection);

/* `lead` may be HTK_NO_LEAD, for all rows. */
htk_status htk_projection_begin(htk_projection *projection, htk_budget *budget,
                                const htk_sheet *sheet, int64_t lead);

static inline int htk_projection_has_more(const htk_projection *projection) {
    return projection->end < projection->rows.size;
}

/* Puts as many more rows on the workbench as it has room for. Of the items, only the lead and the
 * sheet's members may then be used. */
htk_status htk_projection_open(htk_projection *projection, htk_sheet *sheet, htk_workbench *bench);

/* The sheet's rows for a tidset of the workbench. They last until the next call. */
htk_status htk_projection_rows(htk_projection *projection, const htk_workbench *bench,
                               htk_tidset set, const uint32_t **rows);

#endif
