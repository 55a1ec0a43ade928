/* A search's held-out outputs for every tested row, from which an ensemble is fitted. A row's
 * position counts from the first tested row in its FoldAssignment's order. */
#pragma once

#include "learn/learner.h"

typedef struct {
    double *values;     /* points x positions x outputs */
    size_t point_width; /* values for each point */
} RepeatPredictions;

typedef struct {
    /* Set by the caller: */
    Arena *arena;
    PointRange points; /* to save; empty for all points, if the memory budget allows */

    bool is_incomplete; /* over the memory budget, or is_too_large */
    bool is_too_large;  /* over MAX_PATH_BYTES, for an unstaged learner */
    RepeatPredictions *repeats;
    size_t repeat_count, repeat_capacity;
    double bytes_per_point; /* over all the repeats, whether or not they were saved */
    const Row *first_row;   /* of the last repeat's tested rows */
} SavedPredictions;

/* The rows that some fold tests, which are consecutive in the assignment's order. */
static inline RowList get_tested_rows(const FoldAssignment *assignment) {
    return row_range(assignment->order, assignment->folds[0].test_begin,
                     assignment->folds[assignment->fold_count - 1].test_end);
}

/* Call it before the folds of `assignment` are run. `unused_bytes` is of the memory budget. */
bool saved_predictions_add_repeat(SavedPredictions *saved, const Problem *problem,
                                  const FoldAssignment *assignment, double unused_bytes);

/* Saves a fit's `predictions` for `rows`, a range of the assignment's order. Thread-safe for
 * disjoint rows or points. */
void saved_predictions_record(const SavedPredictions *saved, const Fit *fit, RowList rows,
                              const double *predictions);

/* Returns a copy of the values of `point` by repeat, or NULL on failure. */
const double **saved_predictions_copy_point(const SavedPredictions *saved, size_t point,
                                            Arena *arena);
