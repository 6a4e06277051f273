/* Records the offsets from UTC of a miner's times. The record gives each transaction its local day,
 * and takes a few entries a day at most, however the zones are mixed. */
#include "store/miner.h"

static int64_t day_of(int64_t time, int32_t offset) {
    return htk_floor_divide(htk_wall_time(time, offset), HTK_DAY);
}

/* Returns the time to look up in the record: the stored one, unless that is local already. */
static int64_t recorded_time(const htk_miner *miner, int64_t time) {
    return miner->stream.local ? time : htk_miner_stored_time(miner, time, 0);
}

/* Counts the days that a time is behind the one before it, which has the last offset. */
static int32_t days_back(const htk_miner *miner, int64_t previous, int64_t time, int32_t offset) {
    int32_t current = miner->shifts.at[miner->shifts.size - 1].offset;
    return (int32_t)HTK_MAX(day_of(previous, current) - day_of(time, offset), 0);
}

static htk_status note(htk_miner *miner, int64_t previous, int64_t time, int32_t offset) {
    size_t count = miner->shifts.size;
    if (!count) return HTK_PUSH(miner->budget, miner->shifts, (htk_shift){time, offset, 0});
    htk_shift last = miner->shifts.at[count - 1];
    int64_t day = day_of(time, last.offset);
    int32_t back = days_back(miner, previous, time, offset);
    if (back) {
        int known = last.days_back >= back && day_of(last.from, last.offset) == day;
        return known ? HTK_OK
                     : HTK_PUSH(miner->budget, miner->shifts, (htk_shift){time, last.offset, back});
    }
    int shifts_often = count > 2 && time - miner->shifts.at[count - 2].from < HTK_DAY;
    if (shifts_often && day_of(time, offset) == day) return HTK_OK;
    return HTK_PUSH(miner->budget, miner->shifts, (htk_shift){time, offset, 0});
}

htk_status htk_miner_note_offsets(htk_miner *miner, const int64_t *times, const int32_t *offsets,
                                  size_t rows) {
    size_t before = miner->shifts.size;
    for (size_t i = 0; offsets && i < rows; i++) {
        size_t count = miner->shifts.size;
        if (count && offsets[i] == miner->shifts.at[count - 1].offset) continue;
        int64_t previous = recorded_time(miner, i ? times[i - 1] : miner->state.newest);
        if (note(miner, previous, recorded_time(miner, times[i]), offsets[i]) != HTK_OK) {
            miner->shifts.size = before;
            return HTK_NO_MEMORY;
        }
    }
    return HTK_OK;
}

const htk_shift *htk_miner_shifts(const htk_miner *miner, size_t *count) {
    *count = miner->shifts.size;
    return miner->shifts.at;
}

htk_status htk_join_shifts(htk_miner *miner, const htk_shift *shifts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        htk_shift shift = shifts[i];
        if (!htk_time_fits(shift.from) || !htk_offset_fits(shift.offset) || shift.days_back < 0)
            return HTK_INVALID;
        if (!i && miner->shifts.size)
            shift.days_back = days_back(miner, recorded_time(miner, miner->state.newest),
                                        shift.from, shift.offset);
        if (i || !miner->shifts.size ||
            shift.offset != miner->shifts.at[miner->shifts.size - 1].offset)
            HTK_TRY(HTK_PUSH(miner->budget, miner->shifts, shift));
    }
    return HTK_OK;
}
