#include "search/toplist.h"

#include <string.h>

void htk_toplist_release(htk_toplist *list) {
    HTK_DISCARD(list->budget, list->offers);
    HTK_DISCARD(list->budget, list->spare);
    htk_arena_release(list->budget, &list->arena);
}

static inline int ranks_before(const htk_toplist *list, htk_rank rank, const htk_answer *answer) {
    if (list->by_regularity && rank.regularity != answer->regularity)
        return rank.regularity < answer->regularity;
    if (rank.score != answer->score) return rank.score > answer->score;
    if (rank.length != answer->length) return rank.length < answer->length;
    for (uint32_t i = 0; i < rank.length; i++)
        if (rank.items[i] != answer->items[i]) return rank.items[i] < answer->items[i];
    return 0;
}

static inline htk_rank rank_of(const htk_answer *answer) {
    return (htk_rank){answer->score, answer->regularity, answer->length, answer->items};
}

int htk_toplist_admits(const htk_toplist *list, htk_rank rank) {
    int chance = htk_toplist_chance(list, rank.score, rank.regularity);
    return chance ? chance > 0 : ranks_before(list, rank, list->kth);
}

htk_status htk_toplist_offer(htk_toplist *list, htk_rank rank, const int64_t *measures) {
    if (!htk_toplist_admits(list, rank)) return HTK_OK;
    HTK_TRY(HTK_RESERVE(list->budget, list->offers, list->offers.size + 1));
    size_t measured = list->measures * sizeof *measures;
    htk_answer *answer = htk_arena_take(list->budget, &list->arena,
                                        offsetof(htk_answer, items) +
                                            (rank.length + 1) * sizeof *rank.items + measured);
    if (!answer) return HTK_NO_MEMORY;
    answer->score = rank.score;
    answer->regularity = rank.regularity;
    answer->length = rank.length;
    if (measured) memcpy(answer->items + rank.length, measures, measured);
    for (uint32_t i = 0; i < rank.length; i++) answer->items[i] = rank.items[i];

    uint64_t minor = htk_pack_rank(rank.length, rank.items, rank.length, list->item_bits);
    list->offers.at[list->offers.size++] = (htk_keyed){~(uint64_t)rank.score, minor, answer};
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
                const htk_answer *answer = offers[i].value;
                uint32_t start = HTK_MIN(from, answer->length);
                offers[i].major = answer->length;
                offers[i].minor =
                    htk_pack_items(answer->items + start, answer->length - start, list->item_bits);
                longest = HTK_MAX(longest, answer->length);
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

/* Equals stay in the order that they have. */
static void sort_by_regularity(const htk_toplist *list, htk_keyed *offers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const htk_answer *answer = offers[i].value;
        offers[i] = (htk_keyed){(uint64_t)answer->regularity, 0, offers[i].value};
    }
    htk_sort(offers, list->spare.at, count);
}

static void link_after(htk_toplist *list, htk_answer *previous, htk_answer *answer) {
    answer->previous = previous;
    answer->next = previous ? previous->next : list->first;
    *(previous ? &previous->next : &list->first) = answer;
    *(answer->next ? &answer->next->previous : &list->last) = answer;
    list->size++;
    list->items += answer->length;
}

static void unlink_answer(htk_toplist *list, const htk_answer *answer) {
    *(answer->previous ? &answer->previous->next : &list->first) = answer->next;
    *(answer->next ? &answer->next->previous : &list->last) = answer->previous;
    list->size--;
    list->items -= answer->length;
}

void htk_toplist_cut(htk_toplist *list, size_t k) {
    if (list->size < k) return;
    list->kth = list->last;
    for (size_t beyond = list->size - k; beyond; beyond--) list->kth = list->kth->previous;
    while (list->last != list->kth &&
           htk_toplist_chance(list, list->last->score, list->last->regularity) <= 0)
        unlink_answer(list, list->last);
}

htk_status htk_toplist_merge(htk_toplist *list) {
    if (!list->offers.size) return HTK_OK;
    if (list->offers.size > UINT32_MAX) return HTK_NO_MEMORY;
    HTK_TRY(HTK_RESERVE(list->budget, list->spare, list->offers.size));
    sort_offers(list, list->offers.at, list->offers.size, 0);
    if (list->by_regularity) sort_by_regularity(list, list->offers.at, list->offers.size);

    htk_answer *previous = list->last_settled, *next = previous ? previous->next : list->first;
    for (size_t i = 0; i < list->offers.size; i++) {
        htk_answer *answer = list->offers.at[i].value;
        if (i + HTK_ANSWERS_AHEAD < list->offers.size)
            htk_answer_prefetch(list->offers.at[i + HTK_ANSWERS_AHEAD].value);
        for (; next && !ranks_before(list, rank_of(answer), next); next = next->next)
            previous = next;
        link_after(list, previous, answer);
        previous = answer;
    }
    list->merged = list->offers.size;
    list->offers.size = 0;
    htk_toplist_cut(list, list->k);
    return HTK_OK;
}

static int is_subset(const htk_answer *small, const htk_answer *large) {
    uint32_t found = 0;
    for (uint32_t i = 0; i < large->length && found < small->length; i++)
        found += large->items[i] == small->items[found];
    return found == small->length;
}

void htk_toplist_settle(htk_toplist *list, int64_t score, int minimal) {
    if (list->by_regularity) return;
    htk_answer *answer = list->last_settled ? list->last_settled->next : list->first;
    for (; answer && answer->score > score; answer = answer->next) {
        const htk_answer *subset = minimal && answer->length > 1 ? list->first : answer;
        while (!is_subset(subset, answer)) subset = subset->next;
        if (subset != answer) {
            unlink_answer(list, answer);
        } else {
            list->last_settled = answer;
            list->settled++;
        }
    }
}

size_t htk_toplist_above(const htk_toplist *list, int64_t score) {
    if (list->by_regularity) return 0;
    size_t count = list->settled;
    for (size_t i = 0; i < list->offers.size; i++)
        count += list->offers.at[i].major < ~(uint64_t)score;
    return count;
}
