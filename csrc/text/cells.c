#include "text/cells.h"

#define CUT_TAIL 8192

size_t htk_text_pad(char *text, size_t size) {
    memset(text + size, ' ', HTK_TEXT_PADDING - 1);
    text[size + HTK_TEXT_PADDING - 1] = 0;
    if (size && !htk_is_line_end(text[size - 1])) text[size++] = '\n';
    return size;
}

/* ---- Quotes ---- */

static int has_quotes(const htk_dialect *dialect) {
    return dialect->syntax == HTK_CSV && dialect->quotes != HTK_QUOTES_AS_TEXT;
}

/* Only spaces and tabs may stand between a cell's start and its opening quote. */
static int opens_cell(const char *text, const char *quote, uint8_t delimiter) {
    for (; quote > text; quote--) {
        if ((uint8_t)quote[-1] == delimiter || htk_is_line_end(quote[-1])) break;
        if (quote[-1] != ' ' && quote[-1] != '\t') return 0;
    }
    return 1;
}

static const char *closing_quote(const char *opening, const char *end) {
    for (const char *at = opening + 1; (at = memchr(at, '"', (size_t)(end - at))); at += 2)
        if (at + 1 == end || at[1] != '"') return at;
    return NULL;
}

/* Returns the place just after the last line end in [from, to), or `otherwise`. */
static const char *after_line_end(const char *from, const char *to, const char *otherwise) {
    while (to > from && !htk_is_line_end(to[-1])) to--;
    return to > from ? to : otherwise;
}

/* Returns the place just after the last line end in [from, end) that is in no quotes, or `text`.
 * No quotes are open at `from`. */
static const char *last_cut(const char *text, const char *from, const char *end,
                            uint8_t delimiter) {
    const char *cut = text;
    for (const char *quote = from; (quote = memchr(quote, '"', (size_t)(end - quote))); quote++) {
        if (!opens_cell(text, quote, delimiter)) continue;
        cut = after_line_end(from, quote, cut);
        if (!(quote = closing_quote(quote, end))) return cut;
        from = quote + 1;
    }
    return after_line_end(from, end, cut);
}

size_t htk_text_cut(const htk_dialect *dialect, const char *text, size_t size) {
    const char *end = text + size, *cut = text;
    if (size && end[-1] == '\r') end--; /* A line feed may yet follow it. */
    if (!has_quotes(dialect)) return (size_t)(after_line_end(text, end, text) - text);
    /* No quotes are open after a lone one that opens no cell, so the search can start there. */
    const char *quote = size > CUT_TAIL ? end - CUT_TAIL / 2 : end;
    for (; end - quote > 1; quote++)
        if (*quote == '"' && quote[-1] != '"' && quote[1] != '"' &&
            !opens_cell(text, quote, dialect->delimiter)) {
            cut = last_cut(text, quote + 1, end, dialect->delimiter);
            break;
        }
    return (size_t)((cut > text ? cut : last_cut(text, text, end, dialect->delimiter)) - text);
}

htk_cell htk_cell_trimmed(htk_cell cell) {
    while (cell.size && htk_is_space(cell.at[0])) cell.at++, cell.size--;
    while (cell.size && htk_is_space(cell.at[cell.size - 1])) cell.size--;
    return cell;
}

/* Copies a quoted cell's inside with its doubled quotes halved and its line breaks replaced. */
static htk_status rewrite(htk_cells *cells, htk_cell *cell) {
    /* Make room for any row at once, as the row's earlier cells must not move. */
    HTK_TRY(HTK_RESERVE(cells->budget, cells->rewritten, cells->size + 8));
    char *start = cells->rewritten.at + cells->rewritten.size, *out = start;
    for (const char *at = cell->at, *end = at + cell->size; at < end;) {
        int breaks = htk_is_line_end(*at);
        *out++ = breaks ? cells->line_break : *at;
        if (breaks) cells->lines++;
        at += *at == '"' ? 2 : htk_stop_size(at);
    }
    memset(out, 0, 8);
    *cell = (htk_cell){start, (size_t)(out - start)};
    cells->rewritten.size += cell->size;
    return HTK_OK;
}

/* Returns whether a quoted cell with line breaks looks like rows between two stray quotes. */
static int swallows_rows(htk_cells *cells, htk_cell cell) {
    size_t breaks = 0, delimiters = 0, usual = cells->row_delimiters;
    for (const char *at = cell.at; at < cell.at + cell.size; at += htk_stop_size(at)) {
        if (htk_is_line_end(*at)) breaks++;
        if ((uint8_t)*at == cells->delimiter) delimiters++;
    }
    int like_rows = usual ? 4 * delimiters >= 3 * breaks * usual && breaks * usual > 1
                          : breaks > 1 || delimiters;
    if (like_rows) cells->swallowed = breaks + 1;
    return like_rows;
}

static htk_status unquote(htk_cells *cells, const char *opening, htk_cell *cell, size_t *end) {
    const char *text = cells->text, *closing = closing_quote(opening, text + cells->size);
    if (!closing) return HTK_BAD_TEXT;
    while (text + *end < closing) *end = htk_cells_take_stop(cells);
    int breaks = 0, doubled = 0;
    for (const char *at = opening + 1; at < closing; at++) {
        breaks |= htk_is_line_end(*at);
        doubled |= *at == '"';
    }
    htk_cell after = {closing + 1, (size_t)(text + *end - closing - 1)};
    if (after.size && htk_cell_trimmed(after).size) {
        /* As in `"Big" box`, the quotes are text. Across lines, the first was a stray one. */
        cell->size = (size_t)(text + *end - cell->at);
        return breaks ? HTK_BAD_TEXT : HTK_OK;
    }
    *cell = (htk_cell){opening + 1, (size_t)(closing - opening - 1)};
    if (breaks && cells->doubts_quotes && swallows_rows(cells, *cell)) return HTK_BAD_TEXT;
    return breaks || doubled ? rewrite(cells, cell) : HTK_OK;
}

htk_status htk_cells_smooth(htk_cells *cells, htk_cell *cell, size_t *end) {
    const char *first = cell->at, *stop = first + cell->size;
    while (first < stop && (*first == ' ' || *first == '\t')) first++;
    if (cells->quotes && *first == '"') HTK_TRY(unquote(cells, first, cell, end));
    if (htk_cell_is_rough(cells, *cell) || *first == '"') *cell = htk_cell_trimmed(*cell);
    return HTK_OK;
}

/* ---- Stops ---- */

void htk_cells_init(htk_cells *cells, htk_budget *budget, const htk_kernels *kernels,
                    const htk_dialect *dialect) {
    cells->budget = budget;
    cells->kernels = kernels;
    cells->words = dialect->syntax == HTK_WORDS || dialect->syntax == HTK_SPMF;
    cells->quotes = has_quotes(dialect);
    cells->doubts_quotes = dialect->quotes == HTK_QUOTES_DOUBTED;
    cells->line_break = dialect->item_separator == '\n' ? '\n' : ' ';
    cells->row_delimiters = dialect->rectangular && dialect->columns ? dialect->columns - 1 : 0;
    cells->delimiter = dialect->syntax == HTK_CSV ? dialect->delimiter : HTK_JOINT;
    if (cells->words) return;
    uint8_t *rough = cells->rough_edge;
    for (char byte = 0; byte <= ' '; byte++)
        rough[(uint8_t)byte] = htk_is_space(byte) && !htk_is_line_end(byte);
    rough['"'] = (uint8_t)cells->quotes;
    rough[cells->delimiter] = 0;
}

void htk_cells_mark(htk_cells *cells) {
    const htk_kernels *kernels = cells->kernels;
    while (cells->next_stop == cells->stop_count) {
        uint64_t stops[HTK_STRIP_WORDS], feeds[HTK_STRIP_WORDS], returns[HTK_STRIP_WORDS];
        const char *text = cells->text + cells->strip_end;
        size_t words = HTK_MIN(HTK_STRIP_WORDS, (cells->size - cells->strip_end + 63) / 64);
        if (cells->words) {
            kernels->mark_bytes(stops, text, words, '\t', '\r');
            kernels->mark_bytes(feeds, text, words, 0x1c, ' ');
            for (size_t i = 0; i < words; i++) stops[i] |= feeds[i];
        } else {
            kernels->mark_bytes(stops, text, words, cells->delimiter, cells->delimiter);
        }
        kernels->mark_bytes(feeds, text, words, '\n', '\n');
        kernels->mark_bytes(returns, text, words, '\r', '\r');
        uint64_t after_return = cells->strip_end && text[-1] == '\r';
        for (size_t i = 0; i < words; i++) {
            uint64_t second_halves = feeds[i] & (returns[i] << 1 | after_return);
            stops[i] = (stops[i] | feeds[i] | returns[i]) & ~second_halves;
            after_return = returns[i] >> 63;
        }
        cells->strip = cells->strip_end;
        cells->strip_end += 64 * words;
        /* The padding is no part of the text. */
        if (cells->strip_end > cells->size)
            stops[words - 1] &= ~(UINT64_MAX << (cells->size - cells->strip) % 64);
        for (; words % HTK_WORD_GROUP; words++) stops[words] = 0;
        cells->next_stop = 0;
        cells->stop_count = kernels->extract(cells->stops, stops, words);
    }
}
