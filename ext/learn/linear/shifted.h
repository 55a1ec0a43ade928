/* Solves (A + shift I) x = b for many shifts from one reduction of a symmetric A to Q T Q', with T
 * tridiagonal. Each shift then costs a tridiagonal solve. That is a quarter of the work of an
 * eigendecomposition, which also has to find and back-transform every eigenvector. */
#pragma once

#include "util/arena.h"

typedef struct {
    size_t size, stride;
    double *matrix; /* borrowed: A's lower triangle by columns, and then Q's reflectors */
    double *diagonal, *off_diagonal, *tau;
    double *eigenvalues; /* ascending; computed on demand */
    double *multipliers; /* size x stride */
    double *work;
    size_t work_size;
} ShiftedSystem;

bool shifted_init(ShiftedSystem *system, size_t largest_size, size_t stride, Arena *arena);

void shifted_reduce(ShiftedSystem *system, double *matrix, size_t size);

/* Fills system->eigenvalues; those within rounding of 0 are set to 0. False if that failed. */
bool shifted_compute_eigenvalues(ShiftedSystem *system);

/* Overwrites `b`. `shifts` has `stride` finite values, and `solutions` is size x stride, by rows.
 */
void shifted_solve(ShiftedSystem *system, double *b, const double *shifts, double *solutions);

/* As shifted_solve, where each shift's b is a column of `vectors`, solved in place. */
void shifted_solve_each(ShiftedSystem *system, const double *shifts, double *vectors);
