#include "rhythm/meetings.h"

#define MEETINGS_PER_PAIR 50 /* So many are counted in the time of one intersection. */

void htk_meetings_release(htk_budget *budget, htk_meetings *self) {
    HTK_DISCARD(budget, self->rows);
    HTK_DISCARD(budget, self->item_ends);
    HTK_DISCARD(budget, self->items);
    HTK_DISCARD(budget, self->row_ends);
    HTK_DISCARD(budget, self->counts);
}

/* Moves each item's end past its rows in this partition, and counts the items of those rows. */
static htk_status list_partition(htk_meetings *self, htk_gauge *gauge,
                                 const htk_partition *partition) {
    const htk_miner *miner = gauge->miner;
    htk_view *view = &gauge->view;
    HTK_TRY(htk_view_open(gauge->budget, view, &miner->store, partition, gauge->probe_of.at));
    for (size_t entry = 0; entry < view->entries; entry++) {
        uint32_t place = gauge->probe_of.at[view->directory[entry].id];
        if (!place) continue;
        htk_tidset set = htk_block_tidset(view->block, view->directory[entry]);
        HTK_TRY(HTK_RESERVE(gauge->budget, gauge->tids, set.count + HTK_SLACK));
        const int32_t *tids = htk_tidset_list(miner->kernels, set, gauge->tids.at);
        for (uint32_t i = 0, *end = &self->item_ends.at[place - 1]; i < set.count; i++) {
            int64_t row = partition->base + tids[i] - gauge->span.from - 1;
            if (row < 0) continue;
            if (*end == self->rows.size || (size_t)row >= self->row_ends.size) return HTK_INVALID;
            self->rows.at[(*end)++] = (uint32_t)row;
            self->row_ends.at[row]++;
        }
    }
    return HTK_OK;
}

static size_t support_of(htk_keyed item) { return (size_t)((const int64_t *)item.value)[0]; }

static uint32_t start_of(const uint32_t *ends, size_t place) { return place ? ends[place - 1] : 0; }

htk_status htk_meetings_list(htk_meetings *self, htk_gauge *gauge, const htk_keyed *items,
                             size_t count) {
    const htk_miner *miner = gauge->miner;
    htk_budget *budget = gauge->budget;
    size_t rows = (size_t)(gauge->span.to - gauge->span.from), total = 0;
    size_t limit = htk_budget_limit(budget), used = HTK_MIN(limit, htk_budget_used(budget));
    for (size_t i = 0; i < count; i++) total += support_of(items[i]);
    if (2 * total + rows > HTK_MIN((limit - used) / 4 / sizeof(uint32_t), UINT32_MAX))
        return HTK_OK;
    HTK_TRY(HTK_EXTEND(budget, self->rows, total));
    HTK_TRY(HTK_EXTEND(budget, self->item_ends, count));
    HTK_TRY(HTK_EXTEND(budget, self->row_ends, rows));
    HTK_TRY(HTK_EXTEND(budget, gauge->probe_of, miner->state.ids));
    for (uint32_t i = 0, start = 0; i < count; i++) {
        gauge->probe_of.at[items[i].minor] = i + 1;
        self->item_ends.at[i] = start;
        start += (uint32_t)support_of(items[i]);
    }
    const htk_partition *partition;
    for (size_t i = htk_miner_partition_after(miner, gauge->span.from);
         (partition = htk_miner_partition(miner, i)); i++)
        HTK_TRY(list_partition(self, gauge, partition));
    for (size_t i = 0; i < count; i++) {
        gauge->probe_of.at[items[i].minor] = 0;
        if (self->item_ends.at[i] != start_of(self->item_ends.at, i) + support_of(items[i]))
            return HTK_INVALID;
    }

    uint64_t meetings = 0;
    for (uint32_t row = 0, start = 0; row < rows; row++) {
        uint32_t length = self->row_ends.at[row];
        meetings += (uint64_t)length * length;
        self->row_ends.at[row] = start;
        start += length;
    }
    if (meetings / MEETINGS_PER_PAIR > (uint64_t)count * count / 2) {
        htk_meetings_release(budget, self);
        return HTK_OK;
    }
    HTK_TRY(HTK_EXTEND(budget, self->items, total));
    for (uint32_t place = 0, at = 0; place < count; place++)
        for (; at < self->item_ends.at[place]; at++)
            self->items.at[self->row_ends.at[self->rows.at[at]]++] = place;
    return HTK_EXTEND(budget, self->counts, count);
}

void htk_meetings_count(htk_meetings *self, size_t place) {
    memset(self->counts.at, 0, self->counts.size * sizeof *self->counts.at);
    for (uint32_t at = start_of(self->item_ends.at, place); at < self->item_ends.at[place]; at++) {
        uint32_t row = self->rows.at[at];
        for (uint32_t i = start_of(self->row_ends.at, row); i < self->row_ends.at[row]; i++)
            self->counts.at[self->items.at[i]]++;
    }
}
