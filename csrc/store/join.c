/* Appends another miner's content, which may come from an untrusted file. */
#include "store/miner.h"

const htk_item *htk_miner_items(const htk_miner *miner) { return miner->items.at; }

const uint32_t *htk_miner_open_rows(const htk_miner *miner, const int64_t **times) {
    *times = miner->open.times.at;
    return miner->open.ids.at;
}

size_t htk_miner_partition_size(const htk_miner *miner, size_t index) {
    return miner->store.partitions.at[index].bytes;
}

htk_status htk_miner_partition_copy(const htk_miner *miner, size_t index, void *bytes) {
    const htk_partition *partition = &miner->store.partitions.at[index];
    return htk_store_read(&miner->store, partition, 0, partition->bytes, bytes);
}

/* Moves one of the later miner's times to our clock. Returns whether it fits. */
static int convert_time(const htk_miner *miner, const htk_join *join, int64_t *time) {
    if (!miner->stream.timed) {
        if (*time < 0 || *time > join->later.transactions) return 0;
        *time += join->shift;
        return 1;
    }
    int64_t most = HTK_MAX_TIME / join->time_scale;
    if (*time > most || *time < -most) return 0;
    *time *= join->time_scale;
    return 1;
}

/* The later miner ignored labels, so of those that it does not know, nothing more is certain. */
static htk_status mark_unknown(htk_miner *miner, const htk_join *join) {
    uint8_t *shared = htk_allocate_zeroed(miner->budget, miner->state.ids);
    if (!shared) return HTK_NO_MEMORY;
    for (size_t i = 0; i < join->later.ids; i++) shared[join->ids[i]] = 1;
    for (size_t id = HTK_FIRST_ID; id < miner->state.ids; id++) {
        htk_item *item = &miner->items.at[id];
        if (shared[id]) continue;
        if (item->tracking == HTK_TRACKED) item->since = miner->state.newest;
        item->tracking = HTK_UNKNOWN;
    }
    htk_release(miner->budget, shared);
    return HTK_OK;
}

/* The later miner's window has moved, so all that we hold has left ours. */
static htk_status skip_expired(htk_miner *miner, int64_t count) {
    htk_state *state = &miner->state;
    if (!miner->stream.window_rows && !miner->stream.window_time) return HTK_INVALID;
    HTK_TRY(htk_miner_finalize_open(miner));
    HTK_TRY(htk_store_expire(&miner->store, miner->store.partitions.size));
    state->partitions = 0;
    state->transactions += count;
    state->expired = state->finalized = state->transactions;
    return HTK_OK;
}

htk_status htk_join_begin(htk_miner *miner, htk_join *join) {
    const htk_state *later = &join->later;
    htk_state *state = &miner->state;
    join->shift = state->transactions;
    if (later->expired < 0 || later->expired > later->finalized ||
        later->finalized > later->transactions ||
        later->transactions > HTK_MAX_TIME / 4 - state->transactions || join->time_scale < 1 ||
        later->ids < HTK_FIRST_ID || join->ids[HTK_END] != HTK_END)
        return HTK_INVALID;
    for (size_t i = 1; i < later->ids; i++)
        if (join->ids[i] == HTK_END || join->ids[i] >= state->ids) return HTK_INVALID;

    int64_t origin = later->origin, closed_at = later->closed_at;
    if (!convert_time(miner, join, &origin) || !convert_time(miner, join, &closed_at))
        return HTK_INVALID;
    state->fractions |= later->fractions && join->time_scale == 1;
    int64_t expired = later->expired;
    if (miner->stream.timed && later->transactions) {
        if (miner->stream.every && miner->open.count) {
            state->newest = state->last; /* The later miner's rows come as their buckets. */
            if (state->newest == origin) expired--; /* We have counted its first bucket. */
        }
        if (!state->transactions) state->origin = state->newest = state->last = origin;
        if (origin < state->newest) return HTK_TIME_BACKWARDS;
    }
    if (later->closed) {
        HTK_TRY(mark_unknown(miner, join));
        if (!state->closed) state->closed_at = closed_at;
        state->closed = 1;
    }
    if (later->expired) return skip_expired(miner, expired);
    return later->partitions && !miner->stream.every ? htk_miner_finalize_open(miner) : HTK_OK;
}

htk_status htk_join_items(htk_miner *miner, const htk_join *join, const htk_item *items,
                          uint32_t first, uint32_t count) {
    if (first > join->later.ids || count > join->later.ids - first) return HTK_INVALID;
    /* In these cases the items are worked out from the rows. */
    if (!join->later.partitions || join->later.expired || miner->stream.every) return HTK_OK;
    for (uint32_t i = 0; i < count; i++) {
        htk_item later = items[i];
        htk_item *item = &miner->items.at[join->ids[first + i]];
        htk_summary *summary = &later.summary;
        if (join->ids[first + i] == HTK_IGNORED) continue;
        if (summary->support < 0 || summary->support > join->later.finalized ||
            item->summary.support > join->shift || summary->longest < 0 ||
            summary->longest > 2 * (HTK_MAX_TIME / join->time_scale) ||
            later.tracking < HTK_TRACKED || later.tracking > HTK_UNKNOWN ||
            !convert_time(miner, join, &summary->first) ||
            !convert_time(miner, join, &summary->last) || !convert_time(miner, join, &later.since))
            return HTK_INVALID;
        summary->longest *= join->time_scale;
        htk_summary_join(&item->summary, *summary);
        if (item->tracking == HTK_TRACKED) item->since = later.tracking ? later.since : 0;
        item->tracking = HTK_MAX(item->tracking, later.tracking);
    }
    return HTK_OK;
}

/* Under `every` the first row may belong to our last bucket, so the partition goes in as rows. */
static htk_status append_as_rows(htk_budget *pool, htk_miner *miner,
                                 const htk_partition *partition) {
    char *block = htk_partition_block(partition);
    const htk_entry *directory = htk_block_directory(block);
    size_t length = partition->header.length, total = 0;
    for (size_t i = 0; i < partition->header.entries; i++) total += directory[i].count;
    if (total > UINT32_MAX) return HTK_NO_MEMORY;
    uint32_t *ids = htk_allocate_zeroed(pool, (total + length + 2) * sizeof *ids);
    if (!ids) return HTK_NO_MEMORY;
    HTK_TRY(htk_transpose(pool, miner->kernels, block, NULL, SIZE_MAX, &(htk_transposing){0},
                          (htk_row_table){ids + total + 1, ids, sizeof *ids}, 0));
    /* Each row starts with HTK_END, which so closes the one before it. A zero follows the last. */
    return htk_miner_append(miner, ids + 1, total, NULL, htk_block_times(block, partition->header),
                            length);
}

static htk_status take_partition(htk_budget *pool, htk_miner *miner, const htk_join *join,
                                 const void *bytes, size_t size) {
    htk_partition partition;
    HTK_TRY(htk_partition_allocate(pool, &partition, size));
    char *block = memcpy(htk_partition_block(&partition), bytes, size);
    if (!htk_partition_valid(miner->kernels, &partition, join->later.ids) ||
        !partition.header.timed != !miner->stream.timed)
        return HTK_INVALID;
    htk_entry *directory = htk_block_directory(block);
    for (size_t i = 0; i < partition.header.entries; i++)
        directory[i].id = join->ids[directory[i].id];
    int64_t *times = htk_block_times(block, partition.header);
    for (size_t i = 0; times && i < partition.header.length; i++)
        if (!convert_time(miner, join, &times[i]) || (i && times[i] < times[i - 1]))
            return HTK_INVALID;

    if (miner->stream.every) return append_as_rows(pool, miner, &partition);
    if (miner->open.count || (times && times[0] < miner->state.newest)) return HTK_INVALID;
    return htk_miner_adopt(miner, &partition, NULL);
}

htk_status htk_join_partition(htk_miner *miner, const htk_join *join, const void *bytes,
                              size_t size) {
    htk_budget **pool = htk_owner_new(miner->budget, sizeof *pool);
    htk_status status = pool ? take_partition(*pool, miner, join, bytes, size) : HTK_NO_MEMORY;
    htk_free(pool);
    return status;
}

htk_status htk_join_rows(htk_miner *miner, const htk_join *join, uint32_t *ids, size_t id_count,
                         int64_t *times, size_t rows) {
    if (rows > id_count || (rows && !times != !miner->stream.timed)) return HTK_INVALID;
    for (size_t i = 0; i < id_count; i++) {
        if (ids[i] >= join->later.ids) return HTK_INVALID;
        ids[i] = join->ids[ids[i]];
    }
    for (size_t i = 0; times && i < rows; i++)
        if (!convert_time(miner, join, &times[i])) return HTK_INVALID;
    HTK_TRY(htk_miner_append(miner, ids, id_count, NULL, times, rows));

    htk_state *state = &miner->state;
    int64_t gained = state->transactions - join->shift, newest = join->later.newest;
    int shared_bucket = miner->stream.every && gained == join->later.transactions - 1;
    if (gained != join->later.transactions && !shared_bucket) return HTK_INVALID;
    if (!miner->stream.every || !join->later.transactions) return HTK_OK;
    /* Rows hold floored times, but the next one is checked against the last as it was given. */
    if (!convert_time(miner, join, &newest) || !rows ||
        newest < state->last - (miner->stream.local ? HTK_DAY : 0))
        return HTK_INVALID;
    state->newest = newest;
    return HTK_OK;
}
