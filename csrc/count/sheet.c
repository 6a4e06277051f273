#include "count/sheet.h"

#define PRUNED_CELLS 16384

void htk_transpose(const htk_kernels *kernels, const char *block, const htk_keyed *columns,
                   size_t count, int32_t *list, htk_row_table table, uint32_t at) {
    uint32_t *ends = table.ends;
    uint32_t length = ((const htk_partition_header *)(const void *)block)->length;
    memset(ends + 1, 0, length * sizeof *ends);
    for (size_t i = 0; i < count; i++) {
        htk_tidset set = htk_block_tidset(block, *(const htk_entry *)columns[i].value);
        const int32_t *rows = htk_tidset_list(kernels, set, list);
        for (size_t j = 0; j < set.count; j++) ends[rows[j]]++;
    }
    /* Each row's end begins as its start, and moves on with each cell. */
    for (uint32_t row = 1; row <= length; row++) {
        uint32_t size = ends[row];
        ends[row] = at;
        at += size;
    }
    for (size_t i = 0; i < count; i++) {
        htk_tidset set = htk_block_tidset(block, *(const htk_entry *)columns[i].value);
        const int32_t *rows = htk_tidset_list(kernels, set, list);
        uint32_t column = (uint32_t)columns[i].major;
        for (size_t j = 0; j < set.count; j++)
            if (table.cell_bytes == 2)
                ((uint16_t *)table.cells)[ends[rows[j]]++] = (uint16_t)column;
            else
                ((uint32_t *)table.cells)[ends[rows[j]]++] = column;
    }
}

static htk_row_table table_of(const htk_sheet *sheet) {
    return (htk_row_table){sheet->ends.at, sheet->cells.at, sizeof *sheet->cells.at};
}

static size_t pruned_room(size_t columns) { return PRUNED_CELLS + columns + HTK_ROW_SLACK; }

void htk_sheet_release(htk_budget *budget, htk_sheet *sheet) {
    HTK_DISCARD(budget, sheet->ends);
    HTK_DISCARD(budget, sheet->cells);
    HTK_DISCARD(budget, sheet->columns);
    HTK_DISCARD(budget, sheet->list);
    HTK_DISCARD(budget, sheet->member_of);
    HTK_DISCARD(budget, sheet->pruned);
}

htk_status htk_sheet_fill(htk_sheet *sheet, const htk_workbench *bench, const htk_entry *entries,
                          size_t count) {
    htk_budget *budget = bench->miner->budget;
    if (bench->used_tids > UINT32_MAX) return HTK_NO_MEMORY;
    HTK_TRY(HTK_RESERVE(budget, sheet->ends, bench->view.length + 1));
    HTK_TRY(HTK_RESERVE(budget, sheet->cells, bench->used_tids + HTK_ROW_SLACK));
    HTK_TRY(HTK_RESERVE(budget, sheet->columns, 2 * count + 1));
    HTK_TRY(HTK_RESERVE(budget, sheet->list, bench->view.length + HTK_SLACK));
    HTK_TRY(HTK_EXTEND(budget, sheet->member_of, bench->used.size));
    HTK_TRY(HTK_RESERVE(budget, sheet->pruned,
                        HTK_MOST_PRUNED_ROWS + 1 + 2 * pruned_room(sheet->member_of.size)));
    htk_keyed *columns = sheet->columns.at;
    for (size_t i = 0; i < count; i++)
        columns[i] =
            (htk_keyed){bench->place[bench->wanted[entries[i].id] - 1] - 1, 0, (void *)&entries[i]};
    htk_sort(columns, columns + count, count);
    sheet->ends.at[0] = sheet->cells.at[0] = 0; /* the cell is read even if all rows are empty */
    htk_transpose(bench->kernels, bench->view.block, columns, count, sheet->list.at,
                  table_of(sheet), 0);
    return HTK_OK;
}

htk_pruned htk_sheet_prune(htk_sheet *sheet, const htk_kernels *kernels, const int32_t *rows,
                           size_t count, uint32_t last) {
    uint32_t *starts = sheet->pruned.at, *members = starts + HTK_MOST_PRUNED_ROWS + 1;
    uint32_t *kept_before = members + pruned_room(sheet->member_of.size);
    uint32_t kept = starts[0] = 0;
    uint32_t taken = (uint32_t)kernels->gather(members, starts, PRUNED_CELLS, table_of(sheet), rows,
                                               HTK_MIN(count, HTK_MOST_PRUNED_ROWS), last);
    uint32_t size = starts[taken];
    for (size_t i = 0; i < size; i++) {
        uint32_t place = sheet->member_of.at[members[i]];
        kept_before[i] = kept;
        members[kept] = place - 1;
        kept += place != 0;
    }
    kept_before[size] = kept;
    for (size_t i = 1; i <= taken; i++) starts[i] = kept_before[starts[i]];
    return (htk_pruned){taken, starts, members};
}
