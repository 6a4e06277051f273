/* From records to ids, row by row, unless a block can go one of the faster ways. */
#include <stdlib.h>

#include "text/scanner.h"
#include "text/values.h"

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
    HTK_TRY(HTK_EXTEND(scanner->miner->budget, scanner->group_label, size + sizeof(uint64_t)));
    char *label = memcpy(scanner->group_label.at, GROUP_MARK, mark);
    memcpy(label + mark, group.at, group.size);
    return htk_dictionary_intern(scanner->dictionary, label, size, scanner->admit, id);
}

static htk_status add_time(htk_scanner *scanner, int64_t time, int32_t offset,
                           int64_t lines_before) {
    htk_rows *rows = &scanner->rows;
    HTK_TRY(HTK_RESERVE(scanner->miner->budget, rows->times, rows->times.size + 1));
    HTK_TRY(HTK_RESERVE(scanner->miner->budget, scanner->row_lines, rows->times.size + 1));
    HTK_TRY(HTK_RESERVE(scanner->miner->budget, rows->offsets, rows->times.size + 1));
    rows->offsets.at[rows->times.size] = offset;
    scanner->row_lines.at[rows->times.size] = (uint32_t)lines_before;
    rows->times.at[rows->times.size++] = time;
    return HTK_OK;
}

static htk_status add_record(htk_scanner *scanner) {
    const htk_records *records = scanner->records;
    htk_budget *budget = scanner->miner->budget;
    htk_rows *rows = &scanner->rows;
    HTK_TRY(HTK_RESERVE(budget, rows->ids, rows->ids.size + records->items.size + 2));
    for (size_t i = 0; i < records->items.size; i++, rows->ids.size++)
        HTK_TRY(intern_item(scanner, records->items.at[i], &rows->ids.at[rows->ids.size]));
    if (records->grouped)
        HTK_TRY(intern_group(scanner, records->group, &rows->ids.at[rows->ids.size++]));
    if (scanner->dialect.times)
        HTK_TRY(add_time(scanner, records->time, records->offset, records->lines_before));
    rows->ids.at[rows->ids.size++] = HTK_END;
    rows->count++;
    return HTK_OK;
}

static htk_status scan_items(htk_scanner *scanner, const char *text, size_t size,
                             htk_scan_report *report) {
    return scanner->records->cells.words ? htk_scan_words(scanner, text, size, report)
                                         : htk_scan_baskets(scanner, report);
}

/* Whether each row is a time and then plain items. */
static int opens_with_time(const htk_records *records) {
    htk_dialect rest = records->dialect;
    if (!rest.times || rest.columns != 1 || rest.roles[0] != HTK_ROLE_TIME) return 0;
    rest.times = HTK_NO_TIMES;
    rest.columns = 0;
    const htk_cells *cells = &records->cells;
    return htk_only_items(&rest) && !records->zero_byte &&
           !(cells->quotes && memchr(cells->text, '"', cells->size));
}

/* Takes each line's time, and blanks it out in `copy`. Takes none if any line is out of the
 * ordinary. */
static htk_status lift_times(htk_scanner *scanner, char *copy, size_t size) {
    const htk_cells *cells = &scanner->records->cells;
    const char blank = cells->words ? ' ' : (char)cells->delimiter;
    int returns = memchr(copy, '\r', size) != NULL;
    for (char *line = copy, *end; line < copy + size; line = end + 1) {
        end = memchr(line, '\n', (size_t)(copy + size - line));
        char *stop = line,
             *first_return = end && returns ? memchr(line, '\r', (size_t)(end - line)) : NULL;
        while (*stop != blank && !(cells->words ? htk_is_space(*stop) : htk_is_line_end(*stop)))
            stop++;
        int64_t time;
        int32_t offset;
        if (!end || (first_return && first_return + 1 < end) ||
            htk_cell_time((htk_cell){line, (size_t)(stop - line)}, &scanner->dialect, &time,
                          &offset)) {
            scanner->rows.times.size = 0;
            break;
        }
        HTK_TRY(add_time(scanner, time, offset, (int64_t)scanner->rows.times.size));
        memset(line, blank, (size_t)(stop - line));
    }
    return HTK_OK;
}

/* Without their times, the lines are baskets. Reads all of the text, or none of it. */
static htk_status scan_timed_baskets(htk_scanner *scanner, htk_scan_report *report) {
    htk_cells *cells = &scanner->records->cells;
    size_t size = cells->size;
    HTK_TRY(HTK_RESERVE(cells->budget, cells->rewritten, size + HTK_TEXT_PADDING));
    char *copy = memcpy(cells->rewritten.at, cells->text, size); /* no quotes, so it is unused */
    htk_text_pad(copy, size);
    HTK_TRY(lift_times(scanner, copy, size));
    if (!scanner->rows.times.size) return HTK_OK;

    htk_cells_start(cells, copy, size);
    scanner->dialect.keep_blank = 1; /* a time alone is an empty transaction */
    htk_status status = scan_items(scanner, copy, size, report);
    scanner->rows.times.size = scanner->rows.count;
    cells->at = size;
    cells->lines = report->lines;
    return status;
}

htk_status htk_scan_cells(htk_scanner *scanner, const char *text, size_t size,
                          htk_scan_report *report) {
    htk_records_start(scanner->records, text, size);
    if (htk_only_items(&scanner->dialect) && !scanner->records->zero_byte &&
        !htk_records_may_repeat_header(scanner->records))
        return scan_items(scanner, text, size, report);
    if (opens_with_time(scanner->records)) HTK_TRY(scan_timed_baskets(scanner, report));
    for (int found;;) {
        HTK_TRY(htk_records_next(scanner->records, report, &found));
        if (!found) return HTK_OK;
        HTK_TRY(add_record(scanner));
    }
}
