/* Follows one itemset through the stream: for explanations, pictures, and a look at its tidsets. */
#include "count/workbench.h"

struct htk_tracer {
    htk_workbench bench;
    htk_span span;
    size_t count;
    htk_scratch rooms[2], list;
    uint32_t ids[];
};

htk_status htk_tracer_new(const htk_miner *miner, const htk_span *span, const uint32_t *ids,
                          size_t count, htk_tracer **out) {
    htk_tracer *tracer = *out =
        htk_allocate_zeroed(miner->budget, sizeof *tracer + count * sizeof *ids);
    if (!tracer) return HTK_NO_MEMORY;
    tracer->span = *span;
    tracer->count = count;
    for (size_t i = 0; i < count; i++) tracer->ids[i] = ids[i];
    htk_status status = htk_workbench_init(&tracer->bench, miner, tracer->ids, count);
    for (uint32_t i = 0; status == HTK_OK && i < count; i++) {
        if (tracer->bench.wanted[ids[i]]) status = HTK_INVALID; /* a repeat */
        htk_workbench_use(&tracer->bench, i);
    }
    if (status != HTK_OK) {
        htk_tracer_free(tracer);
        *out = NULL;
    }
    return status;
}

void htk_tracer_free(htk_tracer *tracer) {
    if (!tracer) return;
    htk_budget *budget = tracer->bench.miner->budget;
    htk_workbench_release(&tracer->bench);
    HTK_DISCARD(budget, tracer->rooms[0]);
    HTK_DISCARD(budget, tracer->rooms[1]);
    HTK_DISCARD(budget, tracer->list);
    htk_release(budget, tracer);
}

/* Leaves the itemset's tids in tracer->list, as a plain list. */
static htk_status list_tids(htk_tracer *tracer, size_t index, htk_tids *tids) {
    htk_workbench *bench = &tracer->bench;
    const htk_partition *partition = htk_miner_partition(bench->miner, index);
    *tids = (htk_tids){-1, NULL, 0};
    if (!partition || partition->base + partition->header.length <= tracer->span.from)
        return HTK_OK;
    HTK_TRY(htk_workbench_open(bench, partition, tracer->span.from, tracer->span.to, NULL, 0));
    htk_tidset set = bench->range;
    for (uint32_t i = 0; i < tracer->count; i++) {
        HTK_TRY(htk_workbench_intersect(bench, set, i, &tracer->rooms[i % 2], &set));
    }
    HTK_TRY(
        HTK_RESERVE(bench->miner->budget, tracer->list, (set.count + HTK_SLACK) * sizeof(int32_t)));
    int32_t *room = (int32_t *)(void *)tracer->list.at;
    if (set.count)
        memmove(room, htk_tidset_list(bench->kernels, set, room), set.count * sizeof *room);
    *tids = (htk_tids){partition->base, room, set.count};
    return HTK_OK;
}

htk_status htk_tracer_tids(htk_tracer *tracer, size_t partition, htk_tids *tids) {
    HTK_TRY(list_tids(tracer, partition, tids));
    uint32_t forms = tracer->bench.miner->engine.forms;
    tids->size = htk_tidset_encode((int32_t *)(void *)tracer->list.at, tids->size, forms).size;
    return HTK_OK;
}

static inline void note_gap(htk_trace *trace, htk_gap gap) {
    size_t at = trace->gap_count;
    for (; at && trace->gaps[at - 1].end - trace->gaps[at - 1].begin < gap.end - gap.begin; at--)
        if (at < trace->gap_room) trace->gaps[at] = trace->gaps[at - 1];
    if (at < trace->gap_room) trace->gaps[at] = gap;
    trace->gap_count += trace->gap_count < trace->gap_room;
}

htk_status htk_tracer_follow(htk_tracer *tracer, size_t partition, htk_trace *trace) {
    htk_tids tids;
    HTK_TRY(list_tids(tracer, partition, &tids));
    double ticks = (double)HTK_MAX(trace->end - trace->start, 1);
    for (size_t i = 0; i < tids.size; i++) {
        int64_t time = htk_clock_time(tracer->bench.view.clock, tids.tids[i]);
        if (time < trace->start || time > trace->end) return HTK_INVALID;
        note_gap(trace,
                 (htk_gap){trace->summary.support ? trace->summary.last : trace->start, time});
        htk_summary_add(&trace->summary, time);
        double before =
            (double)HTK_MAX(time - trace->start - 1, 0); /* a bin leaves out its start */
        size_t bin = (size_t)(before * (double)trace->bin_count / ticks);
        if (trace->bin_count) trace->bins[HTK_MIN(bin, trace->bin_count - 1)]++;
    }
    return HTK_OK;
}
