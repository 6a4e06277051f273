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
    for (size_t i = 1; i < set.count; i++)
        largest = HTK_MAX(largest, set.tids[i] - set.tids[i - 1]);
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

/* Short and long, with bytes on both sides of 128. Returns its size. */
static size_t random_token(char *out) {
    size_t size = 1 + below(below(3) ? 7 : 20);
    for (size_t i = 0; i < size; i++) out[i] = "!ab\x80\xff"[below(5)];
    return size;
}

/* Returns how many tokens the one probe settled. */
static size_t check_probes(const htk_kernels *kernels, htk_dictionary *dictionary) {
    size_t count = below(100), size = 0, sizes[100];
    char written[100 * 21];
    int32_t *starts = block((count + HTK_SLACK) * 4), *open = block((count + HTK_SLACK) * 4);
    uint32_t *ids = block((count + HTK_SLACK) * 4);
    for (size_t i = 0; i < count; i++) {
        starts[i] = (int32_t)size;
        size += sizes[i] = below(8) ? random_token(written + size) : 0; /* or a line end */
        written[size++] = sizes[i] ? " \t\n"[below(3)] : '\n';
    }
    char *text = memcpy(block(size + HTK_TEXT_PADDING), written, size);

    int settle_absent = (int)below(2);
    size_t listed = 0, left = kernels->probe_tokens(dictionary->table, text, starts, count, ' ' + 1,
                                                    settle_absent, ids, open);
    for (size_t i = 0; i < count; i++) {
        uint32_t id = HTK_END;
        if (sizes[i])
            CHECK(htk_dictionary_intern(dictionary, text + starts[i], sizes[i], 0, &id) == HTK_OK);
        if (listed < left && open[listed] == (int32_t)i)
            listed++;
        else
            CHECK(ids[i] == id && (settle_absent || id != HTK_IGNORED));
    }
    CHECK(listed == left);
    free(starts);
    free(open);
    free(ids);
    free(text);
    return count - left;
}

static void check_probes_as_table_grows(const htk_kernels *kernels) {
    htk_budget *budget = htk_budget_new(SIZE_MAX / 2);
    htk_dictionary dictionary;
    CHECK(htk_dictionary_init(&dictionary, budget, below(1000)) == HTK_OK);
    size_t settled = 0;
    for (int round = 0; round < 2000; round++) {
        settled += check_probes(kernels, &dictionary);
        for (uint32_t i = 0, id; i < 20; i++) {
            char token[32] = {0};
            CHECK(htk_dictionary_intern(&dictionary, token, random_token(token), 1, &id) == HTK_OK);
        }
    }
    CHECK(settled > 2000 * 50 / 2);
    htk_dictionary_release(&dictionary);
    htk_budget_free(budget);
}

int main(void) {
    CHECK(htk_kernels_for(HTK_ISA_PORTABLE) && htk_kernels_for(HTK_ISA_BEST));
    FOR_EACH_ISA(kernels) { check_probes_as_table_grows(kernels); }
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
