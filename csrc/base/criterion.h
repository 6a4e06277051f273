/* Says what tallies hold, how they join, and when one is hopeless. Joining is associative, which is
 * what lets partitions, threads and shards be counted apart.
 *
 * All that depends on the kind of criterion is here and in criterion.c. */
#pragma once

#include "base/summary.h"

typedef struct {
    /* Its `longest` may be a gap that the itemset is known to have elsewhere. */
    htk_summary seen;
    int64_t given_up; /* It was seen to be past a limit, so the rest may be incomplete. */
    int64_t more[];   /* These words depend on the kind; see criterion.c. */
} htk_tally;

#define HTK_WORDS(type) (sizeof(type) / sizeof(int64_t))
#define HTK_NO_LIMITS ((htk_limits){HTK_NO_LIMIT, HTK_NO_LIMIT, HTK_NO_LIMIT})

static inline htk_tally *htk_tally_at(int64_t *tallies, size_t width, size_t index) {
    return (htk_tally *)(tallies + index * width);
}

/* Tells whether a tally needs the occurrences cut at each lapse. If not, a summary is enough. */
static inline int htk_minds_lapses(const htk_criterion *criterion) {
    return criterion->kind == HTK_TOLERANT || criterion->kind == HTK_IN_SPELLS;
}

/* Appends occurrences that have no lapse between them. The criterion must mind lapses. */
void htk_tally_join_run(const htk_criterion *criterion, htk_tally *tally, htk_summary run);

static inline void htk_tally_add(const htk_criterion *criterion, htk_tally *tally, int64_t time) {
    if (htk_minds_lapses(criterion))
        htk_tally_join_run(criterion, tally, (htk_summary){1, time, time, 0});
    else
        htk_summary_join(&tally->seen, (htk_summary){1, time, time, 0});
}

void htk_tally_join(const htk_criterion *criterion, htk_tally *into, const htk_tally *later,
                    int64_t shift);

/* Completes a tally that has only its summary, under a criterion that minds lapses. If that takes
 * the tids, it empties the tally and returns 0. */
int htk_tally_complete(const htk_criterion *criterion, htk_tally *tally);

static inline int htk_silence_is_fatal(const htk_criterion *criterion, int64_t silence) {
    return silence > criterion->limits.gap;
}

/* Gives up on a tally of the times from `from` to `to` if it is past a limit. A silence at either
 * end is a gap too, however the stream goes on. */
void htk_tally_check(const htk_criterion *criterion, htk_tally *tally, int64_t from, int64_t to);

/* An itemset with a lower score cannot pass. */
int64_t htk_least_score(const htk_criterion *criterion);

static inline int htk_is_spell(const htk_criterion *criterion, int64_t count, int64_t duration) {
    return count >= criterion->min_count && duration >= criterion->min_duration;
}
