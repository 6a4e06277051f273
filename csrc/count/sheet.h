/* A partition, turned back into rows. It holds the items that a workbench uses, each as a column.
 */
#ifndef HTK_SHEET_H
#define HTK_SHEET_H

#include "base/sort.h"
#include "count/workbench.h"

typedef HTK_VECTOR(uint32_t) htk_indexes;

/* Writes the rows of a partition's block, from the cell `at` on. Each of `columns` has its number
 * as `major` and its entry as `value`, and they are ascending. `list` has room for any tidset. */
void htk_transpose(const htk_kernels *kernels, const char *block, const htk_keyed *columns,
                   size_t count, int32_t *list, htk_row_table table, uint32_t at);

/* All zero is an empty one. An item's column is its place in the workbench's `used`. */
typedef struct {
    htk_indexes ends, cells; /* see htk_row_table */
    htk_keyed_vector columns;
    HTK_VECTOR(int32_t) list; /* room for any tidset of the partition */
    htk_indexes member_of;    /* by column: the number of the member that it is + 1, or 0 */
    htk_indexes pruned;       /* room for any row */
} htk_sheet;

void htk_sheet_release(htk_budget *budget, htk_sheet *sheet);

/* Makes it the workbench's present partition. */
htk_status htk_sheet_fill(htk_sheet *sheet, const htk_workbench *bench);

#endif
