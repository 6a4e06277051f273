#include "text/records.h"

#include <stdio.h>

#define NAME_MARK "@ITEM="
#define NUMBER_ROOM 32 /* This holds a column's number, "=", and the bytes read past a cell. */

int htk_only_items(const htk_dialect *dialect) {
    for (size_t i = 0; i < dialect->columns; i++)
        if (dialect->roles[i] != HTK_ROLE_ITEM || !dialect->names) return 0;
    return (dialect->syntax == HTK_WORDS || dialect->syntax == HTK_CSV) &&
           !dialect->item_separator && !dialect->number_tag && !dialect->rectangular;
}

int htk_records_may_repeat_header(const htk_records *records) {
    if (!records->names.size) return 0;
    const char *name = records->names.at[records->names.size - 1].at;
    /* A name with a quote is written in another way. */
    return strchr(name, '"') || strstr(records->cells.text, name);
}

htk_status htk_records_new(htk_budget *budget, const htk_kernels *kernels,
                           const htk_dialect *dialect, uint64_t hash_seed, htk_records **out) {
    htk_records *records = *out = htk_allocate_zeroed(budget, sizeof *records);
    if (!records) return HTK_NO_MEMORY;
    records->dialect = *dialect;
    htk_cells_init(&records->cells, budget, kernels, dialect);
    uint8_t delimiter = dialect->delimiter;
    if (dialect->syntax == HTK_CSV &&
        (!delimiter || delimiter > 127 || delimiter == '"' || htk_is_line_end((char)delimiter)))
        return HTK_INVALID;
    const char *name = dialect->names;
    for (size_t i = 0; i < dialect->columns; i++) {
        if (!name && dialect->roles[i] & HTK_ROLE_FLAG) return HTK_INVALID;
        records->all_roles |= dialect->roles[i];
        if (!name) continue;
        HTK_TRY(HTK_PUSH(budget, records->names, (htk_cell){name, strlen(name)}));
        name += records->names.at[i].size + 1;
    }
    if (dialect->syntax != HTK_SPMF) return HTK_OK;
    HTK_TRY(htk_dictionary_init(&records->codes, budget, hash_seed));
    return htk_dictionary_init(&records->titles, budget, hash_seed);
}

void htk_records_start(htk_records *records, const char *text, size_t size) {
    records->zero_byte = memchr(text, 0, size) != NULL;
    records->cells.text = text;
    records->cells.size = size;
    htk_cells_seek(&records->cells, 0);
    records->cells.lines = 0;
    records->cells.row_ended = 1;
}

static htk_status blame(htk_scan_report *report, htk_text_fault fault, size_t column,
                        htk_cell cell) {
    size_t size = HTK_MIN(cell.size, sizeof report->value - 1);
    memcpy(report->value, cell.at, size);
    report->value[size] = 0;
    report->fault = fault;
    report->column = column;
    return HTK_BAD_TEXT;
}

static const htk_cell NOTHING = {"\0\0\0\0\0\0\0", 0};

static htk_cell between(const char *from, const char *to) {
    return (htk_cell){from, (size_t)(to - from)};
}

static inline htk_status add_item(htk_records *records, htk_cell item, htk_scan_report *report) {
    if (item.size > HTK_MAX_LABEL) return blame(report, HTK_TEXT_LONG_LABEL, 0, item);
    return item.size ? HTK_PUSH(records->cells.budget, records->items, item) : HTK_OK;
}

/* ---- SPMF ---- */

static htk_status find_code(htk_records *records, htk_cell code, uint32_t **title,
                            htk_scan_report *report) {
    uint32_t id;
    if (code.size > HTK_MAX_LABEL) return blame(report, HTK_TEXT_LONG_LABEL, 0, code);
    HTK_TRY(htk_dictionary_intern(&records->codes, code.at, code.size, 1, &id));
    HTK_TRY(HTK_EXTEND(records->cells.budget, records->title_of, id + 1));
    *title = &records->title_of.at[id]; /* It is 0 until the code is named or used. */
    return HTK_OK;
}

static htk_status learn_name(htk_records *records, htk_cell line, htk_scan_report *report) {
    const char *code = line.at + strlen(NAME_MARK), *end = line.at + line.size;
    const char *equals = memchr(code, '=', (size_t)(end - code));
    htk_cell name = equals ? htk_cell_trimmed(between(equals + 1, end)) : NOTHING;
    if (!name.size) return HTK_OK;
    if (name.size > HTK_MAX_LABEL) return blame(report, HTK_TEXT_LONG_LABEL, 0, name);
    uint32_t *title;
    HTK_TRY(find_code(records, htk_cell_trimmed(between(code, equals)), &title, report));
    if (*title == HTK_IGNORED) return blame(report, HTK_TEXT_LATE_NAME, 0, between(code, equals));
    return htk_dictionary_intern(&records->titles, name.at, name.size, 1, title);
}

static htk_status read_spmf(htk_records *records, htk_scan_report *report, int *found) {
    const htk_cell *row = records->row.at, last = row[records->row.size - 1];
    htk_cell line = between(row->at, last.at + last.size);
    if (line.size > strlen(NAME_MARK) && !memcmp(line.at, NAME_MARK, strlen(NAME_MARK)))
        return learn_name(records, line, report);
    if (*line.at == '#' || *line.at == '%' || *line.at == '@') return HTK_OK;

    const char *end = line.at + line.size, *bar = memchr(line.at, '|', line.size);
    records->time = bar ? htk_cell_trimmed(between(bar + 1, end)) : NOTHING;
    if (bar) end = bar;
    const char *colon = memchr(line.at, ':', (size_t)(end - line.at));
    if (colon) end = colon;
    for (size_t i = 0; i < records->row.size && row[i].at < end; i++) {
        htk_cell item = between(row[i].at, HTK_MIN(row[i].at + row[i].size, end));
        uint32_t *title, size;
        HTK_TRY(find_code(records, item, &title, report));
        if (*title >= HTK_FIRST_ID) {
            item.at = htk_dictionary_label(&records->titles, *title, &size);
            item.size = size;
        } else {
            *title = HTK_IGNORED;
        }
        HTK_TRY(add_item(records, item, report));
    }
    *found = 1;
    return HTK_OK;
}

/* ---- Columns ---- */

/* Returns whether a bracket opens in the item and closes after it, before the list's `end`. */
static int leaves_bracket_open(htk_cell item, const char *end) {
    int depth = 0;
    for (const char *at = item.at; at < item.at + item.size; at++) {
        if (*at == '(' || *at == '[' || *at == '{') depth++;
        if (depth && (*at == ')' || *at == ']' || *at == '}')) depth--;
    }
    for (const char *at = item.at + item.size; depth && at < end; at++)
        if (*at == ')' || *at == ']' || *at == '}') return 1;
    return 0;
}

/* The list may also be written as Python or JSON writes it: ['milk', 'jam, red']. */
static htk_status add_list(htk_records *records, htk_cell list, htk_scan_report *report) {
    const char *at = list.at, *end = at + list.size;
    int bracketed =
        list.size > 1 && ((*at == '[' && end[-1] == ']') || (*at == '{' && end[-1] == '}') ||
                          (*at == '(' && end[-1] == ')' && (at[1] == '\'' || at[1] == '"')));
    if (bracketed) at++, end--;
    size_t size = (size_t)(end - at);
    int has_brackets = memchr(at, ')', size) || memchr(at, ']', size) || memchr(at, '}', size);
    while (at < end) {
        while (bracketed && at < end && *at == ' ') at++;
        const char *closing = NULL;
        if (bracketed && at < end && (*at == '\'' || *at == '"'))
            closing = memchr(at + 1, *at, (size_t)(end - at - 1));
        const char *stop = closing ? closing : at;
        stop = memchr(stop, records->dialect.item_separator, (size_t)(end - stop));
        htk_cell item = htk_cell_trimmed(between(at, stop ? stop : end));
        if (closing && item.size > 1 && item.at[item.size - 1] == *item.at)
            item = htk_cell_trimmed((htk_cell){item.at + 1, item.size - 2});
        else if (has_brackets && leaves_bracket_open(item, end))
            return blame(report, HTK_TEXT_OPEN_QUOTE, 0, item);
        HTK_TRY(add_item(records, item, report));
        at = stop ? stop + 1 : end;
    }
    return HTK_OK;
}

static htk_status add_attributes(htk_records *records, size_t count, htk_scan_report *report) {
    const htk_cell *row = records->row.at, *names = records->names.at;
    size_t room = 0; /* It is made for all at once, as those that are written must not move. */
    for (size_t i = 0; i < count; i++)
        room += (names ? names[i].size : 0) + row[i].size + NUMBER_ROOM;
    HTK_TRY(HTK_RESERVE(records->cells.budget, records->attributes, room));
    char *out = records->attributes.at;
    for (size_t i = 0; i < count; i++) {
        if (!(records->dialect.roles[i] & HTK_ROLE_ATTRIBUTE) || !row[i].size) continue;
        char *start = out;
        if (names && names[i].size)
            out = (char *)memcpy(out, names[i].at, names[i].size) + names[i].size;
        else
            out += snprintf(out, NUMBER_ROOM, "%zu", i + 1);
        *out++ = '=';
        out = (char *)memcpy(out, row[i].at, row[i].size) + row[i].size;
        memset(out, 0, 8);
        HTK_TRY(add_item(records, between(start, out), report));
    }
    return HTK_OK;
}

static int same_text(htk_cell a, htk_cell b) {
    return a.size == b.size && !memcmp(a.at, b.at, a.size);
}

static int repeats_header(const htk_records *records) {
    const htk_cell *row = records->row.at, *names = records->names.at;
    if (!records->names.size || records->row.size < records->names.size) return 0;
    for (size_t i = 0; i < records->names.size; i++)
        if (!same_text(row[i], names[i])) return 0;
    return 1;
}

/* A row holds every name where exports of two versions were joined. Names that are numbers do not
 * count, as they could be any row's cells. */
static int holds_every_name(const htk_records *records) {
    const htk_cell *row = records->row.at, *names = records->names.at;
    if (!records->dialect.rectangular || records->names.size < 2) return 0;
    for (size_t i = 0, place; i < records->names.size; i++) {
        if (!names[i].size || (uint8_t)names[i].at[0] <= '9') return 0;
        for (place = 0; place < records->row.size && !same_text(row[place], names[i]);) place++;
        if (place == records->row.size) return 0;
    }
    return 1;
}

/* `filled` is the row's length without the empty cells at its end. */
static htk_status read_columns(htk_records *records, size_t filled, htk_scan_report *report) {
    const htk_dialect *dialect = &records->dialect;
    const htk_cell *row = records->row.at;
    size_t length = records->row.size;
    if (dialect->rectangular && filled && (length < dialect->columns || filled > dialect->columns))
        return blame(report, HTK_TEXT_RAGGED, HTK_MIN(length, HTK_MAX(filled, dialect->columns)),
                     NOTHING);
    records->group = NOTHING;
    for (size_t i = 0; i < filled; i++) {
        uint8_t role = i < dialect->columns ? dialect->roles[i] : HTK_ROLE_ITEM;
        if (role & HTK_ROLE_GROUP) records->group = row[i];
        if (role & HTK_ROLE_ITEM)
            HTK_TRY(dialect->item_separator ? add_list(records, row[i], report)
                                            : add_item(records, row[i], report));
        if (role & HTK_ROLE_FLAG) {
            int flag = htk_cell_flag(row[i]);
            if (flag < 0) return blame(report, HTK_TEXT_BAD_FLAG, i, row[i]);
            if (flag) HTK_TRY(add_item(records, records->names.at[i], report));
        }
    }
    /* Once the lists are split at their line breaks, those in other cells read as spaces. */
    for (size_t i = 0; dialect->item_separator == '\n' && i < records->cells.rewritten.size; i++)
        if (records->cells.rewritten.at[i] == '\n') records->cells.rewritten.at[i] = ' ';
    if (records->all_roles & HTK_ROLE_ATTRIBUTE)
        HTK_TRY(add_attributes(records, HTK_MIN(filled, dialect->columns), report));
    return HTK_OK;
}

/* In a table, a quote that does not close marks a row that is cut short at the end of its line. */
static htk_status blame_quote(htk_records *records, htk_scan_report *report) {
    htk_cells *cells = &records->cells;
    if (cells->swallowed || !records->dialect.rectangular || !records->dialect.skip_bad_rows)
        return blame(report, HTK_TEXT_OPEN_QUOTE, cells->swallowed, NOTHING);
    size_t end = cells->at;
    while (!htk_is_line_end(cells->text[end])) end++;
    htk_cells_seek(cells, end + htk_stop_size(cells->text + end));
    cells->lines++;
    cells->row_ended = 1;
    return blame(report, HTK_TEXT_RAGGED, records->row.size, NOTHING);
}

static htk_status read_row(htk_records *records, htk_scan_report *report, int *found) {
    const htk_dialect *dialect = &records->dialect;
    htk_cells *cells = &records->cells;
    size_t filled = records->row.size = records->items.size = 0;
    int runs = cells->words || cells->delimiter == ' '; /* A run of delimiters counts as one. */
    do {
        htk_cell cell;
        htk_status status = htk_cells_next(cells, &cell);
        if (status == HTK_BAD_TEXT) return blame_quote(records, report);
        HTK_TRY(status);
        if (runs && !cell.size) continue;
        HTK_TRY(HTK_PUSH(cells->budget, records->row, cell));
        filled = cell.size ? records->row.size : filled;
    } while (!cells->row_ended);

    if (records->zero_byte && memchr(cells->text + report->offset, 0, cells->at - report->offset))
        return blame(report, HTK_TEXT_ZERO_BYTE, 0, NOTHING);
    int blank = !filled && (dialect->syntax != HTK_JOINED || records->row.size == 1);
    if (blank && !dialect->keep_blank) {
        report->blank_lines++;
    } else if (!blank && dialect->syntax == HTK_JOINED && records->row.size == 1) {
        return blame(report, HTK_TEXT_RAGGED, 1, NOTHING);
    } else if (!blank && dialect->syntax == HTK_SPMF) {
        return read_spmf(records, report, found);
    } else if (!blank && repeats_header(records)) {
        report->headers++;
    } else if (!blank && holds_every_name(records)) {
        return blame(report, HTK_TEXT_OTHER_HEADER, 0, NOTHING);
    } else {
        HTK_TRY(read_columns(records, filled, report));
        *found = !(records->all_roles & HTK_ROLE_GROUP) || records->group.size;
        if (!*found) report->ungrouped++;
    }
    return HTK_OK;
}

htk_status htk_records_next(htk_records *records, htk_scan_report *report, int *found) {
    htk_cells *cells = &records->cells;
    for (*found = 0; !*found;) {
        report->lines = cells->lines;
        report->offset = cells->at;
        if (cells->at == cells->size) return HTK_OK;
        htk_status status = read_row(records, report, found);
        if (status == HTK_OK) continue;
        if (report->fault < HTK_TEXT_RAGGED || !records->dialect.skip_bad_rows) return status;
        report->fault = HTK_TEXT_FINE;
        report->bad_rows++;
    }
    return HTK_OK;
}
