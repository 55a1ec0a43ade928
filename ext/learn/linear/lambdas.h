/* Code common to learners with lambda and l1_ratio. */
#pragma once

#include <float.h>

#include "learn/learner.h"

enum { LAMBDA, L1_RATIO }; /* indexes in a ParameterSet */

/* The penalty l1 |b|_1 + l2 |b|^2 / 2. */
typedef struct {
    double l1, l2;
} Penalty;

extern const Learner LASSO;

/* The lasso has no l1_ratio parameter: its ratio is 1. */
static inline double get_l1_ratio(const Problem *problem, const ParameterSet *point) {
    return problem->learner == &LASSO ? 1 : point->value[L1_RATIO];
}

static inline Penalty split_lambda(double lambda, double l1_ratio) {
    return (Penalty){lambda * l1_ratio, lambda * (1 - l1_ratio)};
}

static inline Penalty get_penalty(const Problem *problem, size_t point_index) {
    const ParameterSet *point = &problem->points[point_index];
    return split_lambda(point->value[LAMBDA], get_l1_ratio(problem, point));
}

static inline bool starts_path(const Problem *problem, size_t point) {
    return point == 0 ||
           problem->points[point].value[L1_RATIO] != problem->points[point - 1].value[L1_RATIO];
}

/* Whether any point has an L1 part. Those with the largest l1_ratio come last. */
static inline bool has_l1(const Problem *problem) {
    return get_l1_ratio(problem, &problem->points[problem->point_count - 1]) > 0;
}

/* Implements Learner.automatic_values for lambda. Without an L1 part the range is 1e3 * s * terms
 * down to 1e-8 * s for least squares, or else 1e-6 * s, where s is the objective's penalty unit;
 * unstandardised terms scale it by their variances. With an L1 part it starts at the minimum lambda
 * that zeroes every coefficient. The result depends only on the rows. */
bool choose_automatic_lambdas(const Problem *problem, size_t parameter, const ParameterSet *point,
                              void **memo, ValueRange *range, Arena *arena);
