/* Unweighted metrics of (observed, predicted) pairs that arrive one at a time. */
#pragma once

#include "util/arena.h"
#include "util/job.h"
#include "util/running_variance.h"

/* Zero-initialize, then set arena.error. */
typedef struct {
    Arena arena;
    RunningVariance observed;
    double loss;
    double *predictions, *signs; /* for the AUC alone */
    size_t prediction_capacity, sign_capacity;
} Pairs;

typedef struct {
    const char *name;
    bool (*add)(Pairs *pairs, double observed, double predicted);
    double (*finish)(Pairs *pairs, Job *job); /* NaN where undefined */
} PairMetric;

extern const PairMetric PAIR_METRICS[];
extern const size_t PAIR_METRIC_COUNT;

/* Adds a pair to `metric`. Fails if `observed` or `predicted` is outside its domain. */
bool pairs_add(Pairs *pairs, const PairMetric *metric, double observed, double predicted);
