/* The counter's insides. counter.c leads it through the range, and group.c does the counting. */
#ifndef HTK_COUNTER_H
#define HTK_COUNTER_H

#include "count/direct.h"
#include "count/method.h"
#include "count/projection.h"

#define HTK_NODE_COST 40 /* the least, for each look at one; see method.h */

typedef struct {
    htk_tidset set;
    htk_scratch room;
} htk_prefix_level;

/* What the counter does next. counter.c has a function for each. */
typedef enum {
    HTK_NEXT_STRETCH,
    HTK_NEXT_PARTITION,
    HTK_NEXT_STORED_GROUP,
    HTK_NEXT_RUN,
    HTK_NEXT_PROJECTION,
    HTK_NEXT_PROJECTED_GROUP,
    HTK_DONE
} htk_phase;

struct htk_counter {
    htk_workbench bench;
    htk_stretch stretch;
    htk_sheet sheet;
    htk_projection projection;
    HTK_VECTOR(int64_t) tally;
    HTK_VECTOR(htk_choice) choices; /* by group */
    HTK_VECTOR(htk_matrix_row) matrix;
    htk_scratch node_room;

    /* One tidset for each length of the last prefix, so that the next can start from what they
     * have in common. */
    HTK_VECTOR(htk_prefix_level) levels;
    const int64_t *prefix;
    size_t prefix_length;

    htk_job job;
    int64_t from, to;
    int64_t reached; /* the tid up to which the workbench has been through the partitions */
    int64_t first_time, last_time; /* of what it has been on */
    int opened_any;
    int one_stretch; /* the last range was one, so a sheet of it can serve the next round too */

    /* Where the last step stopped. */
    htk_phase phase;
    htk_needs needs; /* of this stretch */
    int filling;     /* whether its partitions go on a sheet, which is not at hand */
    int merging;     /* whether they make one sheet, and not one each */
    htk_group group;
    htk_group run; /* the first group of the run that is projected */
    double cost;   /* of this step so far */

    uint64_t counted_by[HTK_PROJECTED + 1]; /* groups, by method */
};

/* Must follow each move of the workbench. */
void htk_counter_arrive(htk_counter *counter);
/* By the method that was chosen for it. */
htk_status htk_count_group(htk_counter *counter, const htk_group *group);

#endif
