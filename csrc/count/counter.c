/* The one primitive: the tally of a batch over a range of tids. It goes partition by partition for
 * the groups that intersect stored tidsets, and sheet by sheet for the rest. */
#include "count/direct.h"
#include "count/method.h"
#include "count/projection.h"

#define COST_PER_STEP 4e7 /* see method.h */

typedef struct {
    htk_tidset set;
    htk_scratch room;
} prefix_level;

struct htk_counter {
    htk_workbench bench;
    htk_sheet sheet;
    htk_projection projection;
    HTK_VECTOR(int64_t) tally;
    HTK_VECTOR(htk_choice) choices; /* by group */
    HTK_VECTOR(htk_matrix_row) matrix;
    htk_scratch node_room;

    /* One tidset for each length of the last prefix, so that the next can start from what they
     * have in common. */
    HTK_VECTOR(prefix_level) levels;
    const int64_t *prefix;
    size_t prefix_length;

    htk_job job;
    htk_needs needs;
    int64_t from, to;
    int64_t first_time, last_time; /* of what the workbench has been on */
    int opened_any;
    size_t next_partition;
    enum { NO_SHEET, FILLING_SHEET, SHEET_READY, ON_SHEET } stage;
    htk_group group; /* where the last step stopped in the open partition, or in the sheet */
    double cost;     /* of this step so far */
};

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

/* Chooses how to count from the tid after `from` on, which is where a sheet would start. */
static htk_status choose_methods(htk_counter *counter, int64_t from) {
    htk_workbench *bench = &counter->bench;
    htk_sheet *sheet = &counter->sheet;
    htk_needs needs = counter->needs =
        htk_choose_methods(&counter->job, bench, sheet, from, counter->to, counter->choices.at);
    counter->stage = needs.new_sheet ? FILLING_SHEET : needs.from_sheet ? SHEET_READY : NO_SHEET;
    if (!needs.new_sheet) return HTK_OK;
    /* With the last sheet's items too, this one is more likely to serve later rounds. */
    for (size_t i = 0; needs.sheet_room && i < sheet->items.size; i++)
        htk_workbench_use(bench, sheet->items.at[i]);
    return htk_sheet_start(sheet, bench, needs.sheet_cells);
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
    counter->next_partition = htk_miner_partition_after(bench->miner, from);
    counter->group.groups_left = counter->opened_any = 0;
    counter->stage = NO_SHEET;

    htk_workbench_forget_items(bench);
    for (htk_group group = htk_batch_groups(batch); htk_group_next(&group);) {
        int64_t wanted = 0;
        for (int64_t i = 0; i < group.header.nodes; i++) {
            htk_job_summaries(&counter->job, &group)[i].longest = HTK_MAX(group.nodes[i].floor, 0);
            wanted += htk_job_wants(&counter->job, &group, i);
        }
        if (!wanted) continue;
        for (const int64_t *item = group.prefix; item < group.members + group.header.members;
             item++)
            htk_workbench_use(bench, (uint32_t)*item);
        longest_prefix = HTK_MAX(longest_prefix, (size_t)group.header.prefix_length);
        most_members = HTK_MAX(most_members, (size_t)group.header.members);
    }
    HTK_TRY(HTK_RESERVE(budget, counter->choices, htk_batch_header_of(batch)->groups));
    HTK_TRY(HTK_RESERVE(budget, counter->matrix, most_members));
    HTK_TRY(HTK_RESERVE(budget, counter->levels, longest_prefix + 1));
    while (counter->levels.size <= longest_prefix)
        memset(&counter->levels.at[counter->levels.size++], 0, sizeof(prefix_level));
    return from < to ? choose_methods(counter, from) : HTK_OK;
}

static htk_status intersect_prefix(htk_counter *counter, const htk_group *group, htk_tidset *set) {
    size_t length = (size_t)group->header.prefix_length, shared = 0;
    while (shared < HTK_MIN(length, counter->prefix_length) &&
           counter->prefix[shared] == group->prefix[shared])
        shared++;
    prefix_level *levels = counter->levels.at;
    for (size_t i = shared; i < length; i++)
        HTK_TRY(htk_workbench_intersect(&counter->bench, levels[i].set, (uint32_t)group->prefix[i],
                                        &levels[i + 1].room, &levels[i + 1].set));
    counter->prefix = group->prefix;
    counter->prefix_length = length;
    *set = levels[length].set;
    return HTK_OK;
}

/* A silence at either end of what has been counted is a gap too, however the stream goes on. */
static void check_ends(const htk_counter *counter, htk_summary *summary) {
    int64_t regularity = htk_regularity(summary, counter->first_time, counter->last_time);
    if (regularity > htk_batch_header_of(counter->job.batch)->max_gap)
        summary->longest = regularity;
}

/* Whether an itemset that is absent from what is on the workbench must be irregular. */
static int absence_is_fatal(const htk_counter *counter) {
    const htk_workbench *bench = &counter->bench;
    int32_t first = bench->range_room[0];
    int64_t silence = counter->last_time - htk_clock_time(bench->view.clock, first);
    if (!bench->view.clock.times) silence += 1 + (counter->last_time < counter->to);
    return silence > htk_batch_header_of(counter->job.batch)->max_gap;
}

static htk_status count_by_intersecting(htk_counter *counter, const htk_group *group,
                                        htk_tidset prefix) {
    htk_workbench *bench = &counter->bench;
    int early_stop = bench->miner->engine.early_stop;
    int64_t if_absent = absence_is_fatal(counter) ? HTK_IRREGULAR : 0;
    int64_t *supports = counter->tally.at + group->first_count;
    for (int64_t i = 0; i < group->header.nodes; supports += group->nodes[i++].extensions) {
        if (!htk_job_wants(&counter->job, group, i)) continue;
        const htk_node *node = &group->nodes[i];
        htk_summary *summary = &htk_job_summaries(&counter->job, group)[i];
        int64_t needed = early_stop ? HTK_MAX(summary->support - node->slack, 0) : 0;
        htk_tidset set;
        HTK_TRY(htk_workbench_intersect(bench, prefix, (uint32_t)group->members[node->member],
                                        &counter->node_room, &set));
        if (node->floor != HTK_VERIFIED) {
            htk_summary_join(summary, htk_tidset_summarize(bench->kernels, set, bench->view.clock,
                                                           summary->longest));
            check_ends(counter, summary);
        } else if (early_stop) {
            summary->support += set.count; /* no gaps: direct counting leaves partitions out */
        }
        if (!set.count || !htk_job_wants(&counter->job, group, i)) continue;
        for (int64_t j = 0; j < node->extensions; j++) {
            if (supports[j] < needed) continue;
            uint32_t count = htk_workbench_count(bench, set, (uint32_t)group->members[j]);
            supports[j] += count ? count : if_absent;
        }
    }
    return HTK_OK;
}

static htk_status count_directly(htk_counter *counter, const htk_group *group, htk_tidset prefix) {
    htk_matrix_row *matrix = counter->matrix.at;
    htk_summary *summaries = htk_job_summaries(&counter->job, group);
    int64_t *supports = counter->tally.at + group->first_count;
    memset(matrix, 0, (size_t)group->header.members * sizeof *matrix);
    for (int64_t i = 0; i < group->header.nodes; supports += group->nodes[i++].extensions)
        if (htk_job_wants(&counter->job, group, i))
            matrix[group->nodes[i].member] =
                (htk_matrix_row){group->nodes[i].floor == HTK_VERIFIED ? NULL : &summaries[i],
                                 group->nodes[i].extensions ? supports : NULL};
    const uint32_t *rows;
    for (int64_t i = 0; i < group->header.extensions; i += 8)
        __builtin_prefetch(counter->tally.at + group->first_count + i, 1, 2);
    HTK_TRY(htk_projection_rows(&counter->projection, &counter->bench, prefix, &rows));
    htk_direct_count(&counter->sheet, group, rows, prefix.count, matrix);
    for (int64_t i = 0; i < group->header.nodes; i++)
        if (matrix[group->nodes[i].member].summary) check_ends(counter, &summaries[i]);
    return HTK_OK;
}

static htk_status count_group(htk_counter *counter, const htk_group *group) {
    int64_t node = 0;
    while (node < group->header.nodes && !htk_job_wants(&counter->job, group, node)) node++;
    if (node == group->header.nodes) return HTK_OK;
    htk_tidset prefix;
    HTK_TRY(intersect_prefix(counter, group, &prefix));
    return counter->choices.at[group->index].method == HTK_DIRECT
               ? count_directly(counter, group, prefix)
               : count_by_intersecting(counter, group, prefix);
}

/* After the workbench has moved on. */
static void arrive(htk_counter *counter) {
    const htk_workbench *bench = &counter->bench;
    int64_t first = bench->range_room[0];
    if (!counter->opened_any) counter->first_time = htk_clock_time(bench->view.clock, first);
    counter->last_time = htk_clock_time(bench->view.clock, first + bench->range.count - 1);
    counter->opened_any = 1;
    counter->levels.at[0].set = bench->range;
    counter->prefix_length = 0;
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

/* Counts the groups from the present one to the end of its run, and stops at that. */
static htk_status count_run(htk_counter *counter) {
    htk_sheet *sheet = &counter->sheet;
    const htk_group first = counter->group;
    HTK_TRY(htk_projection_begin(&counter->projection, counter->bench.miner->budget, sheet,
                                 htk_group_lead(&first)));
    while (htk_projection_has_more(&counter->projection)) {
        choose_projected_items(counter, first);
        HTK_TRY(htk_projection_open(&counter->projection, sheet, &counter->bench));
        arrive(counter);
        htk_group group = first;
        do {
            if (is_from_sheet(counter, &group)) HTK_TRY(count_group(counter, &group));
        } while (htk_group_next_in_run(&group));
    }
    do {
        if (is_from_sheet(counter, &counter->group))
            counter->cost += (double)counter->choices.at[counter->group.index].cost * sheet->length;
    } while (htk_group_next_in_run(&counter->group));
    return HTK_OK;
}

static htk_status count_present_group(htk_counter *counter) {
    htk_choice choice = counter->choices.at[counter->group.index];
    counter->cost++;
    if (counter->stage == ON_SHEET)
        return is_from_sheet(counter, &counter->group) ? count_run(counter) : HTK_OK;
    if (choice.method != HTK_STORED) return HTK_OK;
    counter->cost += (double)choice.cost * counter->bench.range.count;
    return count_group(counter, &counter->group);
}

static htk_status open_partition(htk_counter *counter, const htk_partition *partition) {
    htk_workbench *bench = &counter->bench;
    HTK_TRY(htk_workbench_open(bench, partition, counter->from, counter->to));
    arrive(counter);
    counter->next_partition++;
    counter->cost += (double)(4 * bench->used_tids + bench->used.size + bench->view.entries);
    if (counter->needs.stored) counter->group = htk_batch_groups(counter->job.batch);
    return counter->stage == FILLING_SHEET ? htk_sheet_append(&counter->sheet, bench) : HTK_OK;
}

/* Starts the next pass over the groups, if there is one to make. */
static htk_status move_on(htk_counter *counter, int *done) {
    const htk_miner *miner = counter->bench.miner;
    const htk_sheet *sheet = &counter->sheet;
    const htk_partition *next = htk_miner_partition(miner, counter->next_partition);
    if (next && HTK_MAX(next->base, counter->from) >= counter->to) next = NULL;
    int to_sheet = 0;
    switch (counter->stage) {
    case NO_SHEET:
        *done = !next || !counter->needs.stored;
        break;
    case FILLING_SHEET:
        to_sheet = !next || htk_sheet_size(sheet) > counter->needs.sheet_room;
        break;
    case SHEET_READY:
        to_sheet = !next || !counter->needs.stored;
        break;
    case ON_SHEET: /* nodes may have turned out irregular, so the choices are made anew */
        *done = sheet->to == counter->to;
        return *done ? HTK_OK : choose_methods(counter, sheet->to);
    }
    if (!to_sheet) return *done ? HTK_OK : open_partition(counter, next);
    counter->stage = ON_SHEET;
    counter->group = htk_batch_groups(counter->job.batch);
    return HTK_OK;
}

htk_status htk_counter_step(htk_counter *counter, int64_t **tally) {
    int done = 0;
    for (counter->cost = 0; !done && counter->cost < COST_PER_STEP;)
        HTK_TRY(htk_group_next(&counter->group) ? count_present_group(counter)
                                                : move_on(counter, &done));
    *tally = done ? counter->tally.at : NULL;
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
