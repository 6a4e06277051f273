/* The one primitive: the tally of a batch over a range of tids. It takes the range a stretch at a
 * time. A step may stop between any two turns of these loops, so they are written as phases:
 *
 *   for each stretch
 *     for each partition: count the groups that intersect stored tidsets, and add it to the sheet
 *     for each run of the other groups, which have one lead
 *       for each projection of the sheet on that lead: count the run's groups */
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
    htk_projection_release(budget, &counter->projection);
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
    return (htk_method_counts){by[HTK_STORED], by[HTK_DIRECT], by[HTK_PROJECTED]};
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
    counter->from = from;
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
    /* With the last sheet's items too, a new one is more likely to serve later rounds. */
    for (size_t i = 0; counter->one_stretch && i < counter->sheet.items.size; i++)
        htk_workbench_use(bench, counter->sheet.items.at[i]);
    HTK_TRY(HTK_RESERVE(budget, counter->choices, header->groups));
    HTK_TRY(HTK_RESERVE(budget, counter->matrix, most_members));
    return HTK_EXTEND(budget, counter->levels, longest_prefix + 1);
}

static int is_from_sheet(const htk_counter *counter, const htk_group *group) {
    return counter->choices.at[group->index].method >= HTK_DIRECT;
}

/* Makes members of the items that the rest of the run intersects. */
static void choose_projected_items(htk_counter *counter, htk_group group) {
    htk_sheet *sheet = &counter->sheet;
    htk_sheet_forget_members(sheet);
    do {
        if (!is_from_sheet(counter, &group)) continue;
        const int64_t *end = group.members;
        if (counter->choices.at[group.index].method == HTK_PROJECTED) end += group.header.members;
        for (const int64_t *item = group.prefix + (group.header.prefix_length > 0); item < end;
             item++)
            if (!htk_sheet_has_member(sheet, (uint32_t)*item))
                htk_sheet_add_member(sheet, (uint32_t)*item);
    } while (htk_group_next_in_run(&group));
}

/* A new sheet would take the place of the last. */
static size_t used_but_for_sheet(const htk_counter *counter) {
    return htk_budget_used(counter->bench.miner->budget) - htk_sheet_bytes(&counter->sheet);
}

/* The cells and rows that a stretch may have. Sheets get half of what is free in the first third of
 * the budget, and each thread as much of that as it has of the stream. */
static size_t stretch_room(const htk_counter *counter) {
    const htk_miner *miner = counter->bench.miner;
    size_t third = htk_budget_limit(miner->budget) / 3, used = used_but_for_sheet(counter);
    double stream = (double)(miner->state.transactions - miner->state.expired);
    size_t bytes = (size_t)((double)(third - HTK_MIN(third, used)) *
                            (double)(counter->to - counter->from) / stream);
    return HTK_MIN(bytes / 2 / htk_sheet_bytes_for(1, 0), HTK_SHEET_CELLS);
}

static htk_status start_sheet(htk_counter *counter) {
    const htk_stretch *stretch = &counter->stretch;
    return htk_sheet_start(&counter->sheet, &counter->bench,
                           counter->merging ? stretch->cells : stretch->most_cells);
}

static htk_status enter(htk_counter *counter, htk_phase phase) {
    counter->phase = phase;
    return HTK_OK;
}

static htk_status go_through_groups(htk_counter *counter, htk_phase phase) {
    counter->group = htk_batch_groups(counter->job.batch);
    return enter(counter, phase);
}

static htk_status leave_stretch(htk_counter *counter) {
    return enter(counter, counter->reached < counter->to ? HTK_NEXT_STRETCH : HTK_DONE);
}

static htk_status leave_partition(htk_counter *counter) {
    int at_end = counter->reached == counter->stretch.to;
    if (counter->needs.from_sheet && (at_end || (counter->filling && !counter->merging)))
        return go_through_groups(counter, HTK_NEXT_RUN);
    return at_end ? leave_stretch(counter) : enter(counter, HTK_NEXT_PARTITION);
}

static htk_status leave_sheet(htk_counter *counter) {
    if (counter->reached == counter->stretch.to) return leave_stretch(counter);
    HTK_TRY(start_sheet(counter));
    return enter(counter, HTK_NEXT_PARTITION);
}

static htk_status next_stretch(htk_counter *counter) {
    const htk_workbench *bench = &counter->bench;
    const htk_sheet *sheet = &counter->sheet;
    htk_stretch *stretch = &counter->stretch;
    int64_t from = counter->reached;
    int at_hand = htk_sheet_holds(sheet, bench, from, counter->to);
    HTK_TRY(htk_stretch_survey(stretch, bench, from, counter->to,
                               at_hand ? SIZE_MAX : stretch_room(counter)));
    size_t needed =
        used_but_for_sheet(counter) + htk_sheet_bytes_for(stretch->cells, stretch->rows);
    htk_sheet_supply supply =
        needed < htk_budget_limit(bench->miner->budget) ? HTK_SHEET_TO_MAKE : HTK_SHEET_TOO_LARGE;
    if (at_hand && stretch->to == counter->to) supply = HTK_SHEET_AT_HAND;
    counter->needs = htk_choose_methods(&counter->job, bench, stretch, supply, counter->choices.at);
    counter->cost += (double)htk_batch_header_of(counter->job.batch)->nodes * HTK_NODE_COST;

    /* Pairs alone are counted fastest a partition at a time. But if an earlier round made a sheet
     * too, more are likely to, and one of the whole range may serve them. */
    counter->one_stretch = from == counter->from && stretch->to == counter->to;
    counter->merging = counter->needs.by_lead || (counter->one_stretch && sheet->length);
    counter->filling = counter->needs.from_sheet && supply != HTK_SHEET_AT_HAND;
    if (counter->filling) HTK_TRY(start_sheet(counter));
    if (counter->filling || counter->needs.stored) return enter(counter, HTK_NEXT_PARTITION);
    counter->reached = stretch->to;
    return leave_partition(counter);
}

static htk_status next_partition(htk_counter *counter) {
    htk_workbench *bench = &counter->bench;
    HTK_TRY(htk_stretch_open(&counter->stretch, bench, counter->reached));
    htk_counter_arrive(counter);
    counter->reached += bench->range.count;
    counter->cost += (double)(4 * bench->used_tids + bench->used.size + bench->view.entries);
    if (counter->filling) HTK_TRY(htk_sheet_append(&counter->sheet, bench));
    return counter->needs.stored ? go_through_groups(counter, HTK_NEXT_STORED_GROUP)
                                 : leave_partition(counter);
}

static htk_status next_stored_group(htk_counter *counter) {
    if (!htk_group_next(&counter->group)) return leave_partition(counter);
    if (counter->choices.at[counter->group.index].method != HTK_STORED) return HTK_OK;
    return htk_count_group(counter, &counter->group);
}

static htk_status next_run(htk_counter *counter) {
    if (!htk_group_next(&counter->group)) return leave_sheet(counter);
    if (!is_from_sheet(counter, &counter->group)) return HTK_OK;
    counter->run = counter->group;
    HTK_TRY(htk_projection_begin(&counter->projection, counter->bench.miner->budget,
                                 &counter->sheet, htk_group_lead(&counter->run)));
    return enter(counter, HTK_NEXT_PROJECTION);
}

static htk_status next_projection(htk_counter *counter) {
    if (!htk_projection_has_more(&counter->projection)) {
        while (htk_group_next_in_run(&counter->group)) counter->cost++;
        return enter(counter, HTK_NEXT_RUN);
    }
    counter->group = counter->run;
    choose_projected_items(counter, counter->run);
    HTK_TRY(htk_projection_open(&counter->projection, &counter->sheet, &counter->bench));
    htk_counter_arrive(counter);
    HTK_TRY(htk_count_group(counter, &counter->group));
    return enter(counter, HTK_NEXT_PROJECTED_GROUP);
}

static htk_status next_projected_group(htk_counter *counter) {
    if (!htk_group_next_in_run(&counter->group)) return enter(counter, HTK_NEXT_PROJECTION);
    if (!is_from_sheet(counter, &counter->group)) return HTK_OK;
    return htk_count_group(counter, &counter->group);
}

htk_status htk_counter_step(htk_counter *counter, int64_t **tally) {
    static htk_status (*const PHASES[])(htk_counter *) = {
        [HTK_NEXT_STRETCH] = next_stretch,
        [HTK_NEXT_PARTITION] = next_partition,
        [HTK_NEXT_STORED_GROUP] = next_stored_group,
        [HTK_NEXT_RUN] = next_run,
        [HTK_NEXT_PROJECTION] = next_projection,
        [HTK_NEXT_PROJECTED_GROUP] = next_projected_group};
    *tally = NULL;
    for (counter->cost = 0; counter->phase != HTK_DONE; counter->cost++) {
        if (counter->cost >= COST_PER_STEP) return HTK_OK;
        HTK_TRY(PHASES[counter->phase](counter));
    }
    htk_budget *budget = counter->bench.miner->budget;
    if (htk_budget_used(budget) > htk_budget_limit(budget) / 2) { /* the search may need the room */
        htk_sheet_release(budget, &counter->sheet);
        htk_projection_release(budget, &counter->projection);
    }
    *tally = counter->tally.at;
    return HTK_OK;
}
