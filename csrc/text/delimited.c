/* From records to ids, row by row, unless a block can go one of the faster ways. */
#include <stdlib.h>

#include "text/scanner.h"

#define GROUP_MARK "\xEF\xB7\x90" /* HTK_GROUP_MARK in UTF-8 */

static htk_status intern_item(htk_scanner *scanner, htk_cell item, uint32_t *id) {
    char key[16] = {0};
    if (scanner->dialect.number_tag) {
        /* The text goes on to a line end at least, where strtoll stops. */
        uint64_t number = (uint64_t)strtoll(item.at, NULL, 10);
        item = (htk_cell){key, htk_number_label(key, number, scanner->dialect.number_tag)};
    }
    return htk_dictionary_intern(scanner->dictionary, item.at, item.size, scanner->admit, id);
}

/* As one more item of the row: see api/groups.h. */
static htk_status intern_group(htk_scanner *scanner, htk_cell group, uint32_t *id) {
    const size_t mark = sizeof GROUP_MARK - 1, size = mark + group.size;
    HTK_TRY(HTK_EXTEND(scanner->budget, scanner->group_label, size + sizeof(uint64_t)));
    char *label = memcpy(scanner->group_label.at, GROUP_MARK, mark);
    memcpy(label + mark, group.at, group.size);
    return htk_dictionary_intern(scanner->dictionary, label, size, scanner->admit, id);
}

static htk_status add_record(htk_scanner *scanner) {
    const htk_records *records = scanner->records;
    htk_rows *rows = &scanner->rows;
    HTK_TRY(HTK_RESERVE(scanner->budget, rows->ids, rows->ids.size + records->items.size + 2));
    for (size_t i = 0; i < records->items.size; i++, rows->ids.size++)
        HTK_TRY(intern_item(scanner, records->items.at[i], &rows->ids.at[rows->ids.size]));
    if (records->grouped)
        HTK_TRY(intern_group(scanner, records->group, &rows->ids.at[rows->ids.size++]));
    rows->ids.at[rows->ids.size++] = HTK_END;
    rows->count++;
    return HTK_OK;
}

htk_status htk_scan_cells(htk_scanner *scanner, const char *text, size_t size,
                          htk_scan_report *report) {
    htk_records_start(scanner->records, text, size);
    if (htk_only_items(&scanner->dialect) && !scanner->records->zero_byte &&
        !htk_records_may_repeat_header(scanner->records))
        return scanner->records->cells.words ? htk_scan_words(scanner, text, size, report)
                                             : htk_scan_baskets(scanner, report);
    for (int found;;) {
        HTK_TRY(htk_records_next(scanner->records, report, &found));
        if (!found) return HTK_OK;
        HTK_TRY(add_record(scanner));
    }
}
