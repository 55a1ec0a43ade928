/* A family is a kind of target: its validation, its link, the Objective that learners minimise, and
 * the metrics and result columns that evaluate held-out rows. A search knows metrics only through
 * these tables. A new loss is a file that defines a Family, and a line in EACH_OPTIONAL_LOSS. */
#pragma once

#include "model/fit.h"
#include "model/response.h"
#include "objective/objective.h"
#include "split/fold_assignment.h"
#include "util/running_variance.h"
#include "util/sort.h"

constexpr int LOSS_METRIC = 0;
constexpr int MAX_METRICS = 5;
constexpr int MAX_METRIC_COLUMNS = 17;

/* Weighted sums over rows. Every family's first two are the loss and its square. */
enum { SUM_LOSS, SUM_SQUARED_LOSS, SUM_COUNT = 6 };

/* The sufficient statistics of some held-out rows. */
typedef struct {
    size_t rows, stride;
    RunningVariance observed;
    double baselines[MAX_METRICS]; /* by metric: the null model's sum */
    double *sums;                  /* SUM_COUNT x stride, by rows */
} Score;

static inline double score_get_mean(const Score *score, size_t sum, size_t point) {
    return score->sums[sum * score->stride + point] / score->observed.weight;
}

/* Sets four values, MSE, RMSE, MAE and R^2, from the sums with these indexes. */
static inline void compute_error_metrics(const Score *score, size_t point, size_t squared_sum,
                                         size_t absolute_sum, double *values) {
    values[0] = score_get_mean(score, squared_sum, point);
    values[1] = sqrt(values[0]);
    values[2] = score_get_mean(score, absolute_sum, point);
    values[3] = r_squared(score->sums[squared_sum * score->stride + point], score->observed);
}

typedef enum {
    STATISTIC_POOLED, /* over all held-out rows together */
    STATISTIC_MEAN,   /* MEAN, SD, LOW and HIGH are over the folds */
    STATISTIC_SD,
    STATISTIC_LOW,
    STATISTIC_HIGH,
    STATISTIC_SE, /* of the loss; SE and BASELINE are hidden */
    STATISTIC_BASELINE,
} Statistic;

typedef struct {
    const char *name;
    size_t metric;
    Statistic statistic;
    int preference; /* to select the best point: -1 minimises, 1 maximises, 0 is not selectable */
} MetricColumn;

/* The metric columns of any family that predicts a number, given the indexes of its metrics. */
// clang-format off
#define ERROR_METRIC_COLUMNS(MSE, RMSE, MAE, R2) \
    {"mse", MSE, STATISTIC_POOLED, -1},      {"rmse", RMSE, STATISTIC_POOLED, -1}, \
    {"mae", MAE, STATISTIC_POOLED, -1},      {"r2", R2, STATISTIC_POOLED, 1}, \
    {"rmse_mean", RMSE, STATISTIC_MEAN, -1}, {"rmse_sd", RMSE, STATISTIC_SD, 0}, \
    {"rmse_lo", RMSE, STATISTIC_LOW, 0},     {"rmse_hi", RMSE, STATISTIC_HIGH, 0}, \
    {"mae_mean", MAE, STATISTIC_MEAN, 0},    {"mae_sd", MAE, STATISTIC_SD, 0}, \
    {"r2_mean", R2, STATISTIC_MEAN, 0},      {"r2_sd", R2, STATISTIC_SD, 0}
// clang-format on

/* One output of a fit, for all of a fold's rows at once. */
typedef struct {
    size_t output, outputs, points;
    const double *values;            /* points x rows, as set by add_tile */
    const double *targets, *weights; /* by row */
    double *scratch;                 /* by row */
    SortItem *items;                 /* twice the rows */
    Job *job;
} Ranking;

typedef struct {
    const char *predicts; /* "number" or "class" */
    TargetKind target_kind;
    const Link *link;
    const Objective *objective;
    const Objective *multiclass_objective; /* replaces it for three or more classes */

    /* An option that only this family takes, or NULL; and whether the result has a column for the
     * positive class. */
    const char *option;
    bool reports_positive;

    /* Optional. Validates the target in `rows`, and sets any classes. */
    bool (*read_target)(Classes *classes, Table *table, RowList rows, const ParsedCell *positive);

    /* Optional. Validates training rows. */
    bool (*check_folds)(const Dataset *data, const FoldAssignment *assignment, Arena *arena);

    /* A loss below this fraction of the baseline's suggests target leakage. */
    double leak_loss_fraction;

    /* Describes the baseline; follows "no better than". */
    const char *baseline_words;

    /* Follows "no point of the grid could be fitted". */
    const char *cause_of_no_fit;

    const char *const *metric_names;
    size_t metric_count;
    const MetricColumn *metric_columns; /* the first is the pooled loss */
    size_t metric_column_count;

    /* Adds to the sums and the baselines. `observed` is of the tile alone, about the fit's centre.
     * It may replace the predictions by values to be ranked. */
    void (*add_tile)(Score *score, const Fit *fit, const Tile *tile, RunningVariance observed,
                     double *predictions);

    /* NULL unless a metric needs all of a fold's predictions at once. Called for each output. */
    void (*add_ranking)(Score *score, const Ranking *ranking);

    /* NaN where a metric is undefined. */
    void (*metrics)(const Score *score, size_t point, double *metrics);

    /* -2 log-likelihood, up to a constant, from the mean loss and the target's variance. */
    double (*deviance)(size_t rows, double loss, double variance);
} Family;

/* For `check_folds`. Each fold must train on every class, or on a target above 0, respectively. */
bool check_folds_have_classes(const Dataset *data, const FoldAssignment *assignment, Arena *arena);
bool check_folds_have_nonzero(const Dataset *data, const FoldAssignment *assignment, Arena *arena);

/* The families of a numeric target besides REGRESSION, with their values of the option `loss`. */
#define EACH_OPTIONAL_LOSS(X) X(COUNTS, "poisson")

#define DECLARE_FAMILY(family, loss) extern const Family family;
extern const Family REGRESSION, CLASSIFICATION;
EACH_OPTIONAL_LOSS(DECLARE_FAMILY)

extern const Family *const FAMILIES[];
extern const size_t FAMILY_COUNT;

/* Returns the family with loss `name`, or NULL. */
const Family *family_find_by_loss(const char *name);

/* Enumerates the distinct metric names of all families; NULL past the end. */
const char *get_metric_name_at(size_t index);

/* Returns the index of metric `name`, or metric_count if there is none. */
size_t family_find_metric(const Family *family, const char *name);

/* Returns the index of column `name`, or metric_column_count if there is none. */
size_t family_find_metric_column(const Family *family, const char *name);
