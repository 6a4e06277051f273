/* kDCI's direct counting. Instead of intersecting tidsets, it goes through the transactions that
 * hold a group's prefix, prunes each to the group's members, and adds its pairs to a triangular
 * matrix, which is the group's part of the tally. With an empty prefix that is DC2. With one item
 * it is a slab of DC3. */
#ifndef HTK_DIRECT_H
#define HTK_DIRECT_H

#include "count/batch.h"
#include "count/workbench.h"

/* One member's row of the matrix. Each is NULL if it is not wanted. */
typedef struct {
    htk_summary *summary;
    int64_t *supports;
} htk_matrix_row;

/* All zero is an empty one. */
typedef struct {
    int has_rows;                /* for the workbench's present partition */
    HTK_VECTOR(uint32_t) starts; /* by tid, into `items` */
    HTK_VECTOR(uint32_t) items;
    HTK_VECTOR(uint32_t) member_of; /* by place in `used`: that in the group + 1, or 0 */
    uint32_t last_member;           /* the last place in `used` that is a member's */
    HTK_VECTOR(uint32_t) pruned;    /* rows cut down to members; in its second half, their tids */
    htk_scratch list;
} htk_direct;

/* `tids` holds the prefix's transactions, and `matrix` a row for each member. */
htk_status htk_direct_count(htk_direct *direct, const htk_workbench *bench, const htk_group *group,
                            htk_tidset tids, const htk_matrix_row *matrix);
void htk_direct_release(htk_budget *budget, htk_direct *direct);

#endif
