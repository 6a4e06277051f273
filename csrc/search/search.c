/* These functions start and end a search, and offer its answers. */
#include "search/search.h"

#include "store/bitmap.h"

#define MANY_OPTIONS 32

htk_status htk_search_offer(htk_search *search, htk_items items, htk_items options,
                            uint32_t shortest, const htk_figures *figures) {
    const htk_query *query = &search->query;
    if (figures->verdict != HTK_WANTED || items.size > query->max_length) return HTK_OK;
    if (query->maximal) {
        if (query->closed && items.size + options.size != query->max_length) return HTK_OK;
        shortest = query->max_length;
    }
    if (search->needs) {
        if (figures->support < htk_search_need(search, items)) return HTK_OK;
        HTK_TRY(HTK_RESERVE(search->budget, search->allowed, options.size));
        uint32_t count = 0;
        for (uint32_t i = 0; i < options.size; i++)
            if (figures->support >= search->needs[options.at[i]])
                search->allowed.at[count++] = options.at[i];
        options = (htk_items){search->allowed.at, count};
    }
    shortest = HTK_MAX(HTK_MAX(shortest, query->min_length), items.size);
    /* The items alone may be all that enters, and then should not keep so many options alive. */
    if (options.size > MANY_OPTIONS && shortest == items.size && !query->maximal)
        HTK_TRY(htk_search_offer(search, items, (htk_items){NULL, 0}, shortest++, figures));
    htk_options choice = {options, shortest - items.size,
                          HTK_MIN(options.size, query->max_length - items.size)};
    if (choice.fewest > choice.most) return HTK_OK;
    search->offered++;
    /* A bundle can be far larger than its first itemset, so only one that is admitted is made. */
    int chance = htk_toplist_chance(&search->answers, figures->score, figures->regularity);
    if (!chance) {
        HTK_TRY(HTK_RESERVE(search->budget, search->first, shortest));
        htk_items first =
            htk_items_union(search->first.at, items, (htk_items){options.at, choice.fewest});
        chance = htk_items_before((htk_rank){0, 0, first.size, first.at}, search->answers.kth);
    }
    if (chance <= 0) return HTK_OK;
    htk_bundle *bundle = htk_toplist_bundle(&search->answers, items, choice, figures);
    return bundle ? htk_toplist_offer(&search->answers, bundle) : HTK_NO_MEMORY;
}

htk_status htk_search_add(htk_search *search, htk_family *family) {
    if (search->query.maximal) HTK_TRY(htk_family_sort(&search->frontier, family, 0));
    uint32_t lookahead = search->query.maximal ? htk_maximal_look_ahead(search, family) : 0;
    return lookahead ? HTK_PUSH(search->budget, search->pending,
                                (htk_pending_visit){family, lookahead, 0, lookahead})
                     : htk_frontier_add(&search->frontier, family);
}

/* Without included items the first family is that of the empty itemset. */
static htk_status start_from_nothing(htk_search *search) {
    const htk_query *query = &search->query;
    htk_figures all = {
        .support = query->transactions, .score = query->transactions, .verdict = HTK_ON_THE_WAY};
    uint32_t size = 0;
    for (uint32_t item = 0; item < search->seed_count; item++) {
        htk_figures seed = htk_seed_figures(search, item);
        if (search->seeds[item].score < query->min_support) continue;
        if (seed.support == query->transactions) {
            all = seed;
            HTK_TRY(HTK_PUSH(search->budget, search->itemset, item));
        } else {
            search->kept[size++] = item;
        }
    }
    htk_items none = {NULL, 0}, everywhere = {search->itemset.at, (uint32_t)search->itemset.size};
    htk_items items = htk_takes_closures(search) ? everywhere : none;
    htk_items options = htk_takes_closures(search) ? none : everywhere;
    htk_family *root = search->root = htk_family_new(&search->frontier, items, options, size);
    if (!root) return HTK_NO_MEMORY;
    root->figures = all;
    HTK_TRY(htk_search_offer(search, items, options, 1, &all));
    if (query->maximal) HTK_TRY(htk_maximal_add(search, NULL, items, options, &all, &root->whole));

    /* Single items are known in full, so they are offered at the start, as in the thesis. */
    uint32_t flags = query->maximal || query->closed ? 0 : HTK_LISTED;
    for (uint32_t i = 0; i < size; i++) {
        htk_figures seed = htk_seed_figures(search, search->kept[i]);
        root->members[i] = (htk_member){seed.support, search->kept[i], flags};
        if (flags)
            HTK_TRY(htk_search_offer(search, (htk_items){&search->kept[i], 1}, (htk_items){NULL, 0},
                                     1, &seed));
    }
    return root->length < query->max_length ? htk_search_add(search, root) : HTK_OK;
}

/* With included items the first family comes of a visit to the last of them, as a member of the
 * others. Every other seed is a member before it. */
static htk_status start_from_included(htk_search *search) {
    const uint32_t *include = search->query.include;
    uint32_t left = search->query.include_count, last = search->seed_count - left, size = 0;
    htk_family *family = htk_family_new(&search->frontier, (htk_items){include, left - 1},
                                        (htk_items){NULL, 0}, last + 1);
    if (!family) return HTK_NO_MEMORY;
    family->figures = htk_seed_figures(search, *include);
    family->members[last] =
        (htk_member){htk_seed_figures(search, include[left - 1]).support, include[left - 1], 0};
    for (uint32_t item = search->seed_count; item--;)
        if (left && include[left - 1] == item)
            left--;
        else
            family->members[size++] = (htk_member){htk_seed_figures(search, item).support, item, 0};
    return HTK_PUSH(search->budget, search->pending,
                    (htk_pending_visit){family, last, UINT32_MAX, 0});
}

static void estimate_costs(htk_search *search) {
    double transactions = (double)HTK_MAX(search->query.transactions, 1);
    for (uint32_t item = 0; item < search->seed_count; item++) {
        double support = (double)htk_seed_figures(search, item).support;
        search->row_length += support / transactions;
        search->pass_cost +=
            support * HTK_BITMAP_DENSITY < transactions ? 4 * support : transactions / 256;
        search->pass_cost += transactions / 1024; /* An item is looked for in each partition. */
    }
}

htk_status htk_search_new(htk_budget *whole, const htk_query *query, const int64_t *seeds,
                          uint32_t count, htk_search **out) {
    htk_search *search = *out = htk_owner_new(whole, sizeof *search);
    if (!search) return HTK_NO_MEMORY;
    htk_budget *budget = search->budget;
    for (uint32_t i = 0; i < query->include_count; i++)
        if (query->include[i] >= count || (i && query->include[i] <= query->include[i - 1]))
            return HTK_INVALID;
    if (query->k < 0 || query->criterion.max_gap < 0 || count == UINT32_MAX) return HTK_INVALID;

    size_t room = (size_t)count + 1, width = htk_tally_width(&query->criterion);
    search->query = *query;
    /* Below max_length, what is maximal is closed. */
    search->query.closed &= !query->maximal || query->max_length < count;
    search->answers = htk_toplist_for(budget, query, count);
    search->frontier = (htk_frontier){.budget = budget,
                                      .by_level = htk_is_exhaustive(search),
                                      .min_length = query->min_length,
                                      .item_bits = search->answers.item_bits};

    size_t figured = htk_minds_lapses(&query->criterion) ? count : 0;
    size_t needs = query->confidence[0] ? count : 0;
    search->seeds = htk_allocate(budget, count * sizeof *search->seeds);
    search->gathered = htk_allocate_zeroed(budget, (count + needs) * sizeof(int64_t));
    search->kept = htk_allocate(budget, (room + query->include_count) * sizeof(uint32_t));
    if (figured) search->seed_figures = htk_allocate(budget, figured * sizeof(htk_figures));
    if (!search->seeds || !search->gathered || !search->kept || (figured && !search->seed_figures))
        return HTK_NO_MEMORY;
    if (needs) search->needs = search->gathered + count;
    if (query->include_count)
        search->query.include =
            memcpy(search->kept + room, query->include, query->include_count * sizeof(uint32_t));

    search->seed_count = count;
    for (uint32_t i = 0; i < count; i++) {
        htk_figures seed = htk_judge(&query->criterion, seeds + i * width);
        search->seeds[i] =
            (htk_seed){seed.verdict == HTK_REJECTED ? 0 : seed.score, seed.regularity};
        if (figured) search->seed_figures[i] = seed;
        if (needs) search->needs[i] = htk_share_of(seed.support, query->confidence);
    }
    search->query.min_support = htk_query_least_score(query);
    search->query.min_length = HTK_MAX(query->min_length, 1);
    estimate_costs(search);
    return query->include_count ? start_from_included(search) : start_from_nothing(search);
}

const htk_search_stats *htk_search_progress(const htk_search *search) { return &search->stats; }

htk_status htk_search_answers(const htk_search *search, int64_t *scores, int64_t *regularities,
                              int64_t *measures, int64_t *bounds, uint32_t *items) {
    return htk_toplist_write(&search->answers, scores, regularities, measures, bounds, items);
}
