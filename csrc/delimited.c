/* From cells to ids: a fast path for plain baskets, and row by row for every other dialect. */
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

/* Writes an id for each cell and HTK_END for each line, while cells are smooth and need no new id.
 * An empty cell's key is that of HTK_END, which the next id overwrites. */
static uint32_t *look_up_smooth(const htk_scanner *scanner, htk_cells *cells, uint32_t *ids) {
    const htk_table table = scanner->dictionary->table;
    const char *strip = cells->text + cells->strip, *at = cells->text + cells->at;
    const char delimiter = (char)cells->delimiter;
    const uint32_t unknown = scanner->admit ? HTK_IGNORED : UINT32_MAX;
    const int32_t *stop = cells->stops + cells->next_stop, *last = cells->stops + cells->stop_count;
    for (; stop < last; stop++) {
        const char *end = strip + *stop;
        size_t size = (size_t)(end - at);
        uint32_t id;
        if (htk_cell_is_rough(cells, (htk_cell){at, size})) break;
        if (size <= HTK_SHORT_LABEL)
            id = htk_table_find(table, htk_load_word(at) & ~(UINT64_MAX << 8 * size));
        else if (htk_dictionary_intern(scanner->dictionary, at, size, 0, ids) == HTK_OK)
            id = *ids;
        else
            break;
        if (id == unknown) break;
        ids[0] = id;
        ids[1] = HTK_END;
        ids += (size != 0) + (*end != delimiter);
        at = end + htk_stop_size(end);
    }
    cells->next_stop = (size_t)(stop - cells->stops);
    cells->at = (size_t)(at - cells->text);
    return ids;
}

static htk_status look_up_any(htk_scanner *scanner, htk_cells *cells, uint32_t **ids,
                              htk_scan_report *report) {
    htk_cell cell;
    cells->row_ended = 1; /* no earlier cell is needed */
    cells->lines = 0;
    htk_status status = htk_cells_next(cells, &cell);
    if (status == HTK_BAD_TEXT) report->fault = HTK_TEXT_OPEN_QUOTE;
    HTK_TRY(status);
    if (cell.size > HTK_MAX_LABEL) {
        report->fault = HTK_TEXT_LONG_LABEL;
        return HTK_BAD_TEXT;
    }
    if (cell.size) HTK_TRY(intern_item(scanner, cell, *ids));
    *ids += cell.size != 0;
    if (cells->row_ended) *(*ids)++ = HTK_END;
    report->lines += cells->lines - cells->row_ended; /* those inside quotes */
    return HTK_OK;
}

static htk_status scan_baskets(htk_scanner *scanner, htk_scan_report *report) {
    htk_cells *cells = &scanner->records->cells;
    htk_rows *rows = &scanner->rows;
    htk_status status = HTK_OK;
    while (status == HTK_OK && cells->at < cells->size) {
        htk_cells_mark(cells);
        size_t strip = cells->strip, room = 2 * cells->stop_count;
        /* Room for the whole block at this strip's density, so that it seldom has to grow. */
        if (!cells->at) room += cells->size / HTK_STRIP_BYTES * cells->stop_count * 9 / 8;
        HTK_TRY(HTK_RESERVE(cells->budget, rows->ids, rows->ids.size + room));
        uint32_t *first = rows->ids.at + rows->ids.size, *ids = first;
        while (status == HTK_OK && cells->strip == strip) {
            ids = look_up_smooth(scanner, cells, ids);
            if (cells->next_stop == cells->stop_count) break;
            status = look_up_any(scanner, cells, &ids, report);
        }
        uint32_t line_ends = 0;
        for (const uint32_t *id = first; id < ids; id++) line_ends += *id == HTK_END;
        htk_scanner_add_lines(scanner, (size_t)(ids - first), line_ends, report);
    }
    cells->lines = report->lines;
    return status;
}

htk_status htk_scan_cells(htk_scanner *scanner, const char *text, size_t size,
                          htk_scan_report *report) {
    htk_records_start(scanner->records, text, size);
    if (htk_only_items(&scanner->dialect)) HTK_TRY(scan_baskets(scanner, report));
    for (int found;;) {
        HTK_TRY(htk_records_next(scanner->records, report, &found));
        if (!found) return HTK_OK;
        HTK_TRY(add_record(scanner));
    }
}
