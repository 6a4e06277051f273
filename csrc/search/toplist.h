/* The thesis's top-k list: a linked list of the best itemsets so far, in rank order. */
#ifndef HTK_TOPLIST_H
#define HTK_TOPLIST_H

#include "base/sort.h"

/* What an itemset is ranked by: a higher score, then fewer items, then the lower items. A list by
 * regularity puts a lower regularity before all of that. */
typedef struct {
    int64_t score, regularity;
    uint32_t length;
    const uint32_t *items; /* ascending */
} htk_rank;

typedef struct htk_answer {
    struct htk_answer *next, *previous;
    int64_t score, regularity;
    uint32_t length;
    uint32_t items[]; /* and after them its measures, which may not be aligned */
} htk_answer;

#define HTK_ANSWERS_AHEAD 32 /* how far ahead of a walk they are fetched */

/* Most lie across two cache lines. */
static inline void htk_answer_prefetch(const htk_answer *answer) {
    HTK_PREFETCH(answer);
    HTK_PREFETCH(answer->items + 1);
}

typedef struct {
    htk_budget *budget;
    size_t k; /* SIZE_MAX keeps all */
    int ties, by_regularity;
    size_t measures;    /* of each answer */
    unsigned item_bits; /* enough for any item + 1 */

    htk_answer *first, *last;
    htk_answer *kth;          /* NULL while there are fewer */
    size_t size, items;       /* answers, and their lengths added up */
    htk_answer *last_settled; /* nothing can come before this one any more; or NULL */
    size_t settled;

    htk_keyed_vector offers, spare;
    size_t merged; /* offers in the last merge, which are still in order in their vector */
    htk_arena arena;
} htk_toplist;

void htk_toplist_release(htk_toplist *list);

/* The least score that can still enter. */
static inline int64_t htk_toplist_threshold(const htk_toplist *list) {
    return list->kth && !list->by_regularity ? list->kth->score : 0;
}

/* Above 0 if these figures are sure to enter, and below if they cannot. At 0, the items decide. */
static inline int htk_toplist_chance(const htk_toplist *list, int64_t score, int64_t regularity) {
    const htk_answer *kth = list->kth;
    if (!kth) return 1;
    if (list->by_regularity && (regularity != kth->regularity || list->ties))
        return regularity <= kth->regularity ? 1 : -1;
    return score == kth->score ? list->ties : score > kth->score ? 1 : -1;
}

int htk_toplist_admits(const htk_toplist *list, htk_rank rank);
/* Holds on to an itemset, if the list admits it, until the next merge. */
htk_status htk_toplist_offer(htk_toplist *list, htk_rank rank, const int64_t *measures);
/* Sorts the offers, links them in with one walk, and evicts what is past the k-th. */
htk_status htk_toplist_merge(htk_toplist *list);
/* Declares that no later offer has a higher score than this. With `minimal`, an answer that is
 * thereby settled is taken out if a subset of it is in the list. */
void htk_toplist_settle(htk_toplist *list, int64_t score, int minimal);
/* How many answers and waiting offers have a higher score than this, of the answers only those
 * settled. */
size_t htk_toplist_above(const htk_toplist *list, int64_t score);
void htk_toplist_cut(htk_toplist *list, size_t k);

/* The first items of an ascending list in the top bits of a word, so that words compare as the
 * lists do, a list coming before those that it starts. */
static inline uint64_t htk_pack_items(const uint32_t *items, size_t length, unsigned item_bits) {
    uint64_t word = 0;
    for (unsigned i = 0, left = 64; i < length && left >= item_bits; i++)
        word |= (uint64_t)(items[i] + 1) << (left -= item_bits);
    return word;
}

/* The same after a byte of `size`. Where that does not fit, all words are equal. */
static inline uint64_t htk_pack_rank(uint32_t size, const uint32_t *items, size_t length,
                                     unsigned item_bits) {
    return size < 255 ? (uint64_t)size << 56 | htk_pack_items(items, length, item_bits) >> 8
                      : UINT64_MAX;
}

#endif
