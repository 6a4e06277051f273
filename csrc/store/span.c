/* What a query sees of a miner: the span of transactions, their partitions, and the items. */
#include "store/miner.h"

const htk_partition *htk_miner_partition(const htk_miner *miner, size_t index) {
    if (index < miner->store.partitions.size) return &miner->store.partitions.at[index];
    return index == miner->store.partitions.size && miner->snapshot.memory ? &miner->snapshot
                                                                           : NULL;
}

size_t htk_miner_partition_after(const htk_miner *miner, int64_t from) {
    size_t low = 0, high = miner->store.partitions.size;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const htk_partition *partition = &miner->store.partitions.at[middle];
        if (partition->base + partition->header.length <= from)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t htk_miner_boundary_near(const htk_miner *miner, int64_t tid) {
    const htk_partition *partition =
        htk_miner_partition(miner, htk_miner_partition_after(miner, tid));
    if (!partition) return tid;
    return partition->base +
           (tid - partition->base > partition->header.length / 2 ? partition->header.length : 0);
}

htk_tidset htk_partition_range(const htk_partition *partition, int64_t from, int64_t to,
                               int32_t room[2]) {
    from = HTK_MAX(from - partition->base, 0);
    to = HTK_MIN(to - partition->base, (int64_t)partition->header.length);
    return from < to ? htk_tidset_range(room, (uint32_t)from, (uint32_t)to) : HTK_EMPTY_TIDSET;
}

static htk_status take_snapshot(htk_miner *miner) {
    if (miner->snapshot.memory || !miner->open.count) return HTK_OK;
    htk_blueprint blueprint = htk_miner_blueprint(miner, &miner->open);
    blueprint.id_limit = miner->state.ids;
    blueprint.max_gap = 0; /* it is not kept, so dropping items would gain nothing */
    HTK_TRY(htk_builder_build(&miner->builder, &blueprint, &miner->snapshot));
    htk_partition_place(&miner->snapshot, miner->state.finalized);
    return HTK_OK;
}

static htk_status time_of(const htk_miner *miner, int64_t tid, int64_t *time) {
    const htk_partition *partition =
        htk_miner_partition(miner, htk_miner_partition_after(miner, tid - 1));
    size_t offset = sizeof partition->header + partition->header.entries * sizeof(htk_entry) +
                    (size_t)(tid - partition->base - 1) * sizeof *time;
    return htk_store_read(&miner->store, partition, offset, sizeof *time, (char *)time);
}

htk_status htk_miner_prepare(htk_miner *miner, htk_span *span) {
    HTK_TRY(htk_miner_cover_labels(miner));
    HTK_TRY(take_snapshot(miner));
    const htk_stream *stream = &miner->stream;
    int64_t from = miner->state.expired, to = miner->state.transactions;
    if (stream->window_rows) from = HTK_MAX(from, to - stream->window_rows);
    *span = (htk_span){from, to, from, to};
    if (!stream->timed || from == to) return HTK_OK;

    HTK_TRY(time_of(miner, to, &span->end));
    for (int64_t inside = to - 1; stream->window_time && span->from < inside;) {
        int64_t middle = span->from + (inside - span->from) / 2, time;
        HTK_TRY(time_of(miner, middle + 1, &time));
        if (span->end - time >= stream->window_time)
            span->from = middle + 1;
        else
            inside = middle;
    }
    return time_of(miner, span->from + 1, &span->start);
}

/* Adds a partition's part of the span to every item's summary. */
static void summarize_view(const htk_miner *miner, const htk_view *view, htk_tidset range,
                           int32_t *room, htk_summary *items) {
    int32_t first = *(const int32_t *)range.data;
    for (size_t i = 0; i < view->entries; i++) {
        htk_tidset set = htk_block_tidset(view->block, view->directory[i]);
        if (range.count < view->length) {
            const int32_t *tids = htk_tidset_list(miner->kernels, set, room);
            size_t skipped = 0;
            while (skipped < set.count && tids[skipped] < first) skipped++;
            set = htk_tidset_normal(tids + skipped, set.count - skipped);
        }
        htk_summary *item = &items[view->directory[i].id];
        htk_summary_join(item,
                         htk_tidset_summarize(miner->kernels, set, view->clock, item->longest));
    }
}

/* A window's start moves, and a summary cannot be cut, so they are made anew. */
static htk_status summarize_window(const htk_miner *miner, const htk_span *span,
                                   htk_summary *items) {
    htk_view view = {0};
    HTK_VECTOR(int32_t) room = {0};
    htk_status status = HTK_OK;
    const htk_partition *partition;
    for (size_t i = htk_miner_partition_after(miner, span->from);
         status == HTK_OK && (partition = htk_miner_partition(miner, i)); i++) {
        int32_t ends[2];
        htk_tidset range = htk_partition_range(partition, span->from, span->to, ends);
        status = htk_view_open(&view, &miner->store, partition, NULL);
        if (status == HTK_OK && range.count < view.length)
            status = HTK_RESERVE(miner->budget, room, view.length + HTK_SLACK);
        if (status == HTK_OK && range.count) summarize_view(miner, &view, range, room.at, items);
    }
    HTK_DISCARD(miner->budget, view.buffer);
    HTK_DISCARD(miner->budget, room);
    return status;
}

htk_status htk_miner_summarize(const htk_miner *miner, const htk_span *span, htk_summary *items) {
    if (span->from) {
        memset(items, 0, miner->state.ids * sizeof *items);
        HTK_TRY(summarize_window(miner, span, items));
    } else {
        for (size_t id = 0; id < miner->state.ids; id++) items[id] = miner->items.at[id].summary;
        int64_t shift = miner->stream.timed ? 0 : miner->state.finalized;
        for (size_t i = 0; miner->snapshot.memory && i < miner->builder.columns.size; i++) {
            const htk_column *column = &miner->builder.columns.at[i];
            htk_summary_join(&items[column->id], htk_summary_shifted(column->summary, shift));
        }
        for (size_t id = 0; id < miner->state.ids; id++)
            if (miner->items.at[id].tracking == HTK_UNKNOWN) items[id].support = 0;
    }
    items[HTK_IGNORED] = (htk_summary){0, 0, 0, 0};
    return HTK_OK;
}

void htk_miner_storage(const htk_miner *miner, htk_storage *storage) {
    *storage = (htk_storage){0, 0, 0};
    const htk_partition *partition;
    for (size_t i = 0; (partition = htk_miner_partition(miner, i)); i++) {
        storage->normal_ints += partition->storage.normal_ints;
        storage->interval_ints += partition->storage.interval_ints;
        storage->bitmap_bytes += partition->storage.bitmap_bytes;
    }
}
