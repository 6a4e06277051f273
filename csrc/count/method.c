#include "count/method.h"

#define CALL_COST 8.0
#define VISIT_COST 40.0   /* of a group or a node, in each partition or projection */
#define MATRIX_COST 5.0   /* for each member, in each sheet */
#define DIRECT_COST 320.0 /* to start on a group, in each sheet */
#define MERGE_COST 4.0    /* for each tid of either array */
#define GAP_COST 3.0      /* for each tid of a list */
#define LEAP_COST 2.0     /* for each word of a bitmap whose gaps are sought */
#define TIMED_LEAP_COST 40.0
#define CELL_COST 5.0      /* to make one of a sheet */
#define ROW_COST 12.0      /* to find a row in a sheet; to prune it costs 1 for each cell */
#define IRREGULAR_LIFE 0.2 /* the share of a range after which an irregular node is given up */

/* Where tidsets are intersected: in `parts` parts. The others are the most that it costs to go
 * through an itemset's bitmaps, and to find its gaps. */
typedef struct {
    double parts, bitmap, gaps;
} terrain;

typedef struct {
    const htk_job *job;
    const htk_workbench *bench;
    double transactions, share; /* in the range, and how much of the stream that is */
    double row_length, sheets;
    terrain stored;
    double lasting; /* the share of work left by giving up nodes before the end of a sheet */
} estimator;

static terrain terrain_of(const estimator *by, double transactions, double parts, int timed) {
    double words = HTK_MAX(transactions / 64, parts * HTK_WORD_GROUP);
    return (terrain){parts, words * by->bench->kernels->word_cost,
                     words * (timed ? TIMED_LEAP_COST : LEAP_COST)};
}

static inline double intersection_cost(const estimator *by, terrain where, double support) {
    double count = support * by->share, calls = where.parts * CALL_COST;
    if (by->bench->miner->engine.forms & HTK_BITMAP) return calls + HTK_MIN(count, where.bitmap);
    double other = by->row_length * by->transactions / (double)by->bench->used.size;
    return calls + MERGE_COST * (count + other);
}

static double pruning_cost(const estimator *by, int64_t support) {
    return (double)support * by->share * (ROW_COST + by->row_length);
}

static double prefix_cost(const estimator *by, terrain where, const htk_group_header *header) {
    double last = 2 * intersection_cost(by, where, (double)header->lead_support);
    return where.parts * VISIT_COST + (header->prefix_length > 1 ? last : 0);
}

static inline double node_cost(const estimator *by, terrain where, const htk_group_header *header,
                               const htk_node *node) {
    double support = (double)node->support;
    return where.parts * VISIT_COST + 2 * intersection_cost(by, where, (double)header->support) +
           (node->floor == HTK_VERIFIED ? 0 : HTK_MIN(GAP_COST * support * by->share, where.gaps)) +
           (double)node->extensions * intersection_cost(by, where, support);
}

/* Of a pruned row every pair is looked at, however few are nodes'. No member is rarer than they. */
static double all_pairs(const estimator *by, const htk_group *group) {
    double rows = (double)HTK_MAX(group->header.support, 1);
    double cells =
        (double)group->header.members * (double)group->nodes[group->header.nodes - 1].support;
    double length = HTK_MIN(cells / rows, by->row_length);
    return rows * length * length;
}

/* Fills in the cost of each method, less that of making the sheet and the projection. Returns
 * whether anything is wanted. */
static int estimate(const estimator *by, const htk_group *group, double *costs) {
    const htk_group_header *header = &group->header;
    terrain projected = terrain_of(by, (double)header->lead_support * by->share, by->sheets, 1);
    costs[HTK_STORED] = prefix_cost(by, by->stored, header);
    costs[HTK_PROJECTED] = costs[HTK_DIRECT] = prefix_cost(by, projected, header);
    costs[HTK_DIRECT] += by->sheets * (DIRECT_COST + MATRIX_COST * (double)header->members);
    double pairs = 0;
    int wanted = 0;
    for (int64_t i = 0; i < header->nodes; i++) {
        if (!htk_job_wants(by->job, group, i)) continue;
        const htk_node *node = &group->nodes[i];
        wanted = 1;
        costs[HTK_STORED] += node_cost(by, by->stored, header, node);
        costs[HTK_PROJECTED] += node_cost(by, projected, header, node);
        pairs +=
            (double)node->support * (GAP_COST + HTK_MIN((double)node->extensions, by->row_length));
    }
    costs[HTK_STORED] *= by->lasting;
    costs[HTK_DIRECT] +=
        header->prefix_length
            ? pruning_cost(by, header->support) + HTK_MAX(pairs, all_pairs(by, group)) * by->share
            : by->transactions * CALL_COST + pairs * by->share;
    return wanted;
}

/* The method that the engine insists on, if any. */
static htk_method forced_method(const htk_engine *engine, const htk_group *group) {
    if (group->header.prefix_length + 2 <= engine->direct_length) return HTK_DIRECT;
    return engine->always_project ? HTK_PROJECTED : HTK_UNWANTED;
}

/* The cheapest method that the engine allows. */
static htk_method choose(const htk_engine *engine, const htk_group *group, const double *costs,
                         int projected) {
    if (forced_method(engine, group)) return forced_method(engine, group);
    htk_method best = HTK_STORED;
    if (projected && engine->forms & HTK_BITMAP && costs[HTK_PROJECTED] < costs[best])
        best = HTK_PROJECTED;
    /* To find the rows of a prefix that is more than its lead takes a projection. */
    int direct = engine->direct_length == HTK_DIRECT_BY_COST &&
                 (projected || group->header.prefix_length <= 1);
    return direct && costs[HTK_DIRECT] < costs[best] ? HTK_DIRECT : best;
}

/* Chooses for the groups with one lead, which share a projection. Leaves `group` at the last of
 * them, and returns how much they save by a sheet. */
static double choose_for_run(const estimator *by, htk_group *group, htk_choice *choices) {
    const htk_engine *engine = &by->bench->miner->engine;
    size_t first = group->index;
    double stored = 0, without = 0, with = pruning_cost(by, group->header.lead_support);
    do {
        double costs[HTK_PROJECTED + 1];
        htk_choice *choice = &choices[group->index];
        *choice = (htk_choice){0, HTK_UNWANTED, HTK_UNWANTED};
        if (!estimate(by, group, costs)) continue;
        choice->method = choose(engine, group, costs, 1);
        choice->unprojected = choose(engine, group, costs, 0);
        choice->cost = (float)(costs[choice->unprojected] / by->transactions);
        stored += costs[HTK_STORED];
        with += costs[choice->method];
        without += costs[choice->unprojected];
    } while (htk_group_next_in_run(group));
    for (size_t i = first; without <= with && i <= group->index; i++)
        choices[i].method = choices[i].unprojected;
    return stored - HTK_MIN(with, without);
}

htk_needs htk_choose_methods(const htk_job *job, const htk_workbench *bench, const htk_sheet *sheet,
                             int64_t from, int64_t to, htk_choice *choices) {
    const htk_batch_header *header = htk_batch_header_of(job->batch);
    const htk_miner *miner = bench->miner;
    double stream = (double)HTK_MAX(header->transactions, 1), transactions = (double)(to - from);
    double partitions = (double)(htk_miner_partition_after(miner, to - 1) -
                                 htk_miner_partition_after(miner, from) + 1);
    estimator by = {.job = job,
                    .bench = bench,
                    .transactions = transactions,
                    .share = transactions / stream,
                    .row_length = (double)header->occurrences / stream};
    double cells = by.row_length * transactions;
    size_t room = htk_sheet_room(sheet, miner, to - from);
    double size = cells + transactions + partitions * (double)bench->used.size;
    by.sheets = HTK_MIN(1 + (double)(size_t)(size / (double)(room + 1)), partitions);
    by.stored = terrain_of(&by, transactions, partitions, miner->stream.timed);
    double life = HTK_MIN(by.sheets * HTK_MAX(IRREGULAR_LIFE, 1 / partitions), 1);
    by.lasting = 1 - (1 - life) * (double)header->irregular / 100;

    int has_sheet = htk_sheet_holds(sheet, bench, from, to);
    double saving = has_sheet ? 0 : -CELL_COST * (cells + transactions);
    for (htk_group group = htk_batch_groups(job->batch); htk_group_next(&group);)
        saving += choose_for_run(&by, &group, choices);

    /* Pairs alone are counted fastest a partition at a time. But if an earlier round made a sheet
     * too, more are likely to, and one of the whole range may serve them. */
    int merge = sheet->length && sheet->to != from && size < (double)room;
    htk_needs needs = {0};
    for (htk_group group = htk_batch_groups(job->batch); htk_group_next(&group);) {
        htk_choice *choice = &choices[group.index];
        if (choice->method == HTK_UNWANTED) continue;
        if (saving <= 0 && !forced_method(&miner->engine, &group)) choice->method = HTK_STORED;
        needs.stored |= choice->method == HTK_STORED;
        needs.from_sheet |= choice->method != HTK_STORED;
        merge |= choice->method != HTK_STORED && group.header.prefix_length;
    }
    needs.new_sheet = needs.from_sheet && !has_sheet;
    needs.sheet_room = merge ? room : 0;
    needs.sheet_cells = (size_t)HTK_MIN(cells, (double)needs.sheet_room);
    return needs;
}
