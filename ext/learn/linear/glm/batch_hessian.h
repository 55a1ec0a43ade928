/* The Hessian of the loss at one point, and the Newton steps that it gives for several.
 *
 * The intercept is eliminated: with D the rows' weights times their variances, and Z centred by its
 * D-weighted means, the reduced Hessian is H = Z'DZ. */
#pragma once

#include "learn/linear/quadratic.h"
#include "learn/linear/shifted.h"
#include "learn/standardizer.h"

typedef struct {
    const Standardizer *standardizer;
    double weight;  /* the sum of D */
    double *means;  /* by column */
    double damping; /* keeps a step finite where H is singular */

    Moments moments;
    double *matrix; /* H */
    bool is_reduced;
    ShiftedSystem system;
    Quadratic quadratic;
    double *column; /* a value per term */
} BatchHessian;

bool batch_hessian_init(BatchHessian *hessian, const Standardizer *standardizer, bool has_l1,
                        Arena *arena);
double batch_hessian_bytes(const Dataset *data, bool has_l1);

/* hessian->moments must be the training rows', with D as weights. `unrotated` scales the damping.
 */
void batch_hessian_from_moments(BatchHessian *hessian, const Standardizer *unrotated);

/* Replaces each column v of a count x BATCH_WIDTH matrix by (H + l2)^-1 v, with its own l2. */
void batch_hessian_ridge_steps(BatchHessian *hessian, const double *l2, double *vectors);

/* Sets `step` from `b` to the minimum of the quadratic model with `gradient`, plus the penalties.
 * The three vectors have stride BATCH_WIDTH. A Hessian supports either this or ridge steps. The
 * step is inexact, unless it moves no term by more than `negligible` SDs of the output. `step` must
 * be zero on entry. */
bool batch_hessian_sparse_step(BatchHessian *hessian, double l1, double l2, const double *b,
                               const double *gradient, double negligible, double *step);

/* Returns the trace of H (H + l2)^-1; if l1 > 0, over the nonzero terms of `b`, which has stride
 * BATCH_WIDTH. */
double batch_hessian_compute_df(BatchHessian *hessian, double l1, double l2, const double *b);
