/* The figures and the exposure of cv_poisson and of Poisson boosting. reference_test.c has glmnet's
 * fits. */
#include "support/agreement.h"
#include "support/test.h"

#define DEVIANCE(mean) "2 * sum(w * (iif(y, y * ln(y / " mean "), 0) - y + " mean ")) / sum(w)"

#define BOOST_OPTIONS "'{\"loss\":\"poisson\",\"exposure\":\"e\"}'"

static void create_clinic() {
    import_reference("clinic");
    query("CREATE TABLE t AS SELECT 0.0 + visits y, 0 + age age, region, 0.0 + years years, "
          "0.0 + w w, 0 + fold fold FROM clinic");
}

static void fit_clinic(const char *lambda) {
    create_clinic();
    query("CREATE TABLE fit AS SELECT *, model, scores, baseline_deviance, baseline_mse, "
          "train_deviance FROM cv_poisson('t', 'y', 'fold', %s, "
          "'{\"weights\":\"w\",\"exposure\":\"years\"}')",
          lambda);
}

static void assert_held_out_metrics() {
    query("CREATE TABLE held AS SELECT t.*, predicted, residual, years * (SELECT sum(w * y) / "
          "sum(w * years) FROM t o WHERE o.fold <> t.fold) usual FROM fit, cv_predict(model, 't') "
          "JOIN t ON t.rowid = row_id");
    assert_matches("SELECT * FROM fit",
                   "SELECT " DEVIANCE("predicted") " deviance, " DEVIANCE(
                       "usual") " baseline_deviance, "
                                "sum(w * pow(y - predicted, 2)) / sum(w) mse, sum(w * "
                                "abs(residual)) / sum(w) mae, "
                                "sum(w * pow(y - usual, 2)) / sum(w) baseline_mse, 1 - sum(w * "
                                "residual * residual) / "
                                "(sum(w * y * y) - pow(sum(w * y), 2) / sum(w)) r2 FROM held",
                   1e-12);
    const char *by_fold = "SELECT " DEVIANCE("predicted") " deviance FROM held GROUP BY fold";
    assert_matches("SELECT s.* FROM fit, cv_scores(scores) s", by_fold, 1e-12);
    assert_matches("SELECT * FROM fit",
                   format("SELECT sqrt((sum(deviance * deviance) - pow(sum(deviance), 2) / 4) / 3) "
                          "deviance_sd FROM (%s)",
                          by_fold),
                   1e-12);
}

static void test_metrics_match_predictions(void **state) {
    fit_clinic("0.05");
    assert_held_out_metrics();
    assert_matches(
        "SELECT * FROM fit",
        "SELECT " DEVIANCE("predicted") " train_deviance FROM fit, model_predict(model, 't') "
                                        "JOIN t ON t.rowid = row_id",
        1e-12);
}

static void test_selects_best_by_deviance(void **state) {
    import_reference("clinic");
    query("CREATE TABLE s AS SELECT * FROM cv_poisson('clinic', 'visits', 'fold')");
    assert_same_rows("SELECT deviance FROM s WHERE best", "SELECT min(deviance) FROM s");
    assert_rows("0", "SELECT best FROM s ORDER BY mse LIMIT 1");
}

/* With a level per cell and no penalty, each cell has its own rate. */
static void test_exposure_multiplies_prediction(void **state) {
    fit_clinic("0.05");
    assert_rows("age,region", "SELECT group_concat(DISTINCT feature) FROM fit, model_coef(model)");
    assert_matches("SELECT predicted FROM fit, model_predict(model, 'SELECT age, region, 3 * years "
                   "years FROM t')",
                   "SELECT 3 * predicted predicted FROM fit, model_predict(model, 't')", 1e-14);
    assert_matches("SELECT predicted FROM cv_poisson('SELECT y, region, years FROM t', 'y', 3, 0, "
                   "'{\"exposure\":\"years\"}') s, model_predict(s.model, 't')",
                   "SELECT years * sum(y) OVER r / sum(years) OVER r predicted FROM t "
                   "WINDOW r AS (PARTITION BY region) ORDER BY rowid",
                   1e-7);
    query("UPDATE t SET age = NULL, region = 'unseen' WHERE rowid < 5");
    assert_predictions_agree("t");
}

static void test_scores_are_invariant_to_exposure_units(void **state) {
    fit_clinic("0.05");
    const char *search =
        "SELECT deviance, baseline_deviance FROM cv_poisson('SELECT y, age, region, "
        "%s * years e FROM t', 'y', 3, '{\"l1_ratio\":[0,1]}', '{\"exposure\":\"e\"}')";
    assert_matches(format(search, "1e9"), format(search, "1"), 1e-7);
    assert_matches(format(search, "1e-9"), format(search, "1"), 1e-7);
}

static void test_invalid_exposure_gives_no_prediction(void **state) {
    fit_clinic("0.05");
    const char *const values[] = {"0", "-1", "NULL", "'long'"};
    const char *expression = query("SELECT model_sql(model) FROM fit");
    for (size_t i = 0; i < LENGTH(values); i++) {
        query("UPDATE t SET years = %s WHERE rowid = 3", values[i]);
        assert_error("years",
                     "SELECT * FROM cv_poisson('t', 'y', 3, 1, '{\"exposure\":\"years\"}')");
        assert_error("years", "SELECT * FROM fit, model_predict(model, 't')");
        assert_rows("NULL", "SELECT %s FROM t WHERE rowid = 3", expression);
    }
    assert_error("years", "SELECT * FROM fit, model_predict(model, 'SELECT age, region FROM t')");
    assert_error("years",
                 "SELECT model_predict_row(model, '{\"age\":1,\"region\":\"east\"}') FROM fit");
}

static void test_rejects_invalid_arguments(void **state) {
    fit_clinic("0.05");
    const char *const calls[][2] = {
        {"cv_poisson('t', 'y - 1')", "0 or more%-1 in row 1"},
        {"cv_poisson('SELECT (fold = 2) * y y, age, fold FROM t', 'y', 'fold')", "fold 2 % is 0"},
        {"cv_poisson('t', 'y', 3, 1, '{\"exposure\":\"yeras\"}')", "did you mean \"years\""},
        {"cv_poisson('t', 'y', 3, 1, '{\"exposure\":\"years\",\"features\":[\"years\"]}')",
         "years"},
        {"cv_ridge('t', 'y', 3, 1, '{\"exposure\":\"years\"}')", "exposure is for poisson"}};
    for (size_t i = 0; i < LENGTH(calls); i++) {
        assert_error(calls[i][1], "SELECT * FROM %s", calls[i][0]);
    }
}

static void test_boosting_figures_follow_from_predictions(void **state) {
    create_clinic();
    query("CREATE TABLE fit AS SELECT *, model, scores, baseline_deviance, baseline_mse, train_mse "
          "FROM cv_boost('t', 'y', 'fold', '{\"trees\":30,\"depth\":2}', "
          "'{\"loss\":\"poisson\",\"weights\":\"w\",\"exposure\":\"years\"}')");
    assert_held_out_metrics();
    assert_matches("SELECT * FROM fit",
                   "SELECT sum(w * pow(y - predicted, 2)) / sum(w) train_mse FROM fit, "
                   "model_predict(model, 't') JOIN t ON t.rowid = row_id",
                   1e-12);
    assert_predictions_agree("t");
}

/* Unpenalized trees on one category converge to each level's maximum-likelihood rate. */
static void test_boosting_uses_exposure_as_offset(void **state) {
    create_clinic();
    assert_matches("SELECT predicted FROM cv_boost('SELECT y, region, years e FROM t', 'y', 3, "
                   "'{\"trees\":30,\"depth\":4,\"rate\":1,\"min_rows\":1,\"l2\":0,\"row_share\":1}'"
                   ", " BOOST_OPTIONS
                   ") s, model_predict(s.model, 'SELECT region, years e FROM t')",
                   "SELECT years * sum(y) OVER r / sum(years) OVER r predicted FROM t "
                   "WINDOW r AS (PARTITION BY region) ORDER BY rowid",
                   1e-10);
}

static void test_boosting_is_chosen_by_deviance(void **state) {
    import_csv("tests/cases/boost_exposure.csv", "t");
    query("CREATE TABLE s AS SELECT *, model, params, scores, deviance_se, baseline_deviance FROM "
          "cv_boost('t', 'y', 3, NULL, " BOOST_OPTIONS ")");
    assert_same_rows("SELECT deviance FROM s WHERE best", "SELECT min(deviance) FROM s");
    assert_rows("0", "SELECT best FROM s ORDER BY mse LIMIT 1");
    assert_rows(
        "1|3",
        "SELECT deviance + deviance_se < baseline_deviance, model ->> 'format' FROM s WHERE best");
    assert_rows("x", "SELECT feature FROM s, cv_importance(s.model, 't') WHERE best");
    assert_matches(
        "SELECT rmse FROM cv_compare('t', 'y', 3, '[\"ridge\",\"boost\"]', " BOOST_OPTIONS
        ") WHERE name = 'boost'",
        "SELECT rmse FROM s WHERE best", 1e-12);
    assert_matches(
        "SELECT n.deviance FROM s, cv_nested('boost', 't', 'y', 3, s.params, " BOOST_OPTIONS
        ") n WHERE best",
        "SELECT f.deviance FROM s, cv_scores(s.scores) f WHERE best", 1e-12);
}

static void test_boosting_has_deviance_only_under_poisson_loss(void **state) {
    create_clinic();
    const char *search =
        "SELECT deviance NOT NULL, deviance_sd NOT NULL, mse NOT NULL, model ->> 'format' "
        "FROM cv_boost('t', 'y', 3, '{\"trees\":2,\"depth\":2}', '{\"loss\":%s}')";
    assert_rows("0|0|1|2", search, "null");
    assert_rows("1|1|1|2", search, "\"poisson\"");
    assert_rows("search_notes,deviance,deviance_sd",
                "SELECT group_concat(name) FROM pragma_table_info('cv_boost') WHERE cid >= 22");
}

static void test_overflowed_point_is_never_best(void **state) {
    create_counter(200);
    query("CREATE TABLE t AS SELECT 0 y, noise() z, noise() x FROM n;"
          "UPDATE t SET y = round(exp(x + noise() / 4)); UPDATE t SET x = 1e9 WHERE rowid = 17");
    assert_error("overflow%1000000000 in \"x\", in row 17%where",
                 "SELECT * FROM cv_poisson('t', 'y', 5)");
    assert_rows("1|1", "SELECT mse < 1e308, model NOT NULL FROM cv_poisson('t', 'y', 5, '[1e12, "
                       "1e3, 1]') WHERE best");
    assert_rows(
        "1",
        "SELECT r2 > 0.5 FROM cv_poisson('t', 'y', 5, NULL, '{\"where\":\"x < 1e9\"}') WHERE best");
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_metrics_match_predictions),
        SQL_TEST(test_selects_best_by_deviance),
        SQL_TEST(test_exposure_multiplies_prediction),
        SQL_TEST(test_scores_are_invariant_to_exposure_units),
        SQL_TEST(test_invalid_exposure_gives_no_prediction),
        SQL_TEST(test_rejects_invalid_arguments),
        SQL_TEST(test_overflowed_point_is_never_best),
        SQL_TEST(test_boosting_figures_follow_from_predictions),
        SQL_TEST(test_boosting_uses_exposure_as_offset),
        SQL_TEST(test_boosting_is_chosen_by_deviance),
        SQL_TEST(test_boosting_has_deviance_only_under_poisson_loss),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
