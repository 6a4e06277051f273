/* Confidences and lifts, compared exactly. */
#ifndef HTK_FRACTION_H
#define HTK_FRACTION_H

#include "base/portability.h"

typedef struct {
    htk_uint128 numerator, denominator;
} htk_fraction;

/* Returns below 0, 0 or above 0, as a is less than, equal to or more than b. */
static inline int htk_fraction_compare(htk_fraction a, htk_fraction b) {
    /* This takes the steps of Euclid's algorithm until the cross products fit, as most do. */
    while ((a.numerator | a.denominator | b.numerator | b.denominator) >> 64) {
        htk_uint128 whole_a = a.numerator / a.denominator, whole_b = b.numerator / b.denominator;
        if (whole_a != whole_b) return whole_a > whole_b ? 1 : -1;
        htk_uint128 rest_a = a.numerator % a.denominator, rest_b = b.numerator % b.denominator;
        if (!rest_a || !rest_b) return rest_a ? 1 : rest_b ? -1 : 0;
        htk_fraction inverse_of_a = {a.denominator, rest_a};
        a = (htk_fraction){b.denominator, rest_b};
        b = inverse_of_a;
    }
    htk_uint128 left = (htk_uint128)(uint64_t)a.numerator * (uint64_t)b.denominator;
    htk_uint128 right = (htk_uint128)(uint64_t)b.numerator * (uint64_t)a.denominator;
    return left > right ? 1 : left < right ? -1 : 0;
}

#endif
