/* A sheet is a partition that is turned back into rows. It holds the items that a workbench uses,
 * each as a column. */
#ifndef HTK_SHEET_H
#define HTK_SHEET_H

#include "base/criterion.h"
#include "count/workbench.h"

/* This is one member's row of the matrix that direct.c fills. What is not wanted is NULL. */
typedef struct {
    htk_tally *tally;
    int64_t *supports;
    uint32_t room; /* Unless it is 0, `supports` is a listing of so many words. */
} htk_matrix_row;

/* All zero is an empty one. An item's column is its place in the workbench's `used`. */
typedef struct {
    htk_indexes ends, cells; /* These two make an htk_row_table. */
    htk_transposing room;
    htk_indexes member_of; /* This gives each column's member + 1, or 0. */
    htk_indexes pruned;    /* This has room for any row. */
    HTK_VECTOR(htk_matrix_row) matrix;
} htk_sheet;

void htk_sheet_release(htk_budget *budget, htk_sheet *sheet);

/* Makes it the workbench's present partition. */
htk_status htk_sheet_fill(htk_sheet *sheet, const htk_workbench *bench);

#endif
