/* Neighbouring partitions that are counted in the same way, and what their directories say of the
 * items that a workbench uses. Averages over the whole stream would mislead where it changes. */
#ifndef HTK_STRETCH_H
#define HTK_STRETCH_H

#include "count/workbench.h"

typedef struct {
    double count;
    double partitions; /* that have it */
    double crowding;   /* the density of its partition, added up over its tids */
} htk_presence;

/* All zero is an empty one. Its figures are of whole partitions, even where fewer tids count. */
typedef struct {
    int64_t to; /* its last tid that counts */
    size_t partitions, rows, cells;
    size_t most_cells;                  /* in one partition */
    HTK_VECTOR(htk_presence) presences; /* by place in the workbench's `used` */
    /* The used items' entries, so that a directory of many items is gone through only once. */
    htk_entries entries;
    HTK_VECTOR(size_t) entry_starts; /* by partition, and one more */
    size_t first_partition;
    htk_entries directory; /* room for a spilled one */
} htk_stretch;

/* Starts at the tid after `from`. It ends at `to`, or before a partition whose rows have quite
 * another length or that would make it too large, but has at least one. */
htk_status htk_stretch_survey(htk_stretch *stretch, const htk_workbench *bench, int64_t from,
                              int64_t to);
/* The used items' entries in one of its partitions, which has this index in the miner. */
const htk_entry *htk_stretch_entries(const htk_stretch *stretch, size_t index, size_t *count);
void htk_stretch_release(htk_budget *budget, htk_stretch *stretch);

static inline htk_presence htk_stretch_presence(const htk_stretch *stretch,
                                                const htk_workbench *bench, int64_t item) {
    return stretch->presences.at[bench->place[item] - 1];
}

#endif
