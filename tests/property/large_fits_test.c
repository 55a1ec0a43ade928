/* The optimality conditions, on tables large enough for the solvers' working sets and blocks. No
 * term is standardised, so the conditions can be written in SQL. */
#include "support/solvers.h"
#include "support/test.h"

/* Makes t(y, x0, ...), whose numbers all correlate. x0 is the rowid in thousandths. */
static void create_table(int rows, int numbers) {
    const char *columns = "i / 1000.0 x0";
    for (int j = 1; j < numbers; j++) {
        columns = format("%s, shared + noise() x%d", columns, j);
    }
    query("DROP TABLE IF EXISTS n; DROP TABLE IF EXISTS t");
    create_counter(rows);
    query("CREATE TABLE t AS WITH s AS MATERIALIZED (SELECT i, noise() shared FROM n) "
          "SELECT 0 y, %s FROM s; UPDATE t SET y = x1 + sin(2 * x2) + noise()",
          columns);
}

/* At each of several points, the loss's slope along a term is balanced by the penalty. */
static void assert_path_is_optimal(const char *learner, int numbers, double tolerance) {
    query("DROP TABLE IF EXISTS path; CREATE TABLE path AS SELECT lambda, nonzero, model FROM "
          "cv_%s('t', 'y', 0.1, %s, '{\"standardize\":false}')",
          learner, strcmp(learner, "lasso") == 0 ? "NULL" : "'{\"l1_ratio\":1}'");
    assert_true(query_number("SELECT max(nonzero) FROM path") > 40);
    for (int point = 10; point <= 100; point += 30) {
        query("DROP TABLE IF EXISTS b; DROP TABLE IF EXISTS r; CREATE TABLE b AS SELECT feature, "
              "estimate FROM path, model_coef(model) WHERE path.rowid = %d;"
              "CREATE TABLE r AS SELECT t.*, y - predicted residual FROM model_predict((SELECT "
              "model FROM path WHERE rowid = %d), 't') JOIN t ON t.rowid = row_id",
              point, point);
        double lambda = query_number("SELECT lambda FROM path WHERE rowid = %d", point);
        for (int j = 0; j < numbers; j++) {
            double slope = query_number("SELECT avg(residual * x%d) FROM r", j),
                   b = query_number("SELECT estimate FROM b WHERE feature = 'x%d'", j);
            assert_close(b == 0 ? fmax(0, fabs(slope) - lambda) : slope - copysign(lambda, b), 0,
                         tolerance);
        }
    }
}

static void test_l1_paths_are_optimal(void **state) {
    const int shapes[][2] = {{120, 400}, {260, 200}};
    for (size_t i = 0; i < LENGTH(shapes); i++) {
        create_table(shapes[i][0], shapes[i][1]);
        assert_path_is_optimal("lasso", shapes[i][1], 1e-10);
        query("UPDATE t SET y = y > 0");
        reset_solvers();
        assert_path_is_optimal("logistic", shapes[i][1], 1e-6);
        assert_solver_ran(shapes[i][1] > shapes[i][0] ? "wide" : "batch");
    }
}

#define SVR                                                                                        \
    "cv_svr('t', 'y', 0.5, '{\"cost\":[0.25, 1],\"epsilon\":0.2}', "                               \
    "'{\"standardize\":false,\"threads\":%d,\"memory_mb\":%d}')"

/* With few terms the solver shrinks the problem, and with many it reads its cache. */
static const int SVR_NUMBERS[] = {4, 30};

/* A support vector's first coordinate tells its row. */
static void test_svr_is_optimal(void **state) {
    for (size_t i = 0; i < LENGTH(SVR_NUMBERS); i++) {
        create_table(2200, SVR_NUMBERS[i]);
        double sd = query_number("SELECT sqrt(avg(y * y) - avg(y) * avg(y)) FROM t");
        query("DROP TABLE IF EXISTS fit; CREATE TABLE fit AS SELECT model FROM " SVR
              " WHERE cost = 1",
              2, 1024);
        query("DROP TABLE IF EXISTS dual; CREATE TABLE dual(id INTEGER PRIMARY KEY, a);"
              "INSERT INTO dual SELECT round(1000 * json_extract(value, '$[1]') + 1100.5), "
              "json_extract(value, '$[0]') / %.17g FROM fit, json_each(model, '$.vectors')",
              sd);
        assert_close(query_number("SELECT sum(a) FROM dual"), 0, 1e-11);
        assert_true(query_number("SELECT max(abs(a)) FROM dual") < 1 + 1e-9);
        assert_rows("2200|0",
                    "SELECT count(*), count(*) FILTER (WHERE a != 0 AND outside < -1e-4 OR "
                    "abs(a) < 1 - 1e-9 AND outside > 1e-4) FROM (SELECT ifnull(a, 0) a, "
                    "(y - predicted) * sign(ifnull(a, y - predicted)) / %.17g - 0.2 outside FROM "
                    "model_predict((SELECT model FROM fit), 't') JOIN t ON t.rowid = row_id "
                    "LEFT JOIN dual ON id = row_id)",
                    sd);
    }
}

/* The smaller budget has room for only part of the kernel. */
static void test_svr_is_independent_of_kernel_cache(void **state) {
    for (size_t i = 0; i < LENGTH(SVR_NUMBERS); i++) {
        create_table(2200, SVR_NUMBERS[i]);
        assert_same_rows(format("SELECT mse, train_mse FROM " SVR, 2, 1024),
                         format("SELECT mse, train_mse FROM " SVR, 1, 52));
    }
}

int main() {
    const struct CMUnitTest tests[] = {SQL_TEST(test_l1_paths_are_optimal),
                                       SQL_TEST(test_svr_is_optimal),
                                       SQL_TEST(test_svr_is_independent_of_kernel_cache)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
