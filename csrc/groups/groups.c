/* Leads the search, or the rhythms, through one group after another. It does in C what Python does
 * for a whole stream, as a small group takes less time than a call from there. */
#include "groups/splitter.h"
#include "search/search.h"

/* In ids, rows or words that are gone through. */
#define WORK_PER_STEP 1000000
#define WORK_PER_CALL 200

struct htk_groups {
    htk_budget *budget;
    htk_group_query query;
    htk_splitter splitter;
    htk_group_progress progress;
    HTK_VECTOR(char) outputs[HTK_OUTPUTS];
    int64_t work, items_given;

    /* Of the group that is being asked: there is a search, or there are rhythms. */
    htk_span span;
    HTK_VECTOR(int64_t) tallies;
    htk_rhythms *rhythms;
    htk_search *search;
    htk_counter *counter;
    htk_descent *descent;
    int counting;
    HTK_VECTOR(uint32_t) seeds, include;
    HTK_VECTOR(int64_t) seed_tallies, needs, bounds, spell_bounds;
};

htk_status htk_groups_new(const htk_miner *whole, const htk_span *span,
                          const htk_group_query *query, htk_miner *part, htk_groups **out) {
    htk_groups *self = *out = htk_owner_new(whole->budget, sizeof *self);
    if (!self) return HTK_NO_MEMORY;
    self->query = *query;
    self->splitter.budget = self->budget;
    return htk_splitter_init(&self->splitter, whole, span, query, part);
}

static void end_descent(htk_groups *self) {
    htk_descent_free(self->descent);
    self->descent = NULL;
}

static void leave_group(htk_groups *self) {
    htk_rhythms_free(self->rhythms);
    end_descent(self);
    htk_search_free(self->search);
    htk_counter_free(self->counter);
    self->rhythms = NULL;
    self->search = NULL;
    self->counter = NULL;
}

void htk_groups_free(htk_groups *self) {
    if (!self) return;
    leave_group(self);
    htk_owner_free(self);
}

const htk_group_progress *htk_groups_progress(const htk_groups *self) { return &self->progress; }

const char *htk_groups_take(htk_groups *self, htk_output output, size_t *bytes) {
    *bytes = self->outputs[output].size;
    self->outputs[output].size = 0;
    return self->outputs[output].at;
}

/* ---- Answers ---- */

/* Adds zeros to an output, and gives them; or NULL. */
static void *append(htk_groups *self, htk_output output, size_t bytes) {
    size_t size = self->outputs[output].size;
    if (HTK_RESERVE(self->budget, self->outputs[output], size + bytes + 1) != HTK_OK) return NULL;
    self->outputs[output].size += bytes;
    return memset(self->outputs[output].at + size, 0, bytes);
}

/* Completes `count` rows, whose `items` are the part's ids. */
static htk_status give_itemsets(htk_groups *self, size_t count, uint32_t *items) {
    uint32_t *groups = append(self, HTK_OF_GROUPS, count * sizeof *groups);
    int64_t *ends = append(self, HTK_OF_BOUNDS, count * sizeof *ends);
    if (!groups || !ends) return HTK_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        groups[i] = self->splitter.group;
        ends[i] = self->items_given + self->bounds.at[i + 1];
    }
    for (int64_t i = 0; i < self->bounds.at[count]; i++)
        items[i] = self->splitter.item_of.at[items[i]];
    self->items_given += self->bounds.at[count];
    return HTK_OK;
}

static htk_status give_rhythms(htk_groups *self, const htk_rhythm_progress *found) {
    size_t count = (size_t)found->answers, k = (size_t)self->query.rhythms->k;
    htk_rhythm_row *rows = append(self, HTK_OF_RHYTHMS, count * sizeof *rows);
    uint32_t *items = append(self, HTK_OF_ITEMS, (size_t)found->answer_items * sizeof *items);
    if (!rows || !items) return HTK_NO_MEMORY;
    HTK_TRY(HTK_RESERVE(self->budget, self->bounds, count + 1));
    htk_rhythms_answers(self->rhythms, rows, self->bounds.at, items);
    if (k != HTK_ALL && count >= k) {
        self->progress.more = 1;
        self->outputs[HTK_OF_RHYTHMS].size -= (count - (k - 1)) * sizeof *rows;
        self->outputs[HTK_OF_ITEMS].size -=
            (size_t)(found->answer_items - self->bounds.at[k - 1]) * sizeof *items;
        count = k - 1;
    }
    return give_itemsets(self, count, items);
}

static htk_status give_spells(htk_groups *self, const htk_itemsets *itemsets,
                              const int64_t *measures) {
    const htk_miner *part = self->splitter.part;
    HTK_TRY(HTK_RESERVE(self->budget, self->spell_bounds, 2 * itemsets->count));
    int64_t *next = self->spell_bounds.at, *ends = next + itemsets->count, total = 0;
    for (size_t i = 0; i < itemsets->count; i++) {
        next[i] = total;
        ends[i] = total += measures[i * HTK_MEASURES + HTK_SPELL_COUNT];
    }
    htk_spell *spells = append(self, HTK_OF_SPELLS, (size_t)total * sizeof *spells);
    if (!spells) return HTK_NO_MEMORY;
    htk_tracer *tracer;
    htk_status status =
        htk_tracer_new(part, &self->span, self->seeds.at, self->seeds.size, 0, &tracer);
    for (size_t i = 0; status == HTK_OK && i <= part->state.partitions; i++)
        status = htk_tracer_spells(tracer, i, &self->query.search->criterion, itemsets, spells,
                                   next, ends);
    htk_tracer_free(tracer);
    return status;
}

static htk_status give_found(htk_groups *self, const htk_search_stats *found) {
    const htk_criterion *criterion = &self->query.search->criterion;
    size_t count = (size_t)found->answers, words = count * sizeof(int64_t);
    size_t measured = htk_measure_count(criterion);
    int64_t *scores = append(self, HTK_OF_SCORES, words);
    int64_t *regularities = append(self, HTK_OF_REGULARITIES, words);
    int64_t *measures = append(self, HTK_OF_MEASURES, measured * words);
    double *lifts = append(self, HTK_OF_LIFTS, count * sizeof *lifts);
    int confident = self->query.confidence[1] != 0;
    double *confidences = append(self, HTK_OF_CONFIDENCES, confident ? count * sizeof *lifts : 0);
    uint32_t *items = append(self, HTK_OF_ITEMS, (size_t)found->answer_items * sizeof *items);
    if (!scores || !regularities || !measures || !lifts || !confidences || !items)
        return HTK_NO_MEMORY;
    HTK_TRY(HTK_RESERVE(self->budget, self->bounds, count + 1));
    const int64_t *bounds = self->bounds.at;
    HTK_TRY(
        htk_search_answers(self->search, scores, regularities, measures, self->bounds.at, items));

    int in_spells = criterion->kind == HTK_IN_SPELLS;
    if (in_spells) HTK_TRY(give_spells(self, &(htk_itemsets){count, bounds, items}, measures));
    double whole = (double)self->span.to;
    size_t width = htk_tally_width(criterion);
    for (size_t row = 0; row < count; row++) {
        int64_t support = in_spells ? measures[row * measured + HTK_OCCURRENCES] : scores[row];
        int64_t commonest = 1;
        lifts[row] = (double)support / whole;
        for (int64_t i = bounds[row]; i < bounds[row + 1]; i++) {
            items[i] = self->seeds.at[items[i]];
            lifts[row] *= whole / (double)self->tallies.at[items[i] * width];
            commonest = HTK_MAX(commonest, self->tallies.at[items[i] * width]);
        }
        if (confident) confidences[row] = (double)support / (double)commonest;
    }
    return give_itemsets(self, count, items);
}

/* ---- Asking ---- */

static int64_t share_of(int64_t count, const int64_t share[2]) {
    return (int64_t)(((htk_int128)count * share[0] + share[1] - 1) / share[1]);
}

static int64_t least_support(const htk_groups *self, int64_t otherwise) {
    return self->query.share[0] ? share_of(self->span.to, self->query.share) : otherwise;
}

static htk_status tally_items(htk_groups *self, const htk_criterion *criterion) {
    const htk_miner *part = self->splitter.part;
    size_t width = htk_tally_width(criterion);
    HTK_TRY(HTK_RESERVE(self->budget, self->tallies, part->state.ids * width));
    HTK_TRY(htk_miner_tally(part, &self->span, criterion, self->tallies.at));
    memset(self->tallies.at, 0, width * sizeof *self->tallies.at); /* the group's own */
    return HTK_OK;
}

static htk_status begin_rhythms(htk_groups *self) {
    htk_rhythm_query query = *self->query.rhythms;
    htk_criterion plain = htk_strict(0, 0, HTK_NO_LIMIT);
    query.min_support = least_support(self, query.min_support);
    HTK_TRY(tally_items(self, &plain));
    return htk_rhythms_new(self->splitter.part, &self->span, &query, self->tallies.at,
                           &self->rhythms);
}

/* Leaves no search if the group can have no answer. */
static htk_status begin_search(htk_groups *self) {
    const htk_miner *part = self->splitter.part;
    htk_query query = *self->query.search;
    query.transactions = self->span.to;
    query.min_support = least_support(self, query.min_support);
    HTK_TRY(tally_items(self, &query.criterion));
    HTK_TRY(HTK_RESERVE(self->budget, self->seeds, part->state.ids));
    HTK_TRY(htk_select_seeds(self->budget, &query, self->query.best, self->tallies.at,
                             part->state.ids, self->seeds.at, &self->seeds.size));
    uint32_t count = (uint32_t)self->seeds.size, included = 0;
    HTK_TRY(HTK_RESERVE(self->budget, self->include, query.include_count));
    for (uint32_t seed = 0; seed < count && included < query.include_count; seed++)
        if (self->splitter.item_of.at[self->seeds.at[seed]] == query.include[included])
            self->include.at[included++] = seed;
    if (!count || included < query.include_count) return HTK_OK;

    query.include = self->include.at;
    size_t width = htk_tally_width(&query.criterion);
    if (self->query.confidence[0]) {
        HTK_TRY(HTK_RESERVE(self->budget, self->needs, count));
        for (uint32_t seed = 0; seed < count; seed++)
            self->needs.at[seed] =
                share_of(self->tallies.at[self->seeds.at[seed] * width], self->query.confidence);
        query.needs = self->needs.at;
    }
    HTK_TRY(HTK_RESERVE(self->budget, self->seed_tallies, count * width));
    htk_tallies_pick(&query.criterion, self->seed_tallies.at, self->tallies.at, self->seeds.at,
                     count);
    return htk_search_new(part->budget, &query, self->seed_tallies.at, count, &self->search);
}

static htk_status go_on_splitting(htk_groups *self) {
    int fed;
    self->progress.groups = self->splitter.next;
    if ((self->progress.done = self->progress.groups == self->query.groups)) return HTK_OK;
    HTK_TRY(htk_splitter_step(&self->splitter, &self->span, &fed));
    self->work += self->splitter.gathering ? self->splitter.view.length : 0;
    if (!fed) return HTK_OK;
    self->work += self->splitter.sizes.at[self->splitter.group].ids;
    self->progress.transactions += self->span.to;
    return self->query.search ? begin_search(self) : begin_rhythms(self);
}

static htk_status go_on_with_rhythms(htk_groups *self) {
    const htk_rhythm_progress *found = htk_rhythms_progress(self->rhythms);
    int64_t before = found->counted;
    HTK_TRY(htk_rhythms_step(self->rhythms));
    self->work += (found->counted - before) * (1 + self->span.to / 64);
    self->progress.done = (self->progress.gave_up_at = found->gave_up_at) != 0;
    if (!found->done || found->gave_up_at) return HTK_OK;
    self->progress.search.counted += found->counted;
    self->progress.search.verified += found->measured;
    if (found->answers) HTK_TRY(give_rhythms(self, found));
    leave_group(self);
    return HTK_OK;
}

static htk_status end_search(htk_groups *self) {
    const htk_search_stats *found = htk_search_progress(self->search);
    htk_search_stats_add(&self->progress.search, found);
    if (found->answers) HTK_TRY(give_found(self, found));
    self->work += found->answer_items;
    leave_group(self);
    return HTK_OK;
}

/* If there is no memory for it, the counter goes on with the batch that it was given. */
static htk_status go_on_descending(htk_groups *self) {
    int done, over = 0;
    htk_status status = htk_descent_step(self->descent, 0, &done);
    if (status == HTK_OK) status = htk_descent_collect(self->descent, 0);
    if (status == HTK_OK && done) status = htk_descent_next(self->descent, &over);
    self->work += done ? self->span.to : WORK_PER_STEP / 8;
    if (over) self->counting = 0;
    if (over || status != HTK_OK) end_descent(self);
    return HTK_OK;
}

static htk_status go_on_searching(htk_groups *self) {
    const htk_miner *part = self->splitter.part;
    if (self->descent) return go_on_descending(self);
    if (!self->counting) {
        htk_batch batch;
        HTK_TRY(htk_search_next(self->search, &batch));
        if (!batch.size) return end_search(self);
        if (!self->counter)
            HTK_TRY(
                htk_counter_new(part, self->seeds.at, (uint32_t)self->seeds.size, &self->counter));
        HTK_TRY(htk_counter_begin(self->counter, batch.words, NULL, 0, self->span.to));
        self->work += (int64_t)batch.tally_size + self->span.to;
        self->counting = 1;
        if (htk_search_is_deep(self->search, part)) {
            htk_status status =
                htk_descent_new(self->search, part, &self->span, self->seeds.at, 1, &self->descent);
            if (status != HTK_OK) end_descent(self);
            return HTK_OK;
        }
    }
    int64_t *tally;
    HTK_TRY(htk_counter_step(self->counter, &tally));
    self->counting = !tally;
    self->work += tally ? 0 : WORK_PER_STEP;
    return tally ? htk_search_absorb(self->search, tally) : HTK_OK;
}

htk_status htk_groups_step(htk_groups *self) {
    /* What is found waits in the budget until it is taken. */
    size_t most_bytes = htk_budget_limit(self->budget) / 256;
    for (self->work = 0; self->work < WORK_PER_STEP && !self->progress.done &&
                         self->outputs[HTK_OF_ITEMS].size <= most_bytes;
         self->work += WORK_PER_CALL)
        HTK_TRY(self->search    ? go_on_searching(self)
                : self->rhythms ? go_on_with_rhythms(self)
                                : go_on_splitting(self));
    return HTK_OK;
}
