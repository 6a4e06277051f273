/* The one primitive: the tally of a batch over a range of tids, partition by partition. */
#include "count/direct.h"

/* Costs are in the time that it takes to look up one tid in a bitmap, about half a nanosecond. */
#define COST_PER_STEP 4e7
#define CALL_COST 8.0
#define MERGE_COST 4.0      /* for each tid of either array */
#define ROW_MAKING_COST 4.0 /* for each tid of the used items */
#define ROW_VISIT_COST 40.0

typedef struct {
    htk_tidset set;
    htk_scratch room;
} prefix_level;

struct htk_counter {
    htk_workbench bench;
    htk_direct direct;
    HTK_VECTOR(int64_t) tally;
    HTK_VECTOR(htk_matrix_row) matrix;
    htk_scratch node_room;

    /* One tidset for each length of the last prefix, so that the next can start from what they
     * have in common. */
    HTK_VECTOR(prefix_level) levels;
    const int64_t *prefix;
    size_t prefix_length;

    const int64_t *batch;
    const uint8_t *known;
    int64_t from, to, first_time, last_time;
    size_t next_partition;
    htk_group group; /* where the last step stopped in the open partition */
    int opened_any;
    double cost;    /* of this step so far */
    double forgone; /* what direct counting would have saved in this partition, had it rows */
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
    htk_direct_release(budget, &counter->direct);
    for (size_t i = 0; i < counter->levels.size; i++)
        HTK_DISCARD(budget, counter->levels.at[i].room);
    HTK_DISCARD(budget, counter->levels);
    HTK_DISCARD(budget, counter->tally);
    HTK_DISCARD(budget, counter->matrix);
    HTK_DISCARD(budget, counter->node_room);
    htk_release(budget, counter);
}

static htk_summary *summaries_of(const htk_counter *counter, const htk_group *group) {
    return (htk_summary *)counter->tally.at + group->first_node;
}

static int is_known(const htk_counter *counter, const htk_group *group, int64_t node) {
    return counter->known && counter->known[group->first_node + (size_t)node];
}

htk_status htk_counter_begin(htk_counter *counter, const int64_t *batch, const uint8_t *known,
                             int64_t from, int64_t to) {
    htk_workbench *bench = &counter->bench;
    htk_budget *budget = bench->miner->budget;
    size_t words = htk_tally_words(batch), longest_prefix = 0, most_members = 0;
    if (words > counter->tally.capacity) HTK_DISCARD(budget, counter->tally); /* nothing to copy */
    HTK_TRY(HTK_RESERVE(budget, counter->tally, words));
    memset(counter->tally.at, 0, words * sizeof *counter->tally.at);
    counter->batch = batch;
    counter->known = known;
    counter->from = from;
    counter->to = to;
    counter->next_partition = htk_miner_partition_after(bench->miner, from);
    counter->group.groups_left = counter->opened_any = 0;

    htk_workbench_forget_items(bench);
    for (htk_group group = htk_batch_groups(batch); htk_group_next(&group);) {
        int64_t wanted = 0;
        for (int64_t i = 0; i < group.header.nodes; i++) {
            summaries_of(counter, &group)[i].longest = HTK_MAX(group.nodes[i].floor, 0);
            wanted += !is_known(counter, &group, i);
        }
        if (!wanted) continue;
        for (const int64_t *item = group.prefix; item < group.members + group.header.members;
             item++)
            htk_workbench_use(bench, (uint32_t)*item);
        longest_prefix = HTK_MAX(longest_prefix, (size_t)group.header.prefix_length);
        most_members = HTK_MAX(most_members, (size_t)group.header.members);
    }
    HTK_TRY(HTK_RESERVE(budget, counter->matrix, most_members));
    HTK_TRY(HTK_RESERVE(budget, counter->levels, longest_prefix + 1));
    while (counter->levels.size <= longest_prefix)
        memset(&counter->levels.at[counter->levels.size++], 0, sizeof(prefix_level));
    return HTK_OK;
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

static int is_wanted(const htk_counter *counter, const htk_group *group, int64_t node) {
    return summaries_of(counter, group)[node].longest <=
               htk_batch_header_of(counter->batch)->max_gap &&
           !is_known(counter, group, node);
}

/* A silence at either end of what has been counted is a gap too, however the stream goes on. */
static void check_ends(const htk_counter *counter, htk_summary *summary) {
    int64_t regularity = htk_regularity(summary, counter->first_time, counter->last_time);
    if (regularity > htk_batch_header_of(counter->batch)->max_gap) summary->longest = regularity;
}

/* Whether an itemset that is absent from this partition must be irregular. */
static int absence_is_fatal(const htk_counter *counter) {
    const htk_workbench *bench = &counter->bench;
    int32_t first = bench->range_room[0];
    int64_t silence = counter->last_time - htk_clock_time(bench->view.clock, first);
    if (!bench->view.clock.times) silence += 1 + (counter->last_time < counter->to);
    return silence > htk_batch_header_of(counter->batch)->max_gap;
}

static htk_status count_by_intersecting(htk_counter *counter, const htk_group *group,
                                        htk_tidset prefix) {
    htk_workbench *bench = &counter->bench;
    int early_stop = bench->miner->engine.early_stop;
    int64_t if_absent = absence_is_fatal(counter) ? HTK_IRREGULAR : 0;
    int64_t *supports = counter->tally.at + group->first_count;
    for (int64_t i = 0; i < group->header.nodes; supports += group->nodes[i++].extensions) {
        if (!is_wanted(counter, group, i)) continue;
        const htk_node *node = &group->nodes[i];
        htk_summary *summary = &summaries_of(counter, group)[i];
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
        if (!set.count || !is_wanted(counter, group, i)) continue;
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
    htk_summary *summaries = summaries_of(counter, group);
    int64_t *supports = counter->tally.at + group->first_count;
    memset(matrix, 0, (size_t)group->header.members * sizeof *matrix);
    for (int64_t i = 0; i < group->header.nodes; supports += group->nodes[i++].extensions)
        if (is_wanted(counter, group, i))
            matrix[group->nodes[i].member] =
                (htk_matrix_row){group->nodes[i].floor == HTK_VERIFIED ? NULL : &summaries[i],
                                 group->nodes[i].extensions ? supports : NULL};
    HTK_TRY(htk_direct_count(&counter->direct, &counter->bench, group, prefix, matrix));
    for (int64_t i = 0; i < group->header.nodes; i++)
        if (matrix[group->nodes[i].member].summary) check_ends(counter, &summaries[i]);
    return HTK_OK;
}

static double intersection_cost(const htk_workbench *bench, double count) {
    if (bench->miner->engine.forms & HTK_BITMAP)
        return CALL_COST + HTK_MIN(count, bench->dense_from);
    return CALL_COST + MERGE_COST * (count + (double)bench->used_tids / (double)bench->used.size);
}

/* Also adds the cost of the way that it picks to this step's. */
static int prefers_direct(htk_counter *counter, const htk_group *group, htk_tidset prefix) {
    const htk_workbench *bench = &counter->bench;
    double row_length = (double)bench->used_tids / bench->view.length;
    double share = prefix.count / (double)HTK_MAX(group->header.support, 1);
    double intersecting = 0,
           direct = prefix.count *
                    (group->header.prefix_length ? ROW_VISIT_COST + 2 * row_length : CALL_COST);
    for (int64_t i = 0; i < group->header.nodes; i++) {
        if (!is_wanted(counter, group, i)) continue;
        double count = (double)group->nodes[i].support * share;
        double extensions = (double)group->nodes[i].extensions;
        intersecting += 2 * intersection_cost(bench, prefix.count) +
                        extensions * intersection_cost(bench, count);
        direct += count * (CALL_COST / 2 + HTK_MIN(extensions, row_length));
    }
    int direct_length = bench->miner->engine.direct_length;
    int chosen = group->header.prefix_length + 2 <= direct_length;
    if (direct_length == HTK_DIRECT_BY_COST && direct < intersecting) {
        /* Rent or buy: make the rows once going without has cost as much as they do. */
        counter->forgone += intersecting - direct;
        chosen = counter->forgone > ROW_MAKING_COST * (double)bench->used_tids;
    }
    counter->cost += chosen ? direct : intersecting;
    return chosen;
}

static htk_status count_group(htk_counter *counter, const htk_group *group) {
    int64_t node = 0;
    while (node < group->header.nodes && !is_wanted(counter, group, node)) node++;
    counter->cost += (double)node;
    if (node == group->header.nodes) return HTK_OK;
    htk_tidset prefix;
    HTK_TRY(intersect_prefix(counter, group, &prefix));
    return prefers_direct(counter, group, prefix) ? count_directly(counter, group, prefix)
                                                  : count_by_intersecting(counter, group, prefix);
}

static htk_status open_partition(htk_counter *counter, const htk_partition *partition) {
    htk_workbench *bench = &counter->bench;
    HTK_TRY(htk_workbench_open(bench, partition, counter->from, counter->to));
    int64_t first = bench->range_room[0];
    if (!counter->opened_any) counter->first_time = htk_clock_time(bench->view.clock, first);
    counter->last_time = htk_clock_time(bench->view.clock, first + bench->range.count - 1);
    counter->opened_any = 1;
    counter->levels.at[0].set = bench->range;
    counter->prefix_length = 0;
    counter->direct.has_rows = 0;
    counter->forgone = 0;
    counter->cost += (double)(bench->used_tids + bench->used.size + bench->view.entries);
    counter->group = htk_batch_groups(counter->batch);
    return HTK_OK;
}

htk_status htk_counter_step(htk_counter *counter, int64_t **tally) {
    *tally = NULL;
    for (counter->cost = 0; counter->cost < COST_PER_STEP;) {
        if (htk_group_next(&counter->group)) {
            HTK_TRY(count_group(counter, &counter->group));
            continue;
        }
        const htk_partition *next =
            htk_miner_partition(counter->bench.miner, counter->next_partition);
        if (!next || HTK_MAX(next->base, counter->from) >= counter->to) {
            *tally = counter->tally.at;
            break;
        }
        HTK_TRY(open_partition(counter, next));
        counter->next_partition++;
    }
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
