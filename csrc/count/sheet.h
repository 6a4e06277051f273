/* A partition, turned back into rows. It holds the items that a workbench uses, each as a column.
 */
#ifndef HTK_SHEET_H
#define HTK_SHEET_H

#include "base/sort.h"
#include "count/workbench.h"

#define HTK_MOST_PRUNED_ROWS 4096

typedef HTK_VECTOR(uint32_t) htk_indexes;

/* Writes the rows of a partition's block, from the cell `at` on. Each of `columns` has its number
 * as `major` and its entry as `value`, and they are ascending. `list` has room for any tidset. */
void htk_transpose(const htk_kernels *kernels, const char *block, const htk_keyed *columns,
                   size_t count, int32_t *list, htk_row_table table, uint32_t at);

/* Some rows, as numbers of members: row i is members[starts[i]] up to members[starts[i + 1]]. */
typedef struct {
    uint32_t count;
    const uint32_t *starts, *members;
} htk_pruned;

/* All zero is an empty one. An item's column is its place in the workbench's `used`. */
typedef struct {
    htk_indexes ends, cells; /* see htk_row_table */
    htk_keyed_vector columns;
    HTK_VECTOR(int32_t) list; /* room for any tidset of the partition */
    htk_indexes member_of;    /* by column: the number of the member that it is + 1, or 0 */
    htk_indexes pruned;
} htk_sheet;

void htk_sheet_release(htk_budget *budget, htk_sheet *sheet);

/* About how much memory a sheet takes. */
static inline size_t htk_sheet_bytes_for(size_t cells, size_t rows) { return 5 * cells + 9 * rows; }

/* Makes it the workbench's present partition, which was opened with these entries. */
htk_status htk_sheet_fill(htk_sheet *sheet, const htk_workbench *bench, const htk_entry *entries,
                          size_t count);
/* Cuts the first of these rows, as many as fit the cache, down to the members, of which none has a
 * later column than `last`. */
htk_pruned htk_sheet_prune(htk_sheet *sheet, const htk_kernels *kernels, const int32_t *rows,
                           size_t count, uint32_t last);

#endif
