#include "rhythm/meetings.h"

#define MEETINGS_PER_PAIR 50 /* So many are counted in the time of one intersection. */

static htk_status lay_out(htk_meetings *self, const htk_miner *miner, const htk_span *span,
                          const htk_keyed *items, size_t count) {
    htk_layout *layout = &self->layout;
    htk_budget *budget = self->room.budget = layout->budget;
    HTK_TRY(HTK_EXTEND(budget, self->counts, count));
    for (uint32_t place = 0; place < count; place++) {
        HTK_TRY(HTK_PUSH(budget, self->ids, (uint32_t)items[place].minor));
        HTK_TRY(HTK_PUSH(budget, layout->items, (htk_bit_column){.item = place}));
    }
    HTK_TRY(htk_layout_init(layout, miner, span, self->ids.at, NULL, 0));
    HTK_TRY(htk_layout_reserve_rows(layout));
    for (size_t i = 0; i < layout->partitions; i++)
        HTK_TRY(htk_layout_transpose(layout, i, &self->room));
    return HTK_OK;
}

static int pays(const htk_layout *layout) {
    uint64_t meetings = 0, count = layout->items.size;
    for (uint32_t row = 1; row <= layout->rows; row++) {
        uint64_t length = layout->table.ends[row] - layout->table.ends[row - 1];
        meetings += length * length;
    }
    return meetings / MEETINGS_PER_PAIR <= count * count / 2;
}

htk_meetings *htk_meetings_new(const htk_miner *miner, const htk_span *span, const htk_keyed *items,
                               size_t count) {
    htk_meetings *self = miner->store.spilled ? NULL : htk_owner_new(miner->budget, sizeof *self);
    if (self && lay_out(self, miner, span, items, count) == HTK_OK && pays(&self->layout))
        return self;
    htk_free(self);
    return NULL;
}

htk_status htk_meetings_count(htk_meetings *self, size_t place) {
    htk_row_table table = self->layout.table;
    uint32_t *counts = memset(self->counts.at, 0, self->counts.size * sizeof *counts);
    HTK_TRY(htk_layout_list(&self->layout, (uint32_t)place, &self->room, &self->rows));
    for (const int32_t *row = self->rows.at; row < self->rows.at + self->rows.size; row++)
        for (size_t at = table.ends[*row - 1], end = table.ends[*row]; at < end; at++)
            counts[htk_cell_at(table, at)]++;
    return HTK_OK;
}
