/* This is the thesis's top-k list: a linked list of the best itemsets so far. They are in bundles,
 * which are in the order of their first itemsets. */
#pragma once

#include "base/criterion.h"
#include "search/bundle.h"

typedef struct {
    htk_budget *budget;
    size_t k; /* SIZE_MAX keeps all. */
    int ties, by_regularity;
    size_t measures;    /* Each answer has so many. */
    unsigned item_bits; /* So many bits hold any item + 1. */

    htk_bundle *first;
    /* This counts the answers and the offers. A bundle may go on past the last answer. */
    htk_amount amount;
    htk_rank kth; /* Its score is 0 while there are fewer than k. With `ties` it has no items. */
    HTK_VECTOR(uint32_t) kth_items;

    htk_keyed_vector offers, spare;
    /* The last merge took so many offers, which are still in order in their vector. */
    size_t merged;
    htk_arena arena;
} htk_toplist;

/* Returns an empty list for a query of so many seeds. */
static inline htk_toplist htk_toplist_for(htk_budget *budget, const htk_query *query,
                                          uint32_t seeds) {
    return (htk_toplist){.budget = budget,
                         .k = query->k == HTK_ALL ? SIZE_MAX : (size_t)query->k,
                         .ties = query->ties,
                         .by_regularity = query->by_regularity,
                         .measures = htk_minds_lapses(&query->criterion) ? HTK_MEASURES : 0,
                         .item_bits = (unsigned)HTK_BIT_WIDTH(seeds + UINT64_C(1))};
}

void htk_toplist_release(htk_toplist *list);

/* Returns the least score that can still enter. */
static inline int64_t htk_toplist_threshold(const htk_toplist *list) {
    return list->by_regularity ? 0 : list->kth.score;
}

/* The chance is above 0 if these figures are sure to enter, and below if they cannot. At 0, the
 * items decide. */
static inline int htk_toplist_chance(const htk_toplist *list, int64_t score, int64_t regularity) {
    const htk_rank *kth = &list->kth;
    if (!kth->score) return 1;
    if (list->by_regularity && (regularity != kth->regularity || list->ties))
        return regularity <= kth->regularity ? 1 : -1;
    return score == kth->score ? list->ties : score > kth->score ? 1 : -1;
}

static inline int htk_toplist_admits(const htk_toplist *list, htk_rank rank) {
    int chance = htk_toplist_chance(list, rank.score, rank.regularity);
    return chance ? chance > 0 : htk_items_before(rank, list->kth);
}

/* These return a bundle that lasts as long as the list, and may be offered to it. */
htk_bundle *htk_toplist_bundle(htk_toplist *list, htk_items items, htk_options options,
                               const htk_figures *figures);
htk_bundle *htk_toplist_copy(htk_toplist *list, const htk_bundle *bundle);

/* Holds on to a bundle, if the list admits its first itemset, until the next merge. */
htk_status htk_toplist_offer(htk_toplist *list, htk_bundle *bundle);
/* Sorts the offers, links them in with one walk, and evicts what is past the k-th. */
htk_status htk_toplist_merge(htk_toplist *list);
/* From now on it admits only what ranks before this. */
htk_status htk_toplist_set_kth(htk_toplist *list, htk_rank kth);
/* Frees what was evicted from a list that has no offers. */
htk_status htk_toplist_compact(htk_toplist *list);
/* Returns how many answers and offers have a higher score than this. */
double htk_toplist_above(const htk_toplist *list, int64_t score);
/* Writes the answers of a list that has no offers, as htk_search_answers does. */
htk_status htk_toplist_write(const htk_toplist *list, int64_t *scores, int64_t *regularities,
                             int64_t *measures, int64_t *bounds, uint32_t *items);
