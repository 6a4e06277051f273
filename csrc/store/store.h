/* The store has the finalized partitions, oldest first, in memory or in the spill file. */
#pragma once

#include "store/partition.h"

/* Steps are the clock of a query that skips idle time: a transaction's time is its step's number,
 * among the steps that hold one, times the step. */
typedef struct {
    const htk_calendar *calendar; /* It is NULL while no time is skipped. */
    int64_t from;                 /* Steps are numbered after this tid. */
    /* One group of a stream gets the whole stream's steps that hold a row. Others have NULL. */
    const int64_t *busy;
    size_t busy_count;
} htk_steps;

/* Gives the number of the last row's step, going on from the partition's `first_step`. Unless NULL,
 * `times` gets each row's. */
int64_t htk_number_steps(htk_steps steps, const htk_partition *partition, const int64_t *dates,
                         int64_t *times);

typedef struct {
    int64_t offset, size;
} htk_extent;

typedef struct {
    htk_budget *budget;
    HTK_VECTOR(htk_partition) partitions;
    size_t spilled; /* This many of the oldest are in the file. */
    int descriptor; /* It is -1 until there is a file. */
    int64_t file_size;
    HTK_VECTOR(htk_extent) holes; /* Expired partitions left these in the file. They are sorted. */
    htk_steps steps;              /* These belong to the query under way. */
} htk_store;

/* Moves the oldest partitions to the file until no more than `used` bytes of budget are in use. */
htk_status htk_store_spill(htk_store *store, size_t used);
htk_status htk_store_expire(htk_store *store, size_t count);
/* Copies part of a partition's block, wherever it is. */
htk_status htk_store_read(const htk_store *store, const htk_partition *partition, size_t offset,
                          size_t bytes, char *out);

/* A view is a partition that is ready to be read. Each thread has its own. All zero is closed. */
typedef struct {
    char *block;
    const htk_entry *directory;
    uint32_t entries, length;
    htk_clock clock; /* Gaps are measured by this clock. */
    htk_clock dates; /* This one gives the transactions' own times. */
    HTK_VECTOR(char) buffer;
} htk_view;

/* Of a spilled partition, only the tidsets whose `wanted[id]` is not zero are read; NULL is all. */
htk_status htk_view_open(htk_budget *budget, htk_view *view, const htk_store *store,
                         const htk_partition *partition, const uint32_t *wanted);
