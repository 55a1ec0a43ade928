/* Corrected scores, ranking by a metric, the positive class, thresholds and prediction intervals.
 */
#include "support/test.h"

static void import_case(const char *name) {
    query("DROP TABLE IF EXISTS t");
    import_csv(format("tests/cases/%s.csv", name), "t");
}

static void create_skewed_table() {
    create_counter(90);
    query("CREATE TABLE t AS SELECT *, a + b * b / 2 + exp(noise()) y "
          "FROM (SELECT noise() a, noise() b, noise() c FROM n LIMIT -1 OFFSET 0)");
}

/* From a table `points(point, repeat, fold, n, mse, mae)` of 5 folds. For each set of 2 or 3 folds,
 * takes the point with the least `metric` there, and its mse on the other folds. */
static const char *format_expected_correction(const char *metric) {
    return format(
        "WITH halves AS (SELECT i mask FROM n WHERE i < 32 AND (i & 1) + (i >> 1 & 1) + "
        "(i >> 2 & 1) + (i >> 3 & 1) + (i >> 4) IN (2, 3)), "
        "chosen AS (SELECT mask, repeat, point, min(total) FROM (SELECT mask, repeat, point, "
        "sum(n * %s) total FROM halves, points WHERE mask >> (fold - 1) & 1 GROUP BY 1, 2, 3) "
        "GROUP BY 1, 2) "
        "SELECT avg(mse) corrected_loss, avg(sqrt(mse)) corrected_rmse FROM "
        "(SELECT sum(n * mse) / sum(n) mse FROM chosen JOIN points USING (repeat, point) "
        "WHERE NOT mask >> (fold - 1) & 1 GROUP BY repeat)",
        metric);
}

static void test_corrected_loss_chooses_on_half_of_the_folds(void **state) {
    create_skewed_table();
    const char *folds = "{\"k\":5,\"repeats\":2}", *grid = "[0.01,0.1,0.3,1,3]";
    query(
        "CREATE TABLE points AS SELECT 'r' || lambda point, s.* FROM cv_ridge('t', 'y', %Q, %Q) c, "
        "cv_scores(c.scores) s",
        folds, grid);
    const char *const metrics[][2] = {{"mse", "mse"}, {"r2", "mse"}, {"mae", "mae"}};
    for (size_t i = 0; i < LENGTH(metrics); i++) {
        assert_matches(
            format("SELECT corrected_loss, corrected_rmse FROM cv_ridge('t', 'y', %Q, %Q, "
                   "'{\"metric\":\"%s\"}') WHERE corrected_loss NOT NULL OR best",
                   folds, grid, metrics[i][0]),
            format_expected_correction(metrics[i][1]), 1e-12);
    }
    const char *compare = format("cv_compare('t', 'y', %Q, '[{\"learner\":\"ridge\",\"grid\":%s},"
                                 "{\"learner\":\"lasso\",\"grid\":%s}]')",
                                 folds, grid, grid);
    query("INSERT INTO points SELECT 'l' || lambda, s.* FROM cv_lasso('t', 'y', %Q, %Q) c, "
          "cv_scores(c.scores) s UNION ALL SELECT name, s.* FROM %s c, cv_scores(c.scores) s "
          "WHERE name = 'baseline'",
          folds, grid, compare);
    assert_matches(format("SELECT * FROM %s WHERE corrected_loss NOT NULL OR best", compare),
                   format_expected_correction("mse"), 1e-12);
    assert_rows("0", "SELECT count(corrected_loss) FROM cv_ridge('t', 'y', 0.3)");
    assert_rows("0", "SELECT count(corrected_loss) FROM cv_compare('t', 'y', 0.3, 'ridge')");
    assert_rows("1|NULL", "SELECT corrected_loss >= log_loss, corrected_rmse "
                          "FROM cv_logistic('t', 'y > 1', 5) WHERE best");
}

static void test_comparison_ranks_by_its_metric(void **state) {
    create_skewed_table();
    const struct {
        const char *metric, *target, *learners;
        int sign;
    } cases[] = {{"mae", "y", "[\"ridge\",\"svr\"]", 1},
                 {"rmse", "y", "[\"ridge\",\"svr\"]", 1},
                 {"r2", "y", "[\"ridge\",\"svr\"]", -1},
                 {"accuracy", "y > 1", "logistic", -1},
                 {"auc_mean", "y > 1", "logistic", -1}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        query("DROP TABLE IF EXISTS tried; CREATE TABLE tried AS SELECT *, %d * %s score, scores "
              "FROM cv_compare('t', %Q, 5, %Q, json_object('metric', %Q))",
              cases[i].sign, cases[i].metric, cases[i].target, cases[i].learners, cases[i].metric);
        assert_matches(
            "SELECT gap FROM tried",
            "SELECT score - (SELECT min(score) FROM tried) gap FROM tried ORDER BY score", 1e-12);
    }
    /* rmse and r2 are functions of mse, so their intervals have the same t statistic. */
    const char *statistic = "SELECT gap / (gap_hi - gap) t FROM cv_compare('t', 'y', 5, "
                            "'[\"ridge\",\"svr\"]', json_object('metric', %Q)) WHERE NOT best";
    assert_matches(format(statistic, "rmse"), format(statistic, "mse"), 1e-12);
    assert_matches(format(statistic, "r2"), format(statistic, "mse"), 1e-12);
    query("ALTER TABLE t ADD COLUMN days; UPDATE t SET days = 1 + rowid %% 3");
    assert_matches("SELECT gap FROM cv_compare('t', 'days * abs(y)', 5, 'poisson', "
                   "'{\"metric\":\"deviance\",\"exposure\":\"days\"}') WHERE NOT best",
                   "SELECT abs(baseline_deviance - deviance) gap FROM cv_poisson('t', "
                   "'days * abs(y)', 5, NULL, '{\"exposure\":\"days\"}') WHERE best",
                   1e-12);
}

static void test_best_baseline_has_a_model(void **state) {
    create_counter(60);
    query("CREATE TABLE t AS SELECT noise() x, 5 + noise() y FROM n");
    const char *const cases[][3] = {{"y", "ridge", "avg(y)"}, {"y > 5", "logistic", "avg(y > 5)"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        query("DROP TABLE IF EXISTS fit; CREATE TABLE fit AS SELECT name, search_notes, model FROM "
              "cv_compare("
              "'t', %Q, 5, '{\"learner\":\"%s\",\"grid\":0}') WHERE best",
              cases[i][0], cases[i][1]);
        assert_rows("baseline|1", "SELECT name, search_notes LIKE '%%do not predict%%' FROM fit");
        assert_matches(
            "SELECT min(predicted) a, max(predicted) b FROM fit, model_predict(model, 't')",
            format("SELECT %s a, %s b FROM t", cases[i][2], cases[i][2]), 1e-12);
    }
}

static void test_positive_class_is_the_rarer(void **state) {
    create_counter(100);
    query("CREATE TABLE t AS SELECT noise() x, i %% 20 = 0 is_rare FROM n");
    const char *const cases[][3] = {/* rare, common, positive */
                                    {"'bad'", "'good'", "bad"},
                                    {"'late'", "'early'", "late"},
                                    {"1", "2", "1"},
                                    {"0", "1", "1"},
                                    {"'no'", "'YES'", "YES"},
                                    {"'N'", "'Y'", "Y"},
                                    {"'False'", "'True'", "True"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_rows(cases[i][2], "SELECT positive FROM cv_logistic('t', %Q, 2, 1)",
                    format("iif(is_rare, %s, %s)", cases[i][0], cases[i][1]));
    }
    /* A stored model keeps its positive class, whatever the default is. */
    query("CREATE TABLE fit AS SELECT json_remove(model, '$.search.options.positive') model FROM "
          "cv_logistic('t', %Q, 2, 1, '{\"positive\":\"good\"}')",
          "iif(is_rare, 'bad', 'good')");
    assert_rows("95", "SELECT sum(observed) FROM fit, cv_predict(model, 't')");
}

static void test_categorical_target_is_classes(void **state) {
    import_case("class_codes");
    assert_rows(
        "baseline|1\nboost_classifier|1\nboost_random|1\nensemble|1\nlogistic|1\nmlp_classifier|1",
        "SELECT name, accuracy NOT NULL FROM cv_compare('t', 'y', 3, NULL, "
        "'{\"categorical\":[\"y\"]}') ORDER BY 1");
    assert_error("named in categorical%cv_logistic",
                 "SELECT * FROM cv_ridge('t', 'y', 3, 1, '{\"categorical\":[\"y\"]}')");
    assert_rows("300",
                "SELECT count(*) FROM cv_ridge('t', 'y', 3, 1) s, cv_predict(json_set(s.model, "
                "'$.search.options.categorical', json_array('y')), 't')");
}

static void test_thresholds_include_every_best_cut(void **state) {
    import_case("threshold_rare");
    const char *const targets[] = {"y", "x + sin(rowid * rowid) > 0"};
    for (size_t i = 0; i < LENGTH(targets); i++) {
        query("DROP TABLE IF EXISTS fit; CREATE TABLE fit AS SELECT model FROM cv_logistic(%Q, "
              "'label', 3, 1e-6)",
              format("SELECT x, %s label FROM (SELECT rowid, 0 + x x, y FROM t)", targets[i]));
        const char *source = query("SELECT model ->> '$.search.source' FROM fit");
        const char *optima = "max(2 * tp / (tp + fp + p)) f1, max(tp / (tp + fp)) precision, "
                             "min(fp + 50 * (p - tp)) cost_50, min(fp + 0.7 * (p - tp)) cost_07";
        assert_matches(
            format("SELECT %s FROM (SELECT true_positives tp, false_positives fp, true_positives + "
                   "false_negatives p FROM fit, cv_thresholds(model, %Q))",
                   optima, source),
            format("SELECT %s FROM (SELECT sum(observed) OVER w tp, sum(1 - observed) OVER w fp, "
                   "sum(observed) OVER () p FROM fit, cv_predict(model, %Q) "
                   "WINDOW w AS (ORDER BY predicted DESC))",
                   optima, source),
            1e-12);
    }
}

/* Makes the table `intervals`: each row of the case, with whether its 90% interval covers it. */
static void predict_intervals(const char *name, const char *options) {
    import_case(name);
    query("DROP TABLE IF EXISTS intervals; CREATE TABLE intervals AS SELECT t.*, predicted, "
          "predicted_low, 0 + y BETWEEN predicted_low AND predicted_high is_covered "
          "FROM cv_ridge('t', 'y', NULL, NULL, %Q) s, model_predict(s.model, 't') p "
          "JOIN t ON t.rowid = p.row_id WHERE s.best",
          options);
}

static void test_intervals_cover_weights_and_tails(void **state) {
    predict_intervals("range_weights", "{\"weights\":\"w\"}");
    assert_close(query_number("SELECT total(w * is_covered) / total(w) FROM intervals"), 0.9, 0.03);
    predict_intervals("range_tail", nullptr);
    assert_true(query_number("SELECT avg(is_covered) FROM (SELECT * FROM intervals "
                             "ORDER BY predicted DESC LIMIT 60)") > 0.8);
    assert_close(query_number("SELECT avg(is_covered) FROM intervals"), 0.9, 0.02);
    predict_intervals("range_negative", nullptr);
    assert_true(query_number("SELECT min(predicted_low) FROM intervals") == 0);
    assert_true(query_number("SELECT avg(is_covered) FROM intervals") > 0.88);
}

static void test_rejects_serial_number_as_feature(void **state) {
    import_case("id_number");
    assert_rows("CLIENTNUM|skipped", "SELECT name, role FROM cv_columns('t', 'y') LIMIT 1");
    assert_true(query_number("SELECT max(accuracy) FROM cv_compare('t', 'y', 3, "
                             "'[\"logistic\",\"boost_classifier\"]')") < 0.7);
    const char *const cases[][3] = {{"account_no", "1000 + i * 37 % 8009", "skipped"},
                                    {"holder", "7000000 + 13 * i", "skipped"},
                                    {"holder", "700000000 + i * 7919 % 100003", "skipped"},
                                    {"account_balance", "1000 + i * 37 % 8009", "number"},
                                    {"population", "1000000 + 40000 * i", "number"},
                                    {"view_num", "i * i", "number"},
                                    {"price", "100000 + i * 7919 % 800003", "number"},
                                    {"seen", "1600000000 + 60 * i", "number"}};
    create_counter(200);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_rows(cases[i][2], "SELECT role FROM cv_columns(%Q, 'y') LIMIT 1",
                    format("SELECT %s %s, sin(i * i) x, cos(i * i * i) y FROM n", cases[i][1],
                           cases[i][0]));
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_corrected_loss_chooses_on_half_of_the_folds),
        SQL_TEST(test_comparison_ranks_by_its_metric),
        SQL_TEST(test_best_baseline_has_a_model),
        SQL_TEST(test_positive_class_is_the_rarer),
        SQL_TEST(test_categorical_target_is_classes),
        SQL_TEST(test_thresholds_include_every_best_cut),
        SQL_TEST(test_intervals_cover_weights_and_tails),
        SQL_TEST(test_rejects_serial_number_as_feature),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
