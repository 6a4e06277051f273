/* This is the depth-first search. Workers take first items from a counter, and hand in what they
 * find.
 *
 * Depth first, the k-th support is not known until the end. So each pass has a floor, and finds all
 * that is above it; one that finds k is the last. The floor is forecast from passes at higher ones,
 * most of which take only a sample of the first items. If it is too low, the list raises it. */
#include "search/worker.h"

#define STEP_COST 1000000
#define MOST_OFFERS 8192 /* A step offers so few that they are collected from the cache. */
#define MERGE_COST 64    /* A merge costs this much for each answer. */
#define FIRST_LEADS 12
#define SAMPLE 8          /* A sample has one first item in so many. */
#define SAMPLED_LEADS 192 /* Fewer first items make too uneven a sample. */
#define MERGED_ROWS 20000 /* The bitmaps of fewer rows are as short as merged ones. */
#define MOST_GROWTH 24    /* Answers or visits should grow no more from one pass to the next. */

/* A point says how many itemsets have at least this support. */
typedef struct {
    double support, count;
} point;

struct htk_descent {
    htk_budget *budget;
    htk_search *search;
    htk_search found; /* This copy has the list of the pass. */
    htk_layout layout;
    htk_merged merged;
    htk_indexes lowest; /* This gives the lowest item before each rank. */

    int64_t floor, lowest_floor;
    uint32_t stride; /* The pass takes one first item in so many. */
    int may_sample, transposing;
    size_t tasks, next_task;
    int64_t unmerged_cost;
    point visits; /* The pass before made so many visits. */

    uint32_t worker_count;
    htk_worker *workers[]; /* Each worker has a pool of its own. */
};

int htk_search_is_deep(const htk_search *search, const htk_miner *miner) {
    const htk_query *query = &search->query;
    if (!query->deep_from || !search->root || miner->store.spilled) return 0;
    /* To lay out a longer stream takes more visits to pay. */
    int64_t visits = query->deep_from * (1 + query->transactions / 500000);
    return htk_is_exhaustive(search) || HTK_MAX(query->k, search->stats.verified) >= visits;
}

static void release_findings(htk_search *copy) {
    htk_toplist_release(&copy->answers);
    HTK_DISCARD(copy->budget, copy->wholes);
    HTK_DISCARD(copy->budget, copy->added);
    HTK_DISCARD(copy->budget, copy->allowed);
    HTK_DISCARD(copy->budget, copy->first);
}

/* Makes a copy that shares the search's seeds and its first family, but has found nothing. */
static void start_copy(htk_search *copy, const htk_search *search) {
    release_findings(copy);
    *copy =
        (htk_search){.budget = copy->budget,
                     .query = search->query,
                     .seeds = search->seeds,
                     .seed_figures = search->seed_figures,
                     .needs = search->needs,
                     .seed_count = search->seed_count,
                     .root = search->root,
                     .answers = htk_toplist_for(copy->budget, &search->query, search->seed_count)};
}

static htk_status rank_members(htk_descent *self) {
    htk_family *root = self->search->root;
    HTK_TRY(htk_family_sort(&self->search->frontier, root, 0));
    htk_bit_columns *items = &self->layout.items;
    HTK_TRY(HTK_RESERVE(self->budget, *items, root->size));
    HTK_TRY(HTK_RESERVE(self->budget, self->lowest, root->size));
    for (uint32_t i = 0; i < root->size && root->members[i].support >= self->lowest_floor; i++) {
        htk_member member = root->members[i];
        self->lowest.at[i] =
            i ? HTK_MIN(self->lowest.at[i - 1], items->at[i - 1].item) : UINT32_MAX;
        items->at[items->size++] = (htk_bit_column){NULL, member.item, (uint32_t)member.support};
    }
    return HTK_OK;
}

static int64_t first_floor(const htk_descent *self) {
    const htk_bit_columns *items = &self->layout.items;
    if (htk_is_exhaustive(self->search) || self->search->query.by_regularity || !items->size)
        return 0;
    /* For a sample it is cheaper to start too low than to take several passes. */
    size_t leads = HTK_MIN(items->size / 2, (size_t)self->search->query.k / SAMPLE);
    if (leads < SAMPLED_LEADS) leads = HTK_MIN(items->size, FIRST_LEADS);
    int64_t support = items->at[leads - 1].count;
    int64_t reached = htk_frontier_support(&self->search->frontier);
    return reached ? HTK_MIN(support, reached) : support;
}

/* Returns how many answers a forecast aims at. To fall short costs a pass, so it aims the higher,
 * the more of a pass goes on reading rows. */
static double aim(const htk_descent *self) {
    const htk_layout *layout = &self->layout;
    double k = (double)self->search->query.k;
    double cells = layout->table.ends ? (double)layout->cell_starts.at[layout->partitions] : 0;
    return HTK_MIN(1.15 * k + cells / 256, 1.45 * k);
}

/* These two are rough, which does for a forecast and saves linking libm. `x` is at least 1. */
static double logarithm(double x) {
    double sum = 0;
    for (; x > 1.1; x /= 1.1) sum += 0.0953;
    return sum + 2 * (x - 1) / (x + 1);
}

static double power(double x, double exponent) {
    double root = 1 + exponent * logarithm(x) / 1024;
    for (int i = 0; i < 10; i++) root *= root;
    return root;
}

/* Returns the support at which there will be `growth` times as many, if their number is a power of
 * it. */
static double extrapolate(point high, point low, double growth) {
    if (high.count < 1 || low.count <= high.count) return 0;
    double slope = logarithm(high.support / low.support) / logarithm(low.count / high.count);
    return low.support / power(growth, slope);
}

/* Returns the floor for the pass after one that found too few, and so merged none of its offers. */
static int64_t lower_floor(htk_descent *self) {
    const htk_toplist *list = &self->found.answers;
    const htk_keyed *offers = list->offers.at;
    double floor = (double)self->floor, wanted = aim(self), inverses = 0;
    for (size_t i = 0; i < list->offers.size; i++) inverses += 1 / (double)~offers[i].major;
    /* The slope is taken from their harmonic mean, which the few very common ones hardly raise. */
    point all = {floor, list->amount.itemsets * self->stride}, best = {floor + 1, 0};
    if (inverses > 0) best.support = (double)(int64_t)((double)list->offers.size / inverses) + 1;
    for (size_t i = 0; i < list->offers.size; i++)
        if ((double)~offers[i].major >= best.support)
            best.count += htk_bundle_amount(offers[i].value).itemsets * self->stride;
    /* Under constraints the visits may multiply long before there are answers. */
    point visits = {floor, (double)self->found.stats.verified * self->stride};
    /* Their number mostly grows ever more slowly, so a forecast aims the higher, the farther off.
     */
    double growth = HTK_MAX(wanted / (all.count + 1), 1);
    growth = growth > MOST_GROWTH ? HTK_MIN(growth / 8, MOST_GROWTH)
                                  : power(growth, self->stride > 1 ? 1.2 : 1.42);
    double by_answers = extrapolate(best, all, growth);
    double by_visits =
        extrapolate(self->visits, visits, 4 * HTK_MAX(wanted / (visits.count + 1), 1));
    self->visits = visits;
    double farthest = floor / (by_answers > 0 && by_visits > 0 ? 10 : 3);
    double next = HTK_MAX(HTK_MAX(by_answers, by_visits), farthest);
    return HTK_MIN((int64_t)next, self->floor - 1);
}

/* Suspects are few only where most rows hold each itemset, and show nothing but the longest gap. */
static int should_merge(const htk_descent *self, uint32_t leads) {
    const htk_search *search = self->search;
    size_t rows = self->layout.rows, bytes = 4 * rows * sizeof(htk_marked_row);
    return leads > FIRST_LEADS && leads <= HTK_MOST_MERGED_ITEMS && rows >= MERGED_ROWS &&
           2 * (size_t)self->floor >= rows && !htk_minds_lapses(&search->query.criterion) &&
           htk_budget_used(search->budget) + bytes < htk_budget_limit(search->budget);
}

static htk_status begin_pass(htk_descent *self) {
    htk_search *found = &self->found;
    htk_layout *layout = &self->layout;
    self->floor = HTK_MAX(self->floor, self->lowest_floor);
    uint32_t leads = htk_family_count(self->search->root, self->search->root->size, self->floor);
    self->next_task = 0;
    if ((self->transposing = leads > layout->dense && !layout->table.ends)) {
        self->tasks = layout->partitions;
        return htk_layout_reserve_rows(layout);
    }
    htk_layout_make_bitmaps(layout, HTK_MIN(leads, layout->dense));
    self->merged.words = 0;
    if (should_merge(self, leads))
        HTK_TRY(htk_merge_rows(&self->merged, layout, leads, &self->search->query.criterion));
    int samples = self->may_sample && leads >= SAMPLED_LEADS && self->floor > self->lowest_floor;
    self->stride = samples ? SAMPLE : 1;
    self->tasks = leads / self->stride;
    self->search->stats.rounds++;

    start_copy(found, self->search);
    found->query.min_support = self->floor;
    if (samples) {
        found->answers.k = (size_t)(found->query.k = (int64_t)(aim(self) / SAMPLE) + 1);
        found->answers.ties = found->query.ties = 0;
    }
    for (uint32_t i = 0; i < self->worker_count; i++) {
        start_copy(&self->workers[i]->search, found);
        self->workers[i]->leads = leads;
        self->workers[i]->merged = self->merged.words ? &self->merged : NULL;
    }
    if (samples || found->root->figures.score < self->floor) return HTK_OK;
    htk_items items = htk_family_items(found->root), options = htk_family_options(found->root);
    if (found->query.maximal)
        HTK_TRY(htk_maximal_add(found, NULL, items, options, &found->root->figures, NULL));
    return htk_search_offer(found, items, options, 1, &found->root->figures);
}

/* Gives the search the last pass's list, and leaves it nothing to visit. */
static void hand_over(htk_descent *self) {
    htk_search *search = self->search, *found = &self->found;
    release_findings(search);
    search->answers = found->answers;
    search->wholes = found->wholes;
    found->answers = (htk_toplist){.budget = found->budget};
    found->wholes = (htk_keyed_vector){0};
    htk_frontier_release(&search->frontier);
    search->pending.size = 0;
}

static void free_parts(void *descent) {
    htk_descent *self = descent;
    for (uint32_t i = 0; i < self->worker_count; i++) htk_free(self->workers[i]);
    release_findings(&self->found);
}

htk_status htk_descent_new(htk_search *search, const htk_miner *miner, const htk_span *span,
                           const uint32_t *ids, uint32_t workers, htk_descent **out) {
    search->query.deep_from = 0;
    htk_descent *self = *out =
        htk_owner_new(search->budget, sizeof *self + workers * sizeof *self->workers);
    if (!self) return HTK_NO_MEMORY;
    htk_on_free(self->budget, free_parts);
    self->search = search;
    self->found.budget = search->budget; /* The search will take over its list. */
    self->layout.budget = self->budget;
    self->worker_count = workers;
    self->lowest_floor = htk_search_threshold(search);
    self->may_sample = 1;
    for (uint32_t i = 0; i < workers; i++) {
        htk_worker *worker = self->workers[i] = htk_owner_new(search->budget, sizeof *worker);
        if (!worker) return HTK_NO_MEMORY;
        worker->room.budget = worker->search.budget;
        worker->layout = &self->layout;
    }
    HTK_TRY(rank_members(self));
    HTK_TRY(htk_layout_init(&self->layout, miner, span, ids, search->query.include,
                            search->query.include_count));
    self->floor = first_floor(self);
    return begin_pass(self);
}

htk_status htk_descent_next(htk_descent *self, int *over) {
    htk_toplist *list = &self->found.answers;
    int is_full = list->amount.itemsets >= (double)list->k;
    *over =
        !self->transposing && self->stride == 1 && (is_full || self->floor == self->lowest_floor);
    if (*over) {
        hand_over(self);
        return HTK_OK;
    }
    if (self->transposing) return begin_pass(self);
    if (is_full) HTK_TRY(htk_toplist_merge(list));
    self->floor = is_full ? list->kth.score : lower_floor(self);
    /* From so near, a forecast is as good as one more sample would be. */
    if (is_full || 3 * list->amount.itemsets * self->stride >= aim(self)) self->may_sample = 0;
    return begin_pass(self);
}

/* ---- Workers ---- */

/* Tells whether it has found so much that it should hand that in, and perhaps learn of a higher
 * bound. */
static int should_report(const htk_worker *worker) {
    const htk_search *own = &worker->search;
    double k = (double)own->answers.k;
    size_t most = HTK_MIN(MOST_OFFERS, htk_budget_limit(own->budget) >> 15);
    /* A few bundles may stand for more items than fit, which the list should learn at once. */
    return own->answers.offers.size + own->wholes.size > most ||
           (own->query.k == HTK_ALL && own->answers.amount.items > (double)(most << 15)) ||
           (own->answers.amount.itemsets > k && (double)worker->cost >= MERGE_COST * k);
}

/* Each run of equally common items is taken from its end, so that ties are met as they rank. */
static uint32_t lead_of(const htk_descent *self, size_t task) {
    const htk_family *root = self->search->root;
    /* The rarest lead to the most answers, and so show soonest that all of them cannot fit. */
    if (self->search->query.k == HTK_ALL) return (uint32_t)(self->tasks - 1 - task);
    uint32_t rank = (uint32_t)task * self->stride + self->stride / 2;
    int64_t support = root->members[rank].support;
    uint32_t run_end = htk_family_count(root, root->size, support);
    return htk_family_count(root, rank, support + 1) + run_end - 1 - rank;
}

htk_status htk_descent_step(htk_descent *self, uint32_t index, int *done) {
    htk_worker *worker = self->workers[index];
    *done = 0;
    for (worker->cost = 0; worker->cost < STEP_COST && !should_report(worker);) {
        if (worker->depth) {
            HTK_TRY(htk_worker_advance(worker));
            continue;
        }
        size_t task = HTK_ATOMIC_ADD(&self->next_task, 1) - 1;
        if ((*done = task >= self->tasks)) break;
        if (self->transposing) return htk_layout_transpose(&self->layout, task, &worker->room);
        uint32_t lead = lead_of(self, task);
        HTK_TRY(htk_worker_begin(worker, lead, self->lowest.at[lead]));
    }
    return HTK_OK;
}

/* Moves a worker's bundles to the end of a vector of the pass's. */
static htk_status move_bundles(htk_toplist *list, htk_keyed_vector *from, htk_keyed_vector *into) {
    HTK_TRY(HTK_RESERVE(list->budget, *into, into->size + from->size));
    for (size_t i = 0; i < from->size; i++) {
        htk_keyed entry = from->at[i];
        entry.value = htk_toplist_copy(list, entry.value);
        if (!entry.value) return HTK_NO_MEMORY;
        into->at[into->size++] = entry;
    }
    from->size = 0;
    return HTK_OK;
}

htk_status htk_descent_collect(htk_descent *self, uint32_t index) {
    if (self->transposing) return HTK_OK;
    htk_search *found = &self->found, *own = &self->workers[index]->search;
    htk_toplist *list = &found->answers;
    HTK_TRY(move_bundles(list, &own->answers.offers, &list->offers));
    HTK_TRY(move_bundles(list, &own->wholes, &found->wholes));
    htk_arena_rewind(&own->answers.arena);
    list->amount = htk_amount_sum(list->amount, own->answers.amount);
    own->answers.amount = (htk_amount){0, 0};
    htk_search_stats_add(&self->search->stats, &own->stats);
    htk_search_stats_add(&found->stats, &own->stats);
    own->stats = (htk_search_stats){0};
    HTK_TRY(htk_search_check_size(found, found->query.k == HTK_ALL));
    if (htk_is_exhaustive(found)) return HTK_OK;

    /* A good forecast never finds twice k, and then one merge at the end is all that it takes. */
    double k = (double)list->k;
    self->unmerged_cost += self->workers[index]->cost;
    if (list->offers.size && list->amount.itemsets >= 2 * k &&
        (double)self->unmerged_cost >= MERGE_COST * k) {
        self->unmerged_cost = 0;
        HTK_TRY(htk_toplist_merge(list));
        HTK_TRY(htk_toplist_compact(list));
    }
    HTK_TRY(htk_toplist_set_kth(&own->answers, list->kth));
    htk_search_tighten(own);
    return HTK_OK;
}
