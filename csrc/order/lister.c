/* From text in any dialect with times to rows that can wait in a hold. */
#include "text/records.h"

struct htk_lister {
    htk_records *records;
    HTK_VECTOR(int64_t) times;
    HTK_VECTOR(int32_t) offsets;
    HTK_VECTOR(uint32_t) lines;
    HTK_VECTOR(size_t) ends;
    HTK_VECTOR(char) text;
};

htk_status htk_lister_new(htk_budget *budget, const htk_dialect *dialect, htk_lister **out) {
    htk_lister *lister = *out = htk_allocate_zeroed(budget, sizeof *lister);
    if (!lister) return HTK_NO_MEMORY;
    htk_status status =
        htk_records_new(budget, htk_kernels_for(HTK_ISA_BEST), dialect, 0, &lister->records);
    if (status != HTK_OK) {
        htk_release(budget, lister);
        *out = NULL;
    }
    return status;
}

void htk_lister_free(htk_lister *lister) {
    if (!lister) return;
    htk_budget *budget = lister->records->cells.budget;
    htk_records_free(lister->records);
    HTK_DISCARD(budget, lister->times);
    HTK_DISCARD(budget, lister->offsets);
    HTK_DISCARD(budget, lister->lines);
    HTK_DISCARD(budget, lister->ends);
    HTK_DISCARD(budget, lister->text);
    htk_release(budget, lister);
}

static htk_status put_cell(htk_lister *lister, htk_cell cell, uint8_t tag) {
    size_t size = lister->text.size;
    HTK_TRY(HTK_RESERVE(lister->records->cells.budget, lister->text, size + cell.size + 2));
    char *out = lister->text.at + size;
    if (tag) *out++ = (char)tag;
    for (size_t i = 0; i < cell.size; i++) out[i] = cell.at[i] == HTK_JOINT ? ' ' : cell.at[i];
    out[cell.size] = HTK_JOINT;
    lister->text.size = (size_t)(out - lister->text.at) + cell.size + 1;
    return HTK_OK;
}

static htk_status put_record(htk_lister *lister, size_t place) {
    const htk_records *records = lister->records;
    htk_budget *budget = records->cells.budget;
    HTK_TRY(HTK_RESERVE(budget, lister->times, place + 1));
    HTK_TRY(HTK_RESERVE(budget, lister->offsets, place + 1));
    HTK_TRY(HTK_RESERVE(budget, lister->lines, place + 1));
    HTK_TRY(HTK_RESERVE(budget, lister->ends, place + 1));
    HTK_TRY(put_cell(lister, records->group, 0));
    for (size_t i = 0; i < records->items.size; i++)
        HTK_TRY(put_cell(lister, records->items.at[i], records->dialect.number_tag));
    lister->times.at[place] = records->time;
    lister->offsets.at[place] = records->offset;
    lister->lines.at[place] = (uint32_t)records->lines_before;
    lister->ends.at[place] = lister->text.size;
    lister->times.size = lister->offsets.size = lister->lines.size = lister->ends.size = place + 1;
    return HTK_OK;
}

htk_status htk_lister_read(htk_lister *lister, char *text, size_t size, htk_scan_report *report,
                           htk_timed_rows *rows) {
    memset(report, 0, sizeof *report);
    lister->text.size = 0;
    htk_records_start(lister->records, text, htk_text_pad(text, size));
    htk_status status;
    int found;
    while ((status = htk_records_next(lister->records, report, &found)) == HTK_OK && found &&
           (status = put_record(lister, (size_t)report->rows)) == HTK_OK)
        report->rows++;
    if (report->rows) report->time = lister->times.at[0];
    *rows = (htk_timed_rows){(size_t)report->rows, lister->times.at, lister->offsets.at,
                             lister->lines.at,     lister->text.at,  lister->ends.at};
    return status;
}
