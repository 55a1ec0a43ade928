/* The active-set solver on a dense Gram matrix G, with one Penalty for every term.
 *
 * The Cholesky factor of the free terms is updated as the set changes, so a whole lasso path costs
 * about one factorisation. It preconditions the Newton steps while l2 >= factored_l2 / 2. */
#pragma once

#include "learn/cholesky.h"
#include "learn/linear/active_set.h"
#include "learn/linear/lambdas.h"

typedef struct {
    ActiveSet solver;  /* its matrix is borrowed, and has both triangles */
    Cholesky factor;   /* of G + (factored_l2 + damping), on the members */
    uint32_t *members; /* in insertion order */
    uint32_t *leaving; /* indexes to remove */
    bool *is_member;
    double *by_member; /* scratch */
    double factored_l2;
} Quadratic;

bool quadratic_init(Quadratic *quadratic, size_t capacity, Job *job, Arena *arena);
double quadratic_bytes(size_t capacity);

/* Sets G from its column-major lower triangle, and fills in the upper. */
void quadratic_set(Quadratic *quadratic, double *gram, size_t size, size_t stride);

/* Grows G to `size`, given the new rows of its lower triangle. */
void quadratic_extend(Quadratic *quadratic, size_t size);

/* Returns the solver, with `penalty` set. Its violations are per square root of G_jj. */
ActiveSet *quadratic_set_penalty(Quadratic *quadratic, Penalty penalty);

/* Implements Hessian.solve of glm/hessian.h where the Hessian is G. `shift` is penalty.l2, or more
 * to damp the step. */
bool quadratic_find_step(Quadratic *quadratic, Penalty penalty, double shift, const double *b,
                         bool is_proximal, double *v);

/* Returns the trace of G (G + l2)^-1 over the terms where `mask` is not zero, or with nullptr all.
 */
double quadratic_compute_df(Quadratic *quadratic, double l2, const double *mask);
