/* Arithmetic helpers and attributes for SIMD loops. */
#pragma once

#include <math.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline size_t size_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t size_max(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t divide_up(size_t count, size_t divisor) {
    return (count + divisor - 1) / divisor;
}

/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline int compare_doubles(const void *a, const void *b) {
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* Compiles a static function for several instruction sets, of which this machine's best is used.
 * That takes GCC on Linux, and Clang on Windows, where GCC cannot do it. */
#if defined(__x86_64__) && (defined(__clang__) ? defined(_WIN32) : !defined(__SANITIZE_THREAD__))
#define VECTORIZED [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define VECTORIZED
#endif

#define ALWAYS_INLINE [[gnu::always_inline]] static inline

/* Doubles per vector at the widest SIMD width. Per-point arrays are padded to a multiple of it. */
constexpr int LANES = 8;

static inline size_t padded_to_lanes(size_t count) {
    return divide_up(count, LANES) * LANES;
}

/* Minimum and maximum. Unlike fmin and fmax, they return `b` if either is NaN, so each compiles to
 * one instruction. */
static inline double double_min(double a, double b) {
    return a < b ? a : b;
}

static inline double double_max(double a, double b) {
    return a > b ? a : b;
}
