#include "count/method.h"

#include "testing.h"

#define CALL_COST 8.0
#define VISIT_COST 40.0   /* of a group or a node, in each partition or projection */
#define DIRECT_COST 320.0 /* to start on a group */
#define MATRIX_COST 5.0   /* for each member */
#define MERGE_COST 4.0    /* for each tid of either array */
#define GAP_COST 3.0      /* for each tid of a list */
#define LEAP_COST 2.0     /* for each word of a bitmap whose gaps are sought */
#define TIMED_LEAP_COST 40.0
#define CELL_COST 5.0      /* to make one of a sheet */
#define ROW_COST 12.0      /* to find a row in a sheet; to prune it costs 1 for each cell */
#define IRREGULAR_LIFE 0.2 /* the share of the stream after which an irregular node is given up */

typedef struct {
    const htk_job *job;
    const htk_workbench *bench;
    const htk_stretch *stretch;
    double row_length;
    double lasting; /* the share of work left by giving up nodes before the stretch ends */
} estimator;

/* Where an item's tidsets are intersected: what it costs to visit all the parts, to make a call in
 * each that has it, and at most to go through its bitmaps and to find their gaps. */
typedef struct {
    double visits, calls, bitmap, gaps;
} terrain;

/* The lead of a run. */
typedef struct {
    double rows, share; /* in the stretch, and how much of its support that is */
    terrain stored, projected;
} lead_estimate;

static terrain stored_terrain(const estimator *by, htk_presence item) {
    double spread =
        item.count ? item.count * item.count / item.crowding : 0; /* over so many rows */
    double words = HTK_MAX(spread / 64, item.partitions * HTK_WORD_GROUP);
    return (terrain){(double)by->stretch->partitions * VISIT_COST, item.partitions * CALL_COST,
                     words * by->bench->kernels->word_cost,
                     words * (by->bench->miner->stream.timed ? TIMED_LEAP_COST : LEAP_COST)};
}

static lead_estimate estimate_lead(const estimator *by, const htk_group *group) {
    double rows = (double)by->stretch->rows;
    htk_presence lead = {rows, (double)by->stretch->partitions, rows};
    if (group->header.prefix_length)
        lead = htk_stretch_presence(by->stretch, by->bench, htk_group_lead(group));
    double words = HTK_MAX(lead.count / 64, HTK_WORD_GROUP);
    /* A projection's rows are not neighbours, so it always has times. */
    return (lead_estimate){
        lead.count,
        lead.count / (double)HTK_MAX(group->header.lead_support, 1),
        stored_terrain(by, lead),
        {VISIT_COST, CALL_COST, words * by->bench->kernels->word_cost, words * TIMED_LEAP_COST}};
}

static inline double intersection_cost(const estimator *by, terrain where, double count) {
    if (by->bench->miner->engine.forms & HTK_BITMAP)
        return where.calls + HTK_MIN(count, where.bitmap);
    return where.calls +
           MERGE_COST * (count + (double)by->stretch->cells / (double)by->bench->used.size);
}

static inline double node_cost(const estimator *by, terrain where, const htk_node *node,
                               double prefix_rows, double count) {
    return where.visits + 2 * intersection_cost(by, where, prefix_rows) +
           (node->measured ? HTK_MIN(GAP_COST * count, where.gaps) : 0) +
           (double)node->extensions * intersection_cost(by, where, count);
}

static double prefix_cost(const estimator *by, terrain where, const htk_group *group,
                          double lead_rows) {
    return where.visits +
           (group->header.prefix_length > 1 ? 2 * intersection_cost(by, where, lead_rows) : 0);
}

/* The cells that a prefix's rows are sure to have, as no member is rarer than the last node. That
 * shows up long rows among short ones. */
static double member_cells(const htk_group *group, const lead_estimate *lead) {
    if (!group->header.prefix_length) return 0;
    const htk_node *last = &group->nodes[group->header.nodes - 1];
    return (double)group->header.members * (double)last->support * lead->share;
}

static double pruning_cost(const estimator *by, double rows, double least_cells) {
    return rows * ROW_COST + HTK_MAX(rows * by->row_length, least_cells);
}

/* Fills in the cost of each method, less that of making the sheet and the projection. */
static void estimate(const estimator *by, const htk_group *group, const lead_estimate *lead,
                     double *costs) {
    const htk_group_header *header = &group->header;
    double rows = (double)header->support * lead->share, pairs = 0;
    costs[HTK_STORED] = prefix_cost(by, lead->stored, group, lead->rows);
    costs[HTK_PROJECTED] = prefix_cost(by, lead->projected, group, lead->rows);
    costs[HTK_DIRECT] = costs[HTK_PROJECTED] + DIRECT_COST + MATRIX_COST * (double)header->members;
    for (int64_t i = 0; i < header->nodes; i++) {
        if (!htk_job_wants(by->job, group, i)) continue;
        const htk_node *node = &group->nodes[i];
        double count = (double)node->support * lead->share;
        terrain stored = lead->stored;
        if (!header->prefix_length) {
            htk_presence item =
                htk_stretch_presence(by->stretch, by->bench, group->members[node->member]);
            count = item.count;
            stored = stored_terrain(by, item);
        }
        costs[HTK_STORED] += node_cost(by, stored, node, rows, count);
        costs[HTK_PROJECTED] += node_cost(by, lead->projected, node, rows, count);
        pairs += count * (GAP_COST + HTK_MIN((double)node->extensions, by->row_length));
    }
    costs[HTK_STORED] *= by->lasting;
    if (header->prefix_length) {
        /* Of a pruned row every pair is looked at, however few are a node's. */
        double cells = member_cells(group, lead);
        costs[HTK_DIRECT] +=
            pruning_cost(by, rows, cells) + HTK_MAX(pairs, cells * cells / HTK_MAX(rows, 1));
    } else {
        costs[HTK_DIRECT] += rows * CALL_COST + pairs;
    }
}

void htk_miner_always_project(htk_miner *miner) { miner->always_project = 1; }

/* The method that the miner insists on, if any. */
static htk_method forced_method(const htk_miner *miner, const htk_group *group) {
    if (group->header.prefix_length + 2 <= miner->engine.direct_length) return HTK_DIRECT;
    return miner->always_project ? HTK_PROJECTED : HTK_UNWANTED;
}

/* The cheapest method that the engine allows. */
static htk_method choose(const htk_miner *miner, const htk_group *group, const double *costs,
                         int projected) {
    const htk_engine *engine = &miner->engine;
    if (forced_method(miner, group)) return forced_method(miner, group);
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
    const htk_miner *miner = by->bench->miner;
    size_t first = group->index;
    lead_estimate lead = {.share = -1};
    double stored = 0, without = 0, with = 0, least_cells = 0;
    do {
        htk_choice *choice = &choices[group->index];
        *choice = (htk_choice){0, HTK_UNWANTED, HTK_UNWANTED};
        if (!htk_job_wants_any(by->job, group)) continue;
        if (lead.share < 0) lead = estimate_lead(by, group);
        double costs[HTK_PROJECTED + 1];
        estimate(by, group, &lead, costs);
        choice->method = choose(miner, group, costs, 1);
        choice->unprojected = choose(miner, group, costs, 0);
        choice->cost = (float)(costs[choice->unprojected] / HTK_MAX(lead.rows, 1));
        stored += costs[HTK_STORED];
        with += costs[choice->method];
        without += costs[choice->unprojected];
        least_cells = HTK_MAX(least_cells, member_cells(group, &lead));
    } while (htk_group_next_in_run(group));
    with += pruning_cost(by, lead.rows, least_cells);
    for (size_t i = first; without <= with && i <= group->index; i++)
        choices[i].method = choices[i].unprojected;
    return stored - HTK_MIN(with, without);
}

htk_needs htk_choose_methods(const htk_job *job, const htk_workbench *bench,
                             const htk_stretch *stretch, htk_sheet_supply supply,
                             htk_choice *choices) {
    const htk_batch_header *header = htk_batch_header_of(job->batch);
    double rows = (double)stretch->rows, cells = (double)stretch->cells;
    double life = HTK_MAX(IRREGULAR_LIFE * (double)header->transactions / rows,
                          1 / (double)stretch->partitions);
    estimator by = {job, bench, stretch, cells / rows,
                    1 - (1 - HTK_MIN(life, 1)) * (double)header->given_up / 100};
    double saving = supply == HTK_SHEET_AT_HAND ? 0 : -CELL_COST * (cells + rows);
    for (htk_group group = htk_batch_groups(job->batch); htk_group_next(&group);)
        saving += choose_for_run(&by, &group, choices);

    int sheet_pays = saving > 0 && supply != HTK_SHEET_TOO_LARGE;
    htk_needs needs = {0, 0, 0};
    for (htk_group group = htk_batch_groups(job->batch); htk_group_next(&group);) {
        htk_choice *choice = &choices[group.index];
        if (choice->method == HTK_UNWANTED) continue;
        if (!sheet_pays && !forced_method(bench->miner, &group)) choice->method = HTK_STORED;
        needs.stored |= choice->method == HTK_STORED;
        needs.from_sheet |= choice->method != HTK_STORED;
        needs.by_lead |= choice->method != HTK_STORED && group.header.prefix_length;
    }
    return needs;
}
