#include "learn/cholesky.h"

#include <string.h>

#include "util/linalg.h"
#include "util/numeric.h"
#include "util/product.h"

constexpr int MAX_AT_ONCE = 32; /* rows added or removed per pass */
constexpr int BLOCK = 16;       /* columns of the factor read per block */

/* An odd number of cache lines, so that neighbouring columns do not evict each other. */
static size_t compute_stride(size_t capacity) {
    return padded_to_lanes(capacity) | LANES;
}

bool cholesky_init(Cholesky *factor, size_t capacity, Job *job, Arena *arena) {
    size_t stride = compute_stride(capacity);
    *factor = (Cholesky){.job = job,
                         .capacity = capacity,
                         .stride = stride,
                         .values = arena_allocate_bulk(arena, capacity * stride * sizeof(double)),
                         .work = NEW(arena, double, (MAX_AT_ONCE * stride))};
    return !arena->failed;
}

double cholesky_bytes(size_t capacity) {
    return sizeof(double) * (double)compute_stride(capacity) * (double)(capacity + MAX_AT_ONCE);
}

/* Replaces the `count` x `count` block at `corner` by its Cholesky factor. */
VECTORIZED static void factor_corner(double *corner, size_t stride, size_t count,
                                     const double *min) {
    for (size_t j = 0; j < count; j++) {
        double *column = corner + j * stride, pivot = sqrt(fmax(column[j], min[j]));
        column[j] = pivot;
        for (size_t i = j + 1; i < count; i++) {
            column[i] /= pivot;
        }
        for (size_t later = j + 1; later < count; later++) {
            double *other = corner + later * stride, multiple = column[later];
#pragma omp simd
            for (size_t i = later; i < count; i++) {
                other[i] -= multiple * column[i];
            }
        }
    }
}

/* Replaces W, which has `width` values in each row, by L^-1 W. BLAS would first copy L, which takes
 * longer than the arithmetic. */
VECTORIZED static void solve_forward(const Cholesky *factor, double *w, size_t width) {
    alignas(LANES * sizeof(double)) double negated[BLOCK * MAX_AT_ONCE];
    for (size_t first = 0; first < factor->size; first += BLOCK) {
        size_t end = size_min(first + BLOCK, factor->size);
        for (size_t j = first; j < end; j++) {
            const double *column = cholesky_get_column(factor, j);
            double *negated_row = negated + (j - first) * width, inverse = 1 / column[j];
#pragma omp simd
            for (size_t k = 0; k < width; k++) {
                w[j * width + k] *= inverse;
                negated_row[k] = -w[j * width + k];
            }
            for (size_t i = j + 1; i < end; i++) {
#pragma omp simd
                for (size_t k = 0; k < width; k++) {
                    w[i * width + k] += column[i] * negated_row[k];
                }
            }
        }
        Operand below = {cholesky_get_column(factor, first) + end, factor->size - end, end - first,
                         1, factor->stride};
        multiply(below, negated, width, true, w + end * width);
    }
}

/* New rows [B C] of M make new rows [W' Y] of L, where L W = B' and Y Y' = C - W'W. */
static void add_rows(Cholesky *factor, size_t count, double min_fraction) {
    size_t size = factor->size, stride = factor->stride, width = padded_to_lanes(count);
    double *w = factor->work, *corner = cholesky_get_column(factor, size) + size;
    memset(w, 0, size * width * sizeof(double));
    for (size_t j = 0; j < size; j++) {
        memcpy(w + j * width, cholesky_get_column(factor, j) + size, count * sizeof(double));
    }
    solve_forward(factor, w, width);
    for (size_t j = 0; j < size; j++) {
        memcpy(cholesky_get_column(factor, j) + size, w + j * width, count * sizeof(double));
    }
    alignas(LANES * sizeof(double)) double products[MAX_AT_ONCE * MAX_AT_ONCE];
    double min[MAX_AT_ONCE];
    multiply((Operand){w, count, size, 1, width}, w, width, false, products);
    for (size_t j = 0; j < count; j++) {
        min[j] = min_fraction * corner[j * stride + j];
        for (size_t i = j; i < count; i++) {
            corner[j * stride + i] -= products[j * width + i];
        }
    }
    factor_corner(corner, stride, count, min);
}

void cholesky_extend(Cholesky *factor, size_t size, double min_fraction) {
    while (factor->size < size) {
        size_t count = size_min(MAX_AT_ONCE, size - factor->size);
        if (job_continues(factor->job)) {
            add_rows(factor, count, min_fraction);
        }
        factor->size += count;
    }
}

/* Copies a column from row `first` on, skipping the rows at `indexes`, of which `passed` precede
 * `first`. */
static inline void compact_column(const double *from, double *to, size_t first, size_t size,
                                  const uint32_t *indexes, size_t passed, size_t count) {
    for (size_t removed = passed; removed <= count; removed++) {
        size_t end = removed < count ? indexes[removed] : size;
        if (removed > 0) {
            memmove(to + first - removed, from + first, (end - first) * sizeof(double));
        }
        first = end + 1;
    }
}

/* Applies the Givens rotation that zeroes `removed[0]`. */
static inline void rotate(double *restrict column, double *restrict removed, size_t length) {
    double pivot = sqrt(column[0] * column[0] + removed[0] * removed[0]);
    double cosine = column[0] / pivot, sine = removed[0] / pivot;
#pragma omp simd
    for (size_t i = 0; i < length; i++) {
        double old = column[i];
        column[i] = cosine * old + sine * removed[i];
        removed[i] = cosine * removed[i] - sine * old;
    }
}

/* Deleting the rows at `indexes` leaves L with extra columns. Givens rotations, which preserve L
 * L', merge those into the later columns. */
VECTORIZED static void remove_indexes(Cholesky *factor, const uint32_t *indexes, size_t count) {
    size_t size = factor->size, passed = 0;
    for (size_t j = 0; j < size; j++) {
        const double *old = cholesky_get_column(factor, j);
        if (passed < count && j == indexes[passed]) {
            double *removed = factor->work + passed++ * factor->stride;
            compact_column(old, removed, j + 1, size, indexes, passed, count);
            continue;
        }
        size_t index = j - passed;
        double *column = cholesky_get_column(factor, index);
        compact_column(old, column, j, size, indexes, passed, count);
        for (size_t i = 0; i < passed; i++) {
            rotate(column + index, factor->work + i * factor->stride + index, size - count - index);
        }
    }
}

void cholesky_remove(Cholesky *factor, const uint32_t *indexes, size_t count) {
    while (count > 0) {
        size_t last = size_min(MAX_AT_ONCE, count);
        count -= last;
        if (job_continues(factor->job)) {
            remove_indexes(factor, indexes + count, last);
        }
        factor->size -= last;
    }
}

void cholesky_solve(const Cholesky *factor, double *v) {
    size_t size = factor->size, stride = factor->stride;
    triangular_solve_twice(size, factor->values, stride, v);
}
