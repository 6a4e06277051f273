/* A finalized partition has the tidsets of a stretch of transactions, in one block that reads the
 * same in memory, in the spill file and in a checkpoint.
 *
 *   header | directory | times, if any | zeros up to a cache line | bitmaps | arrays */
#pragma once

#include "base/sort.h"
#include "store/tidset.h"

#define HTK_MAX_PARTITION_LENGTH ((uint32_t)1 << 28)
#define HTK_FORM_BITS 3

typedef struct {
    uint32_t length; /* It holds so many transactions. */
    uint32_t entries;
    uint64_t timed;
} htk_partition_header;

/* The directory is in the order of the tidsets, not of the ids. */
typedef struct {
    uint32_t id, count;
    uint32_t offset; /* The offset is in ints, from the header. */
    uint32_t size_and_form;
} htk_entry;

typedef struct {
    htk_partition_header header;
    int64_t base;                        /* This tid comes just before its first. */
    int64_t first_time, last_time, pace; /* See htk_clock. */
    int64_t first_step;                  /* See htk_steps. */
    size_t bytes;
    void *memory; /* This allocation holds the block, and is NULL once that is spilled. */
    int64_t spill_offset;
    htk_storage storage;
} htk_partition;

static inline size_t htk_partition_head_bytes(htk_partition_header header) {
    size_t times = header.timed ? header.length * sizeof(int64_t) : 0;
    return HTK_ROUND_UP(sizeof header + header.entries * sizeof(htk_entry) + times, HTK_CACHE_LINE);
}

static inline char *htk_partition_block(const htk_partition *partition) {
    return htk_aligned(partition->memory);
}

static inline htk_entry *htk_block_directory(char *block) {
    return (htk_entry *)(void *)(block + sizeof(htk_partition_header));
}

static inline int64_t *htk_block_times(char *block, htk_partition_header header) {
    return header.timed ? (int64_t *)(void *)(htk_block_directory(block) + header.entries) : NULL;
}

static inline htk_tidset htk_block_tidset(const char *block, htk_entry entry) {
    return (htk_tidset){block + (size_t)entry.offset * sizeof(int32_t),
                        entry.size_and_form >> HTK_FORM_BITS, entry.count,
                        (htk_form)(entry.size_and_form & ((1 << HTK_FORM_BITS) - 1))};
}

htk_status htk_partition_allocate(htk_budget *budget, htk_partition *partition, size_t bytes);
void htk_partition_release(htk_budget *budget, htk_partition *partition);
/* Sets the base, and all that follows from it and from the block. */
void htk_partition_place(htk_partition *partition, int64_t base);
/* Checks an untrusted block but for its times, and reads its header. Ids must be below `ids`. */
int htk_partition_valid(const htk_kernels *kernels, htk_partition *partition, uint32_t ids);

/* This is the room that htk_transpose works in. All zero is an empty one. */
typedef struct {
    htk_keyed_vector order;
    HTK_VECTOR(int32_t) list; /* It is left with room for any of the block's tidsets. */
} htk_transposing;

/* Turns a block back into rows, from the cell `at` on. An id's column is places[id] - 1, or the id
 * itself without `places`. Only the first `columns` are written. */
htk_status htk_transpose(htk_budget *budget, const htk_kernels *kernels, char *block,
                         const uint32_t *places, size_t columns, htk_transposing *room,
                         htk_row_table table, uint32_t at);
