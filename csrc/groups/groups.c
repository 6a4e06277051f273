/* This answers small groups one after another, as each takes less time than a call from Python. It
 * is only a short cut: a group that is large, or whose search goes on for long, is left waiting. */
#include "groups/splitter.h"
#include "search/search.h"

/* Work is counted in ids, rows or words that are gone through. */
#define WORK_PER_STEP 2000000
#define WORK_PER_CALL 400
#define MOST_WORDS 80000 /* A group with more is large. */

struct htk_groups {
    htk_budget *budget;
    htk_group_selection selection;
    htk_splitter splitter;
    htk_group_progress progress;
    const htk_group_answers *out;
    int64_t work, items;

    /* These are of the group that is being answered. */
    size_t width;
    HTK_VECTOR(int64_t) tallies, seed_tallies;
    HTK_VECTOR(uint32_t) seeds, include;
};

htk_status htk_groups_new(const htk_miner *whole, const htk_span *span,
                          const htk_group_selection *selection, htk_miner *part, htk_groups **out) {
    htk_groups *self = *out = htk_owner_new(part->budget, sizeof *self);
    if (!self) return HTK_NO_MEMORY;
    self->selection = *selection;
    self->splitter.budget = self->budget;
    return htk_splitter_init(&self->splitter, whole, span, selection, part);
}

const htk_group_progress *htk_groups_progress(const htk_groups *self) { return &self->progress; }

/* Completes `count` rows, whose bounds start at 0 and whose items are ids in the part. */
static void add_rows(htk_groups *self, int64_t count) {
    const htk_group_answers *out = self->out;
    int64_t first = self->progress.rows, *bounds = out->bounds + first;
    uint32_t *items = out->items + self->items;
    htk_itemset_ratios(&(htk_itemsets){(size_t)count, bounds, items}, out->supports + first,
                       self->tallies.at, self->width, self->progress.span.to, out->lifts + first,
                       out->confidences + first);
    for (int64_t i = 0; i < bounds[count]; i++) items[i] = self->progress.item_of[items[i]];
    for (int64_t i = 0; i < count; i++) out->groups[first + i] = self->progress.group;
    for (int64_t i = 0; i <= count; i++) bounds[i] += self->items;
    self->items = bounds[count];
    self->progress.rows += count;
}

static htk_status tally_items(htk_groups *self, const htk_criterion *criterion) {
    const htk_miner *part = self->splitter.part;
    self->width = htk_tally_width(criterion);
    HTK_TRY(HTK_RESERVE(self->budget, self->tallies, part->state.ids * self->width));
    return htk_miner_tally(part, &self->progress.span, criterion, self->tallies.at);
}

/* ---- Rhythms ---- */

static htk_status run_rhythms(htk_groups *self, htk_rhythms *rhythms, int64_t k) {
    const htk_rhythm_progress *found = htk_rhythms_progress(rhythms);
    int64_t work = 0;
    for (; !found->done && work < WORK_PER_STEP;
         work = found->counted * (1 + self->progress.span.to / 64))
        HTK_TRY(htk_rhythms_step(rhythms));
    self->work += work;
    const htk_group_answers *out = self->out;
    self->progress.waiting =
        !found->done || found->gave_up_at || self->items + found->answer_items > out->room;
    if (self->progress.waiting) return HTK_OK;
    self->progress.search.counted += found->counted;
    self->progress.search.verified += found->measured;
    self->progress.items += found->items;
    self->progress.judged += found->judged;

    int64_t first = self->progress.rows, count = found->answers;
    htk_rhythms_answers(rhythms, out->rhythms + first, out->bounds + first,
                        out->items + self->items);
    if (k != HTK_ALL && count >= k) {
        self->progress.more = 1;
        count = k - 1;
    }
    for (int64_t i = first; i < first + count; i++) out->supports[i] = out->rhythms[i].support;
    add_rows(self, count);
    return HTK_OK;
}

static htk_status find_rhythms(htk_groups *self, htk_rhythm_query query, int64_t min_support) {
    htk_criterion plain = htk_strict(0, 0, HTK_NO_LIMIT);
    query.min_support = min_support;
    HTK_TRY(tally_items(self, &plain));
    htk_rhythms *rhythms;
    htk_status status = htk_rhythms_new(self->splitter.part, &self->progress.span, &query,
                                        self->tallies.at, &rhythms);
    if (status == HTK_OK) status = run_rhythms(self, rhythms, query.k);
    htk_free(rhythms);
    return status;
}

/* ---- Searches ---- */

/* The group stays waiting unless the search ends. The caller frees the counter. */
static htk_status run_rounds(htk_groups *self, htk_search *search, htk_counter **counter) {
    const htk_miner *part = self->splitter.part;
    for (int64_t most = self->work + WORK_PER_STEP; self->work < most;) {
        htk_batch batch;
        HTK_TRY(htk_search_next(search, &batch));
        self->progress.waiting = batch.size != 0;
        if (!batch.size || htk_search_is_deep(search, part)) break;
        if (!*counter)
            HTK_TRY(htk_counter_new(part, self->seeds.at, (uint32_t)self->seeds.size, counter));
        int64_t *tally;
        HTK_TRY(htk_counter_begin(*counter, batch.words, 0, self->progress.span.to));
        HTK_TRY(htk_counter_step(*counter, &tally));
        if (!tally) break;
        HTK_TRY(htk_search_absorb(search, tally));
        self->work += WORK_PER_CALL + (int64_t)batch.tally_size + self->progress.span.to;
    }
    return HTK_OK;
}

static htk_status add_answers(htk_groups *self, const htk_search *search) {
    const htk_search_stats *found = htk_search_progress(search);
    const htk_group_answers *out = self->out;
    if ((self->progress.waiting = self->items + found->answer_items > out->room)) return HTK_OK;
    htk_search_stats_add(&self->progress.search, found);
    int64_t first = self->progress.rows;
    uint32_t *items = out->items + self->items;
    HTK_TRY(htk_search_answers(search, out->supports + first, out->regularities + first,
                               out->measures + first * HTK_MEASURES, out->bounds + first, items));
    for (int64_t i = 0; i < found->answer_items; i++) items[i] = self->seeds.at[items[i]];
    add_rows(self, found->answers);
    return HTK_OK;
}

static htk_status find_itemsets(htk_groups *self, htk_query query, int64_t min_support) {
    uint32_t ids = self->splitter.part->state.ids, included = 0;
    query.transactions = self->progress.span.to;
    query.min_support = min_support;
    HTK_TRY(tally_items(self, &query.criterion));
    memset(self->tallies.at, 0, self->width * sizeof *self->tallies.at); /* It is no item's. */
    HTK_TRY(HTK_RESERVE(self->budget, self->seeds, ids));
    HTK_TRY(htk_select_seeds(self->budget, &query, self->tallies.at, ids, self->seeds.at,
                             &self->seeds.size));
    uint32_t count = (uint32_t)self->seeds.size;
    HTK_TRY(HTK_RESERVE(self->budget, self->include, query.include_count));
    for (uint32_t seed = 0; seed < count && included < query.include_count; seed++)
        if (self->progress.item_of[self->seeds.at[seed]] == query.include[included])
            self->include.at[included++] = seed;
    if (!count || included < query.include_count) return HTK_OK;
    query.include = self->include.at;
    HTK_TRY(HTK_RESERVE(self->budget, self->seed_tallies, count * self->width));
    htk_tallies_pick(&query.criterion, self->seed_tallies.at, self->tallies.at, self->seeds.at,
                     count);

    htk_search *search;
    htk_counter *counter = NULL;
    htk_status status = htk_search_new(self->budget, &query, self->seed_tallies.at, count, &search);
    if (status == HTK_OK) status = run_rounds(self, search, &counter);
    if (status == HTK_OK && !self->progress.waiting) status = add_answers(self, search);
    htk_free(counter);
    htk_free(search);
    return status;
}

htk_status htk_groups_step(htk_groups *self, const htk_query *search,
                           const htk_rhythm_query *rhythms, const htk_group_answers *answers) {
    htk_splitter *splitter = &self->splitter;
    htk_group_progress *progress = &self->progress;
    *progress = (htk_group_progress){.transactions = progress->transactions};
    self->out = answers;
    self->work = self->items = 0;
    while (!progress->done && !progress->waiting && self->work < WORK_PER_STEP) {
        int fed;
        HTK_TRY(htk_splitter_step(splitter, &progress->span, &fed));
        int64_t size = (int64_t)splitter->sizes.at[splitter->group], rows = progress->span.to;
        self->work += WORK_PER_CALL + (fed ? size : splitter->view.length);
        if (!fed) continue;
        progress->done = splitter->next == splitter->groups;
        progress->group = self->selection.first + splitter->group;
        progress->item_of = splitter->item_of.at;
        progress->transactions += rows;
        int64_t least =
            HTK_MAX(self->selection.min_support, htk_share_of(rows, self->selection.share));
        if (rows < least && !rhythms && splitter->groups > 1) continue;
        if (size > MOST_WORDS || !(search || rhythms))
            progress->waiting = 1;
        else
            HTK_TRY(search ? find_itemsets(self, *search, least)
                           : find_rhythms(self, *rhythms, least));
    }
    return HTK_OK;
}
