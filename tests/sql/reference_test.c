/* The numbers of R, glmnet and scikit-learn. */
#include "support/test.h"

#define GRID "grid_log(1e10, 1e-2, 100)"
constexpr double RIDGE_TOLERANCE = 1e-8;

static void assert_ridge(const char *arguments, const char *reference) {
    import_reference(reference);
    assert_matches(format("SELECT *, mse_se FROM cv_ridge(%s)", arguments),
                   format("SELECT * FROM %s", reference), RIDGE_TOLERANCE);
}

static void test_ridge_matches_glmnet(void **state) {
    assert_ridge("'seals', 'age', 10, " GRID, "seals_ridge");
}

static void test_weighted_ridge_matches_glmnet(void **state) {
    assert_ridge("'SELECT *, 1 + rowid % 3 AS w FROM seals', 'age', 10, " GRID
                 ", '{\"weights\":\"w\"}'",
                 "seals_ridge_weighted");
}

static void test_ridge_with_fold_column_matches_glmnet(void **state) {
    import_reference("seals_folds");
    assert_ridge("'seals_folds', 'age', 'fold', " GRID, "seals_ridge");
}

static void test_ridge_loo_matches_glmnet(void **state) {
    assert_ridge("'seals', 'age', 'loo', " GRID, "seals_ridge_loo");
}

static void test_ridge_loo_hat_matches_scikit_learn(void **state) {
    assert_ridge("'seals', 'age', 'loo_hat', " GRID, "seals_ridge_loo_hat");
}

static void test_hitters_ridge_matches_glmnet(void **state) {
    import_csv(get_public_file("Hitters.csv"), "hitters");
    assert_ridge("'hitters', 'Salary', 10, " GRID, "hitters_ridge");
}

static void test_ridge_scores_match_glmnet(void **state) {
    import_reference("seals_ridge_scores");
    assert_matches("SELECT lambda, s.* FROM cv_ridge('seals', 'age', 10, " GRID
                   ") cv, cv_scores(cv.scores) s ORDER BY fold, lambda DESC",
                   "SELECT * FROM seals_ridge_scores", RIDGE_TOLERANCE);
}

static void test_ridge_coefficients_match_glmnet(void **state) {
    import_reference("seals_ridge_coef");
    const char *columns = "max(estimate) FILTER (WHERE term = '(intercept)') AS intercept";
    const char *const features[] = {"weight", "heart", "liver", "stomach", "kidney"};
    for (size_t i = 0; i < LENGTH(features); i++) {
        columns = format("%s, max(estimate) FILTER (WHERE term = %Q) AS %s", columns, features[i],
                         features[i]);
    }
    assert_matches(format("SELECT lambda, %s FROM cv_ridge('seals', 'age', 10, " GRID
                          ") cv, model_coef(cv.model) GROUP BY lambda ORDER BY lambda DESC",
                          columns),
                   "SELECT * FROM seals_ridge_coef", RIDGE_TOLERANCE);
}

static void test_lasso_and_elastic_net_match_glmnet(void **state) {
    import_reference("seals_lasso");
    assert_matches("SELECT *, mse_se FROM cv_lasso('seals', 'age', 10, grid_log(100, 0.01, 41))",
                   "SELECT * FROM seals_lasso", 1e-8);
    import_reference("seals_elastic_net");
    assert_matches("SELECT *, mse_se FROM cv_elastic_net('seals', 'age', 10, json_object('lambda', "
                   "grid_log(100, 0.01, 41), 'l1_ratio', 0.5))",
                   "SELECT * FROM seals_elastic_net", 1e-8);
}

static void test_svr_matches_scikit_learn(void **state) {
    import_reference("seals_svr");
    assert_matches(
        "SELECT * FROM cv_svr('seals', 'age', 10, 'SELECT cost, epsilon, gamma FROM seals_svr')",
        "SELECT * FROM seals_svr", 2e-3);
}

static void test_logistic_matches_glmnet(void **state) {
    import_csv(get_public_file("SAheart.data"), "heart");
    import_reference("saheart_logistic");
    assert_matches("SELECT * FROM cv_logistic('heart', 'chd', 10, 'SELECT lambda, l1_ratio FROM "
                   "saheart_logistic')",
                   "SELECT * FROM saheart_logistic", 2e-6);
}

static const char CLINIC_POINTS[] = "{\"lambda\":[0.3,0.05,0.01,0.001],\"l1_ratio\":%g}";

/* With no L2 part a constant can move between the intercept and a category's levels, so only the
 * numbers' coefficients are unique. */
static void assert_clinic(const char *search, const char *loss, const char *expected,
                          double l1_ratio) {
    const char *const terms[] = {"age",   "dose",  "pulse", "east",
                                 "north", "south", "west",  "intercept"};
    const char *actual = "lambda, loss", *expected_value = actual;
    for (size_t i = 0; i < (l1_ratio < 1 ? LENGTH(terms) : 3); i++) {
        actual = format("%s, max(estimate) FILTER (WHERE term LIKE '%%%s%%') %s", actual, terms[i],
                        terms[i]);
        expected_value = format("%s, %s", expected_value, terms[i]);
    }
    assert_matches(
        format("SELECT %s FROM (SELECT lambda, %s loss, c.* FROM %s s, model_coef(s.model) c) "
               "GROUP BY lambda, class ORDER BY lambda DESC, class",
               actual, loss, search),
        format("SELECT %s FROM %s AND 0 + l1_ratio = %g", expected_value, expected, l1_ratio),
        1e-6);
}

static void check_clinic(const char *reference, const char *learner, const char *target,
                         const char *loss, const char *weights) {
    import_reference("clinic");
    import_reference(reference);
    for (int is_weighted = 0; is_weighted < 2; is_weighted++) {
        for (int halves = 0; halves <= 2; halves++) {
            const char *search = format(
                "cv_%s('clinic', %Q, 'fold', %Q, "
                "'{\"features\":[\"age\",\"dose\",\"pulse\",\"region\"]%s}')",
                learner, target, format(CLINIC_POINTS, halves / 2.0), is_weighted ? weights : "");
            assert_clinic(search, loss, format("%s WHERE weighted = '%d'", reference, is_weighted),
                          halves / 2.0);
        }
    }
}

static void test_poisson_matches_glmnet(void **state) {
    check_clinic("clinic_poisson", "poisson", "visits", "deviance",
                 ",\"weights\":\"w\",\"exposure\":\"years\"");
}

static void test_multinomial_matches_glmnet(void **state) {
    check_clinic("clinic_multinomial", "logistic", "ward", "log_loss", ",\"weights\":\"w\"");
}

static void test_fold_assignments_match_r(void **state) {
    import_reference("draws");
    assert_rows(
        "6|6", "SELECT count(*), sum(first_64 = (SELECT group_concat(fold, ' ') FROM cv_folds("
               "'WITH RECURSIVE t(y) AS (SELECT 1 UNION ALL SELECT y + 1 FROM t LIMIT ' || n || "
               "') SELECT y FROM t', 'y', k, json_object('seed', 0 + seed)) WHERE position <= 64)) "
               "FROM draws");
    import_reference("seals_folds");
    assert_matches("SELECT * FROM cv_folds('seals', 'age')",
                   "SELECT rowid AS row_id, rowid AS position, 1 AS repeat, fold FROM seals_folds",
                   0);
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_ridge_matches_glmnet),
        SQL_TEST(test_weighted_ridge_matches_glmnet),
        SQL_TEST(test_ridge_with_fold_column_matches_glmnet),
        SQL_TEST(test_ridge_loo_matches_glmnet),
        SQL_TEST(test_ridge_loo_hat_matches_scikit_learn),
        SQL_TEST(test_hitters_ridge_matches_glmnet),
        SQL_TEST(test_ridge_scores_match_glmnet),
        SQL_TEST(test_ridge_coefficients_match_glmnet),
        SQL_TEST(test_fold_assignments_match_r),
        SQL_TEST(test_lasso_and_elastic_net_match_glmnet),
        SQL_TEST(test_svr_matches_scikit_learn),
        SQL_TEST(test_logistic_matches_glmnet),
        SQL_TEST(test_poisson_matches_glmnet),
        SQL_TEST(test_multinomial_matches_glmnet),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
