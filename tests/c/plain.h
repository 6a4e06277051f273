/* What the C tests share: a check, seeded randomness, and the plain set that they compare with. */
#ifndef PLAIN_H
#define PLAIN_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "store/tidset.h"

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition);                \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

/* Runs the statement after it for each instruction set that this processor has. */
#define FOR_EACH_ISA(kernels)                                                                      \
    for (int isa = HTK_ISA_PORTABLE; isa <= HTK_ISA_AVX512; isa++)                                 \
        for (const htk_kernels *kernels = htk_kernels_for((htk_isa)isa); kernels; kernels = NULL)

/* From 0 to limit - 1, and the same series on every machine. */
static inline uint32_t below(uint32_t limit) {
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)((state >> 32) * limit >> 32);
}

/* Of exactly this size, so that a sanitizer sees any overrun, and not zeroed by luck. */
static inline void *block(size_t bytes) {
    void *memory = malloc(bytes ? bytes : 1);
    CHECK(memory);
    return memset(memory, 0xa5, bytes);
}

/* The tids 1..length, each in or out, and the same as a list and as a bitmap. */
typedef struct {
    uint32_t length, count;
    uint8_t *has;
    int32_t *tids;
    uint64_t *bits;
    size_t words;
} plain_set;

/* Takes over `has`. */
static inline plain_set plain_from(uint8_t *has, uint32_t length) {
    plain_set set = {length, 0, has, NULL, NULL, htk_bitmap_words(length)};
    for (uint32_t tid = 1; tid <= length; tid++) set.count += has[tid];
    set.tids = block(set.count * sizeof *set.tids);
    set.bits = memset(block(set.words * 8), 0, set.words * 8);
    for (uint32_t tid = 1, listed = 0; tid <= length; tid++) {
        if (has[tid]) set.tids[listed++] = (int32_t)tid;
        set.bits[tid / 64] |= (uint64_t)has[tid] << tid % 64;
    }
    return set;
}

/* Often next to the end of a word or of a vector. */
static inline uint32_t random_length(void) {
    return below(2) ? 1 + below(2u << below(13))
                    : (1 + below(20)) * (below(2) ? 64 : 512) - below(3);
}

/* Runs and holes in turn, each on its own scale: from empty, through scattered, to full. */
static inline plain_set random_set(uint32_t length) {
    uint8_t *has = block(length + 1);
    uint32_t scales[2] = {1u << below(10), 1u << below(below(2) ? 3 : 10)}, inside = below(2);
    uint32_t steady = below(4) == 0; /* stretches that differ by 1 at most, so that ties abound */
    for (uint32_t tid = 1; tid <= length; inside = !inside) {
        uint32_t stretch = steady ? scales[inside] - 1 + below(3) : 1 + below(scales[inside]);
        for (; stretch && tid <= length; stretch--) has[tid++] = (uint8_t)inside;
    }
    return plain_from(has, length);
}

static inline plain_set plain_and(plain_set a, plain_set b) {
    uint8_t *has = block(a.length + 1);
    for (uint32_t tid = 1; tid <= a.length; tid++) has[tid] = a.has[tid] && b.has[tid];
    return plain_from(has, a.length);
}

static inline int lists_set(const int32_t *tids, size_t count, plain_set set) {
    return count == set.count && (!count || !memcmp(tids, set.tids, count * sizeof *tids));
}

static inline void plain_free(plain_set set) {
    free(set.has);
    free(set.tids);
    free(set.bits);
}

#endif
