/* Sets up a miner, and passes transactions through its open rows into partitions. */
#include "store/miner.h"

/* This is long enough to hide the cost of visiting a partition, and short enough for its bitmaps to
 * stay in cache. It is one less than a power of two, as bit 0 is not used. */
#define DEFAULT_LENGTH 32767
#define SHORTEST_WINDOW_PARTITION 1023
#define FEWEST_IDS_TO_EXPIRE 256
#define LABEL_BYTES 96 /* A label's item and slots take this much. */
#define SHORT_ROW 16
#define MOST_OPEN_IDS ((size_t)1 << 21)

htk_status htk_miner_configure(htk_miner *miner, const htk_engine *engine,
                               const htk_stream *stream) {
    const htk_kernels *kernels = htk_kernels_for(engine->isa);
    if (!kernels || miner->state.transactions || !(engine->forms & HTK_ARRAYS) ||
        engine->partition_length > HTK_MAX_PARTITION_LENGTH)
        return HTK_INVALID;
    if ((stream->max_gap | stream->window_rows | stream->window_time | stream->every) < 0 ||
        (!stream->timed && (stream->window_time || stream->every)) ||
        stream->anchor < -7 * HTK_DAY || stream->anchor > 7 * HTK_DAY)
        return HTK_INVALID;
    miner->kernels = miner->builder.kernels = kernels;
    miner->engine = *engine;
    miner->stream = *stream;
    /* A window forgives a lapse. Buckets are few, and joining them needs their rows whole. */
    if (stream->window_rows || stream->window_time || stream->every) miner->stream.max_gap = 0;
    miner->dropping_gap = engine->keep_bytes ? 0 : miner->stream.max_gap;
    return HTK_OK;
}

htk_status htk_miner_new(htk_budget *budget, const htk_engine *engine, htk_miner **out) {
    htk_miner *miner = *out = htk_owner_new(budget, sizeof *miner);
    if (!miner) return HTK_NO_MEMORY;
    miner->store.budget = miner->builder.budget = miner->budget;
    miner->store.descriptor = -1;
    HTK_TRY(htk_dictionary_init(&miner->dictionary, miner->budget, engine->hash_seed));
    HTK_TRY(htk_miner_configure(miner, engine, &(htk_stream){0}));
    return htk_miner_cover_labels(miner);
}

htk_status htk_miner_restart(htk_miner *miner, uint32_t ids) {
    HTK_TRY(htk_store_expire(&miner->store, miner->store.partitions.size));
    htk_partition_release(miner->budget, &miner->snapshot);
    htk_miner_keep_idle(miner);
    miner->open.ids.size = miner->open.times.size = miner->open.count = miner->newest_row = 0;
    miner->items.size = 0;
    HTK_TRY(HTK_EXTEND(miner->budget, miner->items, ids));
    miner->state = (htk_state){.ids = ids};
    return HTK_OK;
}

const htk_state *htk_miner_state(const htk_miner *miner) { return &miner->state; }

void htk_miner_spill_to(htk_miner *miner, int descriptor) { miner->store.descriptor = descriptor; }

/* ---- Appending ---- */

int64_t htk_miner_stored_time(const htk_miner *miner, int64_t time, int32_t offset) {
    const htk_stream *stream = &miner->stream;
    if (!stream->every) return time;
    int64_t wall = htk_wall_time(time, stream->local ? offset : 0);
    return htk_floor_divide(wall - stream->anchor, stream->every) * stream->every + stream->anchor;
}

static htk_status check_rows(const htk_miner *miner, const uint32_t *ids, size_t id_count,
                             const int64_t *times, size_t rows) {
    uint32_t ends = 0, unknown = 0, limit = miner->state.ids;
    if (id_count > UINT32_MAX) return HTK_NO_MEMORY;
    for (size_t i = 0; i < id_count; i++) {
        ends += ids[i] == HTK_END;
        unknown |= ids[i] >= limit;
    }
    int shaped = ends == rows && ids[id_count - 1] == HTK_END;
    return !shaped || unknown || !times != !miner->stream.timed ? HTK_INVALID : HTK_OK;
}

htk_status htk_miner_check_times(const htk_miner *miner, const int64_t *times,
                                 const int32_t *offsets, size_t rows) {
    int64_t newest = miner->state.transactions ? miner->state.newest : INT64_MIN;
    int64_t last = miner->state.transactions ? miner->state.last : INT64_MIN;
    for (size_t i = 0; i < rows; i++) {
        int32_t offset = offsets ? offsets[i] : 0;
        if (!htk_time_fits(times[i]) || !htk_offset_fits(offset)) return HTK_INVALID;
        int64_t stored = htk_miner_stored_time(miner, times[i], offset);
        if (!htk_time_fits(stored)) return HTK_INVALID;
        if (times[i] < newest) return HTK_TIME_BACKWARDS;
        if (stored < last || (miner->stream.whole_days && times[i] % HTK_DAY))
            return HTK_MIXED_ZONES;
        newest = times[i];
        last = stored;
    }
    return HTK_OK;
}

/* A bucket may gather any number of events, so it must not keep their repeats. */
static htk_status thin_newest_row(htk_miner *miner) {
    uint8_t *seen = htk_allocate_zeroed(miner->budget, miner->state.ids);
    if (!seen) return HTK_NO_MEMORY;
    uint32_t *ids = miner->open.ids.at;
    size_t kept = miner->newest_row;
    for (size_t i = kept; i < miner->open.ids.size; i++) {
        uint32_t id = ids[i];
        ids[kept] = id;
        kept += !seen[id];
        seen[id] = 1;
    }
    miner->open.ids.size = kept;
    htk_release(miner->budget, seen);
    return HTK_OK;
}

static inline htk_status make_room(htk_miner *miner, size_t id_count, size_t rows) {
    htk_rows *open = &miner->open;
    if (miner->stream.every && open->ids.size - miner->newest_row > 2 * (size_t)miner->state.ids)
        HTK_TRY(thin_newest_row(miner));
    HTK_TRY(HTK_RESERVE(miner->budget, open->ids, open->ids.size + id_count + rows + SHORT_ROW));
    return HTK_RESERVE(miner->budget, open->times, miner->stream.timed ? open->count + rows : 0);
}

/* Makes a row of the `length` ids that were written after the open ones. */
static inline void close_row(htk_miner *miner, size_t length, const int64_t *time, int32_t offset) {
    htk_rows *open = &miner->open;
    int64_t stored = time ? htk_miner_stored_time(miner, *time, offset) : 0;
    if (time && *time % HTK_SECOND) miner->state.fractions = 1;
    int merges = miner->stream.every && !miner->stream.apart;
    if (merges && open->count && stored == open->times.at[open->count - 1]) {
        uint32_t *end = open->ids.at + --open->ids.size; /* The bucket goes on. */
        *end = end[length]; /* The order within a row is of no account. */
    } else {
        if (time) open->times.at[open->times.size++] = stored;
        miner->newest_row = open->ids.size;
        open->count++;
    }
    open->ids.size += length;
    open->ids.at[open->ids.size++] = HTK_END;
}

/* Call this after closing rows, the last of them at `time`. */
static inline void update_state(htk_miner *miner, const int64_t *time) {
    const htk_rows *open = &miner->open;
    htk_state *state = &miner->state;
    if (miner->snapshot.memory) htk_partition_release(miner->budget, &miner->snapshot);
    if (time && !state->transactions) state->origin = open->times.at[0];
    state->open_ids = open->ids.size;
    state->transactions = state->finalized + (int64_t)open->count;
    state->newest = time ? *time : state->transactions;
    state->last = time ? open->times.at[open->count - 1] : state->transactions;
    state->appends++;
}

uint32_t *htk_miner_begin_row(htk_miner *miner, size_t most) {
    return make_room(miner, most, 1) == HTK_OK ? miner->open.ids.at + miner->open.ids.size : NULL;
}

htk_status htk_miner_store_row(htk_miner *miner, size_t length, int64_t time, int32_t offset) {
    const int64_t *given = miner->stream.timed ? &time : NULL;
    if (given) HTK_TRY(htk_miner_check_times(miner, given, &offset, 1));
    if (given) HTK_TRY(htk_miner_note_offsets(miner, given, &offset, 1));
    close_row(miner, length, given, offset);
    update_state(miner, given);
    return HTK_OK;
}

htk_status htk_miner_append(htk_miner *miner, const uint32_t *ids, size_t id_count,
                            const int32_t *offsets, const int64_t *times, size_t rows) {
    if (!rows) return id_count ? HTK_INVALID : HTK_OK;
    HTK_TRY(check_rows(miner, ids, id_count, times, rows));
    if (times) HTK_TRY(htk_miner_check_times(miner, times, offsets, rows));
    HTK_TRY(make_room(miner, id_count, rows));
    if (times) HTK_TRY(htk_miner_note_offsets(miner, times, offsets, rows));
    for (size_t row = 0, at = 0; row < rows; row++) {
        uint32_t *out = miner->open.ids.at + miner->open.ids.size;
        size_t length = 0;
        while (ids[at + length] != HTK_END) length++;
        if (length <= SHORT_ROW && at + SHORT_ROW <= id_count) /* A fixed size has no branch. */
            memcpy(out, ids + at, SHORT_ROW * sizeof *ids);
        else if (length)
            memcpy(out, ids + at, length * sizeof *ids);
        close_row(miner, length, times ? times + row : NULL, offsets && times ? offsets[row] : 0);
        at += length + 1;
    }
    update_state(miner, times ? times + rows - 1 : NULL);
    return HTK_OK;
}

/* ---- Finalizing ---- */

htk_blueprint htk_miner_blueprint(const htk_miner *miner, const htk_rows *rows, size_t id_limit) {
    return (htk_blueprint){.ids = rows->ids.at,
                           .id_count = rows->ids.size,
                           .rows = rows->count,
                           .times = miner->stream.timed ? rows->times.at : NULL,
                           .id_limit = (uint32_t)id_limit,
                           .forms = miner->engine.forms,
                           .max_gap = HTK_ATOMIC_LOAD(&miner->dropping_gap)};
}

static void add_columns(htk_miner *miner, const htk_partition *partition,
                        const htk_builder *builder) {
    int64_t shift = miner->stream.timed ? 0 : partition->base;
    for (size_t i = 0; i < builder->columns.size; i++) {
        const htk_column *column = &builder->columns.at[i];
        if (column->id == HTK_IGNORED) continue;
        htk_item *item = &miner->items.at[column->id];
        htk_summary summary = item->summary;
        htk_summary_join(&summary, htk_summary_shifted(column->summary, shift));
        item->summary.support = summary.support;
        item->summary.first = summary.first;
        item->summary.last = summary.last;
        /* Scanners on other threads read this one field. */
        HTK_ATOMIC_STORE(&item->summary.longest, summary.longest);
        if (column->dropped && item->tracking == HTK_TRACKED) {
            item->tracking = HTK_DROPPED;
            item->since = partition->first_time;
        }
    }
}

/* Records a partition whose place in the store is reserved. */
static void commit(htk_miner *miner, htk_partition *partition, const htk_builder *builder) {
    htk_state *state = &miner->state;
    htk_partition_place(partition, state->finalized);
    if (builder) add_columns(miner, partition, builder);
    miner->store.partitions.at[miner->store.partitions.size++] = *partition;
    miner->stored_bytes += partition->bytes;
    partition->memory = NULL;
    state->partitions = miner->store.partitions.size;
    state->finalized += partition->header.length;
}

static int is_small(const htk_miner *miner) {
    const htk_dictionary *dictionary = &miner->dictionary;
    size_t labels = dictionary->records.size * sizeof(uint64_t) + dictionary->labels * LABEL_BYTES;
    return miner->stored_bytes + labels < miner->engine.keep_bytes &&
           htk_budget_used(miner->budget) < htk_budget_limit(miner->budget) / 2;
}

/* A label that first comes later than max_gap into the stream can never be regular. */
static void close_if_late(htk_miner *miner) {
    const htk_state *state = &miner->state;
    if (!is_small(miner)) HTK_ATOMIC_STORE(&miner->dropping_gap, miner->stream.max_gap);
    if (miner->dropping_gap && state->newest - state->origin > miner->dropping_gap)
        htk_miner_stop_admitting(miner);
}

static htk_status reserve_partition(htk_miner *miner) {
    htk_partition_release(miner->budget, &miner->snapshot);
    return HTK_RESERVE(miner->budget, miner->store.partitions, miner->store.partitions.size + 1);
}

htk_status htk_miner_adopt(htk_miner *miner, htk_partition *partition, const htk_builder *builder) {
    HTK_TRY(reserve_partition(miner));
    htk_pool_take(miner->budget, partition->memory);
    htk_state *state = &miner->state;
    const int64_t *times = htk_block_times(htk_partition_block(partition), partition->header);
    for (size_t i = 0; times && !state->fractions && i < partition->header.length; i++)
        state->fractions = times[i] % HTK_SECOND != 0;
    commit(miner, partition, builder);
    if (miner->stream.timed && !state->transactions) state->origin = partition->first_time;
    state->transactions = state->finalized;
    state->newest = state->last = partition->last_time;
    state->appends++;
    close_if_late(miner);
    return HTK_OK;
}

/* Makes partitions of up to `length` open rows, and of about `most_ids`, while `left` rows stay. */
static htk_status finalize(htk_miner *miner, size_t length, size_t most_ids, size_t left) {
    htk_rows *open = &miner->open;
    htk_blueprint rest = htk_miner_blueprint(miner, open, miner->state.ids);
    rest.items = miner->items.at;
    htk_status status = HTK_OK;
    while (rest.rows > left && (rest.rows - left >= length || rest.id_count >= most_ids)) {
        htk_blueprint part = rest;
        part.rows = HTK_MIN(length, rest.rows - left);
        /* Usually the cut is near the end, so look for it from there. */
        if (2 * part.rows > rest.rows)
            for (size_t after = rest.rows - part.rows; after;)
                after -= part.ids[--part.id_count - 1] == HTK_END;
        else
            for (size_t rows = part.id_count = 0; rows < part.rows;)
                rows += part.ids[part.id_count++] == HTK_END;

        htk_partition partition;
        status = reserve_partition(miner);
        if (status == HTK_OK) status = htk_builder_build(&miner->builder, &part, &partition);
        if (status != HTK_OK) break;
        commit(miner, &partition, &miner->builder);
        close_if_late(miner);
        rest.ids += part.id_count;
        rest.id_count -= part.id_count;
        rest.rows -= part.rows;
        if (rest.times) rest.times += part.rows;
    }
    if (rest.rows < open->count) {
        miner->newest_row -= HTK_MIN(miner->newest_row, open->ids.size - rest.id_count);
        memmove(open->ids.at, rest.ids, rest.id_count * sizeof *rest.ids);
        if (rest.times) memmove(open->times.at, rest.times, rest.rows * sizeof *rest.times);
        miner->state.open_ids = open->ids.size = rest.id_count;
        open->count = rest.rows;
        open->times.size = rest.times ? rest.rows : 0;
    }
    return status;
}

htk_status htk_miner_finalize_open(htk_miner *miner) {
    return finalize(miner, HTK_MAX_PARTITION_LENGTH, 0, 0);
}

/* Tells whether the transaction with this tid and time has left the window. */
static int has_left(const htk_miner *miner, int64_t tid, int64_t time) {
    const htk_stream *stream = &miner->stream;
    return (stream->window_rows && miner->state.transactions - tid >= stream->window_rows) ||
           (stream->window_time && miner->state.last - time >= stream->window_time);
}

/* Only a partition can expire. So if most open rows have left the window, they become one. */
static htk_status finalize_departed(htk_miner *miner) {
    const htk_rows *open = &miner->open;
    size_t half = open->count / 2;
    if (!half || open->ids.size < FEWEST_IDS_TO_EXPIRE) return HTK_OK;
    size_t gone = half - 1;
    while (has_left(miner, miner->state.finalized + (int64_t)gone + 1,
                    miner->stream.timed ? open->times.at[gone] : 0))
        gone++; /* The newest row never leaves, so this ends. */
    return gone < half ? HTK_OK : finalize(miner, HTK_MAX_PARTITION_LENGTH, 0, open->count - gone);
}

static htk_status finalize_full(htk_miner *miner) {
    size_t length = miner->engine.partition_length, most_ids = SIZE_MAX;
    if (!length) {
        HTK_TRY(finalize_departed(miner));
        /* Each query transposes the open rows, so under a small window they must be few. */
        int64_t window = miner->stream.window_rows;
        length = miner->stream.window_time ? DEFAULT_LENGTH / 4 : DEFAULT_LENGTH;
        if (window && window / 4 < DEFAULT_LENGTH)
            length = (size_t)HTK_MAX(window / 4, SHORTEST_WINDOW_PARTITION);
        most_ids = HTK_MIN(MOST_OPEN_IDS, htk_budget_limit(miner->budget) / 128);
    }
    return finalize(miner, length, most_ids, miner->stream.every ? 1 : 0);
}

static htk_status expire(htk_miner *miner) {
    htk_state *state = &miner->state;
    int64_t expired = state->expired;
    size_t count = 0;
    for (; count < miner->store.partitions.size; count++) {
        const htk_partition *partition = &miner->store.partitions.at[count];
        int64_t end = partition->base + partition->header.length;
        if (!has_left(miner, end, partition->last_time)) break;
        expired = end;
    }
    HTK_TRY(htk_store_expire(&miner->store, count));
    state->expired = expired;
    state->partitions = miner->store.partitions.size;
    state->sweep_due = expired && miner->dictionary.records.size > miner->sweep_at;
    return HTK_OK;
}

static htk_status spill(htk_miner *miner) {
    htk_status status = htk_store_spill(&miner->store, htk_budget_limit(miner->budget) / 2);
    miner->state.spilled = (uint64_t)miner->store.file_size;
    return status;
}

htk_status htk_miner_settle(htk_miner *miner) {
    HTK_TRY(expire(miner));
    HTK_TRY(spill(miner)); /* This comes first, as finalizing may need the room. */
    HTK_TRY(finalize_full(miner));
    HTK_TRY(expire(miner));
    return spill(miner);
}
