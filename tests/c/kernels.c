/* Each kernel, under each instruction set, against a loop over a plain set. */
#include "plain.h"

static void check_intersections(const htk_kernels *kernels, plain_set a, plain_set b) {
    plain_set both = plain_and(a, b);
    uint64_t *bits = block(a.words * 8);
    CHECK(kernels->and_into(bits, a.bits, b.bits, a.words) == both.count);
    CHECK(!memcmp(bits, both.bits, a.words * 8));
    CHECK(kernels->and_count(a.bits, b.bits, a.words) == both.count);

    int32_t *tids = block((both.count + HTK_SLACK) * sizeof *tids);
    CHECK(lists_set(tids, kernels->extract(tids, both.bits, a.words), both));
    memset(tids, 0, both.count * sizeof *tids);
    CHECK(lists_set(tids, kernels->filter(tids, a.tids, a.count, b.bits), both));
    CHECK(kernels->filter_count(a.tids, a.count, b.bits) == both.count);
    free(tids);
    free(bits);
    plain_free(both);
}

static void check_steps(const htk_kernels *kernels, plain_set set) {
    if (set.count < 2) return;
    int32_t largest = 0;
    for (size_t i = 1; i < set.count; i++) largest = HTK_MAX(largest, set.tids[i] - set.tids[i - 1]);
    CHECK(kernels->largest_step(set.tids, set.count) == largest);
}

static void check_holes(const htk_kernels *kernels, plain_set set) {
    size_t to = below((uint32_t)set.words), from = below((uint32_t)to + 1);
    unsigned length = 1 + below(64), zeros = 0;
    size_t word = kernels->skip_to_hole(set.bits, from, to, length);
    CHECK(from <= word && word <= to);
    for (size_t bit = from * 64; bit + 1 < word * 64 + length; bit++) {
        zeros = set.bits[bit / 64] >> bit % 64 & 1 ? 0 : zeros + 1;
        CHECK(zeros < length);
    }
}

static void check_marks(const htk_kernels *kernels) {
    size_t words = below(5), misaligned = below(8);
    uint8_t high = (uint8_t)below(128), low = (uint8_t)below(high + 1u);
    uint8_t *memory = block(misaligned + 64 * words), *text = memory + misaligned;
    for (size_t i = 0; i < 64 * words; i++) text[i] = (uint8_t)below(256);
    uint64_t *marks = block(words * 8);
    kernels->mark_bytes(marks, (const char *)text, words, low, high);
    for (size_t i = 0; i < 64 * words; i++)
        CHECK((int)(marks[i / 64] >> i % 64 & 1) == (low <= text[i] && text[i] <= high));
    free(marks);
    free(memory);
}

int main(void) {
    CHECK(htk_kernels_for(HTK_ISA_PORTABLE) && htk_kernels_for(HTK_ISA_BEST));
    for (int round = 0; round < 3000; round++) {
        plain_set a = random_set(random_length()), b = random_set(a.length);
        FOR_EACH_ISA(kernels) {
            check_intersections(kernels, a, b);
            check_steps(kernels, a);
            check_holes(kernels, a);
            check_marks(kernels);
        }
        plain_free(a);
        plain_free(b);
    }
    return 0;
}
