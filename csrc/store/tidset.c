#include "store/tidset.h"

/* Listing so few of a bitmap's tids is quicker than searching the bitmap for gaps. */
#define FEW_TIDS 256

/* Walks either array form as runs of consecutive tids. */
typedef struct {
    const int32_t *next, *end;
    int32_t first, last;
} run_walk;

static inline run_walk walk_runs(htk_tidset set) {
    const int32_t *ints = set.data;
    return (run_walk){ints, ints ? ints + set.size : ints, 0, 0};
}

static inline int next_run(run_walk *walk) {
    if (walk->next == walk->end) return 0;
    walk->first = walk->last = *walk->next++;
    if (walk->next != walk->end && *walk->next < 0) walk->last -= *walk->next++;
    return 1;
}

htk_tidset htk_tidset_range(int32_t room[2], uint32_t from, uint32_t to) {
    room[0] = (int32_t)from + 1;
    room[1] = room[0] - (int32_t)to;
    return room[1] ? (htk_tidset){room, 2, to - from, HTK_INTERVAL} : htk_tidset_normal(room, 1);
}

htk_summary htk_tidset_summarize(const htk_kernels *kernels, htk_tidset set, htk_clock clock,
                                 int64_t floor) {
    htk_summary summary = {0, 0, 0, floor};
    if (!set.count) return summary;
    if (clock.pace) { /* Gaps are found several times as fast in tids as in times. */
        summary = htk_tidset_summarize(kernels, set, (htk_clock){0}, floor / clock.pace);
        return (htk_summary){set.count, clock.times[summary.first - 1],
                             clock.times[summary.last - 1],
                             HTK_MAX(floor, summary.longest * clock.pace)};
    }
    int32_t room[FEW_TIDS + HTK_SLACK];
    if (set.form == HTK_BITMAP) {
        if (set.count > FEW_TIDS)
            return htk_bitmap_summarize(kernels, set.data, set.size, set.count, clock, floor);
        set = htk_tidset_normal(htk_tidset_list(kernels, set, room), set.count);
    }

    if (set.form == HTK_NORMAL) {
        const int32_t *tids = set.data;
        if (clock.times)
            for (size_t i = 1; i < set.count; i++)
                floor = HTK_MAX(floor, clock.times[tids[i] - 1] - clock.times[tids[i - 1] - 1]);
        else if (set.count > 1) {
            int32_t largest = kernels->largest_step(tids, set.count);
            floor = HTK_MAX(floor, largest);
        }
        return (htk_summary){set.count, htk_clock_time(clock, tids[0]),
                             htk_clock_time(clock, tids[set.count - 1]), floor};
    }
    for (run_walk run = walk_runs(set); next_run(&run);) {
        if (clock.times)
            for (int32_t tid = run.first; tid <= run.last; tid++)
                htk_summary_join(&summary,
                                 (htk_summary){1, clock.times[tid - 1], clock.times[tid - 1], 0});
        else
            htk_summary_join(&summary,
                             (htk_summary){run.last - run.first + 1, clock.base + run.first,
                                           clock.base + run.last, run.last > run.first});
    }
    return summary;
}

void htk_expand_intervals(const int32_t *ints, size_t size, size_t count, int32_t *room) {
    while (size) {
        int32_t more = ints[size - 1] < 0 ? -ints[--size] : 0, first = ints[--size];
        for (; more >= 0; more--) room[--count] = first + more;
    }
}

htk_tidset htk_tidset_to_bitmap(htk_tidset set, uint64_t *room, size_t words) {
    memset(room, 0, words * sizeof *room);
    const int32_t *tids = set.data;
    if (set.form == HTK_NORMAL)
        for (size_t i = 0; i < set.size; i++) htk_bitmap_set(room, (uint32_t)tids[i]);
    else
        for (run_walk run = walk_runs(set); next_run(&run);)
            htk_bitmap_set_range(room, (uint32_t)run.first, (uint32_t)run.last);
    return (htk_tidset){room, (uint32_t)words, set.count, HTK_BITMAP};
}

/* Builds an interval array from runs in order, joining those that touch. */
typedef struct {
    int32_t *ints;
    size_t size, count, runs;
    int32_t last;
} interval_writer;

static inline void write_run(interval_writer *out, int32_t first, int32_t last) {
    int32_t more = last - first;
    out->count += (size_t)more + 1;
    if (out->size && first == out->last + 1) {
        more++;
        if (out->ints[out->size - 1] < 0) more -= out->ints[--out->size];
    } else {
        out->ints[out->size++] = first;
        out->runs++;
    }
    if (more) out->ints[out->size++] = -more;
    out->last = last;
}

/* The thesis keeps the interval form when the tids that it saves (nrt) are at least as many as the
 * positive tids that must be checked for a following negative one (ndt). */
static htk_tidset choose_form(const interval_writer *out, uint32_t forms) {
    if (out->size == out->runs) return htk_tidset_normal(out->ints, out->count);
    size_t nrt = out->count - out->size, ndt = out->runs - (out->ints[out->size - 1] > 0);
    if (!(forms & HTK_NORMAL) || (forms & HTK_INTERVAL && nrt >= ndt))
        return (htk_tidset){out->ints, (uint32_t)out->size, (uint32_t)out->count, HTK_INTERVAL};
    htk_expand_intervals(out->ints, out->size, out->count, out->ints);
    return htk_tidset_normal(out->ints, out->count);
}

htk_tidset htk_tidset_encode(int32_t *tids, size_t count, uint32_t forms) {
    if (!(forms & HTK_INTERVAL) || count < 2) return htk_tidset_normal(tids, count);
    if (forms & HTK_NORMAL) {
        /* Most sets fail on nrt <= adjacent and ndt >= runs - 1, which one plain loop shows. */
        uint32_t adjacent = 0;
        for (size_t i = 1; i < count; i++) adjacent += tids[i] - tids[i - 1] == 1;
        if (adjacent < count - adjacent - 1) return htk_tidset_normal(tids, count);
    }
    interval_writer out = {tids, 0, 0, 0, 0};
    for (size_t i = 0; i < count; i++) write_run(&out, tids[i], tids[i]);
    return choose_form(&out, forms);
}

/* The two merges count when `room` or `out` is NULL; being inlined, they pay nothing for that. */
static inline size_t merge_normal(htk_tidset a, htk_tidset b, int32_t *room) {
    const int32_t *left = a.data, *right = b.data;
    size_t count = 0;
    for (size_t i = 0, j = 0; i < a.size && j < b.size;) {
        int32_t x = left[i], y = right[j];
        if (room) room[count] = x;
        count += x == y;
        i += x <= y;
        j += y <= x;
    }
    return count;
}

static inline size_t merge_runs(htk_tidset a, htk_tidset b, interval_writer *out) {
    run_walk left = walk_runs(a), right = walk_runs(b);
    size_t count = 0;
    if (!next_run(&left) || !next_run(&right)) return 0;
    do {
        int32_t first = HTK_MAX(left.first, right.first), last = HTK_MIN(left.last, right.last);
        if (first > last) continue;
        count += (size_t)(last - first) + 1;
        if (out) write_run(out, first, last);
    } while (left.last < right.last ? next_run(&left) : next_run(&right));
    return count;
}

htk_tidset htk_tidset_intersect(htk_tidset a, htk_tidset b, uint32_t forms, int32_t *room) {
    if (a.form == HTK_NORMAL && b.form == HTK_NORMAL)
        return htk_tidset_encode(room, merge_normal(a, b, room), forms);
    interval_writer out = {room, 0, 0, 0, 0};
    merge_runs(a, b, &out);
    return choose_form(&out, forms);
}

uint32_t htk_tidset_intersect_count(htk_tidset a, htk_tidset b) {
    int normal = a.form == HTK_NORMAL && b.form == HTK_NORMAL;
    return (uint32_t)(normal ? merge_normal(a, b, NULL) : merge_runs(a, b, NULL));
}

static int bitmap_valid(const htk_kernels *kernels, htk_tidset set, uint32_t length) {
    const uint64_t *bits = set.data;
    if (set.size != htk_bitmap_words(length)) return 0;
    uint64_t outside = (bits[0] & 1) | bits[length / 64] >> (length & 63) >> 1;
    for (size_t i = length / 64 + 1; i < set.size; i++) outside |= bits[i];
    return !outside && kernels->and_count(bits, bits, set.size) == set.count;
}

int htk_tidset_valid(const htk_kernels *kernels, htk_tidset set, uint32_t length) {
    if (!set.count) return 0;
    if (set.form == HTK_BITMAP) return bitmap_valid(kernels, set, length);
    if (set.form != HTK_NORMAL && set.form != HTK_INTERVAL) return 0;
    const int32_t *ints = set.data;
    int64_t last = 0, count = 0;
    for (size_t i = 0; i < set.size; i++) {
        if (ints[i] > last) {
            last = ints[i];
            count++;
        } else if (ints[i] < 0 && set.form == HTK_INTERVAL && i && ints[i - 1] > 0) {
            last -= ints[i];
            count -= ints[i];
        } else {
            return 0;
        }
    }
    return last <= length && count == set.count;
}
