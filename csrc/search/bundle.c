#include "search/bundle.h"

#define COUNTLESS 1e18

static double ways_to_choose(uint32_t taken, uint32_t options) {
    double ways = 1;
    for (uint32_t i = 0; i < HTK_MIN(taken, options - taken) && ways < COUNTLESS; i++)
        ways = ways * (options - i) / (i + 1);
    return ways;
}

htk_amount htk_bundle_amount(const htk_bundle *bundle) {
    if (!bundle->options) return (htk_amount){1, bundle->length};
    htk_amount amount = {0, 0};
    double ways = ways_to_choose(bundle->fewest, bundle->options), length = bundle->length;
    for (uint32_t taken = bundle->fewest;; taken++) {
        amount = htk_amount_sum(amount, (htk_amount){ways, ways * length++});
        if (taken == bundle->most || ways >= COUNTLESS) return amount;
        ways = ways * (bundle->options - taken) / (taken + 1);
    }
}

/* A cursor stands at one of a bundle's itemsets. */
typedef struct {
    const htk_bundle *bundle;
    uint32_t length, taken;
    uint32_t *common; /* These items are not optional. UINT32_MAX follows them. */
    uint32_t *chosen; /* The itemset has the options at these places. */
    uint32_t items[];
} cursor;

typedef struct htk_begun {
    uint64_t key;
    cursor *at;
} begun;

static inline htk_rank rank_at(const cursor *at) {
    return (htk_rank){at->bundle->score, at->bundle->regularity, at->length, at->items};
}

/* Returns a cursor at the bundle's first itemset. */
static cursor *cursor_for(htk_walk *walk, const htk_bundle *bundle) {
    size_t common = bundle->length - bundle->fewest, longest = common + bundle->most;
    cursor *at = htk_arena_take(walk->budget, &walk->cursors,
                                sizeof *at + (2 * longest + 1) * sizeof *at->items);
    if (!at) return NULL;
    *at = (cursor){bundle, bundle->length, bundle->fewest, at->items + longest,
                   at->items + longest + common + 1};
    const uint32_t *options = bundle->items + bundle->length;
    for (uint32_t i = 0, taken = 0; i < bundle->length; i++) {
        uint32_t item = at->items[i] = bundle->items[i];
        if (taken < bundle->fewest && item == options[taken])
            at->chosen[taken] = taken, taken++;
        else
            at->common[i - taken] = item;
    }
    at->common[common] = UINT32_MAX;
    return at;
}

/* Moves the last option that can be moved, and lets those after it follow closely. Returns whether
 * there was another itemset. */
static inline int advance(cursor *at) {
    const htk_bundle *bundle = at->bundle;
    const uint32_t *options = bundle->items + bundle->length;
    uint32_t *chosen = at->chosen, *items = at->items;
    uint32_t taken = at->taken, kept = taken, option = 0, place = 0;
    while (kept && chosen[kept - 1] == bundle->options - taken + kept - 1) kept--;
    if (kept) {
        option = chosen[--kept];
        for (place = at->length - 1; items[place] != options[option];) place--;
        option++;
    } else {
        if (taken == bundle->most) return 0;
        at->length++;
        at->taken = ++taken;
    }
    const uint32_t *common = at->common + place - kept;
    for (; kept < taken; chosen[kept++] = option++) {
        while (*common < options[option]) items[place++] = *common++;
        items[place++] = options[option];
    }
    for (uint32_t length = at->length; place < length;) items[place++] = *common++;
    return 1;
}

static inline int comes_before(const begun *a, const begun *b) {
    return HTK_UNLIKELY(a->key == b->key) ? htk_items_before(rank_at(a->at), rank_at(b->at))
                                          : a->key < b->key;
}

HTK_DEFINE_HEAP(begun, comes_before)

static inline uint64_t key_of(const htk_walk *walk, htk_rank rank) {
    return htk_pack_rank(rank.length, rank.items, rank.length, walk->item_bits);
}

/* Puts the rest of a bundle, whose first itemset has been given, in the heap. */
static htk_status begin(htk_walk *walk, const htk_bundle *bundle) {
    HTK_TRY(HTK_RESERVE(walk->budget, walk->heap, walk->heap.size + 1));
    if (!walk->heap.size) htk_arena_rewind(&walk->cursors);
    begun entry = {0, cursor_for(walk, bundle)};
    if (!entry.at) return HTK_NO_MEMORY;
    advance(entry.at);
    entry.key = key_of(walk, rank_at(entry.at));
    sift_up(walk->heap.at, walk->heap.size++, entry);
    return HTK_OK;
}

static inline int next_bundle_is_first(htk_walk *walk) {
    if (!walk->heap.size) return 1;
    const htk_bundle *next = walk->next;
    if (!next || !htk_bundles_tie(next, walk->bundle, walk->by_regularity)) return 0;
    begun first = *walk->heap.at;
    if (!walk->next_key) walk->next_key = key_of(walk, htk_bundle_first(next));
    if (walk->next_key != first.key) return walk->next_key < first.key;
    return htk_items_before(htk_bundle_first(next), rank_at(first.at));
}

htk_status htk_walk_step(htk_walk *walk, htk_rank *itemset) {
    if (walk->from_heap) {
        cursor *at = walk->heap.at->at;
        if (advance(at))
            sift_down(walk->heap.at, walk->heap.size, (begun){key_of(walk, rank_at(at)), at});
        else if (--walk->heap.size)
            sift_down(walk->heap.at, walk->heap.size, walk->heap.at[walk->heap.size]);
    } else if (walk->bundle && walk->bundle->options) {
        HTK_TRY(begin(walk, walk->bundle));
    }
    walk->from_heap = !next_bundle_is_first(walk);
    if (walk->from_heap) {
        walk->bundle = walk->heap.at->at->bundle;
        *itemset = rank_at(walk->heap.at->at);
    } else {
        walk->bundle = walk->next;
        walk->next = walk->next->next;
        walk->next_key = 0;
        *itemset = htk_bundle_first(walk->bundle);
    }
    return HTK_OK;
}

void htk_walk_release(htk_walk *walk) {
    HTK_DISCARD(walk->budget, walk->heap);
    htk_arena_release(walk->budget, &walk->cursors);
}
