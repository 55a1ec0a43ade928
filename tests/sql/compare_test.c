/* cv_compare, against the searches that it stands for. */
#include "support/test.h"

static void create_table(int rows) {
    create_counter(rows);
    query("CREATE TABLE t AS SELECT *, 2 * a + b * b + (c = 'v1') + noise() y, 1 + i %% 3 w FROM "
          "(SELECT i, noise() a, noise() b, iif(i %% 9, noise(), NULL) gappy, 'v' || (i %% 3) c "
          "FROM n LIMIT -1 OFFSET 0)");
}

static void assert_row_is_search(const char *name, const char *metric_list, const char *search) {
    assert_string_equal(
        query("SELECT params, %s, search_notes, model, scores FROM tried WHERE name = %Q",
              metric_list, name),
        query("SELECT params, %s, search_notes, model, scores FROM %s WHERE best", metric_list,
              search));
}

static void test_default_candidates_match_individual_searches(void **state) {
    create_table(90);
    const char *const arguments[] = {"3, NULL", "'{\"test\":0.3,\"repeats\":2}', NULL, "
                                                "'{\"weights\":\"w\",\"seed\":3}'"};
    for (size_t i = 0; i < LENGTH(arguments); i++) {
        query("DROP TABLE IF EXISTS tried; CREATE TABLE tried AS SELECT *, loss mse, model, scores "
              "FROM cv_compare('t', 'y', %s)",
              arguments[i]);
        assert_rows("baseline\nboost\nboost_random\nensemble\nlasso\nmlp\nridge\nsvr",
                    "SELECT name FROM tried ORDER BY 1");
        assert_same_rows("SELECT name FROM tried", "SELECT name FROM tried ORDER BY loss");
        const char *const names[] = {"ridge", "lasso", "svr", "boost"};
        for (size_t j = 0; j < LENGTH(names); j++) {
            assert_row_is_search(names[j], "mse, rmse, mae, r2",
                                 format("cv_%s('t', 'y', %s)", names[j], arguments[i]));
        }
        assert_close(
            query_number("SELECT loss FROM tried WHERE name = 'baseline'"),
            query_number("SELECT baseline_mse FROM cv_ridge('t', 'y', %s) LIMIT 1", arguments[i]),
            1e-12);
        assert_rows("1|0", "SELECT sum(best), count(accuracy) FROM tried");
    }
}

static void test_text_and_binary_targets_select_classifiers(void **state) {
    create_table(90);
    const char *const targets[] = {"c", "y > 1", "iif(y > 1, 7, 3)"};
    for (size_t i = 0; i < LENGTH(targets); i++) {
        query("DROP TABLE IF EXISTS tried; CREATE TABLE tried AS SELECT *, loss log_loss, model, "
              "scores FROM cv_compare('t', %Q, 3)",
              targets[i]);
        assert_rows("baseline\nboost_classifier\nboost_random\nensemble\nlogistic\nmlp_classifier",
                    "SELECT name FROM tried ORDER BY 1");
        const char *search = format("cv_logistic('t', '%s', 3)", targets[i]);
        assert_row_is_search("logistic", "log_loss, accuracy, auc_mean", search);
        assert_matches("SELECT loss, accuracy, auc_mean FROM tried WHERE name = 'baseline'",
                       format("SELECT baseline_log_loss loss, baseline_accuracy accuracy, 0.5 "
                              "auc_mean FROM %s LIMIT 1",
                              search),
                       1e-12);
    }
    assert_error("row 5%\"oops\"",
                 "SELECT * FROM cv_compare('SELECT a, iif(i = 5, ''oops'', y) y FROM t', 'y', "
                 "NULL, NULL, '{\"missing\":\"error\"}')");
}

static void test_svr_is_default_only_on_small_tables(void **state) {
    create_counter(2001);
    query("CREATE TABLE t AS SELECT i %% 2 a, i %% 5 y FROM n");
    assert_rows("baseline\nboost\nboost_random\nensemble\nlasso\nmlp\nridge",
                "SELECT name FROM cv_compare('t', 'y', 0.5) ORDER BY 1");
}

static void test_accepts_features_per_candidate(void **state) {
    create_table(90);
    query("CREATE TABLE tried AS SELECT *, loss mse, model, scores FROM cv_compare('t', 'y', 4, '["
          "{\"learner\":\"ridge\",\"name\":\"counter\",\"options\":{\"features\":[\"i\",\"a\"]}},"
          "\"ridge\","
          "{\"learner\":\"ridge\",\"grid\":[1,2],\"options\":{\"exclude\":[\"b\"]}},"
          "\"svr\"]', '{\"exclude\":[\"w\"],\"kernel\":\"linear\"}')");
    const char *const rows[][2] = {
        {"counter", "ridge('t', 'y', 4, NULL, '{\"exclude\":[\"w\"],\"features\":[\"i\",\"a\"]}')"},
        {"ridge", "ridge('t', 'y', 4, NULL, '{\"exclude\":[\"w\"]}')"},
        {"ridge 2", "ridge('t', 'y', 4, '[1,2]', '{\"exclude\":[\"b\",\"w\"]}')"},
        {"svr", "svr('t', 'y', 4, NULL, '{\"exclude\":[\"w\"],\"kernel\":\"linear\"}')"}};
    for (size_t i = 0; i < LENGTH(rows); i++) {
        assert_row_is_search(rows[i][0], "mse", format("cv_%s", rows[i][1]));
    }
}

static void test_candidates_share_dropped_rows(void **state) {
    create_table(90);
    assert_rows("80\n80\n80",
                "SELECT (SELECT sum(n) FROM cv_scores(c.scores)) FROM cv_compare('t', 'y', 4, "
                "'[{\"learner\":\"ridge\",\"options\":{\"features\":[\"a\"]}},\"lasso\"]', "
                "'{\"missing\":\"drop_rows\"}') c");
}

/* The quantiles are R's qt(0.975, J - 1). */
static void test_interval_matches_nadeau_bengio(void **state) {
    create_table(120);
    const struct {
        const char *folds;
        double t, test_ratio; /* t is from R: qt(1 - 0.025 / 2, folds - 1), for two gaps */
    } splits[] = {{"2", 25.45169957935717, 1},
                  {"5", 3.49540593251644, 1 / 4.0},
                  {"{\"k\":10,\"repeats\":3}", 2.36384607320831, 1 / 9.0},
                  {"{\"test\":0.25,\"repeats\":4}", 4.17653484610450, 1 / 3.0},
                  {"{\"k\":3,\"time\":\"i\"}", 6.20534681657071, 90 / 180.0}};
    for (size_t i = 0; i < LENGTH(splits); i++) {
        query("DROP TABLE IF EXISTS tried; CREATE TABLE tried AS SELECT *, scores FROM "
              "cv_compare('t', 'y', %Q, '[\"ridge\",\"svr\"]')",
              splits[i].folds);
        assert_matches(
            "SELECT * FROM tried ORDER BY name",
            format(
                "SELECT gap, gap - margin gap_lo, gap + margin gap_hi, folds_lost FROM (SELECT "
                "name, "
                "gap, sum(d > 0) folds_lost, %.17g * sqrt((1.0 / count(*) + %.17g) * (sum(d * d) - "
                "sum(d) * avg(d)) / (count(*) - 1)) margin FROM (SELECT c.name, c.loss - b.loss "
                "gap, "
                "cs.mse - bs.mse d FROM tried c, tried b, cv_scores(c.scores) cs, "
                "cv_scores(b.scores) "
                "bs WHERE b.best AND cs.repeat = bs.repeat AND cs.fold = bs.fold) GROUP BY name) "
                "ORDER BY name",
                splits[i].t, splits[i].test_ratio),
            1e-11);
    }
    assert_rows("2|0", "SELECT count(gap), count(gap_lo) FROM cv_compare('t', 'y', 0.3, 'ridge')");
}

static void test_isolates_failed_candidate(void **state) {
    create_table(90);
    query("CREATE TABLE tried AS SELECT *, loss mse, model, scores FROM cv_compare('t', 'y', 3, "
          "'[\"poisson\",\"ridge\"]')");
    assert_rows("ridge|1|1\nbaseline|0|1\npoisson|0|0",
                "SELECT name, best, loss NOT NULL FROM tried");
    assert_contains(query("SELECT search_notes FROM tried WHERE name = 'poisson'"), "0 or more");
    assert_row_is_search("ridge", "mse", "cv_ridge('t', 'y', 3)");
    assert_error("0 or more", "SELECT * FROM cv_compare('t', 'y', 3, '[\"poisson\"]')");
}

static void test_reads_source_once(void **state) {
    create_table(60);
    assert_rows("1",
                "SELECT count(DISTINCT loss) FROM cv_compare('SELECT a, y + noise() y FROM t', "
                "'y', 3, '[\"ridge\",{\"learner\":\"ridge\",\"options\":{\"features\":[\"a\"]}}]') "
                "WHERE learner = 'ridge'");
}

static void test_rejects_invalid_arguments(void **state) {
    const char *const calls[][2] = {
        {"5, '[\"rigde\"]'", "rigde%ridge"},
        {"5, '[]'", "from 1 to 100"},
        {"5, '[3]'", "array of names"},
        {"5, '[{\"learner\":\"ridge\",\"gird\":1}]'", "gird%grid"},
        {"5, '[{\"learner\":\"ridge\",\"grid\":-1}]'", "for \"ridge\", lambda"},
        {"5, '[\"ridge\",\"logistic\"]'", "cannot be compared"},
        {"5, '[{\"learner\":\"ridge\",\"options\":{\"seed\":1}}]'", "seed is shared"},
        {"5, '[{\"learner\":\"ridge\",\"options\":{\"kernel\":\"rbf\"}}]'", "kernel is for svr"},
        {"5, '[{\"learner\":\"ridge\",\"options\":{\"features\":[\"wieght\"]}}]'", "wieght%weight"},
        {"5, NULL, '{\"exposure\":\"weight\"}'", "none of these learners"},
        {"'loo_hat'", "use 'loo'"},
        {"31", "too many"}};
    for (size_t i = 0; i < LENGTH(calls); i++) {
        assert_error(calls[i][1], "SELECT * FROM cv_compare('seals', 'age', %s)", calls[i][0]);
    }
}

int main() {
    const struct CMUnitTest tests[] = {SQL_TEST(test_default_candidates_match_individual_searches),
                                       SQL_TEST(test_text_and_binary_targets_select_classifiers),
                                       SQL_TEST(test_svr_is_default_only_on_small_tables),
                                       SQL_TEST(test_accepts_features_per_candidate),
                                       SQL_TEST(test_candidates_share_dropped_rows),
                                       SQL_TEST(test_interval_matches_nadeau_bengio),
                                       SQL_TEST(test_isolates_failed_candidate),
                                       SQL_TEST(test_reads_source_once),
                                       SQL_TEST(test_rejects_invalid_arguments)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
