/* The counter tallies a batch over a range of tids. It counts each branch in each partition, and a
 * step may stop after any. */
#include "count/counter.h"

#define COST_PER_STEP 4e7 /* counter.h gives the unit of cost. */

htk_status htk_counter_new(const htk_miner *miner, const uint32_t *ids, uint32_t count,
                           htk_counter **out) {
    htk_counter *counter = *out = htk_owner_new(miner->budget, sizeof *counter);
    if (!counter) return HTK_NO_MEMORY;
    return htk_workbench_init(&counter->bench, miner, ids, count);
}

htk_status htk_counter_begin(htk_counter *counter, const int64_t *batch, int64_t from, int64_t to) {
    htk_workbench *bench = &counter->bench;
    htk_budget *budget = bench->budget;
    size_t words = htk_batch_tally_words(batch), longest_prefix = 0;
    /* That saves a copy. */
    if (words > counter->tally.capacity) HTK_DISCARD(budget, counter->tally);
    HTK_TRY(HTK_RESERVE(budget, counter->tally, words));
    memset(counter->tally.at, 0, words * sizeof *counter->tally.at);
    counter->batch = htk_batch_header_of(batch);
    counter->reached = counter->from = from;
    counter->branch.branches_left = 0;

    htk_workbench_forget_items(bench);
    for (htk_branch branch = htk_batch_branches(batch); htk_branch_next(&branch);) {
        if (!htk_branch_is_wanted(counter, &branch)) continue;
        for (const int64_t *item = branch.prefix; item < branch.members + branch.header.members;
             item++)
            htk_workbench_use(bench, (uint32_t)*item);
        longest_prefix = HTK_MAX(longest_prefix, (size_t)branch.header.prefix_length);
    }
    counter->to = bench->used.size ? to : from;
    return HTK_EXTEND(budget, counter->levels, longest_prefix + 1);
}

static htk_status next_partition(htk_counter *counter) {
    htk_workbench *bench = &counter->bench;
    const htk_partition *partition = htk_miner_partition(
        bench->miner, htk_miner_partition_after(bench->miner, counter->reached));
    if (!partition) return HTK_INVALID;
    HTK_TRY(htk_workbench_open(bench, partition, counter->reached, counter->to));
    int64_t first = bench->range_room[0];
    if (counter->reached == counter->from)
        counter->first_time = htk_clock_time(bench->view.clock, first);
    counter->last_time = htk_clock_time(bench->view.clock, first + bench->range.count - 1);
    counter->reached += bench->range.count;
    counter->levels.at[0].set = bench->range;
    counter->prefix_length = 0;
    counter->forgone_saving = counter->has_sheet = 0;
    counter->branch = htk_batch_branches((const int64_t *)counter->batch);
    counter->cost += (double)(4 * bench->used_tids + bench->used.size + bench->view.entries);
    return HTK_OK;
}

htk_status htk_counter_step(htk_counter *counter, int64_t **tally) {
    *tally = NULL;
    for (counter->cost = 0; counter->branch.branches_left || counter->reached < counter->to;) {
        if (counter->cost >= COST_PER_STEP) return HTK_OK;
        HTK_TRY(htk_branch_next(&counter->branch) ? htk_count_branch(counter, &counter->branch)
                                                  : next_partition(counter));
    }
    htk_budget *budget = counter->bench.budget;
    if (htk_budget_used(budget) >
        htk_budget_limit(budget) / 2) { /* The search may need the room. */
        HTK_DISCARD(budget, counter->sheet.ends);
        HTK_DISCARD(budget, counter->sheet.cells);
        HTK_DISCARD(budget, counter->sheet.room.order);
        HTK_DISCARD(budget, counter->sheet.room.list);
        HTK_DISCARD(budget, counter->sheet.member_of);
        HTK_DISCARD(budget, counter->sheet.pruned);
        HTK_DISCARD(budget, counter->sheet.matrix);
    }
    *tally = counter->tally.at;
    return HTK_OK;
}
