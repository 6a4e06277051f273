#include "count/sheet.h"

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

void htk_sheet_release(htk_budget *budget, htk_sheet *sheet) {
    HTK_DISCARD(budget, sheet->ends);
    HTK_DISCARD(budget, sheet->cells);
    HTK_DISCARD(budget, sheet->columns);
    HTK_DISCARD(budget, sheet->list);
    HTK_DISCARD(budget, sheet->member_of);
    HTK_DISCARD(budget, sheet->pruned);
}

htk_status htk_sheet_fill(htk_sheet *sheet, const htk_workbench *bench) {
    htk_budget *budget = bench->budget;
    const htk_view *view = &bench->view;
    if (bench->used_tids > UINT32_MAX) return HTK_NO_MEMORY;
    HTK_TRY(HTK_RESERVE(budget, sheet->ends, view->length + 1));
    HTK_TRY(HTK_RESERVE(budget, sheet->cells, bench->used_tids + 1));
    HTK_TRY(HTK_RESERVE(budget, sheet->columns, 2 * HTK_MIN(view->entries, bench->used.size) + 1));
    HTK_TRY(HTK_RESERVE(budget, sheet->list, view->length + HTK_SLACK));
    HTK_TRY(HTK_EXTEND(budget, sheet->member_of, bench->used.size));
    HTK_TRY(HTK_RESERVE(budget, sheet->pruned, bench->used.size + 1));
    htk_keyed *columns = sheet->columns.at;
    size_t count = 0;
    for (const htk_entry *entry = view->directory; entry < view->directory + view->entries; entry++)
        if (bench->wanted[entry->id])
            columns[count++] =
                (htk_keyed){bench->place[bench->wanted[entry->id] - 1] - 1, 0, (void *)entry};
    htk_sort(columns, columns + count, count);
    sheet->ends.at[0] = sheet->cells.at[0] = 0; /* the cell is read even if all rows are empty */
    htk_row_table table = {sheet->ends.at, sheet->cells.at, sizeof *sheet->cells.at};
    htk_transpose(bench->kernels, view->block, columns, count, sheet->list.at, table, 0);
    return HTK_OK;
}
