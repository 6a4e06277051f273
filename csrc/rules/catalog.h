/* Itemsets and their supports, in a hash table. An itemset's hash is the sum of its items', so that
 * of a subset costs one subtraction. Entry i is the single item i, for every seed. */
#ifndef HTK_CATALOG_H
#define HTK_CATALOG_H

#include "base/budget.h"

#define HTK_UNCOUNTED (-1)

typedef struct {
    uint64_t hash;
    int64_t support;
} htk_catalog_entry;

typedef struct {
    htk_budget *budget;
    HTK_VECTOR(htk_catalog_entry) entries;
    HTK_VECTOR(int64_t) bounds;
    HTK_VECTOR(uint32_t) items;
    HTK_VECTOR(uint32_t) slots; /* entries, or 0 for none: no single item is looked up */
    size_t indexed;
} htk_catalog;

/* Enters the seeds, and then the itemsets in their order. The budget must be a pool. */
htk_status htk_catalog_init(htk_catalog *catalog, htk_budget *budget, uint64_t hash_seed,
                            const int64_t *seed_supports, uint32_t seed_count,
                            const htk_itemsets *itemsets, const int64_t *supports);

/* Finds the itemset of these ascending items. A missing one is added, as HTK_UNCOUNTED. */
htk_status htk_catalog_find(htk_catalog *catalog, const uint32_t *items, size_t length,
                            uint64_t hash, uint32_t *entry);

static inline size_t htk_catalog_length(const htk_catalog *catalog, uint32_t entry) {
    return (size_t)(catalog->bounds.at[entry + 1] - catalog->bounds.at[entry]);
}

/* The items stay valid until the next htk_catalog_find. */
static inline const uint32_t *htk_catalog_items(const htk_catalog *catalog, uint32_t entry) {
    return catalog->items.at + catalog->bounds.at[entry];
}

#endif
