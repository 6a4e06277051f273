/* Finds the holes in one itemset's occurrences.
 *
 * The occurrences are halved again and again, and each pair of them straddles one of the cuts. The
 * pairs across a cut all overlap, so only the best can be a hole, and branch and bound finds it. A
 * heap has each cut's best. If that turns out to overlap a hole, the cut is searched again. */
#include "base/sort.h"

#define WEIGHT_OF_SEEN 5

/* A block is the pairs (a, b) of occurrences within these bounds, which count as within. */
typedef struct {
    int64_t a_low, a_high, b_low, b_high;
} block;

typedef struct {
    htk_hole best;
    block pairs;
} cut;

typedef struct {
    htk_budget *budget;
    const int64_t *numbers;
    int64_t count, min_depth, longest;
    htk_hole *holes;
    size_t room, found;
    HTK_VECTOR(cut) cuts;
    HTK_VECTOR(char) in_hole; /* There is a flag for the gap after each occurrence. */
} finder;

static int is_better(const htk_hole *one, const htk_hole *other) {
    if (one->depth != other->depth) return one->depth > other->depth;
    return one->a != other->a ? one->a < other->a : one->b < other->b;
}

#define CUT_BEFORE(one, other) is_better(&(one)->best, &(other)->best)
HTK_DEFINE_HEAP(cut, CUT_BEFORE)

/* Says whether a pair of the block could be this deep. For a single pair that is exact. */
static inline int may_reach(const finder *self, block pairs, int64_t depth) {
    const int64_t *at = self->numbers;
    int64_t seen = HTK_MAX(pairs.b_low - pairs.a_high - 1, 0);
    int64_t expected = depth + WEIGHT_OF_SEEN * seen;
    int64_t between = at[pairs.b_high] - at[pairs.a_low] - 1;
    int64_t absent = between - (pairs.b_high - pairs.a_low - 1);
    int64_t stretch = HTK_MIN(between, self->longest);
    int64_t earliest = pairs.a_high + 1 - expected, latest = pairs.b_low - 1 + expected;
    return expected <= absent + seen && earliest >= 0 && latest < self->count &&
           at[pairs.a_low] - at[earliest] < stretch && at[latest] - at[pairs.b_high] < stretch &&
           at[pairs.b_low] - at[pairs.a_high] - 1 <= self->longest;
}

/* Returns a bound on the block's depths, or 0 if none can be as much as `depth`. */
static int64_t deepest(const finder *self, block pairs, int64_t depth) {
    if (!may_reach(self, pairs, depth)) return 0;
    int64_t step = 1;
    for (; may_reach(self, pairs, depth + step); step *= 2) depth += step;
    while (step /= 2)
        if (may_reach(self, pairs, depth + step)) depth += step;
    return depth;
}

/* Replaces `best` if the block has a better pair. */
static void search(const finder *self, block pairs, htk_hole *best) {
    htk_hole hope = {.a = pairs.a_low, .b = pairs.b_low, .depth = best->depth};
    if (!is_better(&hope, best)) hope.depth++;
    if (!may_reach(self, pairs, hope.depth)) return;
    int64_t a_width = pairs.a_high - pairs.a_low, b_width = pairs.b_high - pairs.b_low;
    block inner = pairs, outer = pairs;
    if (a_width > b_width) {
        outer.a_high = pairs.a_low + a_width / 2;
        inner.a_low = outer.a_high + 1;
    } else if (b_width) {
        inner.b_high = pairs.b_low + b_width / 2;
        outer.b_low = inner.b_high + 1;
    } else {
        hope.depth = deepest(self, pairs, hope.depth);
        *best = hope;
        return;
    }
    /* Most cuts have no hole, and there the order does not matter. */
    int outer_first = best->a < self->count &&
                      deepest(self, outer, hope.depth) > deepest(self, inner, hope.depth);
    search(self, outer_first ? outer : inner, best);
    search(self, outer_first ? inner : outer, best);
}

static htk_status offer(finder *self, block pairs) {
    cut entry = {{.a = self->count, .depth = self->min_depth}, pairs};
    search(self, pairs, &entry.best);
    if (entry.best.a == self->count) return HTK_OK;
    if (self->room == 1) self->min_depth = entry.best.depth; /* No shallower one is wanted. */
    HTK_TRY(HTK_PUSH(self->budget, self->cuts, entry));
    sift_up(self->cuts.at, self->cuts.size - 1, entry);
    return HTK_OK;
}

static htk_status offer_cuts(finder *self, int64_t low, int64_t high) {
    if (low >= high || !may_reach(self, (block){low, high - 1, low + 1, high}, self->min_depth))
        return HTK_OK;
    int64_t middle = low + (high - low) / 2;
    HTK_TRY(offer(self, (block){low, middle, middle + 1, high}));
    HTK_TRY(offer_cuts(self, low, middle));
    return offer_cuts(self, middle + 1, high);
}

/* Takes the cut's best pair as a hole, or else narrows the cut to the holes that are in its way. */
static htk_status take(finder *self, cut top) {
    HTK_TRY(HTK_EXTEND(self->budget, self->in_hole, self->count));
    int64_t a = top.pairs.a_high, b = top.pairs.b_low;
    if (self->in_hole.at[a]) return HTK_OK;
    while (a > top.best.a && !self->in_hole.at[a - 1]) a--;
    while (b < top.best.b && !self->in_hole.at[b]) b++;
    if (a > top.best.a) top.pairs.a_low = a;
    if (b < top.best.b) top.pairs.b_high = b;
    if (a > top.best.a || b < top.best.b) return offer(self, top.pairs);
    memset(self->in_hole.at + a, 1, (size_t)(b - a));
    int64_t seen = b - a - 1, depth = top.best.depth;
    self->holes[self->found++] = (htk_hole){a, b, seen, depth + WEIGHT_OF_SEEN * seen, depth};
    return HTK_OK;
}

htk_status htk_find_holes(htk_budget *budget, const int64_t *numbers, int64_t count,
                          int64_t min_depth, int64_t longest, htk_hole *holes, size_t *found) {
    finder self = {budget, numbers, count, min_depth, longest, holes, .room = *found};
    htk_status status = min_depth < 1 ? HTK_INVALID : offer_cuts(&self, 0, count - 1);
    while (status == HTK_OK && self.cuts.size && self.found < self.room) {
        cut top = self.cuts.at[0], last = self.cuts.at[--self.cuts.size];
        sift_down(self.cuts.at, self.cuts.size, last);
        status = take(&self, top);
    }
    *found = self.found;
    HTK_DISCARD(budget, self.cuts);
    HTK_DISCARD(budget, self.in_hole);
    return status;
}
