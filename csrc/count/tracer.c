/* A tracer follows itemsets through the stream, for explanations, pictures, spells and tidsets. */
#include "base/period.h"
#include "count/workbench.h"
#include "store/measure.h"

struct htk_tracer {
    htk_workbench bench;
    htk_span span;
    int64_t shift;
    size_t count;
    htk_scratch rooms[2];
    HTK_VECTOR(int32_t) list;
    uint32_t ids[];
};

htk_status htk_tracer_new(const htk_miner *miner, const htk_span *span, const uint32_t *ids,
                          size_t count, int64_t shift, htk_tracer **out) {
    htk_tracer *tracer = *out = htk_owner_new(miner->budget, sizeof *tracer + count * sizeof *ids);
    if (!tracer) return HTK_NO_MEMORY;
    tracer->span = *span;
    tracer->shift = shift;
    tracer->count = count;
    for (size_t i = 0; i < count; i++) tracer->ids[i] = ids[i];
    HTK_TRY(htk_workbench_init(&tracer->bench, miner, tracer->ids, count));
    for (uint32_t i = 0; i < count; i++) {
        if (tracer->bench.wanted[ids[i]]) return HTK_INVALID; /* The id is repeated. */
        htk_workbench_use(&tracer->bench, i);
    }
    return HTK_OK;
}

static int is_in_span(const htk_tracer *tracer, const htk_partition *partition) {
    return partition && partition->base + partition->header.length > tracer->span.from &&
           partition->base < tracer->span.to;
}

static htk_status open_partition(htk_tracer *tracer, const htk_partition *partition) {
    htk_workbench *bench = &tracer->bench;
    HTK_TRY(htk_workbench_open(bench, partition, tracer->span.from, tracer->span.to));
    bench->view.clock.base += tracer->shift;
    bench->view.dates.base += tracer->shift;
    return HTK_OK;
}

/* `items` is NULL for the first `length`. */
static htk_status intersect(htk_tracer *tracer, const uint32_t *items, size_t length,
                            htk_tidset *set) {
    *set = tracer->bench.range;
    for (uint32_t i = 0; i < length; i++)
        HTK_TRY(htk_workbench_intersect(&tracer->bench, *set, items ? items[i] : i,
                                        &tracer->rooms[i % 2], set));
    return HTK_OK;
}

/* Leaves an itemset's tids in the open partition in tracer->list, as a plain list. */
static htk_status list_itemset(htk_tracer *tracer, const uint32_t *items, size_t length,
                               htk_tids *tids) {
    htk_workbench *bench = &tracer->bench;
    htk_tidset set;
    HTK_TRY(intersect(tracer, items, length, &set));
    HTK_TRY(HTK_RESERVE(bench->budget, tracer->list, set.count + HTK_SLACK));
    int32_t *room = tracer->list.at;
    if (set.count)
        memmove(room, htk_tidset_list(bench->kernels, set, room), set.count * sizeof *room);
    tids->tids = room;
    tids->size = set.count;
    return HTK_OK;
}

/* Does so for the itemset of all ids. */
static htk_status list_tids(htk_tracer *tracer, size_t index, htk_tids *tids) {
    const htk_partition *partition = htk_miner_partition(tracer->bench.miner, index);
    *tids = (htk_tids){-1, NULL, 0};
    if (!is_in_span(tracer, partition)) return HTK_OK;
    tids->base = partition->base;
    HTK_TRY(open_partition(tracer, partition));
    return list_itemset(tracer, NULL, tracer->count, tids);
}

htk_status htk_tracer_tids(htk_tracer *tracer, size_t partition, htk_tids *tids) {
    HTK_TRY(list_tids(tracer, partition, tids));
    uint32_t forms = tracer->bench.miner->engine.forms;
    tids->size = htk_tidset_encode(tracer->list.at, tids->size, forms).size;
    return HTK_OK;
}

static inline void note_gap(htk_trace *trace, htk_gap *gaps, htk_gap gap) {
    int64_t at = trace->gap_count;
    for (; at && gaps[at - 1].length < gap.length; at--)
        if (at < trace->gap_room) gaps[at] = gaps[at - 1];
    if (at < trace->gap_room) gaps[at] = gap;
    if (trace->gap_count < trace->gap_room) trace->gap_count++;
}

htk_status htk_tracer_follow(htk_tracer *tracer, size_t partition, htk_trace *trace, htk_gap *gaps,
                             int64_t *bins) {
    const htk_view *view = &tracer->bench.view;
    htk_tids tids;
    HTK_TRY(list_tids(tracer, partition, &tids));
    double ticks = (double)HTK_MAX(trace->end - trace->start, 1);
    for (size_t i = 0; i < tids.size; i++) {
        int64_t time = htk_clock_time(view->clock, tids.tids[i]);
        int64_t date = htk_clock_time(view->dates, tids.tids[i]);
        if (date < trace->start || date > trace->end) return HTK_INVALID;
        note_gap(trace, gaps, (htk_gap){time - trace->last_time, trace->last_date, date});
        if (!trace->support++)
            trace->first_date = date;
        else if (time > trace->last_time)
            trace->shortest = HTK_MIN(trace->shortest, time - trace->last_time);
        trace->last_time = time;
        trace->last_date = date;
        double before = (double)HTK_MAX(date - trace->start - 1, 0); /* A bin lacks its start. */
        int64_t bin = (int64_t)(before * (double)trace->bin_count / ticks);
        if (trace->bin_count) bins[HTK_MIN(bin, trace->bin_count - 1)]++;
    }
    return HTK_OK;
}

htk_status htk_tracer_sieve(htk_tracer *tracer, size_t partition, htk_sieve *sieve) {
    htk_tids tids;
    HTK_TRY(list_tids(tracer, partition, &tids));
    htk_sieve_add(sieve, tracer->bench.view.clock, tids.tids, tids.size);
    return HTK_OK;
}

/* The run that is under way is kept in the next spell's place, and stays there if it is one. */
static htk_spell *add_to_spells(const htk_workbench *bench, const htk_criterion *criterion,
                                htk_tidset set, htk_spell *run, const htk_spell *end) {
    const htk_view *view = &bench->view;
    htk_pieces pieces = {bench->kernels, set, view->clock, .max_gap = criterion->max_gap};
    while (run < end && htk_next_piece(&pieces)) {
        int64_t time = htk_clock_time(view->clock, pieces.first);
        if (!run->count || time - run->last_time > criterion->max_gap) {
            if (htk_is_spell(criterion, run->count, run->last_time - run->first_time)) run++;
            if (run == end) break;
            *run =
                (htk_spell){.start = htk_clock_time(view->dates, pieces.first), .first_time = time};
        }
        run->end = htk_clock_time(view->dates, pieces.last);
        run->last_time = htk_clock_time(view->clock, pieces.last);
        run->count += pieces.count;
    }
    return run;
}

htk_status htk_tracer_spells(htk_tracer *tracer, size_t index, const htk_criterion *criterion,
                             const htk_itemsets *itemsets, htk_spell *spells, int64_t *next,
                             const int64_t *ends) {
    const htk_workbench *bench = &tracer->bench;
    const htk_partition *partition = htk_miner_partition(bench->miner, index);
    if (!is_in_span(tracer, partition)) return HTK_OK;
    HTK_TRY(open_partition(tracer, partition));
    for (size_t i = 0; i < itemsets->count; i++) {
        if (next[i] == ends[i]) continue;
        htk_tidset set;
        HTK_TRY(intersect(tracer, itemsets->items + itemsets->bounds[i],
                          (size_t)(itemsets->bounds[i + 1] - itemsets->bounds[i]), &set));
        next[i] = add_to_spells(bench, criterion, set, spells + next[i], spells + ends[i]) - spells;
    }
    return HTK_OK;
}

htk_status htk_tracer_occurrences(htk_tracer *tracer, size_t index, size_t lists, int64_t *passed,
                                  int64_t *places, int64_t *next, const int64_t *ends) {
    const htk_workbench *bench = &tracer->bench;
    const htk_partition *partition = htk_miner_partition(bench->miner, index);
    if (!is_in_span(tracer, partition)) return HTK_OK;
    HTK_TRY(open_partition(tracer, partition));
    htk_clock clock = bench->view.dates;
    if (passed) {
        clock = (htk_clock){.base = *passed - HTK_MAX(tracer->span.from - partition->base, 0)};
        *passed += bench->range.count;
    }
    for (size_t entry = 0; entry < bench->view.entries; entry++) {
        uint32_t i = bench->wanted[bench->view.directory[entry].id] - 1;
        if (i >= lists) continue;
        htk_tids tids;
        HTK_TRY(list_itemset(tracer, lists > 1 ? &i : NULL, lists > 1 ? 1 : tracer->count, &tids));
        if ((int64_t)tids.size > ends[i] - next[i]) return HTK_INVALID;
        int64_t *place = places + next[i];
        for (size_t at = 0; at < tids.size; at++) place[at] = htk_clock_time(clock, tids.tids[at]);
        next[i] += (int64_t)tids.size;
    }
    return HTK_OK;
}
