/* A loss, as a function of a fit's outputs: everything that a solver needs to minimise it.
 *
 * A loss with one output defines its derivatives for one row. DEFINE_DERIVATIVE_LOOPS generates the
 * vectorised loops from that function, and DERIVATIVE_LOOPS lists them in the Objective. */
#pragma once

#include "features/tile.h"
#include "util/numeric.h"

/* The number of parameter sets that compute_batch_gradients evaluates for each row. */
constexpr int BATCH_WIDTH = 16;

/* One output of consecutive rows. The arrays are indexed by row. */
typedef struct {
    size_t row_count, output_index;
    const double *outputs; /* including the logarithm of any exposure */
    const double *targets;
    const double *log_normalizers; /* of the softmax; nullptr for a single output */
} OutputBlock;

typedef struct {
    const char *model_kind; /* of a stored linear model */
    bool is_quadratic;      /* the second derivative is always 1 */
    double max_leaf_step;   /* bounds a leaf's |G / (H + l2)| */

    /* Returns the output that predicts `mean`, a target's mean or a class's fraction. */
    double (*apply_link)(double mean);

    /* Returns the L2 penalty that about halves the coefficient of a standardised term. */
    double (*compute_penalty_unit)(const Dataset *data);

    /* Sets the unweighted derivatives of each row of `block`. */
    void (*compute_derivatives)(OutputBlock block, double *gradients, double *hessians);

    /* Single output only. Replaces each row's BATCH_WIDTH outputs in `values` by weighted
     * gradients, and adds the weighted second derivatives to the BATCH_WIDTH `hessian_sums`. */
    void (*compute_batch_gradients)(const Tile *tile, double *values, double *hessian_sums);

    /* Single output only. Replaces each row's output in `values` by its weighted negative
     * gradient, and multiplies its weight in `tile` by its second derivative, as in IRLS. */
    void (*reweight_rows)(Tile *tile, double *values);
} Objective;

/* `differentiate(output, target, exposure, &hessian)` is an inline function. It returns the first
 * derivative of one row's unweighted loss with respect to `output`, and sets the second. */
// clang-format off
#define DEFINE_DERIVATIVE_LOOPS(differentiate)                                                     \
    VECTORIZED static void compute_derivatives(OutputBlock block, double *gradients,               \
                                               double *hessians) {                                 \
        _Pragma("omp simd")                                                                        \
        for (size_t i = 0; i < block.row_count; i++) {                                             \
            gradients[i] = differentiate(block.outputs[i], block.targets[i], 1, &hessians[i]);     \
        }                                                                                          \
    }                                                                                              \
    VECTORIZED static void compute_batch_gradients(const Tile *tile, double *values,               \
                                                   double *hessian_sums) {                         \
        for (size_t i = 0; i < tile->count; i++, values += BATCH_WIDTH) {                          \
            double target = tile_get_target(tile, i), exposure = tile->exposure[i];                    \
            double weight = tile->weight[i];                                                       \
            _Pragma("omp simd")                                                                    \
            for (size_t lane = 0; lane < BATCH_WIDTH; lane++) {                                    \
                double hessian;                                                                    \
                values[lane] = weight * differentiate(values[lane], target, exposure, &hessian);   \
                hessian_sums[lane] += weight * hessian;                                            \
            }                                                                                      \
        }                                                                                          \
    }                                                                                              \
    VECTORIZED static void reweight_rows(Tile *tile, double *values) {                             \
        double *weights = tile->weight;                                                            \
        _Pragma("omp simd")                                                                        \
        for (size_t i = 0; i < tile->count; i++) {                                                 \
            double target = tile_get_target(tile, i), exposure = tile->exposure[i], hessian;           \
            values[i] = -weights[i] * differentiate(values[i], target, exposure, &hessian);        \
            weights[i] *= hessian;                                                                 \
        }                                                                                          \
    }
// clang-format on

#define DERIVATIVE_LOOPS                                                                           \
    .compute_derivatives = compute_derivatives,                                                    \
    .compute_batch_gradients = compute_batch_gradients, .reweight_rows = reweight_rows
