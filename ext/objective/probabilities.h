/* Metrics of predicted probabilities, for searches and SQL aggregates. */
#pragma once

#include "util/exp_log.h"
#include "util/sort.h"

/* The loss for the observed class's predicted probability. */
ALWAYS_INLINE double clipped_log_loss(double probability) {
    const double min = 1e-15;
    return -vector_log(double_min(1 - min, double_max(min, probability)));
}

/* Replaces LANES interleaved sets of `scores`, with classes `stride` apart, by their probabilities.
 * A set with a NaN becomes all NaN. */
ALWAYS_INLINE void softmax_lanes(double *scores, size_t classes, size_t stride) {
    double max[LANES], sums[LANES] = {};
    memcpy(max, scores, sizeof max);
    for (size_t k = 1; k < classes; k++) {
#pragma omp simd
        for (size_t lane = 0; lane < LANES; lane++) {
            max[lane] = double_max(scores[k * stride + lane], max[lane]);
        }
    }
    for (size_t k = 0; k < classes; k++) {
#pragma omp simd
        for (size_t lane = 0; lane < LANES; lane++) {
            double *score = &scores[k * stride + lane];
            *score = vector_exp(double_max(-MAX_EXPONENT, *score - max[lane]));
            sums[lane] += *score;
        }
    }
    for (size_t k = 0; k < classes; k++) {
#pragma omp simd
        for (size_t lane = 0; lane < LANES; lane++) {
            scores[k * stride + lane] /= sums[lane];
        }
    }
}

/* The probability that a positive is ranked above a negative, a tie counting half; NaN without
 * both. A negative's weight is below 0. `items` has capacity for twice `count`. */
double compute_roc_auc(const double *predictions, const double *signed_weights, size_t count,
                       SortItem *items, Job *job);
