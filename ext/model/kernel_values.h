/* The kernel between points: exp(-gamma distance^2), or with a gamma of NaN the dot product. A
 * value is bit-identical in any batch, so that no result depends on what a solver has cached. */
#pragma once

#include "model/kernel_rows.h"

/* A group of rows shares one read of the points, and a strip of its values stays in the cache. */
constexpr int KERNEL_GROUP = 16;
constexpr int KERNEL_STRIP = 256;

/* Up to this width, computing a value takes about as long as reading it from memory. */
static inline bool kernel_is_cheap(size_t width) {
    return width <= 24;
}

/* Writes to each of `values` the kernel between one of the `rows` of `from` and `length` points of
 * `to`, starting at `first`. `first` and `length` are multiples of LANES. */
void kernel_values(const KernelRows *from, const uint32_t *rows, size_t count, double gamma,
                   const KernelRows *to, size_t first, size_t length, double *const *values);
