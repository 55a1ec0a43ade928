/* Over many simulated tables, the reported error is the error on new rows. */
#include "support/test.h"

/* The default candidates, with fewer trees so that the test is quick. */
#define CANDIDATES                                                                                 \
    "'[\"ridge\",\"lasso\",{\"learner\":\"boost\",\"grid\":{\"trees\":[1,3,10,30],\"rate\":0.2}}," \
    "\"ensemble\"]'"

static void create_regression_table(const char *name, int row_count, double signal) {
    query("DROP TABLE IF EXISTS %s; CREATE TABLE %s AS SELECT *, %f * (a + b / 2) + noise() y FROM "
          "(SELECT noise() a, noise() b, noise() c, noise() d, noise() e FROM n LIMIT %d OFFSET 0)",
          name, name, signal, row_count);
}

static void test_corrected_loss_matches_new_rows(void **state) {
    constexpr int TABLE_COUNT = 100;
    create_counter(1000);
    for (int setting = 0; setting < 4; setting++) {
        int row_count = setting % 2 ? 100 : 40;
        double signal = setting >= 2, corrected = 0, actual = 0;
        for (int i = 0; i < TABLE_COUNT; i++) {
            create_regression_table("t", row_count, signal);
            create_regression_table("new_rows", 400, signal);
            query("DROP TABLE IF EXISTS fit; CREATE TABLE fit AS SELECT corrected_loss, model "
                  "FROM cv_compare('t', 'y', NULL, " CANDIDATES ") WHERE best");
            corrected += query_number("SELECT corrected_loss FROM fit");
            actual += query_number(
                "SELECT mse(y, predicted) FROM fit, model_predict(model, 'new_rows') p "
                "JOIN new_rows ON new_rows.rowid = p.row_id");
        }
        print_message("%d rows, signal %g: corrected / actual = %.3f\n", row_count, signal,
                      corrected / actual);
        assert_close(corrected / actual, 1, 0.07);
    }
}

static void test_random_walk_error_matches_next_rows(void **state) {
    constexpr int WALK_COUNT = 20;
    const char *const searches[] = {"cv_ridge('t', 'y')",
                                    "cv_boost('t', 'y', NULL, '{\"depth\":4,\"rate\":0.3}')"};
    create_counter(1000);
    for (size_t search = 0; search < LENGTH(searches); search++) {
        query("DROP TABLE IF EXISTS results; CREATE TABLE results(reported, actual, coverage)");
        for (int i = 0; i < WALK_COUNT; i++) {
            query("DROP TABLE IF EXISTS walk; DROP TABLE IF EXISTS t; CREATE TABLE walk AS SELECT "
                  "date(2459000 + i) day, sum(noise()) OVER (ORDER BY i) y FROM n; "
                  "CREATE TABLE t AS SELECT * FROM walk LIMIT 900; "
                  "INSERT INTO results SELECT s.rmse, rmse(y, predicted), "
                  "avg(y BETWEEN predicted_low AND predicted_high) "
                  "FROM (SELECT rmse, model FROM %s WHERE best LIMIT 1) s, model_predict(s.model, "
                  "'walk') p JOIN walk ON walk.rowid = p.row_id WHERE walk.rowid > 900",
                  searches[search]);
        }
        double ratio = query_number("SELECT avg(reported) / avg(actual) FROM results");
        double coverage = query_number("SELECT avg(coverage) FROM results");
        print_message("reported / actual = %.2f, coverage %.2f\n", ratio, coverage);
        assert_true(ratio > 1 / 1.5 && ratio < 1.5 && coverage >= 0.75);
    }
}

static void test_independent_rows_use_random_folds(void **state) {
    const char *const features[] = {
        "noise() a, noise() b",
        "round(noise()) a, noise() > 0 b",
        "round(noise()) a, noise() > 1 b, round(2 * noise()) c, 'v' || round(noise()) d",
        "noise() > 1 a, noise() > 1 b, noise() > 1 c, noise() > 2 d, noise() > 1 e, noise() > 0 f",
        "round(noise()) a, noise() b, date(2459000 + i) day",
        "round(noise()) a, noise() > 0 b, date(2459000 + 9 * noise()) day",
        "round(noise(), 1) a, noise() > 0 b, 'v' || round(9 * noise()) store_id"};
    const char *const targets[] = {"a + b + noise()", "round(3 * a + noise())",
                                   "a + b + noise() > 1", "3 * a + noise() > 0",
                                   "round(exp(noise()))"};
    const int row_counts[] = {50, 200, 800, 3000};
    create_counter(3000);
    for (size_t i = 0; i < LENGTH(features) * LENGTH(targets) * LENGTH(row_counts); i++) {
        query("DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT *, %s y FROM (SELECT %s FROM n "
              "LIMIT %d OFFSET 0)",
              targets[i % LENGTH(targets)], features[i % LENGTH(features)],
              row_counts[i % LENGTH(row_counts)]);
        assert_same_rows("SELECT mse FROM cv_ridge('t', 'y', NULL, 1)",
                         "SELECT mse FROM cv_ridge('t', 'y', '{\"independent\":true}', 1)");
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_corrected_loss_matches_new_rows),
        SQL_TEST(test_random_walk_error_matches_next_rows),
        SQL_TEST(test_independent_rows_use_random_folds),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
