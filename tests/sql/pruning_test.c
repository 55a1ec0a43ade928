/* What cv_compare omits to save time: points that cannot win, and folds of a large table. */
#include "support/test.h"

static void create_table(int rows) {
    create_counter(rows);
    query("CREATE TABLE t AS SELECT *, sin(3 * a) + a * b + noise() y FROM "
          "(SELECT noise() a, noise() b, noise() c FROM n LIMIT -1 OFFSET 0)");
}

/* The long paths overfit, so most of their points are stopped. */
static const char GRID[] = "{\"trees\":[1,2,4,8,16,32,64,128,256],\"depth\":[1,3,6],\"rate\":0.3}";

static void test_pruned_search_finds_the_best_of_the_whole_grid(void **state) {
    create_table(800);
    const char *const splits[] = {"10", "3", "'{\"k\":5,\"repeats\":2}'", "0.3"};
    for (size_t i = 0; i < LENGTH(splits); i++) {
        const char *expected =
            query("SELECT params, mse, scores, model FROM cv_boost('t', 'y', %s, %Q) WHERE best",
                  splits[i], GRID);
        for (int threads = 1; threads <= 3; threads += 2) {
            assert_rows(expected,
                        "SELECT params, loss, scores, model FROM cv_compare('t', 'y', %s, "
                        "'{\"learner\":\"boost\",\"grid\":%s}', '{\"threads\":%d}') WHERE best",
                        splits[i], GRID, threads);
        }
    }
}

static void test_large_table_has_fewer_default_folds(void **state) {
    create_table(50001);
    const char *boost = "{\"learner\":\"boost\",\"grid\":{\"trees\":3,\"depth\":2}}";
    const char *sql = "SELECT json_array_length(scores), model ->> '$.search.folds' FROM "
                      "cv_compare('t', 'y', %s, %Q, %s) WHERE best";
    assert_rows("3|3", sql, "NULL", boost, "NULL");
    assert_rows("5|5", sql, "NULL", boost, "'{\"where\":\"rowid > 1\"}'");
    assert_rows("10|NULL", sql, "NULL", boost, "'{\"where\":\"rowid <= 20000\"}'");
    assert_rows("10|10", sql, "10", boost, "NULL");
    assert_rows("10|NULL", sql, "NULL", "ridge", "NULL");
    query("CREATE TABLE fit AS SELECT model, loss FROM cv_compare('t', 'y', NULL, %Q) WHERE best",
          boost);
    assert_close(
        query_number(
            "SELECT avg(pow(predicted - observed, 2)) FROM fit, cv_predict(fit.model, 't')"),
        query_number("SELECT loss FROM fit"), 1e-12);
}

static void test_dependent_rows_and_auc_keep_five_folds(void **state) {
    create_table(50001);
    const char *sql = "SELECT model ->> '$.search.folds' FROM cv_compare(%Q, %Q, NULL, "
                      "'{\"learner\":\"%s\",\"grid\":{\"trees\":3,\"depth\":2}}', %Q) WHERE best";
    assert_rows("5", sql, "t", "y > 0", "boost_classifier", "{\"metric\":\"auc_mean\"}");
    assert_rows("3", sql, "t", "y > 0", "boost_classifier", "{\"metric\":\"accuracy\"}");
    assert_rows("{\"k\":5,\"time\":\"day\"}", sql,
                "SELECT a, date(2450000 + rowid / 10) day, y + rowid / 5000 y FROM t", "y", "boost",
                nullptr);
}

/* The rows are sorted by the target, which blocks of consecutive rows would take for variance. */
static void test_gap_of_two_folds_is_taken_by_block(void **state) {
    create_counter(20001);
    query("CREATE TABLE t AS SELECT *, a / 5 + noise() y FROM (SELECT noise() a, noise() b FROM n "
          "LIMIT -1 OFFSET 0) ORDER BY y");
    const char *sql =
        "SELECT %s FROM cv_compare('t', 'y', 2, '[{\"learner\":\"ridge\",\"grid\":0},"
        "{\"learner\":\"boost\",\"grid\":{\"trees\":[1,9],\"depth\":[1,2]}}]', %Q) %s";
    assert_string_equal(query(sql, "*", "{\"threads\":1}", ""),
                        query(sql, "*", "{\"threads\":4}", ""));
    /* By row, the difference in squared error has an SD of 0.4. With 19 degrees of freedom and two
     * intervals t is 2.43, and two folds inflate the variance by 3. */
    double expected = 2.43 * 0.4 * sqrt(3.0 / 20001);
    assert_close(query_number(sql, "gap_hi - gap", nullptr, "WHERE name = 'baseline'") / expected,
                 1, 0.4);
    assert_rows("1|2", sql, "gap_lo > 0, folds_lost", nullptr, "WHERE name = 'baseline'");
}

static void test_loo_on_many_rows_defaults_to_linear_learners(void **state) {
    create_table(201);
    assert_rows("baseline|NULL\nensemble|1\nlasso|1\nridge|1",
                "SELECT name, iif(name = 'baseline', NULL, search_notes LIKE '%%only linear "
                "learners%%') FROM "
                "cv_compare('t', 'y + a', 'loo') ORDER BY 1");
    assert_rows("8", "SELECT count(*) FROM cv_compare('SELECT * FROM t LIMIT 9', 'y', 'loo')");
}

/* With two workers and three folds, the refit runs beside the last folds. */
static void test_early_refit_gives_the_same_model(void **state) {
    create_table(8000);
    const char *const grids[] = {"{\"trees\":[4,16,64],\"depth\":[1,5],\"rate\":0.5}",
                                 "{\"trees\":[4,16,64],\"depth\":5,\"rate\":0.5}"};
    for (size_t i = 0; i < LENGTH(grids); i++) {
        assert_rows(query("SELECT model FROM cv_boost('t', 'y', 3, %Q) WHERE best", grids[i]),
                    "SELECT model FROM cv_compare('t', 'y', 3, '{\"learner\":\"boost\","
                    "\"grid\":%s}', '{\"threads\":2}') WHERE best",
                    grids[i]);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_pruned_search_finds_the_best_of_the_whole_grid),
        SQL_TEST(test_early_refit_gives_the_same_model),
        SQL_TEST(test_large_table_has_fewer_default_folds),
        SQL_TEST(test_dependent_rows_and_auc_keep_five_folds),
        SQL_TEST(test_gap_of_two_folds_is_taken_by_block),
        SQL_TEST(test_loo_on_many_rows_defaults_to_linear_learners),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
