/* Besides `#pragma once`, this is all that the core takes from gcc and clang beyond C99. */
#pragma once

#include <stdint.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || __SIZEOF_POINTER__ != 8
#error "htkrimp needs a 64-bit little-endian machine"
#endif

__extension__ typedef __int128 htk_int128;
__extension__ typedef unsigned __int128 htk_uint128;

/* These are macros, so that each takes the instruction set of the function that it is used in. The
 * word must not be zero in the first three. */
#define HTK_LEADING_ZEROS(word) __builtin_clzll(word)
#define HTK_TRAILING_ZEROS(word) __builtin_ctzll(word)
#define HTK_BIT_WIDTH(word) (64 - HTK_LEADING_ZEROS(word))
#define HTK_POPCOUNT(word) __builtin_popcountll(word)

#define HTK_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define HTK_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define HTK_PREFETCH(address) __builtin_prefetch(address)
/* This goes before a short loop, which would otherwise be unrolled before it can be vectorized. */
#define HTK_VECTORIZE _Pragma("GCC unroll 1")

/* These are atomic, but order no other access to memory. */
#define HTK_ATOMIC_LOAD(place) __atomic_load_n(place, __ATOMIC_RELAXED)
#define HTK_ATOMIC_STORE(place, value) __atomic_store_n(place, value, __ATOMIC_RELAXED)
#define HTK_ATOMIC_ADD(place, value) __atomic_add_fetch(place, value, __ATOMIC_RELAXED)
#define HTK_ATOMIC_SUBTRACT(place, value) __atomic_sub_fetch(place, value, __ATOMIC_RELAXED)
#define HTK_ATOMIC_REPLACE(place, expected, value)                                                 \
    __atomic_compare_exchange_n(place, expected, value, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED)

#define HTK_LANES_OF_BYTES(bytes) __attribute__((vector_size(bytes)))

/* FEATURES(X) lists processor features as X("name", bit of cpuid). One list both lets a function
 * use them and gives the mask that asks for them, so that the two cannot differ. */
#define HTK_AND_FEATURE(name, bit) "," name
#define HTK_OR_BIT(name, bit) | UINT64_C(1) << (bit)
#define HTK_USING(FEATURES) __attribute__((target("sse2" FEATURES(HTK_AND_FEATURE))))
#define HTK_MASK_OF(FEATURES) (0 FEATURES(HTK_OR_BIT))
