/* A bundle holds as one the itemsets that have the same transactions, and so the same figures: some
 * items that all of them have, and any choice of optional ones. They are told apart only by a
 * walk. */
#pragma once

#include "base/sort.h"

/* An itemset is ranked by a higher score, then fewer items, then the lower items. A list by
 * regularity puts a lower regularity before all of that. */
typedef struct {
    int64_t score, regularity;
    uint32_t length;
    const uint32_t *items; /* They are ascending. */
} htk_rank;

typedef struct {
    const uint32_t *at; /* They are ascending. */
    uint32_t size;
} htk_items;

/* An itemset may take any `fewest` to `most` of the items. */
typedef struct {
    htk_items items;
    uint32_t fewest, most;
} htk_options;

typedef struct htk_bundle {
    struct htk_bundle *next;
    int64_t score, regularity;
    uint32_t length, options, fewest, most;
    /* These are the itemset that ranks first, the optional items, and the measures, which may be
     * unaligned. */
    uint32_t items[];
} htk_bundle;

/* An amount is exact wherever it could fit in memory. */
typedef struct {
    double itemsets, items;
} htk_amount;

static inline htk_amount htk_amount_sum(htk_amount a, htk_amount b) {
    return (htk_amount){a.itemsets + b.itemsets, a.items + b.items};
}

htk_amount htk_bundle_amount(const htk_bundle *bundle);

static inline htk_rank htk_bundle_first(const htk_bundle *bundle) {
    return (htk_rank){bundle->score, bundle->regularity, bundle->length, bundle->items};
}

static inline const void *htk_bundle_measures(const htk_bundle *bundle) {
    return bundle->items + bundle->length + bundle->options;
}

#define HTK_BUNDLES_AHEAD 32 /* Bundles are fetched so far ahead of their use. */

/* Most bundles lie across two cache lines. */
static inline void htk_bundle_prefetch(const htk_bundle *bundle) {
    HTK_PREFETCH(bundle);
    HTK_PREFETCH((const char *)bundle + HTK_CACHE_LINE);
}

/* Tells whether nothing but their items decides between the itemsets of two bundles. */
static inline int htk_bundles_tie(const htk_bundle *a, const htk_bundle *b, int by_regularity) {
    return a->score == b->score && (!by_regularity || a->regularity == b->regularity);
}

/* Tells whether `a` ranks before `b`, where their figures tie. */
static inline int htk_items_before(htk_rank a, htk_rank b) {
    if (a.length != b.length) return a.length < b.length;
    for (uint32_t i = 0; i < a.length; i++)
        if (a.items[i] != b.items[i]) return a.items[i] < b.items[i];
    return 0;
}

/* Packs the first items of an ascending list in the top bits of a word, so that words compare as
 * the lists do, a list coming before those that it starts. */
static inline uint64_t htk_pack_items(const uint32_t *items, size_t length, unsigned item_bits) {
    uint64_t word = 0;
    for (unsigned i = 0, left = 64; i < length && left >= item_bits; i++)
        word |= (uint64_t)(items[i] + 1) << (left -= item_bits);
    return word;
}

/* Does the same after a byte of `size`. Where that does not fit, all words are equal. */
static inline uint64_t htk_pack_rank(uint32_t size, const uint32_t *items, size_t length,
                                     unsigned item_bits) {
    return size < 255 ? (uint64_t)size << 56 | htk_pack_items(items, length, item_bits) >> 8
                      : UINT64_MAX;
}

/* Writes the items of both, which have none in common, and returns them. */
static inline htk_items htk_items_union(uint32_t *out, htk_items a, htk_items b) {
    uint32_t size = a.size + b.size;
    while (b.size) /* It goes from the end, so that `out` may be where `a` is. */
        if (a.size && a.at[a.size - 1] > b.at[b.size - 1])
            a.size--, out[a.size + b.size] = a.at[a.size];
        else
            b.size--, out[a.size + b.size] = b.at[b.size];
    for (uint32_t i = 0; out != a.at && i < a.size; i++) out[i] = a.at[i];
    return (htk_items){out, size};
}

/* A walk goes through the itemsets of linked bundles in rank order. Its user fills in the first
 * four fields. */
typedef struct {
    htk_budget *budget;
    int by_regularity;
    unsigned item_bits;
    const htk_bundle *next; /* Nothing of this bundle has been given yet. */

    const htk_bundle *bundle; /* The last itemset came from this bundle. */
    uint64_t next_key;
    int from_heap;                     /* If this is set, that itemset is the heap's first. */
    HTK_VECTOR(struct htk_begun) heap; /* These bundles are begun, and all tie. */
    htk_arena cursors;
} htk_walk;

/* Gives the next itemset, which must exist. It is valid until the next step. */
htk_status htk_walk_step(htk_walk *walk, htk_rank *itemset);
void htk_walk_release(htk_walk *walk);
