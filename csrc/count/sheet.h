/* Neighbouring partitions, turned back into rows. It holds the items that a workbench uses, each as
 * a column. A sheet that holds a counter's whole range lasts from round to round. */
#ifndef HTK_SHEET_H
#define HTK_SHEET_H

#include "count/workbench.h"

#define HTK_MOST_PRUNED_ROWS 4096

typedef HTK_VECTOR(uint32_t) htk_indexes;

/* Some rows, as numbers of members: row i is members[starts[i]] up to members[starts[i + 1]]. */
typedef struct {
    uint32_t count;
    const uint32_t *starts, *members;
    const uint32_t *owners; /* for each of `members`, its i */
} htk_pruned;

/* All zero is an empty one. Rows are numbered from 1, like a partition's tids. */
typedef struct {
    int64_t base, from, to; /* row r is tid base + r, and the tids in (from, to] count */
    uint32_t length;
    htk_indexes items;     /* by column */
    htk_indexes column_of; /* by item: its column + 1, or 0 */

    htk_indexes starts, cells; /* row r is the columns from cells[starts[r - 1]], ascending */
    HTK_VECTOR(int64_t) times;
    /* For each partition in turn: the rows of each column, and where those end in `lists`. */
    HTK_VECTOR(int32_t) lists;
    htk_indexes list_ends;

    htk_indexes members;   /* the items that rows are pruned to */
    htk_indexes member_of; /* by column: its place in `members` + 1, or 0 */
    uint32_t last_member;  /* the last column that is a member's */
    htk_indexes pruned;
} htk_sheet;

void htk_sheet_release(htk_budget *budget, htk_sheet *sheet);

/* About how much memory a sheet takes, with a projection of it. */
static inline size_t htk_sheet_bytes_for(size_t cells, size_t rows) {
    return 9 * cells + 24 * rows;
}

/* The bytes of its largest arrays. */
static inline size_t htk_sheet_bytes(const htk_sheet *sheet) {
    return (sheet->cells.capacity + sheet->lists.capacity) * sizeof(uint32_t);
}

/* Empties it, and gives it a column for each item that the workbench uses, in that order. */
htk_status htk_sheet_start(htk_sheet *sheet, const htk_workbench *bench, size_t cells);
/* Adds the workbench's present partition, which follows the last. */
htk_status htk_sheet_append(htk_sheet *sheet, const htk_workbench *bench);

/* Whether it has the tids (from, to] of all that the workbench uses. */
int htk_sheet_holds(const htk_sheet *sheet, const htk_workbench *bench, int64_t from, int64_t to);

static inline htk_clock htk_sheet_clock(const htk_sheet *sheet) {
    return (htk_clock){sheet->base, sheet->times.size ? sheet->times.at : NULL};
}

/* Lists the rows that count and hold the item, which may be HTK_NO_LEAD. */
htk_status htk_sheet_list(const htk_sheet *sheet, htk_budget *budget, int64_t item,
                          htk_indexes *rows);

void htk_sheet_forget_members(htk_sheet *sheet);
/* One item may be added twice, as the last of a query's `include` is. It has the later number. */
static inline void htk_sheet_add_member(htk_sheet *sheet, uint32_t item) {
    uint32_t column = sheet->column_of.at[item] - 1;
    sheet->members.at[sheet->members.size++] = item;
    sheet->member_of.at[column] = (uint32_t)sheet->members.size;
    sheet->last_member = HTK_MAX(sheet->last_member, column);
}

static inline int htk_sheet_has_member(const htk_sheet *sheet, uint32_t item) {
    return sheet->member_of.at[sheet->column_of.at[item] - 1] != 0;
}

/* Cuts the first of these rows, as many as fit the cache, down to the members. */
htk_pruned htk_sheet_prune(htk_sheet *sheet, const uint32_t *rows, size_t count);

#endif
