/* Cuts a table's text down to what the next step needs: a batch, or lines for a database to sort.
 * An export keeps a transaction's rows together as a rule, so merging them leaves few to sort. */
#include "text/records.h"

#define LONGEST_MERGE 16384 /* A line takes no more rows once it has so many bytes. */
#define MOST_DIGITS 20

struct htk_table_reader {
    htk_budget *budget;
    htk_records *records;
    htk_table_layout layout;
    HTK_VECTOR(char) out, times;
    HTK_VECTOR(int64_t) places;
    size_t fields_at, fields_size, time_size; /* These describe the last line in `out`. */
};

htk_status htk_table_reader_new(htk_budget *budget, const htk_dialect *dialect,
                                const htk_table_layout *layout, htk_table_reader **out) {
    htk_table_reader *reader = *out = htk_owner_new(budget, sizeof *reader);
    if (!reader) return HTK_NO_MEMORY;
    reader->layout = *layout;
    return htk_records_new(reader->budget, htk_kernels_for(HTK_ISA_BEST), dialect, 0,
                           &reader->records);
}

/* The two bytes that part the output become spaces. It copies whole words, past the cell's end. */
static char *put_cell(char *out, htk_cell cell, char end) {
    for (size_t at = 0; at < cell.size; at += 8) {
        const uint64_t ones = UINT64_MAX / 255;
        uint64_t word = htk_load_word(cell.at + HTK_MIN(at, cell.size - HTK_MIN(cell.size, 8)));
        char *to = out + HTK_MIN(at, cell.size - HTK_MIN(cell.size, 8));
        memcpy(to, &word, sizeof word);
        word = (word | ones) ^ ones * HTK_FIELD_END;
        if ((word - ones) & ~word & ones << 7)
            for (size_t i = 0; i < 8; i++) to[i] = (to[i] | 1) == HTK_FIELD_END ? ' ' : to[i];
    }
    out[cell.size] = end;
    return out + cell.size + 1;
}

static htk_cell cell_in(const htk_records *records, size_t column) {
    return column < records->row.size ? records->row.at[column] : (htk_cell){0};
}

static void end_with_items(htk_table_reader *reader, char *out) {
    const htk_cell_list *items = &reader->records->items;
    for (size_t i = 0; i < items->size; i++) out = put_cell(out, items->at[i], HTK_JOINT);
    *out++ = '\n';
    reader->out.size = (size_t)(out - reader->out.at);
}

static int may_merge(const htk_table_reader *reader, const char *fields, size_t size) {
    return reader->layout.merge && reader->out.size && size == reader->fields_size &&
           reader->out.size - reader->fields_at < LONGEST_MERGE &&
           !memcmp(fields, reader->out.at + reader->fields_at, size);
}

/* ---- For a database ---- */

static char *put_number(char *out, uint64_t number) {
    char digits[MOST_DIGITS + 8] = {0}, *first = digits + MOST_DIGITS;
    do *--first = (char)('0' + number % 10);
    while (number /= 10);
    return put_cell(out, (htk_cell){first, (size_t)(digits + MOST_DIGITS - first)}, HTK_FIELD_END);
}

static void put_for_database(htk_table_reader *reader, int64_t place) {
    const htk_dialect *dialect = &reader->records->dialect;
    /* The fields go past the room for a place, to be compared before one is written. */
    char *out = reader->out.at + reader->out.size, *fields = out + MOST_DIGITS + 9, *end = fields;
    for (size_t i = 0; i < dialect->columns; i++)
        if (dialect->roles[i] & HTK_ROLE_FIELD)
            end = put_cell(end, cell_in(reader->records, i), HTK_FIELD_END);
    size_t size = (size_t)(end - fields);
    if (may_merge(reader, fields, size)) {
        out[-1] = HTK_JOINT; /* This empty item lets the merged rows be counted. */
    } else {
        out = put_number(out, (uint64_t)place);
        memmove(out, fields, size);
        reader->fields_at = (size_t)(out - reader->out.at);
        reader->fields_size = size;
        out += size;
    }
    end_with_items(reader, out);
}

/* ---- For a batch ---- */

static htk_status put_for_batch(htk_table_reader *reader, int64_t place, size_t room) {
    const htk_records *records = reader->records;
    const htk_table_layout *layout = &reader->layout;
    HTK_TRY(
        HTK_RESERVE(reader->budget, reader->times, reader->times.size + layout->time_count * room));
    char *start = reader->times.at + reader->times.size, *time = start;
    for (size_t i = 0; i < layout->time_count; i++) {
        int spmf = records->dialect.syntax == HTK_SPMF;
        time = put_cell(time, spmf ? records->time : cell_in(records, layout->times[i]), ' ');
    }
    time[-1] = '\n';
    char *line = reader->out.at + reader->out.size;
    char *out = put_cell(line, records->group, HTK_JOINT);
    size_t size = (size_t)(time - start);
    if (may_merge(reader, line, records->group.size + 1) && size == reader->time_size &&
        !memcmp(start, start - size, size)) {
        out = line - 1;
    } else {
        HTK_TRY(HTK_PUSH(reader->budget, reader->places, place));
        reader->times.size += reader->time_size = size;
        reader->fields_at = reader->out.size;
        reader->fields_size = records->group.size + 1;
    }
    end_with_items(reader, out);
    return HTK_OK;
}

/* Lines of a time and then plain items need not be cut cell by cell. Takes all of them, or none. */
static htk_status lift_times(htk_table_reader *reader, int64_t first_place) {
    htk_cells *cells = &reader->records->cells;
    htk_dialect rest = reader->records->dialect;
    if (rest.columns != 1 || rest.roles[0] != HTK_ROLE_FIELD || rest.names) return HTK_OK;
    rest.columns = 0;
    if (rest.syntax == HTK_JOINED) rest.syntax = HTK_CSV;
    if (!htk_only_items(&rest) || !cells->size) return HTK_OK;
    HTK_TRY(HTK_RESERVE(cells->budget, reader->out, cells->size + sizeof(uint64_t)));
    char *out = reader->out.at;
    memset(out + cells->size, '\n', sizeof(uint64_t));
    uint8_t delimiter = cells->words ? 0 : cells->delimiter;
    if (!cells->kernels->join_cells(out, cells->text, cells->size, delimiter)) return HTK_OK;
    for (size_t at = 0, size; at < cells->size; at += size + 1) {
        const char *line = cells->text + at;
        size = (size_t)((const char *)memchr(line, '\n', cells->size - at) - line);
        size_t time_size = htk_size_before_stop(out + at, ' ');
        if (!time_size || time_size == size) { /* The line may be blank or bad. */
            reader->places.size = reader->times.size = 0;
            return HTK_OK;
        }
        HTK_TRY(HTK_PUSH(reader->budget, reader->places, first_place++));
        HTK_TRY(HTK_RESERVE(reader->budget, reader->times, reader->times.size + size));
        memcpy(reader->times.at + reader->times.size, line, time_size);
        reader->times.size += time_size;
        reader->times.at[reader->times.size++] = '\n';
        /* Empty cells take the time's place, so nothing moves. Each line end goes one byte on. */
        memset(out + at, HTK_JOINT, time_size);
        if (at) out[at] = '\n';
        out[at + size] = HTK_JOINT;
    }
    reader->out.size = cells->size + 1;
    cells->at = cells->size;
    cells->lines = (int64_t)reader->places.size;
    return HTK_OK;
}

static htk_status read_rows(htk_table_reader *reader, int64_t first_place,
                            htk_scan_report *report) {
    htk_records *records = reader->records;
    if (reader->layout.time_count) HTK_TRY(lift_times(reader, first_place));
    report->rows = (int64_t)reader->places.size;
    for (int found;; report->rows++) {
        HTK_TRY(htk_records_next(records, report, &found));
        if (!found) return HTK_OK;
        size_t room = 2 * MOST_DIGITS + records->dialect.columns + records->items.size;
        room += records->cells.at - report->offset;
        for (size_t i = 0; i < records->items.size; i++) room += records->items.at[i].size;
        HTK_TRY(HTK_RESERVE(reader->budget, reader->out, reader->out.size + room));
        if (reader->layout.time_count)
            HTK_TRY(put_for_batch(reader, first_place + report->lines, room));
        else
            put_for_database(reader, first_place + report->lines);
    }
}

htk_status htk_table_reader_read(htk_table_reader *reader, char *text, size_t size,
                                 int64_t first_place, htk_scan_report *report,
                                 htk_table_block *block) {
    memset(report, 0, sizeof *report);
    reader->out.size = reader->times.size = reader->places.size = 0;
    htk_records_start(reader->records, text, htk_text_pad(text, size));
    htk_status status = read_rows(reader, first_place, report);
    *block = (htk_table_block){reader->out.at,   reader->times.at,   reader->places.at,
                               reader->out.size, reader->times.size, reader->places.size};
    return status;
}
