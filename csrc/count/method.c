#include "count/method.h"

#define CALL_COST 8.0
#define VISIT_COST 40.0   /* of a group or a node, in each partition */
#define DIRECT_COST 320.0 /* to start on a group */
#define MATRIX_COST 5.0   /* for each member */
#define MERGE_COST 4.0    /* for each tid of either array */
#define GAP_COST 3.0      /* for each tid of a list */
#define SCAN_COST 2.0     /* for each word of a bitmap whose gaps are sought */
#define TIMED_SCAN_COST 40.0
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

static terrain stored_terrain(const estimator *by, htk_presence item) {
    double spread =
        item.count ? item.count * item.count / item.crowding : 0; /* over so many rows */
    double words = HTK_MAX(spread / 64, item.partitions * HTK_WORD_GROUP);
    return (terrain){(double)by->stretch->partitions * VISIT_COST, item.partitions * CALL_COST,
                     words * by->bench->kernels->word_cost,
                     words * (by->bench->miner->stream.timed ? TIMED_SCAN_COST : SCAN_COST)};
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

/* Fills in the cost of each method, less that of making the sheet, and returns how many of the
 * stretch's rows hold the first item of the prefix. */
static double estimate(const estimator *by, const htk_group *group, double *costs) {
    const htk_group_header *header = &group->header;
    double all = (double)by->stretch->rows;
    htk_presence lead = {all, (double)by->stretch->partitions, all};
    if (header->prefix_length) lead = htk_stretch_presence(by->stretch, by->bench, *group->prefix);
    terrain where = stored_terrain(by, lead);
    double share = lead.count / (double)HTK_MAX(header->lead_support, 1);
    double rows = (double)header->support * share, pairs = 0;
    costs[HTK_STORED] = where.visits;
    if (header->prefix_length > 1)
        costs[HTK_STORED] += 2 * intersection_cost(by, where, lead.count);
    costs[HTK_DIRECT] =
        costs[HTK_STORED] + (DIRECT_COST + MATRIX_COST * (double)header->members) * lead.partitions;
    for (int64_t i = 0; i < header->nodes; i++) {
        if (!htk_job_wants(by->job, group, i)) continue;
        const htk_node *node = &group->nodes[i];
        double count = (double)node->support * share;
        if (!header->prefix_length) {
            htk_presence item =
                htk_stretch_presence(by->stretch, by->bench, group->members[node->member]);
            count = item.count;
            where = stored_terrain(by, item);
        }
        costs[HTK_STORED] += node_cost(by, where, node, rows, count);
        pairs += count * (GAP_COST + HTK_MIN((double)node->extensions, by->row_length));
    }
    costs[HTK_STORED] *= by->lasting;
    if (header->prefix_length) {
        /* No member is rarer than the last node, which shows up long rows among short ones. Of a
         * pruned row every pair is looked at, however few are a node's. */
        double least = (double)group->nodes[header->nodes - 1].support * share;
        double cells = (double)header->members * least;
        costs[HTK_DIRECT] += rows * ROW_COST + HTK_MAX(rows * by->row_length, cells) +
                             HTK_MAX(pairs, cells * cells / HTK_MAX(rows, 1));
    } else {
        costs[HTK_DIRECT] += rows * CALL_COST + pairs;
    }
    return lead.count;
}

static int must_count_directly(const htk_engine *engine, const htk_group *group) {
    return group->header.prefix_length + 2 <= engine->direct_length;
}

int htk_choose_methods(const htk_job *job, const htk_workbench *bench, const htk_stretch *stretch,
                       int sheet_fits, htk_choice *choices) {
    const htk_batch_header *header = htk_batch_header_of(job->batch);
    const htk_engine *engine = &bench->miner->engine;
    double rows = (double)stretch->rows, cells = (double)stretch->cells;
    double life = HTK_MAX(IRREGULAR_LIFE * (double)header->transactions / rows,
                          1 / (double)stretch->partitions);
    estimator by = {job, bench, stretch, cells / rows,
                    1 - (1 - HTK_MIN(life, 1)) * (double)header->given_up / 100};
    double saving = 0;
    int needs_sheet = 0, by_cost = sheet_fits && engine->direct_length == HTK_DIRECT_BY_COST;
    for (htk_group group = htk_batch_groups(job->batch); htk_group_next(&group);) {
        htk_choice *choice = &choices[group.index];
        *choice = (htk_choice){0, HTK_UNWANTED};
        if (!htk_job_wants_any(job, &group)) continue;
        double costs[HTK_DIRECT + 1], lead_rows = estimate(&by, &group, costs);
        int forced = must_count_directly(engine, &group);
        int direct = forced || (by_cost && costs[HTK_DIRECT] < costs[HTK_STORED]);
        choice->method = direct ? HTK_DIRECT : HTK_STORED;
        choice->cost = (float)(costs[choice->method] / HTK_MAX(lead_rows, 1));
        saving += costs[HTK_STORED] - costs[choice->method];
        needs_sheet |= forced;
    }
    if (needs_sheet || saving > CELL_COST * (cells + rows)) return 1;
    for (int64_t i = 0; i < header->groups; i++)
        if (choices[i].method == HTK_DIRECT) choices[i].method = HTK_STORED;
    return 0;
}
