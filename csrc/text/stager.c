/* A table's text, cut down to what a database needs in order to group and sort it. An export keeps
 * a transaction's rows together as a rule, so merging neighbours leaves it few rows to sort. */
#include "text/records.h"

#define LONGEST_MERGE 16384 /* bytes */
#define MOST_DIGITS 20

struct htk_stager {
    htk_records *records;
    int merge;
    HTK_VECTOR(char) out;
    size_t fields_at, fields_size; /* of the last line in `out` */
};

htk_status htk_stager_new(htk_budget *budget, const htk_dialect *dialect, int merge,
                          htk_stager **out) {
    htk_stager *stager = *out = htk_allocate_zeroed(budget, sizeof *stager);
    if (!stager) return HTK_NO_MEMORY;
    stager->merge = merge;
    htk_status status =
        htk_records_new(budget, htk_kernels_for(HTK_ISA_BEST), dialect, 0, &stager->records);
    if (status != HTK_OK) {
        htk_release(budget, stager);
        *out = NULL;
    }
    return status;
}

void htk_stager_free(htk_stager *stager) {
    if (!stager) return;
    htk_budget *budget = stager->records->cells.budget;
    htk_records_free(stager->records);
    HTK_DISCARD(budget, stager->out);
    htk_release(budget, stager);
}

/* The two bytes that part the output become spaces. A word at a time, past the cell's end. */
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

static char *put_number(char *out, uint64_t number) {
    char digits[MOST_DIGITS + 8] = {0}, *first = digits + MOST_DIGITS;
    do *--first = (char)('0' + number % 10);
    while (number /= 10);
    return put_cell(out, (htk_cell){first, (size_t)(digits + MOST_DIGITS - first)}, HTK_FIELD_END);
}

static htk_status put_record(htk_stager *stager, int64_t line) {
    const htk_records *records = stager->records;
    const htk_dialect *dialect = &records->dialect;
    size_t room = 2 * MOST_DIGITS + dialect->columns + records->items.size;
    for (size_t i = 0; i < records->row.size; i++) room += records->row.at[i].size;
    for (size_t i = 0; i < records->items.size; i++) room += records->items.at[i].size;
    HTK_TRY(HTK_RESERVE(records->cells.budget, stager->out, stager->out.size + room));

    /* The fields go past the room for a line number, to be compared before one is written. */
    char *out = stager->out.at + stager->out.size, *fields = out + MOST_DIGITS + 9, *end = fields;
    for (size_t i = 0; i < dialect->columns; i++) {
        if (!(dialect->roles[i] & HTK_ROLE_FIELD)) continue;
        htk_cell cell = i < records->row.size ? records->row.at[i] : (htk_cell){0};
        end = put_cell(end, cell, HTK_FIELD_END);
    }
    size_t size = (size_t)(end - fields);
    if (stager->merge && stager->out.size && size == stager->fields_size &&
        stager->out.size - stager->fields_at < LONGEST_MERGE &&
        !memcmp(fields, stager->out.at + stager->fields_at, size)) {
        out[-1] = HTK_JOINT; /* This empty item lets the merged rows be counted. */
    } else {
        out = put_number(out, (uint64_t)line);
        memmove(out, fields, size);
        stager->fields_at = (size_t)(out - stager->out.at);
        stager->fields_size = size;
        out += size;
    }
    for (size_t i = 0; i < records->items.size; i++)
        out = put_cell(out, records->items.at[i], HTK_JOINT);
    *out++ = '\n';
    stager->out.size = (size_t)(out - stager->out.at);
    return HTK_OK;
}

htk_status htk_stager_read(htk_stager *stager, char *text, size_t size, int64_t first_line,
                           htk_scan_report *report, const char **staged, size_t *staged_size) {
    memset(report, 0, sizeof *report);
    stager->out.size = 0;
    htk_records_start(stager->records, text, htk_text_pad(text, size));
    htk_status status;
    int found;
    while ((status = htk_records_next(stager->records, report, &found)) == HTK_OK && found &&
           (status = put_record(stager, first_line + report->lines)) == HTK_OK)
        report->rows++;
    *staged = stager->out.at;
    *staged_size = stager->out.size;
    return status;
}
