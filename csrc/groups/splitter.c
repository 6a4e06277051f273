#include "groups/splitter.h"

#define ROW_HEADER 3 /* A row's count takes one word, and its time two. */

htk_status htk_splitter_init(htk_splitter *self, const htk_miner *whole, const htk_span *span,
                             const htk_group_selection *selection, htk_miner *part) {
    self->whole = whole;
    self->span = *span;
    self->part = part;
    self->groups = self->end = selection->groups;
    self->items = selection->items;
    self->partition = htk_miner_partition_after(whole, span->from);
    self->gathering = 1;
    HTK_TRY(HTK_EXTEND(self->budget, self->place_of, whole->state.ids));
    for (uint32_t i = 0; i < self->groups + self->items; i++) {
        if (selection->ids[i] >= whole->state.ids) return HTK_INVALID;
        self->place_of.at[selection->ids[i]] = i + 1;
    }
    HTK_TRY(HTK_EXTEND(self->budget, self->id_of, self->items));
    return HTK_EXTEND(self->budget, self->sizes, self->groups);
}

/* Empties the part, and gives it ids for the items in `order` alone, so that a small group costs
 * little. */
static htk_status restart_part(htk_splitter *self) {
    uint32_t count = (uint32_t)self->order.size;
    HTK_TRY(HTK_RESERVE(self->budget, self->order, 2 * (size_t)count + 1));
    HTK_TRY(HTK_RESERVE(self->budget, self->item_of, count + HTK_FIRST_ID));
    htk_sort(self->order.at, self->order.at + count, count);
    for (uint32_t i = 0; i < count; i++) {
        self->id_of.at[self->order.at[i].major] = i + HTK_FIRST_ID;
        self->item_of.at[i + HTK_FIRST_ID] = (uint32_t)self->order.at[i].major;
    }
    return htk_miner_restart(self->part, count + HTK_FIRST_ID);
}

static htk_status note_item(htk_splitter *self, uint32_t item) {
    if (self->id_of.at[item]) return HTK_OK;
    self->id_of.at[item] = 1;
    return HTK_PUSH(self->budget, self->order, (htk_keyed){item, 0, NULL});
}

static htk_status feed_row(htk_splitter *self, const uint32_t *places, size_t count, int64_t time) {
    uint32_t *ids = htk_miner_begin_row(self->part, count);
    if (!ids) return HTK_NO_MEMORY;
    for (size_t i = 0; i < count; i++) ids[i] = self->id_of.at[places[i]];
    return htk_miner_store_row(self->part, count, time, 0);
}

static htk_status feed_group(htk_splitter *self) {
    const uint32_t *end = self->words.at + self->cursors.at[self->group - self->first];
    const uint32_t *first = end - self->sizes.at[self->group];
    for (const uint32_t *row = first; row < end; row += ROW_HEADER + *row)
        for (uint32_t i = 0; i < *row; i++) HTK_TRY(note_item(self, row[ROW_HEADER + i]));
    HTK_TRY(restart_part(self));
    for (const uint32_t *row = first; row < end; row += ROW_HEADER + *row) {
        int64_t time;
        memcpy(&time, row + 1, sizeof time);
        HTK_TRY(feed_row(self, row + ROW_HEADER, *row, time));
    }
    return HTK_OK;
}

static htk_status begin_pass(htk_splitter *self) {
    size_t room = htk_budget_limit(self->budget) / 16 / sizeof *self->words.at, total = 0;
    self->sized = self->gathering = 1;
    self->partition = htk_miner_partition_after(self->whole, self->span.from);
    self->cursors.size = 0;
    for (self->first = self->end = self->next;
         self->end < self->groups && total + self->sizes.at[self->end] <= room;
         total += self->sizes.at[self->end++])
        HTK_TRY(HTK_PUSH(self->budget, self->cursors, total));
    if (!(self->piecemeal = self->end == self->first)) {
        if (total > self->words.capacity) HTK_DISCARD(self->budget, self->words); /* Don't copy. */
        return HTK_RESERVE(self->budget, self->words, total);
    }
    self->end++;
    for (uint32_t item = 0; item < self->items; item++) HTK_TRY(note_item(self, item));
    return restart_part(self);
}

static htk_status note_step(htk_splitter *self, int64_t tid) {
    const htk_calendar *calendar = self->whole->store.steps.calendar;
    if (self->view.clock.times[tid - 1] / calendar->step == (int64_t)self->busy.size) return HTK_OK;
    return HTK_PUSH(self->budget, self->busy,
                    htk_calendar_step(calendar, self->view.dates.times[tid - 1]));
}

static htk_status take_row(htk_splitter *self, uint32_t group, int64_t tid) {
    const uint32_t *cells = self->cells.at + self->ends.at[tid - 1];
    uint32_t count = self->ends.at[tid] - self->ends.at[tid - 1];
    int64_t time = htk_clock_time(self->view.dates, tid);
    if (self->piecemeal) return feed_row(self, cells, count, time);
    size_t *end = self->sized ? &self->cursors.at[group - self->first] : &self->sizes.at[group];
    if (self->sized) {
        uint32_t *row = self->words.at + *end;
        *row = count;
        memcpy(row + 1, &time, sizeof time);
        for (uint32_t i = 0; i < count; i++) row[ROW_HEADER + i] = cells[i];
    }
    *end += ROW_HEADER + count;
    return HTK_OK;
}

static htk_status gather(htk_splitter *self, const htk_partition *partition) {
    htk_budget *budget = self->budget;
    htk_view *view = &self->view;
    if (self->piecemeal) HTK_TRY(htk_miner_settle(self->part));
    HTK_TRY(htk_view_open(budget, view, &self->whole->store, partition, self->place_of.at));
    size_t cells = 1;
    for (uint32_t i = 0; i < view->entries; i++) cells += view->directory[i].count;
    HTK_TRY(HTK_EXTEND(budget, self->ends, view->length + 1));
    HTK_TRY(cells > UINT32_MAX ? HTK_NO_MEMORY : HTK_RESERVE(budget, self->cells, cells));
    htk_row_table table = {self->ends.at, self->cells.at, sizeof *self->cells.at};
    HTK_TRY(htk_transpose(budget, self->whole->kernels, view->block, self->place_of.at, self->items,
                          &self->transposing, table, 0));
    self->partition++;
    int64_t from = HTK_MAX(self->span.from - partition->base, 0);
    if (!self->sized && self->whole->store.steps.calendar)
        for (int64_t tid = from + 1; tid <= view->length; tid++) HTK_TRY(note_step(self, tid));
    for (uint32_t at = 0; at < view->entries; at++) {
        uint32_t group = self->place_of.at[view->directory[at].id] - 1 - self->items;
        if (group < self->first || group >= self->end) continue; /* An item's wraps around. */
        htk_tidset set = htk_block_tidset(view->block, view->directory[at]);
        const int32_t *tids = htk_tidset_list(self->whole->kernels, set, self->transposing.list.at);
        for (uint32_t i = 0; i < set.count; i++)
            if (tids[i] > from) HTK_TRY(take_row(self, group, tids[i]));
    }
    return HTK_OK;
}

htk_status htk_splitter_step(htk_splitter *self, htk_span *span, int *fed) {
    *fed = 0;
    if (self->gathering) {
        const htk_partition *partition = htk_miner_partition(self->whole, self->partition);
        if (partition) return gather(self, partition);
        self->gathering = 0;
    }
    if (!self->unsettled) {
        if (!self->sized || self->next == self->end) return begin_pass(self);
        self->group = self->next++;
        if (!self->piecemeal) HTK_TRY(feed_group(self));
    }
    self->unsettled = 1;
    HTK_TRY(htk_miner_settle(self->part));
    self->unsettled = 0;
    while (self->order.size) self->id_of.at[self->order.at[--self->order.size].major] = 0;
    *fed = 1;
    HTK_TRY(htk_miner_prepare(self->part, span));
    self->part->store.steps =
        (htk_steps){self->whole->store.steps.calendar, 0, self->busy.at, self->busy.size};
    return HTK_OK;
}
