/* What a query makes of a summary, and so of the single items from which its search starts. */
#include "search/search.h"

htk_verdict htk_judge(const htk_query *query, const htk_summary *summary) {
    if (summary->support < HTK_MAX(query->min_support, 1)) return HTK_REJECTED;
    int regular = htk_regularity(summary, query->start, query->end) <= query->max_gap;
    if (!query->overdue) return regular ? HTK_WANTED : HTK_REJECTED;
    if (summary->first - query->start > query->max_gap) return HTK_REJECTED;
    /* After a lapse it is not overdue, but a superset that never came back may be. */
    return !regular && summary->longest <= query->max_gap ? HTK_WANTED : HTK_ON_THE_WAY;
}

int64_t htk_least_support(const htk_query *query) {
    int64_t least = HTK_MAX(query->min_support, 1), span = query->end - query->start;
    if (query->overdue || query->max_gap < 1 || span < 1) return least;
    return HTK_MAX(least, (span - 1) / query->max_gap); /* s occurrences leave s + 1 gaps */
}

htk_status htk_select_seeds(htk_budget *budget, const htk_query *query, const htk_summary *items,
                            size_t count, uint32_t *seeds, size_t *seed_count) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        if (htk_judge(query, &items[i]) != HTK_REJECTED) seeds[found++] = (uint32_t)i;
    *seed_count = found;

    /* Where every seed is itself an answer, one that k others outrank cannot be part of any. */
    int all_answers =
        query->min_length <= 1 && !query->include_count && !query->closed && !query->overdue;
    if (!all_answers || query->k == HTK_ALL || found <= (uint64_t)query->k) return HTK_OK;
    int64_t *supports = htk_allocate(budget, found * sizeof *supports);
    if (!supports) return HTK_NO_MEMORY;
    for (size_t i = 0; i < found; i++) supports[i] = items[seeds[i]].support;
    int64_t kth = htk_select(supports, found, found - (size_t)query->k);
    htk_release(budget, supports);
    *seed_count = 0;
    for (size_t i = 0; i < found; i++)
        if (items[seeds[i]].support >= kth) seeds[(*seed_count)++] = seeds[i];
    return HTK_OK;
}

htk_status htk_survey_items(htk_budget *budget, const htk_query *query, const htk_summary *items,
                            size_t count, int64_t *gap, int64_t *occurring, int64_t *irregular) {
    int64_t *regularities = htk_allocate(budget, count * sizeof *regularities);
    if (!regularities) return HTK_NO_MEMORY;
    *gap = *occurring = *irregular = 0;
    for (size_t i = 0; i < count; i++) {
        if (items[i].support < HTK_MAX(query->min_support, 1)) continue;
        regularities[*occurring] = htk_regularity(&items[i], query->start, query->end);
        *irregular += regularities[(*occurring)++] > query->max_gap;
    }
    int64_t k = query->k == HTK_ALL ? *occurring : HTK_MIN(query->k, *occurring);
    if (k) *gap = htk_select(regularities, (size_t)*occurring, (size_t)k - 1);
    htk_release(budget, regularities);
    return HTK_OK;
}
