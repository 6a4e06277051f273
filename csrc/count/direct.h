/* kDCI's direct counting. Instead of intersecting tidsets, it goes through the transactions that
 * hold a group's prefix, prunes each to the group's members, and adds its pairs to a triangular
 * matrix, which is the group's part of the tally. With an empty prefix that is DC2. With one item
 * it is a slab of DC3. */
#ifndef HTK_DIRECT_H
#define HTK_DIRECT_H

#include "count/batch.h"
#include "count/sheet.h"

/* One member's row of the matrix. Each is NULL if it is not wanted. */
typedef struct {
    htk_tally *tally;
    int64_t *supports;
    uint32_t room; /* unless 0, `supports` is a listing of so many words */
} htk_matrix_row;

/* The sheet is of the workbench's partition, and `matrix` has a row for each member. */
void htk_direct_count(htk_sheet *sheet, const htk_workbench *bench, const htk_criterion *criterion,
                      const htk_group *group, htk_tidset prefix, const htk_matrix_row *matrix);

#endif
