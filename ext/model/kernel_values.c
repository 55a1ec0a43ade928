#include "model/kernel_values.h"

#include <string.h>

#include "util/exp_log.h"

/* The batch sizes for one pass over the points. */
constexpr int ROWS = 4;
constexpr int TERMS = 4;

/* Adds the contribution of TERMS terms, or of the remaining ones, to the dot products. */
ALWAYS_INLINE void add_terms(const KernelRows *from, const uint32_t *rows, size_t count,
                             const KernelRows *to, size_t first, size_t length, size_t first_term,
                             double *const *values) {
    const double *coordinates[TERMS];
    double multipliers[ROWS][TERMS], *sums[ROWS];
    for (size_t j = 0; j < TERMS; j++) {
        size_t term = size_min(first_term + j, from->space->dense - 1);
        coordinates[j] = kernel_rows_get_row(to, term) + first;
        for (size_t row = 0; row < count; row++) {
            sums[row] = values[row];
            multipliers[row][j] =
                term == first_term + j ? kernel_rows_get_row(from, term)[rows[row]] : 0;
        }
    }
#pragma omp simd
    for (size_t i = 0; i < length; i++) {
        double a = coordinates[0][i], b = coordinates[1][i], c = coordinates[2][i],
               d = coordinates[3][i];
#pragma GCC unroll 4
        for (size_t row = 0; row < count; row++) {
            sums[row][i] = sums[row][i] + multipliers[row][0] * a + multipliers[row][1] * b +
                           multipliers[row][2] * c + multipliers[row][3] * d;
        }
    }
}

/* Adds to `sums` the dot products of an unseen level with the levels `codes`. */
static void add_unseen_level(const KernelSpace *space, const double *codes, size_t count,
                             double *sums) {
    for (size_t i = 0; i < count; i++) {
        size_t axis = (size_t)codes[i];
        sums[i] += space->factors[axis] * space->factors[axis] * space->fractions[axis];
    }
}

/* Adds a large category's contribution, which is 0 between different levels of the training
 * rows. */
ALWAYS_INLINE void add_category(const KernelRows *from, const uint32_t *rows, size_t count,
                                const KernelRows *to, size_t first, size_t length, size_t index,
                                double *const *values) {
    const double *codes = kernel_rows_get_row(to, index) + first;
    for (size_t row = 0; row < count; row++) {
        const double code = kernel_rows_get_row(from, index)[rows[row]],
                     factor = from->space->factors[(size_t)code], square = factor * factor;
        double *sums = values[row];
        if (code == (double)from->space->terms) {
            add_unseen_level(from->space, codes, length, sums);
            continue;
        }
#pragma omp simd
        for (size_t i = 0; i < length; i++) {
            sums[i] += codes[i] == code ? square : 0;
        }
    }
}

ALWAYS_INLINE void compute_values(const KernelRows *from, const uint32_t *rows, size_t count,
                                  double gamma, const KernelRows *to, size_t first, size_t length,
                                  double *const *values) {
    const double max_exponent = 80; /* beyond this, a value is negligible */
    for (size_t row = 0; row < count; row++) {
        memset(values[row], 0, length * sizeof(double));
    }
    for (size_t term = 0; term < from->space->dense; term += TERMS) {
        add_terms(from, rows, count, to, first, length, term, values);
    }
    for (size_t index = from->space->dense; index < from->space->width; index++) {
        add_category(from, rows, count, to, first, length, index, values);
    }
    for (size_t row = 0; row < count && !isnan(gamma); row++) {
        const double norm = from->norms[rows[row]], *norms = to->norms + first;
        double *dots = values[row];
#pragma omp simd
        for (size_t i = 0; i < length; i++) {
            dots[i] =
                double_min(gamma * double_max(norm + norms[i] - 2 * dots[i], 0), max_exponent);
        }
#pragma omp simd
        for (size_t i = 0; i < length; i++) {
            dots[i] = vector_exp(-dots[i]);
        }
    }
}

VECTORIZED static void compute_all_values(const KernelRows *from, const uint32_t *rows,
                                          size_t count, double gamma, const KernelRows *to,
                                          size_t first, size_t length, double *const *values) {
    size_t row = 0;
    for (; row + ROWS <= count; row += ROWS) {
        compute_values(from, rows + row, ROWS, gamma, to, first, length, values + row);
    }
    for (; row < count; row++) {
        compute_values(from, rows + row, 1, gamma, to, first, length, values + row);
    }
}

void kernel_values(const KernelRows *from, const uint32_t *rows, size_t count, double gamma,
                   const KernelRows *to, size_t first, size_t length, double *const *values) {
    compute_all_values(from, rows, count, gamma, to, first, length, values);
}
