/* Holds what differs between instruction sets, and chooses among them at run time. */
#include "base/kernels.h"

#define BYTES(value) (UINT64_C(0x0101010101010101) * (value))

/* ---- Portable: two words a vector, which compilers map to SSE2 or NEON ---- */

typedef uint64_t vector_portable HTK_LANES_OF_BYTES(16);

static inline vector_portable popcounts_portable(vector_portable x) {
#if defined(__x86_64__) && !defined(__POPCNT__) /* There the builtin is a library call. */
    x -= x >> 1 & BYTES(0x55);
    x = (x & BYTES(0x33)) + (x >> 2 & BYTES(0x33));
    x = (x + (x >> 4)) & BYTES(0x0f);
    x += x >> 8;
    x += x >> 16;
    return (x + (x >> 32)) & 0x7f;
#else
    return (vector_portable){(uint64_t)HTK_POPCOUNT(x[0]), (uint64_t)HTK_POPCOUNT(x[1])};
#endif
}

static inline unsigned nonzero_lanes_portable(vector_portable x) {
    return (unsigned)(x[0] != 0) | (unsigned)(x[1] != 0) << 1;
}

static inline size_t popcount_portable(uint64_t word) {
    return popcounts_portable((vector_portable){word, 0})[0];
}

/* It takes a turn for each bit that is left, and a projection that pays leaves few. */
static inline uint64_t pack_bits_portable(uint64_t word, uint64_t mask) {
    uint64_t packed = 0;
    for (word &= mask; word; word &= word - 1)
        packed |= UINT64_C(1) << popcount_portable(mask & ~word & (word - 1));
    return packed;
}

static inline void pack_tids_portable(int32_t *out, const int32_t *tids, uint64_t mask) {
    for (; mask; mask &= mask - 1) *out++ = tids[HTK_TRAILING_ZEROS(mask)];
}

static inline uint64_t mark_64_portable(const char *text, uint8_t low, uint8_t high) {
    typedef uint8_t bytes HTK_LANES_OF_BYTES(16);
    uint64_t marks = 0;
    for (int i = 0; i < 64; i += 16) {
        bytes chunk;
        memcpy(&chunk, text + i, sizeof chunk);
        vector_portable inside = (vector_portable)(chunk - low <= (uint8_t)(high - low));
        inside &= UINT64_C(0x8040201008040201); /* Each byte keeps its own bit, to be added up. */
        marks |= (inside[0] * BYTES(1) >> 56 | inside[1] * BYTES(1) >> 56 << 8) << i;
    }
    return marks;
}

#define NAME(x) x##_portable
#define TARGET
#define LANES 2
#define WORD_COST 1.5
#define LEAST_SHRINKAGE 8
#include "base/kernels_body.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>

/* ---- AVX2 ---- */

#define AVX2_FEATURES(X) X("avx2", 5) X("popcnt", 5) X("bmi", 3) X("bmi2", 8)
#define TARGET HTK_USING(AVX2_FEATURES)
typedef uint64_t vector_avx2 HTK_LANES_OF_BYTES(32);

TARGET static inline vector_avx2 popcounts_avx2(vector_avx2 x) {
    __m256i of_nibble =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    __m256i low = _mm256_shuffle_epi8(of_nibble, (__m256i)(x & BYTES(0x0f)));
    __m256i high = _mm256_shuffle_epi8(of_nibble, (__m256i)(x >> 4 & BYTES(0x0f)));
    return (vector_avx2)_mm256_sad_epu8(_mm256_add_epi8(low, high), _mm256_setzero_si256());
}

TARGET static inline unsigned nonzero_lanes_avx2(vector_avx2 x) {
    return (unsigned)_mm256_movemask_pd((__m256d)(x != 0));
}

TARGET static inline uint64_t mark_64_avx2(const char *text, uint8_t low, uint8_t high) {
    typedef uint8_t bytes HTK_LANES_OF_BYTES(32);
    uint64_t marks = 0;
    for (int i = 0; i < 64; i += 32) {
        bytes chunk;
        memcpy(&chunk, text + i, sizeof chunk);
        __m256i inside = (__m256i)(chunk - low <= (uint8_t)(high - low));
        marks |= (uint64_t)(uint32_t)_mm256_movemask_epi8(inside) << i;
    }
    return marks;
}

TARGET static inline void pack_tids_avx2(int32_t *out, const int32_t *tids, uint64_t mask) {
    if (HTK_POPCOUNT(mask) < 12) {
        pack_tids_portable(out, tids, mask);
        return;
    }
    for (int i = 0; i < 64; i += 8, mask >>= 8) {
        uint64_t places = _pext_u64(0x0706050403020100, _pdep_u64(mask, BYTES(1)) * 0xff);
        __m256i order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)places));
        __m256i eight = _mm256_loadu_si256((const void *)(tids + i));
        _mm256_storeu_si256((void *)out, _mm256_permutevar8x32_epi32(eight, order));
        out += HTK_POPCOUNT(mask & 0xff);
    }
}

#define popcount_avx2 (size_t) HTK_POPCOUNT
#define pack_bits_avx2 _pext_u64
#define NAME(x) x##_avx2
#define LANES 4
#define WORD_COST 0.4
#define LEAST_SHRINKAGE 2
#include "base/kernels_body.h"

/* ---- AVX-512, as in Ice Lake, Zen 4 and later ---- */

/* clang-format off */
#define AVX512_FEATURES(X) AVX2_FEATURES(X) X("avx512f", 16) X("avx512dq", 17) X("avx512bw", 30) \
    X("avx512vl", 31) X("avx512vbmi", 33) X("avx512vbmi2", 38) X("avx512vpopcntdq", 46)
/* clang-format on */
#define TARGET HTK_USING(AVX512_FEATURES)
typedef uint64_t vector_avx512 HTK_LANES_OF_BYTES(64);

TARGET static inline vector_avx512 popcounts_avx512(vector_avx512 x) {
    return (vector_avx512)_mm512_popcnt_epi64((__m512i)x);
}

TARGET static inline unsigned nonzero_lanes_avx512(vector_avx512 x) {
    return _mm512_test_epi64_mask((__m512i)x, (__m512i)x);
}

TARGET static inline size_t put_positions_avx512(int32_t *out, uint64_t word, int32_t base) {
    vector_avx512 lanes = {0, 1, 2, 3, 4, 5, 6, 7};
    __m512i counting = (__m512i)(lanes * BYTES(8) + UINT64_C(0x0706050403020100));
    /* The zeroing form is avoided, as on Zen it waits for whatever its register held before. */
    __m512i positions = _mm512_mask_compress_epi8(counting, word, counting);
    size_t count = (size_t)HTK_POPCOUNT(word), done = 0;
    do {
        __m512i sixteen = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(positions));
        _mm512_storeu_si512(out + done, _mm512_add_epi32(sixteen, _mm512_set1_epi32(base)));
        positions = _mm512_alignr_epi32(positions, positions, 4);
    } while ((done += 16) < count);
    return count;
}

TARGET static inline __m512i four_slots(const htk_slot *slots, const uint64_t *homes) {
    __m512i four = _mm512_castsi128_si512(_mm_loadu_si128((const void *)&slots[homes[0]]));
    four = _mm512_inserti32x4(four, _mm_loadu_si128((const void *)&slots[homes[1]]), 1);
    four = _mm512_inserti32x4(four, _mm_loadu_si128((const void *)&slots[homes[2]]), 2);
    return _mm512_inserti32x4(four, _mm_loadu_si128((const void *)&slots[homes[3]]), 3);
}

/* Takes eight tokens at a time, in two passes, so that the second's loads are all known early.
 * Gathers are slow on some processors, so words are shuffled out of the text instead. */
TARGET static size_t probe_tokens_avx512(htk_table table, const char *text, const int32_t *starts,
                                         size_t count, uint8_t stop, int settle_absent,
                                         uint32_t *ids, int32_t *open) {
    enum { CHUNK = 128 };
    const vector_avx512 lanes = {0, 1, 2, 3, 4, 5, 6, 7};
    const __m512i low_bytes = (__m512i)((lanes & 1) * BYTES(8));
    size_t left = 0;
    for (size_t chunk = 0; chunk < count; chunk += CHUNK) {
        uint64_t keys[CHUNK], homes[CHUNK];
        __mmask8 shorts[CHUNK / 8];
        size_t size = HTK_MIN(CHUNK, count - chunk);
        for (size_t i = 0; i < size; i += 8) {
            const int32_t *eight = starts + chunk + i;
            __m512i offsets = _mm512_cvtepu32_epi64(_mm256_sub_epi32(
                _mm256_loadu_si256((const void *)eight), _mm256_set1_epi32(*eight)));
            __m512i places = _mm512_add_epi8(_mm512_shuffle_epi8(offsets, low_bytes),
                                             _mm512_set1_epi64(0x0706050403020100));
            vector_avx512 words = (vector_avx512)_mm512_permutex2var_epi8(
                _mm512_loadu_si512(text + *eight), places, _mm512_loadu_si512(text + *eight + 64));
            vector_avx512 stops = (words - BYTES(stop)) & ~words & BYTES(0x80);
            vector_avx512 key = words & (stops ^ (stops - 1)) >> 8, home = HTK_HOME(table, key);
            shorts[i / 8] = _mm512_mask_cmple_epu64_mask((__mmask8)nonzero_lanes_avx512(stops),
                                                         offsets, _mm512_set1_epi64(128 - 8));
            memcpy(keys + i, &key, sizeof key);
            memcpy(homes + i, &home, sizeof home);
        }
        for (size_t i = 0; i < size; i += 8) {
            __m512i first = four_slots(table.slots, homes + i),
                    second = four_slots(table.slots, homes + i + 4);
            __m512i stored = _mm512_permutex2var_epi64(first, (__m512i)(2 * lanes), second);
            __m512i found = _mm512_permutex2var_epi64(first, (__m512i)(2 * lanes + 1), second);
            __mmask8 hit =
                _mm512_mask_cmpeq_epi64_mask(shorts[i / 8], stored, _mm512_loadu_si512(keys + i));
            __mmask8 absent =
                _mm512_mask_cmpeq_epi64_mask(settle_absent ? shorts[i / 8] : 0, stored,
                                             _mm512_set1_epi64((int64_t)HTK_EMPTY_SLOT));
            _mm256_storeu_si256(
                (void *)(ids + chunk + i),
                _mm512_mask_cvtepi64_epi32(_mm256_set1_epi32(HTK_IGNORED), hit, found));
            unsigned unsettled = _bzhi_u32((uint8_t) ~(hit | absent), (unsigned)(size - i));
            __m256i indexes = _mm256_add_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7),
                                               _mm256_set1_epi32((int32_t)(chunk + i)));
            _mm256_storeu_si256((void *)(open + left),
                                _mm256_mask_compress_epi32(indexes, (__mmask8)unsettled, indexes));
            left += (size_t)HTK_POPCOUNT(unsettled);
        }
    }
    return left;
}

TARGET static inline void pack_tids_avx512(int32_t *out, const int32_t *tids, uint64_t mask) {
    for (int i = 0; i < 64; i += 16, mask >>= 16) {
        __m512i sixteen = _mm512_loadu_si512(tids + i);
        _mm512_storeu_si512(out, _mm512_mask_compress_epi32(sixteen, (__mmask16)mask, sixteen));
        out += HTK_POPCOUNT(mask & 0xffff);
    }
}

#define popcount_avx512 popcount_avx2
#define mark_64_avx512 mark_64_avx2
#define pack_bits_avx512 pack_bits_avx2
#define NAME(x) x##_avx512
#define LANES 8
#define WORD_COST 0.2
#define LEAST_SHRINKAGE 2
#include "base/kernels_body.h"

/* Zig's __builtin_cpu_supports always says no, so this asks the processor. The bits of a feature
 * are those of leaf 7, with ECX above EBX. */
__attribute__((target("xsave"))) static htk_isa ask_best_isa(void) {
    unsigned a, b, c, d, needed = bit_OSXSAVE | bit_AVX | bit_POPCNT;
    if (!__get_cpuid(1, &a, &b, &c, &d) || needed & ~c || !__get_cpuid_count(7, 0, &a, &b, &c, &d))
        return HTK_ISA_PORTABLE;
    uint64_t absent = ~((uint64_t)c << 32 | b);
    uint64_t unsaved = ~(uint64_t)_xgetbv(0); /* The system does not keep these registers. */
    if (absent & HTK_MASK_OF(AVX2_FEATURES) || unsaved & 0x06) return HTK_ISA_PORTABLE;
    return absent & HTK_MASK_OF(AVX512_FEATURES) || unsaved & 0xe0 ? HTK_ISA_AVX2 : HTK_ISA_AVX512;
}
#endif

const htk_kernels *htk_kernels_for(htk_isa isa) {
#ifdef __x86_64__
    static htk_isa best = HTK_ISA_BEST; /* It is asked once, as a virtual machine answers slowly. */
    if (HTK_ATOMIC_LOAD(&best) == HTK_ISA_BEST) HTK_ATOMIC_STORE(&best, ask_best_isa());
    int avx2 = HTK_ATOMIC_LOAD(&best) != HTK_ISA_PORTABLE;
    int avx512 = HTK_ATOMIC_LOAD(&best) == HTK_ISA_AVX512;
    if (avx512 && (isa == HTK_ISA_BEST || isa == HTK_ISA_AVX512)) return &kernels_avx512;
    if (avx2 && (isa == HTK_ISA_BEST || isa == HTK_ISA_AVX2)) return &kernels_avx2;
#endif
    return isa == HTK_ISA_BEST || isa == HTK_ISA_PORTABLE ? &kernels_portable : NULL;
}

int htk_isa_supported(htk_isa isa) { return htk_kernels_for(isa) != NULL; }
