/* These are the counter's insides. counter.c leads it through the range, and branch.c and direct.c
 * count. */
#pragma once

#include "count/batch.h"
#include "count/workbench.h"

typedef struct {
    htk_tidset set;
    htk_scratch room;
} htk_prefix_level;

/* This is one member's row of the matrix that direct.c fills. What is not wanted is NULL. */
typedef struct {
    htk_tally *tally;
    int64_t *supports;
    uint32_t room; /* Unless it is 0, `supports` is a listing of so many words. */
} htk_matrix_row;

/* A sheet is a partition that is turned back into rows. Each item that the workbench uses is a
 * column, by its place in `used`. All zero is an empty one. */
typedef struct {
    htk_indexes ends, cells; /* These two make an htk_row_table. */
    htk_transposing room;
    htk_indexes member_of; /* This gives each column's member + 1, or 0. */
    htk_indexes pruned;    /* This has room for any row. */
    HTK_VECTOR(htk_matrix_row) matrix;
} htk_sheet;

/* Costs are in the time that it takes to look up one tid in a bitmap, about half a nanosecond. */
struct htk_counter {
    htk_workbench bench;
    HTK_VECTOR(int64_t) tally;
    htk_scratch node_room;

    /* The sheet is made once direct counting would have saved as much as that costs. */
    htk_sheet sheet;
    int has_sheet;
    double forgone_saving;

    /* There is one tidset for each length of the last prefix, so that the next can start from what
     * they have in common. */
    HTK_VECTOR(htk_prefix_level) levels;
    const int64_t *prefix;
    size_t prefix_length;

    const htk_batch_header *batch;
    int64_t from, to;
    int64_t reached;               /* The workbench has been through the tids up to this one. */
    int64_t first_time, last_time; /* The tids that were counted lie between these times. */
    htk_branch branch;             /* This branch was counted last in this partition. */
    double cost;                   /* This step has cost so much. */
};

static inline htk_tally *htk_node_tally(const htk_counter *counter, const htk_branch *branch,
                                        int64_t node) {
    return htk_tally_at(counter->tally.at, (size_t)counter->batch->width,
                        branch->first_node + (size_t)node);
}

static inline int htk_node_is_wanted(const htk_counter *counter, const htk_branch *branch,
                                     int64_t node) {
    return (branch->nodes[node].measured || branch->nodes[node].extensions) &&
           !htk_node_tally(counter, branch, node)->given_up;
}

int htk_branch_is_wanted(const htk_counter *counter, const htk_branch *branch);
/* Counts it in the workbench's partition, by the method that costs least. */
htk_status htk_count_branch(htk_counter *counter, const htk_branch *branch);
/* This is one of those methods. `prefix` has the tids of the branch's prefix. */
htk_status htk_count_directly(htk_counter *counter, const htk_branch *branch, htk_tidset prefix);
