/* From records to ids, row by row, for every dialect that has no faster path. */
#include <stdlib.h>

#include "scanner.h"

static htk_status intern_item(htk_scanner *scanner, htk_cell item, uint32_t *id) {
    char key[16] = {0};
    if (scanner->dialect.number_tag) {
        /* The text goes on to a line end at least, where strtoll stops. */
        uint64_t number = (uint64_t)strtoll(item.at, NULL, 10);
        item = (htk_cell){key, number >> 48 ? 9 : 7};
        memcpy(key, &number, sizeof number);
        key[item.size - 1] = (char)scanner->dialect.number_tag;
    }
    return htk_dictionary_intern(scanner->dictionary, item.at, item.size, scanner->admit, id);
}

static htk_status add_record(htk_scanner *scanner) {
    const htk_records *records = scanner->records;
    htk_budget *budget = scanner->miner->budget;
    htk_rows *rows = &scanner->rows;
    HTK_TRY(HTK_RESERVE(budget, rows->ids, rows->ids.size + records->items.size + 1));
    for (size_t i = 0; i < records->items.size; i++, rows->ids.size++)
        HTK_TRY(intern_item(scanner, records->items.at[i], &rows->ids.at[rows->ids.size]));
    if (scanner->dialect.times) {
        HTK_TRY(HTK_RESERVE(budget, rows->times, rows->count + 1));
        HTK_TRY(HTK_RESERVE(budget, scanner->row_lines, rows->count + 1));
        rows->times.at[rows->times.size++] = records->time;
        scanner->row_lines.at[rows->count] = (uint32_t)records->lines_before;
    }
    rows->ids.at[rows->ids.size++] = HTK_END;
    rows->count++;
    return HTK_OK;
}

htk_status htk_scan_cells(htk_scanner *scanner, const char *text, size_t size,
                          htk_scan_report *report) {
    htk_records_start(scanner->records, text, size);
    if (scanner->dialect.syntax == HTK_CSV && htk_only_items(&scanner->dialect) &&
        !htk_records_may_repeat_header(scanner->records))
        HTK_TRY(htk_scan_baskets(scanner, report));
    for (int found;;) {
        HTK_TRY(htk_records_next(scanner->records, report, &found));
        if (!found) return HTK_OK;
        HTK_TRY(add_record(scanner));
    }
}
