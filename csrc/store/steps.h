/* The clock of a query that skips idle time: a transaction's time is its step's number, among the
 * steps that hold one, times the step. */
#ifndef HTK_STEPS_H
#define HTK_STEPS_H

#include "store/partition.h"

typedef struct {
    const htk_calendar *calendar; /* NULL while no time is skipped */
    int64_t from;                 /* the tid after which steps are numbered */
    /* For one group of a stream: the whole stream's steps that hold a transaction. Else NULL. */
    const int64_t *busy;
    size_t busy_count;
} htk_steps;

/* Gives the number of the last row's step, going on from the partition's `first_step`. Unless NULL,
 * `times` gets each row's. */
int64_t htk_number_steps(htk_steps steps, const htk_partition *partition, const int64_t *dates,
                         int64_t *times);

#endif
