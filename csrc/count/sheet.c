#include "count/sheet.h"

void htk_sheet_release(htk_budget *budget, htk_sheet *sheet) {
    HTK_DISCARD(budget, sheet->ends);
    HTK_DISCARD(budget, sheet->cells);
    HTK_DISCARD(budget, sheet->room.order);
    HTK_DISCARD(budget, sheet->room.list);
    HTK_DISCARD(budget, sheet->member_of);
    HTK_DISCARD(budget, sheet->pruned);
    HTK_DISCARD(budget, sheet->matrix);
}

htk_status htk_sheet_fill(htk_sheet *sheet, const htk_workbench *bench) {
    htk_budget *budget = bench->budget;
    const htk_view *view = &bench->view;
    if (bench->used_tids > UINT32_MAX) return HTK_NO_MEMORY;
    HTK_TRY(HTK_RESERVE(budget, sheet->ends, view->length + 1));
    HTK_TRY(HTK_RESERVE(budget, sheet->cells, bench->used_tids + 1));
    HTK_TRY(HTK_EXTEND(budget, sheet->member_of, bench->used.size));
    HTK_TRY(HTK_RESERVE(budget, sheet->pruned, bench->used.size + 1));
    sheet->ends.at[0] = sheet->cells.at[0] = 0; /* That cell is read even if all rows are empty. */
    htk_row_table table = {sheet->ends.at, sheet->cells.at, sizeof *sheet->cells.at};
    return htk_transpose(budget, bench->kernels, view->block, bench->wanted, UINT32_MAX,
                         &sheet->room, table, 0);
}
