/* cv_importance, cv_thresholds, and the ranges of predictions. */
#include "support/learners.h"
#include "support/test.h"

/* Swapping x for an independent x' adds beta (x - x') to the error, whose mean square is 2 beta^2
 * var(x). Here c adds 3 to a third of the rows, d adds 2 to half, and e is missing in a quarter. */
static void test_importance_is_twice_feature_variance_contribution(void **state) {
    create_counter(20000);
    query("CREATE TABLE t AS SELECT *, 2 * a - b + 3 * (c = 'v0') + 2 * (d = 'yes') + coalesce(e, "
          "0) + "
          "noise() y FROM (SELECT noise() a, 3 * noise() b, 'v' || (i %% 3) c, iif(i / 3 %% 2, "
          "'yes', "
          "'no') d, iif(i / 6 %% 4, noise(), NULL) e, noise() useless FROM n LIMIT -1 OFFSET 0);"
          "CREATE TABLE found AS SELECT i.* FROM cv_ridge('t', 'y', 10, 0) cv, "
          "cv_importance(cv.model, 't') i");
    assert_rows("b\na\nc\nd\ne\nuseless", "SELECT feature FROM found");
    const double expected[] = {18, 8, 4, 2, 1.5, 0};
    for (size_t i = 0; i < LENGTH(expected); i++) {
        double found = query_number("SELECT importance FROM found LIMIT %d, 1", (int)i),
               error = query_number("SELECT importance_se FROM found LIMIT %d, 1", (int)i);
        assert_true(fabs(found - expected[i]) < 4 * error + 1e-3);
        assert_true(error < 0.03 * expected[i] + 1e-3);
    }
    assert_matches("SELECT share FROM found",
                   "SELECT max(importance, 0) / sum(max(importance, 0)) OVER () share FROM found",
                   1e-12);
}

/* With y = x + e and all variances 1, a row's increase in loss is d^2 + 2de for d = x - x', whose
 * variance is 8 + 8. Two folds alone would often give a small fraction of that standard error. */
static void test_importance_se_of_two_folds_is_not_too_small(void **state) {
    create_counter(21000);
    query("CREATE TABLE t AS SELECT x, x + noise() y FROM (SELECT noise() x FROM n LIMIT -1 OFFSET "
          "0)");
    for (int seed = 1; seed <= 8; seed++) {
        double standard_error = query_number("SELECT importance_se FROM cv_ridge('t', 'y', 2, 0, "
                                             "'{\"seed\":%d}') cv, cv_importance(cv.model, 't')",
                                             seed);
        assert_true(standard_error > 0.6 * sqrt(16.0 / 21000));
    }
}

static void test_high_cardinality_noise_has_low_tree_importance(void **state) {
    create_counter(3000);
    query("CREATE TABLE t AS SELECT *, a * a + noise() y FROM (SELECT noise() a, 'v' || "
          "(CAST(abs(noise()) * 1e6 AS INTEGER) %% 200) c FROM n LIMIT -1 OFFSET 0);"
          "CREATE TABLE found AS SELECT i.* FROM cv_boost('t', 'y', 5, "
          "'{\"trees\":200,\"depth\":4}') cv, "
          "cv_importance(cv.model, 't') i");
    assert_true(query_number("SELECT importance FROM found WHERE feature = 'a'") > 3);
    assert_close(query_number("SELECT importance FROM found WHERE feature = 'c'"), 0, 0.03);
}

static void test_importance_is_independent_of_thread_count(void **state) {
    create_counter(400);
    query("CREATE TABLE t AS SELECT *, 5 + a + noise() / 3 y FROM (SELECT noise() useless, noise() "
          "a FROM n "
          "LIMIT -1 OFFSET 0)");
    for (const RegisteredLearner *learner = list_learners(); learner->name; learner++) {
        const char *call =
            format("SELECT i.* FROM cv_%s('t', '%s', 3, '%s') cv, cv_importance(cv.model, 't'",
                   learner->name, learner->has_classes ? "(y > 4) + (y > 6)" : "y", learner->point);
        assert_rows("a", "SELECT feature FROM (%s) i) LIMIT 1", call);
        assert_same_rows(format("%s, NULL, '{\"threads\":1}') i", call),
                         format("%s, NULL, '{\"threads\":3}') i", call));
        assert_rows("2|0", "SELECT count(importance), count(importance_se) FROM (%s, 0.3) i)",
                    call);
    }
    assert_error("number of folds",
                 "SELECT * FROM cv_ridge('t', 'y', 'loo_hat', 1) cv, cv_importance(cv.model, 't')");
}

static void assert_counts_agree(const char *search, const char *options, const char *weight) {
    query("DROP TABLE IF EXISTS held; DROP TABLE IF EXISTS cuts; CREATE TABLE IF NOT EXISTS "
          "fit(model);"
          "DELETE FROM fit; INSERT INTO fit SELECT model FROM %s;"
          "CREATE TABLE cuts AS SELECT c.* FROM fit, cv_thresholds(model, 't', NULL, %Q) c;"
          "CREATE TABLE held AS SELECT observed o, predicted p, 1.0 * %s / max(repeat) OVER () w "
          "FROM fit, "
          "cv_predict(model, 't', NULL, %Q) JOIN t ON t.rowid = row_id",
          search, options, weight, options);
    assert_matches(
        "SELECT * FROM cuts",
        "SELECT tp + fp flagged, tp true_positives, fp false_positives, fn false_negatives, tn "
        "true_negatives, tp / (tp + fp) precision, tp / (tp + fn) recall, 2 * tp / (2 * tp + fp + "
        "fn) f1, tp / (tp + fp) / ((tp + fn) / (tp + fp + fn + tn)) lift FROM (SELECT "
        "total(w * o * (p > threshold)) tp, total(w * (1 - o) * (p > threshold)) fp, "
        "total(w * o * (p <= threshold)) fn, total(w * (1 - o) * (p <= threshold)) tn "
        "FROM cuts, held GROUP BY threshold ORDER BY threshold DESC)",
        1e-11);
    assert_rows(
        "1", "SELECT min(flagged) = 0 AND max(recall) = 1 AND min(true_negatives) = 0 FROM cuts");
}

static void test_thresholds_match_cv_predict_counts(void **state) {
    create_counter(1200);
    query("CREATE TABLE t AS SELECT *, a + noise() y FROM (SELECT noise() a, 1 + i %% 3 w FROM n "
          "LIMIT -1 OFFSET 0)");
    assert_counts_agree("cv_logistic('t', 'y > 1', 5, 0.01)", nullptr, "1");
    assert_rows("1001", "SELECT count(*) FROM cuts");
    assert_counts_agree("cv_logistic('t', 'y > 1', '{\"test\":0.1,\"repeats\":3}', 0.01, "
                        "'{\"weights\":\"w\",\"positive\":0}')",
                        nullptr, "w");
    assert_counts_agree(
        "cv_boost_classifier('t', '(y > -1) + (y > 1)', 3, '{\"trees\":3,\"depth\":2}')",
        "{\"positive\":2}", "1");
    assert_error("3 classes%positive", "SELECT * FROM fit, cv_thresholds(model, 't')");
    assert_error("for a model of classes",
                 "SELECT * FROM cv_ridge('t', 'y', 5, 1) cv, cv_thresholds(cv.model, 't')");
}

static void test_threshold_determines_class(void **state) {
    query("CREATE TABLE fit AS SELECT model FROM cv_logistic('seals', 'iif(age > 50, ''old'', "
          "''new'')', 5, 0.1)");
    const char *check =
        "SELECT min((class = %Q) = (predicted > 0.2)), sum(predicted BETWEEN 0.2 AND 0.5) > 0 "
        "FROM fit, model_predict(model, 'seals', %Q)";
    assert_rows("1|1", check, "old", "{\"threshold\":0.2}");
    assert_rows("1|1", check, "new", "{\"threshold\":0.2,\"positive\":\"new\"}");
    assert_error("from 0 to 1", check, "old", "{\"threshold\":20}");
    assert_error("two classes",
                 "SELECT p.* FROM cv_ridge('seals', 'age', 5, 1) cv, model_predict(cv.model, "
                 "'seals', '{\"threshold\":0.2}') p");
}

/* Each of 20 times, a fifth of the table is kept from the search. */
static void assert_coverage(const char *learner, const char *target, const char *grid) {
    query("DROP TABLE IF EXISTS covered; CREATE TABLE covered(fifth, is_in)");
    for (int seed = 1; seed <= 20; seed++) {
        query("DROP TABLE IF EXISTS new; DROP TABLE IF EXISTS old;"
              "CREATE TABLE new AS SELECT t.* FROM cv_folds('t', %Q, 0.2, '{\"seed\":%d}') f JOIN "
              "t ON t.rowid = row_id WHERE fold;"
              "CREATE TABLE old AS SELECT t.* FROM cv_folds('t', %Q, 0.2, '{\"seed\":%d}') f JOIN "
              "t ON t.rowid = row_id WHERE NOT fold;"
              "INSERT INTO covered SELECT ntile(5) OVER (ORDER BY predicted), \"%w\" + 0 BETWEEN "
              "predicted_low AND "
              "predicted_high FROM model_predict((SELECT model FROM cv_%s('old', %Q, 5, %Q) WHERE "
              "best), 'new') "
              "JOIN new ON new.rowid = row_id",
              target, seed, target, seed, target, learner, target, grid);
    }
    double overall = query_number("SELECT avg(is_in) FROM covered"),
           min = query_number("SELECT avg(is_in) FROM covered GROUP BY fifth ORDER BY 1 LIMIT 1");
    print_message("%s for %s: %.3f overall, and %.3f in the worst fifth\n", learner, target,
                  overall, min);
    assert_true(overall >= 0.87 && overall <= 0.93);
    assert_true(min >= 0.84);
}

static void assert_both_cover(const char *target) {
    assert_coverage("ridge", target, nullptr);
    assert_coverage("boost", target, "{\"trees\":[20,40],\"depth\":3,\"rate\":0.2}");
}

static void test_intervals_cover_heteroscedastic_noise(void **state) {
    create_counter(1500);
    query("CREATE TABLE t AS SELECT *, 10 * a + b + (0.3 + 3 * a) * noise() y FROM (SELECT i * 7 "
          "%% 1000 / "
          "1000.0 a, noise() / 3 b FROM n LIMIT -1 OFFSET 0)");
    assert_both_cover("y");
}

static void test_intervals_cover_counts(void **state) {
    import_csv(get_public_file("day.csv"), "day");
    query("CREATE TABLE t AS SELECT season, yr, workingday, weathersit, temp, hum, windspeed, "
          "casual FROM day");
    assert_both_cover("casual");
}

static void test_intervals_cover_house_prices(void **state) {
    import_csv(get_public_file("ames.csv"), "t");
    assert_both_cover("price");
}

/* With 19 rows, the least and the greatest error are a 90% interval. */
static void test_intervals_match_held_out_residuals(void **state) {
    query("CREATE TABLE t AS SELECT * FROM seals LIMIT 19; CREATE TABLE fit AS SELECT model FROM "
          "cv_ridge('t', 'age', 4, '[1,10]') WHERE lambda = 10");
    const char *ends =
        "SELECT predicted_low - predicted low, predicted_high - predicted high FROM fit, "
        "model_predict(model, 't', '{\"interval\":%g}') LIMIT 1";
    const char *ranked =
        "SELECT (SELECT residual FROM fit, cv_predict(model, 't') ORDER BY 1 LIMIT %d, 1) low, "
        "(SELECT residual FROM fit, cv_predict(model, 't') ORDER BY 1 DESC LIMIT %d, 1) high";
    assert_matches(format(ends, 0.9), format(ranked, 0, 0), 1e-12);
    assert_matches(format(ends, 0.5), format(ranked, 4, 4), 1e-12);
    assert_error("needs 39 held-out rows%had 19", "%s", format(ends, 0.95));
    assert_error("from 0.5 to 0.99", "%s", format(ends, 90.0));
    query("UPDATE fit SET model = json_set(model, '$.errors.bands[0].low', 1)");
    assert_error("damaged%errors", "%s", format(ends, 0.9));
    query("UPDATE fit SET model = json_remove(model, '$.errors')");
    assert_error("no record of held-out errors", "%s", format(ends, 0.9));
    assert_rows("19", "SELECT count(predicted) FROM fit, model_predict(model, 't')");
}

static void test_every_regression_model_has_intervals(void **state) {
    for (const RegisteredLearner *learner = list_learners(); learner->name; learner++) {
        const char *sql =
            format("SELECT sum(predicted_low < predicted AND predicted < predicted_high) FROM "
                   "cv_%s('seals', '%s', 3, '%s') cv, model_predict(cv.model, 'seals')",
                   learner->name, learner->has_classes ? "age > 50" : "age", learner->point);
        if (learner->has_classes) {
            assert_error("predicts classes", "%s", sql);
        } else {
            assert_rows("30", "%s", sql);
        }
    }
    assert_rows("0", "SELECT min(predicted_low) FROM cv_poisson('seals', 'age', 3, 1) cv, "
                     "model_predict(cv.model, 'seals')");
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_importance_is_twice_feature_variance_contribution),
        SQL_TEST(test_importance_se_of_two_folds_is_not_too_small),
        SQL_TEST(test_high_cardinality_noise_has_low_tree_importance),
        SQL_TEST(test_importance_is_independent_of_thread_count),
        SQL_TEST(test_thresholds_match_cv_predict_counts),
        SQL_TEST(test_threshold_determines_class),
        SQL_TEST(test_intervals_cover_heteroscedastic_noise),
        SQL_TEST(test_intervals_cover_counts),
        SQL_TEST(test_intervals_cover_house_prices),
        SQL_TEST(test_intervals_match_held_out_residuals),
        SQL_TEST(test_every_regression_model_has_intervals)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
