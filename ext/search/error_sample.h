/* The held-out predictions of a sample of the rows, at every point, for prediction intervals. */
#pragma once

#include "learn/learner.h"

constexpr int MAX_SAMPLED_ROWS = 4000;

typedef struct {
    const Problem *problem;
    size_t count;
    uint16_t *index_of_row;             /* by stored row: from 1, or 0 if it is not in the sample */
    double *observed, *weights;         /* by index */
    bool is_time_split, is_nonnegative; /* the latter of the target in all the rows */
    double *outputs;                    /* indexes x points */
} ErrorSample;

double error_sample_bytes(const Problem *problem);
ErrorSample *error_sample_new(const Problem *problem, Arena *arena);

/* Fills the remaining capacity with evenly spaced test rows of `assignment`. Call it before the
 * folds are run. */
void error_sample_add_assignment(ErrorSample *sample, const FoldAssignment *assignment);

/* Saves a fit's `predictions` for `rows`. Thread-safe for disjoint rows or points. */
void error_sample_record(ErrorSample *sample, const Fit *fit, RowList rows,
                         const double *predictions);

/* A model's member "errors", as a new object; or NULL on failure. */
json_t *error_sample_to_json(const ErrorSample *sample, size_t point);
