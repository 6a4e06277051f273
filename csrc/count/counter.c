/* The primitive of the rounds: the tally of a batch over a range of tids. It counts each group in
 * each partition of each stretch. A step may stop between any two turns of these loops, so they are
 * written as phases. */
#include "count/counter.h"

#include "testing.h"

#define COST_PER_STEP 4e7 /* see method.h */

htk_status htk_counter_new(const htk_miner *miner, const uint32_t *ids, uint32_t count,
                           htk_counter **out) {
    htk_counter *counter = *out = htk_allocate_zeroed(miner->budget, sizeof *counter);
    if (!counter) return HTK_NO_MEMORY;
    htk_status status = htk_workbench_init(&counter->bench, miner, ids, count);
    if (status != HTK_OK) {
        htk_counter_free(counter);
        *out = NULL;
    }
    return status;
}

void htk_counter_free(htk_counter *counter) {
    if (!counter) return;
    htk_budget *budget = counter->bench.miner->budget;
    htk_workbench_release(&counter->bench);
    htk_stretch_release(budget, &counter->stretch);
    htk_sheet_release(budget, &counter->sheet);
    for (size_t i = 0; i < counter->levels.size; i++)
        HTK_DISCARD(budget, counter->levels.at[i].room);
    HTK_DISCARD(budget, counter->levels);
    HTK_DISCARD(budget, counter->tally);
    HTK_DISCARD(budget, counter->choices);
    HTK_DISCARD(budget, counter->matrix);
    HTK_DISCARD(budget, counter->node_room);
    htk_release(budget, counter);
}

htk_method_counts htk_counter_methods(const htk_counter *counter) {
    const uint64_t *by = counter->counted_by;
    return (htk_method_counts){by[HTK_STORED], by[HTK_DIRECT]};
}

htk_status htk_counter_begin(htk_counter *counter, const int64_t *batch, const uint8_t *known,
                             int64_t from, int64_t to) {
    htk_workbench *bench = &counter->bench;
    htk_budget *budget = bench->miner->budget;
    size_t words = htk_batch_tally_words(batch), longest_prefix = 0, most_members = 0;
    if (words > counter->tally.capacity) HTK_DISCARD(budget, counter->tally); /* nothing to copy */
    HTK_TRY(HTK_RESERVE(budget, counter->tally, words));
    memset(counter->tally.at, 0, words * sizeof *counter->tally.at);
    const htk_batch_header *header = htk_batch_header_of(batch);
    counter->job =
        (htk_job){batch, &header->criterion, (size_t)header->width, known, counter->tally.at};
    counter->to = to;
    counter->reached = from;
    counter->opened_any = 0;

    htk_workbench_forget_items(bench);
    for (htk_group group = htk_batch_groups(batch); htk_group_next(&group);) {
        if (!htk_job_wants_any(&counter->job, &group)) continue;
        for (const int64_t *item = group.prefix; item < group.members + group.header.members;
             item++)
            htk_workbench_use(bench, (uint32_t)*item);
        longest_prefix = HTK_MAX(longest_prefix, (size_t)group.header.prefix_length);
        most_members = HTK_MAX(most_members, (size_t)group.header.members);
    }
    counter->phase = bench->used.size && from < to ? HTK_NEXT_STRETCH : HTK_DONE;
    HTK_TRY(HTK_RESERVE(budget, counter->choices, header->groups));
    HTK_TRY(HTK_RESERVE(budget, counter->matrix, most_members));
    return HTK_EXTEND(budget, counter->levels, longest_prefix + 1);
}

static htk_status next_stretch(htk_counter *counter) {
    const htk_workbench *bench = &counter->bench;
    const htk_budget *budget = bench->miner->budget;
    htk_stretch *stretch = &counter->stretch;
    HTK_TRY(htk_stretch_survey(stretch, bench, counter->reached, counter->to));
    size_t needed = htk_sheet_bytes_for(stretch->most_cells, stretch->rows / stretch->partitions);
    int sheet_fits = htk_budget_used(budget) + needed < htk_budget_limit(budget);
    counter->needs_sheet =
        htk_choose_methods(&counter->job, bench, stretch, sheet_fits, counter->choices.at);
    counter->cost += (double)htk_batch_header_of(counter->job.batch)->nodes * HTK_NODE_COST;
    counter->phase = HTK_NEXT_PARTITION;
    return HTK_OK;
}

static htk_status next_partition(htk_counter *counter) {
    htk_workbench *bench = &counter->bench;
    size_t index = htk_miner_partition_after(bench->miner, counter->reached), count;
    const htk_entry *entries = htk_stretch_entries(&counter->stretch, index, &count);
    HTK_TRY(htk_workbench_open(bench, htk_miner_partition(bench->miner, index), counter->reached,
                               counter->to, entries, count));
    htk_counter_arrive(counter);
    counter->reached += bench->range.count;
    counter->cost += (double)(4 * bench->used_tids + bench->used.size + bench->view.entries);
    counter->group = htk_batch_groups(counter->job.batch);
    counter->phase = HTK_NEXT_GROUP;
    return counter->needs_sheet ? htk_sheet_fill(&counter->sheet, bench, entries, count) : HTK_OK;
}

static htk_status next_group(htk_counter *counter) {
    if (htk_group_next(&counter->group)) return htk_count_group(counter, &counter->group);
    counter->phase = counter->reached == counter->to           ? HTK_DONE
                     : counter->reached == counter->stretch.to ? HTK_NEXT_STRETCH
                                                               : HTK_NEXT_PARTITION;
    return HTK_OK;
}

htk_status htk_counter_step(htk_counter *counter, int64_t **tally) {
    *tally = NULL;
    for (counter->cost = 0; counter->phase != HTK_DONE; counter->cost++) {
        if (counter->cost >= COST_PER_STEP) return HTK_OK;
        HTK_TRY(counter->phase == HTK_NEXT_GROUP       ? next_group(counter)
                : counter->phase == HTK_NEXT_PARTITION ? next_partition(counter)
                                                       : next_stretch(counter));
    }
    htk_budget *budget = counter->bench.miner->budget;
    if (htk_budget_used(budget) > htk_budget_limit(budget) / 2) /* the search may need the room */
        htk_sheet_release(budget, &counter->sheet);
    *tally = counter->tally.at;
    return HTK_OK;
}
