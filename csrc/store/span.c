/* Gives what a query sees of a miner: the span of transactions, their partitions, and the items. */
#include "store/measure.h"
#include "store/miner.h"

const htk_partition *htk_miner_partition(const htk_miner *miner, size_t index) {
    if (index < miner->store.partitions.size) return &miner->store.partitions.at[index];
    return index == miner->store.partitions.size && miner->snapshot.memory ? &miner->snapshot
                                                                           : NULL;
}

size_t htk_miner_partition_after(const htk_miner *miner, int64_t from) {
    const htk_partition *stored = miner->store.partitions.at;
    size_t count = miner->store.partitions.size;
    if (!count || from >= miner->state.finalized) return count;
    return htk_last_up_to(&stored->base, sizeof *stored, count, from);
}

int64_t htk_miner_boundary_near(const htk_miner *miner, int64_t tid) {
    const htk_partition *partition =
        htk_miner_partition(miner, htk_miner_partition_after(miner, tid));
    if (!partition) return tid;
    return partition->base +
           (tid - partition->base > partition->header.length / 2 ? partition->header.length : 0);
}

static htk_status take_snapshot(htk_miner *miner) {
    if (miner->snapshot.memory || !miner->open.count) return HTK_OK;
    htk_blueprint blueprint = htk_miner_blueprint(miner, &miner->open, miner->state.ids);
    blueprint.max_gap = 0; /* It is not kept, so dropping items would gain nothing. */
    HTK_TRY(htk_builder_build(&miner->builder, &blueprint, &miner->snapshot));
    htk_partition_place(&miner->snapshot, miner->state.finalized);
    return HTK_OK;
}

static htk_status read_times(const htk_miner *miner, int64_t tid, size_t count, int64_t *times) {
    const htk_partition *partition =
        htk_miner_partition(miner, htk_miner_partition_after(miner, tid - 1));
    size_t offset = sizeof partition->header + partition->header.entries * sizeof(htk_entry) +
                    (size_t)(tid - partition->base - 1) * sizeof *times;
    return htk_store_read(&miner->store, partition, offset, count * sizeof *times, (char *)times);
}

htk_status htk_miner_time_of(const htk_miner *miner, int64_t tid, int64_t *time) {
    return read_times(miner, tid, 1, time);
}

htk_status htk_miner_prepare(htk_miner *miner, htk_span *span) {
    HTK_TRY(htk_miner_cover_labels(miner));
    HTK_TRY(take_snapshot(miner));
    htk_miner_keep_idle(miner);
    const htk_stream *stream = &miner->stream;
    int64_t from = miner->state.expired, to = miner->state.transactions;
    if (stream->window_rows) from = HTK_MAX(from, to - stream->window_rows);
    *span = (htk_span){from, to, from, to};
    if (!stream->timed || from == to) return HTK_OK;

    HTK_TRY(htk_miner_time_of(miner, to, &span->end));
    for (int64_t inside = to - 1; stream->window_time && span->from < inside;) {
        int64_t middle = span->from + (inside - span->from) / 2, time;
        HTK_TRY(htk_miner_time_of(miner, middle + 1, &time));
        if (span->end - time >= stream->window_time)
            span->from = middle + 1;
        else
            inside = middle;
    }
    return htk_miner_time_of(miner, span->from + 1, &span->start);
}

void htk_miner_keep_idle(htk_miner *miner) { miner->store.steps.calendar = NULL; }

htk_status htk_miner_skip_idle(htk_miner *miner, const htk_span *span, const htk_calendar *calendar,
                               int64_t *number) {
    if (!miner->stream.timed || calendar->step < 1) return HTK_INVALID;
    htk_steps steps = {calendar, span->from, NULL, 0};
    HTK_VECTOR(int64_t) dates = {0};
    htk_status status = HTK_OK;
    htk_partition *partition;
    for (size_t first = htk_miner_partition_after(miner, span->from), i = first;
         (partition = (htk_partition *)htk_miner_partition(miner, i)); i++) {
        status = HTK_RESERVE(miner->budget, dates, partition->header.length);
        if (status == HTK_OK)
            status = read_times(miner, partition->base + 1, partition->header.length, dates.at);
        if (status != HTK_OK) break;
        int goes_on = i > first &&
                      htk_calendar_step(calendar, partition->first_time) ==
                          htk_calendar_step(calendar, htk_miner_partition(miner, i - 1)->last_time);
        partition->first_step = goes_on ? *number : *number + 1;
        *number = htk_number_steps(steps, partition, dates.at, NULL);
    }
    HTK_DISCARD(miner->budget, dates);
    if (status == HTK_OK && *number > HTK_NO_LIMIT / calendar->step) return HTK_INVALID;
    if (status == HTK_OK) miner->store.steps = steps;
    return status;
}

/* Adds the local tids past `after` to the tally of each item that is not `complete`. */
static void measure_view(const htk_miner *miner, const htk_criterion *criterion,
                         const htk_view *view, int64_t after, int32_t *room,
                         const uint8_t *complete, int64_t *items) {
    size_t width = htk_tally_width(criterion);
    for (size_t i = 0; i < view->entries; i++) {
        if (complete[view->directory[i].id]) continue;
        htk_tally *item = htk_tally_at(items, width, view->directory[i].id);
        htk_tidset set = htk_block_tidset(view->block, view->directory[i]);
        if (item->given_up) continue;
        if (after > 0) {
            const int32_t *tids = htk_tidset_list(miner->kernels, set, room);
            size_t skipped = 0;
            while (skipped < set.count && tids[skipped] <= after) skipped++;
            set = htk_tidset_normal(tids + skipped, set.count - skipped);
        }
        htk_measure(miner->kernels, criterion, item, set, view->clock, 0);
    }
}

static htk_status measure_items(htk_budget *pool, const htk_miner *miner, const htk_span *span,
                                const htk_criterion *criterion, int summarized, int64_t *items) {
    /* An item needs measuring if it has no summary, or one that lapses but does not yet fail. */
    HTK_VECTOR(uint8_t) complete = {0};
    HTK_TRY(HTK_EXTEND(pool, complete, miner->state.ids));
    size_t width = htk_tally_width(criterion);
    for (size_t id = 0; summarized && id < miner->state.ids; id++)
        complete.at[id] = (uint8_t)htk_tally_complete(criterion, htk_tally_at(items, width, id));
    htk_view view = {0};
    HTK_VECTOR(int32_t) room = {0};
    const htk_partition *partition;
    for (size_t i = htk_miner_partition_after(miner, span->from);
         (partition = htk_miner_partition(miner, i)); i++) {
        int64_t after = span->from - partition->base;
        HTK_TRY(htk_view_open(pool, &view, &miner->store, partition, NULL));
        if (after > 0) HTK_TRY(HTK_RESERVE(pool, room, view.length + HTK_SLACK));
        measure_view(miner, criterion, &view, after, room.at, complete.at, items);
    }
    return HTK_OK;
}

static void copy_summaries(const htk_miner *miner, size_t width, int64_t *items) {
    for (size_t id = 0; id < miner->state.ids; id++)
        htk_tally_at(items, width, id)->seen = miner->items.at[id].summary;
    int64_t shift = miner->stream.timed ? 0 : miner->state.finalized;
    for (size_t i = 0; miner->snapshot.memory && i < miner->builder.columns.size; i++) {
        const htk_column *column = &miner->builder.columns.at[i];
        htk_summary_join(&htk_tally_at(items, width, column->id)->seen,
                         htk_summary_shifted(column->summary, shift));
    }
}

htk_status htk_miner_tally(const htk_miner *miner, const htk_span *span,
                           const htk_criterion *criterion, int64_t *items) {
    size_t width = htk_tally_width(criterion), bytes = width * sizeof *items;
    memset(items, 0, miner->state.ids * bytes);
    /* A stored summary cannot be cut at a window's start, and knows no lapses or idle steps. */
    int summarized = !span->from && !miner->store.steps.calendar;
    int stored = summarized && !htk_minds_lapses(criterion);
    if (summarized) copy_summaries(miner, width, items);
    if (!stored) {
        htk_budget **pool = htk_owner_new(miner->budget, sizeof *pool);
        if (!pool) return HTK_NO_MEMORY;
        htk_status status = measure_items(*pool, miner, span, criterion, summarized, items);
        htk_free(pool);
        HTK_TRY(status);
    }
    for (size_t id = 0; id < miner->state.ids; id++) {
        int64_t tracking = miner->items.at[id].tracking;
        if (id == HTK_IGNORED || (tracking != HTK_TRACKED && !stored) || tracking == HTK_UNKNOWN) {
            memset(items + id * width, 0, bytes);
            htk_tally_at(items, width, id)->given_up = 1;
        }
    }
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
