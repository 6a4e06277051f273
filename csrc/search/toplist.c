#include "search/toplist.h"

void htk_toplist_release(htk_toplist *list) {
    HTK_DISCARD(list->budget, list->kth_items);
    HTK_DISCARD(list->budget, list->offers);
    HTK_DISCARD(list->budget, list->spare);
    htk_arena_release(list->budget, &list->arena);
}

htk_bundle *htk_toplist_bundle(htk_toplist *list, htk_items items, htk_options options,
                               const htk_figures *figures) {
    htk_items lowest = {options.items.at, options.fewest};
    int is_one = !options.most || options.fewest == options.items.size;
    if (is_one) options = (htk_options){{NULL, 0}, 0, 0};
    size_t length = (size_t)items.size + lowest.size, measured = list->measures * sizeof(int64_t);
    htk_bundle *bundle = htk_arena_take(
        list->budget, &list->arena,
        sizeof *bundle + (length + options.items.size) * sizeof *items.at + measured);
    if (!bundle) return NULL;
    *bundle = (htk_bundle){
        NULL,           figures->score, figures->regularity, (uint32_t)length, options.items.size,
        options.fewest, options.most};
    htk_items_union(bundle->items, items, lowest);
    for (uint32_t i = 0; i < bundle->options; i++) bundle->items[length + i] = options.items.at[i];
    if (measured) memcpy(bundle->items + length + bundle->options, figures->measures, measured);
    return bundle;
}

htk_bundle *htk_toplist_copy(htk_toplist *list, const htk_bundle *bundle) {
    size_t bytes = (size_t)((const char *)htk_bundle_measures(bundle) - (const char *)bundle) +
                   list->measures * sizeof(int64_t);
    htk_bundle *copy = htk_arena_take(list->budget, &list->arena, bytes);
    return copy ? memcpy(copy, bundle, bytes) : NULL;
}

htk_status htk_toplist_offer(htk_toplist *list, htk_bundle *bundle) {
    if (!htk_toplist_admits(list, htk_bundle_first(bundle))) return HTK_OK;
    uint64_t minor = htk_pack_rank(bundle->length, bundle->items, bundle->length, list->item_bits);
    HTK_TRY(
        HTK_PUSH(list->budget, list->offers, (htk_keyed){~(uint64_t)bundle->score, minor, bundle}));
    list->amount = htk_amount_sum(list->amount, htk_bundle_amount(bundle));
    return HTK_OK;
}

/* Sorts, then sorts each run of equal keys again by the length and by the items from `from` on. */
static void sort_offers(const htk_toplist *list, htk_keyed *offers, size_t count, uint32_t from) {
    while (count > 1) {
        htk_sort(offers, list->spare.at, count);
        htk_keyed *largest = NULL;
        size_t largest_count = 0;
        for (size_t begin = 0, end; begin < count; begin = end) {
            for (end = begin + 1; end < count && !htk_keyed_before(&offers[begin], &offers[end]);)
                end++;
            if (end - begin < 2) continue;
            uint32_t longest = 0;
            for (size_t i = begin; i < end; i++) {
                const htk_bundle *bundle = offers[i].value;
                uint32_t start = HTK_MIN(from, bundle->length);
                offers[i].major = bundle->length;
                offers[i].minor =
                    htk_pack_items(bundle->items + start, bundle->length - start, list->item_bits);
                longest = HTK_MAX(longest, bundle->length);
            }
            if (longest <= from) continue;
            /* The largest run is left to the loop, which keeps the recursion shallow. */
            htk_keyed *run = offers + begin;
            size_t run_count = end - begin;
            if (run_count > largest_count) {
                run = largest, largest = offers + begin;
                run_count = largest_count, largest_count = end - begin;
            }
            sort_offers(list, run, run_count, from + 64 / list->item_bits);
        }
        offers = largest;
        count = largest_count;
        from += 64 / list->item_bits;
    }
}

static int ranks_before(const htk_toplist *list, const htk_bundle *a, const htk_bundle *b) {
    if (list->by_regularity && a->regularity != b->regularity) return a->regularity < b->regularity;
    if (a->score != b->score) return a->score > b->score;
    return htk_items_before(htk_bundle_first(a), htk_bundle_first(b));
}

static htk_walk walk_from(const htk_toplist *list, const htk_bundle *bundle) {
    return (htk_walk){.budget = list->budget,
                      .by_regularity = list->by_regularity,
                      .item_bits = list->item_bits,
                      .next = bundle};
}

htk_status htk_toplist_set_kth(htk_toplist *list, htk_rank kth) {
    HTK_TRY(HTK_RESERVE(list->budget, list->kth_items, kth.length));
    if (kth.length)
        kth.items = memcpy(list->kth_items.at, kth.items, kth.length * sizeof *kth.items);
    list->kth = kth;
    return HTK_OK;
}

/* Goes on from `list->amount` to the k-th itemset. */
static htk_status find_kth(htk_toplist *list, htk_walk *walk) {
    htk_rank kth = {0};
    for (; list->amount.itemsets < (double)list->k; list->amount.itemsets++) {
        HTK_TRY(htk_walk_step(walk, &kth));
        list->amount.items += kth.length;
    }
    return htk_toplist_set_kth(list, kth);
}

/* Evicts what is past the k-th itemset, which must exist. */
static htk_status cut(htk_toplist *list) {
    htk_bundle *last = list->first, *first_tied = last;
    htk_amount so_far = list->amount = (htk_amount){0, 0};
    for (size_t met = 0;; last = last->next) {
        if (met + HTK_BUNDLES_AHEAD < list->merged && last == list->offers.at[met].value)
            htk_bundle_prefetch(list->offers.at[met++ + HTK_BUNDLES_AHEAD].value);
        if (!htk_bundles_tie(last, first_tied, list->by_regularity)) {
            first_tied = last;
            list->amount = so_far;
        }
        so_far = htk_amount_sum(so_far, htk_bundle_amount(last));
        if (so_far.itemsets >= (double)list->k) break;
    }
    if (list->ties) {
        list->kth = (htk_rank){.score = last->score, .regularity = last->regularity};
        for (; last->next && htk_toplist_admits(list, htk_bundle_first(last->next));
             last = last->next)
            so_far = htk_amount_sum(so_far, htk_bundle_amount(last->next));
        list->amount = so_far;
    } else {
        htk_walk walk = walk_from(list, first_tied);
        htk_status status = find_kth(list, &walk);
        htk_walk_release(&walk);
        HTK_TRY(status);
        for (last = first_tied; last->next != walk.next;) last = last->next;
    }
    last->next = NULL;
    return HTK_OK;
}

htk_status htk_toplist_merge(htk_toplist *list) {
    if (!list->offers.size) return HTK_OK;
    if (list->offers.size > UINT32_MAX) return HTK_NO_MEMORY;
    HTK_TRY(HTK_RESERVE(list->budget, list->spare, list->offers.size));
    sort_offers(list, list->offers.at, list->offers.size, 0);
    if (list->by_regularity) { /* Equals stay in the order that they have. */
        for (htk_keyed *at = list->offers.at; at < list->offers.at + list->offers.size; at++)
            *at = (htk_keyed){(uint64_t)((htk_bundle *)at->value)->regularity, 0, at->value};
        htk_sort(list->offers.at, list->spare.at, list->offers.size);
    }

    htk_bundle **link = &list->first;
    for (size_t i = 0; i < list->offers.size; i++) {
        htk_bundle *bundle = list->offers.at[i].value;
        if (i + HTK_BUNDLES_AHEAD < list->offers.size)
            HTK_PREFETCH(list->offers.at[i + HTK_BUNDLES_AHEAD].value);
        while (*link && !ranks_before(list, bundle, *link)) link = &(*link)->next;
        bundle->next = *link;
        *link = bundle;
        link = &bundle->next;
    }
    list->merged = list->offers.size;
    list->offers.size = 0;
    return list->amount.itemsets < (double)list->k ? HTK_OK : cut(list);
}

htk_status htk_toplist_compact(htk_toplist *list) {
    htk_arena old = list->arena;
    list->arena = (htk_arena){0};
    list->merged = 0;
    htk_bundle **link = &list->first;
    for (htk_bundle *copy; *link && (copy = htk_toplist_copy(list, *link)); link = &copy->next)
        *link = copy;
    htk_arena_release(list->budget, &old);
    return *link ? HTK_NO_MEMORY : HTK_OK;
}

double htk_toplist_above(const htk_toplist *list, int64_t score) {
    if (list->by_regularity) return 0;
    double count = 0;
    for (size_t i = 0; i < list->offers.size; i++)
        if (list->offers.at[i].major < ~(uint64_t)score) count++;
    score = HTK_MAX(score, list->kth.score);
    for (const htk_bundle *at = list->first; at && at->score > score; at = at->next)
        count += htk_bundle_amount(at).itemsets;
    return count;
}

htk_status htk_toplist_write(const htk_toplist *list, int64_t *scores, int64_t *regularities,
                             int64_t *measures, int64_t *bounds, uint32_t *items) {
    htk_walk walk = walk_from(list, list->first);
    htk_status status = HTK_OK;
    size_t count = (size_t)list->amount.itemsets, ahead = HTK_BUNDLES_AHEAD;
    size_t measured = list->measures * sizeof *measures;
    int64_t end = *bounds++ = 0;
    for (size_t i = 0; i < count; i++) {
        htk_rank itemset;
        if ((status = htk_walk_step(&walk, &itemset)) != HTK_OK) break;
        /* After a deep search one merge made the list, so what comes next is known. */
        if (!walk.from_heap && ahead < list->merged)
            htk_bundle_prefetch(list->offers.at[ahead++].value);
        scores[i] = itemset.score;
        regularities[i] = itemset.regularity;
        for (uint32_t j = 0; j < itemset.length; j++) items[end + j] = itemset.items[j];
        bounds[i] = end += itemset.length;
        if (measured)
            memcpy(measures + i * list->measures, htk_bundle_measures(walk.bundle), measured);
    }
    htk_walk_release(&walk);
    return status;
}
