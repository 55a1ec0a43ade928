/* Runs a learner over one repeat on all the cores. A task is one group of points on one fold. The
 * partition into tasks depends only on the data, and results are combined in a fixed order, so they
 * are bit-identical for any worker count. */
#pragma once

#include "search/scorer.h"

typedef struct FoldExecutor FoldExecutor;

/* Resources that the caller needs in addition to the folds. */
typedef struct {
    double bytes;      /* of the memory budget, for the caller's use */
    size_t test_rows;  /* the maximum row count scored as a fold */
    bool refits_early; /* concurrently with the last folds, given a free worker and memory */
} Reserve;

/* Checks the memory budget and calls the learner's `prepare`. `problem` and `assignment` must
 * outlive the executor. */
FoldExecutor *executor_open(const Problem *problem, const FoldAssignment *assignment,
                            Reserve reserve, Arena *arena);

/* Any of these may be NULL. */
typedef struct {
    /* Called on the calling thread, for each fold in order. */
    void (*visit_score)(void *state, const Score *score);
    /* Called on a worker's thread, in any order, instead of scoring the fit. */
    void (*visit_fit)(void *state, const Fit *fit, size_t fold, size_t worker);
    void *state;
    PredictionOutputs outputs;
    size_t first_fold, end_fold; /* an `end_fold` of 0 selects every fold */
    size_t expected_best;        /* the point whose group an early refit fits */
} FoldVisitor;

/* Later fits of a staged learner omit the points with is_stopped[point], which must be a proper
 * suffix of their path. Their scores are NaN. The array may change between calls. NULL stops
 * none. */
void executor_set_stopped_points(FoldExecutor *executor, const bool *is_stopped);

/* Fits and scores the visitor's folds. */
bool executor_run_folds(FoldExecutor *executor, FoldVisitor visitor);

size_t executor_count_workers(const FoldExecutor *executor);

/* Returns the memory budget left after workspaces and caches. */
double executor_get_unused_bytes(const FoldExecutor *executor);

/* Records that a model's point has no fit on some fold. Returns false. */
bool reject_unfitted(Error *error);

/* Fits a point's group on all the rows, once the folds are done. The executor owns the result. NULL
 * on failure. */
const Fit *executor_refit(FoldExecutor *executor, size_t point);

/* Scores `fit` on `rows`, with rank-based metrics only if `is_fold`. The result is valid until the
 * next scoring; NULL if cancelled. For a moments table, `rows` must be all the rows. */
const Score *executor_score(FoldExecutor *executor, const Fit *fit, RowList rows, bool is_fold);
