/* A grid search: every point, scored on every fold of every repeat. */
#pragma once

#include "search/fold_executor.h"
#include "split/splitter.h"

/* Optional outputs, which are computed only on request. */
typedef struct {
    bool fold_scores;
    bool block_scores;             /* if the split needs them; see block_scores.h */
    bool refits;                   /* saves state for search_refit */
    bool error_sample;             /* for prediction intervals */
    bool only_best;                /* only the best point is needed, which allows pruning */
    size_t other_test_rows;        /* the maximum row count of a refit's test set */
    SavedPredictions *predictions; /* to fill; or NULL */
} Extras;

/* A fold's gain is (baseline loss - loss) / (baseline loss + loss), which is bounded despite
 * outliers. A gain below this is a tie. */
constexpr double MIN_FOLD_GAIN = 5e-4;

/* A point's statistics for the notes. */
typedef struct {
    RunningVariance gains; /* over the folds of all the repeats */
    size_t folds_won;
    double loss_concentration; /* sum(loss^2) / sum(loss)^2 over the first repeat's rows */
} PointDiagnostics;

/* Points are numbered as in the problem. */
typedef struct {
    const Problem *problem;
    size_t repeats, folds;
    RowList rows;
    Splitter splitter; /* as it was before the first repeat */
    PointDiagnostics *diagnostics;
    bool *is_stopped; /* by point; NULL without pruning */
    bool is_hat;
    double *metric_columns; /* points x MAX_METRIC_COLUMNS, averaged over the repeats */
    size_t best, best_1se;
    double tested_rows, trained_rows; /* summed over all folds */
    ErrorSample *sample;              /* NULL unless requested for a numeric target */
    SavedPredictions *predictions;    /* as in the extras */

    size_t *fold_rows;    /* by fold, through all the repeats */
    double *fold_weights; /* likewise */
    double *fold_metrics; /* the same x points x MAX_METRICS */
    Score *blocks;        /* of all the points; block_count of them, which may be 0 */
    size_t block_count;
    /* With the extra `refits`: */
    FoldExecutor *executor;
    const Fit **refit_of;     /* by point; NULL until it is refitted */
    double *training_metrics; /* points x MAX_METRICS, where is_scored */
    bool *is_scored;
    double training_variance;
} Search;

/* Finds the metric column that the option `metric` names; NULL names the loss. */
bool search_find_metric(const Family *family, const char *name, size_t *metric_column,
                        Error *error);

/* The problem must outlive the search. */
bool evaluate_grid(Search *search, const Problem *problem, Splitter *splitter,
                   size_t selection_column, Extras extras, Arena *arena);

/* Returns the all-rows fit that contains this point, indexed from the fit's first point. Unless it
 * is cached, the table must still have its rows. NULL on failure. */
const Fit *search_refit(Search *search, size_t point);

/* Refits `point` if necessary. False if it has no fit, or on failure. */
bool search_has_model(Search *search, size_t point);

/* Returns a fitted point's model as a new object, or NULL on failure. */
json_t *search_write_model(const Search *search, size_t point, json_t *arguments);

/* Refits `point` and sets its training_metrics. */
bool search_score_refit(Search *search, size_t point);

/* Returns the point's score in the first metric column that is `statistic`, which is of the loss.
 */
double search_get_statistic(const Search *search, size_t point, Statistic statistic);

static inline double search_get_score(const Search *search, size_t point, size_t metric_column) {
    return search->metric_columns[point * MAX_METRIC_COLUMNS + metric_column];
}

/* `fold` counts through all the repeats. Needs fold_scores. */
static inline double *search_get_fold_metrics(const Search *search, size_t fold, size_t point) {
    return search->fold_metrics + (fold * search->problem->point_count + point) * MAX_METRICS;
}

/* The deviance + penalty x df, where `penalty` is 2 for AIC and ln(n) for BIC. Needs
 * training_metrics.
 */
double search_compute_criterion(const Search *search, size_t point, double penalty);

/* Releases `json`, and returns its text in `arena`; NULL on failure. */
const char *serialize_json(json_t *json, Job *job, Arena *arena);

/* A new array of a point's scores by fold, or NULL. Needs fold_scores. */
json_t *search_scores_to_json(const Search *search, size_t point);
