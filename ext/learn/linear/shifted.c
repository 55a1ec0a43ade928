#include "learn/linear/shifted.h"

#include <float.h>
#include <string.h>

#include "util/linalg.h"
#include "util/numeric.h"

bool shifted_init(ShiftedSystem *system, size_t largest_size, size_t stride, Arena *arena) {
    size_t work_size = lapack_work_size(size_max(largest_size, stride));
    *system = (ShiftedSystem){.stride = stride,
                              .diagonal = NEW(arena, double, largest_size),
                              .off_diagonal = NEW(arena, double, largest_size),
                              .tau = NEW(arena, double, largest_size),
                              .eigenvalues = NEW(arena, double, largest_size),
                              .multipliers = NEW(arena, double, (largest_size * stride)),
                              .work = arena_allocate_bulk(arena, work_size * sizeof(double)),
                              .work_size = work_size};
    return !arena->failed;
}

void shifted_reduce(ShiftedSystem *system, double *matrix, size_t size) {
    system->matrix = matrix;
    system->size = size;
    tridiagonal_reduce(size, matrix, system->diagonal, system->off_diagonal, system->tau,
                       system->work, system->work_size);
}

bool shifted_compute_eigenvalues(ShiftedSystem *system) {
    size_t size = system->size;
    double *eigenvalues = system->eigenvalues;
    memcpy(eigenvalues, system->diagonal, size * sizeof(double));
    memcpy(system->work, system->off_diagonal, (size - 1) * sizeof(double));
    if (!tridiagonal_find_eigenvalues(size, eigenvalues, system->work)) {
        return false;
    }
    double noise = (double)size * DBL_EPSILON * eigenvalues[size - 1];
    for (size_t i = 0; i < size && eigenvalues[i] < noise; i++) {
        eigenvalues[i] = 0;
    }
    return true;
}

/* The Thomas algorithm, vectorized over the shifts. T + shift I is positive definite, so it needs
 * no pivoting. */
VECTORIZED static void solve_tridiagonal(const ShiftedSystem *system, const double *shifts,
                                         double *solutions) {
    size_t stride = system->stride;
    for (size_t i = 0; i < system->size; i++) {
        double *x = solutions + i * stride, *multiplier = system->multipliers + i * stride;
        /* Row 0 has no predecessor: any finite values work, as `below` is 0. */
        const double *previous_x = i ? x - stride : shifts;
        const double *previous_multiplier = i ? multiplier - stride : shifts;
        double below = i ? system->off_diagonal[i - 1] : 0, diagonal = system->diagonal[i];
        double above = i + 1 < system->size ? system->off_diagonal[i] : 0;
        for (size_t s = 0; s < stride; s++) {
            double inverse_pivot = 1 / (diagonal - below * previous_multiplier[s] + shifts[s]);
            x[s] = (x[s] - below * previous_x[s]) * inverse_pivot;
            multiplier[s] = above * inverse_pivot;
        }
    }
    for (size_t i = system->size - 1; i-- > 0;) {
        double *x = solutions + i * stride;
        for (size_t s = 0; s < stride; s++) {
            x[s] -= system->multipliers[i * stride + s] * x[stride + s];
        }
    }
}

/* Multiplies each row of a rows x size matrix, stored by columns, by Q or by Q'. */
static void apply_q(ShiftedSystem *system, Transposition transpose, double *matrix, size_t rows) {
    tridiagonal_apply_q(transpose, rows, system->size, system->matrix, system->tau, matrix,
                        system->work, rows == 1 ? 1 : system->work_size);
}

void shifted_solve(ShiftedSystem *system, double *b, const double *shifts, double *solutions) {
    apply_q(system, UNTRANSPOSED, b, 1);
    for (size_t i = 0; i < system->size; i++) {
        for (size_t s = 0; s < system->stride; s++) {
            solutions[i * system->stride + s] = b[i];
        }
    }
    solve_tridiagonal(system, shifts, solutions);
    apply_q(system, TRANSPOSED, solutions, system->stride);
}

void shifted_solve_each(ShiftedSystem *system, const double *shifts, double *vectors) {
    apply_q(system, UNTRANSPOSED, vectors, system->stride);
    solve_tridiagonal(system, shifts, vectors);
    apply_q(system, TRANSPOSED, vectors, system->stride);
}
