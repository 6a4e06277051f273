/* The start and the end of a search. */
#include "search/search.h"

#include "base/dictionary.h"
#include "store/bitmap.h"

htk_status htk_search_offer(htk_search *search, const uint32_t *items, uint32_t length,
                            const htk_figures *figures) {
    const htk_query *query = &search->query;
    if (figures->verdict != HTK_WANTED || length < query->min_length || length > query->max_length)
        return HTK_OK;
    search->offered++;
    return htk_toplist_offer(&search->answers,
                             (htk_rank){figures->score, figures->regularity, length, items},
                             figures->measures);
}

/* Single items are known in full, so they are offered at the start, as in the thesis. */
static htk_status list_single_items(htk_search *search, htk_family *root) {
    for (uint32_t i = 0; i < root->size; i++) {
        htk_member *member = &root->members[i];
        const htk_figures *figures = &search->seeds[member->item];
        member->flags = HTK_LISTED;
        if (OVERDUE(search) && figures->verdict == HTK_WANTED) member->flags |= HTK_USELESS;
        HTK_TRY(htk_search_offer(search, &member->item, 1, figures));
    }
    return HTK_OK;
}

htk_status htk_search_start(htk_search *search, const htk_figures *figures,
                            const int64_t *supports) {
    const htk_query *query = &search->query;
    search->started = 1;
    htk_family *root = htk_family_new(&search->frontier, search->seed_count, search->seed_count);
    if (!root) return HTK_NO_MEMORY;
    root->figures = *figures;
    root->length = root->size = 0;
    for (uint32_t item = 0, included = 0; item < search->seed_count; item++) {
        int is_included = included < query->include_count && search->include[included] == item;
        included += (uint32_t)is_included;
        if (is_included || (query->closed && supports[item] == figures->support))
            root->items[root->length++] = item;
        else if (supports[item] >= query->min_support)
            root->members[root->size++] = (htk_member){supports[item], item, 0};
    }
    if (root->length) HTK_TRY(htk_search_offer(search, root->items, root->length, figures));
    if (!query->closed && !query->include_count) HTK_TRY(list_single_items(search, root));
    return root->length < query->max_length ? htk_frontier_add(&search->frontier, root) : HTK_OK;
}

/* Without included items the first family is that of the empty itemset. */
static htk_status start_from_nothing(htk_search *search) {
    int64_t transactions = search->query.transactions;
    htk_figures everything = {
        .support = transactions, .score = transactions, .verdict = HTK_ON_THE_WAY};
    int64_t *supports = htk_allocate(search->budget, search->seed_count * sizeof *supports);
    if (!supports) return HTK_NO_MEMORY;
    for (uint32_t item = 0; item < search->seed_count; item++) {
        const htk_figures *seed = &search->seeds[item];
        int passes = seed->verdict != HTK_REJECTED && seed->score >= search->query.min_support;
        supports[item] = passes ? seed->support : -1;
        if (supports[item] == transactions && !OVERDUE(search)) everything = *seed;
    }
    htk_status status = htk_search_start(search, &everything, supports);
    htk_release(search->budget, supports);
    return status;
}

static void estimate_costs(htk_search *search) {
    double transactions = (double)HTK_MAX(search->query.transactions, 1);
    for (uint32_t item = 0; item < search->seed_count; item++) {
        double support = (double)search->seeds[item].support;
        search->row_length += support / transactions;
        search->pass_cost +=
            support * HTK_BITMAP_DENSITY < transactions ? 4 * support : transactions / 256;
    }
}

static htk_status initialize(htk_search *search, const htk_query *query, const int64_t *seeds,
                             uint32_t count) {
    htk_budget *budget = search->budget;
    for (uint32_t i = 0; i < query->include_count; i++)
        if (query->include[i] >= count || (i && query->include[i] <= query->include[i - 1]))
            return HTK_INVALID;
    if (query->k < 0 || query->criterion.max_gap < 0 || count == UINT32_MAX) return HTK_INVALID;

    size_t room = (size_t)count + 1, width = htk_tally_width(&query->criterion);
    search->query = *query;
    /* Overdue answers may still be taken out, so none is evicted before the end. */
    size_t k = query->k == HTK_ALL || OVERDUE(search) ? SIZE_MAX : (size_t)query->k;
    unsigned item_bits = (unsigned)HTK_BIT_WIDTH(room);
    search->answers = (htk_toplist){.budget = budget,
                                    .k = k,
                                    .ties = query->ties,
                                    .by_regularity = query->by_regularity,
                                    .measures = htk_measure_count(&query->criterion),
                                    .item_bits = item_bits};
    search->frontier = (htk_frontier){.budget = budget,
                                      .by_level = query->k == HTK_ALL,
                                      .min_length = query->min_length,
                                      .item_bits = item_bits};

    uint32_t **arrays[] = {&search->include,
                           &search->itemset,
                           &search->extended,
                           &search->lowest,
                           &search->prefix,
                           &search->place_in_group,
                           &search->kept,
                           &search->frontier.itemsets[0],
                           &search->frontier.itemsets[1]};
    size_t array_count = sizeof arrays / sizeof *arrays;
    search->seeds =
        htk_allocate(budget, room * (sizeof *search->seeds + array_count * sizeof(uint32_t)));
    if (!search->seeds) return HTK_NO_MEMORY;
    for (size_t i = 0; i < array_count; i++)
        *arrays[i] = (uint32_t *)(search->seeds + room) + i * room;

    search->seed_count = count;
    for (uint32_t i = 0; i < count; i++)
        search->seeds[i] = htk_judge(&query->criterion, seeds + i * width);
    for (uint32_t i = 0; i < query->include_count; i++) search->include[i] = query->include[i];
    search->query.include = search->include;
    search->query.min_support = htk_query_least_score(query);
    search->query.min_length = HTK_MAX(query->min_length, 1);
    estimate_costs(search);
    return query->include_count ? HTK_OK : start_from_nothing(search);
}

htk_status htk_search_new(htk_budget *budget, const htk_query *query, const int64_t *seeds,
                          uint32_t count, htk_search **out) {
    htk_search *search = *out = htk_allocate_zeroed(budget, sizeof *search);
    if (!search) return HTK_NO_MEMORY;
    search->budget = budget;
    htk_status status = initialize(search, query, seeds, count);
    if (status != HTK_OK) {
        htk_search_free(search);
        *out = NULL;
    }
    return status;
}

void htk_search_free(htk_search *search) {
    if (!search) return;
    htk_budget *budget = search->budget;
    htk_toplist_release(&search->answers);
    htk_frontier_release(&search->frontier);
    htk_release(budget, search->seeds);
    HTK_DISCARD(budget, search->visits);
    HTK_DISCARD(budget, search->groups);
    HTK_DISCARD(budget, search->order);
    HTK_DISCARD(budget, search->places);
    HTK_DISCARD(budget, search->batch);
    htk_release(budget, search);
}

const htk_search_stats *htk_search_progress(const htk_search *search) { return &search->stats; }

void htk_search_answers(const htk_search *search, int64_t *scores, int64_t *regularities,
                        int64_t *measures, int64_t *bounds, uint32_t *items) {
    const htk_toplist *list = &search->answers;
    size_t ahead = HTK_ANSWERS_AHEAD;
    *bounds = 0;
    for (const htk_answer *answer = list->first; answer; answer = answer->next) {
        /* After a level-wise search one merge made the list, so what comes next is known. */
        if (ahead < list->merged) htk_answer_prefetch(list->offers.at[ahead++].value);
        *scores++ = answer->score;
        *regularities++ = answer->regularity;
        for (uint32_t i = 0; i < answer->length; i++) *items++ = answer->items[i];
        if (list->measures) {
            memcpy(measures, answer->items + answer->length, list->measures * sizeof *measures);
            measures += list->measures;
        }
        bounds[1] = bounds[0] + answer->length;
        bounds++;
    }
}

htk_status htk_answers_link(htk_budget *budget, const int64_t *bounds, const uint32_t *items,
                            uint32_t count, uint32_t *stems, uint32_t *tips) {
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    int shift = HTK_LEADING_ZEROS(4 * (uint64_t)count + 1);
    size_t mask = UINT64_MAX >> shift;
    uint32_t *table = htk_allocate_zeroed(budget, (mask + 1) * sizeof *table), linked = 0;
    if (!table) return HTK_NO_MEMORY;
    for (; linked < count; linked++) {
        const uint32_t *first = items + bounds[linked];
        size_t length = (size_t)(bounds[linked + 1] - bounds[linked]) - 1;
        uint64_t hash = 0;
        for (size_t i = 0; i < length; i++) hash = htk_mix(hash + first[i] + 1, odd);
        uint32_t stem = 0;
        for (size_t at = hash & mask; length && (stem = table[at]); at = (at + 1) & mask)
            if ((size_t)(bounds[stem] - bounds[stem - 1]) == length &&
                !memcmp(items + bounds[stem - 1], first, length * sizeof *first))
                break;
        if (length && !stem) break;
        stems[linked] = stem;
        tips[linked] = first[length];
        size_t at = htk_mix(hash + first[length] + 1, odd) & mask;
        while (table[at]) at = (at + 1) & mask;
        table[at] = linked + 1;
    }
    htk_release(budget, table);
    return linked == count ? HTK_OK : HTK_INVALID;
}
