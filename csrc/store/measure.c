#include "store/measure.h"

static void next_in_bitmap(htk_pieces *pieces) {
    const uint64_t *bits = pieces->set.data;
    if (!pieces->passed) pieces->end = htk_bitmap_below(bits, (int64_t)pieces->set.size * 64 - 1);
    pieces->first = htk_bitmap_above(bits, pieces->last + 1);
    pieces->last = htk_bitmap_find_gap(pieces->kernels, bits, pieces->clock, pieces->first,
                                       pieces->end, pieces->max_gap);
    pieces->count = pieces->last == pieces->end
                        ? pieces->set.count - pieces->passed
                        : htk_bitmap_count(pieces->kernels, bits, pieces->first, pieces->last);
}

static inline int lapses_between(const htk_pieces *pieces, int64_t tid, int64_t next) {
    return htk_clock_time(pieces->clock, next) - htk_clock_time(pieces->clock, tid) >
           pieces->max_gap;
}

static void next_in_list(htk_pieces *pieces) {
    const int32_t *tids = (const int32_t *)pieces->set.data + pieces->passed;
    uint32_t count = 1, left = pieces->set.count - pieces->passed;
    while (count < left && !lapses_between(pieces, tids[count - 1], tids[count])) count++;
    pieces->first = tids[0];
    pieces->last = tids[count - 1];
    pieces->count = count;
}

static void next_in_intervals(htk_pieces *pieces) {
    const int32_t *ints = pieces->set.data;
    pieces->first = pieces->last + 1;
    if (pieces->first > pieces->end) {
        pieces->first = pieces->end = ints[pieces->ints_read++];
        if (pieces->ints_read < pieces->set.size && ints[pieces->ints_read] < 0)
            pieces->end -= ints[pieces->ints_read++];
    }
    int64_t last = lapses_between(pieces, pieces->first, pieces->end) && pieces->clock.times
                       ? pieces->first
                       : pieces->end;
    while (last < pieces->end && !lapses_between(pieces, last, last + 1)) last++;
    pieces->last = last;
    pieces->count = (uint32_t)(last - pieces->first + 1);
}

int htk_next_piece(htk_pieces *pieces) {
    if (pieces->passed == pieces->set.count) return 0;
    if (pieces->set.form == HTK_BITMAP)
        next_in_bitmap(pieces);
    else if (pieces->set.form == HTK_NORMAL)
        next_in_list(pieces);
    else
        next_in_intervals(pieces);
    pieces->passed += pieces->count;
    return 1;
}

void htk_measure_lapses(const htk_kernels *kernels, const htk_criterion *criterion,
                        htk_tally *tally, htk_tidset set, htk_clock clock, int64_t floor) {
    /* Until it is known to lapse, its regularity may be a shorter gap, which pieces do not show. */
    if (floor <= criterion->max_gap) {
        htk_summary whole = htk_tidset_summarize(kernels, set, clock, floor);
        if (whole.longest <= criterion->max_gap) {
            htk_tally_join_run(criterion, tally, whole);
            return;
        }
    }
    htk_pieces pieces = {kernels, set, clock, .max_gap = criterion->max_gap};
    while (!tally->given_up && htk_next_piece(&pieces))
        htk_tally_join_run(criterion, tally,
                           (htk_summary){pieces.count, htk_clock_time(clock, pieces.first),
                                         htk_clock_time(clock, pieces.last), 0});
}
