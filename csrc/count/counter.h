/* The counter's insides. counter.c leads it through the range, and group.c does the counting. */
#ifndef HTK_COUNTER_H
#define HTK_COUNTER_H

#include "count/direct.h"
#include "count/method.h"

#define HTK_NODE_COST 40 /* the least, for each look at one; see method.h */

typedef struct {
    htk_tidset set;
    htk_scratch room;
} htk_prefix_level;

/* What the counter does next. counter.c has a function for each. */
typedef enum { HTK_NEXT_STRETCH, HTK_NEXT_PARTITION, HTK_NEXT_GROUP, HTK_DONE } htk_phase;

struct htk_counter {
    htk_workbench bench;
    htk_stretch stretch;
    htk_sheet sheet;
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
    int64_t to;
    int64_t reached; /* the tid up to which the workbench has been through the partitions */
    int64_t first_time, last_time; /* of what it has been on */
    int opened_any;

    /* Where the last step stopped. */
    htk_phase phase;
    int needs_sheet; /* in this stretch */
    htk_group group;
    double cost; /* of this step so far */

    uint64_t counted_by[HTK_DIRECT + 1]; /* groups, by method */
};

/* Must follow each move of the workbench. */
void htk_counter_arrive(htk_counter *counter);
/* By the method that was chosen for it. */
htk_status htk_count_group(htk_counter *counter, const htk_group *group);

#endif
