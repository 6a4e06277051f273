/* Measures a tidset's gaps as a criterion needs them: summarized, or cut at each lapse. */
#pragma once

#include "base/criterion.h"
#include "store/tidset.h"

/* Goes through a tidset in pieces that hold no lapse. Not every two are parted by one. Its user
 * fills in the first four fields. */
typedef struct {
    const htk_kernels *kernels;
    htk_tidset set;
    htk_clock clock;
    int64_t max_gap;

    int64_t first, last; /* The piece runs between these local tids. */
    uint32_t count;

    uint32_t passed;  /* So many tids were passed, with the piece's. */
    int64_t end;      /* The bitmap, or the interval that the piece is in, ends at this tid. */
    size_t ints_read; /* An interval array has been read this far. */
} htk_pieces;

int htk_next_piece(htk_pieces *pieces);

void htk_measure_lapses(const htk_kernels *kernels, const htk_criterion *criterion,
                        htk_tally *tally, htk_tidset set, htk_clock clock, int64_t floor);

/* Appends a tidset to the tally of an itemset whose regularity is at least `floor`. */
static inline void htk_measure(const htk_kernels *kernels, const htk_criterion *criterion,
                               htk_tally *tally, htk_tidset set, htk_clock clock, int64_t floor) {
    floor = HTK_MAX(tally->seen.longest, floor); /* Gaps up to this length need not be found. */
    if (htk_minds_lapses(criterion))
        htk_measure_lapses(kernels, criterion, tally, set, clock, floor);
    else
        htk_summary_join(&tally->seen, htk_tidset_summarize(kernels, set, clock, floor));
}
