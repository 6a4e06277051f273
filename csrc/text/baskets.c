/* Reads text in which every cell is an item. A strip at a time, vector code marks where labels
 * start and lines end; then they are looked up with no branch that depends on their lengths. */
#include "text/scanner.h"

/* A token is where one of a strip's labels starts, or one of its lines ends. */
typedef struct {
    int32_t starts[HTK_STRIP_BYTES + HTK_SLACK];
    size_t count;
    int unusual; /* A control character is part of a label, here or just after the strip. */
} token_list;

/* Takes the blank lines out of a strip's ids, and returns how many ids are left. */
static size_t drop_blank_lines(uint32_t *ids, size_t count, uint32_t previous) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t id = ids[kept] = ids[i];
        if ((previous | id) != HTK_END) kept++;
        previous = id;
    }
    return kept;
}

/* Takes in `count` ids that were written after the rows' own, with HTK_END for each line end. */
static void add_lines(htk_scanner *scanner, size_t count, htk_scan_report *report) {
    if (!count) return;
    htk_rows *rows = &scanner->rows;
    uint32_t *ids = rows->ids.at + rows->ids.size, previous = rows->ids.size ? ids[-1] : HTK_END;
    uint32_t line_ends = ids[0] == HTK_END ? 1 : 0, any_blank = (previous | ids[0]) == HTK_END;
    for (size_t i = 1; i < count; i++) { /* This has no branch, so that it vectorizes. */
        line_ends += ids[i] == HTK_END ? 1 : 0;
        any_blank |= (ids[i - 1] | ids[i]) == HTK_END;
    }
    size_t kept = count;
    if (any_blank && !scanner->dialect.keep_blank) kept = drop_blank_lines(ids, count, previous);
    rows->ids.size += kept;
    rows->count += line_ends - (count - kept);
    report->lines += line_ends;
    report->blank_lines += (int64_t)(count - kept);
}

/* ---- Words ---- */

/* `before` is the byte before the strip. A label ends at a byte below `limit`. */
static void find_tokens(const htk_kernels *kernels, const char *text, size_t words, char before,
                        uint8_t limit, token_list *found) {
    uint64_t spaces[HTK_STRIP_WORDS], feeds[HTK_STRIP_WORDS], returns[HTK_STRIP_WORDS],
        other[HTK_STRIP_WORDS];
    kernels->mark_bytes(spaces, text, words, 0, limit - 1);
    kernels->mark_bytes(feeds, text, words, '\n', '\n');
    kernels->mark_bytes(returns, text, words, 0, ' ' - 1);
    uint64_t controls = 0, unusual = 0;
    for (size_t i = 0; i < words; i++) controls |= returns[i] ^= feeds[i];
    if (controls && limit > ' ') { /* Among words, most control characters are text. */
        kernels->mark_bytes(returns, text, words, 0, '\t' - 1);
        kernels->mark_bytes(other, text, words, '\r' + 1, 0x1b);
        for (size_t i = 0; i < words; i++) {
            spaces[i] &= ~(returns[i] | other[i]);
            unusual |= returns[i] | other[i];
        }
    }
    if (controls) kernels->mark_bytes(returns, text, words, '\r', '\r');
    const char *after = text + 64 * words;
    for (size_t i = 0; i < 8; i++) unusual |= (uint8_t)after[i] < ' ' && !htk_is_space(after[i]);

    uint64_t after_label = !htk_is_space(before), after_return = before == '\r';
    for (size_t i = 0; i < words; i++) {
        uint64_t labels = ~spaces[i];
        feeds[i] = returns[i] | (feeds[i] & ~(returns[i] << 1 | after_return));
        other[i] = feeds[i] | (labels & ~(labels << 1 | after_label));
        after_return = returns[i] >> 63;
        after_label = labels >> 63;
    }
    for (; words % HTK_WORD_GROUP; words++) other[words] = 0;
    found->unusual = unusual != 0;
    found->count = kernels->extract(found->starts, other, words);
}

/* Looks up a token that is new, long or unusual. */
static htk_status look_up_slowly(htk_scanner *scanner, const char *token, uint8_t limit,
                                 htk_scan_report *report, uint32_t *id) {
    size_t size = 0;
    for (;; size++) {
        size += htk_size_before_stop(token + size, limit);
        if (limit == ' ' || htk_is_space(token[size])) break;
        if (!token[size]) report->fault = HTK_TEXT_ZERO_BYTE;
    }
    if (size > HTK_MAX_LABEL && !report->fault) report->fault = HTK_TEXT_LONG_LABEL;
    *id = HTK_END;
    if (report->fault) return HTK_BAD_TEXT;
    return size ? htk_dictionary_intern(scanner->dictionary, token, size, scanner->admit, id)
                : HTK_OK;
}

/* Adds the tokens before any fault to scanner->rows. A label ends at a byte below `limit`. */
static htk_status add_tokens(htk_scanner *scanner, const char *text, token_list *found,
                             uint8_t limit, htk_scan_report *report) {
    htk_rows *rows = &scanner->rows;
    HTK_TRY(HTK_RESERVE(scanner->budget, rows->ids, rows->ids.size + found->count + HTK_SLACK));
    uint32_t *ids = rows->ids.at + rows->ids.size;
    int32_t open[HTK_STRIP_BYTES + HTK_SLACK]; /* One probe did not settle these tokens. */
    size_t open_count = found->count;
    if (!found->unusual)
        open_count =
            scanner->miner->kernels->probe_tokens(scanner->dictionary->table, text, found->starts,
                                                  found->count, limit, !scanner->admit, ids, open);
    htk_status status = HTK_OK;
    for (size_t i = 0; i < open_count && status == HTK_OK; i++) {
        size_t token = found->unusual ? i : (size_t)open[i];
        status = look_up_slowly(scanner, text + found->starts[token], limit, report, &ids[token]);
        if (status != HTK_OK) found->count = token;
    }
    add_lines(scanner, found->count, report);
    return status;
}

htk_status htk_scan_words(htk_scanner *scanner, const char *text, size_t size,
                          htk_scan_report *report) {
    for (size_t at = 0; at < size; at += HTK_STRIP_BYTES) {
        token_list found;
        size_t words = HTK_MIN(HTK_STRIP_WORDS, (size - at + 63) / 64);
        find_tokens(scanner->miner->kernels, text + at, words, at ? text[at - 1] : ' ', ' ' + 1,
                    &found);
        /* Make room for the whole block at this strip's density, so that it seldom has to grow. */
        if (!at)
            HTK_TRY(HTK_RESERVE(scanner->budget, scanner->rows.ids,
                                size / HTK_STRIP_BYTES * found.count));
        HTK_TRY(add_tokens(scanner, text + at, &found, ' ' + 1, report));
    }
    return HTK_OK;
}

/* ---- Delimited text ---- */

/* A clean strip has no quote and nothing to trim, and is read as words are. */
typedef struct {
    char text[HTK_STRIP_BYTES + HTK_TEXT_PADDING]; /* HTK_JOINT stands for each delimiter. */
    size_t size;                                   /* It ends just after its last stop. */
    token_list tokens;
} clean_strip;

/* Returns whether the strip at cells->at is clean, and holds a whole cell. */
static int find_clean_strip(const htk_cells *cells, clean_strip *found) {
    const char *text = cells->text + cells->at;
    size_t size = HTK_MIN(HTK_STRIP_BYTES, cells->size - cells->at);
    if (memchr(text, '"', size)) return 0; /* This is the quickest way to tell. */
    while (size && (uint8_t)text[size - 1] != cells->delimiter && text[size - 1] != '\n') size--;
    if (!size || !cells->kernels->join_cells(found->text, text, size, cells->delimiter)) return 0;
    memset(found->text + size, HTK_JOINT, HTK_TEXT_PADDING);
    found->size = size;
    find_tokens(cells->kernels, found->text, (size + 63) / 64, HTK_JOINT, ' ', &found->tokens);
    return 1;
}

/* Writes an id for each cell and HTK_END for each line, while cells need no trimming, no rewriting
 * and no new id. An empty cell's key is that of HTK_END, which the next id overwrites. */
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
    cells->row_ended = 1; /* No earlier cell is needed. */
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

static htk_status read_rough_strip(htk_scanner *scanner, htk_cells *cells,
                                   htk_scan_report *report) {
    htk_cells_mark(cells);
    htk_status status = HTK_OK;
    uint32_t *first = scanner->rows.ids.at + scanner->rows.ids.size, *ids = first;
    for (size_t strip = cells->strip; status == HTK_OK && cells->strip == strip;) {
        ids = look_up_smooth(scanner, cells, ids);
        if (cells->next_stop == cells->stop_count) break;
        status = look_up_any(scanner, cells, &ids, report);
    }
    add_lines(scanner, (size_t)(ids - first), report);
    return status;
}

htk_status htk_scan_baskets(htk_scanner *scanner, htk_scan_report *report) {
    htk_cells *cells = &scanner->records->cells;
    htk_rows *rows = &scanner->rows;
    clean_strip found;
    while (cells->at < cells->size) {
        size_t at = cells->at, room = 2 * HTK_STRIP_BYTES + HTK_SLACK;
        HTK_TRY(HTK_RESERVE(cells->budget, rows->ids, rows->ids.size + room));
        int clean = find_clean_strip(cells, &found);
        HTK_TRY(clean ? add_tokens(scanner, found.text, &found.tokens, ' ', report)
                      : read_rough_strip(scanner, cells, report));
        htk_cells_seek(cells, clean ? at + found.size : cells->at);
    }
    return HTK_OK;
}
