/* A batch through a hold, and out as another batch. */
#include "order/hold.h"

static htk_status write_ready(htk_hold *hold) {
    for (const htk_held_row *row; (row = htk_hold_peek(hold)); htk_hold_pop(hold)) {
        size_t size = hold->lines.size, count = hold->times.size;
        HTK_TRY(HTK_RESERVE(hold->budget, hold->lines, size + row->size + 1));
        HTK_TRY(HTK_RESERVE(hold->budget, hold->times, count + 1));
        HTK_TRY(HTK_RESERVE(hold->budget, hold->offsets, count + 1));
        memcpy(hold->lines.at + size, row->text, row->size);
        hold->lines.at[size + row->size] = '\n';
        hold->lines.size += row->size + 1;
        hold->offsets.at[count] = (int32_t)row->offset;
        hold->times.at[hold->times.size++] = row->time;
    }
    return HTK_OK;
}

htk_status htk_hold_sort(htk_hold *hold, htk_timed_rows *rows, htk_timed_rows *ready) {
    hold->lines.size = hold->times.size = 0;
    htk_status status = write_ready(hold);
    while (status == HTK_OK && rows->count) {
        status = htk_hold_put_first(hold, rows);
        if (status == HTK_OK) status = write_ready(hold);
    }
    *ready = (htk_timed_rows){hold->times.size, hold->times.at, hold->offsets.at, hold->lines.at,
                              hold->lines.size};
    return status;
}
