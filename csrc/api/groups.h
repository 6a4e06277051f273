/* These functions load each group of a stream into a miner of its own, for the caller to ask.
 *
 * A transaction's group is one more of its items, whose label is HTK_GROUP_MARK and the group's. */

#define HTK_GROUP_MARK 0xFDD0 /* Unicode keeps this code point for a program's own use. */

typedef struct {
    /* These are the ids of the items and then of the groups, in label order. An answer names each
     * by its place among its kind, where the first group's is `first`. */
    const uint32_t *ids;
    uint32_t groups, items, first;
    /* This replaces a query's own. But for rhythms, a smaller group among several is skipped. */
    int64_t min_support;
    int64_t share[2]; /* Unless it is 0, min_support is this fraction of a group's transactions. */
} htk_group_selection;

/* Each step fills these arrays from their start. They have room for so many rows and so many items,
 * and a group whose answers do not fit is left waiting. */
typedef struct {
    int64_t room;
    uint32_t *groups, *items;
    int64_t *bounds, *supports;
    double *lifts, *confidences;
    int64_t *regularities, *measures; /* A search fills these, as in htk_search_answers. */
    htk_rhythm_row *rhythms;
} htk_group_answers;

typedef struct {
    int done;
    int waiting;             /* The group that was loaded last is left for the caller to answer. */
    uint32_t group;          /* This is that group's place. */
    htk_span span;           /* These are its transactions in the part. */
    const uint32_t *item_of; /* This gives an item's place by its id in the part. */
    int64_t transactions;    /* So many are in all the groups so far. */
    int64_t rows;            /* The last step gave so many answers. */
    htk_search_stats search; /* This is its work. */
    int more;                /* In that step, a group had a k-th rhythm, which is left out. */
    int64_t items, judged;   /* These are its sums of those in htk_rhythm_progress. */
} htk_group_progress;

typedef struct htk_groups htk_groups;

/* `part` is a miner with times and no transactions. Give it `every` of 1 to make one transaction of
 * a group's equal times. Both miners must outlive the handle. Handles may share `whole`. */
htk_status htk_groups_new(const htk_miner *whole, const htk_span *span,
                          const htk_group_selection *selection, htk_miner *part,
                          htk_groups **groups);
/* Works for some milliseconds, or until a group is waiting. Given one of the queries, it answers
 * those groups itself that take less time than the caller would need to ask. Their times are the
 * whole stream's, and `include` holds places. HTK_NEEDS_SPILL is about `part`; after any other
 * failure the handle may only be freed. */
htk_status htk_groups_step(htk_groups *groups, const htk_query *search,
                           const htk_rhythm_query *rhythms, const htk_group_answers *answers);
const htk_group_progress *htk_groups_progress(const htk_groups *groups);
