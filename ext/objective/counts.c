/* A target of 0 or more, such as a count, scored by the Poisson deviance. A fit predicts the
 * logarithm of the mean, with that of any exposure added, and the target in a tile is not
 * centred. */
#include "objective/family.h"
#include "util/exp_log.h"
#include "util/number.h"

enum { DEVIANCE = LOSS_METRIC, MSE, RMSE, MAE, R2 };
enum { SUM_SQUARED_ERROR = SUM_SQUARED_LOSS + 1, SUM_ABSOLUTE_ERROR };

ALWAYS_INLINE double differentiate(double output, double target, double exposure, double *hessian) {
    const double max_output = 300; /* exp of it exceeds any target, and has a finite square */
    double mean = exposure * bounded_exp(double_min(max_output, output));
    *hessian = mean;
    return mean - target;
}

DEFINE_DERIVATIVE_LOOPS(differentiate)

/* The loss's second derivative is the mean. */
static double compute_penalty_unit(const Dataset *data) {
    return dataset_compute_target_variance(data).mean;
}

static const Objective POISSON_LOSS = {.model_kind = "poisson",
                                       .max_leaf_step = 5,
                                       .apply_link = bounded_log,
                                       .compute_penalty_unit = compute_penalty_unit,
                                       DERIVATIVE_LOOPS};

static bool read_target(Classes *, Table *table, RowList rows, const ParsedCell *) {
    for (size_t i = 0; i < rows.count && job_continues_at(table->job, i); i++) {
        double target = table_get_number(table, table->target, rows.rows[i]);
        if (target < 0) {
            return FAIL(table->arena->error,
                        "a Poisson model needs a target of 0 or more, but \"%s\" is %s in %s; "
                        "correct it, leave such rows out with the option where, or use cv_ridge",
                        FORMAT_EXCERPT(table->target->name), DIGITS(target),
                        FORMAT_ROW(table, rows.rows[i]));
        }
    }
    return job_continues(table->job);
}

/* 2 (y ln(y / mean) - y + mean). */
ALWAYS_INLINE double compute_row_deviance(double target, double log_target, double mean,
                                          double log_mean) {
    return double_max(0, 2 * (target * (log_target - log_mean) - (target - mean)));
}

VECTORIZED static void add_tile(Score *score, const Fit *fit, const Tile *tile, RunningVariance,
                                double *log_means) {
    size_t stride = score->stride;
    double *sums = score->sums;
    for (size_t i = 0; i < tile->count; i++) {
        double weight = tile->weight[i], target = tile_get_target(tile, i);
        double log_target = target > 0 ? log(target) : 0,
               baseline = fit->target_mean * tile->exposure[i];
#pragma omp simd
        for (size_t point = 0; point < stride; point++) {
            double log_mean = log_means[i * stride + point], mean = bounded_exp(log_mean);
            double loss = compute_row_deviance(target, log_target, mean, log_mean),
                   error = target - mean;
            sums[SUM_LOSS * stride + point] += weight * loss;
            sums[SUM_SQUARED_LOSS * stride + point] += weight * loss * loss;
            sums[SUM_SQUARED_ERROR * stride + point] += weight * error * error;
            sums[SUM_ABSOLUTE_ERROR * stride + point] += weight * fabs(error);
        }
        score->baselines[DEVIANCE] +=
            weight * compute_row_deviance(target, log_target, baseline, log(baseline));
        score->baselines[MSE] += weight * (target - baseline) * (target - baseline);
    }
}

static void compute_metrics(const Score *score, size_t point, double *values) {
    values[DEVIANCE] = score_get_mean(score, SUM_LOSS, point);
    compute_error_metrics(score, point, SUM_SQUARED_ERROR, SUM_ABSOLUTE_ERROR, values + MSE);
}

static double compute_deviance(size_t rows, double loss, double) {
    return (double)rows * loss;
}

static const char *const METRICS[] = {"deviance", "mse", "rmse", "mae", "r2"};

static const MetricColumn METRIC_COLUMNS[] = {
    {"deviance", DEVIANCE, STATISTIC_POOLED, -1},
    {"deviance_sd", DEVIANCE, STATISTIC_SD, 0},
    ERROR_METRIC_COLUMNS(MSE, RMSE, MAE, R2),
    {"deviance_se", DEVIANCE, STATISTIC_SE, 0},
    {"baseline_deviance", DEVIANCE, STATISTIC_BASELINE, 0},
    {"baseline_mse", MSE, STATISTIC_BASELINE, 0},
};

const Family COUNTS = {
    .predicts = "number",
    .target_kind = TARGET_IS_NUMBER,
    .link = &LOG_LINK,
    .option = "exposure",
    .read_target = read_target,
    .check_folds = check_folds_have_nonzero,
    .objective = &POISSON_LOSS,
    .baseline_words = "predicting the mean",
    .leak_loss_fraction = 1e-3,
    .cause_of_no_fit = ", as happens when the target is 0 wherever a level or a feature is set",
    .metric_names = METRICS,
    .metric_count = COUNT_OF(METRICS),
    .metric_columns = METRIC_COLUMNS,
    .metric_column_count = COUNT_OF(METRIC_COLUMNS),
    .add_tile = add_tile,
    .metrics = compute_metrics,
    .deviance = compute_deviance,
};
