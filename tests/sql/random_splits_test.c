/* Boosting with "splits":"random". */
#include "support/agreement.h"
#include "support/test.h"

/* Has missing, heaped, skewed and constant numbers, in two groups of lanes, and two categories. */
static void create_table(int rows) {
    create_counter(rows);
    query("CREATE TABLE t AS SELECT iif(i %% 7, noise(), NULL) a, round(3 * noise()) b, "
          "exp(3 * noise()) d, i %% 50 = 0 rare, iif(i %% 3, 5, NULL) flag, noise() e, noise() f, "
          "iif(i %% 200, noise(), NULL) g, noise() h, nullif('v' || (i * i %% 23), 'v1') c, "
          "'u' || (i %% 300) wide, 1 + i %% 4 w, 0.0 y FROM n;"
          "UPDATE t SET y = coalesce(sin(2 * a), 1) + (b > 0) * (c > 'v2' IS 1) + h + "
          "coalesce(g, -3) + 3 * rare + (flag IS NULL) + noise() / 4");
}

static void test_leaves_are_weighted_means_of_their_rows(void **state) {
    create_table(900);
    for (int seed = 1; seed <= 20; seed++) {
        const char *weight = seed % 2 ? "w" : "1";
        query("DROP TABLE IF EXISTS fit; CREATE TABLE fit AS SELECT model FROM cv_boost('t', 'y', "
              "2, '{\"trees\":1,\"depth\":7,\"rate\":1,\"l2\":0,\"min_rows\":3,\"row_share\":1}', "
              "'{\"splits\":\"random\",\"seed\":%d,\"%s\":\"w\"}')",
              seed, seed % 2 ? "weights" : "exclude");
        assert_rows("1|1|1",
                    "SELECT count(*) > 15, min(n) >= 3, max(abs(predicted - mean)) < 1e-8 FROM "
                    "(SELECT predicted, count(*) n, sum(%s * y) / sum(%s) mean FROM fit, "
                    "model_predict(fit.model, 't') p JOIN t ON t.rowid = p.row_id GROUP BY 1)",
                    weight, weight);
    }
}

static void test_thresholds_cover_the_range(void **state) {
    create_counter(100);
    query("CREATE TABLE t AS SELECT i * 37 %% 100 + 0.25 x, (i * 37 %% 100 > 49) + 0.5 y FROM n");
    const char *sql = "SELECT count(DISTINCT value ->> '$[0][1]') FROM cv_boost('t', 'y', 2, "
                      "'{\"trees\":50,\"depth\":1,\"rate\":0.001,\"row_share\":1}', "
                      "'{\"splits\":\"%s\"}'), json_each(model, '$.trees')";
    assert_rows("1", sql, "best");
    assert_true(query_number(sql, "random") > 30); /* 50 draws of 99 thresholds give about 39 */
}

static void test_result_depends_on_seed_but_not_threads(void **state) {
    create_table(3000);
    const char *sql = "SELECT log_loss, model -> 'trees' FROM cv_boost_classifier('t', "
                      "'(y > 1) + (y > 3)', '{\"column\":\"w\"}', '{\"trees\":8,\"row_share\":1}', "
                      "'{\"splits\":\"random\",\"seed\":%d,\"threads\":%d}')";
    assert_string_equal(query(sql, 1, 1), query(sql, 1, 3));
    assert_string_not_equal(query(sql, 1, 1), query(sql, 2, 1));
}

static void test_stored_model_keeps_the_option(void **state) {
    create_table(300);
    query("CREATE TABLE fit AS SELECT model, mse FROM cv_boost('t', 'y', 3, '{\"trees\":30}', "
          "'{\"splits\":\"random\"}') WHERE best");
    assert_predictions_agree("t");
    assert_close(
        query_number(
            "SELECT avg(pow(predicted - observed, 2)) FROM fit, cv_predict(fit.model, 't')"),
        query_number("SELECT mse FROM fit"), 1e-12);
    assert_error("splits%best%random",
                 "SELECT * FROM cv_boost('t', 'y', 3, NULL, '{\"splits\":\"any\"}')");
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_leaves_are_weighted_means_of_their_rows),
        SQL_TEST(test_thresholds_cover_the_range),
        SQL_TEST(test_result_depends_on_seed_but_not_threads),
        SQL_TEST(test_stored_model_keeps_the_option),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
