/* These functions count one branch over the transactions that are on the workbench. */
#include "count/counter.h"
#include "store/measure.h"

#define CALL_COST 8.0
#define NODE_COST 40.0
#define DIRECT_COST 320.0 /* It costs this much to start on a branch. */
#define MATRIX_COST 5.0   /* Each member costs this much. */
#define MERGE_COST 4.0    /* Each tid of either array costs this much. */
#define CELL_COST 5.0     /* It costs this much to make a cell of a sheet. */
#define ROW_COST 12.0     /* It costs this much to find a row, and 2 a cell to prune it. */

static htk_status intersect_prefix(htk_counter *counter, const htk_branch *branch,
                                   htk_tidset *set) {
    size_t length = (size_t)branch->header.prefix_length, shared = 0;
    while (shared < HTK_MIN(length, counter->prefix_length) &&
           counter->prefix[shared] == branch->prefix[shared])
        shared++;
    htk_prefix_level *levels = counter->levels.at;
    for (size_t i = shared; i < length; i++)
        HTK_TRY(htk_workbench_intersect(&counter->bench, levels[i].set, (uint32_t)branch->prefix[i],
                                        &levels[i + 1].room, &levels[i + 1].set));
    counter->prefix = branch->prefix;
    counter->prefix_length = length;
    *set = levels[length].set;
    return HTK_OK;
}

/* Tells whether an itemset that is absent from what is on the workbench must fail. */
static int absence_is_fatal(const htk_counter *counter) {
    const htk_workbench *bench = &counter->bench;
    int32_t first = bench->range_room[0];
    int64_t silence = counter->last_time - htk_clock_time(bench->view.clock, first);
    if (!bench->view.clock.times) silence += 1 + (counter->last_time < counter->to);
    return htk_silence_is_fatal(&counter->batch->criterion, silence);
}

static void list_extensions(htk_workbench *bench, const htk_branch *branch, const htk_node *node,
                            htk_tidset set, int64_t *listing) {
    for (uint32_t i = 0; i < node->extensions; i++)
        for (uint32_t left = htk_workbench_count(bench, set, (uint32_t)branch->members[i]); left--;)
            htk_listing_add(listing, node->room, &i, 1);
}

static htk_status count_by_intersecting(htk_counter *counter, const htk_branch *branch,
                                        htk_tidset prefix) {
    htk_workbench *bench = &counter->bench;
    int early_stop = bench->miner->engine.early_stop;
    int64_t if_absent = absence_is_fatal(counter) ? HTK_GIVEN_UP : 0;
    int64_t *supports = counter->tally.at + branch->first_count;
    for (int64_t i = 0; i < branch->header.nodes; supports += branch->nodes[i++].room) {
        if (!htk_node_is_wanted(counter, branch, i)) continue;
        const htk_node *node = &branch->nodes[i];
        htk_tally *tally = htk_node_tally(counter, branch, i);
        int64_t needed = early_stop ? HTK_MAX(tally->seen.support - node->slack, 0) : 0;
        htk_tidset set;
        HTK_TRY(htk_workbench_intersect(bench, prefix, (uint32_t)branch->members[node->member],
                                        &counter->node_room, &set));
        if (node->measured) {
            htk_measure(bench->kernels, &counter->batch->criterion, tally, set, bench->view.clock,
                        node->floor);
            htk_tally_check(&counter->batch->criterion, tally, counter->first_time,
                            counter->last_time);
        } else if (early_stop) {
            /* It gets no gaps, as direct counting leaves partitions out. */
            tally->seen.support += set.count;
        }
        if (!set.count || tally->given_up) continue;
        if (htk_node_lists(node)) {
            list_extensions(bench, branch, node, set, supports);
            continue;
        }
        for (int64_t j = 0; j < node->extensions; j++) {
            if (supports[j] < needed) continue;
            uint32_t count = htk_workbench_count(bench, set, (uint32_t)branch->members[j]);
            supports[j] += count ? count : if_absent;
        }
    }
    return HTK_OK;
}

static double intersection_cost(const htk_workbench *bench, double count) {
    if (bench->miner->engine.forms & HTK_BITMAP)
        return CALL_COST + HTK_MIN(count, bench->dense_from);
    return CALL_COST + MERGE_COST * (count + (double)bench->used_tids / (double)bench->used.size);
}

/* Estimates both methods' costs, less that of making a sheet, for a prefix with so many rows. */
static void estimate(const htk_counter *counter, const htk_branch *branch, double rows,
                     double *intersecting, double *direct) {
    const htk_workbench *bench = &counter->bench;
    const htk_branch_header *header = &branch->header;
    double row_length = (double)bench->used_tids / bench->view.length, pairs = 0, count = 0;
    double share = rows / (double)HTK_MAX(header->support, 1);
    *intersecting = 0;
    for (int64_t i = 0; i < header->nodes; i++) {
        if (!htk_node_is_wanted(counter, branch, i)) continue;
        const htk_node *node = &branch->nodes[i];
        count = header->prefix_length ? (double)node->support * share
                                      : bench->operands[branch->members[node->member]].stored.count;
        *intersecting += NODE_COST + 2 * intersection_cost(bench, rows);
        if (count > 0) *intersecting += node->extensions * intersection_cost(bench, count);
        pairs += count * (3 + HTK_MIN(node->extensions, row_length));
    }
    *direct = DIRECT_COST + MATRIX_COST * (double)header->members + rows * ROW_COST;
    if (header->prefix_length) {
        /* No member is rarer than the last node, which shows up long rows among short ones. Of a
         * pruned row every pair is looked at, however few are a node's. */
        double cells = (double)header->members * count;
        *direct += 2 * HTK_MAX(rows * row_length, cells);
        pairs = HTK_MAX(pairs, cells * cells / HTK_MAX(rows, 1));
    }
    *direct += pairs;
}

static int sheet_pays(htk_counter *counter, double saving) {
    const htk_workbench *bench = &counter->bench;
    if (saving <= 0 || counter->has_sheet) return saving > 0;
    /* A sheet takes about this much memory. */
    size_t bytes = 5 * bench->used_tids + 9 * (size_t)bench->view.length;
    counter->forgone_saving += saving;
    return counter->forgone_saving > CELL_COST * (double)(bench->used_tids + bench->view.length) &&
           htk_budget_used(bench->budget) + bytes < htk_budget_limit(bench->budget);
}

int htk_branch_is_wanted(const htk_counter *counter, const htk_branch *branch) {
    for (int64_t node = 0; node < branch->header.nodes; node++)
        if (htk_node_is_wanted(counter, branch, node)) return 1;
    return 0;
}

htk_status htk_count_branch(htk_counter *counter, const htk_branch *branch) {
    int direct_length = counter->bench.miner->engine.direct_length;
    counter->cost += (double)branch->header.nodes;
    if (!htk_branch_is_wanted(counter, branch)) return HTK_OK;
    htk_tidset prefix;
    HTK_TRY(intersect_prefix(counter, branch, &prefix));
    double intersecting, direct;
    estimate(counter, branch, prefix.count, &intersecting, &direct);
    int is_direct = direct_length == HTK_DIRECT_BY_COST
                        ? sheet_pays(counter, intersecting - direct)
                        : branch->header.prefix_length + 2 <= direct_length;
    counter->cost += is_direct ? direct : intersecting;
    return is_direct ? htk_count_directly(counter, branch, prefix)
                     : count_by_intersecting(counter, branch, prefix);
}
