/* Finds the itemsets that have a rhythm, or have broken it.
 *
 * A period says nothing of a subset's, so this goes level by level: first the items, and then only
 * itemsets whose subsets are all stems. A stem is no answer, and has less support than any of its
 * subsets: an item that costs no transaction changes no rhythm, so no answer holds one. Within a
 * level the commonest go first, and it ends where they can no longer reach the k-th answer. */
#include "rhythm/gauge.h"
#include "rhythm/meetings.h"

#define FIRST_BATCH 256
#define MOST_ITEMSETS_AT_ONCE 16384
#define BYTES_PER_CANDIDATE 256
#define MORE_WORK_PER_ROW 10000
#define WORK_PER_JOIN 100
#define OCCURRENCES_PER_PAIR 16 /* So many are listed in the time of one intersection. */

typedef struct {
    int64_t support;
    uint32_t items[]; /* They ascend. */
} stem;

/* A level has the stems of one length. Each is keyed by the place of its parent (itself less its
 * last item) in the level before and by that item, so key order is the order of their items. */
typedef struct {
    htk_keyed_vector stems;
    htk_arena arena;
} level;

typedef struct {
    uint64_t key;  /* This is a candidate's key in a level, in one word. */
    int64_t bound; /* This is the least support among its subsets. */
} origin;

struct htk_rhythms {
    htk_budget *budget;
    htk_rhythm_query query;
    const int64_t *items;
    htk_gauge gauge;
    htk_rhythm_progress progress;
    int64_t least_support; /* This rises to the k-th answer's support. */
    int64_t work;

    uint32_t length; /* The candidates have so many items. */
    level parents, children;
    htk_keyed_vector queue; /* It has the items, and later the parents, by support and place. */
    size_t next, sibling;   /* These index the queue, and the parents (from 1; 0 is before them). */
    htk_meetings *meetings; /* Unless it is NULL, the parents are items and meet here. */
    int64_t pairs_to_try;   /* After so many, it pays to count meetings. */

    size_t batch_size;
    HTK_VECTOR(htk_recurrence) batch;
    HTK_VECTOR(origin) origins;
    HTK_VECTOR(uint32_t) batch_items;
    HTK_VECTOR(htk_recurrence *) hopeful;
    HTK_VECTOR(htk_weeks) weeks; /* Each of the hopeful has these, if they may rest. */

    htk_keyed_vector found, spare;
    htk_arena found_arena;
};

static htk_status sort(htk_rhythms *self, htk_keyed_vector *vector) {
    HTK_TRY(HTK_RESERVE(self->budget, self->spare, vector->size));
    htk_sort(vector->at, self->spare.at, vector->size);
    return HTK_OK;
}

static uint64_t descending(int64_t support) { return (uint64_t)(((int64_t)1 << 56) - support); }

static const htk_summary *item_summary(const htk_rhythms *self, size_t id) {
    return &((const htk_tally *)(self->items + id * HTK_WORDS(htk_tally)))->seen;
}

/* Returns whether the summary leaves it open that the itemset is an answer. */
static int is_hopeful(const htk_rhythms *self, const htk_summary *summary) {
    if (summary->support < self->least_support) return 0;
    if (self->query.census) return 1;
    int64_t limit = htk_least_limit(summary, &self->query.limits);
    return summary->last - summary->first >= limit &&
           (!self->query.overdue || self->query.now - summary->last > limit);
}

/* Returns a lower bound on the limit of any itemset. */
static int64_t least_limit(const htk_rhythms *self) {
    return htk_least_limit(&(htk_summary){2, 0, 0, 0}, &self->query.limits);
}

/* Returns whether a superset could be an answer: it has fewer occurrences, and needs a life and a
 * silence between the first of them and now. */
static int may_grow(const htk_rhythms *self, const htk_summary *summary) {
    int64_t limit = least_limit(self);
    return self->length < self->query.max_length && summary->support > self->least_support &&
           summary->last - summary->first >= limit &&
           self->query.now - summary->first - limit > limit;
}

static htk_status queue_items(htk_rhythms *self) {
    const htk_rhythm_limits *limits = &self->query.limits;
    /* One gap is a life of one period, and two are one of at most two. */
    int64_t whole_periods = limits->periods[0] ? (limits->periods[0] - 1) / limits->periods[1] : 0;
    self->least_support = 2 + HTK_MIN(whole_periods, 2);
    if (!self->query.census)
        self->least_support = HTK_MAX(self->least_support, self->query.min_support);
    for (uint32_t id = HTK_FIRST_ID; id < self->gauge.miner->state.ids; id++) {
        const htk_summary *item = item_summary(self, id);
        if (item->support) self->progress.items++;
        if (is_hopeful(self, item) || may_grow(self, item))
            HTK_TRY(HTK_PUSH(self->budget, self->queue,
                             (htk_keyed){descending(item->support), id, NULL}));
    }
    return sort(self, &self->queue);
}

static void free_meetings(void *self) { htk_free(((htk_rhythms *)self)->meetings); }

htk_status htk_rhythms_new(const htk_miner *miner, const htk_span *span,
                           const htk_rhythm_query *query, const int64_t *items, htk_rhythms **out) {
    htk_rhythms *self = *out = htk_owner_new(miner->budget, sizeof *self);
    if (!self) return HTK_NO_MEMORY;
    htk_on_free(self->budget, free_meetings);
    self->query = *query;
    self->items = items;
    self->gauge =
        (htk_gauge){.budget = self->budget, .miner = miner, .span = *span, .local = query->local};
    self->length = 1;
    self->batch_size = FIRST_BATCH;
    return queue_items(self);
}

const htk_rhythm_progress *htk_rhythms_progress(const htk_rhythms *self) { return &self->progress; }

/* ---- Making candidates ---- */

static htk_status empty_batch(htk_rhythms *self, size_t room) {
    self->batch.size = 0;
    HTK_TRY(HTK_RESERVE(self->budget, self->batch, room));
    HTK_TRY(HTK_RESERVE(self->budget, self->origins, room));
    HTK_TRY(HTK_RESERVE(self->budget, self->hopeful, room));
    return HTK_RESERVE(self->budget, self->batch_items, room * self->length);
}

static uint32_t *next_items(htk_rhythms *self) {
    return self->batch_items.at + self->batch.size * self->length;
}

static htk_recurrence *add_candidate(htk_rhythms *self, origin origin) {
    self->batch.at[self->batch.size] =
        (htk_recurrence){.items = next_items(self), .length = self->length};
    self->origins.at[self->batch.size] = origin;
    return &self->batch.at[self->batch.size++];
}

static htk_status fill_with_items(htk_rhythms *self) {
    size_t room = HTK_MIN(self->batch_size, self->queue.size - self->next);
    HTK_TRY(empty_batch(self, room));
    for (; self->batch.size < room; self->next++) {
        uint32_t id = (uint32_t)self->queue.at[self->next].minor;
        if (item_summary(self, id)->support < self->least_support) break;
        *next_items(self) = id;
        add_candidate(self, (origin){id, INT64_MAX})->summary = *item_summary(self, id);
    }
    return HTK_OK;
}

static const stem *parent_at(const htk_rhythms *self, size_t place) {
    return self->parents.stems.at[place].value;
}

/* Returns the support of these ascending items less one, or 0 if that itemset is no stem. */
static int64_t support_without(const htk_rhythms *self, const uint32_t *items, uint32_t skipped) {
    for (size_t low = 0, high = self->parents.stems.size; low < high;) {
        size_t middle = low + (high - low) / 2;
        const stem *parent = parent_at(self, middle);
        uint32_t at = 0;
        while (at + 1 < self->length && parent->items[at] == items[at < skipped ? at : at + 1])
            at++;
        if (at + 1 == self->length) return parent->support;
        if (parent->items[at] < items[at < skipped ? at : at + 1])
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

/* Adds the union of two parents that differ in their last item. That of `other` is put last. */
static void join(htk_rhythms *self, size_t place, size_t other) {
    uint32_t *items = next_items(self), last = self->length - 1;
    size_t earlier = HTK_MIN(place, other), later = HTK_MAX(place, other);
    memcpy(items, parent_at(self, earlier)->items, last * sizeof *items);
    items[last] = parent_at(self, later)->items[last - 1];
    origin origin = {(uint64_t)earlier << 32 | items[last], parent_at(self, place)->support};
    for (uint32_t i = 0; i + 1 < last && origin.bound > self->least_support; i++) {
        int64_t support = support_without(self, items, i);
        origin.bound = HTK_MIN(origin.bound, support);
        self->work += WORK_PER_JOIN;
    }
    if (origin.bound <= self->least_support) return;
    items[last - 1] = parent_at(self, place)->items[last - 1];
    items[last] = parent_at(self, other)->items[last - 1];
    add_candidate(self, origin);
    if (last > 1) self->work += WORK_PER_JOIN + origin.bound / 8;
}

static int is_hopeless(const htk_rhythms *self) {
    return (self->work - self->query.most_work) / MORE_WORK_PER_ROW >
           self->gauge.span.to - self->gauge.span.from;
}

/* Joins each parent in turn to those of its siblings that came before it in the queue. */
static htk_status fill_with_itemsets(htk_rhythms *self) {
    const htk_keyed *stems = self->parents.stems.at;
    size_t count = self->parents.stems.size, room = HTK_MIN(self->batch_size, count * count / 2);
    if (self->length == 2 && (self->pairs_to_try -= (int64_t)self->batch.size) < 0) {
        self->pairs_to_try = INT64_MAX;
        self->meetings = htk_meetings_new(self->gauge.miner, &self->gauge.span, stems, count);
    }
    const uint32_t *met = self->meetings ? self->meetings->counts.at : NULL;
    HTK_TRY(empty_batch(self, room));
    for (; self->next < count && !is_hopeless(self); self->next++, self->sibling = 0) {
        size_t place = (size_t)self->queue.at[self->next].minor;
        int64_t support = parent_at(self, place)->support;
        if (support <= self->least_support) break;
        if (met) HTK_TRY(htk_meetings_count(self->meetings, place));
        if (!self->sibling) {
            size_t first = self->length == 2 ? 0 : place;
            while (first && stems[first - 1].major == stems[place].major) first--;
            self->sibling = first + 1;
        }
        for (size_t other; (other = self->sibling - 1) < count; self->sibling++) {
            if (met && met[other] < self->least_support) continue;
            if (stems[other].major != stems[place].major) break;
            if (self->batch.size == room) return HTK_OK;
            int64_t others = parent_at(self, other)->support;
            if (others > support || (others == support && other < place)) join(self, place, other);
        }
    }
    return HTK_OK;
}

/* ---- Judging them ---- */

/* Copies a candidate's items, of which the last two may be out of order. */
static void copy_items(uint32_t *to, const htk_recurrence *candidate) {
    uint32_t last = candidate->length - 1;
    memcpy(to, candidate->items, candidate->length * sizeof *to);
    if (!last || to[last - 1] < to[last]) return;
    to[last - 1] = candidate->items[last];
    to[last] = candidate->items[last - 1];
}

static htk_status keep_answer(htk_rhythms *self, const htk_recurrence *candidate, uint64_t key) {
    size_t bytes = sizeof *candidate + self->length * sizeof(uint32_t);
    htk_recurrence *answer = htk_arena_take(self->budget, &self->found_arena, bytes);
    if (!answer) return HTK_NO_MEMORY;
    *answer = *candidate;
    copy_items((uint32_t *)(answer + 1), candidate);
    answer->items = (uint32_t *)(answer + 1);
    /* Every subset of it was a stem, so its length fits in six bits. */
    uint64_t rank = descending(answer->summary.support) << 6 | self->length;
    return HTK_PUSH(self->budget, self->found, (htk_keyed){rank, key, answer});
}

static htk_status keep_stem(htk_rhythms *self, const htk_recurrence *candidate, uint64_t key) {
    size_t bytes = sizeof(stem) + self->length * sizeof(uint32_t);
    stem *child = htk_arena_take(self->budget, &self->children.arena, bytes);
    if (!child) return HTK_NO_MEMORY;
    child->support = candidate->summary.support;
    copy_items(child->items, candidate);
    return HTK_PUSH(self->budget, self->children.stems,
                    (htk_keyed){key >> 32, (uint32_t)key, child});
}

static int is_answer(const htk_rhythms *self, const htk_recurrence *candidate) {
    int64_t limit = htk_allowed_silence(candidate->rhythm, &self->query.limits);
    if (limit && candidate->weeks) {
        int64_t last = htk_calendar_step(self->query.local, candidate->summary.last);
        limit = htk_weeks_limit(candidate->weeks, last, candidate->rhythm.period, limit);
    }
    return limit && candidate->summary.support >= self->query.min_support &&
           (!self->query.overdue || self->query.now - candidate->summary.last > limit);
}

static const htk_recurrence *found_at(const htk_rhythms *self, size_t place) {
    return self->found.at[place].value;
}

static htk_status keep_best(htk_rhythms *self) {
    if (self->query.k == HTK_ALL || self->found.size < (uint64_t)self->query.k) return HTK_OK;
    HTK_TRY(sort(self, &self->found));
    self->least_support = found_at(self, (size_t)self->query.k - 1)->summary.support;
    while (found_at(self, self->found.size - 1)->summary.support < self->least_support)
        self->found.size--;
    return HTK_OK;
}

static htk_status judge_batch(htk_rhythms *self) {
    htk_recurrence *batch = self->batch.at;
    const origin *origins = self->origins.at;
    size_t hopeful = 0, found = self->found.size;
    if (self->length > 1) HTK_TRY(htk_gauge_summaries(&self->gauge, batch, self->batch.size));
    for (size_t i = 0; i < self->batch.size; i++)
        if (batch[i].summary.support < origins[i].bound && is_hopeful(self, &batch[i].summary)) {
            self->hopeful.at[hopeful++] = &batch[i];
            if (self->length > 2) self->work += 8 * batch[i].summary.support;
        }
    self->weeks.size = 0;
    if (self->query.local) HTK_TRY(HTK_EXTEND(self->budget, self->weeks, hopeful));
    for (size_t i = 0; i < self->weeks.size; i++) self->hopeful.at[i]->weeks = &self->weeks.at[i];
    HTK_TRY(htk_gauge_rhythms(&self->gauge, self->hopeful.at, hopeful));
    self->progress.counted += (int64_t)self->batch.size;
    self->progress.measured += (int64_t)hopeful;
    for (size_t i = 0; i < self->batch.size; i++) {
        if (batch[i].rhythm.gaps >= 3) self->progress.judged++;
        if (batch[i].rhythm.period && is_answer(self, &batch[i]))
            HTK_TRY(keep_answer(self, &batch[i], origins[i].key));
        else if (batch[i].summary.support < origins[i].bound && may_grow(self, &batch[i].summary))
            HTK_TRY(keep_stem(self, &batch[i], origins[i].key));
    }
    return self->found.size > found ? keep_best(self) : HTK_OK;
}

/* ---- From one level to the next ---- */

/* If one recent transaction holds all of the parents, nothing that is made of them is overdue. */
static htk_status were_just_together(htk_rhythms *self, int *together) {
    uint32_t ids = self->gauge.miner->state.ids;
    self->batch_items.size = 0;
    HTK_TRY(HTK_EXTEND(self->budget, self->batch_items, ids));
    htk_recurrence all = {.items = self->batch_items.at};
    for (size_t place = 0; place < self->parents.stems.size; place++)
        for (uint32_t i = 0; i + 1 < self->length; i++)
            self->batch_items.at[parent_at(self, place)->items[i]] = 1;
    for (uint32_t id = 0; id < ids; id++)
        if (self->batch_items.at[id]) self->batch_items.at[all.length++] = id;
    HTK_TRY(htk_gauge_summaries(&self->gauge, &all, 1));
    *together = all.summary.support && self->query.now - all.summary.last <= least_limit(self);
    return HTK_OK;
}

static htk_status finish(htk_rhythms *self) {
    HTK_TRY(sort(self, &self->found));
    self->progress.answers = (int64_t)self->found.size;
    for (size_t i = 0; i < self->found.size; i++)
        self->progress.answer_items += found_at(self, i)->length;
    self->progress.done = 1;
    return HTK_OK;
}

static htk_status next_level(htk_rhythms *self) {
    htk_free(self->meetings);
    self->meetings = NULL;
    HTK_DISCARD(self->budget, self->parents.stems);
    htk_arena_release(self->budget, &self->parents.arena);
    self->parents = self->children;
    memset(&self->children, 0, sizeof self->children);
    self->length++;
    htk_keyed_vector *stems = &self->parents.stems;
    size_t kept = 0;
    for (size_t place = 0; place < stems->size; place++)
        if (parent_at(self, place)->support > self->least_support)
            stems->at[kept++] = stems->at[place];
    stems->size = kept;
    int over = kept < self->length;
    if (!over) HTK_TRY(were_just_together(self, &over));
    if (over) return finish(self);

    HTK_TRY(sort(self, stems));
    self->queue.size = self->next = self->sibling = 0;
    self->batch_size = FIRST_BATCH;
    for (size_t place = 0; place < kept; place++) {
        int64_t support = parent_at(self, place)->support;
        if (self->length == 2) self->pairs_to_try += support / OCCURRENCES_PER_PAIR;
        HTK_TRY(HTK_PUSH(self->budget, self->queue, (htk_keyed){descending(support), place, NULL}));
    }
    return sort(self, &self->queue);
}

htk_status htk_rhythms_step(htk_rhythms *self) {
    HTK_TRY(self->length == 1 ? fill_with_items(self) : fill_with_itemsets(self));
    if (is_hopeless(self)) {
        self->progress.gave_up_at = self->length;
        self->progress.done = 1;
        return HTK_OK;
    }
    if (!self->batch.size) return next_level(self);
    size_t most = htk_budget_limit(self->budget) / 16 / BYTES_PER_CANDIDATE;
    if (self->length > 1) most = HTK_MIN(most, MOST_ITEMSETS_AT_ONCE);
    self->batch_size = HTK_MAX(HTK_MIN(8 * self->batch_size, most), FIRST_BATCH);
    return judge_batch(self);
}

void htk_rhythms_answers(const htk_rhythms *self, htk_rhythm_row *rows, int64_t *bounds,
                         uint32_t *items) {
    bounds[0] = 0;
    for (size_t i = 0; i < self->found.size; i++) {
        const htk_recurrence *answer = found_at(self, i);
        htk_rhythm rhythm = answer->rhythm;
        rows[i] = (htk_rhythm_row){answer->summary.support,
                                   self->query.now - answer->summary.last,
                                   rhythm.period,
                                   answer->last_seen,
                                   (double)rhythm.steady / (double)rhythm.life,
                                   rhythm.life,
                                   rhythm.gaps,
                                   rhythm.steady_gaps,
                                   rhythm.most_under + rhythm.most_over};
        memcpy(items + bounds[i], answer->items, answer->length * sizeof *items);
        bounds[i + 1] = bounds[i] + answer->length;
    }
}
