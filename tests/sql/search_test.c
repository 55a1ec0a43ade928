/* Grids, splits, the choice of the best point, and the aggregates. */
#include "support/test.h"

static void test_grid_functions_generate_values(void **state) {
    assert_rows("[1000.0,100.0,10.0,1.0,0.1,0.01]", "SELECT grid_log(1e3, 0.01, 6)");
    assert_rows("[0.0,0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9,1.0]", "SELECT grid_linear(0, '1', 11)");
    assert_rows("[3.0]|10000",
                "SELECT grid_log(3, 3, 1), json_array_length(grid_log(3, 7, 10000))");
    assert_rows(
        "3|7",
        "SELECT min(lambda), max(lambda) FROM cv_ridge('seals', 'age', 2, grid_log(3, 7, 10000))");
    assert_rows("1", "SELECT kfold_version() GLOB '[0-9]*.[0-9]*.[0-9]*'");
}

static void test_accepts_every_grid_form(void **state) {
    query("CREATE TABLE g(anything); INSERT INTO g VALUES ('10'), (1); CREATE VIEW v AS SELECT "
          "anything AS LAMBDA FROM g");
    const char *const grids[] = {"{\"lambda\":[10, 1]}", "g", "v", "VALUES (10), (1)",
                                 "SELECT * FROM g"};
    const char *search = "SELECT * FROM cv_ridge('seals', 'age', 5, %Q)";
    for (size_t i = 0; i < LENGTH(grids); i++) {
        assert_same_rows(format(search, grids[i]), format(search, "[10, 1]"));
    }
    assert_same_rows(format(search, "2.5"), "SELECT * FROM cv_ridge('seals', 'age', '5', 2.5)");
    assert_same_rows(format(search, "{\"lambda\":2.5}"), format(search, "[2.5]"));
    assert_same_rows(format(search, "{}"), format(search, nullptr));
    assert_same_rows("SELECT * FROM cv_ridge('seals', 'age')",
                     "SELECT * FROM cv_ridge('seals', 'age', 10, NULL, '{\"seed\":7}')");
}

static void test_shuffled_automatic_grid_gives_same_rows(void **state) {
    query("CREATE TABLE g AS SELECT lambda FROM cv_ridge('seals', 'age')");
    const char *search =
        "SELECT *, model FROM cv_ridge('seals', 'age', 10, 'SELECT * FROM g ORDER BY %s') %s";
    assert_same_rows(format(search, "sin(rowid)", "ORDER BY lambda"), format(search, "lambda", ""));
}

static void test_rows_preserve_grid_order(void **state) {
    assert_rows(
        "1|0|1\n30|1|0\n30|0|0\n1000|0|1",
        "SELECT lambda, best, at_edge FROM cv_ridge('seals', 'age', 10, '[1, 30, 30, 1000]')");
    assert_rows("1|1|0", "SELECT best, best_1se, at_edge FROM cv_ridge('seals', 'age', 10, 1)");
    assert_rows("0",
                "SELECT max(at_edge) FROM cv_svr('seals', 'age', 3, '{\"cost\":1,\"epsilon\":0.1,"
                "\"gamma\":[1, 2]}', '{\"kernel\":\"linear\"}')");
}

static void test_automatic_grid_scales_with_target(void **state) {
    double s = query_number("SELECT sqrt(avg(age * age) - avg(age) * avg(age)) FROM seals");
    assert_matches("SELECT count(*) n, max(lambda) most, 1e8 * min(lambda) least FROM "
                   "cv_ridge('seals', 'age')",
                   format("SELECT 100 n, %!.17g most, %!.17g least", 1e3 * s * 5, s), 1e-12);
    double weight =
        query_number("SELECT avg(weight * weight) - avg(weight) * avg(weight) FROM seals");
    double liver = query_number("SELECT avg(liver * liver) - avg(liver) * avg(liver) FROM seals");
    assert_matches(
        "SELECT max(lambda) most, 1e8 * min(lambda) least FROM cv_ridge('seals', 'age', 5, NULL, "
        "'{\"features\":[\"weight\",\"liver\"],\"standardize\":false}')",
        format("SELECT %!.17g most, %!.17g least", 1e3 * s * (weight + liver), s * weight), 1e-12);
    assert_same_rows("SELECT lambda FROM cv_ridge('seals', 'age', 3)",
                     "SELECT lambda FROM cv_ridge('seals', 'age', 'loo')");
}

static void test_metric_selects_best_parameter_set(void **state) {
    const char *const metrics[] = {"mse", "mae", "rmse_mean"};
    for (size_t i = 0; i < LENGTH(metrics); i++) {
        const char *search =
            format("cv_ridge('seals', 'age', 10, NULL, '{\"metric\":\"%s\"}')", metrics[i]);
        assert_same_rows(format("SELECT lambda FROM %s WHERE best", search),
                         format("SELECT lambda FROM %s ORDER BY %s LIMIT 1", search, metrics[i]));
        assert_same_rows(format("SELECT lambda FROM %s WHERE best_1se", search),
                         "SELECT lambda FROM cv_ridge('seals', 'age') WHERE best_1se");
    }
    assert_rows("3", "SELECT lambda FROM cv_ridge('SELECT age, 1 c FROM seals', 'age', 5, '[1, 3, "
                     "2]', '{\"features\":[\"c\"]}') WHERE best");
}

static void test_reduces_fold_count_for_small_tables(void **state) {
    assert_rows("4", "SELECT max(fold) FROM cv_folds('SELECT * FROM seals LIMIT 4', 'age')");
    assert_rows(
        "529|NULL",
        "SELECT mse, rmse_mean FROM cv_ridge('SELECT * FROM seals LIMIT 2', 'age', NULL, 1)");
}

static void test_holdouts_round_up_and_match_r(void **state) {
    create_counter(100);
    assert_rows("7|8", "SELECT sum(a.fold), sum(b.fold) FROM cv_folds('n', 'i', 0.07) a JOIN "
                       "cv_folds('n', 'i', 0.0701) b USING (position)");
    /* sample(n) is the draw for n folds, whose first values are the rows tested. */
    assert_same_rows("SELECT position FROM cv_folds('n', 'i', 0.07) WHERE fold",
                     "SELECT fold FROM cv_folds('n', 'i', 100) WHERE position <= 7 ORDER BY fold");
    assert_same_rows("SELECT * FROM cv_folds('n', 'i', 'loo')",
                     "SELECT * FROM cv_folds('n', 'i', 100)");
    assert_same_rows("SELECT * FROM cv_folds('n', 'i', '{\"k\":5,\"repeats\":2}') WHERE repeat = 1",
                     "SELECT * FROM cv_folds('n', 'i', 5)");
    assert_rows("3", "SELECT count(DISTINCT folds) FROM (SELECT group_concat(fold) folds FROM "
                     "cv_folds('n', 'i', '{\"repeats\":3}') GROUP BY repeat)");
}

static void test_splits_by_column(void **state) {
    const char *folds = "SELECT group_concat(fold, '') FROM cv_folds(%Q, 'column1', %Q)";
    const char *labels = "VALUES (1, 'b'), (2, 10), (3, ' b'), (4, '9'), (5, '10.0'), (6, 'a')";
    assert_rows("424123", folds, labels, "{\"column\":\"column2\"}");
    assert_rows("010010", folds, labels, "{\"column\":\"column2\",\"test_value\":10}");
    assert_rows("101000", folds, labels, "{\"column\":\"column2\",\"test_value\":\"b\"}");
    assert_rows("101", folds, "VALUES (1, 'TRUE'), (2, 'false'), (3, 1)",
                "{\"column\":\"column2\",\"test_value\":true}");
    assert_rows("12", folds, "VALUES (1, 9007199254740992), (2, 9007199254740993)", "column2");
    create_counter(11);
    assert_rows(
        "00000112233",
        "SELECT group_concat(fold, '') FROM cv_folds('n', 'i', '{\"k\":3,\"time\":\"rowid\"}')");
    assert_rows(
        "2011", folds,
        "VALUES (1, '2021-01'), (2, '2020-01-01'), (3, '2020-06-01 00:00'), (4, '2020-06-01')",
        "{\"time\":\"column2\"}");
}

/* Text is sorted eight bytes at a time, so these agree for longer than that, or are cut short. */
static void test_numbers_fold_labels_in_sort_order(void **state) {
    create_counter(6000);
    query("CREATE TABLE t AS SELECT i y, CASE i %% 4 WHEN 0 THEN 3000 - i ELSE "
          "substr('é a long start that many share', 1, 2 + i %% 3 * 14) || "
          "substr(abs(CAST(1e13 * noise() AS INTEGER)) %% 7 || '-0000000-' || (i * i), 1, 1 + i %% "
          "17) "
          "END label FROM n");
    assert_same_rows("SELECT fold FROM cv_folds('t', 'y', 'label')",
                     "SELECT dense_rank() OVER (ORDER BY label) FROM t ORDER BY rowid");
}

static void test_nested_cv_tunes_on_train_and_scores_on_test(void **state) {
    query("ALTER TABLE seals ADD part; UPDATE seals SET part = rowid %% 5");
    const char *const cases[][3] = {
        {"{\"column\":\"part\",\"test_value\":0}", "null", "5"},
        {"{\"column\":\"part\",\"test_value\":0}", "\"loo_hat\"", "loo_hat"},
        {"part", "null", "{\"k\":4,\"group\":\"part\"}"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_matches(
            format("SELECT c.estimate FROM cv_nested('ridge', 'seals', 'age', %Q, grid_log(1e3, "
                   "0.1, 30), "
                   "'{\"inner\":%s}') s, model_coef(s.model) c WHERE fold = 1",
                   cases[i][0], cases[i][1]),
            format("SELECT c.estimate FROM cv_ridge('seals', 'age', %Q, grid_log(1e3, 0.1, 30), "
                   "'{\"where\":\"part > 0\",\"exclude\":[\"part\"]}') s, model_coef(s.model) c "
                   "WHERE best",
                   cases[i][2]),
            1e-12);
    }
    assert_rows("6|60", "SELECT count(*), sum(n) FROM cv_nested('ridge', 'seals', 'age', "
                        "'{\"k\":3,\"repeats\":2}')");
    assert_rows("2", "SELECT count(*) FROM cv_nested('ridge', 'SELECT *, rowid %% 2 half FROM "
                     "seals', 'age', 'half')");
}

static void test_results_are_independent_of_threads_and_memory(void **state) {
    create_counter(40000);
    query("CREATE TABLE t AS SELECT noise() + i %% 7 y, noise() a, iif(i %% 9, noise(), NULL) b, "
          "'v' || (i %% 7) c, 1 + i %% 3 w FROM n");
    const char *const splits[] = {"10", "0.3", "300", "'loo_hat'"};
    const char *search = "SELECT *, model, scores, aic FROM cv_ridge('t', 'y', %s, grid_log(1, "
                         "1e-3, 20), '{\"weights\":\"w\",%s}')";
    for (size_t i = 0; i < LENGTH(splits); i++) {
        const char *expected = query(search, splits[i], "\"threads\":1");
        assert_rows(expected, search, splits[i], "\"threads\":2");
        assert_rows(expected, search, splits[i], "\"threads\":7,\"memory_mb\":2");
    }
}

static void test_aggregates_compute_metrics(void **state) {
    query("CREATE TABLE p(o, p); INSERT INTO p VALUES (1, 2), ('3', ' 1 '), (5, 5), (NULL, 1), (9, "
          "'NA'), ('?', 2)");
    assert_matches("SELECT mse(o, p) a, rmse(o, p) b, mae(o, p) c, r2(o, p) d FROM p",
                   "SELECT 5 / 3.0 a, sqrt(5 / 3.0) b, 1 c, 1 - 5 / 8.0 d", 1e-15);
    query("CREATE TABLE c(o, p); INSERT INTO c VALUES (1, 0.8), (0, 0.8), (1, 0.4), (0, 0.1), (1, "
          "0)");
    assert_matches("SELECT log_loss(o, p) a, auc(o, p) b FROM c",
                   "SELECT -ln(0.8 * 0.2 * 0.4 * 0.9 * 1e-15) / 5 a, 2.5 / 6 b", 1e-14);
    assert_rows("NULL|NULL|NULL", "SELECT mse(o, p), r2(o, p), auc(o, p) FROM c WHERE 0");
    assert_rows("NULL|NULL|NULL", "SELECT r2(o, p), auc(o, p), auc(o, NULL) FROM c WHERE o");
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_grid_functions_generate_values),
        SQL_TEST(test_accepts_every_grid_form),
        SQL_TEST(test_shuffled_automatic_grid_gives_same_rows),
        SQL_TEST(test_rows_preserve_grid_order),
        SQL_TEST(test_automatic_grid_scales_with_target),
        SQL_TEST(test_metric_selects_best_parameter_set),
        SQL_TEST(test_reduces_fold_count_for_small_tables),
        SQL_TEST(test_holdouts_round_up_and_match_r),
        SQL_TEST(test_splits_by_column),
        SQL_TEST(test_numbers_fold_labels_in_sort_order),
        SQL_TEST(test_nested_cv_tunes_on_train_and_scores_on_test),
        SQL_TEST(test_results_are_independent_of_threads_and_memory),
        SQL_TEST(test_aggregates_compute_metrics),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
