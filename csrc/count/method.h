/* How each group of a batch is best counted, by estimated cost. */
#ifndef HTK_METHOD_H
#define HTK_METHOD_H

#include "count/batch.h"
#include "count/stretch.h"

/* A batch that is being counted. */
typedef struct {
    const int64_t *batch;
    const htk_criterion *criterion;
    size_t width;
    const uint8_t *known; /* by node: whether the memo has it; or NULL */
    int64_t *tally;
} htk_job;

static inline htk_tally *htk_job_tally(const htk_job *job, const htk_group *group, int64_t node) {
    return htk_tally_at(job->tally, job->width, group->first_node + (size_t)node);
}

/* Whether a node is still to be counted. */
static inline int htk_job_wants(const htk_job *job, const htk_group *group, int64_t node) {
    return !htk_job_tally(job, group, node)->given_up &&
           !(job->known && job->known[group->first_node + (size_t)node]);
}

static inline int htk_job_wants_any(const htk_job *job, const htk_group *group) {
    for (int64_t node = 0; node < group->header.nodes; node++)
        if (htk_job_wants(job, group, node)) return 1;
    return 0;
}

typedef enum {
    HTK_UNWANTED,
    HTK_STORED, /* by intersecting the stored tidsets */
    HTK_DIRECT  /* from a sheet: see direct.h */
} htk_method;

/* Costs are in the time that it takes to look up one tid in a bitmap, about half a nanosecond. */
typedef struct {
    float cost; /* for each transaction that holds the first item of its prefix */
    htk_method method;
} htk_choice;

/* Makes a choice for each group, and returns whether any needs a sheet. */
int htk_choose_methods(const htk_job *job, const htk_workbench *bench, const htk_stretch *stretch,
                       int sheet_fits, htk_choice *choices);

#endif
