/* In a miner's hold, rows of ids wait until no earlier one is expected. */
#include "store/miner.h"

void htk_miner_use_hold(htk_miner *miner, htk_hold *hold, int64_t scale) {
    miner->hold = hold;
    miner->hold_scale = scale;
}

htk_status htk_miner_release_held(htk_miner *miner) {
    for (const htk_held_row *row; (row = htk_hold_peek(miner->hold)); htk_hold_pop(miner->hold)) {
        size_t length = row->size / sizeof(uint32_t);
        uint32_t *ids = htk_miner_begin_row(miner, length);
        if (!ids) return HTK_NO_MEMORY;
        memcpy(ids, row->text, row->size);
        int64_t time = miner->hold_scale == 1 ? row->time : row->time / HTK_SECOND;
        HTK_TRY(htk_miner_store_row(miner, length, time, (int32_t)row->offset));
    }
    return HTK_OK;
}

htk_status htk_miner_hold_row(htk_miner *miner, const uint32_t *ids, size_t length, int64_t time,
                              int32_t offset) {
    htk_int128 scaled = (htk_int128)time * miner->hold_scale;
    if (scaled > HTK_MAX_TIME || scaled < -HTK_MAX_TIME) return HTK_INVALID;
    HTK_TRY(htk_hold_put(miner->hold, (int64_t)scaled, offset, (const char *)ids,
                         length * sizeof *ids));
    miner->state.appends++;
    return HTK_OK;
}

htk_status htk_miner_end_row(htk_miner *miner, size_t length, int64_t time, int32_t offset) {
    if (!miner->hold) return htk_miner_store_row(miner, length, time, offset);
    /* This row is in once it is held. So a failure to store others shows at the next, which is left
     * out, and whose caller then learns the cause from htk_miner_release_held. */
    if (htk_hold_peek(miner->hold)) return HTK_INVALID;
    HTK_TRY(
        htk_miner_hold_row(miner, miner->open.ids.at + miner->open.ids.size, length, time, offset));
    htk_miner_release_held(miner);
    return HTK_OK;
}
