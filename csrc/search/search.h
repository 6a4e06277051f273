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
    htk_query query; /* with min_support raised to what regularity needs */
    htk_summary *seeds;
    uint32_t seed_count;
    uint32_t *include;
    uint32_t *itemset, *superset; /* room for one each */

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
    int64_t irregular;      /* for the next batch's header */
    int64_t last_support;
    size_t certain;  /* answers that nothing in the frontier can displace */
    int64_t offered; /* itemsets that met the constraints */
};

/* The least support that can still matter. */
static inline int64_t htk_search_threshold(const htk_search *search) {
    return HTK_MAX(search->query.min_support, htk_toplist_threshold(&search->answers));
}

/* A member's summary, if that needs no counting: it is one item, or costs its family nothing. */
static inline const htk_summary *htk_known_summary(const htk_search *search,
                                                   const htk_family *family, htk_member member) {
    if (!family->depth && !search->query.include_count) return &search->seeds[member.item];
    return member.support == family->summary.support ? &family->summary : NULL;
}

typedef enum {
    HTK_REJECTED, /* and so is every superset */
    HTK_WANTED,
    HTK_ON_THE_WAY /* not an answer, but a superset may be */
} htk_verdict;

htk_verdict htk_judge(const htk_query *query, const htk_summary *summary);
/* The query's min_support, or more if fewer occurrences could not be regular. */
int64_t htk_least_support(const htk_query *query);

/* Offers an itemset as an answer if its length is allowed. */
htk_status htk_search_offer(htk_search *search, const uint32_t *items, uint32_t length,
                            const htk_summary *summary);
/* Makes the first family: that of the included items, which have `summary`, and with which each
 * seed has the given support. */
htk_status htk_search_start(htk_search *search, const htk_summary *summary,
                            const int64_t *supports);

#endif
