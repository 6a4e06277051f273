/* Turns rows into a partition: transposes them, summarizes each item and picks its container.
 * It changes no miner, so each thread can run its own. */
#pragma once

#include "store/partition.h"

/* Rows lie end to end, each closed by HTK_END, so that a loop over them has no branch to
 * mispredict. An id may be repeated in a row. */
typedef struct {
    HTK_VECTOR(uint32_t) ids;
    HTK_VECTOR(int64_t) times;   /* An untimed stream has none. */
    HTK_VECTOR(int32_t) offsets; /* A scanner has one for each time, whatever `size` says. */
    size_t count;
} htk_rows;

typedef struct {
    const uint32_t *ids;
    size_t id_count, rows;
    const int64_t *times;
    uint32_t id_limit; /* Every id is below this. */
    uint32_t forms;
    int64_t max_gap;       /* An item with a longer gap gets no tidset. 0 keeps all. */
    const htk_item *items; /* Unless NULL, this has what is known of the items so far. */
} htk_blueprint;

/* A column is one item of the partition that was built last. */
typedef struct {
    uint32_t id;
    int dropped;
    htk_summary summary; /* In an untimed stream, its tids are local. */
    htk_tidset set;
    htk_form form; /* The set is stored in this form. */
} htk_column;

typedef struct {
    htk_budget *budget; /* This is a pool. */
    const htk_kernels *kernels;
    HTK_VECTOR(htk_column) columns;
    HTK_VECTOR(uint32_t) cursors; /* Each id has one, which is 0 between builds. */
    HTK_VECTOR(uint32_t) present;
    HTK_VECTOR(char) transposed;
    HTK_VECTOR(int32_t) list;
} htk_builder;

/* Builds a partition of at least one row. The caller still has to place it. */
htk_status htk_builder_build(htk_builder *builder, const htk_blueprint *blueprint,
                             htk_partition *partition);
