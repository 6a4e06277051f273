/* The loops over bits and bytes, in one version for each instruction set. */
#ifndef HTK_KERNELS_H
#define HTK_KERNELS_H

#include "base/dictionary.h"

/* Every bitmap has a multiple of this many words. */
#define HTK_WORD_GROUP 8
/* `extract` and `filter` may write this many ints past their result. */
#define HTK_SLACK 16

typedef struct {
    /* The time to AND and count one word, where looking up one tid in a bitmap takes 1. */
    double word_cost;
    uint32_t (*and_into)(uint64_t *out, const uint64_t *a, const uint64_t *b, size_t words);
    uint32_t (*and_count)(const uint64_t *a, const uint64_t *b, size_t words);
    /* The tids whose bits are set. */
    uint32_t (*filter)(int32_t *out, const int32_t *tids, size_t count, const uint64_t *bits);
    uint32_t (*filter_count)(const int32_t *tids, size_t count, const uint64_t *bits);
    /* The positions of the set bits. */
    uint32_t (*extract)(int32_t *out, const uint64_t *bits, size_t words);
    /* A word in [from, to] before which no run of `length` (1 to 64) zero bits starts. */
    size_t (*skip_to_hole)(const uint64_t *bits, size_t from, size_t to, unsigned length);
    /* The largest difference between neighbours, of at least two tids. */
    int32_t (*largest_step)(const int32_t *tids, size_t count);
    /* One bit for each of 64 * words bytes: whether low <= byte <= high, with high below 128. */
    void (*mark_bytes)(uint64_t *out, const char *text, size_t words, uint8_t low, uint8_t high);
    /* Looks up the tokens at `starts`, each ended by a byte below `stop`, as far as one probe can.
     * Returns how many are left open, and lists their indexes: those that are long, or were not
     * found. With `settle_absent`, one that is surely absent gets HTK_IGNORED instead. The arrays
     * need HTK_SLACK to spare, and the text HTK_TEXT_PADDING. */
    size_t (*probe_tokens)(htk_table table, const char *text, const int32_t *starts, size_t count,
                           uint8_t stop, int settle_absent, uint32_t *ids, int32_t *open);
} htk_kernels;

/* The top bit of a word's first byte that is below `stop` (at most 128), and perhaps of later ones.
 */
static inline uint64_t htk_stops_in(uint64_t word, uint8_t stop) {
    return (word - UINT64_MAX / 255 * stop) & ~word & UINT64_MAX / 255 << 7;
}

/* NULL if this processor lacks the instruction set. */
const htk_kernels *htk_kernels_for(htk_isa isa);

#endif
