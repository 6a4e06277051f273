/* These are the search's insides. search.c starts and ends it, plan.c makes each round's batch,
 * absorb.c takes in the tally, and maximal.c has what only a maximal search needs.
 *
 * A member of a family has an exact support but is not yet known to be regular. Visiting it, as a
 * node of a batch, settles that and counts its extensions in the same pass. So gaps are measured
 * only for itemsets whose support has already brought them to the top. */
#pragma once

#include "count/batch.h"
#include "search/frontier.h"

/* This is a member that is visited in this round. */
typedef struct {
    uint32_t member;
    uint32_t room; /* Its extensions get so many words of tally, or 0 if they are not counted. */
    size_t next;   /* This is the branch's next visit, or SIZE_MAX. */
} htk_visit;

/* This is a family with visits in this round. In the batch its members are the guards, then its own
 * that are of use. */
typedef struct {
    htk_family *family;
    size_t first_visit, last_visit;
    uint32_t visits, guards;
    uint32_t lookahead; /* So many members join the prefix of the one that is visited. */
    size_t first_place; /* Its members start here in `places`. */
} htk_planned_branch;

/* This is a visit that the next round must make. */
typedef struct {
    htk_family *family;
    uint32_t member, room, lookahead;
} htk_pending_visit;

/* An item's figures bound those of every itemset that holds it. A rejected one has no score. */
typedef struct {
    int64_t score, regularity;
} htk_seed;

struct htk_search {
    htk_budget *budget;
    htk_query query; /* Its min_support and its criterion's limits tighten as answers are found. */
    htk_seed *seeds;
    htk_figures *seed_figures; /* It is NULL under a strict criterion, where `seeds` say it all. */
    int64_t *needs; /* By seed, this is the least support of an answer that holds it; or NULL. */
    uint32_t seed_count;

    /* These hold nothing from one use to the next. There may be millions of seeds, so only the last
     * two have room for each, and the rest grow with the itemsets. */
    htk_indexes itemset; /* It holds an itemset that is being made, and then its options. */
    htk_indexes added;   /* It holds the items that are about to be added to one. */
    htk_indexes allowed; /* It holds the options that have the support they need. */
    htk_indexes first;   /* It holds an itemset that is compared with the k-th. */
    uint32_t *kept;      /* It holds some of a family's members, or a place for each. */
    int64_t *gathered;   /* It holds the supports of listed extensions, and otherwise zeros. */

    htk_toplist answers;
    htk_frontier frontier;
    htk_search_stats stats;
    htk_family *root; /* This is the first family. With `include` it takes a round to make. */

    /* A maximal search keeps here each regular itemset with all its options. */
    htk_keyed_vector wholes;
    HTK_VECTOR(htk_pending_visit) pending;
    HTK_VECTOR(htk_visit) visits;
    HTK_VECTOR(htk_planned_branch) branches;
    htk_keyed_vector order; /* This has the branches in the batch's order. */
    /* This gives the index in its family of each member in the batch. */
    HTK_VECTOR(uint32_t) places;
    HTK_VECTOR(int64_t) batch;

    /* The size of a round follows from these estimates, which are in the counter's unit of cost. */
    double pass_cost, row_length;
    double spent, spent_on_progress;
    size_t guards_per_node; /* A node of the last round had so many. */
    int64_t last_support;
    double certain;  /* Nothing in the frontier can displace so many answers. */
    int64_t offered; /* So many bundles met the constraints. */
};

static inline htk_figures htk_seed_figures(const htk_search *search, uint32_t item) {
    if (search->seed_figures) return search->seed_figures[item];
    htk_seed seed = search->seeds[item];
    return (htk_figures){
        seed.score, seed.score, seed.regularity, {0}, seed.score ? HTK_WANTED : HTK_REJECTED};
}

/* Returns the least support that can still matter. */
static inline int64_t htk_search_threshold(const htk_search *search) {
    return HTK_MAX(search->query.min_support, htk_toplist_threshold(&search->answers));
}

/* Returns that fraction of a count, rounded up. */
static inline int64_t htk_share_of(int64_t count, const int64_t share[2]) {
    return share[0] ? (int64_t)(((htk_int128)count * share[0] + share[1] - 1) / share[1]) : 0;
}

/* Returns the query's min_support, or more if a lower score could not pass its criterion. */
static inline int64_t htk_query_least_score(const htk_query *query) {
    int64_t least = htk_least_score(&query->criterion);
    return HTK_MAX(query->min_support, least);
}

/* By regularity, nothing with a longer gap than the k-th answer's can matter any more. */
static inline void htk_search_tighten(htk_search *search) {
    if (!search->answers.by_regularity || !search->answers.kth.score) return;
    search->query.criterion.limits.gap = search->answers.kth.regularity;
    search->query.min_support = htk_query_least_score(&search->query);
}

static inline void htk_search_stats_add(htk_search_stats *into, const htk_search_stats *more) {
    into->rounds += more->rounds;
    into->counted += more->counted;
    into->verified += more->verified;
    into->pruned_by_support += more->pruned_by_support;
    into->pruned_by_gap += more->pruned_by_gap;
    into->pruned_by_bound += more->pruned_by_bound;
}

/* Tells whether it has to visit all that passes, so that its list prunes nothing. */
static inline int htk_is_exhaustive(const htk_search *search) {
    return search->query.k == HTK_ALL || search->query.maximal;
}

/* Tells whether an item that is in all of an itemset's transactions is added to it, not made an
 * option. */
static inline int htk_takes_closures(const htk_search *search) {
    return search->query.closed && !search->query.maximal;
}

/* Returns the best score and regularity that a member, or any superset of it, can have. */
static inline htk_rank htk_best_case(const htk_search *search, const htk_figures *parent,
                                     htk_member member) {
    const htk_seed *own = &search->seeds[member.item];
    return (htk_rank){.score = HTK_MIN(member.support, HTK_MIN(own->score, parent->score)),
                      .regularity = HTK_MAX(own->regularity, parent->regularity)};
}

/* Tells whether an itemset with no better figures than these can still be an answer. */
static inline int htk_search_may_want(const htk_search *search, int64_t score, int64_t regularity) {
    return score >= search->query.min_support &&
           htk_toplist_chance(&search->answers, score, regularity) >= 0;
}

static inline int64_t htk_search_need(const htk_search *search, htk_items items) {
    int64_t need = 0;
    for (uint32_t i = 0; search->needs && i < items.size; i++)
        need = HTK_MAX(need, search->needs[items.at[i]]);
    return need;
}

/* Adds an item to an itemset, and `more`, which cost it no transaction and mostly become options.
 * The result is written in `room`. */
static inline htk_status htk_add_items(const htk_search *search, htk_indexes *room,
                                       htk_items *items, htk_items *options, uint32_t item,
                                       htk_items more) {
    HTK_TRY(
        HTK_RESERVE(search->budget, *room, (size_t)items->size + 1 + options->size + more.size));
    *items = (htk_items){room->at, htk_insert_item(room->at, items->at, items->size, item)};
    if (htk_takes_closures(search))
        *items = htk_items_union(room->at, *items, more);
    else if (more.size)
        *options = htk_items_union(room->at + items->size, *options, more);
    return HTK_OK;
}

/* Offers the items with each choice of options that makes at least `shortest`, as far as that is an
 * answer. A maximal search takes only those of max_length in this way. */
htk_status htk_search_offer(htk_search *search, htk_items items, htk_items options,
                            uint32_t shortest, const htk_figures *figures);
/* Hands on a family whose members are filled in. */
htk_status htk_search_add(htk_search *search, htk_family *family);

/* Refuses a search whose answers are sure to outgrow the budget. Unless all that the list holds
 * will stay, it is sure only of their number, up to k. */
htk_status htk_search_check_size(const htk_search *search, int all_stay);

/* Notes that the items with all their options are regular, and so are maximal unless another whole
 * contains them. `parent`, if any, is such a whole that this one contains. `out` may be NULL. */
htk_status htk_maximal_add(htk_search *search, htk_bundle *parent, htk_items items,
                           htk_items options, const htk_figures *figures, htk_bundle **out);
/* Returns the member that is likely to be regular together with all before it, or 0. */
uint32_t htk_maximal_look_ahead(const htk_search *search, const htk_family *family);
/* Takes in the figures of the family with that member and all before it. */
htk_status htk_maximal_take_lookahead(htk_search *search, htk_family *family, uint32_t member,
                                      const htk_figures *figures);
/* Offers the wholes that no other contains. */
htk_status htk_maximal_finish(htk_search *search);
