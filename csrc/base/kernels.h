/* The loops over bits and bytes come in one version for each instruction set. */
#pragma once

#include "base/dictionary.h"

/* Every bitmap has a multiple of this many words. */
#define HTK_WORD_GROUP 8
/* `extract`, `filter` and `select` may write this many ints past their result. */
#define HTK_SLACK 16
/* `gather` may read and write this many cells past a row. */
#define HTK_ROW_SLACK 32

/* A column is an item's bitmap over some rows, with the number of them that hold it. */
typedef struct {
    const uint64_t *bits;
    uint32_t item, count;
} htk_bit_column;

/* Row r, from 1, is the cells from ends[r - 1] up to ends[r], which are ascending. */
typedef struct {
    uint32_t *ends;
    void *cells;
    size_t cell_bytes; /* It is 2 or 4. Rows are read in no order, so their size sets the speed. */
} htk_row_table;

static inline uint32_t htk_cell_at(htk_row_table table, size_t at) {
    return table.cell_bytes == 2 ? ((uint16_t *)table.cells)[at] : ((uint32_t *)table.cells)[at];
}

typedef struct {
    /* It takes this long to AND and count one word, where looking up a tid in a bitmap takes 1. */
    double word_cost;
    /* `project` is worth its time if it makes bitmaps this many times shorter. */
    uint32_t least_shrinkage;
    uint32_t (*and_into)(uint64_t *out, const uint64_t *a, const uint64_t *b, size_t words);
    uint32_t (*and_count)(const uint64_t *a, const uint64_t *b, size_t words);
    /* Keeps the tids whose bits are set. */
    uint32_t (*filter)(int32_t *out, const int32_t *tids, size_t count, const uint64_t *bits);
    uint32_t (*filter_count)(const int32_t *tids, size_t count, const uint64_t *bits);
    /* Lists the positions of the set bits. */
    uint32_t (*extract)(int32_t *out, const uint64_t *bits, size_t words);
    /* The next four also take bitmaps that are shorter than a group of words.
     *
     * Counts each column within the mask, copies those that reach `least`, and returns their
     * number. With `weights`, a bit in the i-th group of words counts 2^weights[i] times. */
    uint32_t (*keep_frequent)(htk_bit_column *out, const htk_bit_column *columns, size_t count,
                              const uint64_t *mask, size_t words, const uint8_t *weights,
                              uint32_t least);
    /* Tells whether every bit of `a` is in `b`, and stops at the first that is not. */
    int (*is_subset)(const uint64_t *a, const uint64_t *b, size_t words);
    /* Packs the bits that the mask picks. It may write a zero word after them. */
    void (*project)(uint64_t *out, const uint64_t *bits, const uint64_t *mask, size_t words);
    /* Packs the tids that the mask picks. It may read 64 tids for each word. */
    void (*select)(int32_t *out, const int32_t *tids, const uint64_t *mask, size_t words);
    /* Appends rows to `out` from starts[0] on, each as far as its cells are at most `last`, and
     * notes where the next starts. Stops once that is past `enough`. Returns how many it took. */
    size_t (*gather)(uint32_t *out, uint32_t *starts, size_t enough, htk_row_table table,
                     const int32_t *rows, size_t count, uint32_t last);
    /* Returns a word in [from, to] before which no run of `length` (1 to 64) zero bits starts. */
    size_t (*skip_to_hole)(const uint64_t *bits, size_t from, size_t to, unsigned length);
    /* Returns the largest difference between neighbours. There must be at least two tids. */
    int32_t (*largest_step)(const int32_t *tids, size_t count);
    /* Writes a bit for each of 64 * words bytes, which is set if low <= byte <= high < 128. */
    void (*mark_bytes)(uint64_t *out, const char *text, size_t words, uint8_t low, uint8_t high);
    /* Looks up the tokens at `starts`, each ended by a byte below `stop`, as far as one probe can.
     * Returns how many are left open, and lists their indexes: those that are long, or were not
     * found. With `settle_absent`, one that is surely absent gets HTK_IGNORED instead. The arrays
     * need HTK_SLACK to spare, and the text HTK_TEXT_PADDING. */
    size_t (*probe_tokens)(htk_table table, const char *text, const int32_t *starts, size_t count,
                           uint8_t stop, int settle_absent, uint32_t *ids, int32_t *open);
    /* Copies whole cells with HTK_JOINT for each delimiter, or between words if that is 0. Returns
     * whether that cuts them: none has a quote, a control character or a space to trim. */
    int (*join_cells)(char *out, const char *text, size_t size, uint8_t delimiter);
} htk_kernels;

/* Sets the top bit of the first byte that is below `stop` (at most 128), and maybe of others. */
static inline uint64_t htk_stops_in(uint64_t word, uint8_t stop) {
    return (word - UINT64_MAX / 255 * stop) & ~word & UINT64_MAX / 255 << 7;
}

/* Counts the bytes before the first that is below `stop`. It may read 7 bytes past that one. */
static inline size_t htk_size_before_stop(const char *text, uint8_t stop) {
    size_t size = 0;
    uint64_t stops;
    while (!(stops = htk_stops_in(htk_load_word(text + size), stop))) size += 8;
    return size + (size_t)HTK_TRAILING_ZEROS(stops) / 8;
}

/* Returns NULL if this processor lacks the instruction set. */
const htk_kernels *htk_kernels_for(htk_isa isa);
