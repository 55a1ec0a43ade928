/* Logistic and Poisson regression: minimise -loglik / n + lambda (a |b|_1 + (1 - a) |b|^2 / 2).
 *
 * glm.c loads a fold, and passes each path of decreasing lambdas to one PathSolver. */
#pragma once

#include "learn/linear/lambdas.h"
#include "learn/standardizer.h"

constexpr int GLM_TILE_ROWS = 96;

/* One worker's training set and solutions. A coefficient vector has the standardizer's columns and
 * then the intercept. */
typedef struct {
    const Problem *problem;
    const FoldAssignment *assignment;
    const Objective *objective;
    size_t max_rows;
    size_t level_blocks; /* the categories that a multinomial Hessian eliminates; may be 0 */
    TrainingRows rows;
    Tile tile;
    Standardizer standardizer;
    const Standardizer *unrotated; /* `standardizer`, or that of the rows before their rotation */
    LinearFit linear;
    double null_means[MAX_CLASSES];
    double *standardized; /* (terms + 1) x outputs x stride: the solutions */

    /* Scratch for a pass, `width` values wide: BATCH_WIDTH, or the padded number of outputs. */
    size_t width;
    double *coefficients, *products, *row_values;

    void *first_state, *later_state; /* of the PathSolvers of the first path and of the others */
} Glm;

typedef struct {
    const char *name;

    /* Reads only the problem and the dimensions of `glm`. */
    double (*estimate_bytes)(const Glm *glm);

    /* Returns the solver's state, which borrows `glm`. A failure is recorded in `arena`. */
    void *(*create)(Glm *glm, Arena *arena);

    /* Replaces the null model in glm->standardized by the solution at each of `points`, or by NaN.
     * Adds each point's degrees of freedom to `df`, unless that is nullptr. */
    void (*solve)(void *state, PointRange points, double *df);
} PathSolver;

/* Respectively: one output and rows >= terms; one output and rows < terms; three or more classes;
 * rows < terms and no L1 part. */
extern const PathSolver BATCH_PATH, WIDE_PATH, MULTINOMIAL_PATH, ROTATED_PATH;

double glm_bytes(const Problem *problem, const FoldAssignment *assignment);
bool glm_init(Glm *glm, const Problem *problem, const FoldAssignment *assignment, Arena *arena);

/* Sets glm->linear's coefficients and df for every point. */
void glm_solve(Glm *glm, TrainingRows rows, bool needs_df);

static inline double *glm_get_intercepts(const Glm *glm) {
    return glm->standardized + glm->standardizer.count * fit_width(&glm->linear.fit);
}

/* Returns the operations in summing the moments of the training rows. */
static inline double glm_estimate_moments_cost(const Glm *glm) {
    double entries =
        (double)(glm->problem->data->terms.width + glm->problem->data->mean_indicators);
    return (double)glm->rows.count * (entries * entries + 20 * entries);
}

/* Sets glm->coefficients for linear_apply, from `vectors`: glm->width coefficient vectors, which
 * are the columns of a row-major matrix. */
void glm_load_coefficients(Glm *glm, const double *vectors);

/* Replaces the outputs of glm->tile in glm->row_values by weighted gradients. */
typedef void TileGradients(void *context);

/* Sets the first `count` columns of `gradients` to the loss's gradients at those of `vectors`, in
 * one pass over the rows. The two matrices may be the same. */
void glm_compute_gradients(Glm *glm, const double *vectors, size_t count,
                           TileGradients *differentiate, void *context, double *gradients);
