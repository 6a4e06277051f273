/* The search's insides. search.c starts and ends it, plan.c makes each round's batch, and absorb.c
 * takes in the tally.
 *
 * A member of a family has an exact support but is not yet known to be regular. Visiting it, as a
 * node of a batch, settles that and counts its extensions in the same pass. So gaps are measured
 * only for itemsets whose support has already brought them to the top. */
#ifndef HTK_SEARCH_H
#define HTK_SEARCH_H

#include "count/batch.h"
#include "search/frontier.h"

/* A member that is visited in this round. */
typedef struct {
    uint32_t member;
    uint32_t expand;
    size_t next; /* the group's next visit, or SIZE_MAX */
} htk_visit;

/* A family with visits in this round. In the batch its members are the guards, then its own that
 * are of use. */
typedef struct {
    htk_family *family;
    size_t first_visit, last_visit;
    uint32_t visits, guards;
    size_t first_place; /* in `places` */
} htk_planned_group;

struct htk_search {
    htk_budget *budget;
    htk_query query; /* its min_support and its criterion's limits tighten as answers are found */
    htk_figures *seeds;
    uint32_t seed_count;
    uint32_t *include;

    /* Each has room for every seed, and holds nothing from one use to the next. */
    uint32_t *itemset, *extended; /* a member's items, and those with one more */
    uint32_t *lowest;             /* plan.c: the lowest items that could be added to it */
    uint32_t *prefix;             /* plan.c: a group's */
    uint32_t *place_in_group;     /* plan.c: by member */
    uint32_t *kept;               /* absorb.c: the extensions that become members */

    htk_toplist answers;
    htk_frontier frontier;
    htk_search_stats stats;
    int started; /* the first family exists; with `include` it takes a round to make */

    HTK_VECTOR(htk_visit) visits;
    HTK_VECTOR(htk_planned_group) groups;
    htk_keyed_vector order;      /* the groups, in the batch's order */
    HTK_VECTOR(uint32_t) places; /* for each member in the batch, its index in its family */
    HTK_VECTOR(int64_t) batch;

    /* Estimates, in the counter's unit of cost, from which the size of a round follows. */
    double pass_cost, row_length;
    double spent, spent_on_progress;
    size_t guards_per_node; /* in the last round */
    int64_t given_up;       /* for the next batch's header */
    int64_t last_support;
    size_t certain;  /* answers that nothing in the frontier can displace */
    int64_t offered; /* itemsets that met the constraints */
};

#define OVERDUE(search) ((search)->query.criterion.kind == HTK_LAPSED)

/* The least support that can still matter. */
static inline int64_t htk_search_threshold(const htk_search *search) {
    return HTK_MAX(search->query.min_support, htk_toplist_threshold(&search->answers));
}

/* The query's min_support, or more if a lower score could not pass its criterion. */
static inline int64_t htk_query_least_score(const htk_query *query) {
    int64_t least = htk_least_score(&query->criterion);
    return HTK_MAX(query->min_support, least);
}

/* A member's figures, if they need no counting: it is one item, or costs its family nothing. */
static inline const htk_figures *htk_known_figures(const htk_search *search,
                                                   const htk_family *family, htk_member member) {
    if (!family->depth && !search->query.include_count) return &search->seeds[member.item];
    return member.support == family->figures.support ? &family->figures : NULL;
}

/* The best score and regularity that a member, or any superset of it, can have. */
static inline htk_rank htk_best_case(const htk_search *search, const htk_family *family,
                                     htk_member member) {
    const htk_figures *own = &search->seeds[member.item], *parent = &family->figures;
    return (htk_rank){.score = HTK_MIN(member.support, HTK_MIN(own->score, parent->score)),
                      .regularity = HTK_MAX(own->regularity, parent->regularity)};
}

/* Whether an itemset with no better figures than these can still be an answer. */
static inline int htk_search_may_want(const htk_search *search, int64_t score, int64_t regularity) {
    return score >= search->query.min_support &&
           htk_toplist_chance(&search->answers, score, regularity) >= 0;
}

/* Offers an itemset as an answer if it is wanted, and its length is allowed. */
htk_status htk_search_offer(htk_search *search, const uint32_t *items, uint32_t length,
                            const htk_figures *figures);
/* Makes the first family: that of the included items, which have these figures, and with which each
 * seed has the given support. */
htk_status htk_search_start(htk_search *search, const htk_figures *figures,
                            const int64_t *supports);

#endif
