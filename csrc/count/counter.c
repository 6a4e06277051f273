/* The one primitive: the tally of a batch over a range of tids. It takes the range a stretch at a
 * time: partition by partition for the groups that intersect stored tidsets, then as a sheet. */
#include "count/counter.h"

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

htk_status htk_counter_begin(htk_counter *counter, const int64_t *batch, const uint8_t *known,
                             int64_t from, int64_t to) {
    htk_workbench *bench = &counter->bench;
    htk_budget *budget = bench->miner->budget;
    size_t words = htk_tally_words(batch), longest_prefix = 0, most_members = 0;
    if (words > counter->tally.capacity) HTK_DISCARD(budget, counter->tally); /* nothing to copy */
    HTK_TRY(HTK_RESERVE(budget, counter->tally, words));
    memset(counter->tally.at, 0, words * sizeof *counter->tally.at);
    counter->job = (htk_job){batch, known, counter->tally.at};
    counter->from = from;
    counter->to = to;
    counter->reached = counter->stretch.to = from;
    counter->group.groups_left = counter->opened_any = counter->in_run = 0;
    counter->stage = NO_SHEET;

    htk_workbench_forget_items(bench);
    for (htk_group group = htk_batch_groups(batch); htk_group_next(&group);) {
        for (int64_t i = 0; i < group.header.nodes; i++)
            htk_job_summaries(&counter->job, &group)[i].longest = HTK_MAX(group.nodes[i].floor, 0);
        if (!htk_job_wants_any(&counter->job, &group)) continue;
        for (const int64_t *item = group.prefix; item < group.members + group.header.members;
             item++)
            htk_workbench_use(bench, (uint32_t)*item);
        longest_prefix = HTK_MAX(longest_prefix, (size_t)group.header.prefix_length);
        most_members = HTK_MAX(most_members, (size_t)group.header.members);
    }
    if (!bench->used.size) counter->to = from; /* nothing is wanted */
    /* With the last sheet's items too, a new one is more likely to serve later rounds. */
    for (size_t i = 0; counter->one_stretch && i < counter->sheet.items.size; i++)
        htk_workbench_use(bench, counter->sheet.items.at[i]);
    HTK_TRY(HTK_RESERVE(budget, counter->choices, htk_batch_header_of(batch)->groups));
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

/* Projects the next piece of the run's rows and starts on its groups again, or leaves the run. */
static htk_status project_more(htk_counter *counter) {
    counter->in_run = htk_projection_has_more(&counter->projection);
    if (!counter->in_run) {
        while (htk_group_next_in_run(&counter->group)) counter->cost++;
        return HTK_OK;
    }
    counter->group = counter->run;
    choose_projected_items(counter, counter->run);
    HTK_TRY(htk_projection_open(&counter->projection, &counter->sheet, &counter->bench));
    htk_counter_arrive(counter);
    return htk_count_group(counter, &counter->group);
}

static htk_status visit_group(htk_counter *counter) {
    const htk_group *group = &counter->group;
    counter->cost++;
    if (counter->stage != ON_SHEET)
        return counter->choices.at[group->index].method == HTK_STORED
                   ? htk_count_group(counter, group)
                   : HTK_OK;
    if (!is_from_sheet(counter, group)) return HTK_OK;
    if (counter->in_run) return htk_count_group(counter, group);
    counter->run = *group;
    HTK_TRY(htk_projection_begin(&counter->projection, counter->bench.miner->budget,
                                 &counter->sheet, htk_group_lead(group)));
    return project_more(counter);
}

static htk_status open_partition(htk_counter *counter) {
    htk_workbench *bench = &counter->bench;
    HTK_TRY(htk_stretch_open(&counter->stretch, bench, counter->reached));
    htk_counter_arrive(counter);
    counter->reached += bench->range.count;
    counter->cost += (double)(4 * bench->used_tids + bench->used.size + bench->view.entries);
    if (counter->needs.stored) counter->group = htk_batch_groups(counter->job.batch);
    return counter->stage == FILLING_SHEET ? htk_sheet_append(&counter->sheet, bench) : HTK_OK;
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
    counter->stage = FILLING_SHEET;
    return htk_sheet_start(&counter->sheet, &counter->bench,
                           counter->merging ? stretch->cells : stretch->most_cells);
}

static htk_status start_stretch(htk_counter *counter) {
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
    counter->stage = counter->needs.from_sheet ? SHEET_READY : NO_SHEET;
    if (counter->needs.from_sheet && supply != HTK_SHEET_AT_HAND) return start_sheet(counter);
    if (!counter->needs.stored) counter->reached = stretch->to;
    return HTK_OK;
}

/* Starts the next pass over the groups, or prepares for it. */
static htk_status move_on(htk_counter *counter) {
    int at_end = counter->reached == counter->stretch.to;
    if (counter->stage == NO_SHEET)
        return at_end ? start_stretch(counter) : open_partition(counter);
    if (counter->stage == ON_SHEET) return at_end ? start_stretch(counter) : start_sheet(counter);
    int full = counter->stage == FILLING_SHEET && !counter->merging && counter->sheet.length;
    if (!at_end && !full) return open_partition(counter);
    counter->stage = ON_SHEET;
    counter->group = htk_batch_groups(counter->job.batch);
    return HTK_OK;
}

static int is_done(const htk_counter *counter) {
    return counter->reached >= counter->to && !counter->group.groups_left && !counter->in_run &&
           (counter->stage == NO_SHEET || counter->stage == ON_SHEET);
}

htk_status htk_counter_step(htk_counter *counter, int64_t **tally) {
    *tally = NULL;
    for (counter->cost = 0; !is_done(counter);) {
        if (counter->cost >= COST_PER_STEP) return HTK_OK;
        if (counter->in_run)
            HTK_TRY(htk_group_next_in_run(&counter->group) ? visit_group(counter)
                                                           : project_more(counter));
        else
            HTK_TRY(htk_group_next(&counter->group) ? visit_group(counter) : move_on(counter));
    }
    htk_budget *budget = counter->bench.miner->budget;
    if (htk_budget_used(budget) > htk_budget_limit(budget) / 2) { /* the search may need the room */
        htk_sheet_release(budget, &counter->sheet);
        htk_projection_release(budget, &counter->projection);
    }
    *tally = counter->tally.at;
    return HTK_OK;
}

void htk_tally_join(const int64_t *batch, int64_t *into, const int64_t *later, int64_t shift) {
    size_t nodes = (size_t)htk_batch_header_of(batch)->nodes;
    for (size_t i = 0; i < nodes; i++)
        htk_summary_join((htk_summary *)into + i,
                         htk_summary_shifted(((const htk_summary *)later)[i], shift));
    for (size_t i = nodes * HTK_WORDS(htk_summary), end = htk_tally_words(batch); i < end; i++)
        into[i] = (into[i] | later[i]) < 0 ? HTK_IRREGULAR : into[i] + later[i];
}
