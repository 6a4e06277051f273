/* This is the maximal search. Of a bundle only the whole can be maximal, unless max_length is in
 * the way, and only if no other whole contains it. That is settled at the end.
 *
 * To look ahead, a family is first counted with several members at once. If that is
 * regular, they lead to nothing but its subsets, and need no visits. */
#include "search/search.h"

#define BLOCK 16          /* One signature stands for so many wholes. */
#define MOST_OFFERS 65536 /* So many may wait for a merge, however small k is. */

htk_status htk_maximal_add(htk_search *search, htk_bundle *parent, htk_items items,
                           htk_items options, const htk_figures *figures, htk_bundle **out) {
    if (!items.size && !options.size) return HTK_OK;
    if (parent) parent->score = 0;
    htk_options all = {options, options.size, options.size};
    htk_bundle *whole = htk_toplist_bundle(&search->answers, items, all, figures);
    if (!whole) return HTK_NO_MEMORY;
    if (out) *out = whole;
    return HTK_PUSH(search->budget, search->wholes,
                    (htk_keyed){~(uint64_t)whole->length, 0, whole});
}

uint32_t htk_maximal_look_ahead(const htk_search *search, const htk_family *family) {
    uint64_t length = (uint64_t)family->length + family->options + 1;
    double all = (double)family->figures.support, support = all;
    uint32_t count = 0;
    for (; count < family->size && length + count < search->query.max_length; count++) {
        /* This takes the items to be independent. */
        support *= (double)family->members[count].support / all;
        if (support < (double)search->query.min_support) break;
    }
    return count ? count - 1 : 0;
}

htk_status htk_maximal_take_lookahead(htk_search *search, htk_family *family, uint32_t member,
                                      const htk_figures *figures) {
    htk_items items = htk_family_items(family);
    HTK_TRY(HTK_RESERVE(search->budget, search->itemset, items.size + member + 1));
    for (; family->next <= member; family->next++)
        items = htk_items_union(search->itemset.at, items,
                                (htk_items){&family->members[family->next].item, 1});
    return htk_maximal_add(search, family->whole, items, htk_family_options(family), figures, NULL);
}

/* This lists for each item the wholes that hold it. A signature has a bit for each item, modulo 64.
 */
typedef struct {
    uint32_t *starts; /* These two are by item. */
    int64_t *ends;
    uint64_t *signatures, *blocks;
    uint32_t *places; /* They are places in `wholes`. */
    const htk_keyed *wholes;
} catalogue;

static uint64_t signature_of(const htk_bundle *whole) {
    uint64_t signature = 0;
    for (uint32_t i = 0; i < whole->length; i++) signature |= UINT64_C(1) << (whole->items[i] & 63);
    return signature;
}

static void enter(catalogue *known, uint32_t place) {
    const htk_bundle *whole = known->wholes[place].value;
    uint64_t signature = signature_of(whole);
    for (uint32_t i = 0; i < whole->length; i++) {
        size_t at = (size_t)known->ends[whole->items[i]]++;
        known->signatures[at] = signature;
        known->places[at] = place;
        known->blocks[at / BLOCK] |= signature;
    }
}

static int contains(const htk_bundle *large, const htk_bundle *small) {
    uint32_t found = 0;
    for (uint32_t i = 0; i < large->length && found < small->length; i++)
        found += large->items[i] == small->items[found];
    return found == small->length;
}

static int is_contained(const catalogue *known, const htk_bundle *whole) {
    int64_t begin = 0, end = INT64_MAX;
    for (uint32_t i = 0; i < whole->length; i++) {
        uint32_t item = whole->items[i];
        if (known->ends[item] - known->starts[item] < end - begin)
            begin = known->starts[item], end = known->ends[item];
    }
    uint64_t signature = signature_of(whole);
    for (int64_t next; begin < end; begin = next) {
        next = HTK_MIN(HTK_ROUND_UP(begin + 1, BLOCK), end);
        if (signature & ~known->blocks[begin / BLOCK]) continue;
        for (int64_t at = begin; at < next; at++)
            if (!(signature & ~known->signatures[at]) &&
                contains(known->wholes[known->places[at]].value, whole))
                return 1;
    }
    return 0;
}

static int is_answer(const htk_search *search, const htk_bundle *whole) {
    return whole->length >= search->query.min_length && whole->length < search->query.max_length &&
           whole->score >= htk_search_need(search, (htk_items){whole->items, whole->length});
}

/* The wholes come longest first. */
static htk_status offer_uncontained(htk_search *search, catalogue *known, size_t count) {
    htk_keyed *wholes = search->wholes.at;
    htk_toplist *list = &search->answers;
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        size_t kept = begin;
        for (; end < count && wholes[end].major == wholes[begin].major; end++) {
            htk_bundle *whole = wholes[kept].value = wholes[end].value;
            int is_longest = whole->length >= search->query.max_length;
            if (!is_longest && is_contained(known, whole)) continue;
            kept++;
            if (is_answer(search, whole)) HTK_TRY(htk_toplist_offer(list, whole));
            if (!list->ties && list->offers.size > HTK_MAX(list->k, MOST_OFFERS))
                HTK_TRY(htk_toplist_merge(list));
        }
        for (size_t i = begin; end < count && i < kept; i++) enter(known, (uint32_t)i);
    }
    return HTK_OK;
}

htk_status htk_maximal_finish(htk_search *search) {
    htk_budget *budget = search->budget;
    size_t seeds = search->seed_count, count = 0, entries = 0;
    uint32_t *starts = search->kept;
    int64_t *ends = search->gathered;
    for (size_t i = 0; i < search->wholes.size; i++) {
        const htk_bundle *whole = search->wholes.at[i].value;
        if (!whole->score) continue;
        search->wholes.at[count++] = search->wholes.at[i];
        for (uint32_t j = 0; j < whole->length; j++) ends[whole->items[j]]++;
    }
    for (size_t item = 0; item < seeds; item++) {
        size_t room = (size_t)ends[item];
        ends[item] = starts[item] = (uint32_t)entries;
        entries += room;
    }
    if (entries > UINT32_MAX) return HTK_NO_MEMORY;
    htk_keyed *spare = htk_allocate(budget, count * sizeof *spare);
    if (!spare) return HTK_NO_MEMORY;
    htk_sort(search->wholes.at, spare, count);
    htk_release(budget, spare);
    size_t signatures = entries + entries / BLOCK + 1;
    uint64_t *words =
        htk_allocate_zeroed(budget, signatures * sizeof *words + entries * sizeof(uint32_t));
    if (!words) return HTK_NO_MEMORY;
    catalogue known = {
        starts, ends, words, words + entries, (uint32_t *)(words + signatures), search->wholes.at};
    HTK_TRY(offer_uncontained(search, &known, count));
    htk_release(budget, words);
    HTK_DISCARD(budget, search->wholes);
    return HTK_OK;
}
