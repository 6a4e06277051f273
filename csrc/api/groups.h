/* Asking one question of each group of a stream.
 *
 * A transaction's group is one more of its items, whose label is HTK_GROUP_MARK and the group's. */

#define HTK_GROUP_MARK 0xFDD0 /* a code point that Unicode keeps for a program's own use */

typedef struct {
    /* The ids of the groups, and then those of the items that are not excluded, in label order. An
     * answer names each by its place among its kind. */
    const uint32_t *ids;
    uint32_t groups, items;

    /* One of these is set. Its times are the whole stream's, and `include` holds places. */
    const htk_query *search;
    const htk_rhythm_query *rhythms;
    int64_t best;          /* for a search: as in htk_select_seeds */
    int64_t share[2];      /* unless 0, min_support is this fraction of the group's transactions */
    int64_t confidence[2]; /* unless its denominator is 0, the least all-confidence */
} htk_group_query;

/* What the answers are made of. Each has a value for each row, but for the items and spells. */
typedef enum {
    HTK_OF_GROUPS,       /* uint32_t */
    HTK_OF_BOUNDS,       /* int64_t: where its items end among those of all steps */
    HTK_OF_ITEMS,        /* uint32_t */
    HTK_OF_SCORES,       /* int64_t; this and the next five come of a search */
    HTK_OF_REGULARITIES, /* int64_t */
    HTK_OF_MEASURES,     /* as in htk_search_answers */
    HTK_OF_LIFTS,        /* double */
    HTK_OF_CONFIDENCES,  /* double, if there is a least all-confidence */
    HTK_OF_SPELLS,       /* htk_spell, as many for a row as its measure says */
    HTK_OF_RHYTHMS,      /* htk_rhythm_row */
    HTK_OUTPUTS
} htk_output;

typedef struct {
    int done;
    uint32_t groups;         /* that have been answered */
    uint32_t gave_up_at;     /* as in htk_rhythm_progress */
    int64_t transactions;    /* in those groups */
    htk_search_stats search; /* added up */
    int more;                /* for rhythms: some group had a k-th row, which is left out */
} htk_group_progress;

typedef struct htk_groups htk_groups;

/* `part` is a miner with times and no transactions, which holds each group in turn. Give it
 * `every` of 1 to make one transaction of a group's equal times. All must outlive the handle. */
htk_status htk_groups_new(const htk_miner *whole, const htk_span *span,
                          const htk_group_query *query, htk_miner *part, htk_groups **groups);
void htk_groups_free(htk_groups *groups);
/* Works for some milliseconds. HTK_NEEDS_SPILL is about `part`; after any other failure it may only
 * be freed. */
htk_status htk_groups_step(htk_groups *groups);
const htk_group_progress *htk_groups_progress(const htk_groups *groups);
/* Hands over what has been found since the last call. It is valid until the next step. */
const char *htk_groups_take(htk_groups *groups, htk_output output, size_t *bytes);
