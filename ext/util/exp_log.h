/* exp and log for loops over rows. They are inline and free of branches, so that the compiler can
 * vectorize them on any system. Each is within 2 ULP, and propagates NaN. */
#pragma once

#include <stdint.h>

#include "util/numeric.h"

/* In this range, exp neither overflows nor underflows. */
constexpr double MAX_EXPONENT = 700.0;

/* log 2 in two parts. The first has 32 bits, so its product with a power's exponent is exact. */
constexpr double LOG_2_HIGH = 0x1.62e42feep-1;
constexpr double LOG_2_LOW = 1.9082149292705877e-10;

/* Adding this rounds a value to an integer, held in the low mantissa bits. */
constexpr double ROUNDER = 0x1.8p52;

constexpr int MANTISSA_BITS = 52;
constexpr int EXPONENT_BIAS = 1023;

typedef union {
    double value;
    uint64_t bits;
} DoubleBits;

/* c[0] + c[1] x + ... + c[9] x^9. Even and odd terms form independent dependency chains. */
ALWAYS_INLINE double polynomial(const double c[static 10], double x) {
    double square = x * x;
    double even = c[0] + square * (c[2] + square * (c[4] + square * (c[6] + square * c[8])));
    double odd = c[1] + square * (c[3] + square * (c[5] + square * (c[7] + square * c[9])));
    return even + x * odd;
}

/* For x within MAX_EXPONENT of 0. With x = k log 2 + r, exp(x) = 2^k (1 + r + r^2 p(r)), where
 * p interpolates (exp(r) - 1 - r) / r^2 at the ten Chebyshev nodes of |r| <= log(2) / 2. */
ALWAYS_INLINE double vector_exp(double x) {
    static const double p[] = {0.5000000000000001,     0.16666666666666669,
                               0.041666666666624164,   0.008333333333330065,
                               0.0013888888917196719,  0.00019841269863040545,
                               2.4801521322368692e-05, 2.7557268480310024e-06,
                               2.7620075879983367e-07, 2.5100375832561234e-08};
    DoubleBits rounded = {x * M_LOG2E + (ROUNDER + EXPONENT_BIAS)};
    DoubleBits power = {.bits = rounded.bits << MANTISSA_BITS};
    double k = rounded.value - (ROUNDER + EXPONENT_BIAS), r = x - k * LOG_2_HIGH - k * LOG_2_LOW;
    return power.value * (1 + (r + r * r * polynomial(p, r)));
}

/* For a finite x of at least DBL_MIN. With x = 2^k (1 + f), where 1 + f is within a factor of
 * sqrt(2) of 1, and s = f / (2 + f): log(1 + f) = 2 atanh(s) = f - s (f - s^2 p(s^2)), where p is
 * the Taylor series 2/3 + 2/5 s^2 + ... */
ALWAYS_INLINE double vector_log(double x) {
    static const double p[] = {2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9,  2.0 / 11,
                               2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19, 2.0 / 21};
    const DoubleBits given = {x}, one = {1}, min = {M_SQRT1_2}, rounder = {ROUNDER};
    uint64_t biased_k = (given.bits + (one.bits - min.bits)) >> MANTISSA_BITS;
    DoubleBits reduced = {.bits = given.bits + one.bits - (biased_k << MANTISSA_BITS)};
    DoubleBits rounded = {.bits = rounder.bits + biased_k};
    double k = rounded.value - (ROUNDER + EXPONENT_BIAS), f = reduced.value - 1, s = f / (2 + f);
    double rest = f - (s * (f - s * s * polynomial(p, s * s)) - k * LOG_2_LOW);
    return isnan(x) ? x : k * LOG_2_HIGH + rest;
}

ALWAYS_INLINE double bounded_exp(double exponent) {
    return vector_exp(double_min(MAX_EXPONENT, double_max(-MAX_EXPONENT, exponent)));
}

/* Returns log(x), but at least -MAX_EXPONENT. It is not vectorised. */
static inline double bounded_log(double x) {
    return fmax(-MAX_EXPONENT, log(x));
}

/* Converts log-odds to a probability. */
ALWAYS_INLINE double logistic(double log_odds) {
    return 1 / (1 + bounded_exp(-log_odds));
}
