/* Counting one group over the transactions that are on the workbench. */
#include "count/counter.h"
#include "store/measure.h"

#define CACHED_CELLS (1 << 17)

static htk_status intersect_prefix(htk_counter *counter, const htk_group *group, htk_tidset *set) {
    size_t length = (size_t)group->header.prefix_length, shared = 0;
    while (shared < HTK_MIN(length, counter->prefix_length) &&
           counter->prefix[shared] == group->prefix[shared])
        shared++;
    htk_prefix_level *levels = counter->levels.at;
    for (size_t i = shared; i < length; i++)
        HTK_TRY(htk_workbench_intersect(&counter->bench, levels[i].set, (uint32_t)group->prefix[i],
                                        &levels[i + 1].room, &levels[i + 1].set));
    counter->prefix = group->prefix;
    counter->prefix_length = length;
    *set = levels[length].set;
    return HTK_OK;
}

static void check_ends(const htk_counter *counter, htk_tally *tally) {
    htk_tally_check(counter->job.criterion, tally, counter->first_time, counter->last_time);
}

/* Whether an itemset that is absent from what is on the workbench must fail. */
static int absence_is_fatal(const htk_counter *counter) {
    const htk_workbench *bench = &counter->bench;
    int32_t first = bench->range_room[0];
    int64_t silence = counter->last_time - htk_clock_time(bench->view.clock, first);
    if (!bench->view.clock.times) silence += 1 + (counter->last_time < counter->to);
    return htk_silence_is_fatal(counter->job.criterion, silence);
}

static void list_extensions(htk_workbench *bench, const htk_group *group, const htk_node *node,
                            htk_tidset set, int64_t *listing) {
    for (uint32_t i = 0; i < node->extensions; i++)
        for (uint32_t left = htk_workbench_count(bench, set, (uint32_t)group->members[i]); left--;)
            htk_listing_add(listing, node->room, &i, 1);
}

static htk_status count_by_intersecting(htk_counter *counter, const htk_group *group,
                                        htk_tidset prefix) {
    htk_workbench *bench = &counter->bench;
    int early_stop = bench->miner->engine.early_stop;
    int64_t if_absent = absence_is_fatal(counter) ? HTK_GIVEN_UP : 0;
    int64_t *supports = counter->tally.at + group->first_count;
    for (int64_t i = 0; i < group->header.nodes; supports += group->nodes[i++].room) {
        if (!htk_job_wants(&counter->job, group, i)) continue;
        const htk_node *node = &group->nodes[i];
        htk_tally *tally = htk_job_tally(&counter->job, group, i);
        int64_t needed = early_stop ? HTK_MAX(tally->seen.support - node->slack, 0) : 0;
        htk_tidset set;
        HTK_TRY(htk_workbench_intersect(bench, prefix, (uint32_t)group->members[node->member],
                                        &counter->node_room, &set));
        if (node->measured) {
            htk_measure(bench->kernels, counter->job.criterion, tally, set, bench->view.clock,
                        node->floor);
            check_ends(counter, tally);
        } else if (early_stop) {
            tally->seen.support += set.count; /* no gaps: direct counting leaves partitions out */
        }
        if (!set.count || !htk_job_wants(&counter->job, group, i)) continue;
        if (htk_node_lists(node)) {
            list_extensions(bench, group, node, set, supports);
            continue;
        }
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
    int64_t *supports = counter->tally.at + group->first_count;
    memset(matrix, 0, (size_t)group->header.members * sizeof *matrix);
    for (int64_t i = 0; i < group->header.nodes; supports += group->nodes[i++].room)
        if (htk_job_wants(&counter->job, group, i))
            matrix[group->nodes[i].member] = (htk_matrix_row){
                group->nodes[i].measured ? htk_job_tally(&counter->job, group, i) : NULL,
                group->nodes[i].extensions ? supports : NULL,
                htk_node_lists(&group->nodes[i]) ? group->nodes[i].room : 0};
    /* Cells are hit in no order. To fetch them all first pays if they fit and most will be hit. */
    int64_t cells = group->header.extensions;
    if (cells <= HTK_MIN(CACHED_CELLS, 64 * (int64_t)prefix.count))
        for (int64_t i = 0; i < cells; i += HTK_CACHE_LINE / sizeof *supports)
            HTK_PREFETCH_TO_WRITE(counter->tally.at + group->first_count + i);
    htk_direct_count(&counter->sheet, &counter->bench, counter->job.criterion, group, prefix,
                     matrix);
    for (int64_t i = 0; i < group->header.nodes; i++) {
        htk_tally *tally = matrix[group->nodes[i].member].tally;
        if (tally) check_ends(counter, tally);
    }
    return HTK_OK;
}

htk_status htk_count_group(htk_counter *counter, const htk_group *group) {
    const htk_workbench *bench = &counter->bench;
    htk_tidset lead =
        group->header.prefix_length ? bench->operands[*group->prefix].stored : bench->range;
    counter->cost += (double)group->header.nodes * HTK_NODE_COST;
    if (!htk_job_wants_any(&counter->job, group)) return HTK_OK;
    counter->cost += (double)counter->choices.at[group->index].cost * lead.count;
    counter->counted_by[counter->choices.at[group->index].method]++;
    htk_tidset prefix;
    HTK_TRY(intersect_prefix(counter, group, &prefix));
    return counter->choices.at[group->index].method == HTK_DIRECT
               ? count_directly(counter, group, prefix)
               : count_by_intersecting(counter, group, prefix);
}

void htk_counter_arrive(htk_counter *counter) {
    const htk_workbench *bench = &counter->bench;
    int64_t first = bench->range_room[0];
    if (!counter->opened_any) counter->first_time = htk_clock_time(bench->view.clock, first);
    counter->last_time = htk_clock_time(bench->view.clock, first + bench->range.count - 1);
    counter->opened_any = 1;
    counter->levels.at[0].set = bench->range;
    counter->prefix_length = 0;
}
