#include "rules/catalog.h"

#include "base/dictionary.h"

static htk_status make_room(htk_catalog *catalog, size_t entries, size_t items) {
    size_t count = catalog->entries.size + entries;
    if (count >= UINT32_MAX) return HTK_NO_MEMORY;
    HTK_TRY(HTK_RESERVE(catalog->budget, catalog->entries, count));
    HTK_TRY(HTK_RESERVE(catalog->budget, catalog->bounds, count + 1));
    return HTK_RESERVE(catalog->budget, catalog->items, catalog->items.size + items);
}

static void append(htk_catalog *catalog, const uint32_t *items, size_t length,
                   htk_catalog_entry entry) {
    for (size_t i = 0; i < length; i++) catalog->items.at[catalog->items.size++] = items[i];
    catalog->entries.at[catalog->entries.size++] = entry;
    catalog->bounds.at[catalog->entries.size] = (int64_t)catalog->items.size;
}

/* Puts the entries that are not yet in the table there, and keeps it at most half full. */
static htk_status index_entries(htk_catalog *catalog) {
    size_t count = catalog->entries.size;
    if (2 * count >= catalog->slots.size) {
        catalog->slots.size = catalog->indexed = 0;
        HTK_TRY(HTK_EXTEND(catalog->budget, catalog->slots, (size_t)2 << HTK_BIT_WIDTH(count | 1)));
    }
    size_t mask = catalog->slots.size - 1;
    for (uint32_t entry = (uint32_t)catalog->indexed; entry < count; entry++) {
        if (htk_catalog_length(catalog, entry) < 2) continue;
        size_t at = catalog->entries.at[entry].hash & mask;
        while (catalog->slots.at[at]) at = (at + 1) & mask;
        catalog->slots.at[at] = entry;
    }
    catalog->indexed = count;
    return HTK_OK;
}

htk_status htk_catalog_init(htk_catalog *catalog, htk_budget *budget, uint64_t hash_seed,
                            const int64_t *seed_supports, uint32_t seed_count,
                            const htk_itemsets *itemsets, const int64_t *supports) {
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    const int64_t *bounds = itemsets->bounds;
    *catalog = (htk_catalog){.budget = budget};
    HTK_TRY(make_room(catalog, seed_count + itemsets->count,
                      seed_count + (size_t)bounds[itemsets->count]));
    catalog->bounds.at[0] = 0;
    for (uint32_t item = 0; item < seed_count; item++) {
        uint64_t hash = htk_mix(htk_mix(hash_seed + item, odd), odd);
        append(catalog, &item, 1, (htk_catalog_entry){hash, seed_supports[item]});
    }
    for (size_t i = 0; i < itemsets->count; i++) {
        htk_catalog_entry entry = {0, supports[i]};
        for (int64_t at = bounds[i]; at < bounds[i + 1]; at++)
            entry.hash += catalog->entries.at[itemsets->items[at]].hash;
        append(catalog, itemsets->items + bounds[i], (size_t)(bounds[i + 1] - bounds[i]), entry);
    }
    return index_entries(catalog);
}

static int holds(const htk_catalog *catalog, uint32_t entry, const uint32_t *items, size_t length) {
    if (htk_catalog_length(catalog, entry) != length) return 0;
    const uint32_t *own = htk_catalog_items(catalog, entry);
    uint32_t difference = 0;
    for (size_t i = 0; i < length; i++) difference |= own[i] ^ items[i];
    return !difference;
}

htk_status htk_catalog_find(htk_catalog *catalog, const uint32_t *items, size_t length,
                            uint64_t hash, uint32_t *entry) {
    *entry = *items;
    if (length == 1) return HTK_OK;
    size_t mask = catalog->slots.size - 1;
    for (size_t at = hash & mask; (*entry = catalog->slots.at[at]); at = (at + 1) & mask)
        if (catalog->entries.at[*entry].hash == hash && holds(catalog, *entry, items, length))
            return HTK_OK;
    HTK_TRY(make_room(catalog, 1, length));
    *entry = (uint32_t)catalog->entries.size;
    append(catalog, items, length, (htk_catalog_entry){hash, HTK_UNCOUNTED});
    return index_entries(catalog);
}
