/* Tidsets in all three forms against a plain set: encoding, intersections, gaps and validation. */
#include "plain.h"

static const uint32_t ARRAY_FORMS[] = {HTK_NORMAL, HTK_INTERVAL, HTK_ARRAYS};

/* The interval form by its definition, and whether the thesis's nrt/ndt rule prefers it. */
static size_t plain_intervals(plain_set set, int32_t *ints, int *preferred) {
    size_t size = 0, followed = 0;
    for (uint32_t tid = 1; tid <= set.length; tid++) {
        if (!set.has[tid]) continue;
        if (tid == 1 || !set.has[tid - 1])
            ints[size++] = (int32_t)tid;
        else if (ints[size - 1] > 0)
            ints[size++] = -1;
        else
            ints[size - 1]--;
    }
    for (size_t i = 0; i + 1 < size; i++) followed += ints[i] > 0;
    *preferred = set.count - size >= followed;
    return size;
}

static void check_encoding(htk_tidset found, plain_set set, uint32_t forms) {
    int32_t *ints = block(set.count * sizeof *ints);
    int preferred;
    size_t size = plain_intervals(set, ints, &preferred);
    CHECK(found.count == set.count);
    if (forms == HTK_INTERVAL || (forms == HTK_ARRAYS && preferred))
        CHECK(found.size == size && !memcmp(found.data, ints, size * sizeof *ints));
    else
        CHECK(found.form == HTK_NORMAL && lists_set(found.data, found.size, set));
    free(ints);
}

/* The caller frees its data. */
static htk_tidset encoded(plain_set set, uint32_t forms) {
    size_t bytes = set.count * sizeof *set.tids;
    htk_tidset found = htk_tidset_encode(memcpy(block(bytes), set.tids, bytes), set.count, forms);
    check_encoding(found, set, forms);
    return found;
}

static void check_gaps(const htk_kernels *kernels, htk_tidset found, plain_set set,
                       htk_clock clock) {
    int64_t first = 0, last = 0, longest = 0;
    for (size_t i = 0; i < set.count; i++) {
        int64_t time = clock.times ? clock.times[set.tids[i] - 1] : clock.base + set.tids[i];
        if (i) longest = HTK_MAX(longest, time - last);
        if (!i) first = time;
        last = time;
    }
    int64_t floors[] = {0, below((uint32_t)longest + 1), HTK_MAX(longest - 1, 0), longest + 1};
    for (size_t i = 0; i < 4; i++) {
        htk_summary summary = htk_tidset_summarize(kernels, found, clock, floors[i]);
        CHECK(summary.support == set.count && summary.longest == HTK_MAX(longest, floors[i]));
        CHECK(!set.count || (summary.first == first && summary.last == last));
    }
}

static void check_reading(htk_tidset found, plain_set set, const int64_t *times) {
    FOR_EACH_ISA(kernels) {
        int32_t *room = block((set.count + HTK_SLACK) * sizeof *room);
        CHECK(lists_set(htk_tidset_list(kernels, found, room), found.count, set));
        free(room);
        check_gaps(kernels, found, set, (htk_clock){.base = INT64_C(1) << 32});
        check_gaps(kernels, found, set, htk_clock_of(0, times, set.length));
        int64_t *even = block(set.length * sizeof *even);
        for (uint32_t i = 0; i < set.length; i++) even[i] = 7 * (int64_t)i - 100;
        check_gaps(kernels, found, set, htk_clock_of(0, even, set.length));
        free(even);

        CHECK(htk_tidset_valid(kernels, found, set.length) == (set.count > 0));
        htk_tidset miscounted = found;
        miscounted.count++;
        CHECK(!htk_tidset_valid(kernels, miscounted, set.length));
        CHECK(!set.count ||
              !htk_tidset_valid(kernels, found, (uint32_t)set.tids[set.count - 1] - 1));
    }
    if (found.form == HTK_BITMAP) return;
    uint64_t *bits = block(set.words * 8);
    CHECK(htk_tidset_to_bitmap(found, bits, set.words).count == set.count);
    CHECK(!memcmp(bits, set.bits, set.words * 8));
    free(bits);
}

static void check_intersection(htk_tidset a, htk_tidset b, plain_set both) {
    CHECK(htk_tidset_intersect_count(a, b) == both.count);
    for (size_t i = 0; i < 3; i++) {
        int32_t *room = block((HTK_MIN(a.count, b.count) + 1) * sizeof *room);
        check_encoding(htk_tidset_intersect(a, b, ARRAY_FORMS[i], room), both, ARRAY_FORMS[i]);
        free(room);
    }
}

static void check_runs(plain_set set) {
    size_t runs = 0, enough = below(set.count + 1);
    for (size_t i = 0; i < set.count; i++) runs += !i || set.tids[i] != set.tids[i - 1] + 1;
    size_t found = htk_bitmap_runs(set.bits, set.words, enough);
    CHECK(runs > enough ? found > enough : found == runs);
}

static void check_range(plain_set set, htk_tidset stored) {
    uint32_t from = below(set.length), to = from + 1 + below(set.length - from);
    uint8_t *has = block(set.length + 1);
    for (uint32_t tid = 1; tid <= set.length; tid++)
        has[tid] = set.has[tid] && from < tid && tid <= to;
    plain_set inside = plain_from(has, set.length);
    int32_t room[2];
    check_intersection(htk_tidset_range(room, from, to), stored, inside);
    plain_free(inside);
}

/* From below zero, with ties, and now and then a leap. */
static int64_t *random_times(uint32_t length) {
    int64_t *times = block(length * sizeof *times), time = -1000;
    uint32_t step = 1u << below(6);
    for (size_t i = 0; i < length; i++) times[i] = time += below(300) ? below(step) : below(5000);
    return times;
}

int main(void) {
    for (int round = 0; round < 2000; round++) {
        plain_set a = random_set(random_length()), b = random_set(a.length), both = plain_and(a, b);
        int64_t *times = random_times(a.length);
        check_reading((htk_tidset){a.bits, (uint32_t)a.words, a.count, HTK_BITMAP}, a, times);
        check_reading((htk_tidset){both.bits, (uint32_t)a.words, both.count, HTK_BITMAP}, both,
                      times);
        check_runs(a);
        for (size_t i = 0; i < 3; i++) {
            htk_tidset left = encoded(a, ARRAY_FORMS[i]), right = encoded(b, ARRAY_FORMS[below(3)]);
            check_reading(left, a, times);
            check_intersection(left, right, both);
            check_range(a, left);
            free((void *)left.data);
            free((void *)right.data);
        }
        free(times);
        plain_free(a);
        plain_free(b);
        plain_free(both);
    }
    return 0;
}
