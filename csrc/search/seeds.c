/* Seeds are the single items from which a search starts. */
#include "search/search.h"

/* Returns what an item ranks by first. The lowest is the best. */
static int64_t grade_of(const htk_query *query, const int64_t *tally) {
    htk_figures figures = htk_judge(&query->criterion, tally);
    return query->by_regularity ? figures.regularity : -figures.score;
}

htk_status htk_select_seeds(htk_budget *budget, const htk_query *query, const int64_t *items,
                            size_t count, uint32_t *seeds, size_t *seed_count) {
    size_t found = 0, width = htk_tally_width(&query->criterion);
    int64_t least = htk_query_least_score(query);
    for (size_t i = 0; i < count; i++) {
        if (items[i * width] < least) continue;
        htk_figures figures = htk_judge(&query->criterion, items + i * width);
        if (figures.verdict != HTK_REJECTED && figures.score >= least) seeds[found++] = (uint32_t)i;
    }
    *seed_count = found;
    /* If each item is an answer, only those matter that tie with the k-th or outrank it. */
    int64_t best = query->items_are_answers ? query->k : HTK_ALL;
    if (best == HTK_ALL || found <= (uint64_t)best) return HTK_OK;

    int64_t *grades = htk_allocate(budget, 2 * found * sizeof *grades);
    if (!grades) return HTK_NO_MEMORY;
    for (size_t i = 0; i < found; i++)
        grades[i] = grades[found + i] = grade_of(query, items + seeds[i] * width);
    int64_t worst = htk_select(grades + found, found, best, 0);
    *seed_count = 0;
    for (size_t i = 0; i < found; i++)
        if (grades[i] <= worst) seeds[(*seed_count)++] = seeds[i];
    htk_release(budget, grades);
    return HTK_OK;
}

void htk_itemset_ratios(const htk_itemsets *itemsets, const int64_t *supports, const int64_t *items,
                        size_t width, int64_t transactions, double *lifts, double *confidences) {
    for (size_t row = 0; row < itemsets->count; row++) {
        double rarity = 1, commonest = 1;
        for (int64_t i = itemsets->bounds[row]; i < itemsets->bounds[row + 1]; i++) {
            double support = (double)items[itemsets->items[i] * width];
            rarity *= (double)transactions / support;
            commonest = HTK_MAX(commonest, support);
        }
        lifts[row] = (double)supports[row] / (double)transactions * rarity;
        confidences[row] = (double)supports[row] / commonest;
    }
}
