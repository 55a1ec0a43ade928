/* The active-set solver: minimises b'Ab / 2 - c'b + the sum of l1 |b| + l2 b^2 / 2, for a positive
 * semi-definite A.
 *
 * In each round, coordinate descent moves the coefficients that should change sign, or leave or
 * reach zero. A Newton step, by preconditioned conjugate gradients, then solves for the free ones:
 * those that are not zero, or without an L1 part all of them.
 *
 * A representation of A has an ActiveSet as its first member: see quadratic.h and levels/schur.h.
 */
#pragma once

#include "util/arena.h"
#include "util/job.h"

/* The minimum shift of a Newton step, relative to A's diagonal. If the free terms are dependent,
 * the step is then very long in a direction of A's null space, and so takes one of them to zero. */
constexpr double ACTIVE_SET_DAMPING = 1e-11;
constexpr double ACTIVE_SET_MAX_PENALTY = 1e290; /* so that sums do not overflow */

/* The step size at which a coefficient crosses zero. */
typedef struct {
    double step_size;
    size_t index;
} Crossing;

typedef struct ActiveSet ActiveSet;

typedef struct {
    /* product = A v. */
    void (*multiply)(const ActiveSet *solver, const double *v, double *product);

    /* Factors A + shifts, or an approximation, over the free indexes. Returns false on failure. */
    bool (*factor)(ActiveSet *solver);

    /* Solves with that factor. `v` and `x` are 0 where they are not free. */
    void (*solve)(ActiveSet *solver, const double *v, double *x);
} GramMethods;

struct ActiveSet {
    /* Set by the representation. A is dense up to index `core`, and each later block is diagonal.
     */
    const GramMethods *methods;
    Job *job;
    size_t size, core, stride, block_count;
    const size_t *block_starts;
    double *matrix, *diagonal; /* the core, by columns `stride` apart; A's diagonal */
    bool has_l1;
    double *l1, *l2, *shifts; /* a shift is l2, or more for damping */
    double *inverse_sd;       /* scales each violation; 0 for a coefficient that stays at 0 */

    double *slope;                                            /* c - A b; set by the caller */
    double *is_free;                                          /* 1 or 0 */
    double *step, *step_product;                              /* a move, and A times it */
    double *right_hand_side, *residual, *direction, *product; /* for conjugate gradients */
    Crossing *crossings;
};

double active_set_bytes(size_t capacity);
bool active_set_init(ActiveSet *solver, const GramMethods *methods, size_t capacity, Job *job,
                     Arena *arena);

/* Sets `is_free` at `b`. Returns the maximum KKT violation. */
double active_set_select(ActiveSet *solver, const double *b);

/* Subtracts A `move` from solver->slope. */
void active_set_move_slope(ActiveSet *solver, const double *move);

/* Moves `b` to the minimum, and keeps solver->slope up to date. A step reduces every violation to
 * `iterative_tolerance`, and `tolerance` >= `iterative_tolerance` is accepted after one. Returns
 * false if that is not reached, or the job is cancelled. */
bool active_set_solve(ActiveSet *solver, double tolerance, double iterative_tolerance, double *b);

/* Likewise, but stops at a small fraction of the initial violation. */
bool active_set_solve_inexact(ActiveSet *solver, double *b);

/* Returns about (A + shifts)^-1 solver->slope over the factored indexes, and 0 elsewhere. */
const double *active_set_solve_linear(ActiveSet *solver);
