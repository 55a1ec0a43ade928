/* A target of numbers, scored by squared error. */
#include "objective/family.h"

enum { MSE = LOSS_METRIC, RMSE, MAE, R2 };
constexpr int SUM_ABSOLUTE_ERROR = SUM_SQUARED_LOSS + 1;

/* The loss is half the squared error. */
ALWAYS_INLINE double differentiate(double output, double target, double, double *hessian) {
    *hessian = 1;
    return output - target;
}

DEFINE_DERIVATIVE_LOOPS(differentiate)

static double apply_identity(double mean) {
    return mean;
}

static const Objective SQUARED_ERROR = {.model_kind = "linear",
                                        .is_quadratic = true,
                                        .max_leaf_step = INFINITY,
                                        .apply_link = apply_identity,
                                        .compute_penalty_unit = dataset_compute_target_sd,
                                        DERIVATIVE_LOOPS};

VECTORIZED static void add_errors(Score *score, const Tile *tile, const double *predictions) {
    size_t stride = score->stride, width = tile->data->terms.width;
    const double *targets = tile->dense + target_index(&tile->data->terms);
    for (size_t first = 0; first < stride; first += LANES) {
        double squares[LANES] = {}, fourths[LANES] = {}, absolutes[LANES] = {};
        for (size_t i = 0; i < tile->count; i++) {
            double weight = tile->weight[i], target = targets[i * width];
#pragma omp simd
            for (size_t lane = 0; lane < LANES; lane++) {
                double error = target - predictions[i * stride + first + lane];
                double square = error * error;
                squares[lane] += weight * square;
                fourths[lane] += weight * square * square;
                absolutes[lane] += weight * fabs(error);
            }
        }
        for (size_t lane = 0; lane < LANES; lane++) {
            score->sums[SUM_LOSS * stride + first + lane] += squares[lane];
            score->sums[SUM_SQUARED_LOSS * stride + first + lane] += fourths[lane];
            score->sums[SUM_ABSOLUTE_ERROR * stride + first + lane] += absolutes[lane];
        }
    }
}

static void add_tile(Score *score, const Fit *fit, const Tile *tile, RunningVariance observed,
                     double *predictions) {
    add_errors(score, tile, predictions);
    if (fit->held_in_weight == 0) {
        double bias = observed.mean - fit->target_mean;
        score->baselines[MSE] += observed.squares + observed.weight * bias * bias;
        return;
    }
    for (size_t i = 0; i < tile->count; i++) {
        double target = tile_get_target(tile, i);
        double error = (target - fit->target_mean) / (1 - tile->weight[i] / fit->held_in_weight);
        score->baselines[MSE] += tile->weight[i] * error * error;
    }
}

static void compute_metrics(const Score *score, size_t point, double *values) {
    compute_error_metrics(score, point, SUM_LOSS, SUM_ABSOLUTE_ERROR, values);
}

/* NaN for an exact fit, whose `loss` is only rounding error. */
static double compute_deviance(size_t rows, double loss, double variance) {
    const double rounding = 1e-26;
    return loss > rounding * variance ? (double)rows * log(loss) : NAN;
}

static const char *const METRICS[] = {"mse", "rmse", "mae", "r2"};

static const MetricColumn METRIC_COLUMNS[] = {
    ERROR_METRIC_COLUMNS(MSE, RMSE, MAE, R2),
    {"mse_se", MSE, STATISTIC_SE, 0},
    {"baseline_mse", MSE, STATISTIC_BASELINE, 0},
};

const Family REGRESSION = {
    .predicts = "number",
    .target_kind = TARGET_IS_NUMBER,
    .link = &IDENTITY_LINK,
    .objective = &SQUARED_ERROR,
    .baseline_words = "predicting the mean",
    .leak_loss_fraction = 1e-3,
    .cause_of_no_fit = "",
    .metric_names = METRICS,
    .metric_count = COUNT_OF(METRICS),
    .metric_columns = METRIC_COLUMNS,
    .metric_column_count = COUNT_OF(METRIC_COLUMNS),
    .add_tile = add_tile,
    .metrics = compute_metrics,
    .deviance = compute_deviance,
};
