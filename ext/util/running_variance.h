/* A running weighted mean and sum of squared deviations (Chan, Golub and LeVeque 1979). Equal
 * values leave `squares` exactly 0. */
#pragma once

#include <math.h>
#include <stddef.h>

typedef struct {
    double weight, mean, squares;
} RunningVariance;

static inline void variance_merge(RunningVariance *variance, RunningVariance other) {
    if (other.weight == 0) {
        return;
    }
    double step = other.mean - variance->mean,
           fraction = other.weight / (variance->weight + other.weight);
    variance->squares += other.squares + step * step * variance->weight * fraction;
    variance->mean += step * fraction;
    variance->weight += other.weight;
}

static inline void variance_add(RunningVariance *variance, double value, double weight) {
    variance_merge(variance, (RunningVariance){weight, value, 0});
}

/* Two-pass weighted variance of `count` > 0 values that are `stride` elements apart. */
static inline RunningVariance compute_variance(const double *values, size_t stride,
                                               const double *weights, size_t count) {
    RunningVariance variance = {};
    for (size_t i = 0; i < count; i++) {
        variance.weight += weights[i];
        variance.mean += weights[i] * (values[i * stride] - values[0]);
    }
    variance.mean = values[0] + variance.mean / variance.weight;
    for (size_t i = 0; i < count; i++) {
        double deviation = values[i * stride] - variance.mean;
        variance.squares += weights[i] * deviation * deviation;
    }
    return variance;
}

/* Sample standard deviation for unit weights. Returns NaN for fewer than two values. */
static inline double sample_sd(RunningVariance variance) {
    return variance.weight > 1 ? sqrt(variance.squares / (variance.weight - 1)) : NAN;
}

/* 1 - SSE / SST. NaN where the observed values are all equal. */
static inline double r_squared(double squared_error, RunningVariance observed) {
    return observed.squares > 0 ? 1 - squared_error / observed.squares : NAN;
}
