/* A target of classes, scored by log loss. The target in a tile is the class's index. For two
 * classes a fit predicts the log-odds of the second; for more, a score for each, whose softmax is
 * the probabilities. */
#include <float.h>

#include "objective/family.h"
#include "objective/probabilities.h"

enum { LOG_LOSS = LOSS_METRIC, BRIER, ACCURACY, AUC };
enum { SUM_SQUARED_ERROR = SUM_SQUARED_LOSS + 1, SUM_CORRECT, SUM_AREA, AREA_COUNT };

/* Uses the unobserved class's probability, to keep small derivatives accurate. */
ALWAYS_INLINE double differentiate(double output, double target, double, double *hessian) {
    double sign = 1 - 2 * target, odds = bounded_exp(-sign * output), unobserved = 1 / (1 + odds);
    *hessian = unobserved * (odds * unobserved);
    return sign * unobserved;
}

DEFINE_DERIVATIVE_LOOPS(differentiate)

VECTORIZED static void compute_softmax_derivatives(OutputBlock block, double *gradients,
                                                   double *hessians) {
    double class = (double)block.output_index;
#pragma omp simd
    for (size_t i = 0; i < block.row_count; i++) {
        double probability =
            bounded_exp(double_min(0, block.outputs[i] - block.log_normalizers[i]));
        gradients[i] = probability - (block.targets[i] == class ? 1.0 : 0.0);
        hessians[i] = probability * (1 - probability);
    }
}

/* With very uneven weights `fraction` can round to 1. */
static double apply_logit(double fraction) {
    return bounded_log(fraction / fmax(1 - fraction, DBL_EPSILON));
}

static double get_penalty_unit(const Dataset *) {
    return 1;
}

static const Objective BINOMIAL_LOSS = {.model_kind = "logistic",
                                        .max_leaf_step = 5,
                                        .apply_link = apply_logit,
                                        .compute_penalty_unit = get_penalty_unit,
                                        DERIVATIVE_LOOPS};

static const Objective MULTINOMIAL_LOSS = {.model_kind = "logistic",
                                           .max_leaf_step = 5,
                                           .apply_link = bounded_log,
                                           .compute_penalty_unit = get_penalty_unit,
                                           .compute_derivatives = compute_softmax_derivatives};

/* A point that could not be fitted predicts NaN, and so has a loss of NaN. */
ALWAYS_INLINE void add_row(Score *score, size_t point, double weight, double output,
                           double probability, double squared_error, double correct) {
    double loss = clipped_log_loss(probability), *sums = score->sums + point;
    loss = isnan(output) ? output : loss;
    sums[SUM_LOSS * score->stride] += weight * loss;
    sums[SUM_SQUARED_LOSS * score->stride] += weight * loss * loss;
    sums[SUM_SQUARED_ERROR * score->stride] += squared_error;
    sums[SUM_CORRECT * score->stride] += weight * correct;
}

VECTORIZED static void add_two_classes(Score *score, const Tile *tile, const double *log_odds) {
    Score local = *score;
    for (size_t i = 0; i < tile->count; i++) {
        double weight = tile->weight[i], observed = tile_get_target(tile, i);
#pragma omp simd
        for (size_t point = 0; point < local.stride; point++) {
            double odds = log_odds[i * local.stride + point],
                   probability = logistic((2 * observed - 1) * odds);
            add_row(&local, point, weight, odds, probability,
                    weight * (1 - probability) * (1 - probability),
                    odds > 0 ? observed : 1 - observed);
        }
    }
}

/* Replaces one row's scores by probabilities. Ties go to the first class. */
VECTORIZED static void add_many_classes(Score *score, size_t classes, size_t observed,
                                        double weight, double *values) {
    Score local = *score;
    for (size_t first = 0; first < local.stride; first += LANES) {
        double squares[LANES] = {}, correct[LANES];
        const double *of_observed = values + observed * local.stride + first;
        softmax_lanes(values + first, classes, local.stride);
        for (size_t lane = 0; lane < LANES; lane++) {
            correct[lane] = 1;
        }
        for (size_t k = 0; k < classes; k++) {
            double bias = 1 - CLASS_TIE_BIAS * ((double)k - (double)observed);
#pragma omp simd
            for (size_t lane = 0; lane < LANES; lane++) {
                double probability = values[k * local.stride + first + lane];
                double error = (k == observed) - probability;
                bool is_more_probable = probability * bias > of_observed[lane];
                squares[lane] += error * error;
                correct[lane] = is_more_probable ? 0 : correct[lane];
            }
        }
#pragma omp simd
        for (size_t lane = 0; lane < LANES; lane++) {
            add_row(&local, first + lane, weight, of_observed[lane], of_observed[lane],
                    weight * squares[lane], correct[lane]);
        }
    }
}

static void add_tile(Score *score, const Fit *fit, const Tile *tile, RunningVariance observed,
                     double *predictions) {
    size_t classes = fit->data->classes.count, majority_class = 0;
    if (classes == 2) {
        add_two_classes(score, tile, predictions);
        score->baselines[LOG_LOSS] +=
            observed.weight * (observed.mean * clipped_log_loss(fit->target_mean) +
                               (1 - observed.mean) * clipped_log_loss(1 - fit->target_mean));
        score->baselines[ACCURACY] +=
            observed.weight * (fit->target_mean > 0.5 ? observed.mean : 1 - observed.mean);
        return;
    }
    for (size_t k = 1; k < classes; k++) {
        majority_class =
            fit->class_fractions[k] > fit->class_fractions[majority_class] ? k : majority_class;
    }
    for (size_t i = 0; i < tile->count; i++) {
        size_t class = (size_t)tile_get_target(tile, i);
        add_many_classes(score, classes, class, tile->weight[i], predictions + i * fit_width(fit));
        score->baselines[LOG_LOSS] +=
            tile->weight[i] * clipped_log_loss(fit->class_fractions[class]);
        score->baselines[ACCURACY] += class == majority_class ? tile->weight[i] : 0;
    }
}

/* One-vs-rest AUC. It is undefined if the fold has no positives or no negatives. */
static void add_ranking(Score *score, const Ranking *ranking) {
    double class = ranking->outputs == 1 ? 1 : (double)ranking->output;
    for (size_t i = 0; i < score->rows && job_continues_at(ranking->job, i); i++) {
        ranking->scratch[i] = (ranking->targets[i] == class ? 1 : -1) * ranking->weights[i];
    }
    for (size_t point = 0; point < ranking->points && job_continues(ranking->job); point++) {
        double area = compute_roc_auc(ranking->values + point * score->rows, ranking->scratch,
                                      score->rows, ranking->items, ranking->job);
        if (!isnan(area)) {
            score->sums[SUM_AREA * score->stride + point] += area;
            score->sums[AREA_COUNT * score->stride + point]++;
        }
    }
}

static void compute_metrics(const Score *score, size_t point, double *values) {
    const double *sums = score->sums + point;
    values[LOG_LOSS] = score_get_mean(score, SUM_LOSS, point);
    values[BRIER] = score_get_mean(score, SUM_SQUARED_ERROR, point);
    values[ACCURACY] = score_get_mean(score, SUM_CORRECT, point);
    values[AUC] =
        sums[SUM_AREA * score->stride] / sums[AREA_COUNT * score->stride]; /* not pooled */
    if (isnan(values[LOG_LOSS])) {
        values[BRIER] = values[ACCURACY] = values[AUC] = NAN;
    }
}

static double compute_deviance(size_t rows, double loss, double) {
    return 2 * (double)rows * loss;
}

static const char *const METRICS[] = {"log_loss", "brier", "accuracy", "auc"};

static const MetricColumn METRIC_COLUMNS[] = {
    {"log_loss", LOG_LOSS, STATISTIC_POOLED, -1},
    {"brier", BRIER, STATISTIC_POOLED, -1},
    {"accuracy", ACCURACY, STATISTIC_POOLED, 1},
    {"log_loss_sd", LOG_LOSS, STATISTIC_SD, 0},
    {"auc_mean", AUC, STATISTIC_MEAN, 1},
    {"auc_sd", AUC, STATISTIC_SD, 0},
    {"log_loss_se", LOG_LOSS, STATISTIC_SE, 0},
    {"baseline_log_loss", LOG_LOSS, STATISTIC_BASELINE, 0},
    {"baseline_accuracy", ACCURACY, STATISTIC_BASELINE, 0},
};

const Family CLASSIFICATION = {
    .predicts = "class",
    .target_kind = TARGET_IS_CLASS,
    .link = &LOGIT_LINK,
    .option = "positive",
    .reports_positive = true,
    .read_target = choose_classes,
    .check_folds = check_folds_have_classes,
    .objective = &BINOMIAL_LOSS,
    .multiclass_objective = &MULTINOMIAL_LOSS,
    .baseline_words = "guessing from the classes' shares",
    .leak_loss_fraction = 0.02,
    .cause_of_no_fit = ", as happens when the features separate the classes exactly",
    .metric_names = METRICS,
    .metric_count = COUNT_OF(METRICS),
    .metric_columns = METRIC_COLUMNS,
    .metric_column_count = COUNT_OF(METRIC_COLUMNS),
    .add_tile = add_tile,
    .add_ranking = add_ranking,
    .metrics = compute_metrics,
    .deviance = compute_deviance,
};
