#include "search/metric_accumulator.h"

#include <string.h>

#include "search/pruning.h"

constexpr double NORMAL_95 = 1.96;

typedef struct {
    RunningVariance metrics[MAX_METRICS]; /* of the per-fold values, where those are defined */
    RunningVariance loss;                 /* the same, weighted by each fold's weight */
} PointAccumulator;

typedef struct {
    Search *search;
    size_t next_fold; /* through all the repeats */
    Score *pooled;
    PointAccumulator *by_point;
} MetricAccumulator;

static void add_fold(void *state, const Score *score) {
    MetricAccumulator *accumulator = state;
    Search *search = accumulator->search;
    const Family *family = search->problem->learner->family;
    size_t fold = accumulator->next_fold++;
    score_merge(accumulator->pooled, score);
    for (size_t point = 0; point < search->problem->point_count; point++) {
        PointAccumulator *variances = &accumulator->by_point[point];
        double values[MAX_METRICS] = {};
        family->metrics(score, point, values);
        for (size_t metric = 0; metric < family->metric_count; metric++) {
            variance_add(&variances->metrics[metric], values[metric], !isnan(values[metric]));
        }
        variance_add(&variances->loss, values[LOSS_METRIC], score->observed.weight);
        if (search->fold_metrics) {
            search->fold_rows[fold] = score->rows;
            search->fold_weights[fold] = score->observed.weight;
            memcpy(search_get_fold_metrics(search, fold, point), values, sizeof values);
        }
        double baseline = score->baselines[LOSS_METRIC];
        double loss = score->sums[SUM_LOSS * score->stride + point];
        double gain = baseline + loss > 0 ? (baseline - loss) / (baseline + loss) : 0;
        variance_add(&search->diagnostics[point].gains, gain, 1);
        search->diagnostics[point].folds_won += gain > MIN_FOLD_GAIN;
    }
}

/* glmnet's cvsd: the root of sum w_k (loss_k - loss)^2 / sum w_k / (K - 1). With one split, each
 * held-out row counts as a fold. */
static double compute_standard_error(const MetricAccumulator *accumulator, size_t point,
                                     double loss) {
    const Score *pooled = accumulator->pooled;
    double weight = pooled->observed.weight;
    size_t folds = accumulator->search->folds;
    if (folds > 1) {
        return sqrt(accumulator->by_point[point].loss.squares / weight / (double)(folds - 1));
    }
    double variance =
        pooled->sums[SUM_SQUARED_LOSS * pooled->stride + point] / weight - loss * loss;
    return pooled->rows > 1 ? sqrt(fmax(0, variance) / (double)(pooled->rows - 1)) : NAN;
}

/* `metrics` are the point's pooled metrics. Returns NaN if undefined. */
static double compute_column(const MetricAccumulator *accumulator, size_t point,
                             const MetricColumn *column, const double *metrics) {
    const Score *pooled = accumulator->pooled;
    if (column->statistic == STATISTIC_BASELINE) {
        return pooled->baselines[column->metric] / pooled->observed.weight;
    }
    if (!isfinite(metrics[LOSS_METRIC])) {
        return NAN;
    }
    bool folds_are_rows = accumulator->search->is_hat || pooled->rows == accumulator->search->folds;
    RunningVariance folds =
        folds_are_rows ? (RunningVariance){} : accumulator->by_point[point].metrics[column->metric];
    double mean = folds.weight > 0 ? folds.mean : NAN;
    double margin = NORMAL_95 * sample_sd(folds) / sqrt(folds.weight);
    switch (column->statistic) {
    case STATISTIC_POOLED:
        return metrics[column->metric];
    case STATISTIC_SE:
        return compute_standard_error(accumulator, point, metrics[LOSS_METRIC]);
    case STATISTIC_SD:
        return sample_sd(folds);
    case STATISTIC_LOW:
        return mean - margin;
    case STATISTIC_HIGH:
        return mean + margin;
    default:
        return mean;
    }
}

bool accumulate_repeat(Search *search, size_t repeat, FoldExecutor *executor, Arena *arena) {
    const Family *family = search->problem->learner->family;
    size_t points = search->problem->point_count;
    Score *pooled = scores_new(1, points, arena);
    MetricAccumulator accumulator = {search, repeat * search->folds, pooled,
                                     NEW(arena, PointAccumulator, points)};
    FoldVisitor visitor = {.visit_score = add_fold,
                           .state = &accumulator,
                           .outputs = {.sample = search->sample,
                                       .predictions = search->predictions,
                                       .blocks = search->blocks}};
    /* The first folds of a time split train on too few rows to rank the points. */
    bool prunes =
        search->is_stopped && repeat == 0 && search->splitter.spec.constraint != CONSTRAINT_TIME;
    for (; visitor.end_fold < search->folds; visitor.first_fold = visitor.end_fold) {
        if (visitor.first_fold > 0) {
            visitor.expected_best = prune_points(search->problem, pooled, search->is_stopped);
        }
        visitor.end_fold =
            prunes ? get_next_checkpoint(search->problem, visitor.first_fold, search->folds)
                   : search->folds;
        if (arena->failed || !executor_run_folds(executor, visitor)) {
            return false;
        }
    }
    double mean_weight = pooled->observed.weight / (double)pooled->rows;
    for (size_t point = 0; point < points; point++) {
        double metrics[MAX_METRICS], loss = pooled->sums[SUM_LOSS * pooled->stride + point];
        family->metrics(pooled, point, metrics);
        for (size_t i = 0; i < family->metric_column_count; i++) {
            search->metric_columns[point * MAX_METRIC_COLUMNS + i] +=
                compute_column(&accumulator, point, &family->metric_columns[i], metrics) /
                (double)search->repeats;
        }
        if (repeat == 0) {
            search->diagnostics[point].loss_concentration =
                mean_weight * pooled->sums[SUM_SQUARED_LOSS * pooled->stride + point] / loss / loss;
        }
    }
    return true;
}
