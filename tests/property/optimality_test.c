/* Each solver's refit satisfies the optimality conditions of its problem, as computed here. */
#include "support/sample.h"

constexpr int MAX_CLASS_COUNT = 60;

static uint64_t get_seed_count() {
    return (uint64_t)get_sweep_size(8, 40);
}

static const Design *build_full_design(const Sample *sample) {
    bool trains[MAX_ROW_COUNT];
    memset(trains, true, sizeof trains);
    return sample_build_design(sample, trains);
}

static void read_numbers(const char *text, double *numbers, int count) {
    char *next = (char *)text;
    for (int i = 0; i < count; i++) {
        char *start = next;
        numbers[i] = strtod(start, &next);
        assert_true(next > start);
    }
}

/* Adds a copy of the first number, as the last term. */
static Sample *with_duplicate(uint64_t seed) {
    static Sample sample;
    sample = *sample_create(seed);
    if (seed % 3 == 0 && sample.terms < MAX_TERMS) {
        query("ALTER TABLE t ADD twin; UPDATE t SET twin = x0");
        for (int i = 0; i < sample.rows; i++) {
            sample.x[i][sample.terms] = sample.x[i][0];
        }
        sample.terms++;
    }
    return &sample;
}

/* The loss's slope along each term is balanced by the penalty, or is within the L1 part's reach of
 * 0. */
static void assert_balanced(const Sample *sample, const Design *design, const double *residuals,
                            const double *estimates, double l1, double l2, double tolerance) {
    for (int term = -1; term < sample->terms; term++) { /* -1 is the intercept */
        double slope = 0, b = term < 0 ? 0 : estimates[term] * design->scale[term];
        for (int i = 0; i < sample->rows; i++) {
            slope += design->fraction[i] * residuals[i] * (term < 0 ? 1 : design->z[i][term]);
        }
        assert_close(term < 0 ? slope
                     : b == 0 ? fmax(0, fabs(slope) - l1)
                              : slope - l2 * b - copysign(l1, b),
                     0, tolerance);
    }
}

/* For the model in `fit`. Three or more classes are 0, 1, 2 and so on, and each has the conditions
 * of its own indicator. That solver stops by the error in the coefficients, and a slope is off by
 * l2 times that error, so its tolerance is of the coefficients where l2 is above 1. */
static void assert_stationary(const Sample *sample, const Design *design, double l1, double l2,
                              double tolerance) {
    static double predicted[MAX_ROW_COUNT * MAX_CLASS_COUNT],
        estimates[MAX_TERMS * MAX_CLASS_COUNT];
    int outputs =
        (int)query_number("SELECT max(1, count(DISTINCT class)) FROM fit, model_coef(model)");
    read_numbers(query(outputs > 1 ? "SELECT value FROM fit, model_predict(model, 't'), "
                                     "json_each(probabilities) ORDER BY row_id, 0 + key"
                                   : "SELECT predicted FROM fit, model_predict(model, 't')"),
                 predicted, sample->rows * outputs);
    read_numbers(query("SELECT estimate FROM fit, model_coef(model) c WHERE feature NOT NULL "
                       "ORDER BY class, c.rowid"),
                 estimates, sample->terms * outputs);
    for (int output = 0; output < outputs; output++) {
        double residuals[MAX_ROW_COUNT];
        for (int i = 0; i < sample->rows; i++) {
            residuals[i] = (outputs > 1 ? sample->y[i] == output : sample->y[i]) -
                           predicted[i * outputs + output];
        }
        assert_balanced(sample, design, residuals, estimates + output * sample->terms, l1, l2,
                        outputs > 1 ? tolerance * fmax(1, l2) : tolerance);
    }
}

static void check_path(const Sample *sample, const char *learner, double l1_ratio, double l2_scale,
                       double tolerance) {
    const Design *design = build_full_design(sample);
    const char *loss = query("SELECT max(loss) FROM cv_learners WHERE learner = %Q", learner);
    bool takes_steps = strcmp(loss, "mse") != 0;
    const char *grid =
        strcmp(learner, "lasso") != 0 ? format("'{\"l1_ratio\":%g}'", l1_ratio) : "NULL";
    query("DROP TABLE IF EXISTS path; CREATE TABLE path AS SELECT *, model, nonzero FROM "
          "cv_%s('t', 'y', %s, %s, %s)",
          learner, takes_steps ? "'{\"k\":3,\"stratify\":\"y\"}'" : "3", grid,
          sample_format_options(sample, ""));
    assert_rows("100", "SELECT count(%s) FROM path WHERE model NOT NULL", loss);
    if (l1_ratio > 0) { /* the path starts at the least lambda that zeroes every term */
        assert_rows("0\n1", "SELECT nonzero > 0 FROM path LIMIT 2");
    }
    for (int row = 1; row <= 100; row += 11) {
        query("DROP TABLE IF EXISTS fit; CREATE TABLE fit AS SELECT * FROM path WHERE rowid = %d",
              row);
        double lambda = query_number("SELECT lambda FROM fit");
        assert_stationary(sample, design, lambda * l1_ratio,
                          lambda * (1 - l1_ratio) / (l2_scale > 0 ? l2_scale : design->y_sd),
                          tolerance);
    }
}

static void test_lasso_and_elastic_net_are_optimal(void **state) {
    for (uint64_t seed = 0; seed < get_seed_count(); seed++) {
        const Sample *sample = with_duplicate(seed);
        check_path(sample, "lasso", 1, 0, 2e-9);
        check_path(sample, "elastic_net", seed % 2 ? 0.9 : 0.05, 0, 2e-9);
    }
}

static void store_targets(const Sample *sample) {
    for (int i = 0; i < sample->rows; i++) {
        query("UPDATE t SET y = %g WHERE rowid = %d", sample->y[i], i + 1);
    }
}

/* Every other sample's classes are separable by its first column, as the wide ones are anyway. */
static Sample *with_classes(uint64_t seed) {
    Sample *sample = with_duplicate(seed);
    const Design *design = build_full_design(sample);
    for (int i = 0; i < sample->rows; i++) {
        sample->y[i] = seed / 4 % 2 ? design->z[i][0] > 0 : sample->y[i] > design->y_mean;
    }
    store_targets(sample);
    return sample;
}

static void test_logistic_is_optimal(void **state) {
    for (uint64_t seed = 0; seed < get_seed_count(); seed++) {
        const Sample *sample = with_classes(seed);
        check_path(sample, "logistic", 0, 1, 1e-6);
        check_path(sample, "logistic", seed % 2 ? 1 : 0.4, 1, 1e-6);
    }
}

static void test_poisson_is_optimal(void **state) {
    for (uint64_t seed = 0; seed < get_seed_count(); seed++) {
        Sample *sample = with_duplicate(seed);
        const Design *design = build_full_design(sample);
        for (int i = 0; i < sample->rows; i++) { /* in halves, and a quarter of them 0 */
            sample->y[i] = floor(2 * exp((sample->y[i] - design->y_mean) / design->y_sd)) / 2;
        }
        store_targets(sample);
        check_path(sample, "poisson", 0, 1, 1e-6);
        check_path(sample, "poisson", seed % 2 ? 1 : 0.4, 1, 1e-6);
    }
}

/* Cuts the target into classes of equal size. */
static void cut_into_classes(Sample *sample, int classes) {
    int ranks[MAX_ROW_COUNT] = {};
    for (int i = 0; i < sample->rows; i++) {
        for (int j = 0; j < sample->rows; j++) {
            ranks[i] += sample->y[j] < sample->y[i];
        }
    }
    for (int i = 0; i < sample->rows; i++) {
        sample->y[i] = floor((double)ranks[i] * classes / sample->rows);
    }
    store_targets(sample);
}

static void test_multinomial_is_optimal(void **state) {
    for (uint64_t seed = 0; seed < get_seed_count(); seed++) {
        Sample *sample = with_duplicate(seed);
        cut_into_classes(sample, 3 + (int)(seed % 3));
        check_path(sample, "logistic", 0, 1, 1e-6);
        check_path(sample, "logistic", seed % 2 ? 1 : 0.4, 1, 1e-6);
    }
}

/* Beyond 512 coefficients the solver has only part of the Hessian. */
static void test_multinomial_is_optimal_with_many_coefficients(void **state) {
    const uint64_t sample_count = (uint64_t)get_sweep_size(2, 4);
    for (uint64_t seed = 0, tried = 0; tried < sample_count; seed++) {
        Sample *sample = with_duplicate(seed);
        int classes = (int)fmin(MAX_CLASS_COUNT, sample->rows / 2.0);
        if (classes * sample->terms <= 540 || (sample->rows > 100) != tried % 2) {
            continue;
        }
        tried++;
        cut_into_classes(sample, classes);
        query(
            "DROP TABLE IF EXISTS path; CREATE TABLE path AS SELECT *, model FROM cv_logistic('t', "
            "'y', '{\"test\":0.1,\"stratify\":\"y\"}', "
            "'{\"lambda\":[0.03, 0.003],\"l1_ratio\":[0, 0.5, 1]}', %s)",
            sample_format_options(sample, ""));
        assert_rows("6", "SELECT count(log_loss) FROM path");
        for (int row = 1; row <= 6; row++) {
            query(
                "DROP TABLE IF EXISTS fit; CREATE TABLE fit AS SELECT * FROM path WHERE rowid = %d",
                row);
            assert_stationary(sample, build_full_design(sample),
                              query_number("SELECT lambda * l1_ratio FROM fit"),
                              query_number("SELECT lambda * (1 - l1_ratio) FROM fit"), 1e-6);
        }
    }
}

/* With no path to lead it there, a step can overshoot to where every row is certain. Uneven weights
 * make that likely. */
static void test_logistic_converges_at_small_penalty_without_path(void **state) {
    const double lambda = 1e-6;
    for (uint64_t seed = 0; seed < 3 * get_seed_count(); seed++) {
        Sample *sample = with_classes(seed);
        for (int i = 0; i < sample->rows && sample->is_weighted; i++) {
            sample->w[i] = pow(sample->w[i], 3);
        }
        query("UPDATE t SET w = pow(w, 3)");
        query("DROP TABLE IF EXISTS fit; CREATE TABLE fit AS SELECT lambda, log_loss, model FROM "
              "cv_logistic('t', 'y', '{\"k\":3,\"stratify\":\"y\"}', "
              "'{\"lambda\":[1, 0.01, %g],\"l1_ratio\":1}', %s) WHERE lambda < 0.01",
              lambda, sample_format_options(sample, ""));
        assert_rows("1", "SELECT count(log_loss) FROM fit");
        assert_stationary(sample, build_full_design(sample), lambda, 0, lambda / 100);
    }
}

static double kernel(const Sample *sample, const double *a, const double *b, double gamma) {
    double sum = 0;
    for (int term = 0; term < sample->terms; term++) {
        sum += gamma > 0 ? pow(a[term] - b[term], 2) : a[term] * b[term];
    }
    return gamma > 0 ? exp(-gamma * sum) : sum;
}

/* The dual weights are the model's, matched to their rows by their first coordinate. */
static void read_dual(const Sample *sample, const Design *design, double *a) {
    static double vectors[MAX_ROW_COUNT * (MAX_TERMS + 1)];
    int count = (int)query_number("SELECT nonzero FROM fit"), length = sample->terms + 1, next = 0;
    read_numbers(query("SELECT atom FROM fit, json_tree(model, '$.vectors') WHERE atom NOT NULL"),
                 vectors, count * length);
    for (int i = 0; i < sample->rows; i++) {
        a[i] = 0;
        for (const double *vector = vectors; vector < vectors + count * length; vector += length) {
            if (fabs(vector[1] - design->z[i][0]) < 1e-8) {
                a[i] = vector[0] / design->y_sd;
                next++;
            }
        }
    }
    assert_int_equal(next, count);
}

static void test_svr_is_optimal(void **state) {
    const double gamma = 0.3, epsilon = 0.1, tolerance = 1e-4;
    for (uint64_t seed = 0; seed < get_seed_count(); seed++) {
        const Sample *sample = with_duplicate(seed);
        if (query_number("SELECT count(DISTINCT x0) < count(*) FROM t") == 1) {
            continue; /* rows could not be told apart by their coordinates */
        }
        const Design *design = build_full_design(sample);
        double cost = seed % 2 ? 50 : 0.5, a[MAX_ROW_COUNT], predicted[MAX_ROW_COUNT], sum = 0,
               intercept = NAN;
        query("DROP TABLE IF EXISTS fit; CREATE TABLE fit AS SELECT model, nonzero FROM "
              "cv_svr('t', 'y', 2, '{\"cost\":[0.5,5,50],\"gamma\":%g}', %s) "
              "WHERE cost = %g AND epsilon = %g",
              gamma, sample_format_options(sample, ""), cost, epsilon);
        read_dual(sample, design, a);
        read_numbers(query("SELECT predicted FROM fit, model_predict(model, 't')"), predicted,
                     sample->rows);
        for (int i = 0; i < sample->rows; i++) {
            double bound = cost * design->fraction[i] * sample->rows,
                   residual = (sample->y[i] - predicted[i]) / design->y_sd, expansion = 0;
            for (int j = 0; j < sample->rows; j++) {
                expansion += a[j] * kernel(sample, design->z[i], design->z[j], gamma);
            }
            intercept = i ? intercept : predicted[i] / design->y_sd - expansion;
            assert_close(predicted[i] / design->y_sd - expansion, intercept, 1e-10);
            assert_true(fabs(a[i]) <= bound * (1 + 1e-12));
            double outside = (a[i] == 0  ? fabs(residual)
                              : a[i] > 0 ? residual
                                         : -residual) -
                             epsilon;
            assert_true(a[i] == 0 || outside >= -tolerance);
            assert_true(fabs(a[i]) >= bound * (1 - 1e-12) || outside <= tolerance);
            sum += a[i];
        }
        assert_close(sum, 0, 1e-11);
    }
}

static double linear_svr_objective(const Sample *sample, const Design *design, const double *b,
                                   double intercept) {
    double objective = kernel(sample, b, b, 0) / 2;
    for (int i = 0; i < sample->rows; i++) {
        double residual = (sample->y[i] - design->y_mean) / design->y_sd - intercept -
                          kernel(sample, design->z[i], b, 0);
        objective += design->fraction[i] * sample->rows * fmax(0, fabs(residual) - 0.1);
    }
    return objective;
}

/* The objective is convex, so at its minimum no nearby point is lower. */
static void test_linear_svr_is_optimal(void **state) {
    for (uint64_t seed = 0; seed < get_seed_count(); seed++) {
        const Sample *sample = with_duplicate(seed);
        const Design *design = build_full_design(sample);
        double b[MAX_TERMS] = {}, moved[MAX_TERMS] = {};
        query("DROP TABLE IF EXISTS fit; CREATE TABLE fit AS SELECT model FROM cv_svr('t', 'y', 2, "
              "'{\"cost\":1,\"epsilon\":0.1}', %s)",
              sample_format_options(sample, "\"kernel\":\"linear\""));
        read_numbers(query("SELECT estimate FROM fit, model_coef(model) WHERE feature NOT NULL"), b,
                     sample->terms);
        for (int term = 0; term < sample->terms; term++) {
            b[term] *= design->scale[term] / design->y_sd;
        }
        double first = query_number("SELECT predicted FROM fit, model_predict(model, 't') LIMIT 1");
        double intercept =
            (first - design->y_mean) / design->y_sd - kernel(sample, design->z[0], b, 0);
        double min = linear_svr_objective(sample, design, b, intercept);
        Noise noise = {seed};
        for (int attempt = 0; attempt < 200; attempt++) {
            for (int term = 0; term < sample->terms; term++) {
                moved[term] = b[term] + (attempt % 2 || term == attempt / 2 % sample->terms
                                             ? 0.01 * noise_normal(&noise)
                                             : 0);
            }
            assert_true(linear_svr_objective(sample, design, moved,
                                             intercept + 0.003 * noise_normal(&noise)) >=
                        min - 1e-4 * sample->rows);
        }
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_lasso_and_elastic_net_are_optimal),
        SQL_TEST(test_logistic_is_optimal),
        SQL_TEST(test_poisson_is_optimal),
        SQL_TEST(test_multinomial_is_optimal),
        SQL_TEST(test_multinomial_is_optimal_with_many_coefficients),
        SQL_TEST(test_logistic_converges_at_small_penalty_without_path),
        SQL_TEST(test_svr_is_optimal),
        SQL_TEST(test_linear_svr_is_optimal)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
