/* Reads a text's rows by the roles of their columns: each becomes a list of items. */
#pragma once

#include "base/dictionary.h"
#include "text/cells.h"

typedef HTK_VECTOR(htk_cell) htk_cell_list;

typedef struct {
    htk_dialect dialect;
    htk_cell_list names;
    int all_roles; /* This is the union of the columns' roles. */

    /* SPMF's items are `codes`. `title_of` has each one's id in `titles`, or HTK_IGNORED. */
    htk_dictionary codes, titles;
    HTK_VECTOR(uint32_t) title_of;

    /* These describe the row that was read last. */
    htk_cell_list row, items;
    htk_cell group;
    htk_cell time; /* The time is what follows the bar on a line of SPMF. */

    HTK_VECTOR(char) attributes; /* This holds the text of the row's items that are NAME=CELL. */

    int zero_byte; /* There is one somewhere in the text. */
    htk_cells cells;
} htk_records;

/* Returns whether every cell that is not empty is one item as written, but for a header's. */
int htk_only_items(const htk_dialect *dialect);

/* The budget must be a pool, with which the records are freed. */
htk_status htk_records_new(htk_budget *budget, const htk_kernels *kernels,
                           const htk_dialect *dialect, uint64_t hash_seed, htk_records **records);
/* The text is padded, and ends where a row does. */
void htk_records_start(htk_records *records, const char *text, size_t size);
int htk_records_may_repeat_header(const htk_records *records);
/* Reads up to the next transaction, and counts what it skips. `*found` is 0 at the end. */
htk_status htk_records_next(htk_records *records, htk_scan_report *report, int *found);
