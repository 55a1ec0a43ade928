/* Epsilon-SVR with the linear kernel and fewer terms than rows: minimise |w|^2 / 2 plus the sum of
 * bound_i max(0, |y_i - x_i'w - b| - epsilon).
 *
 * The kernel then has a low rank, on which SMO is slow if the cost is high or the terms differ in
 * scale. An interior-point method (Mehrotra 1992) takes about 20 steps regardless. */
#pragma once

#include "model/kernel_rows.h"
#include "util/job.h"
#include "util/sort.h"

/* One of a row's two dual variables, for errors above and below, as a fraction of its bound. */
typedef struct {
    double fraction, complement; /* they sum to 1 */
    double lower, upper;         /* the multipliers that keep each positive */
} Side;

typedef struct {
    Job *job;
    const KernelRows *kernel_rows;
    const double *targets;
    double *bounds; /* by row */
    double epsilon;

    double *w;           /* by axis, and then b */
    double *residuals;   /* by row */
    Side *sides, *moves; /* two to a row */

    double *step, *matrix;       /* of order terms + 1 */
    double *row_values, *scaled; /* by row; and a block of rows, by dense axis */
    SortItem *breakpoints;
} SvrPrimal;

bool svr_primal_init(SvrPrimal *primal, const KernelRows *kernel_rows, const double *targets,
                     Job *job, Arena *arena);
double svr_primal_bytes(size_t rows, size_t terms);

/* Each row's bound is `cost` times its weight. Sets w, and returns the intercept, or NaN if the
 * duality gap did not close. */
double svr_primal_solve(SvrPrimal *primal, double cost, const double *weights, double epsilon);

/* The rows on or outside the margin, after a solve. */
size_t svr_primal_count_support(const SvrPrimal *primal, double intercept);
