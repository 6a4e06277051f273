#include "groups/splitter.h"

htk_status htk_splitter_init(htk_splitter *self, const htk_miner *whole, const htk_span *span,
                             const htk_group_query *query, htk_miner *part) {
    self->whole = whole;
    htk_budget *budget = self->budget;
    self->span = *span;
    self->part = part;
    self->groups = self->end = query->groups;
    self->items = query->items;
    self->partition = htk_miner_partition_after(whole, span->from);
    self->gathering = 1;
    HTK_TRY(HTK_EXTEND(budget, self->place_of, whole->state.ids));
    for (uint32_t i = 0; i < self->groups + self->items; i++) {
        if (query->ids[i] >= whole->state.ids) return HTK_INVALID;
        self->place_of.at[query->ids[i]] = i + 1;
    }
    HTK_TRY(HTK_EXTEND(budget, self->id_of, self->items + HTK_FIRST_ID));
    return HTK_EXTEND(budget, self->sizes, self->groups);
}

/* ---- From partitions to rows ---- */

static const int32_t *tids_of(htk_splitter *self, htk_entry entry) {
    return htk_tidset_list(self->whole->kernels, htk_block_tidset(self->view.block, entry),
                           self->tids.at);
}

/* Finds each row's length and, if it is being gathered, its group. */
static htk_status open_partition(htk_splitter *self, const htk_partition *partition) {
    htk_budget *budget = self->budget;
    const htk_view *view = &self->view;
    HTK_TRY(htk_view_open(budget, &self->view, &self->whole->store, partition, self->place_of.at));
    self->group_at.size = self->ids_at.size = 0;
    HTK_TRY(HTK_EXTEND(budget, self->group_at, view->length + 1));
    HTK_TRY(HTK_EXTEND(budget, self->ids_at, view->length + 1));
    HTK_TRY(HTK_RESERVE(budget, self->tids, view->length + HTK_SLACK));
    for (const htk_entry *entry = view->directory; entry < view->directory + view->entries;
         entry++) {
        uint32_t place = self->place_of.at[entry->id];
        int is_item = place > self->groups;
        if (!is_item && (place <= self->first || place > self->end)) continue;
        const int32_t *tids = tids_of(self, *entry);
        for (uint32_t i = 0; is_item && i < entry->count; i++) self->ids_at.at[tids[i]]++;
        for (uint32_t i = 0; !is_item && i < entry->count; i++)
            if (partition->base + tids[i] > self->span.from) self->group_at.at[tids[i]] = place;
    }
    return HTK_OK;
}

static htk_status note_step(htk_splitter *self, uint32_t tid) {
    const htk_calendar *calendar = self->whole->store.steps.calendar;
    if (self->view.clock.times[tid - 1] / calendar->step == (int64_t)self->busy.size) return HTK_OK;
    return HTK_PUSH(self->budget, self->busy,
                    htk_calendar_step(calendar, self->view.dates.times[tid - 1]));
}

static htk_status add_sizes(htk_splitter *self) {
    for (uint32_t tid = 1; tid <= self->view.length; tid++) {
        if (!self->group_at.at[tid]) continue;
        htk_bulk *size = &self->sizes.at[self->group_at.at[tid] - 1];
        size->rows++;
        size->ids += self->ids_at.at[tid] + 1;
        if (self->whole->store.steps.calendar) HTK_TRY(note_step(self, tid));
    }
    return HTK_OK;
}

static void copy_rows(htk_splitter *self) {
    const htk_view *view = &self->view;
    const uint32_t *group_at = self->group_at.at;
    uint32_t *ids = self->rows.ids.at;
    int64_t *ids_at = self->ids_at.at;
    for (uint32_t tid = 1; tid <= view->length; tid++) {
        if (!group_at[tid]) continue;
        htk_bulk *cursor = &self->cursors.at[group_at[tid] - 1 - self->first];
        int64_t length = ids_at[tid];
        self->rows.times.at[cursor->rows++] = htk_clock_time(view->dates, tid);
        ids_at[tid] = cursor->ids;
        cursor->ids += length + 1;
        ids[cursor->ids - 1] = HTK_END;
    }
    for (const htk_entry *entry = view->directory; entry < view->directory + view->entries;
         entry++) {
        uint32_t place = self->place_of.at[entry->id];
        if (place <= self->groups) continue;
        const int32_t *tids = tids_of(self, *entry);
        for (uint32_t i = 0; i < entry->count; i++)
            if (group_at[tids[i]]) ids[ids_at[tids[i]]++] = place - self->groups - 1 + HTK_FIRST_ID;
    }
}

static htk_status reserve_rows(htk_splitter *self, htk_bulk size) {
    htk_budget *budget = self->budget;
    if ((size_t)size.ids > self->rows.ids.capacity) HTK_DISCARD(budget, self->rows.ids);
    if ((size_t)size.rows > self->rows.times.capacity) HTK_DISCARD(budget, self->rows.times);
    HTK_TRY(HTK_RESERVE(budget, self->rows.ids, size.ids));
    return HTK_RESERVE(budget, self->rows.times, size.rows);
}

/* ---- From rows to the part ---- */

static htk_status append(htk_splitter *self, htk_bulk at, htk_bulk size) {
    return htk_miner_append(self->part, self->rows.ids.at + at.ids, (size_t)size.ids, NULL,
                            self->rows.times.at + at.rows, (size_t)size.rows);
}

static htk_status feed_piece(htk_splitter *self) {
    htk_bulk size = {0, 0}, start = {0, 0};
    for (uint32_t tid = 1; tid <= self->view.length; tid++) {
        if (!self->group_at.at[tid]) continue;
        size.rows++;
        size.ids += self->ids_at.at[tid] + 1;
    }
    if (!size.rows) return HTK_OK;
    HTK_TRY(reserve_rows(self, size));
    self->cursors.at[0] = start;
    copy_rows(self);
    return append(self, start, size);
}

/* The part gets ids for the group's own items alone, so that a small group costs little. */
static htk_status feed_group(htk_splitter *self) {
    htk_budget *budget = self->budget;
    htk_bulk size = self->sizes.at[self->group];
    htk_bulk end = self->cursors.at[self->group - self->first];
    uint32_t *ids = self->rows.ids.at + end.ids - size.ids, *id_of = self->id_of.at;
    size_t most = HTK_MIN((size_t)size.ids, self->items), count = 0;
    HTK_TRY(HTK_RESERVE(budget, self->order, most));
    HTK_TRY(HTK_RESERVE(budget, self->spare, most));
    HTK_TRY(HTK_RESERVE(budget, self->item_of, most + HTK_FIRST_ID));
    for (int64_t i = 0; i < size.ids; i++) {
        if (ids[i] == HTK_END || id_of[ids[i]]) continue;
        id_of[ids[i]] = 1;
        self->order.at[count++] = (htk_keyed){ids[i], 0, NULL};
    }
    htk_sort(self->order.at, self->spare.at, count);
    for (uint32_t i = 0; i < count; i++) {
        id_of[self->order.at[i].major] = i + HTK_FIRST_ID;
        self->item_of.at[i + HTK_FIRST_ID] = (uint32_t)self->order.at[i].major - HTK_FIRST_ID;
    }
    for (int64_t i = 0; i < size.ids; i++) ids[i] = id_of[ids[i]];
    for (size_t i = 0; i < count; i++) id_of[self->order.at[i].major] = 0;
    HTK_TRY(htk_miner_restart(self->part, (uint32_t)count + HTK_FIRST_ID));
    return append(self, (htk_bulk){end.rows - size.rows, end.ids - size.ids}, size);
}

/* ---- Passes ---- */

static size_t bytes_for(htk_bulk size) {
    return (size_t)size.rows * sizeof(int64_t) + (size_t)size.ids * sizeof(uint32_t) + sizeof size;
}

static htk_status begin_pass(htk_splitter *self) {
    htk_budget *budget = self->budget;
    size_t room = htk_budget_limit(budget) / 8, bytes = 0;
    htk_bulk total = {0, 0};
    self->first = self->end = self->next;
    while (self->end < self->groups && (bytes += bytes_for(self->sizes.at[self->end])) <= room)
        self->end++;
    self->piecemeal = self->end == self->first;
    if (self->piecemeal) self->end++;
    self->partition = htk_miner_partition_after(self->whole, self->span.from);
    self->gathering = 1;
    HTK_TRY(HTK_RESERVE(budget, self->cursors, self->end - self->first));
    if (self->piecemeal) {
        HTK_TRY(HTK_RESERVE(budget, self->item_of, self->items + HTK_FIRST_ID));
        for (uint32_t i = 0; i < self->items; i++) self->item_of.at[i + HTK_FIRST_ID] = i;
        return htk_miner_restart(self->part, self->items + HTK_FIRST_ID);
    }
    for (uint32_t group = self->first; group < self->end; group++) {
        self->cursors.at[group - self->first] = total;
        total.rows += self->sizes.at[group].rows;
        total.ids += self->sizes.at[group].ids;
    }
    return reserve_rows(self, total);
}

static htk_status gather(htk_splitter *self, const htk_partition *partition) {
    if (self->piecemeal) HTK_TRY(htk_miner_settle(self->part));
    HTK_TRY(open_partition(self, partition));
    self->partition++;
    if (self->piecemeal) return feed_piece(self);
    if (!self->sized) return add_sizes(self);
    copy_rows(self);
    return HTK_OK;
}

htk_status htk_splitter_step(htk_splitter *self, htk_span *span, int *fed) {
    *fed = 0;
    if (self->gathering) {
        const htk_partition *partition = htk_miner_partition(self->whole, self->partition);
        if (partition) return gather(self, partition);
        self->gathering = 0;
    }
    if (!self->sized || self->next == self->end) {
        self->sized = 1;
        return begin_pass(self);
    }
    self->group = self->next++;
    *fed = self->sizes.at[self->group].rows != 0; /* it may have left the window */
    if (!*fed) return HTK_OK;
    if (!self->piecemeal) HTK_TRY(feed_group(self));
    HTK_TRY(htk_miner_prepare(self->part, span));
    self->part->store.steps =
        (htk_steps){self->whole->store.steps.calendar, 0, self->busy.at, self->busy.size};
    return HTK_OK;
}
