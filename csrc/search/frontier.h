/* The frontier holds the itemsets that are still to be visited, best first.
 *
 * They are kept by family: an itemset that has been visited, and its members, the items that it was
 * found to go with often enough. Visiting a member counts it with each member before it, which is
 * the thesis's join of two itemsets with one prefix, and makes the next family. An item that is in
 * all of a family's transactions is no member, but an option of all that the family leads to. */
#pragma once

#include "search/toplist.h"

typedef enum {
    HTK_LISTED = 1,   /* The member was already offered to the top-k list. */
    HTK_USELESS = 2,  /* No superset of it is an answer. */
    HTK_SUBSUMED = 4, /* A later member has the same transactions, so it leads to nothing closed. */
    HTK_ACCOUNTED =
        8 /* In a closed search, it is a companion of the earlier members that it goes with. */
} htk_member_flag;

typedef struct {
    int64_t support;
    uint32_t item, flags;
} htk_member;

/* A companion is a later member, and the support that it has together with an earlier one (at most
 * UINT32_MAX). */
typedef struct htk_companion {
    const struct htk_companion *next;
    uint32_t item, support;
} htk_companion;

/* One member's companions are listed by the size of that support, so that the many rare ones can be
 * passed over. */
#define HTK_COMPANION_CLASSES 6
typedef struct {
    const htk_companion *by_class[HTK_COMPANION_CLASSES];
} htk_companions;

static inline int htk_companion_class(int64_t support) {
    return HTK_MIN(HTK_BIT_WIDTH((uint64_t)support | 1) - 1, HTK_COMPANION_CLASSES - 1);
}

typedef struct htk_family {
    struct htk_family *parent;
    uint32_t origin; /* The family came from this member of its parent. */
    uint32_t depth;  /* It has so many ancestors. */
    uint32_t reach;  /* The shortest answer that it can lead to has this length. */
    htk_figures figures;
    htk_bundle *whole; /* In a maximal search, this has its items and options. */
    uint64_t path;     /* This packs the first items that were chosen on the way to it. */
    uint64_t branch;   /* The search notes here where it is in the batch. */

    /* The members go by falling support, and equals by falling item. Best first, each run of equals
     * is visited from its end, so that ties are met in the order in which they rank. Most are never
     * visited, so they are not sorted until then. */
    htk_member *members;
    uint32_t size;
    int is_sorted;
    uint32_t next, run_begin, run_end;

    /* A closed search has each member's companions here, or NULL, and the first member that is not
     * yet accounted for. */
    htk_companions *companions;
    uint32_t unaccounted;

    uint32_t length, options;
    uint32_t items[]; /* Its options follow its items. */
} htk_family;

static inline htk_items htk_family_items(const htk_family *family) {
    return (htk_items){family->items, family->length};
}

static inline htk_items htk_family_options(const htk_family *family) {
    return (htk_items){family->items + family->length, family->options};
}

/* Returns how many of a sorted family's first `count` members have at least this support. It goes
 * back in growing steps, as the answer is often near `count`. */
static inline uint32_t htk_family_count(const htk_family *family, uint32_t count, int64_t least) {
    const htk_member *members = family->members;
    uint32_t step = 1;
    for (; step <= count && members[count - step].support < least; step *= 2) count -= step;
    for (; step /= 2;)
        if (step <= count && members[count - step].support < least) count -= step;
    return count;
}

typedef struct {
    htk_budget *budget;
    int by_level; /* Shorter itemsets come first, whatever their support. */
    uint32_t min_length;
    unsigned item_bits;

    htk_arena arena;
    htk_keyed_vector heap, sorting;
} htk_frontier;

void htk_frontier_release(htk_frontier *frontier);

/* Returns a family with room for `size` members, which the caller fills in before adding it. */
htk_family *htk_family_new(htk_frontier *frontier, htk_items items, htk_items options,
                           uint32_t size);
/* Sorts the members, and forgets those with less than `threshold` support. */
htk_status htk_family_sort(htk_frontier *frontier, htk_family *family, int64_t threshold);
/* Adds a family, whose visits start at `next`. */
htk_status htk_frontier_add(htk_frontier *frontier, htk_family *family);

/* Returns the highest support that is waiting, or 0, as it always is by level. */
int64_t htk_frontier_support(const htk_frontier *frontier);
/* Returns the family whose member is next, or NULL. */
htk_family *htk_frontier_peek(const htk_frontier *frontier);
/* Takes that member. Those with less than `threshold` support may be forgotten. */
htk_status htk_frontier_take(htk_frontier *frontier, int64_t threshold, uint32_t *member);

/* Writes `items` with `item` put in its place, and returns the new length. May work in place. */
static inline uint32_t htk_insert_item(uint32_t *out, const uint32_t *items, uint32_t length,
                                       uint32_t item) {
    for (uint32_t i = 0; i < length; i++) {
        uint32_t here = items[i];
        out[i] = HTK_MIN(here, item);
        item = HTK_MAX(here, item);
    }
    out[length] = item;
    return length + 1;
}
