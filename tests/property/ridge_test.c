/* cv_ridge against a plain refit of each fold, by Gaussian elimination. */
#include "support/sample.h"
#include "support/solvers.h"

constexpr int SEEDS = 48;
constexpr int METRIC_COLUMNS = 14;
constexpr double TOLERANCE = 1e-8;
static const double LAMBDAS[] = {30, 0.4, 1e-3};
#define GRID "'[30, 0.4, 1e-3]'"

typedef long double Matrix[MAX_TERMS][MAX_TERMS + 1];

/* Solves a positive definite system whose right side is its last column, and leaves it there. */
static void eliminate(Matrix a, int size) {
    for (int pivot = 0; pivot < size; pivot++) {
        for (int column = size; column >= pivot; column--) {
            a[pivot][column] /= a[pivot][pivot];
        }
        for (int row = 0; row < size; row++) {
            for (int column = size; column >= pivot && row != pivot; column--) {
                a[row][column] -= a[row][pivot] * a[pivot][column];
            }
        }
    }
}

/* Whether the term is of a category, and no row with a share has this row's level of it. */
static bool is_unseen(const Sample *sample, const double *fraction, int row, int term) {
    int category = 0;
    while (category < sample->categories && term >= sample->first_term[category + 1]) {
        category++;
    }
    if (term < sample->numbers || fraction[row] > 0) {
        return false;
    }
    int first = sample->first_term[category], count = sample->first_term[category + 1] - first;
    for (int i = 0; i < sample->rows; i++) {
        bool is_same = fraction[i] > 0;
        for (int j = first; j < first + count; j++) {
            is_same &= sample->x[i][j] == sample->x[row][j];
        }
        if (is_same) {
            return false;
        }
    }
    return true;
}

/* Predicts every row from a fit on the shares given, which need not sum to 1: an intercept is
 * estimated along with the terms. An unseen level puts its category's terms at their means. */
static void fit(const Sample *sample, const Design *design, const double *fraction, double lambda,
                double *predicted) {
    static Matrix a;
    int terms = sample->terms;
    long double total = 0, y_mean = 0, means[MAX_TERMS] = {};
    for (int i = 0; i < sample->rows; i++) {
        total += fraction[i];
    }
    for (int i = 0; i < sample->rows; i++) {
        y_mean += fraction[i] * sample->y[i] / total;
        for (int j = 0; j < terms; j++) {
            means[j] += fraction[i] * design->z[i][j] / total;
        }
    }
    for (int j = 0; j < terms; j++) {
        for (int k = 0; k <= terms; k++) {
            a[j][k] = j != k ? 0 : design->y_sd > 0 ? lambda / design->y_sd : 1;
            for (int i = 0; i < sample->rows; i++) {
                a[j][k] += fraction[i] * (design->z[i][j] - means[j]) *
                           (k < terms ? design->z[i][k] - means[k] : sample->y[i] - y_mean);
            }
        }
    }
    eliminate(a, terms);
    for (int i = 0; i < sample->rows; i++) {
        long double sum = y_mean;
        for (int j = 0; j < terms; j++) {
            sum +=
                is_unseen(sample, fraction, i, j) ? 0 : a[j][terms] * (design->z[i][j] - means[j]);
        }
        predicted[i] = (double)sum;
    }
}

typedef struct {
    double weight, mse, mae, r2;
    int rows;
} Metrics;

/* Of the rows in fold `tested`, or with 0 in any fold. */
static Metrics measure(const Sample *sample, const int *fold, int tested, const double *predicted) {
    Metrics metrics = {};
    double sum = 0, total_squares = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < sample->rows; i++) {
            double w = sample->w[i], y = sample->y[i];
            if (tested ? fold[i] != tested : fold[i] == 0) {
                continue;
            }
            if (pass == 0) {
                metrics.rows++;
                metrics.weight += w;
                sum += w * y;
            } else {
                metrics.mse += w * pow(y - predicted[i], 2) / metrics.weight;
                metrics.mae += w * fabs(y - predicted[i]) / metrics.weight;
                total_squares += w * pow(y - sum / metrics.weight, 2) / metrics.weight;
            }
        }
    }
    metrics.r2 = metrics.rows > 1 ? 1 - metrics.mse / total_squares : NAN;
    return metrics;
}

static void compute_mean_and_sd(const double *values, int count, double *mean, double *sd) {
    double defined = 0, sum = 0, squares = 0;
    for (int i = 0; i < count; i++) {
        defined += !isnan(values[i]);
        sum += isnan(values[i]) ? 0 : values[i];
    }
    *mean = sum / defined;
    for (int i = 0; i < count; i++) {
        squares += isnan(values[i]) ? 0 : pow(values[i] - *mean, 2);
    }
    *sd = defined > 1 ? sqrt(squares / (defined - 1)) : NAN;
}

/* In the order of the search's columns, then mse_se and baseline_mse. */
static void summarise(const Sample *sample, const int *fold, int folds, const double *predicted,
                      const double *baseline, double *metric_list) {
    static double rmse[MAX_ROW_COUNT], mae[MAX_ROW_COUNT], r2[MAX_ROW_COUNT];
    Metrics all = measure(sample, fold, 0, predicted);
    double variance = 0;
    for (int k = 0; k < folds; k++) {
        Metrics fold_metrics = measure(sample, fold, k + 1, predicted);
        rmse[k] = all.rows == folds ? NAN : sqrt(fold_metrics.mse);
        mae[k] = all.rows == folds ? NAN : fold_metrics.mae;
        r2[k] = fold_metrics.r2;
        variance += folds > 1 ? fold_metrics.weight * pow(fold_metrics.mse - all.mse, 2) /
                                    all.weight / (folds - 1)
                              : 0;
    }
    for (int i = 0; i < sample->rows && folds == 1; i++) {
        double loss = pow(sample->y[i] - predicted[i], 2);
        variance +=
            fold[i] ? sample->w[i] * pow(loss - all.mse, 2) / all.weight / (all.rows - 1) : 0;
    }
    metric_list[0] = all.mse;
    metric_list[1] = sqrt(all.mse);
    metric_list[2] = all.mae;
    metric_list[3] = all.r2;
    compute_mean_and_sd(rmse, folds, &metric_list[4], &metric_list[5]);
    metric_list[6] = metric_list[4] - 1.96 * metric_list[5] / sqrt(folds);
    metric_list[7] = metric_list[4] + 1.96 * metric_list[5] / sqrt(folds);
    compute_mean_and_sd(mae, folds, &metric_list[8], &metric_list[9]);
    compute_mean_and_sd(r2, folds, &metric_list[10], &metric_list[11]);
    metric_list[12] = sqrt(variance);
    metric_list[13] = measure(sample, fold, 0, baseline).mse;
}

static void refit_folds(const Sample *sample, const char *split, int repeat, double lambda,
                        double *metric_list) {
    static double predicted[MAX_ROW_COUNT], held_out[MAX_ROW_COUNT], baseline[MAX_ROW_COUNT];
    int fold[MAX_ROW_COUNT];
    bool trains[MAX_ROW_COUNT];
    bool is_hat = strcmp(split, "'loo_hat'") == 0;
    int folds = sample_get_folds(sample, split, repeat, fold);
    for (int tested = 1; tested <= folds; tested++) {
        /* The hat matrix takes fills, scales and the penalty from all the rows. */
        sample_mark_training(sample, split, fold, is_hat ? -1 : tested, trains);
        const Design *design = sample_build_design(sample, trains);
        double fraction[MAX_ROW_COUNT], total = 0, mean = 0;
        for (int i = 0; i < sample->rows; i++) {
            fraction[i] = fold[i] == tested ? 0 : design->fraction[i];
            total += fraction[i];
            mean += fraction[i] * sample->y[i];
        }
        fit(sample, design, fraction, lambda, predicted);
        for (int i = 0; i < sample->rows; i++) {
            if (fold[i] == tested) {
                held_out[i] = predicted[i];
                baseline[i] = mean / total;
            }
        }
    }
    summarise(sample, fold, folds, held_out, baseline, metric_list);
}

static void assert_search(const Sample *sample, const char *split, size_t point) {
    int repeats = (int)query_number("SELECT max(repeat) FROM cv_folds('t', 'y', %s)", split);
    double expected[METRIC_COLUMNS] = {};
    for (int repeat = 1; repeat <= repeats; repeat++) {
        double metric_list[METRIC_COLUMNS];
        refit_folds(sample, split, repeat, LAMBDAS[point], metric_list);
        for (int i = 0; i < METRIC_COLUMNS; i++) {
            expected[i] += metric_list[i] / repeats;
        }
    }
    static const char *const names[METRIC_COLUMNS] = {
        "mse",     "rmse",     "mae",    "r2",      "rmse_mean", "rmse_sd", "rmse_lo",
        "rmse_hi", "mae_mean", "mae_sd", "r2_mean", "r2_sd",     "mse_se",  "baseline_mse"};
    const char *row = format("SELECT %d AS n", sample->rows);
    for (int i = 0; i < METRIC_COLUMNS; i++) {
        row = isnan(expected[i]) ? format("%s, NULL AS %s", row, names[i])
                                 : format("%s, %!.17g AS %s", row, expected[i], names[i]);
    }
    assert_matches(format("SELECT *, mse_se, baseline_mse FROM cv_ridge('t', 'y', %s, " GRID
                          ", %s) LIMIT 1 OFFSET %d",
                          split, sample_format_options(sample, ""), (int)point),
                   row, TOLERANCE);
}

static void test_every_split_matches_refit(void **state) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        const Sample *sample = sample_create(seed);
        for (size_t i = 0; i < SPLIT_COUNT; i++) {
            if (sample->rows < 100 || strcmp(SPLITS[i], "'loo'") != 0) {
                assert_search(sample, SPLITS[i], (seed + i) % LENGTH(LAMBDAS));
            }
        }
    }
}

/* More folds than pieces of moments, so that the halving is used. */
static void test_many_folds_match_refit(void **state) {
    for (uint64_t seed = 2; seed < 20; seed += 8) {
        const Sample *sample = sample_create(seed);
        assert_true(sample->rows >= 300);
        assert_search(sample, "'loo'", 1);
        assert_search(sample, "150", 2);
    }
}

static void test_hat_matrix_matches_leave_one_out(void **state) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        const Sample *sample = sample_create(seed);
        assert_search(sample, "'loo_hat'", seed % LENGTH(LAMBDAS));
    }
}

/* The hat matrix's trace is the sum of how each fitted value moves with its own target. */
static double compute_hat_trace(const Sample *sample, const Design *design, double lambda) {
    static Sample unit;
    double trace = 0, predicted[MAX_ROW_COUNT] = {};
    unit = *sample;
    for (int i = 0; i < sample->rows; i++) {
        memset(unit.y, 0, sizeof unit.y);
        unit.y[i] = 1;
        fit(&unit, design, design->fraction, lambda, predicted);
        trace += predicted[i];
    }
    return trace;
}

static void test_refit_columns_match_reference(void **state) {
    for (uint64_t seed = 0; seed < SEEDS; seed += 3) {
        const Sample *sample = sample_create(seed);
        int everyone[MAX_ROW_COUNT];
        bool trains[MAX_ROW_COUNT];
        for (int i = 0; i < sample->rows; i++) {
            everyone[i] = trains[i] = true;
        }
        const Design *design = sample_build_design(sample, trains);
        double predicted[MAX_ROW_COUNT] = {}, df = compute_hat_trace(sample, design, 0.4),
               n = sample->rows;
        fit(sample, design, design->fraction, 0.4, predicted);
        double mse = measure(sample, everyone, 1, predicted).mse;
        query("DROP TABLE IF EXISTS fit; CREATE TABLE fit AS SELECT model, train_mse, df, nonzero, "
              "aic, bic FROM cv_ridge('t', 'y', %s, 0.4, %s)",
              SPLITS[seed % SPLIT_COUNT], sample_format_options(sample, ""));
        assert_matches(
            "SELECT * FROM fit",
            format("SELECT %!.17g AS train_mse, %!.17g AS df, %d AS nonzero, %!.17g AS aic, "
                   "%!.17g AS bic",
                   mse, df, sample->terms, n * log(mse) + 2 * df, n * log(mse) + log(n) * df),
            1e-10);
        char *next = (char *)query("SELECT predicted FROM fit, model_predict(model, 't')");
        for (int i = 0; i < sample->rows; i++) {
            assert_close(strtod(next, &next), predicted[i], 1e-10);
        }
    }
}

/* A lambda of 0 in the grid sends ill-conditioned folds down the accurate route. */
static void test_solvers_agree(void **state) {
    reset_solvers();
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        const char *options = sample_format_options(sample_create(seed), "");
        assert_matches(
            format("SELECT *, df FROM cv_ridge('t', 'y', 4, '[0.01, 0]', %s) LIMIT 1", options),
            format("SELECT mse, mae, df FROM cv_ridge('t', 'y', 4, 0.01, %s)", options), 1e-10);
    }
    assert_solver_ran("svd");
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_every_split_matches_refit),
        SQL_TEST(test_many_folds_match_refit),
        SQL_TEST(test_hat_matrix_matches_leave_one_out),
        SQL_TEST(test_refit_columns_match_reference),
        SQL_TEST(test_solvers_agree),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
