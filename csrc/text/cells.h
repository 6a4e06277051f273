/* Splits text into cells. Vector code marks the stops, the bytes at which a cell may end, a strip
 * at a time; only a cell with a quote or a space at its edge is looked at byte by byte. */
#pragma once

#include "base/kernels.h"

#define HTK_STRIP_WORDS 64
#define HTK_STRIP_BYTES (64 * HTK_STRIP_WORDS)

/* Eight bytes from `at` on are readable. */
typedef struct {
    const char *at;
    size_t size;
} htk_cell;

typedef struct {
    htk_budget *budget;
    const htk_kernels *kernels;
    int words, quotes, doubts_quotes;
    size_t row_delimiters; /* Every row has so many, unless this is 0. */
    size_t swallowed;      /* So many lines were in a quote that was doubted. */
    uint8_t delimiter;
    char line_break;         /* A line break inside a quoted cell becomes this. */
    uint8_t rough_edge[256]; /* A cell that starts or ends in one of these bytes needs work. */

    const char *text;
    size_t size;
    size_t at;                  /* The next cell starts here. */
    int64_t lines;              /* So many lines come before `at`. */
    int row_ended;              /* The last cell ended its row. */
    HTK_VECTOR(char) rewritten; /* This holds the row's cells that differ from their text. */

    size_t strip, strip_end;
    size_t next_stop, stop_count;
    int32_t stops[HTK_STRIP_BYTES + HTK_SLACK]; /* These are counted from `strip`. */
} htk_cells;

/* Ends the text with a line end, pads it with spaces and a zero byte, and returns its new size. */
size_t htk_text_pad(char *text, size_t size);

/* The memory of `cells` must be zeroed. */
void htk_cells_init(htk_cells *cells, htk_budget *budget, const htk_kernels *kernels,
                    const htk_dialect *dialect);
/* Marks stops until there is one to take. There is one while `at` is below `size`. */
void htk_cells_mark(htk_cells *cells);
/* Trims and unquotes a cell for htk_cells_next, which may move its end to a later stop. */
htk_status htk_cells_smooth(htk_cells *cells, htk_cell *cell, size_t *end);

htk_cell htk_cell_trimmed(htk_cell cell);
/* Returns 1 or 0, or -1 if the cell is no flag. */
int htk_cell_flag(htk_cell cell);

/* These are the ASCII characters that Python's str.split and str.strip take for spaces. */
static inline int htk_is_space(char byte) {
    return (byte >= '\t' && byte <= '\r') || (byte >= 0x1c && byte <= ' ');
}

static inline int htk_is_line_end(char byte) { return (byte == '\n') | (byte == '\r'); }

static inline size_t htk_stop_size(const char *stop) { return memcmp(stop, "\r\n", 2) ? 1 : 2; }

/* Moves on to `at`, which is the start of a cell. */
static inline void htk_cells_seek(htk_cells *cells, size_t at) {
    cells->at = cells->strip = cells->strip_end = at;
    cells->next_stop = cells->stop_count = 0;
}

static inline size_t htk_cells_take_stop(htk_cells *cells) {
    if (cells->next_stop == cells->stop_count) htk_cells_mark(cells);
    return cells->strip + (size_t)cells->stops[cells->next_stop++];
}

static inline int htk_cell_is_rough(const htk_cells *cells, htk_cell cell) {
    const uint8_t *bytes = (const uint8_t *)cell.at;
    return cells->rough_edge[bytes[0]] | cells->rough_edge[bytes[cell.size ? cell.size - 1 : 0]];
}

/* HTK_BAD_TEXT is a quote that is not closed, or is doubted. A cell is valid until the next row
 * begins. */
static inline htk_status htk_cells_next(htk_cells *cells, htk_cell *cell) {
    size_t end = htk_cells_take_stop(cells);
    if (cells->row_ended) cells->rewritten.size = 0;
    /* Only a copy is passed on, so that a plain cell can stay in registers. */
    htk_cell copy = *cell = (htk_cell){cells->text + cells->at, end - cells->at};
    if (htk_cell_is_rough(cells, *cell)) {
        HTK_TRY(htk_cells_smooth(cells, &copy, &end));
        *cell = copy;
    }
    cells->row_ended = htk_is_line_end(cells->text[end]);
    if (cells->row_ended) cells->lines++;
    cells->at = end + htk_stop_size(cells->text + end);
    return HTK_OK;
}
