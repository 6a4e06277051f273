/* Delimited text in which every cell is an item. A clean strip, with no quote and nothing to trim,
 * is looked up by vector code as words are; any other goes cell by cell. */
#include "text/scanner.h"

typedef struct {
    char text[HTK_STRIP_BYTES + HTK_TEXT_PADDING]; /* with zero bytes for delimiters */
    size_t size;                                   /* up to and with its last stop */
    htk_tokens tokens;
} clean_strip;

static void copy_without_delimiters(char *restrict out, const char *restrict text, size_t size,
                                    char delimiter) {
    for (size_t i = 0; i < size; i++) out[i] = text[i] == delimiter ? 0 : text[i];
    memset(out + size, 0, HTK_TEXT_PADDING);
}

/* Returns whether the strip at cells->at is clean, and holds a whole cell. */
static int find_clean_strip(const htk_cells *cells, clean_strip *found) {
    const htk_kernels *kernels = cells->kernels;
    const char *text = cells->text + cells->at;
    size_t size = HTK_MIN(HTK_STRIP_BYTES, cells->size - cells->at);
    if (memchr(text, '"', size)) return 0;
    while (size && (uint8_t)text[size - 1] != cells->delimiter && !htk_is_line_end(text[size - 1]))
        size--;
    if (!size) return 0;
    copy_without_delimiters(found->text, text, size, (char)cells->delimiter);

    uint64_t stops[HTK_STRIP_WORDS], feeds[HTK_STRIP_WORDS], returns[HTK_STRIP_WORDS];
    uint64_t spaces[HTK_STRIP_WORDS], tokens[HTK_STRIP_WORDS];
    size_t words = (size + 63) / 64;
    kernels->mark_bytes(stops, found->text, words, 0, ' ' - 1);
    kernels->mark_bytes(tokens, found->text, words, 0, 0);
    kernels->mark_bytes(feeds, found->text, words, '\n', '\n');
    kernels->mark_bytes(returns, found->text, words, '\r', '\r');
    kernels->mark_bytes(spaces, found->text, words, ' ', ' ');
    uint64_t rough = 0, after_stop = 1, after_space = 0, after_return = 0;
    for (size_t i = 0; i < words; i++) {
        uint64_t firsts = ~stops[i] & (stops[i] << 1 | after_stop);
        rough |= (stops[i] ^ (tokens[i] | feeds[i] | returns[i])) | (firsts & spaces[i]) |
                 (stops[i] & (spaces[i] << 1 | after_space));
        tokens[i] = firsts | returns[i] | (feeds[i] & ~(returns[i] << 1 | after_return));
        after_stop = stops[i] >> 63;
        after_space = spaces[i] >> 63;
        after_return = returns[i] >> 63;
    }
    if (rough) return 0;
    for (; words % HTK_WORD_GROUP; words++) tokens[words] = 0;
    found->size = size - 1 + htk_stop_size(text + size - 1);
    found->tokens.count = kernels->extract(found->tokens.starts, tokens, words);
    return 1;
}

/* Writes an id for each cell and HTK_END for each line, while cells need no trimming, no
 * rewriting and no new id.
 * An empty cell's key is that of HTK_END, which the next id overwrites. */
static uint32_t *look_up_smooth(const htk_scanner *scanner, htk_cells *cells, uint32_t *ids) {
    const htk_table table = scanner->dictionary->table;
    const char *strip = cells->text + cells->strip, *next = cells->text + cells->at;
    const char delimiter = (char)cells->delimiter;
    const uint32_t unknown = scanner->admit ? HTK_IGNORED : UINT32_MAX;
    const int32_t *stop = cells->stops + cells->next_stop, *last = cells->stops + cells->stop_count;
    for (; stop < last; stop++) {
        const char *end = strip + *stop, *at = next;
        size_t size = (size_t)(end - at);
        uint32_t id;
        if (htk_cell_is_rough(cells, (htk_cell){at, size})) {
            if (size < 3 || *at != '"' || memchr(at + 1, '"', size - 1) != end - 1) break;
            at++, size -= 2;
            if (htk_cell_is_rough(cells, (htk_cell){at, size})) break;
        }
        if (size <= HTK_SHORT_LABEL)
            id = htk_table_find(table, htk_load_word(at) & ~(UINT64_MAX << 8 * size));
        else if (htk_dictionary_intern(scanner->dictionary, at, size, 0, ids) == HTK_OK)
            id = *ids;
        else
            break;
        if (id == unknown) break;
        ids[0] = id;
        ids[1] = HTK_END;
        ids += (size ? 1 : 0) + (*end == delimiter ? 0 : 1); /* A branch would be mispredicted. */
        next = end + htk_stop_size(end);
    }
    cells->next_stop = (size_t)(stop - cells->stops);
    cells->at = (size_t)(next - cells->text);
    return ids;
}

static htk_status look_up_any(htk_scanner *scanner, htk_cells *cells, uint32_t **ids,
                              htk_scan_report *report) {
    htk_cell cell;
    cells->row_ended = 1; /* no earlier cell is needed */
    cells->lines = 0;
    htk_status status = htk_cells_next(cells, &cell);
    if (status == HTK_BAD_TEXT) {
        report->fault = HTK_TEXT_OPEN_QUOTE;
        report->column = cells->swallowed;
    }
    HTK_TRY(status);
    if (cell.size > HTK_MAX_LABEL) {
        report->fault = HTK_TEXT_LONG_LABEL;
        return HTK_BAD_TEXT;
    }
    if (cell.size)
        HTK_TRY(
            htk_dictionary_intern(scanner->dictionary, cell.at, cell.size, scanner->admit, *ids));
    if (cell.size) ++*ids;
    if (cells->row_ended) *(*ids)++ = HTK_END;
    /* Only the line breaks inside quotes are counted here. */
    report->lines += cells->row_ended ? cells->lines - 1 : cells->lines;
    return HTK_OK;
}

static htk_status read_rough_strip(htk_scanner *scanner, htk_cells *cells, uint32_t *first,
                                   htk_scan_report *report) {
    htk_cells_mark(cells);
    htk_status status = HTK_OK;
    uint32_t *ids = first;
    for (size_t strip = cells->strip; status == HTK_OK && cells->strip == strip;) {
        ids = look_up_smooth(scanner, cells, ids);
        if (cells->next_stop == cells->stop_count) break;
        status = look_up_any(scanner, cells, &ids, report);
    }
    htk_scanner_add_lines(scanner, (size_t)(ids - first), report);
    return status;
}

htk_status htk_scan_baskets(htk_scanner *scanner, htk_scan_report *report) {
    htk_cells *cells = &scanner->records->cells;
    htk_rows *rows = &scanner->rows;
    clean_strip found;
    found.tokens.unusual = 0;
    while (cells->at < cells->size) {
        size_t at = cells->at, room = 2 * HTK_STRIP_BYTES + HTK_SLACK;
        HTK_TRY(HTK_RESERVE(cells->budget, rows->ids, rows->ids.size + room));
        uint32_t *ids = rows->ids.at + rows->ids.size;
        int clean = find_clean_strip(cells, &found);
        HTK_TRY(clean ? htk_scanner_add_tokens(scanner, found.text, &found.tokens, ' ', report)
                      : read_rough_strip(scanner, cells, ids, report));
        htk_cells_seek(cells, clean ? at + found.size : cells->at);
    }
    cells->lines = report->lines;
    return HTK_OK;
}
